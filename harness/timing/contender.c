#include "timing/contender.h"

#include <math.h>

#include "arena/verify.h"
#include "base/arrays.h"
#include "base/statistics.h"
#include "pool/cpus.h"

/* Enough calls to get past code generation and a stall, unless one call already takes this long. */
#define TRY_OUT_SECONDS 0.002
#define TRY_OUT_WARM_SECONDS 0.01
/* With less of a CPU than this, its work may be in another process or on a device. */
#define LEAST_OWN_WORK 0.3

struct rb_contender rb_contender_new(rb_session *sessions, size_t instances) {
    struct rb_contender contender = {.sessions = sessions, .instances = instances};
    for (size_t i = 0; i < RB_SERIES_COUNT; i++)
        contender.series[i] = g_array_new(FALSE, FALSE, sizeof(double));
    return contender;
}

static void end_workers(struct rb_contender *contender) {
    for (size_t i = 0; i < contender->instances; i++)
        rb_session_end(&contender->sessions[i]);
}

void rb_contender_clear(struct rb_contender *contender) {
    end_workers(contender);
    g_free(contender->sessions);
    for (size_t i = 0; i < RB_SERIES_COUNT; i++)
        g_array_unref(contender->series[i]);
}

static void note(struct rb_contender *contender, enum rb_series series, double value) {
    g_array_append_val(contender->series[series], value);
}

bool rb_contender_expect(struct rb_contender *contender, const rb_session *session,
                         bool succeeded) {
    if (!succeeded) {
        contender->failure = session->failure;
        end_workers(contender);
    }
    return succeeded;
}

static bool is_right(rb_session *session, const struct rb_workload *workload, rb_dataset *data) {
    const struct rb_tolerances tolerances =
        rb_tolerances_for(session->plugin, workload->tolerances);
    if (session->guards.bounds && !rb_arena_check_slack(session->arena, &session->failure))
        return false;
    /* Launches abreast have the same data, which remembers how it was judged. */
    static GMutex judging;
    g_mutex_lock(&judging);
    const bool right = rb_verify_call(session->arena, data, &tolerances, &session->failure);
    g_mutex_unlock(&judging);
    return right;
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

void rb_contender_verify(struct rb_contender *contender, const struct rb_workload *workload,
                         rb_dataset *data) {
    for (size_t i = 0; i < contender->instances && rb_contender_is_in(contender); i++)
        rb_contender_expect(contender, &contender->sessions[i],
                            call_and_verify(&contender->sessions[i], workload, data));
}

void rb_contender_set_up(struct rb_contender *contender, const struct rb_workload *workload,
                         rb_dataset *data) {
    rb_contender_verify(contender, workload, data);
    if (!rb_contender_is_in(contender))
        return;
    const rb_session *session = &contender->sessions[0];
    const double first_call_s = session->forward_s + session->backward_s;
    note(contender, RB_SERIES_LOAD, session->load_s);
    note(contender, RB_SERIES_OPEN, session->open_s);
    note(contender, RB_SERIES_PLAN, session->plan_s);
    note(contender, RB_SERIES_WEIGHTS, session->weights_s);
    note(contender, RB_SERIES_FIRST_CALL, first_call_s);
    note(contender, RB_SERIES_SETUP, session->plan_s + session->weights_s + first_call_s);
    contender->calls_before_launch = contender->series[RB_SERIES_CALL]->len;
    contender->shared_before_launch = contender->series[RB_SERIES_SHARED]->len;
}

struct rb_try_out rb_contender_try_out(struct rb_contender *contender, uint64_t lengths_seed) {
    rb_session *session = &contender->sessions[0];
    const bool is_quick = session->forward_s < 2 * TRY_OUT_WARM_SECONDS;
    const struct rb_round round = {.most_warm_seconds = is_quick ? TRY_OUT_WARM_SECONDS : 0,
                                   .seconds = TRY_OUT_SECONDS,
                                   .most_calls = RB_MOST_CALLS,
                                   .lengths_seed = lengths_seed};
    struct rb_round_totals totals;
    struct rb_call_time times[RB_MOST_CALLS];
    rb_process_resume(&session->process);
    rb_session_begin_round(session, &round);
    struct rb_usage usage;
    if (!rb_contender_expect(contender, session,
                             rb_session_finish_round(session, &totals, times) &&
                                 rb_session_measure(session, &contender->report, &usage)))
        return (struct rb_try_out){0};
    rb_process_pause(&session->process);
    struct rb_try_out found = {
        .call_s = INFINITY,
        .works_alone = totals.works_alone && totals.cpu_s > LEAST_OWN_WORK * totals.wall_s,
        .held_bytes = usage.peak_heap_bytes + usage.resident_bytes,
        .huge_page_bytes = usage.huge_page_bytes,
    };
    for (size_t i = 0; i < totals.calls; i++)
        found.call_s = fmin(found.call_s, times[i].total_s);
    /* The fastest call would then be the one with the shortest rows. */
    if (lengths_seed != 0)
        found.call_s = totals.wall_s / (double)totals.calls;
    return found;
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

static bool collect_round(struct rb_contender *contender, rb_session *session) {
    struct rb_round_totals totals;
    struct rb_call_time times[RB_MOST_CALLS];
    if (!rb_contender_expect(contender, session, rb_session_finish_round(session, &totals, times)))
        return false;
    for (size_t i = 0; i < totals.calls; i++) {
        note(contender, RB_SERIES_CALL, times[i].total_s);
        note(contender, RB_SERIES_FORWARD, times[i].forward_s);
        note(contender, RB_SERIES_BACKWARD, times[i].total_s - times[i].forward_s);
        note(contender, RB_SERIES_TRANSFER, times[i].transfer_s);
    }
    add_totals(&contender->totals, &totals);
    contender->rounds++;
    contender->overstaffed_rounds += totals.busy_threads > session->threads;
    return true;
}

void rb_contender_time(struct rb_contender *contender, const struct rb_round *round) {
    const GArray *calls = contender->series[RB_SERIES_CALL];
    const size_t first = calls->len;
    /* An instance that is done keeps up the load for those that are not. */
    struct rb_round shared = *round;
    shared.runs_on = contender->instances > 1;
    for (size_t i = 0; i < contender->instances; i++) {
        rb_process_resume(&contender->sessions[i].process);
        rb_session_begin_round(&contender->sessions[i], &shared);
    }
    for (size_t i = 0; i < contender->instances; i++)
        if (!collect_round(contender, &contender->sessions[i]))
            return;
    for (size_t i = 0; i < contender->instances; i++) {
        rb_session *session = &contender->sessions[i];
        if (shared.runs_on && !rb_contender_expect(contender, session, rb_session_rest(session)))
            return;
        rb_process_pause(&session->process);
    }
    note(contender, RB_SERIES_ROUND,
         rb_median(&g_array_index(calls, double, first), calls->len - first));
}

static double *last_values(const struct rb_contender *contender, enum rb_series series,
                           size_t count) {
    GArray *values = contender->series[series];
    return &g_array_index(values, double, values->len - count);
}

bool rb_contender_has_had_round(const struct rb_contender *contender) {
    return contender->series[RB_SERIES_CALL]->len > contender->calls_before_launch;
}

double rb_contender_last_round(const struct rb_contender *contender) {
    return *last_values(contender, RB_SERIES_ROUND, 1);
}

static size_t shared_in_launch(const struct rb_contender *contender) {
    return contender->series[RB_SERIES_SHARED]->len - contender->shared_before_launch;
}

bool rb_contender_has_had_shared_round(const struct rb_contender *contender) {
    return shared_in_launch(contender) > 0;
}

/* Of the launch's shared calls if it had any, since they are then most of its calls. */
static double mean_of_launch(const struct rb_contender *contender) {
    const size_t shared = shared_in_launch(contender);
    if (shared > 0)
        return rb_mean(last_values(contender, RB_SERIES_SHARED, shared), shared);
    const size_t calls = contender->series[RB_SERIES_CALL]->len - contender->calls_before_launch;
    return rb_mean(last_values(contender, RB_SERIES_CALL, calls), calls);
}

void rb_contender_finish(struct rb_contender *contender) {
    rb_session *session = &contender->sessions[0];
    struct rb_usage usage;
    rb_process_resume(&session->process);
    if (!rb_contender_expect(contender, session,
                             rb_session_measure(session, &contender->report, &usage)))
        return;
    end_workers(contender);
    note(contender, RB_SERIES_MEASURED_BYTES,
         (double)MAX(usage.peak_heap_bytes + usage.resident_bytes, 0));
    /* It has made no calls if the other side failed in a launch whose round was that side's. */
    if (rb_contender_has_had_round(contender) || rb_contender_has_had_shared_round(contender))
        note(contender, RB_SERIES_MEAN, mean_of_launch(contender));
}

void rb_contender_take_over(struct rb_contender *contender, struct rb_contender *other) {
    if (rb_contender_is_in(contender))
        contender->failure = other->failure;
    for (size_t i = 0; i < RB_SERIES_COUNT; i++)
        rb_move_values(contender->series[i], other->series[i]);
    add_totals(&contender->totals, &other->totals);
    contender->rounds += other->rounds;
    contender->overstaffed_rounds += other->overstaffed_rounds;
    other->totals = (struct rb_round_totals){0};
    other->rounds = other->overstaffed_rounds = 0;
}
