/* The kinds of cell that `mode` names, one row each. */
#ifndef RB_MODEL_CELLS_H
#define RB_MODEL_CELLS_H

#include <rnnbench.h>

/* Cells of one family share their gates, and their step in the oracle. */
enum rb_family { RB_FAMILY_RNN, RB_FAMILY_LSTM, RB_FAMILY_GRU };

struct rb_cell_kind {
    const char *spellings; /* With spaces between, the proper one first. */
    uint64_t feature;
    enum rb_family family;
    bool relu;         /* RNN: in place of tanh. */
    bool resets_state; /* GRU: r scales h before the product, rather than the product. */
    bool attends;      /* GRU: the attention scales z. */
};

/* Modes count from 0. */
size_t rb_mode_count(void);
const struct rb_cell_kind *rb_cell_kind(enum rb_mode mode);
/* The feature bits of all modes. */
uint64_t rb_mode_features(void);

static inline bool rb_is_lstm(const struct rb_problem *problem) {
    return rb_cell_kind(problem->mode)->family == RB_FAMILY_LSTM;
}

#endif
