#include "timing/measurement.h"

#include <unistd.h>

#include "arena/verify.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/statistics.h"
#include "pool/machine.h"
#include "timing/calibration.h"

/* Short, so that the machine is the same for all contenders of a round. */
#define ROUND_SECONDS 0.001
/* A contender gets about this much of a launch, in between these many rounds. */
#define LAUNCH_SECONDS 0.03
enum { FEWEST_ROUNDS = 3, MOST_ROUNDS = 11 };
/* A call this long averages the noise out by itself, and gets one round. */
#define LONG_CALL_SECONDS 0.25

void rb_measurement_begin(rb_measurement *measurement) {
    measurement->contenders = g_array_new(FALSE, FALSE, sizeof(struct rb_contender));
    measurement->calibration_s = g_array_new(FALSE, FALSE, sizeof(double));
    /* Not from the seed: a repeatable order could fall in step with a periodic neighbour. */
    measurement->order = rb_rng_new(g_random_int(), 0);
}

void rb_measurement_enter(rb_measurement *measurement, const struct rb_plugin *plugin) {
    struct rb_contender contender = {
        .session = rb_session_for(plugin, measurement->arena, RB_FOR_TIMING, measurement->threads)};
    contender.session.timeout = measurement->timeout;
    contender.session.guards = measurement->guards;
    for (size_t i = 0; i < RB_SERIES_COUNT; i++)
        contender.series[i] = g_array_new(FALSE, FALSE, sizeof(double));
    g_array_append_val(measurement->contenders, contender);
}

void rb_measurement_clear(rb_measurement *measurement) {
    for (size_t i = 0; i < measurement->contenders->len; i++)
        for (size_t series = 0; series < RB_SERIES_COUNT; series++)
            g_array_unref(rb_contender_at(measurement, i)->series[series]);
    g_clear_pointer(&measurement->contenders, g_array_unref);
    g_clear_pointer(&measurement->calibration_s, g_array_unref);
}

size_t rb_measurement_runners(const rb_measurement *measurement) {
    size_t runners = 0;
    for (size_t i = 0; i < measurement->contenders->len; i++)
        runners += rb_contender_at(measurement, i)->failure.cause == RB_CAUSE_NONE;
    return runners;
}

static void note(struct rb_contender *contender, enum rb_series series, double value) {
    g_array_append_val(contender->series[series], value);
}

static bool expect(struct rb_contender *contender, bool succeeded) {
    if (!succeeded)
        contender->failure = contender->session.failure;
    return succeeded;
}

/* Gives the number of calls, or 0 if the contender is out. */
static size_t run_verified(const rb_measurement *measurement, struct rb_contender *contender,
                           struct rb_round round, struct rb_call_time times[RB_MOST_CALLS]) {
    if (!rb_arena_arrange(measurement->arena, &measurement->problem, (struct rb_arrangement){0},
                          &contender->failure))
        return 0;
    rb_arena_load(measurement->arena, measurement->data, RB_FILL_NAN);
    rb_session *session = &contender->session;
    rb_process_resume(&session->process);
    const size_t calls = rb_session_prepare(session) ? rb_session_round(session, round, times) : 0;
    rb_process_pause(&session->process);

    struct rb_judgement judgement = {0};
    const bool right = expect(contender, calls > 0) &&
                       rb_verify(measurement->arena, measurement->data, RB_KIND_OUTPUT,
                                 measurement->tolerances, &judgement, &contender->failure) &&
                       rb_verify(measurement->arena, measurement->data, RB_KIND_BACKWARD_OUTPUT,
                                 measurement->tolerances, &judgement, &contender->failure);
    return right ? calls : 0;
}

static bool set_up(const rb_measurement *measurement, struct rb_contender *contender) {
    struct rb_call_time times[RB_MOST_CALLS];
    if (run_verified(measurement, contender, (struct rb_round){.calls = 1}, times) == 0)
        return false;
    note(contender, RB_SERIES_OPEN, contender->session.open_s);
    note(contender, RB_SERIES_PLAN, contender->session.plan_s);
    note(contender, RB_SERIES_WEIGHTS, contender->session.weights_s);
    note(contender, RB_SERIES_FIRST_CALL, times[0].total_s);
    return true;
}

/* The first call may have generated code, so it takes a second to know how long calls are. */
static bool try_out(const rb_measurement *measurement, struct rb_contender *contender) {
    struct rb_call_time times[RB_MOST_CALLS];
    if (run_verified(measurement, contender, (struct rb_round){.calls = 1}, times) == 0)
        return false;
    contender->rough_call_s = times[0].total_s;
    return true;
}

static bool time_round(const rb_measurement *measurement, struct rb_contender *contender) {
    const struct rb_round round = {measurement->warm_up, ROUND_SECONDS, RB_MOST_CALLS};
    struct rb_call_time times[RB_MOST_CALLS];
    const size_t calls = run_verified(measurement, contender, round, times);
    if (calls == 0)
        return false;
    for (size_t i = 0; i < calls; i++) {
        note(contender, RB_SERIES_CALL, times[i].total_s);
        note(contender, RB_SERIES_FORWARD, times[i].forward_s);
        note(contender, RB_SERIES_BACKWARD, times[i].total_s - times[i].forward_s);
    }
    const GArray *all = contender->series[RB_SERIES_CALL];
    note(contender, RB_SERIES_ROUND,
         rb_median(&g_array_index(all, double, all->len - calls), calls));
    return true;
}

static bool finish(const rb_measurement *measurement, struct rb_contender *contender) {
    (void)measurement;
    struct rb_usage usage;
    rb_process_resume(&contender->session.process);
    if (!expect(contender, rb_session_measure(&contender->session, &contender->report, &usage)))
        return false;
    note(contender, RB_SERIES_MEASURED_BYTES,
         (double)MAX(usage.peak_heap_bytes + usage.resident_bytes, 0));
    rb_session_end(&contender->session);
    return true;
}

static void take_turns(rb_measurement *measurement,
                       bool (*turn)(const rb_measurement *, struct rb_contender *)) {
    const size_t count = measurement->contenders->len;
    g_autofree size_t *order = g_new0(size_t, count);
    for (size_t i = 0; i < count; i++) {
        const size_t other = rb_rng_below(&measurement->order, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < count; i++) {
        struct rb_contender *contender = rb_contender_at(measurement, order[i]);
        if (contender->failure.cause == RB_CAUSE_NONE && !turn(measurement, contender))
            rb_session_end(&contender->session);
    }
}

/* All contenders get the same treatment, whichever of them is the faster. */
static void settle_schedule(rb_measurement *measurement) {
    take_turns(measurement, try_out);
    double slowest = 0, fastest = INFINITY;
    for (size_t i = 0; i < measurement->contenders->len; i++) {
        const struct rb_contender *contender = rb_contender_at(measurement, i);
        if (contender->failure.cause != RB_CAUSE_NONE)
            continue;
        slowest = fmax(slowest, contender->rough_call_s);
        fastest = fmin(fastest, contender->rough_call_s);
    }
    measurement->rounds = slowest > LONG_CALL_SECONDS ? 1
                                                      : (uint32_t)CLAMP(LAUNCH_SECONDS / slowest,
                                                                        FEWEST_ROUNDS, MOST_ROUNDS);
    /* The others have had the caches. A long call hardly feels that; a short one is warmed up. */
    measurement->warm_up = fastest < 2 * ROUND_SECONDS;
}

/* With every worker stopped, whatever else is running is somebody else's. */
static void watch_machine(rb_measurement *measurement) {
    const double wall = rb_now(), cpu = rb_clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    const double calibration = rb_calibration_seconds();
    g_array_append_val(measurement->calibration_s, calibration);
    const bool preempted = rb_now() - wall > 2 * (rb_clock_seconds(CLOCK_THREAD_CPUTIME_ID) - cpu);
    measurement->crowded_rounds += preempted || rb_other_runnable_tasks() + measurement->threads >
                                                    sysconf(_SC_NPROCESSORS_ONLN);
}

bool rb_measurement_launch(rb_measurement *measurement, GError **error) {
    const cpu_set_t allowed = rb_pin(rb_current_cpu(), measurement->threads);

    take_turns(measurement, set_up);
    if (measurement->launches++ == 0)
        settle_schedule(measurement);
    for (uint32_t round = 0; round < measurement->rounds; round++) {
        take_turns(measurement, time_round);
        watch_machine(measurement);
    }
    take_turns(measurement, finish);
    rb_unpin(&allowed);

    for (size_t i = 0; i < measurement->contenders->len; i++)
        if (rb_contender_at(measurement, i)->failure.cause == RB_CAUSE_HARNESS)
            return rb_system_failure(error, "%s",
                                     rb_contender_at(measurement, i)->failure.error.message);
    return true;
}
