#include "blas/network.h"

#include "common/sequences.h"

static size_t tape_count(const struct network *network) {
    const struct rb_problem *p = &network->problem;
    return p->pass == RB_TRAIN ? cell_count(p) : team_most_subteams(p, network->team_size);
}

static void lay_out_tables(struct network *network) {
    const struct rb_problem *p = &network->problem;
    struct buffer *tables = &network->tables;
    tensors_lay_out(&network->tensors, p, tables);
    packing_lay_out(&network->packing, p, tables);
    network->tapes = buffer_take(tables, tape_count(network), sizeof(struct tape));
    network->sequences = buffer_take(tables, p->layers + 1, sizeof(struct matrix));
    network->d_sequences = buffer_take(tables, p->layers + 1, sizeof(struct matrix));
}

/* Rows of some width start on cache lines, so that no vector, and no member's share, straddles one.
 */
static struct matrix take_aligned(bool needed, struct buffer *buffer, size_t rows, size_t columns) {
    const size_t lines = (columns + FLOATS_PER_CACHE_LINE - 1) / FLOATS_PER_CACHE_LINE;
    struct matrix matrix =
        buffer_take_if(needed, buffer, rows, lines > 1 ? lines * FLOATS_PER_CACHE_LINE : columns);
    matrix.columns = needed ? columns : 0;
    return matrix;
}

static struct tape take_tape(const struct rb_problem *p, struct buffer *buffer) {
    const bool train = p->pass == RB_TRAIN;
    const size_t tokens = p->seq * p->batch;
    struct tape tape = {0};
    for (size_t gate = 0; gate < rb_gates(p); gate++)
        tape.gate[gate] = take_aligned(true, buffer, tokens, p->hidden);
    tape.inner =
        take_aligned(is_gru(p) || p->proj != 0, buffer, train ? tokens : p->batch, p->hidden);
    for (size_t kind = 0; kind < state_count(p); kind++)
        tape.previous[kind] = take_aligned(train, buffer, tokens, state_width(p, kind));
    return tape;
}

static struct subteam take_subteam(const struct rb_problem *p, struct buffer *buffer) {
    const bool train = p->pass == RB_TRAIN, projected = p->proj != 0;
    struct subteam subteam;
    subteam.h[0] = take_aligned(true, buffer, p->batch, rb_state_width(p));
    subteam.h[1] = take_aligned(true, buffer, p->batch, rb_state_width(p));
    subteam.c = take_aligned(p->mode == RB_LSTM, buffer, p->batch, p->hidden);
    subteam.d_inner = take_aligned(train && (projected || base_mode(p) == RB_GRU_CLASSIC), buffer,
                                   p->batch, p->hidden);
    subteam.d_projected = take_aligned(train && projected, buffer, p->seq * p->batch, p->proj);
    subteam.bias = take_aligned(true, buffer, MOST_GATES, p->hidden);
    return subteam;
}

static void lay_out_values(struct network *network) {
    const struct rb_problem *p = &network->problem;
    const bool train = p->pass == RB_TRAIN;
    const size_t tokens = p->seq * p->batch, width = rb_output_width(p);
    struct buffer *scratch = &network->scratch, *kept = train ? &network->workspace : scratch;

    for (size_t i = 0; i < tape_count(network); i++)
        network->tapes[i] = take_tape(p, kept);
    for (size_t i = 0; i < team_most_subteams(p, network->team_size); i++)
        network->subteams[i] = take_subteam(p, scratch);
    network->reverse_output = buffer_take_if(p->direction == RB_BI_SUM, scratch, tokens, width);
    network->attention =
        buffer_take_if(has_attention(p) && network_copies_inputs(network), kept, tokens, 1);
    network->d_attention =
        buffer_take_if(has_attention(p) && train, scratch, network->team_size, tokens);

    struct matrix *values = network->sequences, *gradients = network->d_sequences;
    values[0] = buffer_take_if(network_copies_inputs(network), kept, tokens, p->input);
    gradients[0] = buffer_take_if(train && p->lengths, scratch, tokens, p->input);
    sequences_lay_out(values, gradients, p->layers, NULL, p, kept, scratch);
    values[p->layers] = buffer_take_if(network_copies_output(network), scratch, tokens, width);
    gradients[p->layers] = buffer_take_if(train && p->lengths, scratch, tokens, width);
}

bool network_allocate(struct network *network) {
    buffer_rewind(&network->tables);
    buffer_rewind(&network->scratch);
    buffer_rewind(&network->workspace);
    lay_out_tables(network);
    if (!buffer_fit(&network->tables))
        return false;
    lay_out_tables(network);
    lay_out_values(network);
    if (!buffer_fit(&network->scratch) || !buffer_fit(&network->workspace))
        return false;
    lay_out_values(network);
    packing_sort(&network->packing, NULL);
    return true;
}
