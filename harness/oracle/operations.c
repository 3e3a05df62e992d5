/* Three rules for each element-wise operation: its value, its gradient and its allowance. */
#include "oracle/operations.h"

#include <string.h>

/* A loop of its own for each operation, so that the choice is made once for a vector. */
#define FOR_EACH_ELEMENT(statement)                                                                \
    for (size_t at = 0; at < count; at++)                                                          \
    statement

static const struct rb_node *node_of(const struct rb_elements *elements) {
    return &elements->net->graph.nodes[elements->term];
}

static double *values_of(const struct rb_elements *elements, rb_term term) {
    return rb_node_values(elements->net, elements->cell, term, elements->time).values +
           elements->first;
}

static double peephole_at(const struct rb_elements *elements, size_t at) {
    const size_t hidden = elements->net->problem->hidden;
    const size_t unit = (elements->first + at) % hidden;
    return elements->cell->peephole[node_of(elements)->index * hidden + unit];
}

static double clamped(const struct rb_node *clamp, double x) {
    if (x > clamp->least)
        return x < clamp->most ? x : clamp->most;
    return clamp->least;
}

/* Values. */

/* A kernel may add either product's terms onto the other's sum, so each gets that noise. */
static double gate_sum(const struct rb_elements *elements, double input, double recurrent) {
    struct rb_noise *noise = elements->net->noise;
    const double first = rb_summed_onto(noise, input, elements->net->state_width);
    return first + rb_summed_onto(noise, recurrent, elements->cell->weight_ih.columns);
}

/* A narrow type loses the most when this is written with a difference, as PyTorch has it. */
static double blend(struct rb_noise *noise, double gate, double if_shut, double if_open) {
    if (!rb_is_narrow(noise))
        return rb_rounded(noise, (1 - gate) * if_shut + gate * if_open);
    const double gap = rb_rounded(noise, if_open - if_shut);
    return rb_rounded(noise, if_shut + rb_rounded(noise, gate * gap));
}

/* What has no noise of its own here is rounded by the operation that uses it. */
void rb_compute_values(const struct rb_elements *elements) {
    const struct rb_node *node = node_of(elements);
    struct rb_noise *noise = elements->net->noise;
    const size_t count = elements->count;
    const double *x = values_of(elements, node->operands[0]);
    const double *y = values_of(elements, node->operands[1]);
    const double *z = values_of(elements, node->operands[2]);
    double *restrict out = values_of(elements, elements->term);
    switch (node->operation) {
    case RB_NODE_GATE_SUM:
        FOR_EACH_ELEMENT(out[at] = gate_sum(elements, x[at], y[at]));
        break;
    case RB_NODE_PEEPHOLE:
        FOR_EACH_ELEMENT(out[at] = x[at] + peephole_at(elements, at) * y[at]);
        break;
    case RB_NODE_ADD:
        FOR_EACH_ELEMENT(
            out[at] = rb_rounded(noise, rb_narrowly(noise, x[at]) + rb_narrowly(noise, y[at])));
        break;
    case RB_NODE_MULTIPLY:
        FOR_EACH_ELEMENT(out[at] = x[at] * y[at]);
        break;
    case RB_NODE_ONE_MINUS:
        FOR_EACH_ELEMENT(out[at] = rb_narrowly(noise, 1 - x[at]));
        break;
    case RB_NODE_LINE:
        FOR_EACH_ELEMENT(
            out[at] = rb_rounded(noise, rb_rounded(noise, node->slope * x[at]) + node->offset));
        break;
    case RB_NODE_BLEND:
        FOR_EACH_ELEMENT(out[at] = blend(noise, x[at], y[at], z[at]));
        break;
    case RB_NODE_SIGMOID:
        FOR_EACH_ELEMENT(out[at] = rb_noisy_sigmoid(noise, x[at]));
        break;
    case RB_NODE_TANH:
        FOR_EACH_ELEMENT(out[at] = rb_noisy_tanh(noise, x[at]));
        break;
    case RB_NODE_CLAMP:
        FOR_EACH_ELEMENT(out[at] = clamped(node, x[at]));
        break;
    default:
        g_assert_not_reached();
    }
}

/* Gradients. */

void rb_find_taped_nodes(const rb_graph *graph, bool taped[RB_MOST_NODES]) {
    memset(taped, 0, RB_MOST_NODES * sizeof *taped);
    for (rb_term term = 0; term < graph->count; term++) {
        const rb_term *operands = graph->nodes[term].operands;
        switch (graph->nodes[term].operation) {
        case RB_NODE_RECURRENT:
        case RB_NODE_PROJECTION:
        case RB_NODE_CLAMP:
            taped[operands[0]] = true;
            break;
        case RB_NODE_PEEPHOLE:
            taped[operands[1]] = true;
            break;
        case RB_NODE_MULTIPLY:
            taped[operands[0]] = taped[operands[1]] = true;
            break;
        case RB_NODE_BLEND:
            taped[operands[0]] = taped[operands[1]] = taped[operands[2]] = true;
            break;
        case RB_NODE_SIGMOID:
        case RB_NODE_TANH:
            taped[term] = true;
            break;
        default:
            break;
        }
    }
}

static bool clamps_cell_state(const rb_graph *graph, rb_term clamp) {
    const rb_term c = graph->next[RB_STATE_C];
    return graph->state_count > RB_STATE_C && (clamp == c || graph->nodes[clamp].operands[0] == c);
}

/* Under noise, a side that a kernel could get either way goes the other way. But c can rest right
 * on a kink behind saturated gates, and their noise always moves it off to the same side. */
static double clamp_slope(const struct rb_elements *elements, double x) {
    const struct rb_node *clamp = node_of(elements);
    struct rb_noise *noise = elements->net->noise;
    const double margin = fmax(elements->cell->kink_margins[elements->term], RB_NEGLIGIBLE);
    const bool inside = x > clamp->least && (x < clamp->most || rb_is_relu(clamp));
    if (noise == NULL || !rb_is_on_kink(clamp, margin, x))
        return inside;
    return clamps_cell_state(&elements->net->graph, elements->term)
               ? (double)rb_rng_below(&noise->rng, 2)
               : !inside;
}

void rb_add_gradients(const struct rb_elements *elements, double *const *gradients) {
    const struct rb_node *node = node_of(elements);
    struct rb_noise *noise = elements->net->noise;
    const size_t count = elements->count;
    const double *x = values_of(elements, node->operands[0]);
    const double *y = values_of(elements, node->operands[1]);
    const double *z = values_of(elements, node->operands[2]);
    const double *out = values_of(elements, elements->term), *d = gradients[elements->term];
    double *dx = gradients[node->operands[0]], *dy = gradients[node->operands[1]];
    double *dz = gradients[node->operands[2]];
    switch (node->operation) {
    case RB_NODE_GATE_SUM:
    case RB_NODE_ADD:
        FOR_EACH_ELEMENT(dx[at] += d[at]);
        FOR_EACH_ELEMENT(dy[at] += d[at]);
        break;
    case RB_NODE_PEEPHOLE:
        FOR_EACH_ELEMENT(dx[at] += d[at]);
        FOR_EACH_ELEMENT(dy[at] += d[at] * peephole_at(elements, at));
        break;
    case RB_NODE_MULTIPLY:
        FOR_EACH_ELEMENT(dx[at] += d[at] * y[at]);
        FOR_EACH_ELEMENT(dy[at] += d[at] * x[at]);
        break;
    case RB_NODE_ONE_MINUS:
        FOR_EACH_ELEMENT(dx[at] -= d[at]);
        break;
    case RB_NODE_LINE:
        FOR_EACH_ELEMENT(dx[at] += d[at] * node->slope);
        break;
    case RB_NODE_BLEND:
        FOR_EACH_ELEMENT(dx[at] += d[at] * (z[at] - y[at]));
        FOR_EACH_ELEMENT(dy[at] += d[at] * (1 - x[at]));
        FOR_EACH_ELEMENT(dz[at] += d[at] * x[at]);
        break;
    case RB_NODE_SIGMOID:
        FOR_EACH_ELEMENT(dx[at] += d[at] * (out[at] * (1 - out[at])));
        break;
    case RB_NODE_TANH:
        FOR_EACH_ELEMENT(dx[at] += d[at] * (1 - rb_rounded(noise, out[at] * out[at])));
        break;
    case RB_NODE_CLAMP:
        FOR_EACH_ELEMENT(dx[at] += d[at] * clamp_slope(elements, x[at]));
        break;
    default:
        g_assert_not_reached();
    }
}

/* Allowances. */

struct operand {
    const struct rb_allowed *allowed;
    const struct rb_rounding *rounding; /* NULL if its allowances have their rounding already. */
};

static struct operand operand_of(const struct rb_elements *elements, size_t which,
                                 const struct rb_rounding *rounding,
                                 struct rb_allowed *const *allowed) {
    const rb_term term = node_of(elements)->operands[which];
    return (struct operand){allowed[term],
                            rb_is_elementwise(&elements->net->graph.nodes[term]) ? rounding : NULL};
}

static inline struct rb_allowed get(struct operand operand, size_t at) {
    return operand.rounding != NULL ? rb_stored(operand.rounding, operand.allowed[at])
                                    : operand.allowed[at];
}

/* x + weight*y */
static struct rb_allowed add_weighted(const struct rb_rounding *rounding, struct rb_allowed x,
                                      double weight, struct rb_allowed y) {
    return rb_plus(x, rb_stored(rounding, rb_times(rb_given(rounding, weight), y)));
}

static struct rb_allowed one_minus(struct rb_allowed x) {
    return (struct rb_allowed){1 - x.value, x.allowance};
}

static struct rb_allowed allowed_clamp(const struct rb_node *clamp, struct rb_allowed x) {
    const double reach = RB_UNFED_FACTOR * x.allowance;
    const bool surely_outside = x.value < clamp->least - reach || x.value > clamp->most + reach;
    /* What has overflowed may have become NaN, which no clamp tames. */
    const double most = isfinite(x.allowance) ? clamp->most - clamp->least : INFINITY;
    return (struct rb_allowed){clamped(clamp, x.value),
                               surely_outside ? 0 : fmin(x.allowance, most)};
}

void rb_compute_allowed(const struct rb_elements *elements, const struct rb_rounding *rounding,
                        struct rb_allowed *const *allowed) {
    const struct rb_node *node = node_of(elements);
    const size_t count = elements->count;
    const struct operand x = operand_of(elements, 0, rounding, allowed);
    const struct operand y = operand_of(elements, 1, rounding, allowed);
    const struct operand z = operand_of(elements, 2, rounding, allowed);
    struct rb_allowed *restrict out = allowed[elements->term];
    switch (node->operation) {
    case RB_NODE_GATE_SUM:
    case RB_NODE_ADD:
        FOR_EACH_ELEMENT(out[at] = rb_plus(get(x, at), get(y, at)));
        break;
    case RB_NODE_PEEPHOLE:
        FOR_EACH_ELEMENT(
            out[at] = add_weighted(rounding, get(x, at), peephole_at(elements, at), get(y, at)));
        break;
    case RB_NODE_MULTIPLY:
        FOR_EACH_ELEMENT(out[at] = rb_times(get(x, at), get(y, at)));
        break;
    case RB_NODE_ONE_MINUS:
        FOR_EACH_ELEMENT(out[at] = one_minus(get(x, at)));
        break;
    case RB_NODE_LINE:
        FOR_EACH_ELEMENT(out[at] = add_weighted(rounding, rb_given(rounding, node->offset),
                                                node->slope, get(x, at)));
        break;
    case RB_NODE_BLEND:
        FOR_EACH_ELEMENT(out[at] = rb_allowed_blend(rounding, get(x, at), get(y, at), get(z, at)));
        break;
    case RB_NODE_SIGMOID:
        FOR_EACH_ELEMENT(out[at] = rb_allowed_sigmoid(rounding, get(x, at)));
        break;
    case RB_NODE_TANH:
        FOR_EACH_ELEMENT(out[at] = rb_allowed_tanh(rounding, get(x, at)));
        break;
    case RB_NODE_CLAMP:
        FOR_EACH_ELEMENT(out[at] = allowed_clamp(node, get(x, at)));
        break;
    default:
        g_assert_not_reached();
    }
}
