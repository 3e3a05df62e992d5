/* The table of fork servers, by their command and environment. */
#include "host/fork_servers.h"

#include <sys/prctl.h>

struct server {
    struct rb_process process;
    double load_s;
};

static GMutex lock;
static GHashTable *servers;

static char *key_of(const rb_command *command) {
    g_autofree char *environment = g_strjoinv("\n", command->environment);
    GString *key = g_string_new(environment);
    for (size_t i = 0; command->words[i + 1] != NULL; i++)
        g_string_append_printf(key, "\n\n%s", command->words[i]);
    return g_string_free(key, FALSE);
}

static void end_server(void *server) {
    rb_process_kill(&((struct server *)server)->process);
    g_free(server);
}

void rb_keep_fork_server(const rb_command *command, struct rb_process *process, double load_s) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (servers == NULL) {
        servers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, end_server);
        /* A server orphans the workers that it forks. This makes them children of this process. */
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    }
    const struct server server = {*process, load_s};
    g_hash_table_insert(servers, key_of(command), g_memdup2(&server, sizeof server));
    *process = (struct rb_process){0};
}

bool rb_fork_from_server(const rb_command *command, double timeout, struct rb_process *process,
                         double *load_s) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_autofree char *key = servers != NULL ? key_of(command) : NULL;
    const struct server *server = key != NULL ? g_hash_table_lookup(servers, key) : NULL;
    if (server == NULL)
        return false;
    *load_s = server->load_s;
    if (rb_process_fork(process, &server->process, command->placement, timeout))
        return true;
    g_hash_table_remove(servers, key);
    return false;
}

void rb_end_fork_servers(void) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (servers != NULL)
        g_hash_table_remove_all(servers);
}
