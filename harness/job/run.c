/* The main loop of check, run, compare and gate. */
#include "job/run.h"

#include <stdio.h>

#include "host/machine.h"
#include "job/check_pool.h"
#include "job/checking.h"
#include "job/code_identity.h"
#include "job/coverage.h"
#include "job/fitting.h"
#include "job/job.h"
#include "job/messages.h"
#include "job/profiling.h"
#include "job/recorder.h"
#include "job/timing.h"

/* One loop over a list of cases: the job's own, a gate's corners, or those of the variants. */
struct stage {
    const rb_job *job;
    const rb_resume_state *earlier;
    rb_recorder *recorder;
    bool of_corners;
    uint64_t family;
    bool failed; /* So far, in any stage or attempt. */

    rb_checker *checker;
    rb_check_pool *pool; /* NULL unless cases are checked side by side. */
};

static bool has_stopped(const struct stage *stage) {
    return stage->job->fail_fast && stage->failed;
}

/* The entry that accepts a wrong side, unless the other side is wrong without one. */
static const char *accepted_sides(const struct rb_result_record sides[2]) {
    if (rb_result_is_fatal(&sides[0]) || rb_result_is_fatal(&sides[1]))
        return NULL;
    return sides[1].accepted != NULL ? sides[1].accepted : sides[0].accepted;
}

static void finish_comparison(const rb_job *job, struct rb_comparison_record *comparison,
                              struct rb_result_record sides[2]) {
    comparison->accepted = accepted_sides(sides);
    rb_apply_accepted_growth(comparison);
    rb_apply_status_rules(comparison, &job->gate);
    if (comparison->verdict == RB_VERDICT_FIXED)
        sides[0].accepted = rb_intern(RB_ACCEPTED_AS_FIXED);
    if (job->build_warning != NULL)
        rb_result_warn(&sides[1], job->build_warning);
}

static bool record_case(struct stage *stage, const struct rb_case *c,
                        struct rb_result_record *results, struct rb_comparison_record *comparison,
                        GError **error) {
    const rb_job *job = stage->job;
    if (!rb_record_code(job, stage->recorder, error))
        return false;
    for (size_t i = 0; i < job->plugins->len; i++) {
        results[i].corner = stage->of_corners;
        results[i].accepted = rb_known_accepts(job->known, &results[i]);
    }
    if (comparison != NULL) {
        finish_comparison(job, comparison, results);
        stage->failed |= job->regressions_fail && rb_comparison_is_fatal(comparison);
    }
    for (size_t i = 0; i < job->plugins->len; i++)
        stage->failed |= rb_result_is_fatal(&results[i]);
    for (size_t i = 0; i < job->plugins->len; i++)
        if (rb_is_worth_recording(stage->earlier, job, c, &results[i]) &&
            !rb_recorder_add_result(stage->recorder, &results[i], error))
            return false;
    return comparison == NULL || rb_recorder_add_comparison(stage->recorder, comparison, error);
}

/* Implementations are timed together even if a resumed file already has some of them. */
static bool run_case(struct stage *stage, size_t index, uint32_t threads, GError **error) {
    const rb_job *job = stage->job;
    const struct rb_case *c = rb_job_case(job, index);
    g_autoptr(GArray) checked = stage->pool != NULL
                                    ? rb_check_pool_take(stage->pool, index, error)
                                    : rb_check_case(job, stage->checker, c, threads, error);
    if (checked == NULL)
        return false;
    struct rb_result_record *results = &g_array_index(checked, struct rb_result_record, 0);
    struct rb_comparison_record record = {.case_id = results[0].case_id,
                                          .name = c->name,
                                          .file = c->file,
                                          .file_digest = c->file_digest,
                                          .threads = threads,
                                          .family = stage->family};
    rb_set_thresholds(&record, &job->gate, c);
    struct rb_comparison_record *comparison = job->task == RB_TASK_COMPARE ? &record : NULL;
    struct rb_accepted_growth accepted_growth;
    if (comparison != NULL && rb_known_growth(job->known, c, &results[1], &accepted_growth))
        record.accepted_growth = &accepted_growth;

    const bool done = (job->task == RB_TASK_CHECK ||
                       rb_time_case(job, stage->checker, c, results, comparison, error)) &&
                      (!job->profiles || job->task == RB_TASK_CHECK ||
                       rb_profile_case(job, stage->checker, c, results, comparison, error)) &&
                      record_case(stage, c, results, comparison, error);
    rb_comparison_record_clear(&record);
    return done;
}

static struct rb_progress start_progress(const rb_job *job) {
    double work = 0;
    for (size_t i = 0; i < job->cases->len; i++)
        work += rb_expected_seconds(job, rb_job_case(job, i)) * job->threads->len;
    return rb_progress_start(job->cases->len, work);
}

static bool run_cases(struct stage *stage, GError **error) {
    const rb_job *job = stage->job;
    if (has_stopped(stage))
        return true;
    g_autoptr(rb_checker) checker = stage->checker = rb_checker_new(&job->checks);
    G_GNUC_UNUSED g_autoptr(rb_check_pool) pool = stage->pool =
        rb_check_pool_start(job, stage->earlier);
    struct rb_progress progress = start_progress(job);

    bool going = true;
    for (; going && !has_stopped(stage) && progress.done < job->cases->len; progress.done++) {
        const struct rb_case *c = rb_job_case(job, progress.done);
        for (size_t i = 0; going && !has_stopped(stage) && i < job->threads->len; i++) {
            if (rb_resume_state_has_case(stage->earlier, job, c, rb_job_threads(job, i))) {
                progress.work -= rb_expected_seconds(job, c);
                continue;
            }
            rb_progress_show(&progress, rb_intern_taking(rb_case_id(c)));
            going = run_case(stage, progress.done, rb_job_threads(job, i), error);
            progress.work_done += rb_expected_seconds(job, c);
        }
        rb_checker_finish_case(checker);
    }
    rb_progress_erase(&progress);
    return going;
}

/* A gate checks on one thread: the `threads` check tries others. */
static bool check_beside(struct stage *stage, GArray *plugins, GArray *cases, GError **error) {
    const rb_job *job = stage->job;
    g_autoptr(GArray) one_thread = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    rb_job beside = *job;
    beside.task = RB_TASK_CHECK;
    beside.cases = cases;
    beside.plugins = plugins;
    if (job->task == RB_TASK_COMPARE)
        beside.threads = g_array_append_vals(one_thread, &(uint32_t){1}, 1);

    struct stage other_stage = *stage;
    other_stage.job = &beside;
    other_stage.of_corners = true;
    const bool checked = run_cases(&other_stage, error);
    stage->failed = other_stage.failed;
    return checked;
}

/* A gate adds corners that are fitted to its own cases, where the usual ones did little for them.
 */
static bool check_corners(struct stage *stage, GArray *plugins, GArray *corners, GError **error) {
    const rb_job *job = stage->job;
    rb_cases_keep_shard(corners, job->shard);
    if (!check_beside(stage, plugins, corners, error))
        return false;
    if (job->task != RB_TASK_COMPARE)
        return true;
    g_autoptr(GArray) fitted = rb_fit_corners(job->cases, corners, stage->recorder->results);
    return check_beside(stage, plugins, fitted, error);
}

static bool check_candidate(struct stage *stage, GError **error) {
    const rb_job *job = stage->job;
    g_autoptr(GArray) candidate = g_array_new(FALSE, FALSE, sizeof(struct rb_plugin));
    g_array_append_vals(candidate, rb_plugin_at(job->plugins, 1), 1);
    return check_corners(stage, candidate, job->corners, error);
}

static bool check_variants(struct stage *stage, GError **error) {
    const rb_job *job = stage->job;
    if (job->variants == NULL)
        return true;
    return job->variant_corners != NULL
               ? check_corners(stage, job->variants, job->variant_corners, error)
               : check_beside(stage, job->variants, job->cases, error);
}

/* A gate's comparisons come last, so that it is complete when they are. */
static bool run_stages(struct stage *stage, GError **error) {
    if (stage->job->task == RB_TASK_CHECK)
        return run_cases(stage, error) && check_variants(stage, error);
    return (stage->job->corners == NULL || check_candidate(stage, error)) &&
           check_variants(stage, error) && run_cases(stage, error);
}

/* The variants' code has to be unchanged too. */
static rb_resume_state *read_earlier(rb_job job, struct rb_run_record *run, rb_results *results,
                                     GError **error) {
    g_autoptr(GArray) all = rb_plugins_and_variants(&job);
    job.plugins = all;
    return rb_resume_state_read(&job, run, results, error);
}

rb_results *rb_job_run(rb_job *job, GError **error) {
    job->memory = rb_available_memory();
    if (!rb_some_case_fits(job, error))
        return NULL;
    rb_warn_of_too_many_threads(job);

    g_auto(rb_recorder) recorder = {.results = rb_results_new()};
    struct rb_run_record run = rb_describe_sweep(job);
    g_autoptr(rb_resume_state) earlier = read_earlier(*job, &run, recorder.results, error);
    if (earlier == NULL || !rb_recorder_start(&recorder, job->out, job->out_mode, &run, error)) {
        rb_run_record_clear(&run);
        return NULL;
    }
    struct stage stage = {.job = job,
                          .earlier = earlier,
                          .recorder = &recorder,
                          .family = (uint64_t)job->cases->len * job->threads->len,
                          .failed = rb_resume_state_has_failed(earlier)};
    rb_cases_keep_shard(job->cases, job->shard);
    if (!run_stages(&stage, error))
        return NULL;
    if (job->explains && !rb_explain_slow_cases(job, &recorder, error))
        return NULL;

    rb_print_stored_warnings(recorder.results);
    if (has_stopped(&stage)) {
        fputs("stopped at the first failure, by --fail-fast\n", stderr);
    } else if (!job->is_step) {
        rb_warn_of_untested_features(job, recorder.results);
        rb_known_warn_of_unneeded(job->known, recorder.results);
    }
    return g_steal_pointer(&recorder.results);
}
