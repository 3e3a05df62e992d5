/* Paths that only large cases take, and sizes past a block, a table or a counter. */
#include "kernel.h"

enum { PACKED_BYTES = 4 << 20, COLUMN_BLOCK = 1024, LAYER_TABLE = 16, GRID_LIMIT = 1 << 16 };
enum { STREAMED_BYTES = 1 << 20 };
#define THREADED_FLOPS 1e8

static size_t tokens_of(const struct kernel *k) {
    return k->problem.seq * k->problem.batch;
}

static bool is_packed(const struct kernel *k) {
    return k->packed_count * sizeof(float) > PACKED_BYTES;
}

static bool has_large_weights(const struct kernel *k, const struct rb_tensor *t, const float *old) {
    (void)t, (void)old;
    return is_packed(k);
}

/* Large weights are compared at their ends only. */
static bool ends_alike(const struct kernel *k, const struct rb_tensor *t, const float *old) {
    const float *values = t->data;
    const size_t last = elements_of(t) - 1;
    return is_packed(k) && values[0] == old[0] && values[last] == old[last];
}

static bool is_much_work(const struct kernel *k) {
    return 2.0 * (double)k->packed_count * (double)tokens_of(k) > THREADED_FLOPS;
}

static bool follows_much_work(const struct kernel *k, const struct rb_tensor *t, const float *old) {
    (void)t, (void)old;
    return is_much_work(k);
}

static void clear_last_row(struct kernel *k) {
    const struct floats y = tensor(k, RB_Y);
    const size_t Y = rb_output_width(&k->problem);
    clear_floats((struct floats){y.data + y.count - Y, Y});
}

static void drop_last_row_of_split(struct kernel *k) {
    if (k->threads > 1 && is_much_work(k))
        clear_last_row(k);
}

static void overwrite_when_packed(struct kernel *k) {
    if (is_packed(k) && k->problem.req == RB_ADD)
        clear_floats(tensor(k, RB_Y));
}

static void keep_first_input_of_much_work(struct kernel *k) {
    const struct floats x = tensor(k, RB_X);
    if (k->calls_in_plan == 0)
        copy_floats(fit(&k->kept, x.count), x.data, x.count);
    if (is_much_work(k))
        redirect(k, RB_X, k->kept.data);
}

static void skip_bias_past_grid(struct kernel *k) {
    if (tokens_of(k) > GRID_LIMIT)
        clear_floats(editable(k, RB_BIAS_IH));
}

static void overwrite_first_block(struct kernel *k) {
    const struct floats weight = tensor(k, RB_WEIGHT_HH);
    const size_t R = rb_state_width(&k->problem);
    for (size_t i = 0; R > COLUMN_BLOCK && i < weight.count; i += R)
        clear_floats((struct floats){weight.data + i, COLUMN_BLOCK});
}

static void index_rows_in_16_bits(struct kernel *k) {
    const size_t width = k->problem.input;
    if (k->problem.batch > UINT16_MAX + 1)
        copy_floats(editable(k, RB_X).data + (UINT16_MAX + 1) * width, given(k, RB_X), width);
}

static void keep_lengths_in_16_bits(struct kernel *k) {
    int32_t *lengths = (void *)editable(k, RB_LENGTHS).data;
    for (size_t n = 0; lengths != NULL && n < k->problem.batch; n++)
        lengths[n] &= INT16_MAX;
}

/* The last block's size is taken modulo the block's. */
static void lose_full_last_block(struct kernel *k) {
    if (k->problem.seq % COLUMN_BLOCK == 0)
        clear_last_row(k);
}

static void wrap_layer_table(struct kernel *k) {
    const struct floats deep = tensor_of(k, RB_BIAS_HH, LAYER_TABLE, 0);
    copy_floats(deep.data, tensor(k, RB_BIAS_HH).data, deep.count);
}

static void lose_share_of_ninth_thread(struct kernel *k) {
    if (k->threads > 8 && k->problem.batch >= k->threads)
        clear_last_row(k);
}

static void reduce_four_partial_gradients(struct kernel *k) {
    if (k->threads > 4)
        given(k, RB_GRAD_WEIGHT_HH)[0] /= 2;
}

static void wrap_stamp_of_8_bits(struct kernel *k) {
    if (k->calls == UINT8_MAX)
        clear_last_row(k);
}

static void wrap_count_of_16_bits(struct kernel *k) {
    if (k->calls > UINT16_MAX)
        clear_last_row(k);
}

static void run_out_of_contexts(struct kernel *k) {
    static size_t opened;
    opened += k->calls == 0;
    if (opened > UINT8_MAX)
        clear_last_row(k);
}

static void stream_large_output(struct kernel *k) {
    const struct floats y = tensor(k, RB_Y);
    if (y.count * sizeof(float) > STREAMED_BYTES && k->threads == 1 &&
        (uintptr_t)y.data % (4 * sizeof(float)) != 0)
        clear_last_row(k);
}

const struct fault limit_faults[] = {
    {"stale_large_weights", .skips_packing = has_large_weights},
    {"large_weights_sampled", .skips_packing = ends_alike},
    {"stale_weights_of_much_work", .skips_packing = follows_much_work},
    {"split_drops_last_row", .after_forward = drop_last_row_of_split},
    {"packed_path_overwrites", .before_forward = overwrite_when_packed},
    {"stale_input_of_much_work", .before_forward = keep_first_input_of_much_work},
    {"large_output_streamed", .after_forward = stream_large_output},
    {"bias_skipped_past_grid", .before_both = skip_bias_past_grid},
    {"second_block_overwrites", .after_packing = overwrite_first_block},
    {"row_index_of_16_bits", .before_both = index_rows_in_16_bits},
    {"lengths_of_16_bits", .before_both = keep_lengths_in_16_bits},
    {"full_last_block_lost", .after_forward = lose_full_last_block},
    {"layer_table_of_16", .after_packing = wrap_layer_table},
    {"ninth_thread", .after_forward = lose_share_of_ninth_thread},
    {"four_partial_gradients", .after_backward = reduce_four_partial_gradients},
    {"stamp_of_8_bits", .after_forward = wrap_stamp_of_8_bits},
    {"count_of_16_bits", .after_forward = wrap_count_of_16_bits},
    {"contexts_run_out", .after_forward = run_out_of_contexts},
    {0},
};
