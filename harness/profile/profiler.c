/* Plans and runs the sampled launches of a profile, and scales samples to the time of a call. */
#include "profile/profiler.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/statistics.h"
#include "host/cpus.h"

/* About 5 kHz, and unlike any round number that a kernel's own timing may have. */
#define PERIOD_SECONDS 197e-6
/* A side's sampled time in a launch, and in each of its turns. */
#define LAUNCH_SECONDS 0.04
#define ROUND_SECONDS 0.005
/* What it takes to start a worker and end it, beside its set-up. */
#define WORKER_SECONDS 0.005

/* The error of a share falls with the root of the samples. With this many over the square of the
 * resolution, a change of that size is about seven of its standard errors. */
#define SAMPLES_FOR_RESOLUTION 100
enum { USUAL_LAUNCHES = 10, MOST_LAUNCHES = 100 };

static struct rb_plan plan_for(const struct rb_profile_request *request) {
    if (request->phase == RB_PHASE_SETUP)
        return (struct rb_plan){0};
    const double calls = CLAMP(round(ROUND_SECONDS / request->call_s), 1, RB_MOST_CALLS);
    /* As in timing, the caches have to recover from the other side's turn. */
    const bool warms_up = !request->conditions.settings.cold && request->call_s < LAUNCH_SECONDS;
    return (struct rb_plan){
        .rounds = (uint32_t)CLAMP(round(LAUNCH_SECONDS / (calls * request->call_s)), 1,
                                  LAUNCH_SECONDS / ROUND_SECONDS),
        .warm_up_calls = warms_up ? (uint32_t)ceil(calls / 8) : 0,
        .calls = (uint32_t)calls,
    };
}

static double sampled_seconds(const struct rb_profile_request *request) {
    const struct rb_plan plan = plan_for(request);
    return request->phase == RB_PHASE_SETUP ? request->setup_s
                                            : plan.rounds * plan.calls * request->call_s;
}

/* Longer where a launch would overfill the worker's buffer. */
static double period_for(const struct rb_profile_request *request) {
    const double thread_seconds = sampled_seconds(request) * request->conditions.threads;
    return fmax(PERIOD_SECONDS, 4 * thread_seconds / RB_MOST_SAMPLES);
}

static size_t wanted_launches(const struct rb_profile_request *request) {
    const double samples = SAMPLES_FOR_RESOLUTION / (request->resolution * request->resolution);
    /* A set-up is over sooner than its worker has started, so more launches would gain little. */
    const double most = request->phase == RB_PHASE_SETUP ? 2 * USUAL_LAUNCHES : MOST_LAUNCHES;
    return (size_t)fmin(
        fmax(samples * period_for(request) / sampled_seconds(request), USUAL_LAUNCHES), most);
}

double rb_least_profile_seconds(const struct rb_profile_request *request) {
    const struct rb_plan plan = plan_for(request);
    const double calls_s = plan.rounds * (plan.warm_up_calls + plan.calls) * request->call_s;
    return RB_FEWEST_PROFILE_LAUNCHES * (double)request->plugin_count *
           (WORKER_SECONDS + request->setup_s + calls_s);
}

/* A copy of the plugin whose environment has its workers sampled. Free that environment. The user's
 * own settings come last, and so win. */
static struct rb_plugin sampled(const struct rb_plugin *plugin,
                                const struct rb_profile_request *request) {
    /* Code generators that write a perf map when they are asked to. */
    static const char *const perf_maps[] = {"ONEDNN_JIT_PROFILE=2", "DNNL_JIT_PROFILE=2"};
    struct rb_plugin copy = *plugin;
    copy.code = NULL;
    copy.env = g_ptr_array_new();
    g_ptr_array_add(copy.env,
                    (void *)rb_intern_printf("%s=%.0f",
                                             request->phase == RB_PHASE_SETUP ? RB_SAMPLE_SETUP
                                                                              : RB_SAMPLE_CALLS,
                                             1e9 * period_for(request)));
    for (size_t i = 0; i < G_N_ELEMENTS(perf_maps); i++)
        g_ptr_array_add(copy.env, (void *)perf_maps[i]);
    g_ptr_array_extend(copy.env, plugin->env, NULL, NULL);
    return copy;
}

struct profiler {
    const struct rb_profile_request *request;
    rb_symbols *symbols;
    rb_measurement measurement;
    GPtrArray *launches[2]; /* For each side, a GArray of struct rb_stack from each launch. */
};

/* Collects the samples of the side's first instance. Gives the obstacle, if any. */
static const char *collect(struct profiler *profiler, size_t side) {
    struct rb_timed_impl *timed_impl = rb_timed_impl_at(&profiler->measurement, side);
    rb_session *session = &timed_impl->sessions[0];
    const struct rb_failure *failure = &timed_impl->failure;
    if (rb_timed_impl_is_active(timed_impl)) {
        rb_process_resume(&session->process);
        GArray *stacks = rb_fetch_stacks(session, profiler->symbols, period_for(profiler->request));
        if (stacks != NULL) {
            g_ptr_array_add(profiler->launches[side], stacks);
            return NULL;
        }
        failure = &session->failure;
    }
    return rb_intern_printf("%s failed under the profiler: %s", session->plugin->label,
                            failure->error.message);
}

static const char *launch(struct profiler *profiler) {
    rb_measurement *measurement = &profiler->measurement;
    rb_start_workers(measurement, false);
    g_autoptr(GArray) workers = g_array_new(FALSE, FALSE, sizeof(pid_t));
    for (size_t side = 0; side < measurement->timed_impls->len; side++)
        for (size_t i = 0; i < measurement->arenas->len; i++)
            g_array_append_val(workers,
                               rb_timed_impl_at(measurement, side)->sessions[i].process.pid);
    rb_launch_time(measurement);
    const char *obstacle = NULL;
    for (size_t side = 0; side < measurement->timed_impls->len; side++) {
        obstacle = obstacle != NULL ? obstacle : collect(profiler, side);
        rb_timed_impl_end_workers(rb_timed_impl_at(measurement, side));
    }
    for (size_t i = 0; i < workers->len; i++)
        rb_remove_perf_map(g_array_index(workers, pid_t, i));
    measurement->has_started = true;
    rb_unpin_all();
    return obstacle;
}

static double calls_in_launch(const struct rb_profile_request *request) {
    const struct rb_plan plan = plan_for(request);
    return MAX(plan.rounds * plan.calls, 1);
}

static double sampled_over_timed(const struct profiler *profiler) {
    double sampled_s = 0;
    for (size_t side = 0; side < profiler->request->plugin_count; side++) {
        const GPtrArray *launches = profiler->launches[side];
        g_autofree double *totals = g_new0(double, launches->len);
        for (size_t i = 0; i < launches->len; i++) {
            const GArray *stacks = launches->pdata[i];
            for (size_t k = 0; k < stacks->len; k++)
                totals[i] += g_array_index(stacks, struct rb_stack, k).seconds;
        }
        sampled_s += rb_trimmed_mean(totals, launches->len).centre;
    }
    return sampled_s / calls_in_launch(profiler->request) / profiler->request->timed_s;
}

static const char *launch_all(struct profiler *profiler) {
    const struct rb_profile_request *request = profiler->request;
    double launch_s = 0, soft_deadline = request->soft_deadline;
    for (size_t done = 0; done < wanted_launches(request); done++) {
        const bool has_enough = done >= RB_FEWEST_PROFILE_LAUNCHES;
        /* More samples cannot explain a change that is larger than all that they see. */
        if (done == RB_FEWEST_PROFILE_LAUNCHES &&
            sampled_over_timed(profiler) < request->resolution / 2)
            return NULL;
        const double start = rb_now();
        if (start + launch_s > (has_enough ? soft_deadline : request->deadline))
            return has_enough ? NULL : RB_TOO_SLOW_TO_PROFILE;
        const char *obstacle = launch(profiler);
        if (obstacle != NULL)
            return obstacle;
        /* The first launch may have had to start an interpreter, so its time predicts nothing. */
        if (done > 0)
            launch_s = rb_now() - start;
        else if (isinf(request->deadline))
            soft_deadline += rb_now() - start;
    }
    return NULL;
}

/* What a sampled second comes to in one call without the profiler, whose interrupts slow the calls
 * down. It is the same for both sides, so it makes no difference between them. Time that sampling
 * has missed is not made up. */
static double scale_for(const struct profiler *profiler) {
    return 1 / fmax(sampled_over_timed(profiler), 1) / calls_in_launch(profiler->request);
}

static rb_tally tally(const struct profiler *profiler, size_t side, double scale,
                      const char *name_of(const struct rb_stack *)) {
    const GPtrArray *launches = profiler->launches[side];
    rb_tally all =
        rb_tally_new(launches->len, period_for(profiler->request) * scale / launches->len);
    for (size_t i = 0; i < launches->len; i++) {
        const GArray *stacks = launches->pdata[i];
        for (size_t k = 0; k < stacks->len; k++) {
            const struct rb_stack *stack = &g_array_index(stacks, struct rb_stack, k);
            rb_tally_add(&all, i, name_of(stack), stack->seconds * scale);
        }
    }
    return all;
}

static void tally_all(const struct profiler *profiler, rb_profiles *profiles) {
    rb_symbols_resolve(profiler->symbols, profiler->request->deadline);
    const double scale = scale_for(profiler);
    for (size_t side = 0; side < profiler->request->plugin_count; side++) {
        profiles->functions[side] = tally(profiler, side, scale, rb_stack_function);
        if (profiler->request->with_stacks)
            profiles->stacks[side] = tally(profiler, side, scale, rb_stack_folded);
    }
}

static const char *real_path(const struct rb_plugin *plugin) {
    const char *path = rb_intern_taking(realpath(plugin->path, NULL));
    return path != NULL ? path : plugin->path;
}

rb_profiles rb_profile(const struct rb_profile_request *request, rb_symbols *symbols) {
    struct profiler profiler = {request, symbols,
                                rb_measurement_new(request->workload, request->conditions)};
    struct rb_plugin plugins[2] = {0};
    for (size_t side = 0; side < request->plugin_count; side++) {
        plugins[side] = sampled(&request->plugins[side], request);
        rb_measurement_add(&profiler.measurement, &plugins[side]);
        rb_timed_impl_at(&profiler.measurement, side)->plan = plan_for(request);
        profiler.launches[side] = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    }
    if (request->plugin_count == 2)
        rb_symbols_alias(symbols, real_path(&plugins[0]), real_path(&plugins[1]));

    rb_profiles profiles = {.obstacle = launch_all(&profiler)};
    rb_measurement_clear(&profiler.measurement);
    if (profiles.obstacle == NULL)
        tally_all(&profiler, &profiles);
    for (size_t side = 0; side < request->plugin_count; side++) {
        g_ptr_array_unref(profiler.launches[side]);
        g_ptr_array_unref(plugins[side].env);
    }
    return profiles;
}

void rb_profiles_clear(rb_profiles *profiles) {
    for (size_t side = 0; side < 2; side++) {
        rb_tally_clear(&profiles->functions[side]);
        rb_tally_clear(&profiles->stacks[side]);
    }
}
