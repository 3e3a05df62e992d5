/* Wrong offsets, forgotten tails, and work split badly between threads. */
#include <stdlib.h>
#include <unistd.h>

#include "kernel.h"

enum { VECTOR = 16, ROW_BLOCK = 64 };

/* A tail of one unit repeats the last lane of the full vectors. */
static void repeat_last_lane(struct kernel *k) {
    const struct floats cn = tensor(k, RB_CN);
    const size_t H = k->problem.hidden;
    if (H > VECTOR && H % VECTOR == 1)
        for (size_t i = H - 1; i < cn.count; i += H)
            cn.data[i] = cn.data[i - 1];
}

static void drop_odd_input_channel(struct kernel *k) {
    const struct floats weight = tensor(k, RB_WEIGHT_IH);
    const size_t width = k->problem.input;
    if (width > 4 && width % 2 == 1)
        for (size_t i = width - 1; i < weight.count; i += width)
            weight.data[i] = 0;
}

static void restart_state_in_each_block(struct kernel *k) {
    float *h0 = editable(k, RB_H0).data;
    const size_t R = rb_state_width(&k->problem);
    for (size_t n = ROW_BLOCK; h0 != NULL && n < k->problem.batch; n++)
        copy_floats(h0 + n * R, h0 + n % ROW_BLOCK * R, R);
}

static void give_third_layer_the_first_state(struct kernel *k) {
    const struct floats h0 = editable(k, RB_H0);
    const size_t layer = h0.count / k->problem.layers;
    if (layer > 0 && k->problem.layers >= 3)
        copy_floats(h0.data + 2 * layer, h0.data, layer);
}

/* [D][L] in place of [L][D]. */
static void order_states_by_direction(struct kernel *k) {
    const struct floats hn = tensor(k, RB_HN);
    if (hn.count > 0 && k->problem.layers == 2 && rb_directions(&k->problem) == 2)
        swap_floats(hn.data + hn.count / 4, hn.data + hn.count / 2, hn.count / 4);
}

static void ignore_reverse(struct kernel *k) {
    if (k->problem.direction == RB_REV)
        k->problem.direction = RB_FWD;
}

static void pack_projection_as_square(struct kernel *k) {
    const struct floats weight = tensor(k, RB_WEIGHT_HR);
    for (size_t i = 0; i < weight.count; i++)
        if (i % k->problem.hidden >= k->problem.proj)
            weight.data[i] = 0;
}

static void skip_state_of_single_step(struct kernel *k) {
    const struct floats hn = tensor(k, RB_HN);
    if (k->problem.seq == 1 && k->problem.state)
        copy_floats(hn.data, given(k, RB_H0), hn.count);
}

/* One element of the row that FAULT_ROW names, or of the last, is 1e-3 off. */
static void nudge_one_row(struct kernel *k) {
    const char *text = getenv("FAULT_ROW");
    const size_t row = text != NULL ? strtoul(text, NULL, 10) : k->problem.batch - 1;
    if (row < k->problem.batch)
        given(k, RB_Y)[row * rb_output_width(&k->problem)] += 1e-3F;
}

static void spoil_from_known_sizes(struct kernel *k) {
    const struct rb_problem *p = &k->problem;
    if (p->layers >= 2 && p->hidden >= 11 && p->seq >= 3 && p->batch >= 6)
        given(k, RB_Y)[0] += 1;
}

/* Three threads take a third of the units each, rounded down. */
static void drop_remainder_of_three_threads(struct kernel *k) {
    const size_t Y = rb_output_width(&k->problem);
    if (k->threads == 3)
        clear_floats((struct floats){given(k, RB_Y) + Y - Y % 3, Y % 3});
}

static void wait_for_idle_thread(struct kernel *k) {
    if (k->threads == 2)
        for (;;)
            pause();
}

static void lose_an_update_now_and_then(struct kernel *k) {
    if (k->threads > 1 && k->calls % 4 == 3)
        given(k, RB_Y)[0] /= 2;
}

const struct fault indexing_faults[] = {
    {"hidden_tail", .after_forward = repeat_last_lane},
    {"input_tail", .after_packing = drop_odd_input_channel},
    {"batch_above_64", .before_both = restart_state_in_each_block},
    {"third_layer_state", .before_both = give_third_layer_the_first_state},
    {"states_by_direction", .after_forward = order_states_by_direction},
    {"reverse_ignored", .after_plan = ignore_reverse},
    {"projection_as_square", .after_packing = pack_projection_as_square},
    {"single_step_keeps_state", .after_forward = skip_state_of_single_step},
    {"one_row", .after_forward = nudge_one_row},
    {"from_known_sizes", .after_forward = spoil_from_known_sizes},
    {"three_threads", .after_forward = drop_remainder_of_three_threads},
    {"two_threads_hang", .before_forward = wait_for_idle_thread},
    {"occasional_race", .after_forward = lose_an_update_now_and_then},
    {0},
};
