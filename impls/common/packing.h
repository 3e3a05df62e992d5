/* A ragged batch without its padding.
 *
 * Rows are sorted longest first, so the rows still active at any step are the first ones. A packed
 * sequence holds the active rows of step 0, then those of step 1, and so on; each is a token. With
 * full lengths that is the caller's own order, unless that is batch-first. */
#ifndef COMMON_PACKING_H
#define COMMON_PACKING_H

#include "common/buffer.h"

#include <rnnbench.h>

struct packing {
    size_t seq, batch;
    size_t steps, tokens; /* The longest length, and the sum of all. */
    size_t *order;        /* [batch]: the caller's row at each sorted position */
    size_t *active;       /* [seq + 1]: how many rows are longer than t */
    size_t *first_token;  /* [seq + 1] */
};

void packing_lay_out(struct packing *packing, const struct rb_problem *problem,
                     struct buffer *buffer);

/* NULL means full lengths. */
void packing_sort(struct packing *packing, const int32_t *lengths);

static inline struct span packing_step(const struct packing *packing, size_t t) {
    return (struct span){packing->first_token[t], packing->active[t]};
}

/* Between the caller's order and the sorted one, for one or more blocks of `batch` rows. */
void packing_load_states(const struct packing *packing, struct matrix sorted, struct matrix given);
void packing_store_states(const struct packing *packing, struct matrix wanted, struct matrix sorted,
                          enum store store);

/* Between a sequence of all T*N tokens and a packed one. Padding is never read, and OVERWRITE
 * zeroes it. */
void packing_pack(const struct packing *packing, struct matrix packed, struct matrix whole,
                  enum rb_layout layout);
void packing_unpack(const struct packing *packing, struct matrix whole, enum rb_layout layout,
                    struct matrix packed, enum store store);

#endif
