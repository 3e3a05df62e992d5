/* Judges a live gate's file again. */
#include <string.h>

#include "analyze/stored.h"
#include "base/percent.h"

/* The percentage that a command gave with that flag, or else `preset`. */
static double percentage_in(const char *command, const char *flag, double preset) {
    g_auto(GStrv) words = NULL;
    if (command == NULL || !g_shell_parse_argv(command, NULL, &words, NULL))
        return preset;
    const char *with_value = rb_intern_printf("%s=", flag);
    double fraction = preset;
    for (char **word = words; *word != NULL; word++) {
        if (g_str_has_prefix(*word, with_value))
            (void)rb_percent_parse(*word + strlen(with_value), &fraction, NULL);
        else if (g_str_equal(*word, flag) && word[1] != NULL)
            (void)rb_percent_parse(word[1], &fraction, NULL);
    }
    return fraction;
}

/* Files keep 15 digits. */
static bool differ(double a, double b) {
    return fabs(a - b) > 1e-12 * fmax(a, b);
}

/* A record without metrics is from before own thresholds were marked. There, one that its command
 * did not give is the case's. */
static void mark_own_thresholds(struct rb_comparison_record *comparison) {
    const char *command = comparison->run->command;
    comparison->own_threshold |=
        differ(comparison->threshold, percentage_in(command, "--threshold", RB_DEFAULT_THRESHOLD));
    comparison->own_memory_threshold |=
        differ(comparison->memory_threshold, percentage_in(command, "--memory-threshold", 0));
}

static rb_metric_set metrics_judged(const struct rb_comparison_record *comparison) {
    rb_metric_set set = 0;
    for (size_t id = 0; id < rb_metric_count; id++)
        set |= rb_judged(comparison, &rb_metrics[id]) != NULL ? rb_metric_bit(id) : 0;
    return set;
}

static void rejudge(struct rb_comparison_record *comparison,
                    const struct rb_gate_settings *settings) {
    if (comparison->metrics == NULL)
        mark_own_thresholds(comparison);
    if (settings->threshold >= 0 && !comparison->own_threshold)
        comparison->threshold = settings->threshold;
    if (settings->memory_threshold.share >= 0 && !comparison->own_memory_threshold) {
        comparison->memory_threshold = settings->memory_threshold.share;
        comparison->memory_threshold_bytes = settings->memory_threshold.bytes;
    }
    comparison->to_judge =
        settings->metrics_were_given ? settings->metrics : metrics_judged(comparison);

    const enum rb_verdict before = comparison->verdict;
    if (settings->no_times)
        rb_judge_untimed(comparison);
    else
        rb_judge_paired(comparison);
    if (comparison->verdict != before)
        comparison->accepted = NULL;
}

static void accept_baseline(const rb_results *results, const struct rb_comparison_record *fixed) {
    for (guint i = 0; i < results->results->len; i++) {
        struct rb_result_record *result =
            &g_array_index(results->results, struct rb_result_record, i);
        if (result->impl == fixed->baseline.impl && result->case_id == fixed->case_id &&
            result->file_digest == fixed->file_digest && result->threads == fixed->threads)
            result->accepted = rb_intern(RB_ACCEPTED_AS_FIXED);
    }
}

void rb_rejudge(rb_results *results, const struct rb_gate_settings *settings) {
    for (guint i = 0; i < results->comparisons->len; i++) {
        struct rb_comparison_record *comparison =
            &g_array_index(results->comparisons, struct rb_comparison_record, i);
        if (comparison->baseline.samples_s != NULL && comparison->candidate.samples_s != NULL)
            rejudge(comparison, settings);
        rb_apply_status_rules(comparison, settings);
        if (comparison->verdict == RB_VERDICT_FIXED)
            accept_baseline(results, comparison);
    }
}
