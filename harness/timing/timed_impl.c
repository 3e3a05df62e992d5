/* Runs one implementation's rounds and long runs in its workers, and records their samples. */
#include "timing/timed_impl.h"

#include <math.h>

#include "arena/verify.h"
#include "base/statistics.h"
#include "host/counters.h"
#include "host/cpus.h"

#define COUNTED_SECONDS 0.02

struct rb_timed_impl rb_timed_impl_new(rb_session *sessions, size_t instances) {
    struct rb_timed_impl timed_impl = {
        .sessions = sessions,
        .instances = instances,
        .long_runs = rb_long_runs_new(),
        .long_calls_s = g_array_new(FALSE, FALSE, sizeof(double)),
    };
    for (size_t i = 0; i < RB_SERIES_COUNT; i++)
        timed_impl.series[i] = g_array_new(FALSE, FALSE, sizeof(double));
    return timed_impl;
}

void rb_timed_impl_end_workers(struct rb_timed_impl *timed_impl) {
    for (size_t i = 0; i < timed_impl->instances; i++)
        rb_session_end(&timed_impl->sessions[i]);
}

void rb_timed_impl_clear(struct rb_timed_impl *timed_impl) {
    rb_timed_impl_end_workers(timed_impl);
    g_free(timed_impl->sessions);
    rb_long_runs_clear(&timed_impl->long_runs);
    g_array_unref(timed_impl->long_calls_s);
    for (size_t i = 0; i < RB_SERIES_COUNT; i++)
        g_array_unref(timed_impl->series[i]);
}

static void note(struct rb_timed_impl *timed_impl, enum rb_series series, double value) {
    g_array_append_val(timed_impl->series[series], value);
}

/* Returns `succeeded`. If that is false, the session's failure ends this implementation's
 * timing. */
static bool expect(struct rb_timed_impl *timed_impl, const rb_session *session, bool succeeded) {
    if (!succeeded) {
        timed_impl->failure = session->failure;
        rb_timed_impl_end_workers(timed_impl);
    }
    return succeeded;
}

static bool is_right(rb_session *session, const struct rb_workload *workload, rb_dataset *data) {
    const struct rb_tolerances tolerances =
        rb_tolerances_for(session->plugin, workload->tolerances);
    if (session->guards.bounds && !rb_arena_check_slack(session->arena, &session->failure))
        return false;
    return rb_verify_call(session->arena, data, &tolerances, &session->failure);
}

static bool call_and_verify(rb_session *session, const struct rb_workload *workload,
                            rb_dataset *data) {
    /* Memory lies in the node of the CPU that touches it first. */
    rb_pin_to(session->cpus[0]);
    if (!rb_arena_arrange(session->arena, &workload->problem, (struct rb_arrangement){0},
                          &session->failure))
        return false;
    rb_arena_load(session->arena, data, RB_FILL_NAN);
    rb_process_resume(&session->process);
    const bool called = rb_session_prepare(session) && rb_session_forward(session) &&
                        (workload->problem.pass == RB_INFER || rb_session_backward(session));
    rb_process_pause(&session->process);
    if (!called || (workload->tolerances != NULL && !is_right(session, workload, data)))
        return false;
    /* The next calls start from the case's inputs, not from what this one left in their place. */
    if (workload->problem.req != RB_WRITE)
        rb_arena_load(session->arena, data, RB_FILL_NAN);
    return true;
}

void rb_timed_impl_verify(struct rb_timed_impl *timed_impl, const struct rb_workload *workload,
                          rb_dataset *data) {
    for (size_t i = 0; i < timed_impl->instances && rb_timed_impl_is_active(timed_impl); i++)
        expect(timed_impl, &timed_impl->sessions[i],
               call_and_verify(&timed_impl->sessions[i], workload, data));
}

/* `warming_s` is what the calls after the first took beyond later ones. */
static void note_set_up(struct rb_timed_impl *timed_impl, double warming_s) {
    const rb_session *session = &timed_impl->sessions[0];
    const double first_call_s = session->forward_s + session->backward_s;
    note(timed_impl, RB_SERIES_LOAD, session->load_s);
    note(timed_impl, RB_SERIES_OPEN, session->open_s);
    note(timed_impl, RB_SERIES_PLAN, session->plan_s);
    note(timed_impl, RB_SERIES_WEIGHTS, session->weights_s);
    note(timed_impl, RB_SERIES_FIRST_CALL, first_call_s);
    /* Set-up includes loading and warm-up, or work could hide in a constructor or the second
     * call. */
    note(timed_impl, RB_SERIES_SETUP,
         session->hello.seconds + session->open_s + session->plan_s + session->weights_s +
             first_call_s + fmax(warming_s, 0));
}

static void add_totals(struct rb_round_totals *all, const struct rb_round_totals *more) {
    all->calls += more->calls;
    all->tokens += more->tokens;
    all->page_faults += more->page_faults;
    all->context_switches += more->context_switches;
    all->wall_s += more->wall_s;
    all->cpu_s += more->cpu_s;
    all->busy_threads = MAX(all->busy_threads, more->busy_threads);
}

/* What one instance made of a round. */
struct outcome {
    struct rb_round_totals totals;
    GArray *times; /* struct rb_call_time */
};

static void clear_outcome(void *outcome) {
    g_array_unref(((struct outcome *)outcome)->times);
}

/* Runs the round in all instances at once, and gives a struct outcome for each, or NULL. Instances
 * from `first_staying_busy` on keep calling after their round, so that the slower ones are still
 * timed under full load. */
static GArray *run_round(struct rb_timed_impl *timed_impl, struct rb_round round,
                         size_t first_staying_busy) {
    for (size_t i = 0; i < timed_impl->instances; i++) {
        round.stays_busy = i >= first_staying_busy;
        rb_process_resume(&timed_impl->sessions[i].process);
        rb_session_begin_round(&timed_impl->sessions[i], &round);
    }
    g_autoptr(GArray) outcomes = g_array_new(FALSE, FALSE, sizeof(struct outcome));
    g_array_set_clear_func(outcomes, clear_outcome);
    for (size_t i = 0; i < timed_impl->instances; i++) {
        struct outcome outcome;
        outcome.times = rb_session_finish_round(&timed_impl->sessions[i], &outcome.totals);
        if (!expect(timed_impl, &timed_impl->sessions[i], outcome.times != NULL))
            return NULL;
        g_array_append_val(outcomes, outcome);
    }
    for (size_t i = 0; i < timed_impl->instances; i++) {
        rb_session *session = &timed_impl->sessions[i];
        if (i >= first_staying_busy &&
            !expect(timed_impl, session, rb_session_end_busy_calls(session)))
            return NULL;
        rb_process_pause(&session->process);
    }
    return g_steal_pointer(&outcomes);
}

static void append_times(GArray *calls_s, const struct outcome *outcome) {
    for (size_t i = 0; i < outcome->times->len; i++)
        g_array_append_val(calls_s, g_array_index(outcome->times, struct rb_call_time, i).total_s);
}

struct rb_pilot rb_timed_impl_dry_run(struct rb_timed_impl *timed_impl,
                                      const struct rb_round *round) {
    g_autoptr(GArray) outcomes = run_round(timed_impl, *round, 1);
    if (outcomes == NULL)
        return (struct rb_pilot){0};
    const struct outcome *first = &g_array_index(outcomes, struct outcome, 0);
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(double));
    append_times(calls, first);
    const double *calls_s = (const double *)calls->data;
    const double between_s = first->totals.wall_s / calls->len - rb_mean(calls_s, calls->len);
    return rb_pilot_of(calls_s, calls->len, MAX(between_s, 0));
}

static void note_round(struct rb_timed_impl *timed_impl, const struct outcome *outcome) {
    for (size_t i = 0; i < outcome->times->len; i++) {
        const struct rb_call_time *time = &g_array_index(outcome->times, struct rb_call_time, i);
        note(timed_impl, RB_SERIES_CALL, time->total_s);
        note(timed_impl, RB_SERIES_FORWARD, time->forward_s);
        note(timed_impl, RB_SERIES_BACKWARD, time->total_s - time->forward_s);
        note(timed_impl, RB_SERIES_TRANSFER, time->transfer_s);
    }
    add_totals(&timed_impl->totals, &outcome->totals);
    timed_impl->rounds++;
    timed_impl->oversubscribed_rounds +=
        outcome->totals.busy_threads > timed_impl->sessions[0].threads;
}

void rb_timed_impl_time(struct rb_timed_impl *timed_impl, const struct rb_round *round) {
    g_autoptr(GArray) outcomes = run_round(timed_impl, *round, timed_impl->instances > 1 ? 0 : 1);
    if (outcomes == NULL)
        return;
    const GArray *calls = timed_impl->series[RB_SERIES_CALL];
    const size_t first = calls->len;
    for (size_t i = 0; i < outcomes->len; i++)
        note_round(timed_impl, &g_array_index(outcomes, struct outcome, i));
    const double median = rb_median(&g_array_index(calls, double, first), calls->len - first);
    /* Every round warms up after the others' turns. Only the first round's excess is set-up. */
    const size_t number = timed_impl->series[RB_SERIES_ROUND]->len % timed_impl->plan.rounds;
    const double warm_up_s = g_array_index(outcomes, struct outcome, 0).totals.warm_up_s;
    if (number == 0)
        timed_impl->first_warm_up_s = warm_up_s;
    else if (number == 1)
        note_set_up(timed_impl, timed_impl->first_warm_up_s - warm_up_s);
    note(timed_impl, RB_SERIES_ROUND, median);
}

/* Only the first instance is recorded: the others make extra calls to keep up the load, so their
 * call numbers are not comparable. */
void rb_timed_impl_run_long(struct rb_timed_impl *timed_impl, const struct rb_round *round) {
    g_autoptr(GArray) outcomes = run_round(timed_impl, *round, 1);
    if (outcomes == NULL)
        return;
    const struct outcome *first = &g_array_index(outcomes, struct outcome, 0);
    append_times(timed_impl->long_calls_s, first);
    timed_impl->long_allocations += first->totals.allocations;
}

void rb_timed_impl_count(struct rb_timed_impl *timed_impl, double call_s) {
    /* The CPU's counters say nothing of a device's work, and a burst would skip the copies to and
     * from it. */
    if (timed_impl->sessions[0].plugin->has_device)
        return;
    const struct rb_round round = {.calls = 1,
                                   .most_seconds = INFINITY,
                                   .burst =
                                       (size_t)CLAMP(COUNTED_SECONDS / call_s, 1, RB_MOST_CALLS)};
    g_autoptr(rb_counting) counting = rb_counting_start(timed_impl->sessions[0].process.pid);
    g_autoptr(GArray) outcomes = run_round(timed_impl, round, 1);
    if (outcomes != NULL)
        timed_impl->counters = rb_counting_read(counting, (double)round.burst);
}

struct rb_usage rb_timed_impl_measure(struct rb_timed_impl *timed_impl) {
    rb_session *session = &timed_impl->sessions[0];
    struct rb_usage usage = {0};
    rb_process_resume(&session->process);
    if (expect(timed_impl, session, rb_session_measure(session, &timed_impl->report, &usage)))
        rb_process_pause(&session->process);
    return usage;
}
