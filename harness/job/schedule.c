#include "job/schedule.h"

#include <math.h>
#include <stdio.h>

#include "analyze/identity.h"
#include "job/admission.h"
#include "job/checking.h"
#include "job/coverage.h"
#include "job/failures.h"
#include "job/lanes.h"
#include "job/progress.h"
#include "job/recorder.h"
#include "job/run_record.h"
#include "job/timing.h"
#include "job/warnings.h"
#include "model/sizes.h"
#include "pool/machine.h"

/* One pass over a job's cases. A gate makes two: the corners, then its own cases. */
struct pass {
    const rb_job *job;
    const rb_earlier *earlier;
    rb_recorder *recorder;
    bool of_corners;
    uint64_t family;
    bool failed; /* So far, in any pass or attempt. */

    rb_checker *checker;
    rb_lanes *lanes; /* NULL unless cases are checked side by side. */
};

static bool has_stopped(const struct pass *pass) {
    return pass->job->fail_fast && pass->failed;
}

/* The entry that accepts a wrong side, unless the other side is wrong without one. */
static const char *accepted_sides(const struct rb_result_record sides[2]) {
    if (rb_result_is_fatal(&sides[0]) || rb_result_is_fatal(&sides[1]))
        return NULL;
    return sides[1].accepted != NULL ? sides[1].accepted : sides[0].accepted;
}

static bool record_case(struct pass *pass, const struct rb_case *c,
                        struct rb_result_record *results, struct rb_comparison_record *comparison,
                        GError **error) {
    const rb_job *job = pass->job;
    for (size_t i = 0; i < job->plugins->len; i++) {
        results[i].corner = pass->of_corners;
        results[i].accepted = rb_known_accepts(job->known, &results[i]);
        pass->failed |= rb_result_is_fatal(&results[i]);
    }
    if (comparison != NULL) {
        comparison->accepted = accepted_sides(results);
        pass->failed |= job->regressions_fail && rb_comparison_is_fatal(comparison);
    }
    for (size_t i = 0; i < job->plugins->len; i++)
        if (rb_is_worth_recording(pass->earlier, job, c, &results[i]) &&
            !rb_recorder_add_result(pass->recorder, &results[i], error))
            return false;
    return comparison == NULL || rb_recorder_add_comparison(pass->recorder, comparison, error);
}

/* Implementations are timed together even if a resumed file already has some of them. */
static bool run_case(struct pass *pass, size_t index, uint32_t threads, GError **error) {
    const rb_job *job = pass->job;
    const struct rb_case *c = rb_job_case(job, index);
    g_autoptr(GArray) checked = pass->lanes != NULL
                                    ? rb_lanes_take(pass->lanes, index, error)
                                    : rb_check_case(job, pass->checker, c, threads, error);
    if (checked == NULL)
        return false;
    struct rb_result_record *results = &g_array_index(checked, struct rb_result_record, 0);
    struct rb_comparison_record record = {.case_id = results[0].case_id,
                                          .name = c->name,
                                          .file = c->file,
                                          .file_digest = c->file_digest,
                                          .threads = threads,
                                          .family = pass->family};
    rb_set_thresholds(&record, &job->gate, c);
    struct rb_comparison_record *comparison = job->task == RB_TASK_COMPARE ? &record : NULL;

    const bool done = (job->task == RB_TASK_CHECK ||
                       rb_time_case(job, pass->checker, c, results, comparison, error)) &&
                      record_case(pass, c, results, comparison, error);
    rb_comparison_record_clear(&record);
    return done;
}

/* Only its proportions matter. */
static double expected_seconds(const rb_job *job, const struct rb_case *c) {
    const double call = fmin(rb_most_flops(&c->problem) / 4e10, 20);
    return job->task == RB_TASK_CHECK ? 0.05 + 2 * call : 1 + 20 * call;
}

static struct rb_progress start_progress(const rb_job *job) {
    double work = 0;
    for (size_t i = 0; i < job->cases->len; i++)
        work += expected_seconds(job, rb_job_case(job, i)) * job->threads->len;
    return rb_progress_start(job->cases->len, work);
}

static bool run_cases(struct pass *pass, const rb_job *job, GError **error) {
    pass->job = job;
    if (has_stopped(pass))
        return true;
    g_autoptr(rb_checker) checker = pass->checker = rb_checker_new(&job->checks);
    G_GNUC_UNUSED g_autoptr(rb_lanes) lanes = pass->lanes = rb_lanes_start(job, pass->earlier);
    struct rb_progress progress = start_progress(job);

    bool going = true;
    for (; going && !has_stopped(pass) && progress.done < job->cases->len; progress.done++) {
        const struct rb_case *c = rb_job_case(job, progress.done);
        for (size_t i = 0; going && !has_stopped(pass) && i < job->threads->len; i++) {
            if (rb_earlier_has_case(pass->earlier, job, c, rb_job_threads(job, i))) {
                progress.work -= expected_seconds(job, c);
                continue;
            }
            rb_progress_show(&progress, rb_intern_taking(rb_case_id(c)));
            going = run_case(pass, progress.done, rb_job_threads(job, i), error);
            progress.work_done += expected_seconds(job, c);
        }
        rb_checker_finish_case(checker);
    }
    rb_progress_erase(&progress);
    return going;
}

/* The candidate alone, on the first thread count. */
static bool check_corners(struct pass *pass, const rb_job *job, GError **error) {
    g_autoptr(GArray) candidate = g_array_new(FALSE, FALSE, sizeof(struct rb_plugin));
    g_autoptr(GArray) threads = g_array_copy(job->threads);
    rb_job corners = *job;
    corners.task = RB_TASK_CHECK;
    corners.cases = job->corners;
    corners.plugins = g_array_append_vals(candidate, rb_plugin_at(job->plugins, 1), 1);
    corners.threads = g_array_set_size(threads, 1);

    pass->of_corners = true;
    const bool checked = run_cases(pass, &corners, error);
    pass->of_corners = false;
    return checked;
}

/* A corner that is one of the job's own cases gets checked as that. */
static void drop_repeated_corners(rb_job *job) {
    g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < job->cases->len; i++)
        g_hash_table_add(
            own, (void *)rb_identity_key(rb_case_identity(rb_job_case(job, i), 0, NULL, 0)));
    for (guint i = job->corners->len; i-- > 0;) {
        const struct rb_case *corner = &g_array_index(job->corners, struct rb_case, i);
        if (g_hash_table_contains(own, rb_identity_key(rb_case_identity(corner, 0, NULL, 0))))
            g_array_remove_index(job->corners, i);
    }
}

static void keep_shard(rb_job *job) {
    if (job->corners != NULL) {
        drop_repeated_corners(job);
        rb_cases_keep_shard(job->corners, job->shard);
    }
    rb_cases_keep_shard(job->cases, job->shard);
}

rb_results *rb_job_run(rb_job *job, GError **error) {
    job->memory = rb_available_memory();
    if (!rb_some_case_fits(job, error))
        return NULL;
    rb_warn_of_too_many_threads(job);

    g_auto(rb_recorder) recorder = {.results = rb_results_new()};
    struct rb_run_record run = rb_describe_sweep(job);
    g_autoptr(rb_earlier) earlier = rb_earlier_read(job, &run, recorder.results, error);
    if (earlier == NULL || !rb_recorder_start(&recorder, job->out, job->out_mode, &run, error)) {
        rb_run_record_clear(&run);
        return NULL;
    }
    struct pass pass = {.earlier = earlier,
                        .recorder = &recorder,
                        .family = (uint64_t)job->cases->len * job->threads->len,
                        .failed = rb_earlier_has_failed(earlier)};
    keep_shard(job);
    if ((job->corners != NULL && !check_corners(&pass, job, error)) ||
        !run_cases(&pass, job, error))
        return NULL;

    rb_print_stored_warnings(recorder.results);
    if (has_stopped(&pass)) {
        fputs("stopped at the first failure, by --fail-fast\n", stderr);
    } else {
        rb_warn_of_untested_features(job, recorder.results);
        rb_known_warn_of_unneeded(job->known, recorder.results);
    }
    return g_steal_pointer(&recorder.results);
}
