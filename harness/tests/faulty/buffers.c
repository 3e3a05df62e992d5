/* Broken rules about the harness's buffers: bounds, alignment, inputs, outputs and req. */
#include <signal.h>

#include "kernel.h"

enum { VECTOR = 4 };

static void read_float(const float *address) {
    (void)*(const volatile float *)address;
}

static void read_whole_last_vector(struct kernel *k) {
    const struct floats x = tensor(k, RB_X);
    read_float(x.data + (x.count + VECTOR - 1) / VECTOR * VECTOR - 1);
}

static void read_past_weights(struct kernel *k) {
    read_float(given(k, RB_WEIGHT_HH) + tensor(k, RB_WEIGHT_HH).count);
}

static void read_before_input(struct kernel *k) {
    read_float(given(k, RB_X) - 1);
}

static void write_before_output(struct kernel *k) {
    given(k, RB_Y)[-1] = 0;
}

static void write_whole_last_vector(struct kernel *k) {
    const struct floats hn = tensor(k, RB_HN);
    for (size_t i = hn.count; i % VECTOR != 0; i++)
        hn.data[i] = 0;
}

/* As an aligned load does on x86. */
static void trap_unless_aligned(struct kernel *k) {
    const struct floats x = tensor(k, RB_X);
    if (x.count % VECTOR == 0 && (uintptr_t)x.data % (VECTOR * sizeof(float)) != 0)
        (void)raise(SIGSEGV);
}

/* As an aligned load does on PowerPC: the address loses its low bits. */
static void shift_unless_aligned(struct kernel *k) {
    const size_t shift = (uintptr_t)given(k, RB_X) / sizeof(float) % VECTOR;
    const struct floats x = editable(k, RB_X);
    if (x.count % VECTOR == 0)
        copy_floats(x.data + shift, x.data, x.count - shift);
}

static void update_initial_state(struct kernel *k) {
    if (k->problem.state)
        copy_floats(given(k, RB_H0), given(k, RB_HN), tensor(k, RB_HN).count);
}

/* Twice, so that the values end as they began. */
static void reorder_given_weights(struct kernel *k) {
    volatile float *weight = given(k, RB_WEIGHT_HH);
    *weight = -*weight;
    *weight = -*weight;
}

static void skip_final_cell(struct kernel *k) {
    editable(k, RB_CN);
}

/* A GEMM with beta = 0 that multiplies anyway. */
static void scale_old_output_by_zero(struct kernel *k) {
    editable(k, RB_Y);
    given(k, RB_Y)[0] *= k->problem.req == RB_ADD ? 1 : 0;
}

static void deliver_onto_scaled_output(struct kernel *k) {
    const struct floats y = tensor(k, RB_Y);
    if (k->problem.req != RB_ADD)
        y.data[0] += given(k, RB_Y)[0];
    copy_floats(given(k, RB_Y), y.data, y.count);
}

static void write_unwanted_state(struct kernel *k) {
    if (k->problem.final)
        k->pointer = given(k, RB_HN);
    else if (k->pointer != NULL)
        redirect(k, RB_HN, k->pointer);
}

static void start_from_uncleared_state(struct kernel *k) {
    const struct rb_problem *p = &k->problem;
    if (!p->state)
        redirect(k, RB_H0,
                 fit(&k->kept, p->layers * rb_directions(p) * p->batch * rb_state_width(p)));
}

static void drop_state_without_final(struct kernel *k) {
    if (!k->problem.final)
        redirect(k, RB_C0, NULL);
}

static void clear_final_state_first(struct kernel *k) {
    if (k->problem.req != RB_ADD)
        clear_floats(tensor(k, RB_HN));
}

static void ignore_add(struct kernel *k) {
    if (k->problem.req == RB_ADD)
        k->problem.req = RB_WRITE;
}

static void overwrite_final_cell(struct kernel *k) {
    if (k->problem.req == RB_ADD)
        clear_floats(tensor(k, RB_CN));
}

static void keep_adding(struct kernel *k) {
    if (k->earlier_problem.req == RB_ADD)
        k->problem.req = RB_ADD;
}

const struct fault buffer_faults[] = {
    {"reads_past_input", .before_forward = read_whole_last_vector},
    {"reads_past_weights", .after_packing = read_past_weights},
    {"reads_before_input", .before_forward = read_before_input},
    {"writes_before_output", .after_forward = write_before_output},
    {"writes_past_state", .after_forward = write_whole_last_vector},
    {"aligned_loads_trap", .before_forward = trap_unless_aligned},
    {"aligned_loads_shift", .before_forward = shift_unless_aligned},
    {"updates_initial_state", .after_forward = update_initial_state},
    {"changes_and_restores_weights", .after_packing = reorder_given_weights},
    {"final_cell_unwritten", .before_forward = skip_final_cell},
    {"output_times_zero", .before_forward = scale_old_output_by_zero,
     .after_forward = deliver_onto_scaled_output},
    {"writes_unwanted_state", .before_forward = write_unwanted_state},
    {"absent_state_uncleared", .before_forward = start_from_uncleared_state},
    {"state_needs_final", .before_forward = drop_state_without_final},
    {"clears_aliased_state", .before_forward = clear_final_state_first},
    {"add_ignored", .after_plan = ignore_add},
    {"add_ignored_for_cell", .before_forward = overwrite_final_cell},
    {"add_remembered", .after_plan = keep_adding},
    {0},
};
