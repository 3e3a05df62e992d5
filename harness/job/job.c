#include "job/job.h"

#include <math.h>
#include <stdio.h>

#include "base/error.h"
#include "job/admission.h"
#include "job/checking.h"
#include "job/coverage.h"
#include "job/lanes.h"
#include "job/progress.h"
#include "job/timing.h"
#include "model/sizes.h"
#include "pool/machine.h"
#include "timing/calibration.h"

struct sweep {
    const rb_job *job;
    rb_checker *checker;
    rb_recorder *recorder;
    rb_lanes *lanes; /* NULL unless cases are checked side by side. */
    uint64_t family;
    struct rb_progress progress;
    struct rb_crowding crowding;
};

void rb_job_clear(rb_job *job) {
    g_clear_pointer(&job->cases, g_array_unref);
    g_clear_pointer(&job->plugins, g_array_unref);
    g_clear_pointer(&job->threads, g_array_unref);
}

/* Everything that decides which records a complete sweep has and what they mean. */
static const char *sweep_digest(const rb_job *job) {
    g_autofree char *cases = rb_cases_digest(job->cases);
    g_autoptr(GString) text = g_string_new(cases);
    g_string_append_printf(text, " %d %" G_GUINT64_FORMAT " %u", job->task, job->checks.seed,
                           job->checks.checks);
    for (size_t i = 0; i < job->threads->len; i++)
        g_string_append_printf(text, " %u", rb_job_threads(job, i));
    g_string_append_printf(text, " %d %g %g", job->checks.exhaustive, job->gate.threshold,
                           job->gate.memory_threshold);
    for (size_t role = 0; role < G_N_ELEMENTS(job->checks.tolerances.of_role); role++)
        g_string_append_printf(text, " %g", job->checks.tolerances.of_role[role]);
    for (size_t i = 0; i < job->plugins->len; i++) {
        const struct rb_plugin *plugin = rb_plugin_at(job->plugins, i);
        g_string_append_printf(text, "\n%s", plugin->label);
        for (size_t k = 0; k < plugin->env->len; k++)
            g_string_append_printf(text, " %s", (const char *)plugin->env->pdata[k]);
    }
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    return rb_intern_printf("%.16s", digest);
}

static struct rb_run_record describe_run(const rb_job *job, const char *sweep) {
    struct rb_run_record run = rb_new_run_record(job->verb, job->command);
    run.seed = job->checks.seed;
    run.sweep = sweep;
    run.shard_index = job->shard.index;
    run.shard_count = job->shard.count;
    run.planned = (uint64_t)job->cases->len * job->threads->len *
                  (job->task == RB_TASK_COMPARE ? 1 : job->plugins->len);
    run.impls = g_array_new(FALSE, FALSE, sizeof(struct rb_impl_record));
    for (size_t i = 0; i < job->plugins->len; i++) {
        const struct rb_impl_record impl = rb_plugin_record(rb_plugin_at(job->plugins, i));
        g_array_append_val(run.impls, impl);
    }
    if (job->task == RB_TASK_RUN) {
        run.machine.roofs = g_array_new(FALSE, FALSE, sizeof(struct rb_roof));
        for (size_t i = 0; i < job->threads->len; i++) {
            const struct rb_roof roof = rb_measure_roof(rb_job_threads(job, i));
            g_array_append_val(run.machine.roofs, roof);
        }
    }
    return run;
}

/* Implementations are timed together even if a resumed file already has some of them. */
static bool run_case(struct sweep *sweep, size_t index, uint32_t threads, GError **error) {
    const rb_job *job = sweep->job;
    const struct rb_case *c = rb_job_case(job, index);
    g_autoptr(GArray) checked = sweep->lanes != NULL
                                    ? rb_lanes_take(sweep->lanes, index, error)
                                    : rb_check_case(job, sweep->checker, c, threads, error);
    if (checked == NULL)
        return false;
    struct rb_result_record *results = &g_array_index(checked, struct rb_result_record, 0);
    const char *id = results[0].case_id;
    const bool comparing = job->task == RB_TASK_COMPARE;
    struct rb_comparison_record comparison = {.case_id = id,
                                              .name = c->name,
                                              .file = c->file,
                                              .threads = threads,
                                              .family = sweep->family};
    rb_set_thresholds(&comparison, &job->gate, c);

    bool going = job->task == RB_TASK_CHECK ||
                 rb_time_case(job, sweep->checker, c, results, comparing ? &comparison : NULL,
                              &sweep->crowding, error);
    for (size_t i = 0; going && i < checked->len; i++)
        if (!rb_recorder_has(sweep->recorder, id, c->file, threads, results[i].impl))
            going = rb_recorder_add_result(sweep->recorder, &results[i], error);
    if (going && comparing)
        going = rb_recorder_add_comparison(sweep->recorder, &comparison, error);
    rb_comparison_record_clear(&comparison);
    return going;
}

/* Only its proportions matter. */
static double expected_seconds(const rb_job *job, const struct rb_case *c) {
    const double call = fmin(rb_most_flops(&c->problem) / 4e10, 20);
    return job->task == RB_TASK_CHECK ? 0.05 + 2 * call : 1 + 20 * call;
}

static bool run_cases(struct sweep *sweep, GError **error) {
    const rb_job *job = sweep->job;
    double work = 0;
    for (size_t i = 0; i < job->cases->len; i++)
        work += expected_seconds(job, rb_job_case(job, i)) * job->threads->len;
    struct rb_progress *progress = &sweep->progress;
    *progress = rb_progress_start(job->cases->len, work);

    bool going = true;
    for (; going && progress->done < job->cases->len; progress->done++) {
        const struct rb_case *c = rb_job_case(job, progress->done);
        const char *id = rb_intern_taking(rb_case_id(c));
        for (size_t i = 0; going && i < job->threads->len; i++) {
            if (rb_recorder_has_case(sweep->recorder, job, c, rb_job_threads(job, i))) {
                progress->work -= expected_seconds(job, c);
                continue;
            }
            rb_progress_show(progress, id);
            going = run_case(sweep, progress->done, rb_job_threads(job, i), error);
            progress->work_done += expected_seconds(job, c);
        }
        rb_checker_finish_case(sweep->checker);
    }
    rb_progress_erase(progress);
    return going;
}

/* A sweep goes on without the cases that do not fit, but not without all of them. */
static bool something_fits(const rb_job *job, GError **error) {
    for (size_t i = 0; i < job->cases->len; i++)
        if (rb_memory_refusal(job, rb_job_case(job, i)) == NULL)
            return true;
    g_autofree char *id = rb_case_id(rb_job_case(job, 0));
    return rb_bad_input(error, "cannot run %s: %s", id,
                        rb_memory_refusal(job, rb_job_case(job, 0)));
}

static void warn_of_too_many_threads(const rb_job *job) {
    const uint32_t cpus = rb_available_cpus();
    for (size_t i = 0; job->task != RB_TASK_CHECK && i < job->threads->len; i++)
        if (rb_job_threads(job, i) > cpus)
            fprintf(stderr,
                    "warning: %u threads exceed the %u CPU%s available, so the times will mostly "
                    "show waiting; use --threads %u or fewer\n",
                    rb_job_threads(job, i), cpus, cpus == 1 ? "" : "s", cpus);
}

static void warn_of_crowding(struct rb_crowding crowding) {
    if (4 * crowding.crowded > crowding.rounds)
        fprintf(
            stderr,
            "warning: the machine is busy: other processes wanted the same CPUs in %zu%% of the "
            "rounds; stop them, or use fewer --threads\n",
            100 * crowding.crowded / crowding.rounds);
}

rb_results *rb_job_run(rb_job *job, GError **error) {
    g_auto(rb_recorder) recorder = {0};
    struct sweep sweep = {
        .job = job,
        .recorder = &recorder,
        .family = (uint64_t)job->cases->len * job->threads->len,
    };
    job->memory = rb_available_memory();
    if (!something_fits(job, error))
        return NULL;
    const char *digest = sweep_digest(job);
    rb_cases_keep_shard(job->cases, job->shard);
    warn_of_too_many_threads(job);

    struct rb_run_record run = describe_run(job, digest);
    if (!rb_recorder_open(&recorder, job->out, job->out_mode, &run, error))
        return NULL;
    g_autoptr(rb_checker) checker = sweep.checker = rb_checker_new(&job->checks);
    g_autoptr(rb_lanes) lanes = sweep.lanes = rb_lanes_start(job, &recorder);
    if (!run_cases(&sweep, error))
        return NULL;
    warn_of_crowding(sweep.crowding);
    rb_warn_of_untested_features(job, recorder.results);
    return g_steal_pointer(&recorder.results);
}
