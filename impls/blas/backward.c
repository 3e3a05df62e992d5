/* Only the gradient of h goes through the time loop. The loop leaves the gates' gradients on the
 * tape, and those of the parameters and the input follow from them in a few large products. */
#include "blas/product.h"
#include "blas/walk.h"

/* The gradient of a gate's recurrent product. Only in a GRU's last gate does it differ from that of
 * the input product. */
static struct matrix d_recurrence(const struct walk *walk, size_t gate) {
    return base_mode(walk->problem) == RB_GRU && gate == 2 ? walk->tape->inner
                                                           : walk->tape->gate[gate];
}

static void back_through_recurrence(const struct walk *walk, size_t t, size_t gate,
                                    struct matrix d_in, enum store store) {
    const struct matrix weight = gate_rows(walk, walk->tensors->parameter[WEIGHT_HH], gate);
    product_input_gradient(own_state(walk, d_in), at_step(walk, d_recurrence(walk, gate), t),
                           own_state(walk, weight), store);
}

static void back_through_projection(const struct walk *walk, size_t t, struct matrix dh,
                                    struct matrix d_inner) {
    const struct matrix d_projected = at_step(walk, walk->subteam.d_projected, t);
    matrix_store(own_state(walk, d_projected), own_state(walk, dh), OVERWRITE);
    step_wait(walk);
    product_input_gradient(own_units(walk, d_inner), d_projected,
                           own_units(walk, walk->tensors->parameter[WEIGHT_HR]), OVERWRITE);
}

/* Takes the member's share of dh from after the step to before it. */
static void step_backward(const struct walk *walk, struct gate_block *block, size_t t,
                          struct matrix dh) {
    const struct rb_problem *p = walk->problem;
    const struct matrix d_inner = matrix_top(walk->subteam.d_inner, dh.rows);
    const struct matrix previous = walk->tape->previous[p->mode == RB_LSTM ? STATE_C : STATE_H];
    walk_point_block(walk, block, t);
    block->inner = own_units(walk, at_step(walk, walk->tape->inner, t));
    block->previous = own_units(walk, at_step(walk, previous, t));
    block->h = own_units(walk, p->proj != 0 ? d_inner : dh);
    block->d_inner = own_units(walk, d_inner);

    if (p->proj != 0)
        back_through_projection(walk, t, dh, d_inner);
    if (has_attention(p)) {
        const struct matrix sums = matrix_block(walk->network->d_attention, walk->member->rank, 1);
        block->d_attention = matrix_at(sums, 0, step_tokens(walk, t).first);
        walk->gates->apply(ATTENTION_BACKWARD, block);
    }
    switch (p->mode) {
    case RB_RNN_TANH:
        walk->gates->apply(TANH_BACKWARD, block);
        break;
    case RB_RNN_RELU:
        walk->gates->apply(RELU_BACKWARD, block);
        break;
    case RB_LSTM:
        walk->gates->apply(p->peephole ? PEEPHOLE_BACKWARD : LSTM_BACKWARD, block);
        break;
    case RB_GRU:
    case RB_AUGRU:
        walk->gates->apply(GRU_BACKWARD, block);
        break;
    case RB_GRU_CLASSIC:
    case RB_AUGRU_CLASSIC:
        walk->gates->apply(CLASSIC_UPDATE_BACKWARD, block);
        step_wait(walk);
        back_through_recurrence(walk, t, 2, d_inner, OVERWRITE);
        walk->gates->apply(CLASSIC_RESET_BACKWARD, block);
        break;
    default: /* It claims no other. */
        break;
    }
    step_wait(walk);
    /* A GRU's kernels have left in dh what passes by the gates. */
    for (size_t gate = 0; gate < (base_mode(p) == RB_GRU_CLASSIC ? 2 : rb_gates(p)); gate++)
        back_through_recurrence(walk, t, gate, dh,
                                gate == 0 && !is_gru(p) ? OVERWRITE : ACCUMULATE);
}

static void sum_rows(const struct walk *walk, struct matrix total, struct matrix terms,
                     enum store store) {
    /* Partial sums keep the rounding error of many thousands of rows small. */
    enum { ROWS_AT_ONCE = 64 };
    if (store == OVERWRITE)
        matrix_zero(total);
    for (size_t top = 0; top < terms.rows; top += ROWS_AT_ONCE) {
        const size_t rest = terms.rows - top;
        const struct span rows = {top, rest < ROWS_AT_ONCE ? rest : ROWS_AT_ONCE};
        walk->gates->add_rows(total, matrix_rows(terms, rows));
    }
}

static void store_bias_gradients(const struct walk *walk, size_t gate, struct matrix da,
                                 struct matrix du) {
    const struct matrix *gradient = walk->tensors->gradient;
    const struct matrix d_ih = own_units(walk, matrix_block(gradient[BIAS_IH], gate, 1));
    const struct matrix d_hh = own_units(walk, matrix_block(gradient[BIAS_HH], gate, 1));
    const enum store store = output_store(walk->problem);
    sum_rows(walk, d_ih, da, store);
    if (du.data == da.data && store == OVERWRITE)
        matrix_store(d_hh, d_ih, OVERWRITE);
    else
        sum_rows(walk, d_hh, du, store);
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
            base_mode(p) == RB_GRU_CLASSIC && gate == 2 ? tape->inner : tape->previous[STATE_H];
        product_weight_gradient(own_gate_rows(walk, gradient[WEIGHT_IH], gate), da, input, store);
        product_weight_gradient(own_gate_rows(walk, gradient[WEIGHT_HH], gate), du,
                                matrix_top(h, tokens), store);
        if (p->bias)
            store_bias_gradients(walk, gate, da, du);
    }
    if (p->proj != 0) {
        product_weight_gradient(own_units(walk, gradient[WEIGHT_HR]),
                                matrix_top(walk->subteam.d_projected, tokens),
                                own_units(walk, matrix_top(tape->inner, tokens)), store);
        subteam_wait(walk->member); /* The subteam's next walk overwrites d_projected. */
    }
}

static void steps_backward(const struct walk *walk, struct matrix d_output) {
    struct gate_block block = walk_block(walk);
    block.d_peephole = own_units(walk, walk->tensors->gradient[PEEPHOLE]);
    if (output_store(walk->problem) == OVERWRITE)
        matrix_zero(block.d_peephole);
    for (size_t step = walk->packing->steps; step-- > 0;) {
        const size_t t = walk_time(walk, step);
        const struct matrix dh = matrix_top(walk->subteam.h[0], step_tokens(walk, t).count);
        matrix_store(own_state(walk, dh), own_state(walk, at_step(walk, d_output, t)), ACCUMULATE);
        step_backward(walk, &block, t, dh);
    }
}

static void walk_backward(const struct walk *walk, struct matrix d_output) {
    const struct walk steps = walk_for_steps(walk);
    walk_load_states(walk, walk->subteam.h[0], walk->network->tensors.d_final);
    if (steps.divides_batch)
        subteam_wait(walk->member);
    steps_backward(&steps, d_output);
    if (steps.divides_batch)
        subteam_wait(walk->member);
    walk_store_states(walk, walk->network->tensors.d_initial, walk->subteam.h[0]);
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
        for (size_t direction = member->subteam; direction < rb_directions(p);
             direction += member->subteams) {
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

static void store_attention_gradient(const struct network *network) {
    const struct matrix sums = network->d_attention, total = matrix_top(sums, 1);
    for (size_t rank = 1; rank < sums.rows; rank++)
        matrix_store(total, matrix_block(sums, rank, 1), ACCUMULATE);
    packing_unpack(&network->packing, network->tensors.d_attention, RB_TNC,
                   matrix_of(total.data, total.columns, 1, NULL), output_store(&network->problem));
}

void network_backward(struct network *network) {
    const struct rb_problem *p = &network->problem;
    const struct tensors *tensors = &network->tensors;
    if (p->lengths) {
        packing_pack(&network->packing, network->d_sequences[p->layers], tensors->dy, p->layout);
    } else {
        network->d_sequences[0] = tensors->dx;
        network->d_sequences[p->layers] = tensors->dy;
    }
    network_attach_inputs(network);
    matrix_zero(network->d_attention);
    network->granted = team_run(p, network->team_size, layers_backward, network);
    if (p->lengths)
        packing_unpack(&network->packing, tensors->dx, p->layout, network->d_sequences[0],
                       output_store(p));
    if (has_attention(p))
        store_attention_gradient(network);
}
