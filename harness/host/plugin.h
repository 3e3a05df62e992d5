/* An implementation as the harness knows it: its file, its settings and what it claims. */
#ifndef RB_HOST_PLUGIN_H
#define RB_HOST_PLUGIN_H

#include "data/precision.h"
#include "host/architectures.h"
#include "host/code.h"
#include "judge/tolerance.h"
#include "store/records.h"

/* Where a plugin was built, if rnnbench built it as one of two sides. Otherwise all 0. */
struct rb_origin {
    const char *checkout; /* The user's working tree. These paths hold no links. */
    const char *tree;
    const char *folder;          /* The working directory's counterpart in the tree. */
    struct rb_tree *own, *other; /* The two sides' files, from revisions/tree.h. Borrowed. */
};

/* Its strings are interned. */
struct rb_plugin {
    const char *label;
    const char *source;     /* NAME, PATH.so or PATH.py, as given. */
    const char *path;       /* NULL for a revision that has no such plugin. */
    const char *other_path; /* Of the other plugin, if there are two. */
    struct rb_revision revision;
    struct rb_origin origin;
    GPtrArray *env;                  /* "VAR=VALUE" */
    const struct rb_precision *math; /* As --math says; it becomes one of the features. */
    const char *declare;             /* The words of --declare, or NULL. */
    const char *tolerance;           /* Its own, on top of the run's; or NULL. */
    double load_timeout;             /* 0 for the default. */

    const struct rb_architecture *foreign; /* NULL if it is built for this machine's. */
    const char *runner; /* Shell words to start its worker with. With them it is never timed. */
    const char *cpu;    /* The name from --emulate that those stand for, or NULL. */

    const char *code_path;      /* As named, or once it is loaded the usual one; NULL for none. */
    const char *path_variables; /* That path's VAR=VALUE words, or NULL. */
    const char *listed_paths;   /* Its entries, one on each line; NULL for none. */
    bool names_code_path;       /* It is set on that path, whichever the usual one is. */
    bool is_other_path;         /* Nobody named it: it is checked because the plugin lists it. */

    rb_code *code; /* What its workers have loaded; NULL before rb_plugins_load. */
    uint64_t features, conventions;
    struct rb_approximation approximation; /* Its own, with --declare on top. */
    const char *version;
    double load_s;
    bool has_device;
    bool reports_memory;
    bool counts_memory;   /* Its worker can: not under a preloaded allocator. */
    bool checks_abi;      /* Its worker can: not in Python. */
    bool crashes_on_load; /* Then `version` says how. */
};

/* The file of the installed plugin or framework of that name, or NULL. Interned. */
const char *rb_installed_plugin(const char *name);
/* The names of the plugins that run only when named. Free them. */
GStrv rb_framework_names(void);
/* Whether the path has a plugin's extension. */
bool rb_is_plugin_file(const char *path);

/* An empty array of struct rb_plugin. */
GArray *rb_plugins_new(void);
/* Appends one with the same file and settings, not yet loaded, and gives it. */
struct rb_plugin *rb_plugins_add_copy(GArray *plugins, const struct rb_plugin *plugin);

/* Each spec is [LABEL=]NAME or [LABEL=]FILE, and may end in @PATH; NULL means every one installed,
 * less the frameworks. Gives struct rb_plugin, not yet loaded. */
GArray *rb_plugins_find(const char *const *specs, GError **error);

/* The plugin's record, without its files of code. */
struct rb_impl_record rb_plugin_record(const struct rb_plugin *plugin);

/* The run's tolerances, adjusted by what the plugin has declared. */
struct rb_tolerances rb_tolerances_for(const struct rb_plugin *plugin,
                                       const struct rb_tolerances *tolerances);

static inline struct rb_plugin *rb_plugin_at(const GArray *plugins, size_t index) {
    return &g_array_index(plugins, struct rb_plugin, index);
}

/* Settings of one implementation, each of the form LABEL:VALUE. */

/* Applies the lists of --env, --math, --declare and --tolerance. Any of them may be NULL. */
bool rb_plugins_take_settings(GArray *plugins, char *const *env, char *const *math,
                              char *const *declare, char *const *tolerances, GError **error);

#endif
