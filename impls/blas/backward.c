/* Only the gradient of h goes through the time loop. The loop leaves the gates' gradients on the
 * tape, and those of the parameters and the input follow from them in a few large products. */
#include "blas/product.h"
#include "blas/walk.h"

/* The gradient of a gate's recurrent product. Only in a GRU's last gate does it differ from that of
 * the input product. */
static struct matrix d_recurrence(const struct walk *walk, size_t gate) {
    return walk->problem->mode == RB_GRU && gate == 2 ? walk->tape->inner : walk->tape->gate[gate];
}

static void back_through_recurrence(const struct walk *walk, struct span tokens, size_t gate,
                                    struct matrix d_in, enum store store) {
    const struct matrix weight = gate_rows(walk, walk->tensors->parameter[WEIGHT_HH], gate);
    product_input_gradient(own_state(walk, d_in), matrix_rows(d_recurrence(walk, gate), tokens),
                           own_state(walk, weight), store);
}

static void back_through_projection(const struct walk *walk, struct span tokens, struct matrix dh,
                                    struct matrix d_inner) {
    const struct matrix d_projected = matrix_rows(walk->lane->d_projected, tokens);
    matrix_store(own_state(walk, d_projected), own_state(walk, dh), OVERWRITE);
    lane_wait(walk->member);
    product_input_gradient(own_units(walk, d_inner), d_projected,
                           own_units(walk, walk->tensors->parameter[WEIGHT_HR]), OVERWRITE);
}

/* Takes the member's share of dh from after the step to before it. */
static void step_backward(const struct walk *walk, struct span tokens, struct matrix dh) {
    const struct rb_problem *p = walk->problem;
    const struct matrix d_inner = matrix_top(walk->lane->d_inner, tokens.count);
    const struct matrix previous = walk->tape->previous[p->mode == RB_LSTM ? STATE_C : STATE_H];
    struct gate_block block = walk_block(walk, tokens);
    block.inner = own_units(walk, matrix_rows(walk->tape->inner, tokens)).data;
    block.previous = own_units(walk, matrix_rows(previous, tokens)).data;
    block.h = own_units(walk, p->proj != 0 ? d_inner : dh).data;
    block.d_inner = own_units(walk, d_inner).data;
    block.d_peephole = own_units(walk, walk->tensors->gradient[PEEPHOLE]).data;

    if (p->proj != 0)
        back_through_projection(walk, tokens, dh, d_inner);
    switch (p->mode) {
    case RB_RNN_TANH:
        gates_apply(TANH_BACKWARD, &block);
        break;
    case RB_RNN_RELU:
        gates_apply(RELU_BACKWARD, &block);
        break;
    case RB_LSTM:
        gates_apply(p->peephole ? PEEPHOLE_BACKWARD : LSTM_BACKWARD, &block);
        break;
    case RB_GRU:
        gates_apply(GRU_BACKWARD, &block);
        break;
    case RB_GRU_CLASSIC:
        gates_apply(CLASSIC_UPDATE_BACKWARD, &block);
        lane_wait(walk->member);
        back_through_recurrence(walk, tokens, 2, d_inner, OVERWRITE);
        gates_apply(CLASSIC_RESET_BACKWARD, &block);
        break;
    }
    lane_wait(walk->member);
    /* A GRU's kernels have left in dh what passes by the gates. */
    for (size_t gate = 0; gate < (p->mode == RB_GRU_CLASSIC ? 2 : rb_gates(p)); gate++)
        back_through_recurrence(walk, tokens, gate, dh,
                                gate == 0 && !is_gru(p) ? OVERWRITE : ACCUMULATE);
}

static void store_bias_gradients(const struct walk *walk, size_t gate, struct matrix da,
                                 struct matrix du) {
    const struct matrix *gradient = walk->tensors->gradient;
    const struct matrix d_ih = own_units(walk, matrix_block(gradient[BIAS_IH], gate, 1));
    const struct matrix d_hh = own_units(walk, matrix_block(gradient[BIAS_HH], gate, 1));
    const enum store store = output_store(walk->problem);
    gates_sum_rows(d_ih, da, store);
    if (du.data == da.data && store == OVERWRITE)
        matrix_store(d_hh, d_ih, OVERWRITE);
    else
        gates_sum_rows(d_hh, du, store);
}

static void store_parameter_gradients(const struct walk *walk, struct matrix input) {
    const struct rb_problem *p = walk->problem;
    const struct tape *tape = walk->tape;
    const struct matrix *gradient = walk->tensors->gradient;
    const enum store store = output_store(p);
    const size_t tokens = input.rows;
    for (size_t gate = 0; gate < rb_gates(p); gate++) {
        const struct matrix da = own_units(walk, matrix_top(tape->gate[gate], tokens));
        const struct matrix du = own_units(walk, matrix_top(d_recurrence(walk, gate), tokens));
        const struct matrix h =
            p->mode == RB_GRU_CLASSIC && gate == 2 ? tape->inner : tape->previous[STATE_H];
        product_weight_gradient(own_gate_rows(walk, gradient[WEIGHT_IH], gate), da, input, store);
        product_weight_gradient(own_gate_rows(walk, gradient[WEIGHT_HH], gate), du,
                                matrix_top(h, tokens), store);
        if (p->bias)
            store_bias_gradients(walk, gate, da, du);
    }
    if (p->proj != 0) {
        product_weight_gradient(own_units(walk, gradient[WEIGHT_HR]),
                                matrix_top(walk->lane->d_projected, tokens),
                                own_units(walk, matrix_top(tape->inner, tokens)), store);
        lane_wait(walk->member); /* The lane's next walk overwrites d_projected. */
    }
}

static void walk_backward(const struct walk *walk, struct matrix d_output) {
    const struct matrix dh = walk->lane->h[0];
    walk_load_states(walk, dh, walk->network->tensors.d_final);
    if (output_store(walk->problem) == OVERWRITE)
        matrix_zero(own_units(walk, walk->tensors->gradient[PEEPHOLE]));
    for (size_t step = walk->packing->steps; step-- > 0;) {
        const struct span tokens = packing_step(walk->packing, walk_time(walk, step));
        const struct matrix active = matrix_top(dh, tokens.count);
        matrix_store(own_state(walk, active), own_state(walk, matrix_rows(d_output, tokens)),
                     ACCUMULATE);
        step_backward(walk, tokens, active);
    }
    walk_store_states(walk, walk->network->tensors.d_initial, dh);
}

/* The team divides the longer side of the gradient, so that each member repacks only the smaller
 * of the two factors whole. */
static void store_input_gradient(const struct network *network, const struct member *member,
                                 size_t layer) {
    const struct rb_problem *p = &network->problem;
    const size_t tokens = network->packing.tokens, width = rb_input_width(p, layer);
    const struct span rows = tokens > width ? team_share(member, tokens) : (struct span){0, tokens};
    const struct span columns =
        tokens > width ? (struct span){0, width} : team_share(member, width);
    const struct matrix d_input =
        matrix_columns(matrix_rows(network->d_sequences[layer], rows), columns);
    enum store store = layer == 0 && !p->lengths ? output_store(p) : OVERWRITE;
    for (size_t direction = 0; direction < rb_directions(p); direction++) {
        const struct walk walk = walk_of(network, member, layer, direction);
        for (size_t gate = 0; gate < rb_gates(p); gate++) {
            const struct matrix weight = gate_rows(&walk, walk.tensors->parameter[WEIGHT_IH], gate);
            product_input_gradient(d_input, matrix_rows(walk.tape->gate[gate], rows),
                                   matrix_columns(weight, columns), store);
            store = ACCUMULATE;
        }
    }
}

static void layers_backward(const void *argument, const struct member *member) {
    const struct network *network = argument;
    const struct rb_problem *p = &network->problem;
    for (size_t layer = p->layers; layer-- > 0;) {
        for (size_t direction = member->lane; direction < rb_directions(p);
             direction += member->lanes) {
            const struct walk walk = walk_of(network, member, layer, direction);
            walk_backward(&walk, matrix_columns(network->d_sequences[layer + 1],
                                                output_columns(p, direction)));
            store_parameter_gradients(
                &walk, matrix_top(network->sequences[layer], network->packing.tokens));
        }
        team_wait(member);
        store_input_gradient(network, member, layer);
        if (layer > 0)
            team_wait(member);
    }
}

void network_backward(struct network *network) {
    const struct rb_problem *p = &network->problem;
    const struct tensors *tensors = &network->tensors;
    if (p->lengths) {
        packing_pack(&network->packing, network->d_sequences[p->layers], tensors->dy);
    } else {
        network->sequences[0] = tensors->x;
        network->d_sequences[0] = tensors->dx;
        network->d_sequences[p->layers] = tensors->dy;
    }
    team_run(p, network->team_size, layers_backward, network);
    if (p->lengths)
        packing_unpack(&network->packing, tensors->dx, network->d_sequences[0], output_store(p));
}
