/* The usual slips in glue code, each as an edit of the oracle's network, of its inputs, or of where
 * its outputs go. */
#ifndef RB_JUDGE_SLIPS_H
#define RB_JUDGE_SLIPS_H

#include <glib.h>

#include "model/graph.h"
#include "model/roles.h"

enum { RB_MOST_GATES = 4 };

enum rb_transposition {
    RB_AS_GIVEN,
    RB_READ_TRANSPOSED,   /* The kernel takes [G*H][I] for [I][G*H]. */
    RB_COPIED_TRANSPOSED, /* The glue makes [I][G*H] for a kernel that wants [G*H][I]. */
    RB_GATES_TRANSPOSED,  /* The kernel takes each gate's [H][I] for [I][H]. */
};

/* A bias that the kernel uses, as multiples of the two that it was given. */
struct rb_bias_mix {
    float ih, hh;
};

struct rb_slip {
    const char *words; /* "it loses b_hh". Interned. */
    rb_graph graph;

    enum rb_transposition transposition;
    bool transposes[RB_ROLE_COUNT];
    size_t
        stored[RB_MOST_GATES]; /* The library's order of gates, which a transposition mixes up. */
    struct rb_bias_mix bias_ih, bias_hh;
    float keeping_bias; /* Added to that of the gate that keeps the state. */

    bool ignores[RB_MOST_STATES];
    bool swaps_initial_states, swaps_final_states;

    bool turns[2];           /* That direction walks the other way. */
    bool x_axes, y_axes;     /* It takes the steps for the rows, and the rows for the steps. */
    bool swaps_halves;       /* Of a bidirectional y. */
    bool keeps_walked_order; /* The reverse walk's outputs are not turned round again. */
};

/* The slip that changes nothing. */
struct rb_slip rb_no_slip(const struct rb_problem *problem);

enum rb_slip_scope {
    RB_ANY_SLIP,
    /* For a variation of a case whose values were right: only what takes other data or another
     * layout to show. On extreme data, other faults can give the same values as the rest do. */
    RB_HIDDEN_SLIP,
};

/* struct rb_slip: those that can happen on the problem, single ones first. `largest_cell` is the
 * largest final c that the kernel gave, or 0. */
GArray *rb_usual_slips(const struct rb_problem *problem, enum rb_slip_scope scope,
                       float largest_cell);

#endif
