/* Dividing a problem into groups and runs. */
#include "onednn/piece.h"

#include <string.h>

/* oneDNN stacks layers only if their inputs are equally wide, and its bidirectional stacks do not
 * join between layers. It stacks no AUGRUs. With lengths, a single cell's active states are a dense
 * tensor. */
static size_t level_count(const struct rb_problem *p) {
    if (p->lengths || has_attention(p) || rb_directions(p) == 2 || p->layers == 1)
        return p->layers;
    return p->input == rb_state_width(p) ? 1 : 2;
}

static dnnl_rnn_direction_t one_way(const struct rb_problem *p, size_t direction) {
    return walks_in_reverse(p, direction) && !has_attention(p) ? dnnl_unidirectional_right2left
                                                               : dnnl_unidirectional_left2right;
}

static struct stack stack_of(const struct network *network, size_t level, size_t direction) {
    const struct rb_problem *p = &network->problem;
    struct stack stack = {
        .first_cell = level * rb_directions(p) + direction,
        .layers = level + 1 < network->levels ? 1 : p->layers - level,
        .directions = 1,
        .input_width = rb_input_width(p, level),
        .output_width = rb_state_width(p),
        .direction = one_way(p, direction),
        .reads_x = level == 0,
        .writes_y = level + 1 == network->levels,
    };
    if (rb_directions(p) == 2 && !works_packed(p)) {
        stack.directions = 2;
        stack.output_width = rb_output_width(p);
        stack.direction =
            p->direction == RB_BI ? dnnl_bidirectional_concat : dnnl_bidirectional_sum;
    }
    return stack;
}

static struct piece *lay_out_tables(struct network *network, size_t group_count) {
    struct buffer *tables = &network->tables;
    tensors_lay_out(&network->tensors, &network->problem, tables);
    packing_lay_out(&network->packing, &network->problem, tables);
    scales_lay_out(&network->scales, &network->problem, tables);
    network->sequences = buffer_take(tables, network->levels + 1, sizeof(struct matrix));
    network->d_sequences = buffer_take(tables, network->levels + 1, sizeof(struct matrix));
    network->groups = buffer_take(tables, group_count, sizeof(struct group));
    return buffer_take(tables, group_count, network->most_runs * sizeof(struct piece));
}

static dnnl_status_t create_groups(struct network *network) {
    const struct rb_problem *p = &network->problem;
    const size_t per_level = works_packed(p) ? rb_directions(p) : 1;
    network->levels = level_count(p);
    network->most_runs = !p->lengths ? 1 : p->seq < p->batch ? p->seq : p->batch;
    const size_t count = network->levels * per_level;

    buffer_rewind(&network->tables);
    (void)lay_out_tables(network, count);
    if (!buffer_fit(&network->tables))
        return dnnl_out_of_memory;
    struct piece *pieces = lay_out_tables(network, count);
    memset(pieces, 0, count * network->most_runs * sizeof *pieces);
    for (size_t i = 0; i < count; i++)
        network->groups[i] = (struct group){
            .stack = stack_of(network, i / per_level, i % per_level),
            .level = i / per_level,
            .reverse = walks_in_reverse(p, i % per_level),
            .pieces = pieces + i * network->most_runs,
        };
    network->group_count = count;
    packing_sort(&network->packing, NULL);
    return dnnl_success;
}

/* The runs are not known yet, and each might prefer its own layout: 2.6 packs weights for one exact
 * shape once a run is wide or has a single step. So all are offered the layout of a narrow run of
 * two steps. The run most likely to refuse it, a single token, gets its own copy ahead of time. */
static dnnl_status_t claim_shared_weights(struct network *network, struct group *group) {
    const struct run narrow = {.steps = 2, .rows = network->problem.batch > 1 ? 2 : 1};
    const struct run single_token = {.steps = 1, .rows = 1};
    struct weight_set claimed[PHASES] = {0};
    TRY(piece_claim_weights(claimed, network, group, narrow));
    memcpy(group->shared_weights, claimed, sizeof claimed);
    return piece_claim_weights(claimed, network, group, single_token);
}

static dnnl_status_t create_export(struct network *network, struct group *group, enum slot slot) {
    const struct weight_shape shape = weight_shape_of(&network->problem, &group->stack, slot);
    const dnnl_dims_t dims = {(dnnl_dim_t)shape.outputs, (dnnl_dim_t)shape.inputs};
    struct device *device = &network->device;
    layout *from = NULL, *to = NULL;
    TRY(layout_create(&from, RB_F32, 2, dims, (dnnl_dims_t){1, (dnnl_dim_t)shape.input_stride}));
    dnnl_status_t status = layout_create(&to, RB_F32, 2, dims, (dnnl_dims_t){dims[1], 1});
    if (status == dnnl_success)
        status =
            primitive_create_reorder(&group->export_gate[slot], device, from, to,
                                     network->problem.req == RB_ADD ? device->accumulating : NULL);
    layout_destroy(from);
    layout_destroy(to);
    return status;
}

static dnnl_status_t create_sums(struct network *network, enum phase phase) {
    const struct rb_problem *p = &network->problem;
    const bool forward = phase == FORWARD;
    struct sums *sums = &network->sums[phase];
    TRY(primitive_create_sum(&sums->sequence, &network->device, forward ? p->dtype : RB_F32,
                             p->seq * p->batch * (forward ? rb_output_width(p) : p->input)));
    for (size_t kind = 0; kind < state_count(p); kind++)
        TRY(primitive_create_sum(&sums->state[kind], &network->device,
                                 forward && kind == STATE_H ? p->dtype : RB_F32,
                                 cell_count(p) * p->batch * state_width(p, kind)));
    return dnnl_success;
}

static struct run whole_run(const struct rb_problem *p) {
    return (struct run){.steps = p->seq, .rows = p->batch};
}

/* A piece can be built once its run and its scales are known. */
static dnnl_status_t prepare_group(struct network *network, struct group *group) {
    const struct rb_problem *p = &network->problem;
    if (p->lengths)
        return claim_shared_weights(network, group);
    if (p->dtype == RB_I8)
        return piece_claim_weights(group->pieces->weights, network, group, whole_run(p));
    return piece_build(group->pieces, network, group, whole_run(p));
}

dnnl_status_t network_plan(struct network *network, const struct rb_problem *problem) {
    network_forget_plan(network);
    network->problem = *problem;
    TRY(create_groups(network));
    for (size_t i = 0; i < network->group_count; i++) {
        struct group *group = &network->groups[i];
        TRY(prepare_group(network, group));
        for (enum slot slot = 0; slot < SLOTS; slot++)
            if (problem->pass == RB_TRAIN && is_matrix(slot) && has_slot(problem, slot))
                TRY(create_export(network, group, slot));
    }
    network->run_count = problem->lengths ? 0 : 1;
    if (problem->req == RB_ADD && !works_packed(problem))
        for (enum phase phase = FORWARD; phase < phase_count(problem); phase++)
            TRY(create_sums(network, phase));
    weights_drop_unclaimed(&network->weights);
    return network_allocate(network);
}

void network_forget_plan(struct network *network) {
    struct device *device = &network->device;
    for (size_t i = 0; i < network->group_count; i++) {
        struct group *group = &network->groups[i];
        for (size_t run = 0; run < network->most_runs; run++)
            piece_destroy(&group->pieces[run], device);
        for (enum slot slot = 0; slot < SLOTS; slot++)
            primitive_destroy(&group->export_gate[slot], device);
    }
    network->group_count = 0;
    network->kernels[0] = '\0';
    for (enum phase phase = FORWARD; phase < PHASES; phase++) {
        primitive_destroy(&network->sums[phase].sequence, device);
        for (size_t kind = 0; kind < STATE_KINDS; kind++)
            primitive_destroy(&network->sums[phase].state[kind], device);
    }
    scales_forget(&network->scales);
    weights_release_claims(&network->weights);
}

dnnl_status_t network_follow_scales(struct network *network) {
    const struct rb_problem *p = &network->problem;
    if (scales_are_current(&network->scales, p, &network->tensors))
        return dnnl_success;
    TRY(scales_renew(&network->scales, p, &network->tensors, network->device.own_scratchpad));
    for (size_t i = 0; i < network->group_count; i++) {
        struct group *group = &network->groups[i];
        for (size_t run = 0; run < network->most_runs; run++)
            piece_destroy(&group->pieces[run], &network->device);
        if (!p->lengths)
            TRY(piece_build(group->pieces, network, group, whole_run(p)));
    }
    return network_allocate(network);
}

dnnl_status_t network_follow_lengths(struct network *network) {
    const struct packing *packing = &network->packing;
    packing_sort(&network->packing, network->tensors.lengths);
    network->run_count = 0;
    for (size_t t = 0; t < packing->steps; network->run_count++) {
        struct run run = {.first_token = packing->first_token[t], .rows = packing->active[t]};
        for (; packing->active[t] == run.rows; t++)
            run.steps++;
        for (size_t i = 0; i < network->group_count; i++) {
            struct piece *piece = &network->groups[i].pieces[network->run_count];
            if (piece->run.steps != run.steps || piece->run.rows != run.rows)
                TRY(piece_build(piece, network, &network->groups[i], run));
            piece->run.first_token = run.first_token;
        }
    }
    return network_allocate(network);
}
