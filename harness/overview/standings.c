/* Groups results into rows, and finds the baseline, the fastest and the mean speed-ups. */
#include "overview/standings.h"

#include "base/groups.h"
#include "overview/overview.h"

GPtrArray *rb_rows_of(const GPtrArray *results, bool wanted(const struct rb_result_record *)) {
    g_autoptr(GPtrArray) groups = rb_group_by(results, rb_result_case_and_threads);
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < groups->len; i++) {
        GPtrArray *group = groups->pdata[i];
        bool keep = false;
        for (guint j = 0; j < group->len; j++)
            keep |= wanted(group->pdata[j]);
        if (keep)
            g_ptr_array_add(rows, g_ptr_array_ref(group));
    }
    return rows;
}

GArray *rb_labels_of(const GPtrArray *groups) {
    GArray *labels = g_array_new(FALSE, FALSE, sizeof(struct rb_label));
    for (guint i = 0; i < groups->len; i++) {
        const struct rb_result_record *first = rb_first_of(groups, i);
        const struct rb_label label = rb_result_label(first);
        g_array_append_val(labels, label);
    }
    return labels;
}

const struct rb_result_record *rb_result_from(const GPtrArray *results,
                                              const struct rb_result_record *impl) {
    const struct rb_result_record *found = NULL;
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        if (rb_result_impl(result) == rb_result_impl(impl) &&
            (found == NULL || rb_result_is_timed(result) || !rb_result_is_timed(found)))
            found = result;
    }
    return found;
}

bool rb_competes(const rb_overview *overview, const struct rb_result_record *result) {
    return result != NULL && rb_result_is_timed(result) && !result->excess_cpus &&
           rb_conflicting_result(overview, result) == NULL;
}

static size_t count_competing(const struct rb_standings *standings,
                              const struct rb_result_record *impl) {
    size_t count = 0;
    for (guint i = 0; i < standings->rows->len; i++)
        count += rb_competes(standings->overview, rb_result_from(standings->rows->pdata[i], impl));
    return count;
}

static const struct rb_result_record *choose_baseline(const struct rb_standings *standings) {
    const char *asked = standings->overview->baseline;
    const struct rb_result_record *chosen = NULL;
    size_t most = 0;
    for (guint i = 0; standings->impls->len > 1 && i < standings->impls->len; i++) {
        const struct rb_result_record *impl = standings->impls->pdata[i];
        const size_t count = count_competing(standings, impl);
        if (count > most && (asked == NULL || rb_result_impl(impl) == asked)) {
            chosen = impl;
            most = count;
        }
    }
    return chosen;
}

static void clear_standings(void *item) {
    struct rb_standings *standings = item;
    g_ptr_array_unref(standings->results);
    g_ptr_array_unref(standings->rows);
    g_ptr_array_unref(standings->impls);
}

static GPtrArray *impls_in(const GPtrArray *rows) {
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    for (guint i = 0; i < rows->len; i++)
        g_ptr_array_extend(results, rows->pdata[i], NULL, NULL);
    return rb_distinct(results, rb_result_impl);
}

GArray *rb_standings_of(const rb_overview *overview) {
    GArray *all = g_array_new(FALSE, FALSE, sizeof(struct rb_standings));
    g_array_set_clear_func(all, clear_standings);
    g_autoptr(GPtrArray) machines = rb_group_by(overview->results, rb_machine_unless_compared);
    for (guint i = 0; i < machines->len; i++) {
        struct rb_standings standings = {
            .overview = overview,
            .results = g_ptr_array_ref(machines->pdata[i]),
            .rows = rb_rows_of(machines->pdata[i], rb_result_is_timed),
        };
        standings.impls = impls_in(standings.rows);
        standings.baseline = choose_baseline(&standings);
        if (standings.rows->len > 0)
            g_array_append_val(all, standings);
        else
            clear_standings(&standings);
    }
    return all;
}

const struct rb_result_record *rb_fastest_in(const rb_overview *overview, const GPtrArray *row) {
    const struct rb_result_record *fastest = NULL;
    size_t rivals = 0;
    for (guint i = 0; i < row->len; i++) {
        const struct rb_result_record *result = row->pdata[i];
        if (!rb_competes(overview, result))
            continue;
        rivals++;
        if (fastest == NULL || result->time.median_s < fastest->time.median_s)
            fastest = result;
    }
    return rivals > 1 ? fastest : NULL;
}

bool rb_within_noise(const struct rb_result_record *a, const struct rb_result_record *b) {
    const struct rb_time_record *slow = a->time.median_s > b->time.median_s ? &a->time : &b->time;
    const struct rb_time_record *fast = slow == &a->time ? &b->time : &a->time;
    return (slow->low_s > 0 ? slow->low_s : slow->median_s) <= fmax(fast->high_s, fast->median_s);
}

double rb_speedup(const struct rb_standings *standings, const GPtrArray *row,
                  const struct rb_result_record *impl) {
    if (standings->baseline == NULL)
        return NAN;
    const struct rb_result_record *baseline = rb_result_from(row, standings->baseline);
    const struct rb_result_record *result = rb_result_from(row, impl);
    return rb_competes(standings->overview, baseline) && rb_competes(standings->overview, result)
               ? baseline->time.median_s / result->time.median_s
               : NAN;
}

struct rb_mean_speedup rb_mean_speedup(const struct rb_standings *standings,
                                       const struct rb_result_record *impl) {
    double log_sum = 0;
    size_t cases = 0;
    for (guint i = 0; i < standings->rows->len; i++) {
        const double speedup = rb_speedup(standings, standings->rows->pdata[i], impl);
        if (!isnan(speedup)) {
            log_sum += log(speedup);
            cases++;
        }
    }
    return (struct rb_mean_speedup){cases > 0 ? exp(log_sum / (double)cases) : NAN, cases};
}

const char *rb_standings_machine(const struct rb_standings *standings) {
    return rb_overview_machine(standings->overview, rb_run_of(standings->results->pdata[0]));
}
