#include "pool/command.h"

#include "base/paths.h"
#include "base/words.h"
#include "pool/environment.h"
#include "pool/search_paths.h"
#include "wire/protocol.h"

const char *rb_python_in(char **environment) {
    const char *named = g_environ_getenv(environment, "RNNBENCH_PYTHON");
    return rb_intern(named != NULL && *named != '\0' ? named : "python3");
}

static GStrv for_python(GStrv environment, bool for_checks) {
    /* LLVM's OpenMP aborts after a fork if it is disabled. These also leave its threads alone. */
    if (g_strcmp0(g_environ_getenv(environment, "KMP_AFFINITY"), "disabled") == 0)
        environment = g_environ_setenv(environment, "KMP_AFFINITY",
                                       for_checks ? "none" : "norespect,none", TRUE);
    const char *preloaded = g_environ_getenv(environment, "LD_PRELOAD");
    g_autofree char *preload =
        g_strdup_printf("/proc/self/fd/%d %s", RB_LIBRARY_FD, preloaded != NULL ? preloaded : "");
    environment = g_environ_setenv(environment, "LD_PRELOAD", preload, TRUE);
    /* All forks of one parent share it, so a random one would favour a side throughout. */
    environment = g_environ_setenv(environment, "PYTHONHASHSEED", "0", FALSE);
    /* Python's own pools would hide a small leak, and pass for a large one. */
    return for_checks ? g_environ_setenv(environment, "PYTHONMALLOC", "malloc", FALSE)
                      : environment;
}

rb_command rb_worker_command(const struct rb_plugin *plugin, uint32_t threads, bool for_checks,
                             const char *placement) {
    /* Checks use more threads than there may be CPUs, where spinning is ruinous. */
    rb_command command = {.environment = rb_worker_environment(threads, for_checks, plugin->env)};
    command.environment = rb_search_own_tree(command.environment, &plugin->origin);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    if (g_str_has_suffix(plugin->path, ".py")) {
        /* Unbuffered, and with no __pycache__ left in the user's folders. */
        rb_add_words(words, RB_WORDS(rb_python_in(command.environment), "-uB",
                                     rb_intern_taking(rb_tree_path(RB_PYTHON_HOST))));
        command.environment = for_python(command.environment, for_checks);
        command.library = rb_intern_taking(rb_tree_path(RB_WORKER_LIBRARY));
    } else {
        g_strv_builder_add(words, rb_intern_taking(rb_tree_path(RB_WORKER_FILE)));
    }
    rb_add_words(words, RB_WORDS(plugin->path, placement));
    command.words = g_strv_builder_end(words);
    command.folder = plugin->origin.folder;
    command.placement = rb_intern(placement);
    return command;
}

void rb_command_clear(rb_command *command) {
    g_strfreev(command->words);
    g_strfreev(command->environment);
}
