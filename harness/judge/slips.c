/* The list of usual slips, with the words for each. */
#include "judge/slips.h"

#include "model/case.h"
#include "model/cells.h"
#include "model/layouts.h"

struct list {
    GArray *slips;
    const struct rb_problem *problem;
};

struct rb_slip rb_no_slip(const struct rb_problem *problem) {
    return (struct rb_slip){
        .graph = rb_cell_graph(problem), .stored = {0, 1, 2, 3}, .bias_ih.ih = 1, .bias_hh.hh = 1};
}

/* Adds a slip, which the caller may edit until the next one is added. */
static struct rb_slip *add(const struct list *list, const char *words) {
    struct rb_slip slip = rb_no_slip(list->problem);
    slip.words = rb_intern(words);
    g_array_append_val(list->slips, slip);
    return &g_array_index(list->slips, struct rb_slip, list->slips->len - 1);
}

static void add_biases(const struct list *list) {
    static const struct {
        const char *words;
        struct rb_bias_mix ih, hh;
    } mixes[] = {
        {"it loses b_hh", {1, 0}, {0, 0}},
        {"it loses b_ih", {0, 0}, {0, 1}},
        {"it loses both biases", {0, 0}, {0, 0}},
        {"it adds b_hh twice", {1, 0}, {0, 2}},
        {"it adds b_ih twice", {2, 0}, {0, 1}},
        {"it adds both biases twice", {2, 0}, {0, 2}},
        {"it takes b_ih for both biases", {1, 0}, {1, 0}},
        /* The rest differ from those, or from the right answer, only where r multiplies b_hh. */
        {"it sums b_ih and b_hh for gate n too, where r must multiply b_hh", {1, 1}, {0, 0}},
        {"it sums both biases into b_hh, which r multiplies in gate n", {0, 0}, {1, 1}},
        {"it adds b_hh twice: summed into b_ih, and by itself", {1, 1}, {0, 1}},
        {"it takes the sum of the biases for each of them", {1, 1}, {1, 1}},
        {"it exchanges b_ih and b_hh", {0, 1}, {1, 0}},
    };
    for (size_t i = 0; list->problem->bias && i < G_N_ELEMENTS(mixes); i++) {
        struct rb_slip *slip = add(list, mixes[i].words);
        slip->bias_ih = mixes[i].ih;
        slip->bias_hh = mixes[i].hh;
    }
    if (rb_cell_traits(list->problem->mode)->has_cell_state)
        add(list, "it adds a forget bias of 1")->keeping_bias = 1;
}

static void add_states(const struct list *list) {
    const struct rb_problem *p = list->problem;
    const bool has_two = rb_cell_traits(p->mode)->has_cell_state;
    /* In one step of one unit, a dropped column of W_hh would look the same. */
    if (p->state && (p->seq > 1 || rb_state_width(p) > 1))
        add(list, "it ignores h0, and starts from zeros")->ignores[RB_STATE_H] = true;
    if (p->state && has_two) {
        add(list, "it ignores c0, and starts from zeros")->ignores[RB_STATE_C] = true;
        struct rb_slip *both = add(list, "it ignores h0 and c0, and starts from zeros");
        both->ignores[RB_STATE_H] = both->ignores[RB_STATE_C] = true;
    }
    if (!has_two || rb_state_width(p) != p->hidden)
        return;
    add(list, "it exchanges h0 and c0")->swaps_initial_states = true;
    add(list, "it exchanges hn and cn")->swaps_final_states = true;
    struct rb_slip *both = add(list, "it exchanges h and c, in the initial and the final states");
    both->swaps_initial_states = both->swaps_final_states = true;
}

static void add_axes(const struct list *list) {
    const struct rb_problem *p = list->problem;
    const char *taken = rb_layout_kind(p->layout)->batch_first ? "time-major" : "batch-first";
    struct rb_slip *both = add(list, rb_intern_printf("it takes x and y to be %s", taken));
    both->x_axes = both->y_axes = true;
    add(list, rb_intern_printf("it takes x to be %s", taken))->x_axes = true;
    add(list, rb_intern_printf("it writes y %s", taken))->y_axes = true;
}

static void add_directions(const struct list *list) {
    const struct rb_problem *p = list->problem;
    if (p->direction == RB_REV || p->direction == RB_BI)
        add(list, "it writes the reverse direction's outputs last step first")->keeps_walked_order =
            true;
    if (p->direction == RB_BI)
        add(list, "it exchanges the two directions' halves of y")->swaps_halves = true;
    if (rb_directions(p) == 1) {
        add(list, p->direction == RB_REV ? "it walks forward, not in reverse"
                                         : "it walks in reverse, not forward")
            ->turns[0] = true;
        return;
    }
    add(list, "it walks forward in the reverse direction too")->turns[1] = true;
    struct rb_slip *both =
        add(list, "it walks in reverse in direction 0, and forward in direction 1");
    both->turns[0] = both->turns[1] = true;
}

static void transpose_all(struct rb_slip *slip, enum rb_transposition transposition) {
    slip->transposition = transposition;
    slip->transposes[RB_WEIGHT_IH] = slip->transposes[RB_WEIGHT_HH] = true;
    slip->transposes[RB_WEIGHT_HR] = true;
}

static const char *transposition_words(enum rb_transposition transposition, const char *what) {
    if (transposition == RB_COPIED_TRANSPOSED)
        return rb_intern_printf("it transposes %s, and then reads that as untransposed", what);
    return rb_intern_printf("it reads %s as transposed%s", what,
                            transposition == RB_GATES_TRANSPOSED ? ", gate by gate" : "");
}

/* The `number`th order of that many gates, counted from the right one. False past the last. */
static bool find_order(size_t number, size_t gates, size_t block[RB_MOST_GATES]) {
    for (size_t gate = 0; gate < gates; gate++)
        block[gate] = gate;
    for (size_t gate = 0; gate < gates; gate++) {
        const size_t other = gate + number % (gates - gate), held = block[gate];
        block[gate] = block[other];
        block[other] = held;
        number /= gates - gate;
    }
    return number == 0;
}

static void add_transpositions(const struct list *list, enum rb_transposition how,
                               const size_t stored[RB_MOST_GATES]) {
    static const struct {
        enum rb_role role;
        const char *name;
    } matrices[] = {{RB_WEIGHT_IH, "W_ih"}, {RB_WEIGHT_HH, "W_hh"}, {RB_WEIGHT_HR, "W_hr"}};
    struct rb_slip *slip = add(list, transposition_words(how, "the matrices"));
    transpose_all(slip, how);
    memcpy(slip->stored, stored, sizeof slip->stored);
    for (size_t i = 0; i < G_N_ELEMENTS(matrices); i++) {
        if (!rb_has_role(list->problem, matrices[i].role))
            continue;
        slip = add(list, transposition_words(how, matrices[i].name));
        slip->transposition = how;
        slip->transposes[matrices[i].role] = true;
        memcpy(slip->stored, stored, sizeof slip->stored);
    }
}

/* The glue may have put the gates in the library's order rightly, whatever that is. */
static void add_transpositions_in_orders(const struct list *list, size_t first, size_t end) {
    size_t stored[RB_MOST_GATES] = {0};
    for (size_t number = first; number < end && find_order(number, rb_gates(list->problem), stored);
         number++) {
        add_transpositions(list, RB_READ_TRANSPOSED, stored);
        add_transpositions(list, RB_COPIED_TRANSPOSED, stored);
        if (number == 0)
            add_transpositions(list, RB_GATES_TRANSPOSED, stored);
    }
}

static void add_cell_like(const struct list *list, struct rb_problem other, const char *words) {
    if (!rb_same_problem(&other, list->problem) &&
        rb_case_conflict(&(struct rb_case){.problem = other}) == NULL)
        add(list, words)->graph = rb_cell_graph(&other);
}

static void add_activations(const struct list *list) {
    const struct rb_problem *p = list->problem;
    static const enum rb_key_index keys[] = {RB_KEY_ACTIVATION, RB_KEY_GATE_ACTIVATION};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        const struct rb_key *key = rb_key_at(keys[i]);
        for (uint64_t choice = 0; choice < rb_choice_count(key); choice++) {
            struct rb_case other = {.problem = *p};
            rb_key_set(key, &other, (struct rb_value){.number = choice});
            add_cell_like(list, other.problem,
                          rb_intern_printf("it computes %s=%s", rb_key_name(key).text,
                                           rb_choice_name(key, choice).text));
        }
    }
    const rb_graph graph = rb_cell_graph(p);
    for (rb_term term = 0; term < graph.count; term++) {
        const struct rb_node *node = &graph.nodes[term];
        if (node->operation != RB_NODE_BLEND)
            continue;
        rb_term *operands = add(list, "it exchanges z and 1 - z")->graph.nodes[term].operands;
        operands[1] = node->operands[2];
        operands[2] = node->operands[1];
    }
}

static void add_cell_clip(const struct list *list, float bound) {
    struct rb_problem other = *list->problem;
    other.cell_clip = bound;
    add_cell_like(list, other,
                  bound != 0 ? rb_intern_printf("it clamps the cell state to +-%.4g", bound)
                             : "it ignores cell_clip");
}

static void add_clamps(const struct list *list, float largest_cell) {
    static const float bounds[] = {0, 1, 3, 4, 5, 6, 8, 10, 16, 32, 50, 100};
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++) {
        struct rb_problem other = *list->problem;
        other.clip = bounds[i];
        add_cell_like(list, other,
                      bounds[i] != 0
                          ? rb_intern_printf("it clamps the gates' sums to +-%g", bounds[i])
                          : "it ignores clip");
        add_cell_clip(list, bounds[i]);
    }
    if (largest_cell > 0)
        add_cell_clip(list, largest_cell);
}

/* The mode that differs from this one only in when it applies r; itself if there is none. */
static enum rb_mode other_gru(enum rb_mode mode) {
    static const enum rb_mode pairs[][2] = {{RB_GRU, RB_GRU_CLASSIC}, {RB_AUGRU, RB_AUGRU_CLASSIC}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++)
        if (pairs[i][0] == mode || pairs[i][1] == mode)
            return pairs[i][pairs[i][0] == mode];
    return mode;
}

static const char *with_commas(const char *letters) {
    const char *text = NULL;
    for (; *letters != '\0'; letters++)
        text = rb_joined(text, ", ", rb_intern_printf("%c", *letters));
    return text;
}

/* Gate k reads block[k] of the parameters. Gives the words, or NULL for the right order. */
static const char *reorder_gates(rb_graph *graph, const size_t block[RB_MOST_GATES], size_t gates) {
    for (struct rb_node *node = graph->nodes; node < graph->nodes + graph->count; node++)
        if (node->operation == RB_NODE_INPUT || node->operation == RB_NODE_RECURRENT)
            node->index = block[node->index];
    if (graph->gate_letters == NULL)
        return NULL;
    char read[RB_MOST_GATES + 1] = {0};
    for (size_t gate = 0; gate < gates; gate++)
        read[block[gate]] = graph->gate_letters[gate];
    if (g_str_equal(read, graph->gate_letters))
        return NULL;
    return rb_intern_printf("it reads the gates in the order %s, and they are given as %s",
                            with_commas(read), with_commas(graph->gate_letters));
}

/* A library with another layout differs in these three at once. */
static void add_layouts(const struct list *list, enum rb_mode mode, bool transposed) {
    struct rb_problem other = *list->problem;
    other.mode = mode;
    size_t block[RB_MOST_GATES] = {0};
    for (size_t number = 0; find_order(number, rb_gates(&other), block); number++) {
        rb_graph graph = rb_cell_graph(&other);
        const char *words = reorder_gates(&graph, block, rb_gates(&other));
        if (mode != list->problem->mode)
            words = rb_joined(words, "; ",
                              rb_intern_printf("it computes the other GRU, mode=%s",
                                               rb_choice_name(rb_key_at(RB_KEY_MODE), mode).text));
        if (words == NULL)
            continue;
        if (transposed)
            words = rb_joined(words, "; ", transposition_words(RB_READ_TRANSPOSED, "the matrices"));
        struct rb_slip *slip = add(list, words);
        slip->graph = graph;
        if (transposed)
            transpose_all(slip, RB_READ_TRANSPOSED);
    }
}

GArray *rb_usual_slips(const struct rb_problem *problem, enum rb_slip_scope scope,
                       float largest_cell) {
    const struct list list = {g_array_new(FALSE, FALSE, sizeof(struct rb_slip)), problem};
    if (scope == RB_HIDDEN_SLIP) {
        add_axes(&list);
        add_clamps(&list, largest_cell);
        return list.slips;
    }
    const enum rb_mode mode = problem->mode;
    add_layouts(&list, mode, false);
    add_biases(&list);
    add_states(&list);
    add_activations(&list);
    if (other_gru(mode) != mode)
        add_layouts(&list, other_gru(mode), false);
    add_transpositions_in_orders(&list, 0, 1);
    add_axes(&list);
    add_directions(&list);
    add_clamps(&list, largest_cell);
    add_layouts(&list, mode, true);
    if (other_gru(mode) != mode)
        add_layouts(&list, other_gru(mode), true);
    add_transpositions_in_orders(&list, 1, SIZE_MAX);
    return list.slips;
}
