/* Builds a worker's command line, and clears the threading variables from its environment. */
#include "host/command.h"

#include <stdlib.h>

#include "base/paths.h"
#include "base/text.h"
#include "base/words.h"
#include "host/code_paths.h"
#include "host/emulation.h"
#include "host/reads.h"
#include "host/search_paths.h"
#include "wire/protocol.h"

/* The variables that steer threading runtimes, matched by prefix since new ones keep coming. */
#define THREADING                                                                                  \
    "^(OMP_|GOMP_|KMP_|MKL_(DYNAMIC|DOMAIN_NUM)|BLIS_.*_NT=|(MKL|OPENBLAS|GOTO|BLIS|TBB)_NUM_"     \
    "THREADS)"
/* These are kept, since they decide whether a plugin works at all, or only make it log more. */
#define KEPT "^[A-Z]*_(STACKSIZE|DISPLAY_|TOOL|DEBUG|DUPLICATE_LIB_OK|TARGET_|DEFAULT_DEVICE)"
#define PLACING "^(OMP_PROC_BIND|OMP_PLACES|GOMP_CPU_AFFINITY|KMP_AFFINITY|KMP_HW_SUBSET)="

static bool matches(const char *pattern, const char *variable) {
    return g_regex_match_simple(pattern, variable, G_REGEX_RAW, 0);
}

static GStrv inherited_environment(void) {
    static GStrv inherited;
    if (g_once_init_enter(&inherited)) {
        g_auto(GStrv) all = g_get_environ();
        g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
        for (char **variable = all; *variable != NULL; variable++)
            if ((!matches(THREADING, *variable) || matches(KEPT, *variable)) &&
                !matches("^NUMBA_CACHE_DIR=", *variable))
                g_strv_builder_add(kept, *variable);
        g_once_init_leave(&inherited, g_strv_builder_end(kept));
    }
    return g_strdupv(inherited);
}

GStrv rb_worker_environment(uint32_t threads, bool passive, const GPtrArray *settings) {
    g_autofree char *count = g_strdup_printf("%u", threads);
    GStrv environment = g_environ_setenv(inherited_environment(), "OMP_NUM_THREADS", count, TRUE);
    if (passive)
        environment = g_environ_setenv(environment, "OMP_WAIT_POLICY", "passive", TRUE);
    /* LLVM's and Intel's OpenMP would take the main thread's one CPU for all that there are. */
    if (!rb_settings_place_threads(settings))
        environment = g_environ_setenv(environment, "KMP_AFFINITY", "disabled", TRUE);
    for (size_t i = 0; i < settings->len; i++) {
        g_auto(GStrv) setting = g_strsplit(settings->pdata[i], "=", 2);
        environment = g_environ_setenv(environment, setting[0], setting[1], TRUE);
    }
    return environment;
}

bool rb_settings_place_threads(const GPtrArray *settings) {
    for (size_t i = 0; i < settings->len; i++)
        if (matches(PLACING, settings->pdata[i]))
            return true;
    return false;
}

const char *rb_python_in(char **environment) {
    const char *named = g_environ_getenv(environment, "RNNBENCH_PYTHON");
    return rb_intern(named != NULL && *named != '\0' ? named : "python3");
}

static const char *numba_cache(void);

static void remove_numba_cache(void) {
    rb_remove_tree(numba_cache());
}

/* Numba's cache overlooks a change to a function in another file, so each command starts with an
 * empty one. Numba makes the folder if it needs it. */
static const char *numba_cache(void) {
    static const char *folder;
    if (g_once_init_enter(&folder)) {
        g_autofree char *id = g_uuid_string_random();
        (void)atexit(remove_numba_cache);
        g_once_init_leave(&folder, rb_intern_printf("%s/rnnbench-%s", g_get_tmp_dir(), id));
    }
    return folder;
}

static GStrv for_python(GStrv environment, bool for_checks) {
    environment = g_environ_setenv(environment, "NUMBA_CACHE_DIR", numba_cache(), FALSE);
    /* LLVM's OpenMP aborts after a fork if it is disabled. These also leave its threads alone. */
    if (g_strcmp0(g_environ_getenv(environment, "KMP_AFFINITY"), "disabled") == 0)
        environment = g_environ_setenv(environment, "KMP_AFFINITY",
                                       for_checks ? "none" : "norespect,none", TRUE);
    const char *preloaded = g_environ_getenv(environment, "LD_PRELOAD");
    g_autofree char *preload =
        g_strdup_printf("/proc/self/fd/%d %s", RB_LIBRARY_FD, preloaded != NULL ? preloaded : "");
    environment = g_environ_setenv(environment, "LD_PRELOAD", preload, TRUE);
    /* All forks of one server share the hash seed, so a random one would favour a side
     * throughout. */
    environment = g_environ_setenv(environment, "PYTHONHASHSEED", "0", FALSE);
    /* Python's own pools would hide a small leak, and pass for a large one. */
    return for_checks ? g_environ_setenv(environment, "PYTHONMALLOC", "malloc", FALSE)
                      : environment;
}

const char *rb_log_of_workers(const struct rb_plugin *plugin) {
    /* The observer is built for this machine alone. */
    if (plugin->foreign != NULL)
        return NULL;
    if (plugin->origin.tree != NULL)
        return rb_log_of_tree(plugin->origin.tree);
    /* A shipped plugin has no files of its own, and a runner may not bear a preloaded library. */
    return rb_is_plugin_file(plugin->source) && plugin->runner == NULL
               ? rb_log_of_plugin(plugin->path)
               : NULL;
}

rb_command rb_worker_command(const struct rb_plugin *plugin, uint32_t threads, bool for_checks,
                             const char *placement) {
    /* Checks use more threads than there may be CPUs, so idle threads must sleep: spinning would
     * starve the others. */
    rb_command command = {.environment = rb_worker_environment(threads, for_checks, plugin->env)};
    command.environment = rb_search_own_tree(command.environment, &plugin->origin);
    if (for_checks && rb_log_of_workers(plugin) != NULL)
        command.environment = rb_observe_reads(command.environment, rb_log_of_workers(plugin));
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    command.environment = rb_set_path_variables(plugin, command.environment);
    command.environment = rb_begin_with_runner(plugin, words, command.environment);
    if (g_str_has_suffix(plugin->path, ".py")) {
        /* Unbuffered, and with no __pycache__ left in the user's folders. */
        rb_add_words(words, RB_WORDS(rb_python_in(command.environment), "-uB",
                                     rb_intern_taking(rb_tree_path(RB_PYTHON_HOST))));
        command.environment = for_python(command.environment, for_checks);
        command.library = rb_intern_taking(rb_tree_path(RB_WORKER_LIBRARY));
    } else {
        g_strv_builder_add(words, rb_worker_file(plugin->foreign));
    }
    rb_add_words(words, RB_WORDS(plugin->path, placement));
    command.words = g_strv_builder_end(words);
    command.folder = plugin->origin.folder;
    command.placement = rb_intern(placement);
    command.runner = plugin->runner;
    command.foreign = plugin->foreign;
    return command;
}

void rb_command_clear(rb_command *command) {
    g_strfreev(command->words);
    g_strfreev(command->environment);
}
