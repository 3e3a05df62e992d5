/* Fork servers: processes that have loaded a slow plugin, and fork a fresh worker
 * for each launch. There is one for each command and environment, whatever the CPUs, and it lives
 * until plugins are loaded anew. */
#ifndef RB_HOST_FORK_SERVERS_H
#define RB_HOST_FORK_SERVERS_H

#include "host/process.h"

/* Takes over the process, whose first reply said that it is a fork server. */
void rb_keep_fork_server(const rb_command *command, struct rb_process *process, double load_s);

/* False if there is no such server, or no longer. `load_s` gets the time that it took to load. */
bool rb_fork_from_server(const rb_command *command, double timeout, struct rb_process *process,
                         double *load_s);

void rb_end_fork_servers(void);

#endif
