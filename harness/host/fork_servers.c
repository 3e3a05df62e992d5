/* The table of fork servers, called parents, by their command and environment. */
#include "host/fork_servers.h"

#include <sys/prctl.h>

struct parent {
    struct rb_process process;
    double load_s;
};

static GMutex lock;
static GHashTable *parents;

static char *key_of(const rb_command *command) {
    g_autofree char *environment = g_strjoinv("\n", command->environment);
    GString *key = g_string_new(environment);
    for (size_t i = 0; command->words[i + 1] != NULL; i++)
        g_string_append_printf(key, "\n\n%s", command->words[i]);
    return g_string_free(key, FALSE);
}

static void end_parent(void *parent) {
    rb_process_kill(&((struct parent *)parent)->process);
    g_free(parent);
}

void rb_keep_parent(const rb_command *command, struct rb_process *process, double load_s) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (parents == NULL) {
        parents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, end_parent);
        /* A parent orphans the workers that it forks. This makes them children of this process. */
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    }
    const struct parent parent = {*process, load_s};
    g_hash_table_insert(parents, key_of(command), g_memdup2(&parent, sizeof parent));
    *process = (struct rb_process){0};
}

bool rb_fork_from_parent(const rb_command *command, double timeout, struct rb_process *process,
                         double *load_s) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_autofree char *key = parents != NULL ? key_of(command) : NULL;
    const struct parent *parent = key != NULL ? g_hash_table_lookup(parents, key) : NULL;
    if (parent == NULL)
        return false;
    *load_s = parent->load_s;
    if (rb_process_fork(process, &parent->process, command->placement, timeout))
        return true;
    g_hash_table_remove(parents, key);
    return false;
}

void rb_end_parents(void) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (parents != NULL)
        g_hash_table_remove_all(parents);
}
