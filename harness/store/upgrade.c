/* Brings the records of earlier releases up to today's, so that no other file has to know of them.
 */
#include "store/upgrade.h"

#include <string.h>

#include "base/units.h"

#define FIRST_DEFAULT_THRESHOLD 0.03
enum { FIRST_RELEASE_FIRST_LOOK = 8 };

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

/* Compares with a tolerance, since files keep 15 digits. */
static bool differ(double a, double b) {
    return fabs(a - b) > 1e-12 * fmax(a, b);
}

/* The first release did not mark a case's own thresholds. A threshold that its command did not give
 * is the case's. */
static void mark_own_thresholds(struct rb_comparison_record *comparison) {
    const char *command = comparison->run->command;
    comparison->own_threshold |= differ(
        comparison->threshold, percentage_in(command, "--threshold", FIRST_DEFAULT_THRESHOLD));
    comparison->own_memory_threshold |=
        differ(comparison->memory_threshold, percentage_in(command, "--memory-threshold", 0));
}

/* The first release judged time and memory, and recorded one verdict for both. A red one names its
 * metric, and leaves the other unknown. */
static void add_red_metric(struct rb_comparison_record *comparison) {
    const bool slower = comparison->verdict == RB_VERDICT_SLOWER;
    if (!slower && comparison->verdict != RB_VERDICT_MORE_MEMORY)
        return;
    const struct rb_metric_record metrics[] = {
        {.name = rb_intern("time"),
         .verdict = slower ? RB_VERDICT_SLOWER : RB_VERDICT_INCONCLUSIVE,
         .ratio = comparison->ratio},
        {.name = rb_intern("memory"),
         .verdict = slower ? RB_VERDICT_INCONCLUSIVE : RB_VERDICT_MORE_MEMORY},
    };
    comparison->metrics = g_array_new(FALSE, FALSE, sizeof *metrics);
    g_array_append_vals(comparison->metrics, metrics, G_N_ELEMENTS(metrics));
}

static void upgrade_comparison(struct rb_comparison_record *comparison) {
    const bool has_samples =
        comparison->baseline.samples_s != NULL && comparison->candidate.samples_s != NULL;
    if (has_samples && comparison->first_look == 0)
        comparison->first_look = FIRST_RELEASE_FIRST_LOOK;
    if (comparison->metrics != NULL)
        return;
    if (has_samples)
        mark_own_thresholds(comparison);
    add_red_metric(comparison);
}

/* Set-up as earlier releases counted it, without loading, `open` and warming up. */
static double earlier_setup_s(const struct rb_time_record *time) {
    return time->plan_s + time->weights_s + time->first_call_s;
}

/* The first release recorded only the parts of set-up. */
static void upgrade_result(struct rb_result_record *result) {
    if (!(result->time.setup_s > 0))
        result->time.setup_s = earlier_setup_s(&result->time);
}

void rb_upgrade_results(rb_results *results) {
    for (guint i = 0; i < results->results->len; i++)
        upgrade_result(&g_array_index(results->results, struct rb_result_record, i));
    for (guint i = 0; i < results->comparisons->len; i++)
        upgrade_comparison(&g_array_index(results->comparisons, struct rb_comparison_record, i));
}

void rb_upgrade_caveats(rb_results *results, const char *(*caveats_in)(const char *command)) {
    for (guint i = 0; i < results->runs->len; i++) {
        struct rb_run_record *run = results->runs->pdata[i];
        if (run->caveats == NULL && run->command != NULL)
            run->caveats = caveats_in(run->command);
    }
}

/* Earlier releases had no plan of calls. */
static bool is_of_earlier_release(const struct rb_result_record *result) {
    return result->plan.rounds == 0;
}

/* Earlier releases counted less as set-up, and no static data as memory. What they did not measure
 * cannot be filled in, so it is taken out of the side that they are compared with. */
static void count_as_earlier(struct rb_side_record *side, const struct rb_result_record *result) {
    const struct rb_time_record *time = &result->time;
    if (is_of_earlier_release(result))
        return;
    side->measured_bytes -= MIN(result->memory.static_bytes, side->measured_bytes);
    side->cache_bytes = side->declared ? side->cache_bytes : side->measured_bytes;
    side->setup_s = earlier_setup_s(time);

    g_clear_pointer(&side->launches, g_array_unref);
    for (size_t i = 0; i < rb_length(time->launches); i++) {
        const struct rb_launches *all = &g_array_index(time->launches, struct rb_launches, i);
        if (all->samples == NULL)
            continue;
        g_autoptr(GArray) samples = g_array_copy(all->samples);
        for (size_t k = 0; g_str_equal(all->metric, "setup") && k < samples->len; k++)
            g_array_index(samples, double, k) *= side->setup_s / time->setup_s;
        rb_launches_add(&side->launches, all->metric, samples);
    }
}

void rb_count_alike(struct rb_comparison_record *comparison,
                    const struct rb_result_record *baseline,
                    const struct rb_result_record *candidate) {
    if (rb_result_is_timed(baseline) && rb_result_is_timed(candidate) &&
        (is_of_earlier_release(baseline) || is_of_earlier_release(candidate))) {
        count_as_earlier(&comparison->baseline, baseline);
        count_as_earlier(&comparison->candidate, candidate);
    }
}
