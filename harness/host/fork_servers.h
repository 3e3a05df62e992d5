/* Fork servers, called parents: processes that have loaded a slow plugin, and fork a fresh worker
 * for each launch. There is one for each command and environment, whatever the CPUs, and it lives
 * until plugins are loaded anew. */
#ifndef RB_HOST_FORK_SERVERS_H
#define RB_HOST_FORK_SERVERS_H

#include "host/process.h"

/* Takes over the process, whose first reply said that it is a parent. */
void rb_keep_parent(const rb_command *command, struct rb_process *process, double load_s);

/* False if there is no such parent, or no longer. `load_s` gets the time that it took to load. */
bool rb_fork_from_parent(const rb_command *command, double timeout, struct rb_process *process,
                         double *load_s);

void rb_end_parents(void);

#endif
