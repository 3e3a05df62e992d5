/* The kinds of cell that `mode` names. Each is described once, in cells.c, and all that the
 * harness knows of it follows from that. */
#ifndef RB_MODEL_CELLS_H
#define RB_MODEL_CELLS_H

#include "model/graph.h"

struct rb_cell_kind {
    const char *spellings; /* Separated by spaces, with the canonical one first. */
    uint64_t feature;
    void (*describe)(rb_graph *graph, const struct rb_problem *problem);
};

/* Modes count from 0. */
size_t rb_mode_count(void);
const struct rb_cell_kind *rb_cell_kind(enum rb_mode mode);
/* The feature bits of all modes. */
uint64_t rb_mode_features(void);

/* One step of the problem's cell, with its options. */
rb_graph rb_cell_graph(const struct rb_problem *problem);

/* Which tensors and options a mode's graph uses. */
struct rb_cell_traits {
    bool has_cell_state, attends;
    bool takes_projection, takes_peepholes;
    bool takes_activation, takes_gate_activation, takes_cell_clip;
};

const struct rb_cell_traits *rb_cell_traits(enum rb_mode mode);

/* Whether it has a ReLU, which lets large values through and can be dead. */
bool rb_has_relu(const rb_graph *graph);

#endif
