/* The forward and backward passes. With full lengths, RB_WRITE and both states, oneDNN works in the
 * caller's buffers and nothing is copied. */
#include "onednn/gradients.h"

static struct matrix in_use(struct matrix stand_in, struct matrix given) {
    return stand_in.data ? stand_in : given;
}

static struct matrix run_tokens(struct matrix sequence, struct run run) {
    return matrix_rows(sequence, (struct span){run.first_token, run.steps * run.rows});
}

static struct matrix group_states(const struct network *network, const struct group *group,
                                  struct matrix states, size_t rows) {
    return matrix_rows(states,
                       (struct span){group->stack.first_cell * network->problem.batch, rows});
}

static size_t direction_of(const struct network *network, const struct group *group) {
    return group->stack.first_cell % rb_directions(&network->problem);
}

/* The group's pieces in the order that forward takes them. */
static const struct piece *nth_piece(const struct network *network, const struct group *group,
                                     size_t n) {
    return &group->pieces[group->reverse ? network->run_count - 1 - n : n];
}

/* Loads the stand-ins of states that a pass reads. If packed, every run updates its rows of
 * `result`, which therefore takes them instead, and rows of length 0 pass through. */
static void load_states(const struct network *network, const struct matrix stand_in[STATE_KINDS],
                        const struct matrix result[STATE_KINDS],
                        const struct matrix given[STATE_KINDS]) {
    for (size_t kind = 0; kind < state_count(&network->problem); kind++) {
        if (works_packed(&network->problem))
            packing_load_states(&network->packing, result[kind], given[kind]);
        else
            matrix_store(stand_in[kind], given[kind], OVERWRITE);
    }
}

static dnnl_status_t deliver_states(const struct network *network,
                                    const struct matrix wanted[STATE_KINDS],
                                    const struct matrix stand_in[STATE_KINDS], enum phase phase) {
    const struct rb_problem *p = &network->problem;
    for (size_t kind = 0; kind < state_count(p) && wanted[kind].data; kind++) {
        if (works_packed(p))
            packing_store_states(&network->packing, wanted[kind], stand_in[kind], output_store(p));
        else if (p->req == RB_ADD)
            TRY(primitive_run_sum(&network->sums[phase].state[kind], &network->device,
                                  wanted[kind].data, stand_in[kind].data));
    }
    return dnnl_success;
}

static dnnl_status_t deliver_sequence(const struct network *network, struct matrix wanted,
                                      struct matrix stand_in, enum phase phase) {
    const struct rb_problem *p = &network->problem;
    if (works_packed(p))
        packing_unpack(&network->packing, wanted, p->layout, stand_in, output_store(p));
    else if (p->req == RB_ADD && p->layout == RB_PADDED)
        matrix_store(wanted, stand_in, ACCUMULATE);
    else if (p->req == RB_ADD)
        TRY(primitive_run_sum(&network->sums[phase].sequence, &network->device, wanted.data,
                              stand_in.data));
    return dnnl_success;
}

/* The buffers that both phases take. */
static void fill_buffers(void *buffers[RNN_BUFFERS], const struct network *network,
                         const struct group *group, const struct piece *piece, enum phase phase) {
    const struct stand_ins *own = &network->stand_in;
    const struct matrix output = in_use(group->own_output, network->sequences[group->level + 1]);
    buffers[SRC_LAYER] = run_tokens(network->sequences[group->level], piece->run).data;
    buffers[DST_LAYER] = run_tokens(output, piece->run).data;
    buffers[AUGRU_ATTENTION] =
        run_tokens(in_use(own->attention, network->tensors.attention), piece->run).data;
    for (size_t kind = 0; kind < state_count(&network->problem); kind++) {
        const struct matrix initial = in_use(own->initial[kind], network->tensors.initial[kind]);
        const struct matrix final = in_use(own->final[kind], network->tensors.final[kind]);
        buffers[SRC_ITER + kind] =
            in_use(piece->before[kind], group_states(network, group, initial, 0)).data;
        buffers[DST_ITER + kind] =
            in_use(piece->after[kind], group_states(network, group, final, 0)).data;
    }
    for (enum slot slot = 0; slot < SLOTS; slot++)
        if (piece->weights[phase].copy[slot])
            buffers[slot] = piece->weights[phase].copy[slot]->buffer.data;
    buffers[WORKSPACE] = piece->workspace;
    buffers[SCRATCHPAD] = network->scratchpad;
}

static void turn_in_time(const struct network *network, void *to, void *from, struct run run,
                         size_t width) {
    const struct format *format = data_format(&network->tensors);
    const struct matrix turned = matrix_of(to, run.steps, run.rows * width, format);
    const struct matrix steps = matrix_of(from, run.steps, run.rows * width, format);
    for (size_t t = 0; t < run.steps; t++)
        matrix_store(matrix_block(turned, t, 1), matrix_block(steps, run.steps - 1 - t, 1),
                     OVERWRITE);
}

/* Walks a run in reverse with a primitive that only walks forward. */
static dnnl_status_t run_turned(const struct network *network, const struct group *group,
                                const struct piece *piece, void *buffers[RNN_BUFFERS]) {
    const struct matrix *turned = network->turned;
    void *output = buffers[DST_LAYER];
    turn_in_time(network, turned[SRC_LAYER].data, buffers[SRC_LAYER], piece->run,
                 group->stack.input_width);
    turn_in_time(network, turned[AUGRU_ATTENTION].data, buffers[AUGRU_ATTENTION], piece->run, 1);
    for (enum slot slot = 0; slot < SLOTS; slot++)
        if (turned[slot].data)
            buffers[slot] = turned[slot].data;
    TRY(primitive_run(&piece->primitive[FORWARD], &network->device, buffers));
    turn_in_time(network, output, turned[DST_LAYER].data, piece->run, group->stack.output_width);
    return dnnl_success;
}

static dnnl_status_t piece_forward(const struct network *network, const struct group *group,
                                   const struct piece *piece) {
    const size_t carried = works_packed(&network->problem) ? state_count(&network->problem) : 0;
    struct matrix running[STATE_KINDS];
    void *buffers[RNN_BUFFERS] = {0};
    fill_buffers(buffers, network, group, piece, FORWARD);
    for (size_t kind = 0; kind < carried; kind++) {
        running[kind] =
            group_states(network, group, network->stand_in.final[kind], piece->run.rows);
        matrix_store(matrix_of(buffers[SRC_ITER + kind], running[kind].rows, running[kind].columns,
                               running[kind].format),
                     running[kind], OVERWRITE);
    }
    if (group->reverse && has_attention(&network->problem))
        TRY(run_turned(network, group, piece, buffers));
    else
        TRY(primitive_run(&piece->primitive[FORWARD], &network->device, buffers));
    for (size_t kind = 0; kind < carried; kind++)
        if (piece->after[kind].data)
            matrix_store(running[kind], piece->after[kind], OVERWRITE);
    return dnnl_success;
}

static dnnl_status_t group_forward(const struct network *network, const struct group *group) {
    const struct rb_problem *p = &network->problem;
    for (size_t n = 0; n < network->run_count; n++)
        TRY(piece_forward(network, group, nth_piece(network, group, n)));
    if (shares_level(network)) {
        const size_t direction = direction_of(network, group);
        const struct matrix output =
            matrix_top(network->sequences[group->level + 1], network->packing.tokens);
        matrix_store(matrix_columns(output, output_columns(p, direction)), group->own_output,
                     p->direction == RB_BI_SUM && direction == 1 ? ACCUMULATE : OVERWRITE);
    }
    return dnnl_success;
}

static void attach_ends(struct network *network) {
    const struct stand_ins *own = &network->stand_in;
    network->sequences[0] = in_use(own->x, network->tensors.x);
    network->sequences[network->levels] = in_use(own->y, network->tensors.y);
    network->d_sequences[0] = in_use(own->dx, network->tensors.dx);
    network->d_sequences[network->levels] = in_use(own->dy, network->tensors.dy);
}

dnnl_status_t network_forward(struct network *network) {
    const struct tensors *given = &network->tensors;
    const struct stand_ins *own = &network->stand_in;
    attach_ends(network);
    if (works_packed(&network->problem))
        packing_pack(&network->packing, own->x, given->x, network->problem.layout);
    if (own->attention.data)
        packing_pack(&network->packing, own->attention, given->attention, RB_TNC);
    load_states(network, own->initial, own->final, given->initial);
    for (size_t i = 0; i < network->group_count; i++)
        TRY(group_forward(network, &network->groups[i]));
    TRY(deliver_states(network, given->final, own->final, FORWARD));
    return deliver_sequence(network, given->y, own->y, FORWARD);
}

static dnnl_status_t piece_backward(const struct network *network, const struct group *group,
                                    const struct piece *piece, struct matrix d_input,
                                    struct matrix d_output) {
    const struct stand_ins *own = &network->stand_in;
    const struct tensors *given = &network->tensors;
    void *buffers[RNN_BUFFERS] = {0}, **gradients = buffers + GRADIENTS;
    fill_buffers(buffers, network, group, piece, BACKWARD);
    for (enum slot slot = 0; slot < SLOTS; slot++)
        gradients[slot] = group->d_weights[slot].data;
    gradients[SRC_LAYER] = run_tokens(d_input, piece->run).data;
    gradients[DST_LAYER] = run_tokens(d_output, piece->run).data;
    gradients[AUGRU_ATTENTION] = given->d_attention.data;
    for (size_t kind = 0; kind < state_count(&network->problem); kind++) {
        const struct matrix d_before = group_states(
            network, group, in_use(own->d_initial[kind], given->d_initial[kind]), piece->run.rows);
        const struct matrix d_after = group_states(
            network, group, in_use(own->d_final[kind], given->d_final[kind]), piece->run.rows);
        if (works_packed(&network->problem))
            matrix_store(d_after, d_before, OVERWRITE);
        gradients[SRC_ITER + kind] = d_before.data;
        gradients[DST_ITER + kind] = d_after.data;
    }
    return primitive_run(&piece->primitive[BACKWARD], &network->device, buffers);
}

static dnnl_status_t group_backward(const struct network *network, const struct group *group) {
    const size_t tokens = network->packing.tokens, direction = direction_of(network, group);
    const struct matrix d_level_input = network->d_sequences[group->level];
    struct matrix d_input = d_level_input, d_output = network->d_sequences[group->level + 1];
    /* Direction 1 comes first, and direction 0 adds to what it wrote. */
    const bool adds = shares_level(network) && direction == 0;
    if (adds)
        d_input = matrix_of(network->d_own_input.data, tokens, group->stack.input_width, NULL);
    if (shares_level(network) && network->problem.direction == RB_BI) {
        matrix_store(matrix_top(network->d_own_output, tokens),
                     matrix_columns(d_output, output_columns(&network->problem, direction)),
                     OVERWRITE);
        d_output = network->d_own_output;
    }
    gradients_clear(group);
    for (size_t n = network->run_count; n-- > 0;)
        TRY(piece_backward(network, group, nth_piece(network, group, n), d_input, d_output));
    if (adds)
        matrix_store(matrix_top(d_level_input, tokens), d_input, ACCUMULATE);
    return gradients_export(network, group);
}

dnnl_status_t network_backward(struct network *network) {
    const struct tensors *given = &network->tensors;
    const struct stand_ins *own = &network->stand_in;
    attach_ends(network);
    if (works_packed(&network->problem))
        packing_pack(&network->packing, own->dy, given->dy, network->problem.layout);
    load_states(network, own->d_final, own->d_initial, given->d_final);
    for (size_t i = network->group_count; i-- > 0;)
        TRY(group_backward(network, &network->groups[i]));
    TRY(deliver_states(network, given->d_initial, own->d_initial, BACKWARD));
    return deliver_sequence(network, given->dx, own->dx, BACKWARD);
}
