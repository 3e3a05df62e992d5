/* Finds out what a kernel approximates. A kernel that rounds a tensor gives the very same outputs
 * after a change to it that the rounding takes away, and other outputs after a larger change. */
#include "check/experiments.h"

#include "base/rng.h"
#include "check/crafted.h"
#include "check/probe.h"
#include "model/cells.h"

#define VISIBLE_CHANGE 0x1p-3F
/* Far below the lowest level of int8. */
#define SMALL_ELEMENT 0x1p-11F
/* Beyond any limit that is worth declaring, and within the range of f16. */
#define HUGE_CELL 0x1p14F

enum { BF16_BITS = 8, F16_BITS = 11, FEW_STEPS = 2 };
/* A few outputs can stay the same by chance, behind a table of activations. */
enum { TELLING_OUTPUTS = 512, MOST_DRAWS = 32 };

/* Fills a tensor with values that every format holds, and changes them by that much. */
typedef void pattern(struct rb_crafted_tensor tensor, float change, struct rb_rng rng);

static float draw_sign(struct rb_rng *rng) {
    return rb_rng_below(rng, 2) == 0 ? 1 : -1;
}

static void fill_scaled(struct rb_crafted_tensor tensor, float change, struct rb_rng rng) {
    const float scale = ldexpf(1, -(int)g_bit_storage(tensor.width) / 2);
    for (size_t at = 0; at < tensor.count; at++) {
        const float sixteenths = (float)(8 + rb_rng_below(&rng, 8));
        tensor.values[at] = draw_sign(&rng) * sixteenths / 16 * scale * (1 + change);
    }
}

/* Each row has a largest element of each sign, so that no range depends on the change. */
static void fill_beside_large(struct rb_crafted_tensor tensor, float change, struct rb_rng rng) {
    for (size_t at = 0; at < tensor.count; at++) {
        const size_t column = at % tensor.width;
        tensor.values[at] = column < 2 ? 0.5F - (float)column : draw_sign(&rng) * change / 2;
    }
}

struct experiment {
    rb_crafted crafted;
    bool failed;
    int output_bits; /* The most that any element of y has needed. */
};

static int bits_of(float value) {
    const uint32_t digits = rb_bits_of_float(value) | UINT32_C(1) << 23;
    return 24 - g_bit_nth_lsf(digits, -1);
}

/* The role's tensor in the top layer, since a change further down fades on its way up. */
static struct rb_crafted_tensor factor_of(const struct experiment *experiment, enum rb_role role) {
    const struct rb_problem *p = &experiment->crafted.data->c.problem;
    return rb_crafted_input(&experiment->crafted, role, (p->layers - 1) * rb_directions(p));
}

/* Gives y, or nothing after the kernel has failed. */
static GBytes *call_with(struct experiment *experiment, enum rb_role role, pattern *fill,
                         float change, uint64_t draw) {
    fill(factor_of(experiment, role), change, rb_rng_new(draw, role));
    experiment->failed = experiment->failed || !rb_crafted_call(&experiment->crafted);
    if (experiment->failed)
        return g_bytes_new(NULL, 0);
    GBytes *y = rb_crafted_output(&experiment->crafted, RB_Y);
    const float *values = g_bytes_get_data(y, NULL);
    for (size_t at = 0; at < g_bytes_get_size(y) / sizeof *values; at++)
        experiment->output_bits = MAX(experiment->output_bits, bits_of(values[at]));
    return y;
}

static bool tensor_ignores(struct experiment *experiment, enum rb_role role, pattern *fill,
                           float change) {
    bool is_used = false;
    size_t outputs = 0;
    for (uint64_t draw = 0; draw < MOST_DRAWS && outputs < TELLING_OUTPUTS; draw++) {
        g_autoptr(GBytes) before = call_with(experiment, role, fill, 0, draw);
        g_autoptr(GBytes) after = call_with(experiment, role, fill, change, draw);
        if (!g_bytes_equal(before, after))
            return false;
        g_autoptr(GBytes) control = call_with(experiment, role, fill, VISIBLE_CHANGE, draw);
        is_used |= !g_bytes_equal(before, control);
        outputs += g_bytes_get_size(before) / sizeof(float);
    }
    return is_used;
}

/* Some kernels round only their weights, and some only one of their products. */
static bool ignores(struct experiment *experiment, pattern *fill, float change) {
    static const enum rb_role factors[] = {RB_X, RB_WEIGHT_IH, RB_WEIGHT_HH};
    for (size_t changed = 0; changed < G_N_ELEMENTS(factors); changed++) {
        for (size_t i = 0; i < G_N_ELEMENTS(factors); i++)
            fill_scaled(factor_of(experiment, factors[i]), 0, rb_rng_new(0, i));
        if (tensor_ignores(experiment, factors[changed], fill, change))
            return true;
    }
    return false;
}

/* A quarter of an ulp is rounded away. */
static bool keeps_at_most(struct experiment *experiment, int bits) {
    return ignores(experiment, fill_scaled, ldexpf(1, -bits - 2)) ||
           experiment->output_bits <= bits;
}

static bool examine_products(struct rb_trial *trial, struct rb_observed_approximation *evidence) {
    struct rb_case own = trial->c;
    own.file = own.row_lengths = NULL;
    own.data = RB_DATA_NORMAL;
    own.problem.req = RB_WRITE;
    own.problem.lengths = false;
    struct rb_case plain = rb_resized(own, FEW_STEPS, own.problem.batch);
    plain.problem.layers = 1;
    /* A value that is clamped ignores a small change too. */
    rb_copy_keys(&plain.problem, &(struct rb_problem){0}, rb_keys_about(RB_ABOUT_ACTIVATIONS));
    const struct rb_case cases[] = {plain, rb_resized(own, FEW_STEPS, own.problem.batch), own};
    struct experiment experiment = {{trial}};
    experiment.failed = !rb_crafted_open(&experiment.crafted, cases, G_N_ELEMENTS(cases));
    if (!experiment.failed && experiment.crafted.data != NULL) {
        if (own.problem.dtype == RB_F32 && keeps_at_most(&experiment, F16_BITS))
            evidence->bits = keeps_at_most(&experiment, BF16_BITS) ? BF16_BITS : F16_BITS;
        evidence->drops_small_elements = ignores(&experiment, fill_beside_large, SMALL_ELEMENT);
    }
    rb_crafted_clear(&experiment.crafted);
    return !experiment.failed;
}

/* Fixed point stops one step short of its limit, and a gate that is not quite open takes a little
 * more. Nobody means those digits. */
static float to_three_digits(double value) {
    const double unit = pow(10, floor(log10(value)) - 2), power = exp2(rint(log2(value)));
    return (float)(fabs(value / power - 1) < 1e-3 ? power : rint(value / unit) * unit);
}

static bool examine_cell(struct rb_trial *trial, struct rb_observed_approximation *evidence) {
    struct rb_cell_reading huge, half;
    if (!rb_probe_cell(trial, HUGE_CELL, &huge) || !rb_probe_cell(trial, HUGE_CELL / 2, &half))
        return false;
    /* A kernel that loses c0 also gives the same c for both. */
    if (!(huge.kept > 0.75 && half.least > 0 && huge.most < 1.01 * half.least &&
          half.most < 1.01 * huge.least))
        return true;
    evidence->cell_limit = to_three_digits(huge.most);
    evidence->cell_is_fixed_point =
        isfinite(huge.grid) &&
        huge.grid >= rb_cell_step((struct rb_approximation){.cell_limit = evidence->cell_limit,
                                                            .fixed_point = true});
    return true;
}

bool rb_gather_evidence(struct rb_trial *trial, struct rb_observed_approximation *evidence) {
    const struct rb_problem *p = &trial->c.problem;
    *evidence = (struct rb_observed_approximation){0};
    return (p->dtype == RB_I8 || examine_products(trial, evidence)) &&
           (!rb_cell_traits(p->mode)->has_cell_state || examine_cell(trial, evidence));
}
