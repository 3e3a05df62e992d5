/* Parameters converted to the layouts that primitives ask for. A copy outlives its plan if the next
 * one asks for the same, and is converted again only when the weights' version changes. */
#ifndef ONEDNN_WEIGHTS_H
#define ONEDNN_WEIGHTS_H

#include "onednn/primitive.h"
#include "onednn/shape.h"

struct converted {
    struct converted *next;
    struct stack stack;
    enum slot slot;
    enum phase phase;
    enum rb_mode mode;
    bool from_zeros; /* The bias of a problem that has none. */
    layout *layout;
    struct buffer buffer; /* Empty until the first conversion. */
    uint64_t version;     /* 0 while it holds none. */
    bool claimed;
};

struct weights {
    /* The copies of the stack that starts at each cell, so that a claim searches only those. */
    struct converted **of_cell;
    size_t cells;
};

/* Finds or adds the copy of a stack's slot in this layout. */
dnnl_status_t weights_claim(struct weights *weights, const struct rb_problem *problem,
                            const struct stack *stack, enum slot slot, enum phase phase,
                            const layout *wanted, const struct converted **copy);

void weights_release_claims(struct weights *weights);
void weights_drop_unclaimed(struct weights *weights);
void weights_free(struct weights *weights);

/* Converts every copy that does not hold this version. */
dnnl_status_t weights_update(struct weights *weights, struct device *device,
                             const struct rb_problem *problem, const struct cell_tensors *cells,
                             uint64_t version);

size_t weights_bytes(const struct weights *weights);

#endif
