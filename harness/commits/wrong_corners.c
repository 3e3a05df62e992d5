/* Lets a bisection follow a corner case that the bad commit gets wrong. */
#include "commits/wrong_corners.h"

#include "check/checks.h"
#include "job/fitting.h"
#include "job/job.h"
#include "job/run.h"

/* One fault may fail hundreds of corners, too many to check at every step. */
enum { MOST_CORNERS = 5 };

/* The results of one side, on one thread: one for each case, in their order. */
static rb_results *check_side(rb_job job, size_t side, GArray *cases, GError **error) {
    g_autoptr(GArray) plugins = g_array_new(FALSE, FALSE, sizeof(struct rb_plugin));
    g_autoptr(GArray) threads = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    job.task = RB_TASK_CHECK;
    job.cases = cases;
    job.plugins = g_array_append_vals(plugins, rb_plugin_at(job.plugins, side), 1);
    job.threads = g_array_append_vals(threads, &(uint32_t){1}, 1);
    return rb_job_run(&job, error);
}

static const struct rb_result_record *result_at(const rb_results *results, size_t index) {
    return &g_array_index(results->results, struct rb_result_record, index);
}

static rb_check_set failed_checks(const struct rb_result_record *result) {
    rb_check_set failed = RB_VALUES_ONLY;
    for (size_t i = 0; i < rb_length(result->errors); i++)
        for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++)
            if (g_strcmp0(g_array_index(result->errors, struct rb_error_record, i).check,
                          rb_checks[check]->name) == 0)
                failed |= rb_check_bit(check);
    return failed;
}

static rb_job checking_only(rb_job job, rb_check_set checks) {
    job.checks.checks = checks;
    return job;
}

static bool add_wrong_ones(rb_job job, const GArray *corners, const rb_results *results,
                           rb_wrong_corners *wrong, GError **error) {
    for (size_t i = 0; i < results->results->len && wrong->cases->len < MOST_CORNERS; i++) {
        if (!rb_result_is_fatal(result_at(results, i)))
            continue;
        const rb_check_set checks = failed_checks(result_at(results, i));
        g_autoptr(GArray) one = g_array_new(FALSE, FALSE, sizeof(struct rb_case));
        g_array_append_vals(one, &g_array_index(corners, struct rb_case, i), 1);
        g_autoptr(rb_results) baseline = check_side(checking_only(job, checks), 0, one, error);
        if (baseline == NULL)
            return false;
        /* A corner that the baseline fails too is kept only if it is the first: one is enough for
         * the report to say so. */
        if (wrong->cases->len == 0 || !rb_outcome_is_wrong(result_at(baseline, 0)->status)) {
            g_array_append_vals(wrong->cases, one->data, 1);
            wrong->checks |= checks;
        }
    }
    return true;
}

bool rb_find_wrong_corners(rb_job job, GArray *corners, rb_wrong_corners *wrong, GError **error) {
    *wrong = (rb_wrong_corners){.cases = g_array_new(FALSE, FALSE, sizeof(struct rb_case))};
    if (rb_length(corners) == 0)
        return true;
    g_autoptr(rb_results) results = check_side(job, 1, corners, error);
    if (results == NULL || !add_wrong_ones(job, corners, results, wrong, error))
        return false;
    g_autoptr(GArray) fitted = rb_fit_corners(job.cases, corners, results);
    if (fitted->len == 0)
        return true;
    g_autoptr(rb_results) more = check_side(job, 1, fitted, error);
    return more != NULL && add_wrong_ones(job, fitted, more, wrong, error);
}

static struct rb_comparison_record comparison_of(const struct rb_result_record *baseline,
                                                 const struct rb_result_record *candidate) {
    struct rb_comparison_record comparison = {.case_id = candidate->case_id,
                                              .name = candidate->name,
                                              .threads = candidate->threads,
                                              .verdict = RB_VERDICT_NOT_COMPARED,
                                              .baseline.status = baseline->status,
                                              .candidate.status = candidate->status};
    if (rb_outcome_is_wrong(candidate->status)) {
        comparison.verdict = RB_VERDICT_WRONG;
        comparison.reason = rb_intern_printf(
            "%s: %s", rb_outcome_is_wrong(baseline->status) ? "both fail" : "candidate fails",
            candidate->reason);
    }
    return comparison;
}

bool rb_compare_corners(rb_job job, rb_wrong_corners corners, GArray *comparisons, GError **error) {
    if (rb_length(corners.cases) == 0)
        return true;
    job = checking_only(job, corners.checks);
    g_autoptr(rb_results) baseline = check_side(job, 0, corners.cases, error);
    g_autoptr(rb_results) candidate =
        baseline != NULL ? check_side(job, 1, corners.cases, error) : NULL;
    for (size_t i = 0; candidate != NULL && i < candidate->results->len; i++) {
        const struct rb_comparison_record comparison =
            comparison_of(result_at(baseline, i), result_at(candidate, i));
        g_array_append_val(comparisons, comparison);
    }
    return candidate != NULL;
}
