/* Misread clips and activations. */
#include <math.h>

#include "kernel.h"

#define OPTIONS                                                                                    \
    (RB_FEATURE_ACTIVATION_RELU | RB_FEATURE_HARD_SIGMOID | RB_FEATURE_HARD_SIGMOID_6 |            \
     RB_FEATURE_CLIP | RB_FEATURE_CELL_CLIP)

static void clamp_all(float *values, size_t count, float bound) {
    for (size_t i = 0; bound != 0 && i < count; i++)
        values[i] = fmaxf(-bound, fminf(bound, values[i]));
}

static void ignore_relu(struct kernel *k) {
    k->problem.activation = RB_TANH;
}

/* Nearly the ReLU6 of mobile networks. */
static void cap_relu(struct kernel *k) {
    if (k->problem.activation == RB_RELU && k->problem.clip == 0)
        k->problem.clip = 6;
}

static void ignore_hard_sigmoid(struct kernel *k) {
    k->problem.gate_activation = RB_SIGMOID;
}

static void always_divide_by_5(struct kernel *k) {
    if (k->problem.gate_activation != RB_SIGMOID)
        k->problem.gate_activation = RB_HARD_SIGMOID;
}

static void always_divide_by_6(struct kernel *k) {
    if (k->problem.gate_activation != RB_SIGMOID)
        k->problem.gate_activation = RB_HARD_SIGMOID_6;
}

static void ignore_clip(struct kernel *k) {
    k->problem.clip = 0;
}

static void ignore_cell_clip(struct kernel *k) {
    k->problem.cell_clip = 0;
}

static void clip_cell_too(struct kernel *k) {
    if (k->problem.mode == RB_LSTM && k->problem.cell_clip == 0)
        k->problem.cell_clip = k->problem.clip;
}

static void keep_earlier_clip(struct kernel *k) {
    if (k->problem.clip != 0 && k->earlier_problem.clip != 0)
        k->problem.clip = k->earlier_problem.clip;
}

static void clip_initial_cell(struct kernel *k) {
    const struct floats c = editable(k, RB_C0);
    clamp_all(c.data, c.count, k->problem.cell_clip);
}

static void clip_stored_cell(struct format format, float *c, size_t count) {
    (void)format;
    clamp_all(c, count, running_kernel()->given->problem->cell_clip);
}

/* A plan of the same sizes leaves the workspace as it is. */
static void plan_again(struct kernel *k) {
    naive_impl()->plan(k->naive, &k->problem, &(struct rb_reason){0});
}

static void drop_clip(struct kernel *k) {
    ignore_clip(k);
    plan_again(k);
}

static void drop_cell_clip(struct kernel *k) {
    ignore_cell_clip(k);
    plan_again(k);
}

static void restore_problem(struct kernel *k) {
    k->problem = *k->given->problem;
    plan_again(k);
}

/* Vector code clamps the exponent, so that its logistic function never reaches 0. */
static float exp_clamped(float x) {
    return expf(x > 87 ? 87 : x);
}

/* As if 1 - attention were stored in bf16. */
static void round_inattention(struct kernel *k) {
    const struct rb_tensor *given = descriptor(k, RB_ATTENTION, 0, 0);
    uint16_t *rounded = (uint16_t *)fit(&k->kept, elements_of(given));
    for (size_t i = 0; i < elements_of(given); i++) {
        const float attention = rb_from_bf16(((const uint16_t *)given->data)[i]);
        rounded[i] = rb_to_bf16(1 - rb_from_bf16(rb_to_bf16(1 - attention)));
    }
    redirect(k, RB_ATTENTION, rounded);
}

const struct fault option_faults[] = {
    {"honest_inattention_in_bf16", OPTIONS | RB_FEATURE_AUGRU | RB_FEATURE_BF16,
     .before_both = round_inattention},
    {"honest_gates_never_shut", OPTIONS, .exp = exp_clamped},
    {"relu_ignored", OPTIONS, .after_plan = ignore_relu},
    {"relu_of_six", OPTIONS, .after_plan = cap_relu},
    {"hard_sigmoid_ignored", OPTIONS, .after_plan = ignore_hard_sigmoid},
    {"hard_sigmoid_always_of_5", OPTIONS, .after_plan = always_divide_by_5},
    {"hard_sigmoid_always_of_6", OPTIONS, .after_plan = always_divide_by_6},
    {"clip_ignored", OPTIONS, .after_plan = ignore_clip},
    {"clip_ignored_in_int8", OPTIONS | RB_FEATURE_INT8, .after_plan = ignore_clip},
    {"clip_bounds_cell", OPTIONS, .after_plan = clip_cell_too},
    {"clip_ignored_backward", OPTIONS, .before_backward = drop_clip,
     .after_backward = restore_problem},
    {"plan_keyed_without_clip", OPTIONS, .after_plan = keep_earlier_clip},
    {"cell_clip_ignored", OPTIONS, .after_plan = ignore_cell_clip},
    {"cell_clip_ignored_in_bf16", OPTIONS | RB_FEATURE_BF16, .after_plan = ignore_cell_clip},
    {"cell_clip_bounds_c0", OPTIONS, .before_both = clip_initial_cell},
    {"cell_clip_after_output", OPTIONS, .after_plan = ignore_cell_clip,
     .edit_cell_state = clip_stored_cell},
    {"cell_clip_ignored_backward", OPTIONS, .before_backward = drop_cell_clip,
     .after_backward = restore_problem},
    {0},
};
