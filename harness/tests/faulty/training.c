/* Faults of the backward pass. */
#include "kernel.h"

/* With two buffers used by turns, the third layer down meets what the top one left. */
static void spoil_third_layer_from_top(struct kernel *k) {
    if (k->problem.layers < 3)
        return;
    const struct floats gradient = tensor_of(k, RB_GRAD_WEIGHT_HH, k->problem.layers - 3, 0);
    const struct floats top = tensor_of(k, RB_GRAD_WEIGHT_HH, k->problem.layers - 1, 0);
    for (size_t i = 0; i < gradient.count; i++)
        gradient.data[i] += 1e-2F * top.data[i];
}

static void feed_reverse_dy_forward(struct kernel *k) {
    const struct rb_problem *p = &k->problem;
    if (p->direction != RB_REV && p->direction != RB_BI)
        return;
    const size_t Y = rb_output_width(p), R = rb_state_width(p);
    float *dy = editable(k, RB_DY).data + Y - R;
    for (size_t t = 0; t < p->seq / 2; t++)
        for (size_t n = 0; n < p->batch; n++)
            swap_floats(dy + (t * p->batch + n) * Y, dy + ((p->seq - 1 - t) * p->batch + n) * Y, R);
}

static void save_old_gradient(struct kernel *k) {
    const struct floats gradient = tensor(k, RB_GRAD_WEIGHT_IH);
    copy_floats(fit(&k->kept, gradient.count), gradient.data, gradient.count);
}

static void add_old_gradient(struct kernel *k) {
    const struct floats gradient = tensor(k, RB_GRAD_WEIGHT_IH);
    for (size_t i = 0; k->problem.req != RB_ADD && i < gradient.count; i++)
        gradient.data[i] += k->kept.data[i];
}

/* The accumulator is the kernel's own, and only a plan clears it. */
static void accumulate_across_calls(struct kernel *k) {
    if (k->calls_in_plan > 1)
        add_old_gradient(k);
    save_old_gradient(k);
}

static void overwrite_gradient(struct kernel *k) {
    clear_floats(tensor(k, RB_GRAD_WEIGHT_HH));
}

static void ignore_final_cell_gradient(struct kernel *k) {
    redirect(k, RB_DCN, NULL);
}

static void skip_initial_state_gradient(struct kernel *k) {
    editable(k, RB_DH0);
}

/* Right for every mode but the GRU. */
static void share_bias_gradients(struct kernel *k) {
    const struct floats ih = tensor(k, RB_GRAD_BIAS_IH);
    if (k->problem.req != RB_ADD)
        copy_floats(given(k, RB_GRAD_BIAS_HH), ih.data, ih.count);
}

/* An LSTM's two biases have one gradient, but not one value to add it to. */
static void copy_summed_bias_gradient(struct kernel *k) {
    const struct floats ih = tensor(k, RB_GRAD_BIAS_IH);
    if (k->problem.mode == RB_LSTM)
        copy_floats(given(k, RB_GRAD_BIAS_HH), ih.data, ih.count);
}

static void ignore_dcn_of_bare_reverse_projection(struct kernel *k) {
    const struct rb_problem *p = &k->problem;
    if (p->direction == RB_REV && p->proj > 0 && !p->bias)
        ignore_final_cell_gradient(k);
}

static void average_over_batch(struct kernel *k) {
    const struct floats gradient = tensor(k, RB_GRAD_WEIGHT_HR);
    for (size_t i = 0; i < gradient.count; i++)
        gradient.data[i] /= (float)k->problem.batch;
}

static void swap_peephole_gradients(struct kernel *k) {
    float *gradient = given(k, RB_GRAD_WEIGHT_PEEPHOLE);
    if (gradient != NULL)
        swap_floats(gradient, gradient + k->problem.hidden, k->problem.hidden);
}

static void use_dy_as_scratch(struct kernel *k) {
    given(k, RB_DY)[0] = 0;
}

static void use_y_as_scratch(struct kernel *k) {
    if (k->problem.req != RB_ADD)
        given(k, RB_Y)[0] = 0;
}

static void write_past_dx(struct kernel *k) {
    const struct floats dx = tensor(k, RB_DX);
    dx.data[dx.count] = 0;
}

static void remember_input_pointer(struct kernel *k) {
    k->pointer = given(k, RB_X);
}

static void use_remembered_input(struct kernel *k) {
    redirect(k, RB_X, k->pointer);
}

/* Only backward empties the workspace, which then still holds the earlier call's x. */
static void save_input_if_workspace_is_empty(struct kernel *k) {
    const struct floats x = tensor(k, RB_X);
    if (k->calls_in_plan == 0 || k->pointer == NULL)
        copy_floats(k->pointer = fit(&k->kept, x.count), x.data, x.count);
}

static void use_up_saved_input(struct kernel *k) {
    use_remembered_input(k);
    k->pointer = NULL;
}

static void drop_columns_past_first_block(struct kernel *k) {
    const struct floats dx = tensor(k, RB_DX);
    for (size_t i = 0; i < dx.count; i++)
        dx.data[i] = i % k->problem.input < 512 ? dx.data[i] : 0;
}

static void truncate_long_sequences(struct kernel *k) {
    if (k->problem.seq > 64)
        clear_floats(tensor(k, RB_DC0));
}

static void spoil_whole_vectors(struct kernel *k) {
    if (k->problem.hidden % 16 == 0 && k->problem.input % 16 == 0)
        given(k, RB_DX)[0] += 1;
}

const struct fault training_faults[] = {
    {"gradient_from_three_layers", .after_backward = spoil_third_layer_from_top},
    {"reverse_dy_in_forward_order", .before_backward = feed_reverse_dy_forward},
    {"gradient_accumulated", .before_backward = save_old_gradient,
     .after_backward = add_old_gradient},
    {"gradient_kept_across_calls", .after_backward = accumulate_across_calls},
    {"gradient_overwritten", .before_backward = overwrite_gradient},
    {"dcn_ignored", .before_backward = ignore_final_cell_gradient},
    {"dh0_unwritten", .before_backward = skip_initial_state_gradient},
    {"bias_gradients_shared", .after_backward = share_bias_gradients},
    {"summed_bias_gradient_copied", .after_backward = copy_summed_bias_gradient},
    {"three_options_meet", .before_backward = ignore_dcn_of_bare_reverse_projection},
    {"projection_gradient_averaged", .after_backward = average_over_batch},
    {"peephole_gradients_swapped", .after_backward = swap_peephole_gradients},
    {"backward_writes_dy", .after_backward = use_dy_as_scratch},
    {"backward_writes_y", .after_backward = use_y_as_scratch},
    {"writes_past_dx", .after_backward = write_past_dx},
    {"backward_keeps_input_pointer", .after_forward = remember_input_pointer,
     .before_backward = use_remembered_input},
    {"workspace_needs_backward", .after_forward = save_input_if_workspace_is_empty,
     .before_backward = use_up_saved_input},
    {"dx_past_first_block", .after_backward = drop_columns_past_first_block},
    {"long_gradient_truncated", .after_backward = truncate_long_sequences},
    {"gradient_of_whole_vectors", .after_backward = spoil_whole_vectors},
    {0},
};
