/* Which flags make a pass easier to get. One that is stricter than the default is no caveat. */
#include "cli/caveats.h"

#include "base/text.h"
#include "cli/command_line.h"
#include "job/timing.h"
#include "timing/plan.h"
#include "verdict/metrics.h"

static bool loosens_tolerance(const rb_settings *settings) {
    const struct rb_tolerances defaults = rb_default_tolerances();
    for (size_t role = 0; role < RB_ROLE_COUNT; role++)
        if (settings->job.checks.tolerances.of_role[role] > defaults.of_role[role])
            return true;
    return false;
}

/* The flag's value as it was typed, or NULL if the flag was not given. */
static const char *flag_text(const rb_settings *settings, const char *name) {
    const char *value = g_hash_table_lookup(settings->typed, name);
    return value != NULL ? rb_joined(rb_intern_printf("--%s", name), " ", value) : NULL;
}

const char *rb_caveats_of(const rb_settings *settings) {
    const bool compares = settings->verb & (RB_VERB_COMPARE | RB_VERB_GATE);
    const bool gates = settings->verb == RB_VERB_GATE;
    const struct {
        const char *flag;
        bool counts;
    } flags[] = {
        {"tolerance", loosens_tolerance(settings)},
        {"checks", settings->named_checks != rb_default_check_settings().checks},
        {"skip-checks", true},
        {"paths", settings->usual_path_only && (gates || settings->verb == RB_VERB_CHECK)},
        {"no-corners", settings->verb != RB_VERB_COMPARE},
        {"metrics", settings->job.gate.metrics != 0 &&
                        (rb_usual_metrics() & ~settings->job.gate.metrics) != 0},
        {"budget",
         compares && rb_long_run_seconds(settings->job.timing.budget, 2) < RB_LONG_RUN_SECONDS},
        {"no-times", true},
        {"any-machine", true},
        {"allow-inconclusive", gates},
        {"allow-fixed", true},
        {"impl", compares},
    };
    const char *caveats = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (flags[i].counts && rb_flag_was_given(settings, flags[i].flag))
            caveats = rb_joined(caveats, "; ", flag_text(settings, flags[i].flag));
    return caveats;
}

const char *rb_caveats_in(const char *command) {
    static const struct {
        const char *name;
        enum rb_verb verb;
    } verbs[] = {{"run", RB_VERB_RUN},   {"check", RB_VERB_CHECK},   {"compare", RB_VERB_COMPARE},
                 {"gate", RB_VERB_GATE}, {"bisect", RB_VERB_BISECT}, {"history", RB_VERB_HISTORY}};
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(command, NULL, &words, NULL))
        return NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        if (g_strcmp0(words[1], verbs[i].name) != 0)
            continue;
        g_auto(rb_settings) settings = rb_default_settings(verbs[i].verb);
        if (rb_parse_command_line(&settings, words + 1, NULL, NULL))
            return rb_caveats_of(&settings);
    }
    return NULL;
}
