/* Laying out a network's scratch and workspace. */
#include "common/sequences.h"
#include "onednn/network.h"

/* What backward reads again is workspace. Inference has none. */
static struct buffer *kept_buffer(struct network *network) {
    return network->problem.pass == RB_TRAIN ? &network->workspace : &network->scratch;
}

static const struct format *state_format(const struct network *network, size_t kind) {
    return kind == STATE_H ? data_format(&network->tensors) : NULL;
}

static void lay_out_stand_ins(struct network *network) {
    const struct rb_problem *p = &network->problem;
    const bool train = p->pass == RB_TRAIN, packed = works_packed(p);
    const bool indirect = copies_outputs(p);
    const size_t tokens = p->seq * p->batch, rows = cell_count(p) * p->batch;
    struct buffer *scratch = &network->scratch, *kept = kept_buffer(network);
    const struct format *format = data_format(&network->tensors);
    struct stand_ins *own = &network->stand_in;
    *own = (struct stand_ins){0};
    own->x = buffer_take_in(format, packed, kept, tokens, p->input);
    own->attention = buffer_take_in(format, packed && has_attention(p), kept, tokens, 1);
    own->y = buffer_take_in(format, indirect, kept, tokens, rb_output_width(p));
    own->dx = buffer_take_if(train && indirect, scratch, tokens, p->input);
    own->dy = buffer_take_if(train && packed, scratch, tokens, rb_output_width(p));
    for (size_t kind = 0; kind < state_count(p); kind++) {
        const size_t width = state_width(p, kind);
        /* oneDNN may write a final state while it still reads the initial one. */
        own->initial[kind] =
            buffer_take_in(state_format(network, kind), packed || !p->state || p->req == RB_INPLACE,
                           kept, rows, width);
        own->final[kind] =
            buffer_take_in(state_format(network, kind), indirect || !p->final, kept, rows, width);
        own->d_initial[kind] =
            buffer_take_if(train && (indirect || !p->state), scratch, rows, width);
        own->d_final[kind] = buffer_take_if(train && (packed || !p->final), scratch, rows, width);
    }
}

static void lay_out_piece(struct network *network, struct piece *piece) {
    const struct rb_problem *p = &network->problem;
    struct buffer *workspace = &network->workspace;
    piece->workspace = buffer_take(workspace, piece->workspace_bytes, 1);
    for (size_t kind = 0; kind < state_count(p) && works_packed(p); kind++) {
        piece->before[kind] = buffer_take_in(state_format(network, kind), true, workspace,
                                             piece->run.rows, state_width(p, kind));
        piece->after[kind] = buffer_take_in(state_format(network, kind), true, workspace,
                                            piece->run.rows, state_width(p, kind));
    }
}

static void lay_out_weight_gradients(struct network *network, struct group *group) {
    const struct rb_problem *p = &network->problem;
    for (enum slot slot = 0; slot < SLOTS; slot++) {
        if (!is_weight(slot) || !has_slot(p, slot))
            continue;
        const struct weight_shape shape = weight_shape_of(p, &group->stack, slot);
        const size_t rows = is_matrix(slot) ? shape.inputs : shape.gates;
        group->d_weights[slot] =
            buffer_take_matrix(&network->scratch, stack_cells(&group->stack) * rows,
                               is_matrix(slot) ? shape.input_stride : shape.outputs);
    }
}

static void lay_out_training(struct network *network) {
    const struct rb_problem *p = &network->problem;
    const size_t tokens = p->seq * p->batch, width = rb_output_width(p);
    struct buffer *scratch = &network->scratch;
    network->d_own_input =
        buffer_take_if(shares_level(network), scratch, tokens, p->input > width ? p->input : width);
    network->d_own_output =
        buffer_take_if(shares_level(network), scratch, tokens, rb_state_width(p));

    const size_t start = scratch->taken;
    size_t end = start;
    for (size_t i = 0; i < network->group_count; i++) {
        struct group *group = &network->groups[i];
        for (size_t run = 0; run < network->run_count; run++)
            lay_out_piece(network, &group->pieces[run]);
        scratch->taken = start;
        lay_out_weight_gradients(network, group);
        end = scratch->taken > end ? scratch->taken : end;
    }
    scratch->taken = end;
}

static void lay_out_turned(struct network *network) {
    const struct rb_problem *p = &network->problem;
    const bool needed = has_attention(p) && p->direction != RB_FWD;
    const size_t tokens = p->seq * p->batch, upper = rb_input_width(p, p->layers - 1);
    struct buffer *scratch = &network->scratch;
    const struct format *format = data_format(&network->tensors);
    network->turned[SRC_LAYER] =
        buffer_take_in(format, needed, scratch, tokens, p->input > upper ? p->input : upper);
    network->turned[DST_LAYER] = buffer_take_in(format, needed, scratch, tokens, p->hidden);
    network->turned[AUGRU_ATTENTION] = buffer_take_in(format, needed, scratch, tokens, 1);
}

static size_t largest_scratchpad(const struct network *network) {
    size_t largest = 0;
    for (size_t i = 0; i < network->group_count; i++) {
        for (size_t run = 0; run < network->run_count; run++) {
            const size_t bytes = network->groups[i].pieces[run].scratchpad_bytes;
            largest = bytes > largest ? bytes : largest;
        }
    }
    return largest;
}

static void lay_out(struct network *network) {
    const struct rb_problem *p = &network->problem;
    const bool train = p->pass == RB_TRAIN;
    const struct format *format = data_format(&network->tensors);
    buffer_rewind(&network->scratch);
    buffer_rewind(&network->workspace);
    network->scratchpad = buffer_take(&network->scratch, largest_scratchpad(network), 1);
    lay_out_stand_ins(network);
    lay_out_turned(network);
    sequences_lay_out(network->sequences, network->d_sequences, network->levels, format, p,
                      kept_buffer(network), &network->scratch);
    for (size_t i = 0; i < network->group_count && shares_level(network); i++)
        network->groups[i].own_output = i == 0 || train
                                            ? buffer_take_in(format, true, kept_buffer(network),
                                                             p->seq * p->batch, rb_state_width(p))
                                            : network->groups[0].own_output;
    if (train)
        lay_out_training(network);
}

dnnl_status_t network_allocate(struct network *network) {
    lay_out(network);
    if (!buffer_fit(&network->scratch) || !buffer_fit(&network->workspace))
        return dnnl_out_of_memory;
    lay_out(network);
    return dnnl_success;
}
