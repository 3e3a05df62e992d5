#include "model/cells.h"

#include <glib.h>
#include <math.h>

static rb_term relu(rb_graph *graph, rb_term x) {
    return rb_clamp(graph, x, 0, INFINITY);
}

static rb_term peep(rb_graph *graph, const struct rb_problem *p, rb_term sum, size_t peephole,
                    rb_term c) {
    return p->peephole ? rb_add_peephole(graph, sum, peephole, c) : sum;
}

static void describe_rnn(rb_graph *graph, const struct rb_problem *p) {
    const rb_term sum = rb_gate_sum(graph, 0, rb_state(graph, RB_STATE_H));
    graph->next[RB_STATE_H] = p->mode == RB_RNN_RELU ? relu(graph, sum) : rb_tanh(graph, sum);
}

static void describe_lstm(rb_graph *graph, const struct rb_problem *p) {
    enum { I, F, G, O };
    const rb_term h = rb_state(graph, RB_STATE_H), c = rb_state(graph, RB_STATE_C);
    const rb_term i = rb_sigmoid(graph, peep(graph, p, rb_gate_sum(graph, I, h), 0, c));
    const rb_term f = rb_sigmoid(graph, peep(graph, p, rb_gate_sum(graph, F, h), 1, c));
    const rb_term g = rb_tanh(graph, rb_gate_sum(graph, G, h));
    const rb_term kept = rb_multiply(graph, f, c), admitted = rb_multiply(graph, i, g);
    const rb_term next_c = rb_add(graph, kept, admitted);
    const rb_term o = rb_sigmoid(graph, peep(graph, p, rb_gate_sum(graph, O, h), 2, next_c));
    const rb_term output = rb_multiply(graph, o, rb_tanh(graph, next_c));
    graph->next[RB_STATE_H] = p->proj != 0 ? rb_projection(graph, output) : output;
    graph->next[RB_STATE_C] = next_c;
    graph->keeping_gate = F;
    graph->admitting_gate = I;
}

static void describe_gru(rb_graph *graph, const struct rb_problem *p) {
    enum { R, Z, N };
    const bool classic = p->mode == RB_GRU_CLASSIC || p->mode == RB_AUGRU_CLASSIC;
    const bool attends = p->mode == RB_AUGRU || p->mode == RB_AUGRU_CLASSIC;
    const rb_term h = rb_state(graph, RB_STATE_H);
    const rb_term r = rb_sigmoid(graph, rb_gate_sum(graph, R, h));
    const rb_term z = rb_sigmoid(graph, rb_gate_sum(graph, Z, h));
    const rb_term n = rb_tanh(graph, classic ? rb_gate_sum(graph, N, rb_multiply(graph, r, h))
                                             : rb_scaled_gate_sum(graph, N, h, r));
    const rb_term update =
        attends ? rb_multiply(graph, rb_one_minus(graph, rb_attention(graph)), z) : z;
    graph->next[RB_STATE_H] = rb_blend(graph, update, n, h);
    graph->keeping_gate = Z;
}

static const struct rb_cell_kind kinds[] = {
    [RB_RNN_TANH] = {"rnn_tanh tanh cudnn_rnn_tanh", RB_FEATURE_RNN_TANH, describe_rnn},
    [RB_RNN_RELU] = {"rnn_relu relu cudnn_rnn_relu", RB_FEATURE_RNN_RELU, describe_rnn},
    [RB_LSTM] = {"lstm vanilla_lstm cudnn_lstm lstm_cell", RB_FEATURE_LSTM, describe_lstm},
    [RB_GRU] = {"gru lbr_gru cudnn_gru", RB_FEATURE_GRU, describe_gru},
    [RB_GRU_CLASSIC] = {"gru_classic vanilla_gru", RB_FEATURE_GRU_CLASSIC, describe_gru},
    [RB_AUGRU] = {"augru lbr_augru", RB_FEATURE_AUGRU, describe_gru},
    [RB_AUGRU_CLASSIC] = {"augru_classic vanilla_augru", RB_FEATURE_AUGRU_CLASSIC, describe_gru},
};

size_t rb_mode_count(void) {
    return G_N_ELEMENTS(kinds);
}

const struct rb_cell_kind *rb_cell_kind(enum rb_mode mode) {
    return &kinds[mode];
}

uint64_t rb_mode_features(void) {
    uint64_t features = 0;
    for (size_t mode = 0; mode < G_N_ELEMENTS(kinds); mode++)
        features |= kinds[mode].feature;
    return features;
}

rb_graph rb_cell_graph(const struct rb_problem *problem) {
    rb_graph graph = {.keeping_gate = RB_NO_GATE, .admitting_gate = RB_NO_GATE};
    kinds[problem->mode].describe(&graph, problem);
    return graph;
}

/* A mode takes an option if its description makes anything of it. */
static struct rb_cell_traits find_traits(enum rb_mode mode) {
    const rb_graph full =
        rb_cell_graph(&(struct rb_problem){.mode = mode, .proj = 1, .peephole = true});
    return (struct rb_cell_traits){
        .has_cell_state = full.state_count > RB_STATE_C,
        .attends = rb_graph_count(&full, RB_NODE_ATTENTION) > 0,
        .takes_projection = rb_graph_count(&full, RB_NODE_PROJECTION) > 0,
        .takes_peepholes = rb_graph_count(&full, RB_NODE_PEEPHOLE) > 0,
    };
}

/* Found once, since every tensor of every case asks. */
const struct rb_cell_traits *rb_cell_traits(enum rb_mode mode) {
    static struct rb_cell_traits traits[G_N_ELEMENTS(kinds)];
    static gsize found;
    if (g_once_init_enter(&found)) {
        for (enum rb_mode each = 0; each < G_N_ELEMENTS(kinds); each++)
            traits[each] = find_traits(each);
        g_once_init_leave(&found, 1);
    }
    return &traits[mode];
}

bool rb_has_relu(const rb_graph *graph) {
    for (rb_term term = 0; term < graph->count; term++)
        if (graph->nodes[term].operation == RB_NODE_CLAMP && isinf(graph->nodes[term].most))
            return true;
    return false;
}
