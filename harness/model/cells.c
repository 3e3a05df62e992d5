/* The equations of each kind of cell, written once as a graph, and the table of modes. */
#include "model/cells.h"

#include <glib.h>

static rb_term clip(rb_graph *graph, rb_term x, float bound) {
    return bound != 0 ? rb_clamp(graph, x, -bound, bound) : x;
}

static rb_term activate(rb_graph *graph, rb_term x, bool relu) {
    return relu ? rb_clamp(graph, x, 0, INFINITY) : rb_tanh(graph, x);
}

/* The activation of a gate, which gives a share from 0 to 1. */
static rb_term gate(rb_graph *graph, const struct rb_problem *p, rb_term sum) {
    const rb_term x = clip(graph, sum, p->clip);
    if (p->gate_activation == RB_SIGMOID)
        return rb_sigmoid(graph, x);
    const double slope = p->gate_activation == RB_HARD_SIGMOID ? 1.0 / 5 : 1.0 / 6;
    return rb_clamp(graph, rb_line(graph, x, slope, 0.5), 0, 1);
}

/* What the gates let into the state. */
static rb_term candidate(rb_graph *graph, const struct rb_problem *p, rb_term sum) {
    return activate(graph, clip(graph, sum, p->clip), p->activation == RB_RELU);
}

static rb_term peep(rb_graph *graph, const struct rb_problem *p, rb_term sum, size_t peephole,
                    rb_term c) {
    return p->peephole ? rb_add_peephole(graph, sum, peephole, c) : sum;
}

static void describe_rnn(rb_graph *graph, const struct rb_problem *p) {
    const rb_term sum = rb_gate_sum(graph, 0, rb_state(graph, RB_STATE_H));
    graph->next[RB_STATE_H] = activate(graph, clip(graph, sum, p->clip), p->mode == RB_RNN_RELU);
}

static void describe_lstm(rb_graph *graph, const struct rb_problem *p) {
    enum { I, F, G, O };
    const rb_term h = rb_state(graph, RB_STATE_H), c = rb_state(graph, RB_STATE_C);
    const rb_term i = gate(graph, p, peep(graph, p, rb_gate_sum(graph, I, h), 0, c));
    const rb_term f = gate(graph, p, peep(graph, p, rb_gate_sum(graph, F, h), 1, c));
    const rb_term g = candidate(graph, p, rb_gate_sum(graph, G, h));
    const rb_term kept = rb_multiply(graph, f, c), admitted = rb_multiply(graph, i, g);
    const rb_term next_c = clip(graph, rb_add(graph, kept, admitted), p->cell_clip);
    const rb_term o = gate(graph, p, peep(graph, p, rb_gate_sum(graph, O, h), 2, next_c));
    const rb_term output = rb_multiply(graph, o, activate(graph, next_c, p->activation == RB_RELU));
    graph->next[RB_STATE_H] = p->proj != 0 ? rb_projection(graph, output) : output;
    graph->next[RB_STATE_C] = next_c;
    graph->keeping_gate = F;
    graph->admitting_gate = I;
    graph->gate_letters = "ifgo";
}

static void describe_gru(rb_graph *graph, const struct rb_problem *p) {
    enum { R, Z, N };
    const bool classic = p->mode == RB_GRU_CLASSIC || p->mode == RB_AUGRU_CLASSIC;
    const bool attends = p->mode == RB_AUGRU || p->mode == RB_AUGRU_CLASSIC;
    const rb_term h = rb_state(graph, RB_STATE_H);
    const rb_term r = gate(graph, p, rb_gate_sum(graph, R, h));
    const rb_term z = gate(graph, p, rb_gate_sum(graph, Z, h));
    const rb_term n = candidate(graph, p,
                                classic ? rb_gate_sum(graph, N, rb_multiply(graph, r, h))
                                        : rb_scaled_gate_sum(graph, N, h, r));
    const rb_term update =
        attends ? rb_multiply(graph, rb_one_minus(graph, rb_attention(graph)), z) : z;
    graph->next[RB_STATE_H] = rb_blend(graph, update, n, h);
    graph->keeping_gate = Z;
    graph->gate_letters = "rzn";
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

/* Whether the option adds a node with that operation. The problem has only a mode and that
 * option. */
static bool adds(struct rb_problem option, enum rb_operation operation) {
    const rb_graph with = rb_cell_graph(&option);
    const rb_graph without = rb_cell_graph(&(struct rb_problem){.mode = option.mode});
    return rb_graph_count(&with, operation) > rb_graph_count(&without, operation);
}

static struct rb_cell_traits find_traits(enum rb_mode mode) {
    typedef struct rb_problem option;
    const rb_graph plain = rb_cell_graph(&(option){.mode = mode});
    return (struct rb_cell_traits){
        .has_cell_state = plain.state_count > RB_STATE_C,
        .attends = rb_graph_count(&plain, RB_NODE_ATTENTION) > 0,
        .takes_projection = adds((option){.mode = mode, .proj = 1}, RB_NODE_PROJECTION),
        .takes_peepholes = adds((option){.mode = mode, .peephole = true}, RB_NODE_PEEPHOLE),
        .takes_activation = adds((option){.mode = mode, .activation = RB_RELU}, RB_NODE_CLAMP),
        .takes_gate_activation =
            adds((option){.mode = mode, .gate_activation = RB_HARD_SIGMOID}, RB_NODE_LINE),
        .takes_cell_clip = adds((option){.mode = mode, .cell_clip = 1}, RB_NODE_CLAMP),
    };
}

/* The traits are computed once, since every tensor of every case asks for them. */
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
        if (rb_is_relu(&graph->nodes[term]))
            return true;
    return false;
}
