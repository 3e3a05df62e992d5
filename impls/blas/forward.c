#include "blas/product.h"
#include "blas/walk.h"

static const float *own_bias(const struct walk *walk, enum parameter which) {
    const struct matrix bias = walk->tensors->parameter[which];
    return own_units(walk, bias.data ? bias : walk->network->zero_bias).data;
}

/* Adds W_hh[gate] in to the gate's input product. */
static void add_recurrence(const struct walk *walk, struct span tokens, size_t gate,
                           struct matrix in) {
    product_forward(own_units(walk, matrix_rows(walk->tape->gate[gate], tokens)), in,
                    own_gate_rows(walk, walk->tensors->parameter[WEIGHT_HH], gate), ACCUMULATE);
}

/* Computes the member's share of next_h. */
static void step_forward(const struct walk *walk, struct span tokens, struct matrix h,
                         struct matrix next_h) {
    const struct rb_problem *p = walk->problem;
    const struct matrix *parameter = walk->tensors->parameter;
    const struct matrix inner = p->pass == RB_TRAIN ? matrix_rows(walk->tape->inner, tokens)
                                                    : matrix_top(walk->tape->inner, tokens.count);
    struct gate_block block = walk_block(walk, tokens);
    block.inner = own_units(walk, inner).data;
    block.previous = own_state(walk, h).data;
    block.h = p->proj != 0 ? block.inner : own_state(walk, next_h).data;
    block.bias_ih = own_bias(walk, BIAS_IH);
    block.bias_hh = own_bias(walk, BIAS_HH);

    for (size_t gate = 0; gate < (is_gru(p) ? 2 : rb_gates(p)); gate++)
        add_recurrence(walk, tokens, gate, h);
    switch (p->mode) {
    case RB_RNN_TANH:
        gates_apply(TANH_FORWARD, &block);
        break;
    case RB_RNN_RELU:
        gates_apply(RELU_FORWARD, &block);
        break;
    case RB_LSTM:
        gates_apply(p->peephole ? PEEPHOLE_FORWARD : LSTM_FORWARD, &block);
        break;
    case RB_GRU:
        product_forward(own_units(walk, inner), h, own_gate_rows(walk, parameter[WEIGHT_HH], 2),
                        OVERWRITE);
        gates_apply(GRU_FORWARD, &block);
        break;
    case RB_GRU_CLASSIC:
        gates_apply(CLASSIC_RESET_FORWARD, &block);
        lane_wait(walk->member);
        add_recurrence(walk, tokens, 2, inner);
        gates_apply(CLASSIC_UPDATE_FORWARD, &block);
        break;
    }
    if (p->proj != 0) {
        lane_wait(walk->member);
        product_forward(own_state(walk, next_h), inner,
                        matrix_rows(parameter[WEIGHT_HR], walk->state), OVERWRITE);
    }
}

static void record_states(const struct walk *walk, struct span tokens, struct matrix h) {
    const struct matrix *previous = walk->tape->previous;
    matrix_store(own_state(walk, matrix_rows(previous[STATE_H], tokens)), own_state(walk, h),
                 OVERWRITE);
    matrix_store(own_units(walk, matrix_rows(previous[STATE_C], tokens)),
                 own_units(walk, walk->lane->c), OVERWRITE);
}

/* A row that is not active has the same state in both of the lane's h. */
static void walk_forward(const struct walk *walk, struct matrix input, struct matrix output) {
    const struct packing *packing = walk->packing;
    const struct matrix *h = walk->lane->h;
    walk_load_states(walk, h[0], walk->network->tensors.initial);
    matrix_store(own_state(walk, h[1]), own_state(walk, h[0]), OVERWRITE);
    for (size_t gate = 0; gate < rb_gates(walk->problem); gate++)
        product_forward(own_units(walk, matrix_top(walk->tape->gate[gate], input.rows)), input,
                        own_gate_rows(walk, walk->tensors->parameter[WEIGHT_IH], gate), OVERWRITE);
    lane_wait(walk->member);

    for (size_t step = 0; step < packing->steps; step++) {
        const size_t t = walk_time(walk, step);
        const struct span tokens = packing_step(packing, t);
        const struct matrix now = matrix_top(h[step % 2], tokens.count);
        const struct matrix next = matrix_top(h[(step + 1) % 2], tokens.count);
        if (walk->problem->pass == RB_TRAIN)
            record_states(walk, tokens, now);
        step_forward(walk, tokens, now, next);
        matrix_store(own_state(walk, matrix_rows(output, tokens)), own_state(walk, next),
                     OVERWRITE);
        lane_wait(walk->member);
        if (!walk->reverse) {
            const struct span ended = {packing->active[t + 1],
                                       tokens.count - packing->active[t + 1]};
            matrix_store(own_state(walk, matrix_rows(now, ended)),
                         own_state(walk, matrix_rows(next, ended)), OVERWRITE);
        }
    }
    walk_store_states(walk, walk->network->tensors.final, h[packing->steps % 2]);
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
        for (size_t direction = member->lane; direction < rb_directions(p);
             direction += member->lanes) {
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
        }
    }
}

void network_forward(struct network *network) {
    const struct rb_problem *p = &network->problem;
    const struct tensors *tensors = &network->tensors;
    struct matrix *input = &network->sequences[0], *output = &network->sequences[p->layers];
    if (p->lengths) {
        packing_sort(&network->packing, tensors->lengths);
        packing_pack(&network->packing, *input, tensors->x);
    } else {
        *input = tensors->x;
    }
    if (!network_stages_output(network))
        *output = tensors->y;
    team_run(p, network->team_size, layers_forward, network);
    if (network_stages_output(network))
        packing_unpack(&network->packing, tensors->y, *output, output_store(p));
}
