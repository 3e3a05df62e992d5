/* The order of events in a pilot run, a launch and a long run. */
#include "timing/measurement.h"

#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "host/cpus.h"
#include "host/machine.h"
#include "timing/calibration.h"

enum { STACK_ALIGNMENT = 16 };

/* The pilot takes the best of its turns, so that no stall decides the plan. */
enum { PILOT_TURNS = 2 };
#define PILOT_TURN_SECONDS 0.05

/* A kernel that becomes far slower than it was in the pilot must not hold the job up for hours. */
#define MOST_LONG_RUN_SECONDS (8 * RB_LONG_RUN_SECONDS)

static size_t cpu_count(const rb_measurement *measurement) {
    return (size_t)measurement->arenas->len * measurement->conditions.threads;
}

/* Moves the next workers to the CPUs that the scheduler now prefers, unless those are in another
 * NUMA node than the tensors. */
static void choose_cpus(rb_measurement *measurement) {
    g_autoptr(GArray) cpus = rb_cpus_for(measurement->arenas->len, measurement->conditions.threads);
    for (size_t i = 0; measurement->has_started && i < cpus->len; i++)
        if (!rb_share_a_node(measurement->cpus[i], g_array_index(cpus, size_t, i)))
            return;
    memcpy(measurement->cpus, cpus->data, cpus->len * sizeof *measurement->cpus);
}

rb_measurement rb_measurement_new(struct rb_workload workload, struct rb_conditions conditions) {
    rb_measurement measurement = {
        .workload = workload,
        .conditions = conditions,
        .arenas = g_ptr_array_new_with_free_func((GDestroyNotify)rb_arena_free),
        .timed_impls = g_array_new(FALSE, FALSE, sizeof(struct rb_timed_impl)),
        .calibration_s = g_array_new(FALSE, FALSE, sizeof(double)),
        /* Not from --seed: a fixed order could keep putting one side on another process's periodic
         * load. */
        .order = rb_rng_new(g_random_int(), 0),
    };
    g_array_set_clear_func(measurement.timed_impls, (GDestroyNotify)rb_timed_impl_clear);
    while (measurement.arenas->len < MAX(conditions.settings.instances, 1))
        g_ptr_array_add(measurement.arenas, rb_arena_new());
    measurement.cpus = g_new0(size_t, cpu_count(&measurement));
    return measurement;
}

void rb_measurement_add(rb_measurement *measurement, const struct rb_plugin *plugin) {
    const struct rb_conditions *conditions = &measurement->conditions;
    rb_session *sessions = g_new(rb_session, measurement->arenas->len);
    for (size_t i = 0; i < measurement->arenas->len; i++) {
        sessions[i] = rb_session_for(plugin, measurement->arenas->pdata[i], RB_FOR_TIMING,
                                     conditions->threads);
        sessions[i].timeout = conditions->timeout;
        sessions[i].guards = conditions->guards;
        sessions[i].cpus = measurement->cpus + i * conditions->threads;
    }
    const struct rb_timed_impl timed_impl = rb_timed_impl_new(sessions, measurement->arenas->len);
    g_array_append_val(measurement->timed_impls, timed_impl);
}

void rb_measurement_clear(rb_measurement *measurement) {
    g_clear_pointer(&measurement->timed_impls, g_array_unref);
    g_clear_pointer(&measurement->arenas, g_ptr_array_unref);
    g_clear_pointer(&measurement->calibration_s, g_array_unref);
    g_clear_pointer(&measurement->cpus, g_free);
}

size_t rb_count_active_impls(const rb_measurement *measurement) {
    size_t count = 0;
    for (size_t i = 0; i < measurement->timed_impls->len; i++)
        count += rb_timed_impl_is_active(rb_timed_impl_at(measurement, i));
    return count;
}

/* What all implementations have in common while each takes its turn. */
struct turn {
    struct rb_round round; /* Without its numbers of calls, which come from each one's plan. */
    rb_dataset *data;      /* The data to verify on. */
    double long_run_share; /* The share of the long run that is done after this turn. */
};

typedef void step(rb_measurement *measurement, struct rb_timed_impl *timed_impl, struct turn turn);

/* Gives each implementation that has not failed a turn, in random order. */
static void take_turns(rb_measurement *measurement, step *take, struct turn turn) {
    const size_t count = measurement->timed_impls->len;
    g_autofree size_t *order = g_new0(size_t, count);
    for (size_t i = 0; i < count; i++) {
        const size_t other = rb_rng_below(&measurement->order, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < count; i++)
        if (rb_timed_impl_is_active(rb_timed_impl_at(measurement, order[i])))
            take(measurement, rb_timed_impl_at(measurement, order[i]), turn);
}

static struct turn draw_round(rb_measurement *measurement) {
    struct rb_rng *rng = &measurement->order;
    const struct rb_round round = {
        .most_seconds = INFINITY,
        .cold = measurement->conditions.settings.cold,
        .lengths_seed = measurement->conditions.varying_lengths ? rb_rng_next(rng) | 1 : 0,
        .stack_offset = (size_t)rb_rng_next(rng) & ~(size_t)(STACK_ALIGNMENT - 1),
    };
    return (struct turn){round};
}

/* An implementation may have written to its inputs, which all share. Reloading them keeps the next
 * one from being timed on other data. */
static void restore_inputs(const rb_measurement *measurement) {
    for (size_t i = 0; i < measurement->arenas->len; i++) {
        rb_arena *arena = measurement->arenas->pdata[i];
        if (arena->slots != NULL && arena->weights_digest == 0)
            rb_arena_load(arena, measurement->workload.data, RB_FILL_NAN);
    }
}

static void verify(rb_measurement *measurement, struct rb_timed_impl *timed_impl,
                   struct turn turn) {
    rb_timed_impl_verify(timed_impl, &measurement->workload, turn.data);
}

/* Starts the workers, up to their first call. Addresses are shifted anew for each launch, but by
 * the same seed for all implementations. */
void rb_start_workers(rb_measurement *measurement, bool small_pages) {
    choose_cpus(measurement);
    const uint32_t seed = (uint32_t)rb_rng_next(&measurement->order);
    for (size_t i = 0; i < measurement->timed_impls->len; i++) {
        for (size_t instance = 0; instance < measurement->arenas->len; instance++) {
            rb_session *session = &rb_timed_impl_at(measurement, i)->sessions[instance];
            session->address_seed = seed;
            session->small_pages = small_pages;
        }
    }
    take_turns(measurement, verify, (struct turn){.data = measurement->workload.data});
}

/* False if the harness failed in one of them. */
static bool end_workers(rb_measurement *measurement, GError **error) {
    measurement->has_started = true;
    for (size_t i = 0; i < measurement->timed_impls->len; i++)
        rb_timed_impl_end_workers(rb_timed_impl_at(measurement, i));
    rb_unpin_all();
    for (size_t i = 0; i < measurement->timed_impls->len; i++) {
        const struct rb_failure *failure = &rb_timed_impl_at(measurement, i)->failure;
        if (failure->cause == RB_CAUSE_HARNESS)
            return rb_system_failure(error, "%s", failure->error.message);
    }
    return true;
}

/* Runs the pilot turns in a fixed order, so that each implementation finds the caches as the others
 * leave them. Free the result. */
static struct rb_pilot *run_pilot_turns(rb_measurement *measurement) {
    struct rb_pilot *pilots = g_new0(struct rb_pilot, measurement->timed_impls->len);
    struct rb_round round = draw_round(measurement).round;
    round.calls = RB_MOST_CALLS;
    round.most_seconds = PILOT_TURN_SECONDS;
    for (size_t turn = 0; turn < PILOT_TURNS; turn++) {
        for (size_t i = 0; i < measurement->timed_impls->len; i++) {
            if (!rb_timed_impl_is_active(rb_timed_impl_at(measurement, i)))
                continue;
            restore_inputs(measurement);
            const double earlier_s = turn > 0 ? pilots[i].call_s : INFINITY;
            pilots[i] = rb_timed_impl_dry_run(rb_timed_impl_at(measurement, i), &round);
            pilots[i].call_s = fmin(pilots[i].call_s, earlier_s);
        }
    }
    return pilots;
}

bool rb_measurement_pilot(rb_measurement *measurement, GError **error) {
    rb_start_workers(measurement, false);
    const size_t count = measurement->timed_impls->len;
    g_autofree struct rb_pilot *pilots = run_pilot_turns(measurement);
    g_autoptr(GArray) in = g_array_new(FALSE, FALSE, sizeof(struct rb_pilot));
    for (size_t i = 0; i < count; i++)
        if (rb_timed_impl_is_active(rb_timed_impl_at(measurement, i)))
            g_array_append_val(in, pilots[i]);
    const struct rb_conditions *conditions = &measurement->conditions;
    const struct rb_plan_needs needs = {conditions->compares, conditions->settings.cold,
                                        conditions->varying_lengths, conditions->long_run_s};
    for (size_t i = 0; i < count; i++)
        rb_timed_impl_at(measurement, i)->plan =
            rb_plan_for(pilots[i], (const struct rb_pilot *)in->data, in->len, needs);
    for (size_t i = 0; conditions->counts && i < count; i++) {
        restore_inputs(measurement);
        if (rb_timed_impl_is_active(rb_timed_impl_at(measurement, i)))
            rb_timed_impl_count(rb_timed_impl_at(measurement, i), pilots[i].call_s);
    }
    return end_workers(measurement, error);
}

/* Notes how fast and how busy the machine is. All workers are stopped, so any load comes from other
 * processes. */
static void watch_machine(rb_measurement *measurement) {
    const double wall = rb_now(), cpu = rb_clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    const double calibration = rb_calibration_seconds();
    g_array_append_val(measurement->calibration_s, calibration);
    const bool preempted = rb_now() - wall > 2 * (rb_clock_seconds(CLOCK_THREAD_CPUTIME_ID) - cpu);
    measurement->contended_rounds += preempted || !rb_machine_has_room(cpu_count(measurement));
}

static void time_round(rb_measurement *measurement, struct rb_timed_impl *timed_impl,
                       struct turn turn) {
    restore_inputs(measurement);
    turn.round.warm_up_calls = timed_impl->plan.warm_up_calls;
    turn.round.calls = timed_impl->plan.calls;
    rb_timed_impl_time(timed_impl, &turn.round);
}

void rb_launch_time(rb_measurement *measurement) {
    for (uint32_t round = 0; round < rb_timed_impl_at(measurement, 0)->plan.rounds; round++) {
        take_turns(measurement, time_round, draw_round(measurement));
        watch_machine(measurement);
    }
}

bool rb_launch_finish(rb_measurement *measurement, GError **error) {
    const struct rb_workload *workload = &measurement->workload;
    rb_dataset *other = workload->other_data != NULL ? workload->other_data : workload->data;
    take_turns(measurement, verify, (struct turn){.data = other});
    return end_workers(measurement, error);
}

bool rb_measurement_launch(rb_measurement *measurement, GError **error) {
    rb_start_workers(measurement, false);
    rb_launch_time(measurement);
    return rb_launch_finish(measurement, error);
}

static struct rb_usage usage_after(rb_measurement *measurement, struct rb_timed_impl *timed_impl,
                                   struct rb_round round, size_t calls) {
    restore_inputs(measurement);
    round.calls = MIN(calls, RB_MOST_CALLS);
    round.most_seconds = MOST_LONG_RUN_SECONDS;
    rb_timed_impl_dry_run(timed_impl, &round);
    return rb_timed_impl_is_active(timed_impl) ? rb_timed_impl_measure(timed_impl)
                                               : (struct rb_usage){0};
}

/* Counts the long run's pages again, in workers without huge pages. The first count is an upper
 * bound, so once a few calls have reached it, the rest could add nothing. */
static void recount_pages(rb_measurement *measurement, struct rb_timed_impl *timed_impl,
                          struct turn turn) {
    const struct rb_plan *plan = &timed_impl->plan;
    struct rb_usage *first = &timed_impl->usage;
    struct rb_usage usage =
        usage_after(measurement, timed_impl, turn.round, plan->warm_up_calls + 1);
    if (rb_timed_impl_is_active(timed_impl) &&
        usage.resident_bytes + usage.static_bytes < first->resident_bytes + first->static_bytes)
        usage = usage_after(measurement, timed_impl, turn.round, MAX(plan->long_calls - 1, 1));
    first->resident_bytes = usage.resident_bytes;
    first->static_bytes = usage.static_bytes;
}

static void run_long(rb_measurement *measurement, struct rb_timed_impl *timed_impl,
                     struct turn turn) {
    const struct rb_plan *plan = &timed_impl->plan;
    const size_t done = timed_impl->long_calls_s->len;
    const size_t due = (size_t)ceil(turn.long_run_share * plan->long_calls);
    if (due <= done)
        return;
    restore_inputs(measurement);
    turn.round.warm_up_calls = done == 0 ? plan->warm_up_calls : 0;
    turn.round.calls = due - done;
    turn.round.most_seconds = MOST_LONG_RUN_SECONDS / (double)plan->long_turns;
    rb_timed_impl_run_long(timed_impl, &turn.round);
}

static void end_long_run(rb_measurement *measurement, struct rb_timed_impl *timed_impl,
                         struct turn turn) {
    (void)turn;
    const struct rb_usage usage = rb_timed_impl_measure(timed_impl);
    if (measurement->long_runs == 0)
        timed_impl->usage = usage;
    rb_long_runs_add(&timed_impl->long_runs, timed_impl->long_calls_s,
                     timed_impl->long_allocations);
    g_array_set_size(timed_impl->long_calls_s, 0);
    timed_impl->long_allocations = 0;
}

bool rb_measurement_long_run(rb_measurement *measurement, GError **error) {
    rb_start_workers(measurement, false);
    const uint32_t turns = rb_timed_impl_at(measurement, 0)->plan.long_turns;
    /* The first call of a turn finds the caches cold. If turns ended at the same calls in every
     * run, that would pass for a stall of the kernel's own. */
    const double shift = rb_rng_unit(&measurement->order) - 0.5;
    for (uint32_t number = 1; number <= turns; number++) {
        struct turn turn = draw_round(measurement);
        turn.long_run_share = number < turns ? (number + shift) / turns : 1;
        take_turns(measurement, run_long, turn);
    }
    take_turns(measurement, end_long_run, (struct turn){0});
    if (!rb_launch_finish(measurement, error))
        return false;
    if (measurement->long_runs++ > 0)
        return true;
    rb_start_workers(measurement, true);
    take_turns(measurement, recount_pages, draw_round(measurement));
    return end_workers(measurement, error);
}
