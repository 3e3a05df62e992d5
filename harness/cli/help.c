/* The groups in which --help lists the flags, and their layout. */
#include "cli/help.h"

#include <string.h>

#include "cli/settings.h"

enum { HELP_COLUMN = 30 };

#define ALL_VERBS (~0U)

/* A flag stands in the first group that names it. The man page and the completion find the groups
 * by the word "flags:". */
static const struct group {
    const char *purpose;
    unsigned verbs;
    const char *names;
} groups[] = {
    {"Common", RB_VERB_CHECK, "impl battery declare fail-fast threads"},
    {"Common", RB_VERB_RUN, "impl threads baseline out profile"},
    {"Common", RB_VERB_COMPARE | RB_VERB_GATE, "base build plugin threads threshold env out"},
    {"Common", RB_VERB_BISECT | RB_VERB_HISTORY, "build plugin threads threshold out plots"},
    {"Common", RB_VERB_EXEC, "calls threads"},
    {"Common", RB_VERB_REPORT | RB_VERB_PLOT | RB_VERB_IMPORT, "out format baseline"},
    {"Case", ALL_VERBS, "sizes benchdnn random seed shard nonlinearity"},
    {"Implementation", ALL_VERBS,
     "impl env exact-base declare math paths emulate runner cross-plugin load-timeout"},
    {"Checking", ALL_VERBS,
     "checks skip-checks tolerance known fail-fast dump no-shrink no-corners exhaustive force "
     "timeout jobs"},
    {"Timing", ALL_VERBS, "budget cache instances cpus profile"},
    {"Verdict", ALL_VERBS,
     "metrics memory-threshold allow-inconclusive allow-fixed strict any-machine no-times"},
    {"Output", ALL_VERBS, "out overwrite resume details format markdown junit"},
};

static void append_flag(GString *text, const struct rb_flag *flag) {
    g_autofree char *usage = g_strjoin("=", flag->name, flag->value, NULL);
    g_string_append_printf(text, "  --%-*s  %s\n", HELP_COLUMN - (int)strlen("  --  "), usage,
                           flag->help);
}

/* Takes the flags that it lists out of `unlisted`, which holds them by their names. */
static void append_group(GString *text, const char *purpose, char *const *names,
                         GHashTable *unlisted) {
    g_autoptr(GString) rows = g_string_new(NULL);
    for (; *names != NULL; names++) {
        const struct rb_flag *flag = g_hash_table_lookup(unlisted, *names);
        if (g_hash_table_remove(unlisted, *names))
            append_flag(rows, flag);
    }
    if (rows->len > 0)
        g_string_append_printf(text, "%s flags:\n%s\n", purpose, rows->str);
}

char *rb_flags_help(enum rb_verb verb) {
    g_autoptr(GHashTable) unlisted = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (const struct rb_flag *flag = rb_flags; flag->name != NULL; flag++) {
        if (flag->verbs & verb) {
            g_hash_table_insert(unlisted, (void *)flag->name, (void *)flag);
            g_strv_builder_add(builder, flag->name);
        }
    }
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        g_auto(GStrv) names = g_strsplit(groups[i].names, " ", -1);
        if (groups[i].verbs & verb)
            append_group(text, groups[i].purpose, names, unlisted);
    }
    g_auto(GStrv) all = g_strv_builder_end(builder);
    append_group(text, "Other", all, unlisted);
    return g_strchomp(g_string_free(text, FALSE));
}
