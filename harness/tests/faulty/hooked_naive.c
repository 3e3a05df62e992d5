/* The naive plugin, with its arithmetic going through the planted fault. */
#include <math.h>

#include "kernel.h"

#define floats naive_floats
#define tanhf planted_tanhf
#define expf planted_expf
#define row_product planted_row_product
#define round_values planted_round_values
#include "naive/cell.h"

static void hooked_cell_forward(const struct cell *cell, struct step_input in, struct state now,
                                struct state next) {
    cell_forward(cell, in, now, next);
    if (cell->problem->mode == RB_LSTM)
        planted_edit_cell_state(cell->format, next.c, cell->problem->hidden);
}

#define cell_forward hooked_cell_forward
#define rnnbench_impl naive_impl
#include "naive/naive.c" /* NOLINT(bugprone-suspicious-include) */
