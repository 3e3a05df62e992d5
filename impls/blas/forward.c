#include "blas/product.h"
#include "blas/walk.h"

static void sum_biases(const struct walk *walk, struct matrix sums) {
    const struct matrix ih = own_units(walk, walk->tensors->parameter[BIAS_IH]);
    const struct matrix hh = own_units(walk, walk->tensors->parameter[BIAS_HH]);
    const bool apart = base_mode(walk->problem) == RB_GRU;
    const size_t gates = rb_gates(walk->problem);
    matrix_store(matrix_top(sums, gates), ih, OVERWRITE);
    matrix_store(matrix_top(sums, apart ? 2 : gates), hh, ACCUMULATE);
    if (apart)
        matrix_store(matrix_block(sums, 3, 1), matrix_block(hh, 2, 1), OVERWRITE);
}

static struct matrix recurrent_weight(const struct walk *walk, size_t gate) {
    return own_gate_rows(walk, walk->tensors->parameter[WEIGHT_HH], gate);
}

/* What a matrix is about to multiply gets the precision of the problem's type. */
static void round_to_type(const struct network *network, struct matrix values) {
    const struct format *format = data_format(&network->tensors);
    if (format)
        matrix_round(values, format);
}

/* Computes the member's share of next_h. */
static void step_forward(const struct walk *walk, struct gate_block *block, size_t t,
                         struct matrix h, struct matrix next_h) {
    const struct rb_problem *p = walk->problem;
    const struct matrix inner =
        p->pass == RB_TRAIN
            ? at_step(walk, walk->tape->inner, t)
            : matrix_rows(walk->tape->inner, (struct span){walk->rows.first, h.rows});
    walk_point_block(walk, block, t);
    block->inner = own_units(walk, inner);
    block->previous = own_state(walk, h);
    block->h = p->proj != 0 ? block->inner : own_state(walk, next_h);

    for (size_t gate = 0; gate < (is_gru(p) ? 2 : rb_gates(p)); gate++)
        product_forward(block->gate[gate], h, recurrent_weight(walk, gate), ACCUMULATE);
    switch (p->mode) {
    case RB_RNN_TANH:
        walk->gates->apply(TANH_FORWARD, block);
        break;
    case RB_RNN_RELU:
        walk->gates->apply(RELU_FORWARD, block);
        break;
    case RB_LSTM:
        walk->gates->apply(p->peephole ? PEEPHOLE_FORWARD : LSTM_FORWARD, block);
        break;
    case RB_GRU:
    case RB_AUGRU:
        product_forward(block->inner, h, recurrent_weight(walk, 2), OVERWRITE);
        walk->gates->apply(GRU_FORWARD, block);
        break;
    case RB_GRU_CLASSIC:
    case RB_AUGRU_CLASSIC:
        walk->gates->apply(CLASSIC_RESET_FORWARD, block);
        round_to_type(walk->network, block->inner);
        step_wait(walk);
        product_forward(block->gate[2], inner, recurrent_weight(walk, 2), ACCUMULATE);
        walk->gates->apply(CLASSIC_UPDATE_FORWARD, block);
        break;
    default: /* It claims no other. */
        break;
    }
    if (p->proj != 0) {
        round_to_type(walk->network, block->inner);
        step_wait(walk);
        product_forward(own_state(walk, next_h), inner,
                        matrix_rows(walk->tensors->parameter[WEIGHT_HR], walk->state), OVERWRITE);
    }
    round_to_type(walk->network, own_state(walk, next_h));
}

static void record_states(const struct walk *walk, size_t t, struct matrix h) {
    const struct matrix *previous = walk->tape->previous;
    matrix_store(own_state(walk, at_step(walk, previous[STATE_H], t)), own_state(walk, h),
                 OVERWRITE);
    matrix_store(own_units(walk, at_step(walk, previous[STATE_C], t)),
                 own_units(walk, walk->subteam.c), OVERWRITE);
}

static void copy_own_rows(const struct walk *walk, struct matrix to, struct matrix from,
                          struct span rows) {
    matrix_store(own_state(walk, matrix_rows(to, rows)), own_state(walk, matrix_rows(from, rows)),
                 OVERWRITE);
}

static size_t rows_in_step(const struct walk *walk, size_t step) {
    return step < walk->packing->steps ? step_tokens(walk, walk_time(walk, step)).count : 0;
}

/* A step writes h' in the output, and the next one reads it there. Only when rows join, in a
 * reverse walk, is it copied on top of their initial states. Rows that end leave theirs in h[0]. */
static void steps_forward(const struct walk *walk, struct matrix output) {
    const struct matrix *h = walk->subteam.h;
    struct gate_block block = walk_block(walk);
    struct matrix now = matrix_top(h[0], rows_in_step(walk, 0));
    for (size_t step = 0; step < walk->packing->steps; step++) {
        const size_t t = walk_time(walk, step), next_rows = rows_in_step(walk, step + 1);
        struct matrix next = at_step(walk, output, t);
        if (walk->problem->pass == RB_TRAIN)
            record_states(walk, t, now);
        step_forward(walk, &block, t, now, next);
        if (next_rows > now.rows) {
            copy_own_rows(walk, h[(step + 1) % 2], next, (struct span){0, now.rows});
            next = h[(step + 1) % 2];
        }
        step_wait(walk);
        if (next_rows < now.rows)
            copy_own_rows(walk, h[0], next, (struct span){next_rows, now.rows - next_rows});
        now = matrix_top(next, next_rows);
    }
}

static void multiply_input(const struct walk *steps, struct matrix input) {
    const struct span tokens = steps->divides_batch ? subteam_rows(steps->member, input.rows)
                                                    : (struct span){0, input.rows};
    for (size_t gate = 0; gate < rb_gates(steps->problem); gate++)
        product_forward(own_units(steps, matrix_rows(steps->tape->gate[gate], tokens)),
                        matrix_rows(input, tokens),
                        own_gate_rows(steps, steps->tensors->parameter[WEIGHT_IH], gate),
                        OVERWRITE);
}

static void walk_forward(const struct walk *walk, struct matrix input, struct matrix output) {
    const struct matrix *h = walk->subteam.h;
    const struct walk steps = walk_for_steps(walk);
    sum_biases(walk, own_units(walk, walk->subteam.bias));
    walk_load_states(walk, h[0], walk->network->tensors.initial);
    if (walk->reverse && walk->problem->lengths)
        matrix_store(own_state(walk, h[1]), own_state(walk, h[0]), OVERWRITE);
    multiply_input(&steps, input);
    subteam_wait(walk->member);
    steps_forward(&steps, output);
    if (steps.divides_batch)
        subteam_wait(walk->member);
    walk_store_states(walk, walk->network->tensors.final, h[0]);
}

static void layers_forward(const void *argument, const struct member *member) {
    const struct network *network = argument;
    const struct rb_problem *p = &network->problem;
    const size_t tokens = network->packing.tokens;
    const bool summed = p->direction == RB_BI_SUM;
    for (size_t layer = 0; layer < p->layers; layer++) {
        const struct matrix output = network->sequences[layer + 1];
        if (layer > 0)
            team_wait(member);
        for (size_t direction = member->subteam; direction < rb_directions(p);
             direction += member->subteams) {
            const struct walk walk = walk_of(network, member, layer, direction);
            walk_forward(&walk, matrix_top(network->sequences[layer], tokens),
                         summed && direction == 1
                             ? network->reverse_output
                             : matrix_columns(output, output_columns(p, direction)));
        }
        if (summed) {
            const struct span share = team_share(member, tokens);
            team_wait(member);
            matrix_store(matrix_rows(output, share), matrix_rows(network->reverse_output, share),
                         ACCUMULATE);
            round_to_type(network, matrix_rows(output, share));
        }
    }
}

void network_forward(struct network *network) {
    const struct rb_problem *p = &network->problem;
    const struct tensors *tensors = &network->tensors;
    struct matrix *input = &network->sequences[0], *output = &network->sequences[p->layers];
    if (p->lengths) {
        packing_sort(&network->packing, tensors->lengths);
        packing_pack(&network->packing, *input, tensors->x, p->layout);
        if (has_attention(p))
            packing_pack(&network->packing, network->attention, tensors->attention, RB_TNC);
    } else if (network_copies_inputs(network)) {
        matrix_store(*input, tensors->x, OVERWRITE);
        matrix_store(network->attention, tensors->attention, OVERWRITE);
    }
    network_attach_inputs(network);
    if (!network_copies_output(network))
        *output = tensors->y;
    network->granted = team_run(p, network->team_size, layers_forward, network);
    if (p->lengths)
        packing_unpack(&network->packing, tensors->y, p->layout, *output, output_store(p));
    else if (network_copies_output(network))
        matrix_store(tensors->y, *output, output_store(p));
}
