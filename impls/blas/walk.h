/* One member's part in walking one cell through time, in either pass. */
#ifndef BLAS_WALK_H
#define BLAS_WALK_H

#include "blas/network.h"

#include <math.h>

struct walk {
    const struct network *network;
    const struct rb_problem *problem;
    const struct gates *gates;
    const struct packing *packing;
    const struct member *member;
    const struct cell_tensors *tensors;
    const struct tape *tape;
    struct subteam subteam;
    size_t cell;
    bool reverse;
    struct span units; /* The member's share of H. */
    struct span state; /* Its share of R: the same, unless there is a projection. */
    struct span rows;  /* Its share of the batch. */
    bool divides_batch;
};

static inline struct walk walk_of(const struct network *network, const struct member *member,
                                  size_t layer, size_t direction) {
    const struct rb_problem *p = &network->problem;
    const size_t cell = layer * rb_directions(p) + direction;
    return (struct walk){
        .network = network,
        .problem = p,
        .gates = network->gates,
        .packing = &network->packing,
        .member = member,
        .tensors = &network->tensors.cells[cell],
        .tape = &network->tapes[p->pass == RB_TRAIN ? cell : member->subteam],
        .subteam = network->subteams[member->subteam],
        .cell = cell,
        .reverse = walks_in_reverse(p, direction),
        .units = subteam_share(member, p->hidden),
        .state = subteam_share(member, rb_state_width(p)),
        .rows = {0, p->batch},
    };
}

/* The member's part in the time loop. If it divides the batch, the subteam must wait before and
 * after the loop. */
static inline struct walk walk_for_steps(const struct walk *whole) {
    const struct rb_problem *p = whole->problem;
    struct walk walk = *whole;
    if (!subteam_divides_batch(walk.member, p))
        return walk;
    walk.divides_batch = true;
    walk.units = (struct span){0, p->hidden};
    walk.state = (struct span){0, rb_state_width(p)};
    walk.rows = subteam_rows(walk.member, p->batch);
    walk.subteam.h[0] = matrix_rows(walk.subteam.h[0], walk.rows);
    walk.subteam.c = matrix_rows(walk.subteam.c, walk.rows);
    walk.subteam.d_inner = matrix_rows(walk.subteam.d_inner, walk.rows);
    return walk;
}

/* Waits for the units that other members compute in this step. */
static inline void step_wait(const struct walk *walk) {
    if (!walk->divides_batch)
        subteam_wait(walk->member);
}

/* The member's tokens at step t, in time-major order. */
static inline struct span step_tokens(const struct walk *walk, size_t t) {
    const struct span all = packing_step(walk->packing, t);
    return walk->divides_batch ? (struct span){all.first + walk->rows.first, walk->rows.count}
                               : all;
}

static inline size_t walk_time(const struct walk *walk, size_t step) {
    return walk->reverse ? walk->packing->steps - 1 - step : step;
}

/* The member's rows of a sequence that are active at step t. */
static inline struct matrix at_step(const struct walk *walk, struct matrix sequence, size_t t) {
    const struct rb_problem *p = walk->problem;
    if (p->layout != RB_NTC || p->lengths)
        return matrix_rows(sequence, step_tokens(walk, t));
    struct matrix rows =
        matrix_rows(sequence, (struct span){walk->rows.first * p->seq + t, walk->rows.count});
    rows.stride *= p->seq;
    return rows;
}

static inline struct matrix own_units(const struct walk *walk, struct matrix matrix) {
    return matrix_columns(matrix, walk->units);
}

static inline struct matrix own_state(const struct walk *walk, struct matrix matrix) {
    return matrix_columns(matrix, walk->state);
}

/* A gate's rows of a weight or its gradient: all of them, or the member's. */
static inline struct matrix gate_rows(const struct walk *walk, struct matrix weight, size_t gate) {
    return matrix_block(weight, gate, walk->problem->hidden);
}

static inline struct matrix own_gate_rows(const struct walk *walk, struct matrix weight,
                                          size_t gate) {
    return matrix_rows(gate_rows(walk, weight, gate), walk->units);
}

/* Between the member's share of h and c and this cell's part of the caller's states. */
static inline void walk_load_states(const struct walk *walk, struct matrix h,
                                    const struct matrix given[STATE_KINDS]) {
    const size_t batch = walk->problem->batch;
    packing_load_states(walk->packing, own_state(walk, h),
                        own_state(walk, matrix_block(given[STATE_H], walk->cell, batch)));
    packing_load_states(walk->packing, own_units(walk, walk->subteam.c),
                        own_units(walk, matrix_block(given[STATE_C], walk->cell, batch)));
}

static inline void walk_store_states(const struct walk *walk,
                                     const struct matrix wanted[STATE_KINDS], struct matrix h) {
    const size_t batch = walk->problem->batch;
    const enum store store = output_store(walk->problem);
    packing_store_states(walk->packing,
                         own_state(walk, matrix_block(wanted[STATE_H], walk->cell, batch)),
                         own_state(walk, h), store);
    packing_store_states(walk->packing,
                         own_units(walk, matrix_block(wanted[STATE_C], walk->cell, batch)),
                         own_units(walk, walk->subteam.c), store);
}

static inline struct cell_options options_of(const struct rb_problem *p) {
    static const float hard_slopes[] = {
        [RB_HARD_SIGMOID] = 1.0F / 5, [RB_HARD_SIGMOID_6] = 1.0F / 6};
    return (struct cell_options){
        .any = p->activation != RB_TANH || p->gate_activation != RB_SIGMOID || p->clip != 0 ||
               p->cell_clip != 0,
        .relu = p->activation == RB_RELU,
        .hard_slope = hard_slopes[p->gate_activation],
        .clip = p->clip != 0 ? p->clip : INFINITY,
        .cell_clip = p->cell_clip != 0 ? p->cell_clip : INFINITY,
    };
}

/* The fields that are the same in every step, and in both passes. */
static inline struct gate_block walk_block(const struct walk *walk) {
    return (struct gate_block){
        .units = walk->units.count,
        .training = walk->problem->pass == RB_TRAIN,
        .options = options_of(walk->problem),
        .bias = own_units(walk, walk->subteam.bias),
        .c = own_units(walk, walk->subteam.c),
        .peephole = own_units(walk, walk->tensors->parameter[PEEPHOLE]),
    };
}

static inline void walk_point_block(const struct walk *walk, struct gate_block *block, size_t t) {
    const struct span tokens = step_tokens(walk, t);
    block->rows = tokens.count;
    block->attention = matrix_rows(walk->network->attention, tokens).data;
    for (size_t gate = 0; gate < rb_gates(walk->problem); gate++)
        block->gate[gate] = own_units(walk, at_step(walk, walk->tape->gate[gate], t));
}

#endif
