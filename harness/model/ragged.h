/* Seeded lengths. Without GLib, since the worker draws them too. */
#ifndef RB_MODEL_RAGGED_H
#define RB_MODEL_RAGGED_H

#include <assert.h>
#include <stdbool.h>

#include "base/rng.h"

enum { RB_EMPTY_ROW_ODDS = 8 };

/* A batch is padded to its longest row, so one row is full. Another is always short. */
static inline void rb_draw_ragged(int32_t *lengths, size_t seq, size_t batch, uint64_t seed) {
    assert(seq > 0 && batch > 0);
    struct rb_rng rng = rb_rng_new(seed, (uint64_t)seq << 32 | batch);
    for (size_t row = 0; row < batch; row++) {
        const bool empty = rb_rng_below(&rng, RB_EMPTY_ROW_ODDS) == 0;
        lengths[row] = empty ? 0 : (int32_t)(1 + rb_rng_below(&rng, seq));
    }
    const size_t full_row = rb_rng_below(&rng, batch);
    lengths[(full_row + 1) % batch] = (int32_t)rb_rng_below(&rng, seq);
    lengths[full_row] = (int32_t)seq;
}

#endif
