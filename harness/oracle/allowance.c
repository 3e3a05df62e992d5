/* How rounding error propagates through storing, activations, blends and matrix products. */
#include "oracle/allowance.h"

/* The error of quantising, in levels: it takes fp32 arithmetic on values of up to 255. */
#define QUANTIZING_ERROR 0x1p-14
/* Up to this allowance, an activation's slope is a good guide to its change. */
#define SMALL_ALLOWANCE 0.125

/* Dynamic int8, as shares of the largest magnitude among what has one scale. Both leave room for 7
 * bits, which PyTorch gives its operands and ONNX Runtime's reduce_range its weights. */
#define DYNAMIC_OPERAND (0.6 / 63)
#define DYNAMIC_WEIGHT (0.75 / 63)
/* PyTorch puts the largest weight on level 127.5, and so holds it half a level off. Two allowances
 * cover that, and not a scale that is a whole level off. */
#define DYNAMIC_GAIN (0.6 / 255)
/* An element far below one level is lost whole, which is a worse error than one of rounding. */
#define LOST_ELEMENT 2

/* Whether an output's error can be all of a sum with a matrix. The quadrature of such a sum is only
 * its usual size, and an approximation, unlike a rounding, may be at its worst in every term. */
static bool shows_sums_of_errors(const struct rb_problem *p, struct rb_approximation declared) {
    const bool classic = p->mode == RB_GRU_CLASSIC || p->mode == RB_AUGRU_CLASSIC;
    return rb_approximates(declared) && (p->layers > 1 || p->proj != 0 || classic ||
                                         (declared.dynamic_int8 && rb_gates(p) == 1));
}

struct rb_rounding rb_rounding_on(const rb_dataset *data, const struct rb_precision *precision) {
    const struct rb_levels levels = rb_state_levels(data);
    const double more = shows_sums_of_errors(&data->c.problem, precision->declared);
    return (struct rb_rounding){
        .precision = precision,
        .of_weights = rb_dataset_type(data) != precision->dtype,
        .terms_are_alike = data->recipe.edit.kind == RB_EXTREME_LEVELS,
        .step = levels.scales != NULL ? 1.0 / levels.scales[0] : 0,
        .range = rb_range_of(levels),
        .fed_factor = RB_FED_FACTOR + more,
        .unfed_factor = RB_UNFED_FACTOR + more,
    };
}

struct rb_allowed rb_given(const struct rb_rounding *rounding, double value) {
    const struct rb_allowed exact = {value, 0};
    const bool is_held = rounding->step > 0 || rb_round_to(rounding->precision, value) == value;
    return is_held ? exact : rb_stored(rounding, exact);
}

static double quantized(const struct rb_rounding *rounding, double value) {
    return rint(rb_clamped(rounding->range, value) / rounding->step) * rounding->step;
}

/* While the allowance is small, a kernel must get the very level, unless a tie lies within it. */
struct rb_allowed rb_carried(const struct rb_rounding *rounding, struct rb_allowed x) {
    const double step = rounding->step, reach = 2 * x.allowance + QUANTIZING_ERROR * step;
    if (step == 0)
        return rb_stored(rounding, x);
    const double below = quantized(rounding, x.value - reach);
    const double above = quantized(rounding, x.value + reach);
    if (below == above)
        return (struct rb_allowed){below, 0};
    /* A gate of exactly a half makes many ties at once, and a kernel may take either side of each.
     */
    if (reach < step / 2)
        return (struct rb_allowed){(below + above) / 2, step};
    /* A byte cannot be off by more than its whole range. */
    return (struct rb_allowed){rb_clamped(rounding->range, x.value),
                               fmin(x.allowance + step / 2, UINT8_MAX * step)};
}

static struct rb_allowed exact_tanh(struct rb_allowed x) {
    const double value = rb_exact_tanh(x.value), e = x.allowance;
    /* What has overflowed may have become NaN, which no activation tames. */
    if (!isfinite(e))
        return (struct rb_allowed){value, INFINITY};
    if (e < SMALL_ALLOWANCE)
        return (struct rb_allowed){value, (1 - value * value) * e * (1 + 2 * e)};
    /* The change is largest towards zero. Out of saturation it grows faster than its cause, so the
     * allowances that a limit takes must cover as many here. */
    const double near = fabs(value) - rb_exact_tanh(fabs(x.value) - e);
    const double far = fabs(value) - rb_exact_tanh(fabs(x.value) - RB_FED_FACTOR * e);
    return (struct rb_allowed){value, MAX(near, far / RB_FED_FACTOR)};
}

struct rb_allowed rb_allowed_tanh(const struct rb_rounding *rounding, struct rb_allowed x) {
    return rb_plus(exact_tanh(x), (struct rb_allowed){0, rounding->precision->activation});
}

struct rb_allowed rb_allowed_sigmoid(const struct rb_rounding *rounding, struct rb_allowed x) {
    const struct rb_allowed twice = exact_tanh((struct rb_allowed){x.value / 2, x.allowance / 2});
    return (struct rb_allowed){(1 + twice.value) / 2,
                               twice.allowance / 2 + rounding->precision->activation};
}

struct rb_allowed rb_allowed_blend(const struct rb_rounding *rounding, struct rb_allowed z,
                                   struct rb_allowed n, struct rb_allowed h) {
    const struct rb_precision *precision = rounding->precision;
    const double gap = fabs(h.value - n.value) + h.allowance + n.allowance, rest = 1 - z.value;
    const double by_difference =
        z.value * rb_half_ulp(precision, gap) + rb_half_ulp(precision, z.value * gap);
    const double by_shares = fabs(n.value) * rb_half_ulp(precision, rest) +
                             rb_half_ulp(precision, fabs(rest * n.value)) +
                             rb_half_ulp(precision, fabs(z.value * h.value));
    return (struct rb_allowed){rest * n.value + z.value * h.value,
                               rest * n.allowance + z.value * h.allowance + gap * z.allowance +
                                   MAX(by_difference, by_shares)};
}

/* What each product is off by, as a share: through the fp32 sum, and a weight that gets rounded. */
static double share_of_products(const struct rb_rounding *rounding, size_t terms) {
    /* Equal terms may all round one way. The sum is then off by half a rounding for each, at most,
     * and a limit is at least two allowances. */
    const double roundings = rounding->terms_are_alike ? (double)terms / 4 : sqrt((double)terms);
    return RB_FP32_ROUNDING * (4 + roundings) +
           (rounding->of_weights ? rounding->precision->unit : 0);
}

/* The values that share one scale of dynamic int8. Starts as {0}. */
struct scale_group {
    double largest, nonzero;
    bool lossy; /* Every scheme holds zeros and one power of two exactly, and nothing else. */
};

static void add_to_group(struct scale_group *group, struct rb_allowed x) {
    group->largest = fmax(group->largest, fabs(x.value) + x.allowance);
    if (group->nonzero == 0 && x.value != 0) {
        group->nonzero = x.value;
        group->lossy |= fabs(frexp(x.value, &(int){0})) != 0.5;
    }
    group->lossy |= x.allowance != 0 || (x.value != 0 && x.value != group->nonzero);
}

struct rb_weight_allowance rb_weight_allowance_of(const struct rb_rounding *rounding,
                                                  struct rb_matrix whole) {
    if (!rounding->precision->declared.dynamic_int8)
        return (struct rb_weight_allowance){0};
    struct scale_group group = {0};
    for (size_t at = 0; at < whole.rows * whole.columns; at++)
        add_to_group(&group, (struct rb_allowed){whole.values[at]});
    return group.lossy ? (struct rb_weight_allowance){.each = DYNAMIC_WEIGHT * group.largest}
                       : (struct rb_weight_allowance){.gain = DYNAMIC_GAIN};
}

static double operand_allowance(const struct rb_rounding *rounding, const struct rb_allowed *in,
                                size_t count) {
    struct scale_group group = {0};
    for (size_t at = 0; rounding->precision->declared.dynamic_int8 && at < count; at++)
        add_to_group(&group, in[at]);
    return group.lossy ? DYNAMIC_OPERAND * group.largest : 0;
}

/* The squared allowance of each product with the matrix, from the vectors' own. */
static void add_variances(const struct rb_rounding *rounding, struct rb_vectors variances,
                          struct rb_matrix matrix, double of_each_weight,
                          const struct rb_allowed *in) {
    const size_t width = matrix.columns;
    const double of_quantizing = operand_allowance(rounding, in, variances.count * width);
    const double share = share_of_products(rounding, width);
    /* An int8 kernel may sum bytes, and take the shift out afterwards. */
    const double offset = rounding->step > 0 ? -rounding->range.least : 0;
    const double of_weight =
        of_each_weight + (rounding->of_weights ? rounding->precision->least : 0);
    /* The square of a sum of n errors is at most n times the sum of their squares. */
    const double together = rounding->terms_are_alike ? (double)width : 1;
    g_autofree double *squares = g_new(double, (variances.count * width));
    for (size_t i = 0; i < variances.count; i++) {
        double length = 0;
        for (size_t at = i * width; at < (i + 1) * width; at++) {
            const double size = fabs(in[at].value), most = LOST_ELEMENT * (size + in[at].allowance);
            const double e = in[at].allowance + share * (size + offset) + MIN(most, of_quantizing);
            squares[at] = together * e * e;
            length += size * size;
        }
        for (size_t row = 0; row < matrix.rows; row++)
            variances.values[i * matrix.rows + row] = of_weight * of_weight * length;
    }
    matrix.squared = true;
    rb_add_product(NULL, variances, matrix, (struct rb_vectors){squares, variances.count, width});
}

struct rb_allowed *rb_allowed_product(const struct rb_rounding *rounding, struct rb_matrix matrix,
                                      struct rb_weight_allowance weights, const float *bias,
                                      const struct rb_allowed *in, size_t count) {
    const size_t rows = matrix.rows;
    g_autofree double *values = g_new(double, (count * matrix.columns));
    g_autofree double *sums = g_new0(double, (count * rows));
    g_autofree double *variances = g_new(double, (count * rows));
    for (size_t at = 0; at < count * matrix.columns; at++)
        values[at] = in[at].value;
    rb_add_product(NULL, (struct rb_vectors){sums, count, rows}, matrix,
                   (struct rb_vectors){values, count, matrix.columns});
    add_variances(rounding, (struct rb_vectors){variances, count, rows}, matrix, weights.each, in);

    g_autofree struct rb_allowed *biases = g_new0(struct rb_allowed, rows);
    for (size_t row = 0; bias != NULL && row < rows; row++)
        biases[row] = rb_given(rounding, bias[row]);
    struct rb_allowed *out = g_new(struct rb_allowed, (count * rows));
    for (size_t i = 0; i < count; i++) {
        for (size_t row = 0, at = i * rows; row < rows; row++, at++) {
            const struct rb_allowed b = biases[row];
            const double e = sqrt(variances[at]) + weights.gain * fabs(sums[at]) + b.allowance;
            const double size = fabs(sums[at]) + fabs(b.value) + e;
            out[at] =
                (struct rb_allowed){sums[at] + b.value, e + rb_half_ulp(rounding->precision, size)};
        }
    }
    return out;
}

struct rb_limit rb_limit_of(const struct rb_rounding *rounding, struct rb_allowed x,
                            double factor) {
    x.allowance *= factor;
    if (rounding->step == 0)
        return (struct rb_limit){x.value, rb_rounding_of(rounding, x), x.allowance};
    return (struct rb_limit){rb_clamped(rounding->range, x.value), rounding->step / 2,
                             x.allowance + QUANTIZING_ERROR * rounding->step};
}
