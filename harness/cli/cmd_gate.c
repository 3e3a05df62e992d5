/* The gate and compare commands. */
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/job_flags.h"
#include "job/recorder.h"
#include "report/gaps.h"
#include "report/text.h"

static const char usage[] =
    "A B [CASES...]\n\n"
    "Compares candidate B with baseline A: two implementations, live, or two result files.\n"
    "Given one result file of a live comparison, judges its raw rounds again.";

static bool is_result_file(const char *word) {
    if (g_str_has_suffix(word, ".jsonl") || g_str_has_suffix(word, ".json"))
        return true;
    /* A bare name is an implementation's, and so is a library of any version. */
    return strpbrk(word, "/.") != NULL && !g_regex_match_simple("\\.so(\\.\\d+)*$", word, 0, 0) &&
           g_file_test(word, G_FILE_TEST_EXISTS);
}

static rb_results *read_results(const char *path, GError **error) {
    g_autoptr(rb_results) results = rb_results_new();
    return rb_results_read(results, path, error) ? g_steal_pointer(&results) : NULL;
}

/* Says whether a run is incomplete or a shard missing. */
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

static rb_results *judge_again(const rb_job *job, const rb_job_flags *flags, const char *path,
                               GError **error) {
    if (flags->out != NULL || flags->impls != NULL) {
        (void)rb_bad_input(error, "--out and --impl need two sides to compare");
        return NULL;
    }
    g_autoptr(rb_results) results = read_results(path, error);
    if (results == NULL)
        return NULL;
    if (results->comparisons->len == 0 || results->results->len == 0) {
        (void)rb_bad_input(error, "%s holds no live comparison; name two result files", path);
        return NULL;
    }
    rb_rejudge(results, &job->gate);
    return g_steal_pointer(&results);
}

static void clear_comparison(void *comparison) {
    rb_comparison_record_clear(comparison);
}

static rb_results *compare_files(rb_job *job, const rb_job_flags *flags, char **words,
                                 GError **error) {
    if ((words[2] != NULL || flags->benchdnn != NULL) &&
        !rb_job_load_cases(job, flags, words + 2, error))
        return NULL;
    g_autoptr(rb_results) baseline = read_results(words[0], error);
    g_autoptr(rb_results) candidate = baseline != NULL ? read_results(words[1], error) : NULL;
    if (candidate == NULL)
        return NULL;
    job->gate.partial_baseline = warn_of_gaps(baseline);
    (void)warn_of_gaps(candidate);
    if (g_str_equal(job->verb, "gate") && job->cases == NULL && is_cut_short(baseline) &&
        is_cut_short(candidate)) {
        (void)rb_bad_input(error, "both files are incomplete, so a case that both lack would pass "
                                  "unseen; finish them, or name the cases to gate");
        return NULL;
    }
    g_auto(GStrv) impls = rb_job_flags_impls(flags);
    struct rb_gate_settings settings = job->gate;
    settings.impls = (const char *const *)impls;
    settings.cases = job->cases;
    g_autoptr(GArray) comparisons = g_array_new(FALSE, FALSE, sizeof(struct rb_comparison_record));
    g_array_set_clear_func(comparisons, clear_comparison);
    if (!rb_compare_stored(baseline, candidate, &settings, comparisons, error))
        return NULL;

    g_auto(rb_recorder) recorder = {0};
    struct rb_run_record run = rb_new_run_record(job->verb, job->command);
    run.planned = comparisons->len;
    bool stored = rb_recorder_open(&recorder, job->out, job->out_mode, &run, error);
    for (size_t i = 0; stored && i < comparisons->len; i++)
        stored = rb_recorder_add_comparison(
            &recorder, &g_array_index(comparisons, struct rb_comparison_record, i), error);
    return stored ? g_steal_pointer(&recorder.results) : NULL;
}

static rb_results *compare_live(rb_job *job, const rb_job_flags *flags, char **words,
                                GError **error) {
    if (flags->impls != NULL || job->gate.no_times) {
        (void)rb_bad_input(error, "--impl and --no-times are for comparing result files");
        return NULL;
    }
    job->plugins = rb_plugins_find((const char *[]){words[0], words[1], NULL}, error);
    if (job->plugins == NULL)
        return NULL;
    struct rb_plugin *a = rb_plugin_at(job->plugins, 0), *b = rb_plugin_at(job->plugins, 1);
    if (a->label == b->label) {
        a->label = rb_intern_printf("%s-a", a->label);
        b->label = rb_intern_printf("%s-b", b->label);
    }
    return rb_job_load_plugins(job, flags, error) && rb_job_load_cases(job, flags, words + 2, error)
               ? rb_job_run(job, error)
               : NULL;
}

static rb_results *compare_sides(rb_job *job, const rb_job_flags *flags, char **words,
                                 GError **error) {
    const size_t count = g_strv_length(words);
    const bool stored = count > 0 && is_result_file(words[0]);
    if (stored && (flags->resume || flags->shard != NULL || flags->env != NULL))
        (void)rb_bad_input(error, "--env, --resume and --shard are for live comparisons");
    else if (stored && count == 1)
        return judge_again(job, flags, words[0], error);
    else if (count >= 2 && stored == is_result_file(words[1]))
        return (stored ? compare_files : compare_live)(job, flags, words, error);
    else
        (void)rb_bad_input(error, "name two implementations or two result files, the baseline "
                                  "first");
    return NULL;
}

static bool parse_threshold(const char *flag, const char *text, double *fraction, GError **error) {
    *fraction = -1;
    if (text == NULL || rb_percent_parse(text, fraction, error))
        return true;
    g_prefix_error(error, "--%s: ", flag);
    return false;
}

/* A waiver, or `compare`, lets pass what was measured and stayed undecided, never what was not
 * measured. */
static enum rb_exit exit_code(const rb_results *results, bool gating, bool waived) {
    const struct rb_summary summary = rb_summarize(results);
    if (summary.exit == RB_EXIT_WRONG || (gating && summary.exit == RB_EXIT_REGRESSION))
        return summary.exit;
    if (is_cut_short(results))
        return RB_EXIT_NO_VERDICT;
    if (summary.exit != RB_EXIT_NO_VERDICT)
        return RB_EXIT_OK;
    if (summary.geomean.value == 0 || (gating && (!waived || summary.unmeasured > 0)))
        return RB_EXIT_NO_VERDICT;
    if (gating && fflush(stdout) == 0)
        fputs("inconclusive cases pass, by --allow-inconclusive\n", stderr);
    return RB_EXIT_OK;
}

static enum rb_exit compare(bool gating, char **words, GError **error) {
    g_autofree char *threshold = NULL;
    g_autofree char *memory_threshold = NULL;
    gboolean waived = FALSE, any_machine = FALSE, no_times = FALSE;
    const GOptionEntry own[] = {
        RB_TEXT_FLAG("threshold", &threshold, "PERCENT", "The slow-down allowed (default 3%)"),
        RB_TEXT_FLAG("memory-threshold", &memory_threshold, "PERCENT",
                     "The growth in cache memory allowed (default 0%)"),
        RB_SWITCH("allow-inconclusive", &waived, "Let undecided cases pass the gate"),
        RB_SWITCH("any-machine", &any_machine, "Gate stored times across CPUs or thread counts"),
        RB_SWITCH("no-times", &no_times, "Gate stored status and memory alone"),
        {0},
    };
    g_auto(rb_job_flags) flags = {0};
    g_auto(rb_job) job = {.task = RB_TASK_COMPARE};
    g_auto(GStrv) rest = rb_job_flags_parse(&flags, words, usage, own, error);
    job.gate = (struct rb_gate_settings){.any_machine = any_machine, .no_times = no_times};
    if (rest == NULL || !rb_job_configure(&job, &flags, words, error) ||
        !parse_threshold("threshold", threshold, &job.gate.threshold, error) ||
        !parse_threshold("memory-threshold", memory_threshold, &job.gate.memory_threshold, error))
        return RB_EXIT_USAGE;

    g_autoptr(rb_results) results = compare_sides(&job, &flags, rest, error);
    if (results == NULL || !rb_job_report(results, &flags, error))
        return RB_EXIT_HARNESS;
    return exit_code(results, gating, waived);
}

enum rb_exit rb_command_gate(char **words, GError **error) {
    return compare(true, words, error);
}

enum rb_exit rb_command_compare(char **words, GError **error) {
    return compare(false, words, error);
}
