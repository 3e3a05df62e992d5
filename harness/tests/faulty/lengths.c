/* Faults with rows of unequal length. */
#include "kernel.h"

static size_t length_of(const struct kernel *k, size_t row) {
    const int32_t *lengths = rb_find(k->given, RB_LENGTHS, 0, 0);
    return lengths != NULL ? (size_t)lengths[row] : k->problem.seq;
}

/* Tokens are numbered t*N + n. */
static bool is_padding(const struct kernel *k, size_t token) {
    return token / k->problem.batch >= length_of(k, token % k->problem.batch);
}

static void ignore_lengths(struct kernel *k) {
    redirect(k, RB_LENGTHS, NULL);
}

static void run_empty_rows_once(struct kernel *k) {
    int32_t *lengths = (void *)editable(k, RB_LENGTHS).data;
    for (size_t n = 0; lengths != NULL && n < k->problem.batch; n++)
        lengths[n] += lengths[n] == 0;
}

/* The active rows are taken to be a prefix of the batch. */
static void assume_sorted(struct kernel *k) {
    int32_t *lengths = (void *)editable(k, RB_LENGTHS).data;
    for (size_t n = 1; lengths != NULL && n < k->problem.batch; n++)
        if (lengths[n] > lengths[n - 1])
            lengths[n] = lengths[n - 1];
}

/* Whether the rows are sorted is asked of each block of 16, and not between blocks. */
static void test_order_in_blocks(struct kernel *k) {
    for (size_t n = 1; n < k->problem.batch; n++)
        if (n % 16 != 0 && length_of(k, n) > length_of(k, n - 1))
            return;
    assume_sorted(k);
}

static void read_lengths_once_per_plan(struct kernel *k) {
    const struct floats lengths = tensor(k, RB_LENGTHS);
    if (k->calls_in_plan == 0)
        copy_floats(fit(&k->kept, lengths.count), lengths.data, lengths.count);
    if (lengths.count > 0)
        redirect(k, RB_LENGTHS, k->kept.data);
}

/* A masked update holds the state, and y shows it. */
static void repeat_last_output(struct kernel *k) {
    const struct floats y = tensor(k, RB_Y);
    const size_t Y = rb_output_width(&k->problem), step = k->problem.batch * Y;
    for (size_t i = step; i < y.count; i++)
        if (is_padding(k, i / Y))
            y.data[i] = y.data[i - step];
}

static void divert_dx(struct kernel *k) {
    editable(k, RB_DX);
}

static void deliver_dx_without_padding(struct kernel *k) {
    const struct floats dx = tensor(k, RB_DX);
    float *out = given(k, RB_DX);
    for (size_t i = 0; i < dx.count; i++)
        if (!is_padding(k, i / k->problem.input))
            out[i] = dx.data[i];
}

static void zero_state_of_empty_rows(struct kernel *k) {
    const struct floats hn = tensor(k, RB_HN);
    for (size_t i = 0; i < hn.count; i++)
        if (length_of(k, i / rb_state_width(&k->problem) % k->problem.batch) == 0)
            hn.data[i] = 0;
}

/* The padding is masked by a small factor, which would pass if it held zeros. */
static void leak_padding_into_gradient(struct kernel *k) {
    const struct floats x = tensor(k, RB_X);
    float *gradient = given(k, RB_GRAD_WEIGHT_IH);
    for (size_t i = 0; i < x.count; i++)
        if (is_padding(k, i / k->problem.input))
            gradient[i % k->problem.input] += 1e-5F * x.data[i];
}

const struct fault length_faults[] = {
    {"lengths_ignored", .before_both = ignore_lengths},
    {"empty_rows_run_once", .before_both = run_empty_rows_once},
    {"lengths_assumed_sorted", .before_both = assume_sorted},
    {"order_tested_in_blocks", .before_both = test_order_in_blocks},
    {"lengths_read_once", .before_both = read_lengths_once_per_plan},
    {"padding_not_zeroed", .after_forward = repeat_last_output},
    {"dx_padding_unwritten", .before_backward = divert_dx,
     .after_backward = deliver_dx_without_padding},
    {"empty_rows_lose_state", .after_forward = zero_state_of_empty_rows},
    {"padding_leaks_into_gradient", .after_backward = leak_padding_into_gradient},
    {0},
};
