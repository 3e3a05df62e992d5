/* Flips bits of the inputs, and redraws the lengths, between timed calls. */
#include "worker/variation.h"

#include <limits.h>

#include "model/ragged.h"

/* Tiny cases have few lengths to choose from, or none. */
enum { MOST_DRAWS = 16 };

/* Changes an element slightly. A zero changes its sign instead, or it would become subnormal. */
static void nudge(unsigned char *element, const struct rb_binding *binding) {
    uint32_t bits = 0;
    for (size_t i = 0; i < binding->element_bytes; i++)
        bits |= (uint32_t)element[i] << CHAR_BIT * i;
    const bool is_zero = (bits & ~(binding->sign_mask | binding->nudge_mask)) == 0;
    bits ^= is_zero ? binding->sign_mask : binding->nudge_mask;
    for (size_t i = 0; i < binding->element_bytes; i++)
        element[i] = (unsigned char)(bits >> CHAR_BIT * i);
}

/* Bit k changes unit k of every vector. In a tensor with fewer units the index wraps around, and
 * each wrap skips one more vector, so that a high bit never just undoes a low one. */
static void nudge_for_bit(unsigned char *elements, const struct rb_binding *binding, size_t bit) {
    const size_t *dims = binding->tensor.dims, *strides = binding->tensor.strides;
    const size_t unit = bit % dims[2], spared = bit / dims[2];
    for (size_t outer = 0; outer < dims[0]; outer++)
        for (size_t row = 0; row < dims[1]; row++)
            if (outer * dims[1] + row >= spared)
                nudge(elements +
                          (outer * strides[0] + row * strides[1] + unit) * binding->element_bytes,
                      binding);
}

void rb_nudge_inputs(const struct rb_tensors *tensors, uint32_t pattern) {
    for (size_t i = 0; i < tensors->count; i++) {
        const struct rb_binding *binding = &tensors->bindings[i];
        for (size_t bit = 0; binding->sign_mask != 0 && (uint64_t)pattern >> bit != 0; bit++)
            if (pattern >> bit & 1)
                nudge_for_bit((unsigned char *)tensors->writable + binding->offset, binding, bit);
    }
}

static int32_t *lengths_of(const struct rb_tensors *tensors) {
    size_t i = 0;
    while (tensors->bindings[i].tensor.role != RB_LENGTHS)
        i++;
    return (int32_t *)(tensors->writable + tensors->bindings[i].offset);
}

static uint64_t digest_of(const int32_t *lengths, size_t batch) {
    uint64_t digest = 0;
    for (size_t row = 0; row < batch; row++)
        digest = rb_rng_new(digest, (uint64_t)lengths[row]).state;
    return digest;
}

uint64_t rb_redraw_lengths(const struct rb_context *context, uint64_t seed) {
    const size_t seq = context->problem.seq, batch = context->problem.batch;
    int32_t *lengths = lengths_of(&context->tensors);
    const uint64_t before = digest_of(lengths, batch);
    struct rb_rng rng = rb_rng_new(seed, 0);
    for (int draw = 0; draw < MOST_DRAWS && digest_of(lengths, batch) == before; draw++) {
        if (batch > 1)
            rb_draw_ragged(lengths, seq, batch, rb_rng_next(&rng));
        else /* A ragged batch always has a full row. */
            lengths[0] = (int32_t)(1 + rb_rng_below(&rng, seq));
    }
    uint64_t tokens = 0;
    for (size_t row = 0; row < batch; row++)
        tokens += (uint64_t)lengths[row];
    return tokens;
}
