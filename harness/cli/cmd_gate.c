/* The gate and compare commands. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "check/checks.h"
#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/files.h"
#include "cli/job_setup.h"
#include "cli/repository_setup.h"
#include "cli/variants_setup.h"
#include "job/coverage.h"
#include "job/recorder.h"
#include "job/run.h"
#include "revisions/given_plugins.h"
#include "store/gaps.h"
#include "verdict/caveats.h"
#include "verdict/metrics.h"
#include "verdict/stored_sides.h"

char *rb_comparing_help(void) {
    g_autofree char *checks = rb_checks_help();
    GString *help = g_string_new(g_strchomp(checks));
    g_string_append(help, "\n\nMetrics:");
    for (size_t id = 0; id < rb_metric_count; id++)
        g_string_append_printf(help, "\n  %-11s %s", rb_metrics[id].name,
                               rb_metrics[id].description);
    return g_string_free(help, FALSE);
}

enum side_kind { IMPLEMENTATION, RESULTS, EITHER };

static bool is_installed(const char *name) {
    return strchr(name, '/') == NULL && rb_installed_plugin(name) != NULL;
}

static enum side_kind kind_of_side(const char *word) {
    if (g_str_has_suffix(word, ".jsonl") || g_str_has_suffix(word, ".json"))
        return RESULTS;
    if (!g_file_test(word, G_FILE_TEST_EXISTS) || rb_is_plugin_file(word) ||
        g_regex_match_simple("\\.so(\\.\\d+)*$", word, G_REGEX_RAW, 0))
        return IMPLEMENTATION;
    return is_installed(word) ? EITHER : RESULTS;
}

static rb_results *read_side(rb_settings *settings, char *path, GError **error) {
    return rb_read_result_inputs(settings, (char *[]){path, NULL}, error);
}

/* Warns of incomplete runs and missing shards, and returns whether there are any. */
static bool warn_of_gaps(const rb_results *results) {
    g_autoptr(GPtrArray) gaps = rb_find_gaps(results, results->runs, true);
    for (size_t i = 0; i < gaps->len; i++)
        fprintf(stderr, "warning: %s\n", rb_printable(gaps->pdata[i]));
    return gaps->len > 0;
}

static bool is_cut_short(const rb_results *results) {
    g_autoptr(GPtrArray) gaps = rb_find_gaps(results, results->runs, false);
    return gaps->len > 0;
}

/* A live comparison that stopped before its first case counts too: it has a verdict, if a bad
 * one. */
static bool holds_live_comparison(const rb_results *results) {
    for (size_t i = 0; results->results->len > 0 && i < results->runs->len; i++)
        if (rb_run_compares(results->runs->pdata[i]))
            return true;
    return results->results->len > 0 && results->comparisons->len > 0;
}

static rb_results *judge_again(rb_settings *settings, GError **error) {
    if (settings->job.out != NULL || settings->impls != NULL) {
        (void)rb_bad_input(error, "--out and --impl need two sides to compare");
        return NULL;
    }
    char *path = settings->arguments[0];
    g_autoptr(rb_results) results = read_side(settings, path, error);
    if (results == NULL || !rb_outputs_are_distinct(settings, error))
        return NULL;
    if (!holds_live_comparison(results)) {
        (void)rb_bad_input(error, "%s holds no live comparison; name two result files", path);
        return NULL;
    }
    settings->job.gate.metrics_were_given = rb_flag_was_given(settings, "metrics");
    rb_rejudge(results, &settings->job.gate);
    for (guint i = 0; i < results->runs->len; i++) {
        struct rb_run_record *run = results->runs->pdata[i];
        run->caveats = rb_merged_caveats(run->caveats, settings->job.caveats);
    }
    return g_steal_pointer(&results);
}

static void clear_comparison(void *comparison) {
    rb_comparison_record_clear(comparison);
}

static rb_results *record_comparisons(const rb_job *job, GArray *comparisons, GError **error) {
    g_auto(rb_recorder) recorder = {.results = rb_results_new()};
    struct rb_run_record run = rb_new_run_record(job);
    run.planned = comparisons->len;
    bool stored = rb_recorder_start(&recorder, job->out, job->out_mode, &run, error);
    for (size_t i = 0; stored && i < comparisons->len; i++) {
        struct rb_comparison_record *comparison =
            &g_array_index(comparisons, struct rb_comparison_record, i);
        rb_apply_status_rules(comparison, &job->gate);
        stored = rb_recorder_add_comparison(&recorder, comparison, error);
    }
    return stored ? g_steal_pointer(&recorder.results) : NULL;
}

static void add_caveats(rb_job *job, const char *caveats) {
    job->caveats = rb_merged_caveats(job->caveats, caveats);
}

static const char *source_of(const struct rb_run_record *run) {
    return rb_intern_taking(realpath(run->source, NULL));
}

static bool share_a_file(const rb_results *a, const rb_results *b) {
    for (guint i = 0; i < a->runs->len; i++)
        for (guint k = 0; k < b->runs->len; k++)
            if (source_of(a->runs->pdata[i]) == source_of(b->runs->pdata[k]))
                return true;
    return false;
}

/* Leaves each side its own runs. A run may be set against its copy, as a baseline that has just
 * been renewed is, or be named twice. A folder that happens to hold nothing else is a mistake. */
static bool choose_runs(rb_settings *settings, rb_results *baseline, rb_results *candidate,
                        GError **error) {
    rb_job *job = &settings->job;
    char **words = settings->arguments;
    const bool are_distinct = rb_separate_sides(baseline, candidate);
    if (!are_distinct && share_a_file(baseline, candidate) &&
        (g_file_test(words[0], G_FILE_TEST_IS_DIR) || g_file_test(words[1], G_FILE_TEST_IS_DIR)))
        return rb_no_verdict(error, "%s and %s hold the same runs, so there is no baseline",
                             words[0], words[1]);
    if (job->cases != NULL)
        add_caveats(job, rb_joined("only", " ", rb_counted(job->cases->len, "named case")));
    if (!are_distinct)
        add_caveats(job, "a run compared with itself");
    else if (rb_sides_have_same_code(baseline, candidate))
        add_caveats(job, "two runs of the same code");
    return true;
}

static rb_results *compare_files(rb_settings *settings, GError **error) {
    char **words = settings->arguments;
    if ((words[2] != NULL || settings->benchdnn != NULL) &&
        !rb_load_job_cases(settings, words + 2, error))
        return NULL;
    g_autoptr(rb_results) baseline = read_side(settings, words[0], error);
    g_autoptr(rb_results) candidate =
        baseline != NULL ? read_side(settings, words[1], error) : NULL;
    if (candidate == NULL || !rb_withdraw_outputs(settings, error) ||
        !rb_has_no_empty_run(words[1], candidate, error) ||
        !choose_runs(settings, baseline, candidate, error))
        return NULL;

    struct rb_gate_settings gate = settings->job.gate;
    gate.impls = (const char *const *)settings->impls;
    gate.cases = settings->job.cases;
    gate.partial_baseline = warn_of_gaps(baseline);
    (void)warn_of_gaps(candidate);
    if (settings->verb == RB_VERB_GATE && gate.cases == NULL && is_cut_short(baseline) &&
        is_cut_short(candidate)) {
        (void)rb_bad_input(error, "both files are incomplete, so a case that both lack would pass "
                                  "unseen; finish them, or name the cases to gate");
        return NULL;
    }
    rb_keep_latest_builds(candidate);
    g_autoptr(GPtrArray) results = rb_pointers_to(candidate->results);
    g_autoptr(GPtrArray) no_comparisons = g_ptr_array_new();
    add_caveats(&settings->job, rb_caveats_on(results, no_comparisons));

    g_autoptr(GArray) comparisons = g_array_new(FALSE, FALSE, sizeof(struct rb_comparison_record));
    g_array_set_clear_func(comparisons, clear_comparison);
    if (!rb_compare_stored(baseline, candidate, &gate, comparisons, error))
        return NULL;
    return record_comparisons(&settings->job, comparisons, error);
}

static bool load_named_sides(rb_settings *settings, GError **error) {
    rb_job *job = &settings->job;
    char **words = settings->arguments;
    job->plugins = rb_plugins_find((const char *[]){words[0], words[1], NULL}, error);
    if (job->plugins == NULL)
        return false;
    struct rb_plugin *a = rb_plugin_at(job->plugins, 0), *b = rb_plugin_at(job->plugins, 1);
    if (a->label == b->label) {
        a->label = rb_intern_printf("%s-a", a->label);
        b->label = rb_intern_printf("%s-b", b->label);
    }
    if (!rb_load_job_plugins(settings, error) || !rb_require_baseline_s_libraries(a, b, error))
        return false;
    if (rb_are_copies(a, b))
        add_caveats(job, "two sides that start with the same code");
    return rb_load_job_cases(settings, words + 2, error);
}

/* A mistyped case is found before the builds, unless the draw depends on what they claim. */
static bool load_built_sides(rb_settings *settings, GPtrArray *builds, GError **error) {
    if (settings->random_cases > 0)
        return rb_load_job_revisions(settings, builds, error) &&
               rb_load_job_cases(settings, settings->arguments, error);
    return rb_load_job_cases(settings, settings->arguments, error) &&
           rb_load_job_revisions(settings, builds, error);
}

static rb_results *compare_live(rb_settings *settings, GError **error) {
    rb_job *job = &settings->job;
    if (settings->impls != NULL || job->gate.no_times) {
        (void)rb_bad_input(error, "--impl and --no-times are for comparing result files");
        return NULL;
    }
    g_autoptr(GPtrArray) builds = g_ptr_array_new_with_free_func((GDestroyNotify)rb_build_free);
    const bool loaded = settings->base != NULL ? load_built_sides(settings, builds, error)
                                               : load_named_sides(settings, error);
    if (!loaded || !rb_load_job_corners(settings, error) ||
        !rb_load_job_variants(settings, false, error) || !rb_withdraw_outputs(settings, error))
        return NULL;
    job->regressions_fail = job->explains = settings->verb == RB_VERB_GATE;
    return rb_job_run(job, error);
}

/* Compares live or stored sides. A word that names both a folder and an implementation is taken to
 * be of the same kind as the other side. */
static rb_results *compare_sides(rb_settings *settings, GError **error) {
    if (settings->base != NULL)
        return compare_live(settings, error);
    if (settings->build != NULL || settings->plugin != NULL) {
        (void)rb_bad_input(error, "--build and --plugin need --base REV");
        return NULL;
    }
    char **words = settings->arguments;
    const size_t count = g_strv_length(words);
    const enum side_kind a = count > 0 ? kind_of_side(words[0]) : IMPLEMENTATION;
    const enum side_kind b = count > 1 ? kind_of_side(words[1]) : RESULTS;
    if (a != RESULTS && b != RESULTS)
        return compare_live(settings, error);

    const char *live_flag = rb_given_flag_with(settings, RB_FLAG_LIVE_ONLY);
    if (a == IMPLEMENTATION || b == IMPLEMENTATION)
        (void)rb_bad_input(error, "name two implementations, or two result files or folders that "
                                  "exist, the baseline first");
    else if (live_flag != NULL)
        (void)rb_bad_input(error, "--%s is for live comparisons", live_flag);
    else
        return count == 1 ? judge_again(settings, error) : compare_files(settings, error);
    return NULL;
}

/* A waiver, or `compare`, lets a case pass that was measured and stayed undecided, but never one
 * that was not measured. */
static enum rb_exit exit_code(const rb_results *results, bool gating, bool waived) {
    const struct rb_summary summary = rb_summarize(results);
    if (summary.exit == RB_EXIT_WRONG || (gating && summary.exit == RB_EXIT_REGRESSION))
        return summary.exit;
    if (is_cut_short(results) || summary.unmet > 0 || summary.barely_tested != NULL)
        return RB_EXIT_NO_VERDICT;
    if (summary.exit != RB_EXIT_NO_VERDICT)
        return RB_EXIT_OK;
    if (summary.geomean.value == 0 || (gating && (!waived || summary.unmeasured > 0)))
        return RB_EXIT_NO_VERDICT;
    if (gating && fflush(stdout) == 0)
        fputs("inconclusive cases pass, by --allow-inconclusive\n", stderr);
    return RB_EXIT_OK;
}

enum rb_exit rb_command_compare_or_gate(rb_settings *settings, GError **error) {
    if (!rb_configure_job(settings, RB_TASK_COMPARE, error))
        return RB_EXIT_USAGE;
    g_autoptr(rb_results) results = compare_sides(settings, error);
    if (results == NULL || !rb_write_job_reports(settings, results, error))
        return RB_EXIT_HARNESS;
    rb_suggest_fitted_battery(&settings->job, results);
    return exit_code(results, settings->verb == RB_VERB_GATE, settings->allow_inconclusive);
}
