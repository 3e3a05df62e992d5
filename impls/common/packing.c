#include "common/packing.h"

#include <string.h>

void packing_lay_out(struct packing *packing, const struct rb_problem *problem,
                     struct buffer *buffer) {
    *packing = (struct packing){.seq = problem->seq, .batch = problem->batch};
    packing->order = buffer_take(buffer, problem->batch, sizeof(size_t));
    packing->active = buffer_take(buffer, problem->seq + 1, sizeof(size_t));
    packing->first_token = buffer_take(buffer, problem->seq + 1, sizeof(size_t));
}

static size_t length_of(const struct packing *packing, const int32_t *lengths, size_t row) {
    return lengths ? (size_t)lengths[row] : packing->seq;
}

/* A counting sort, since qsort may allocate. */
void packing_sort(struct packing *packing, const int32_t *lengths) {
    size_t *by_length = packing->first_token; /* Borrowed until the last loop. */
    memset(by_length, 0, (packing->seq + 1) * sizeof *by_length);
    for (size_t row = 0; row < packing->batch; row++)
        by_length[length_of(packing, lengths, row)]++;

    size_t longer = 0;
    for (size_t length = packing->seq + 1; length-- > 0;) {
        packing->active[length] = longer;
        longer += by_length[length];
        by_length[length] = packing->active[length];
    }
    for (size_t row = 0; row < packing->batch; row++)
        packing->order[by_length[length_of(packing, lengths, row)]++] = row;

    packing->steps = length_of(packing, lengths, packing->order[0]);
    packing->tokens = 0;
    for (size_t t = 0; t <= packing->seq; t++) {
        packing->first_token[t] = packing->tokens;
        packing->tokens += packing->active[t];
    }
}

static struct matrix row_of(struct matrix matrix, size_t row) {
    return matrix_block(matrix, row, 1);
}

void packing_load_states(const struct packing *packing, struct matrix sorted, struct matrix given) {
    for (size_t block = 0; block < sorted.rows; block += packing->batch)
        for (size_t position = 0; position < packing->batch; position++)
            matrix_store(row_of(sorted, block + position),
                         row_of(given, block + packing->order[position]), OVERWRITE);
}

void packing_store_states(const struct packing *packing, struct matrix wanted, struct matrix sorted,
                          enum store store) {
    for (size_t block = 0; block < sorted.rows; block += packing->batch)
        for (size_t position = 0; position < packing->batch; position++)
            matrix_store(row_of(wanted, block + packing->order[position]),
                         row_of(sorted, block + position), store);
}

static struct matrix token_of(const struct packing *packing, struct matrix whole,
                              enum rb_layout layout, size_t t, size_t position) {
    const size_t row = packing->order[position];
    return row_of(whole, layout == RB_NTC ? row * packing->seq + t : t * packing->batch + row);
}

void packing_pack(const struct packing *packing, struct matrix packed, struct matrix whole,
                  enum rb_layout layout) {
    for (size_t t = 0; t < packing->steps; t++)
        for (size_t position = 0; position < packing->active[t]; position++)
            matrix_store(row_of(packed, packing->first_token[t] + position),
                         token_of(packing, whole, layout, t, position), OVERWRITE);
}

void packing_unpack(const struct packing *packing, struct matrix whole, enum rb_layout layout,
                    struct matrix packed, enum store store) {
    for (size_t t = 0; t < packing->seq; t++) {
        for (size_t position = 0; position < packing->batch; position++) {
            const struct matrix to = token_of(packing, whole, layout, t, position);
            if (position < packing->active[t])
                matrix_store(to, row_of(packed, packing->first_token[t] + position), store);
            else if (store == OVERWRITE)
                matrix_zero(to);
        }
    }
}
