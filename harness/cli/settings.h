/* All that a command line can say, and the one table of flags that says how. */
#ifndef RB_CLI_SETTINGS_H
#define RB_CLI_SETTINGS_H

#include "cli/flag.h"
#include "job/job.h"
#include "report/report.h"

/* Texts are interned, and lists are NULL unless their flag was given. */
typedef struct rb_settings {
    enum rb_verb verb;
    GStrv arguments; /* The words that are not flags. */
    rb_job job;

    GStrv impls, benchdnn, known;
    GStrv env, math, declare, own_tolerances; /* Each starts with a label. */
    GStrv emulate, runners, cross_plugins;
    bool usual_path_only;
    uint32_t random_cases, calls;
    rb_check_set named_checks, skipped_checks;
    bool resume, overwrite;
    bool allow_inconclusive, no_corners, exact_base;
    bool with_sizes, relu;
    const char *base, *build, *plugin;
    const char *cpus;
    double load_timeout;
    enum rb_format format;
    bool details;
    const char *baseline;
    const char *markdown, *junit;
    const char *out; /* --out of report, plot and import; the folder for history's pictures. */

    GHashTable *typed; /* The text of each flag that was given, by its name. */
    GPtrArray *inputs; /* The paths of the files that the command has read so far. */
} rb_settings;

/* The settings of a command that is given no flags. */
rb_settings rb_default_settings(enum rb_verb verb);

void rb_settings_clear(rb_settings *settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_settings, rb_settings_clear)

static inline bool rb_flag_was_given(const rb_settings *settings, const char *name) {
    return g_hash_table_contains(settings->typed, name);
}

/* In the order of --help. The last has no name. */
extern const struct rb_flag rb_flags[];

#endif
