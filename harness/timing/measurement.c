#include "timing/measurement.h"

#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "pool/cpus.h"
#include "pool/machine.h"
#include "timing/calibration.h"

enum { STACK_ALIGNMENT = 16 };

static size_t cpu_count(const rb_measurement *measurement) {
    return (size_t)measurement->arenas->len * measurement->conditions.threads;
}

bool rb_measurement_may_move_to(const rb_measurement *measurement, const size_t *cpus) {
    for (size_t i = 0; measurement->launches > 0 && i < cpu_count(measurement); i++)
        if (!rb_share_a_node(measurement->cpus[i], cpus[i]))
            return false;
    return true;
}

/* Each launch goes where the scheduler now finds room. */
static void choose_cpus(rb_measurement *measurement) {
    g_autoptr(GArray) cpus = rb_cpus_for(measurement->arenas->len, measurement->conditions.threads);
    if (rb_measurement_may_move_to(measurement, (const size_t *)cpus->data))
        memcpy(measurement->cpus, cpus->data, cpus->len * sizeof *measurement->cpus);
}

rb_measurement rb_measurement_new(struct rb_workload workload, struct rb_conditions conditions) {
    rb_measurement measurement = {
        .workload = workload,
        .conditions = conditions,
        .arenas = g_ptr_array_new_with_free_func((GDestroyNotify)rb_arena_free),
        .contenders = g_array_new(FALSE, FALSE, sizeof(struct rb_contender)),
        .paces = {rb_pace_history_new(), rb_pace_history_new()},
        .calibration_s = g_array_new(FALSE, FALSE, sizeof(double)),
        /* Not from the seed: a repeatable order could fall in step with a periodic neighbour. */
        .order = rb_rng_new(g_random_int(), 0),
    };
    g_array_set_clear_func(measurement.contenders, (GDestroyNotify)rb_contender_clear);
    while (measurement.arenas->len < MAX(conditions.settings.instances, 1))
        g_ptr_array_add(measurement.arenas, rb_arena_new());
    measurement.cpus = g_new0(size_t, cpu_count(&measurement));
    return measurement;
}

void rb_measurement_enter(rb_measurement *measurement, const struct rb_plugin *plugin) {
    const struct rb_conditions *conditions = &measurement->conditions;
    rb_session *sessions = g_new(rb_session, measurement->arenas->len);
    for (size_t i = 0; i < measurement->arenas->len; i++) {
        sessions[i] = rb_session_for(plugin, measurement->arenas->pdata[i], RB_FOR_TIMING,
                                     conditions->threads);
        sessions[i].timeout = conditions->timeout;
        sessions[i].guards = conditions->guards;
        sessions[i].cpus = measurement->cpus + i * conditions->threads;
    }
    const struct rb_contender contender = rb_contender_new(sessions, measurement->arenas->len);
    g_array_append_val(measurement->contenders, contender);
}

void rb_measurement_clear(rb_measurement *measurement) {
    g_clear_pointer(&measurement->contenders, g_array_unref);
    g_clear_pointer(&measurement->arenas, g_ptr_array_unref);
    for (size_t pace = 0; pace < RB_PACE_COUNT; pace++)
        rb_pace_history_clear(&measurement->paces[pace]);
    g_clear_pointer(&measurement->calibration_s, g_array_unref);
    g_clear_pointer(&measurement->cpus, g_free);
}

size_t rb_contenders_in(const rb_measurement *measurement) {
    size_t count = 0;
    for (size_t i = 0; i < measurement->contenders->len; i++)
        count += rb_contender_is_in(rb_contender_at(measurement, i));
    return count;
}

bool rb_measurement_shares_rounds(const rb_measurement *measurement) {
    return measurement->schedule.shared_round.calls > 0 && rb_contenders_in(measurement) == 2;
}

typedef void turn(rb_measurement *measurement, struct rb_contender *contender);

static void take_turns(rb_measurement *measurement, turn *take) {
    const size_t count = measurement->contenders->len;
    g_autofree size_t *order = g_new0(size_t, count);
    for (size_t i = 0; i < count; i++) {
        const size_t other = rb_rng_below(&measurement->order, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    for (size_t i = 0; i < count; i++)
        if (rb_contender_is_in(rb_contender_at(measurement, order[i])))
            take(measurement, rb_contender_at(measurement, order[i]));
}

/* What one implementation wrote to its inputs must not be what the next is timed on. */
static void restore_inputs(const rb_measurement *measurement) {
    for (size_t i = 0; i < measurement->arenas->len; i++) {
        rb_arena *arena = measurement->arenas->pdata[i];
        if (arena->slots != NULL && arena->weights_digest == 0)
            rb_arena_load(arena, measurement->workload.data, RB_FILL_NAN);
    }
}

/* Launches start on the two data sets by turns, and end on the other one. */
static rb_dataset *data_for(const rb_measurement *measurement, bool at_end) {
    const struct rb_workload *workload = &measurement->workload;
    const bool other = (measurement->launches % 2 == 1) != at_end;
    return other && workload->other_data != NULL ? workload->other_data : workload->data;
}

static void set_up(rb_measurement *measurement, struct rb_contender *contender) {
    rb_contender_set_up(contender, &measurement->workload, data_for(measurement, false));
}

static struct rb_round *round_of(rb_measurement *measurement) {
    struct rb_schedule *schedule = &measurement->schedule;
    if (measurement->next_length == RB_LONG_LAUNCH)
        return &schedule->long_round;
    return measurement->next_length == RB_BRIEF_LAUNCH ? &schedule->brief_round : &schedule->round;
}

static void time_round(rb_measurement *measurement, struct rb_contender *contender) {
    const size_t launch = measurement->launches;
    const bool has_turn = launch == 0 || contender == rb_contender_at(measurement, launch % 2);
    if (measurement->schedule.one_takes_round && rb_measurement_shares_rounds(measurement) &&
        !has_turn)
        return;
    restore_inputs(measurement);
    rb_contender_time(contender, round_of(measurement));
}

static void verify(rb_measurement *measurement, struct rb_contender *contender) {
    rb_contender_verify(contender, &measurement->workload, data_for(measurement, true));
}

static void finish(rb_measurement *measurement, struct rb_contender *contender) {
    (void)measurement;
    rb_contender_finish(contender);
}

/* All implementations of a round get the same. */
static uint64_t draw_lengths_seed(rb_measurement *measurement) {
    return measurement->conditions.varying_lengths ? rb_rng_next(&measurement->order) | 1 : 0;
}

static void draw_round(rb_measurement *measurement, struct rb_round *round) {
    round->lengths_seed = draw_lengths_seed(measurement);
    round->stack_offset = (size_t)rb_rng_next(&measurement->order) & ~(size_t)(STACK_ALIGNMENT - 1);
}

/* Other addresses in each launch, but the same luck with them for all implementations. */
static void draw_addresses(rb_measurement *measurement) {
    const uint32_t seed = (uint32_t)rb_rng_next(&measurement->order);
    for (size_t i = 0; i < measurement->contenders->len; i++)
        for (size_t instance = 0; instance < measurement->arenas->len; instance++)
            rb_contender_at(measurement, i)->sessions[instance].address_seed = seed;
}

void rb_launch_settle(rb_measurement *measurement) {
    if (measurement->launches > 0)
        return;
    const struct rb_conditions *conditions = &measurement->conditions;
    g_autofree struct rb_try_out *try_outs = g_new(struct rb_try_out, measurement->contenders->len);
    const uint64_t lengths_seed = draw_lengths_seed(measurement);
    size_t count = 0;
    for (size_t i = 0; i < measurement->contenders->len; i++) {
        struct rb_contender *contender = rb_contender_at(measurement, i);
        restore_inputs(measurement);
        if (rb_contender_is_in(contender))
            try_outs[count] = rb_contender_try_out(contender, lengths_seed);
        count += rb_contender_is_in(contender);
    }
    struct rb_schedule_needs needs = {
        .cold = conditions->settings.cold,
        .varying_lengths = conditions->varying_lengths,
        .compares = conditions->compares,
        .on_several_cpus = cpu_count(measurement) > 1,
    };
    measurement->schedule = rb_schedule_for(try_outs, count, needs);
    struct rb_round *trial = &measurement->schedule.sharing_trial;
    if (trial->calls == 0)
        return;
    trial->lengths_seed = lengths_seed;
    restore_inputs(measurement);
    needs.shared_call_s = rb_try_out_sharing(rb_contender_at(measurement, 0), trial);
    measurement->schedule = rb_schedule_for(try_outs, count, needs);
}

/* With every worker stopped, whatever else is running is somebody else's. */
static void watch_machine(rb_measurement *measurement) {
    const double wall = rb_now(), cpu = rb_clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    const double calibration = rb_calibration_seconds();
    g_array_append_val(measurement->calibration_s, calibration);
    const bool preempted = rb_now() - wall > 2 * (rb_clock_seconds(CLOCK_THREAD_CPUTIME_ID) - cpu);
    measurement->crowded_rounds += preempted || !rb_machine_has_room(cpu_count(measurement));
}

void rb_launch_set_up(rb_measurement *measurement) {
    draw_addresses(measurement);
    take_turns(measurement, set_up);
}

void rb_launch_begin(rb_measurement *measurement) {
    choose_cpus(measurement);
    rb_launch_set_up(measurement);
    rb_launch_settle(measurement);
}

void rb_launch_time(rb_measurement *measurement) {
    for (uint32_t round = 0; round < measurement->schedule.rounds; round++) {
        draw_round(measurement, round_of(measurement));
        take_turns(measurement, time_round);
        watch_machine(measurement);
    }
}

static void move_to_huge_pages(rb_measurement *measurement) {
    if (rb_measurement_shares_rounds(measurement))
        rb_move_both_to_huge_pages(rb_contender_at(measurement, 0));
}

static void share(rb_measurement *measurement, enum rb_pace pace) {
    struct rb_contender *pair = rb_contender_at(measurement, 0);
    struct rb_schedule *schedule = &measurement->schedule;
    if (!rb_measurement_shares_rounds(measurement) || rb_contender_has_had_shared_round(pair))
        return;
    draw_round(measurement, &schedule->shared_round);
    restore_inputs(measurement);
    rb_share_round(pair, schedule->shared_round,
                   measurement->is_still_open ? schedule->shared_lengthening : 1, pace,
                   &measurement->paces[pace]);
}

static void share_briskly(rb_measurement *measurement) {
    if (measurement->next_pace == RB_BRISK && rb_bears_brisk_rounds(&measurement->paces[RB_BRISK]))
        share(measurement, RB_BRISK);
}

/* Unless the launch has had a brisk round that counts. */
static void share_gently(rb_measurement *measurement) {
    share(measurement, RB_GENTLE);
}

void rb_launch_finish(rb_measurement *measurement) {
    if (measurement->launches == 0 || measurement->schedule.verifies_every_launch)
        take_turns(measurement, verify);
    take_turns(measurement, finish);
    measurement->launches++;
    rb_unpin_all();
}

const struct rb_launch_step rb_launch_steps[] = {
    {rb_launch_time, .needs_whole_machine = true}, {move_to_huge_pages}, {share_briskly},
    {share_gently, .needs_whole_machine = true},   {rb_launch_finish},
};
const size_t rb_launch_step_count = G_N_ELEMENTS(rb_launch_steps);

bool rb_measurement_is_sound(const rb_measurement *measurement, GError **error) {
    for (size_t i = 0; i < measurement->contenders->len; i++) {
        const struct rb_failure *failure = &rb_contender_at(measurement, i)->failure;
        if (failure->cause == RB_CAUSE_HARNESS)
            return rb_system_failure(error, "%s", failure->error.message);
    }
    return true;
}

bool rb_measurement_launch(rb_measurement *measurement, GError **error) {
    rb_launch_begin(measurement);
    for (size_t i = 0; i < rb_launch_step_count; i++)
        rb_launch_steps[i].take(measurement);
    return rb_measurement_is_sound(measurement, error);
}
