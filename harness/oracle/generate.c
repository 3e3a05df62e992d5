/* Draws or adopts a data set's inputs, redraws degenerate ones, and runs the oracle on them. */
#include "oracle/generate.h"

#include <float.h>
#include <string.h>

#include "base/size.h"
#include "data/draw.h"
#include "data/quantize.h"
#include "data/rows.h"
#include "model/sizes.h"
#include "oracle/oracle.h"

/* Tiny ReLU networks are often dead, or blow up; another draw usually is neither. */
#define MOST_DRAWS 1000
#define DRAWING_FLOPS 1e8
/* Past these RMS values, some element may overflow. */
#define MOST_RMS 1e30
#define MOST_F16_RMS 1e4
#define ROW_ORDER_STREAM UINT64_MAX

static rb_dataset *dataset_new(const struct rb_case *c, const struct rb_recipe *recipe) {
    rb_dataset *data = g_new0(rb_dataset, 1);
    data->c = *c;
    data->recipe = *recipe;
    data->slots = rb_slots(&c->problem);
    data->inputs = g_new0(float *, data->slots->len);
    data->expected = g_new0(double *, data->slots->len);
    data->parts = g_new0(struct rb_part *, data->slots->len);
    data->judged =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);

    /* Each draw deals the lengths to other rows, for kernels that remember the first ones. */
    const size_t batch = c->problem.batch;
    g_autofree int32_t *lengths = rb_case_lengths(c, recipe->seed);
    g_autofree int32_t *dealt = g_new(int32_t, batch);
    for (size_t n = 0; n < batch; n++)
        dealt[n] = lengths[(n + recipe->inputs_draw) % batch];
    struct rb_rng rng = rb_rng_new(recipe->seed + recipe->inputs_draw, ROW_ORDER_STREAM);
    const size_t rows = recipe->exhaustive || rb_recipe_is_plain(recipe)
                            ? rb_distinct_rows(&c->problem, recipe->exhaustive)
                            : rb_few_distinct_rows(&c->problem);
    rb_choose_rows(data, dealt, rows, &rng);
    return data;
}

static uint64_t digest_value(uint64_t digest, const float *value) {
    uint32_t bits;
    memcpy(&bits, value, sizeof bits);
    return (digest ^ bits) * UINT64_C(0x100000001b3);
}

/* Hashes in four independent chains, so that no multiplication waits for the one before. */
static uint64_t digest_values(uint64_t digest, const float *values, size_t count) {
    uint64_t chains[4] = {1, 2, 3, 4};
    const size_t whole = count - count % G_N_ELEMENTS(chains);
    for (size_t k = 0; k < whole; k += G_N_ELEMENTS(chains))
        for (size_t i = 0; i < G_N_ELEMENTS(chains); i++)
            chains[i] = digest_value(chains[i], &values[k + i]);
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++)
        digest = rb_rng_new(digest, chains[i]).state;
    for (size_t k = whole; k < count; k++)
        digest = digest_value(digest, &values[k]);
    return digest;
}

/* Hashes shapes and values alone, so that weights keep their version in another mode or
 * direction. */
static void digest_weights(rb_dataset *data) {
    uint64_t digest = 0;
    for (size_t i = 0; rb_slot_at(data->slots, i)->kind == RB_KIND_PARAMETER; i++) {
        const struct rb_slot *slot = rb_slot_at(data->slots, i);
        digest =
            rb_rng_new(digest + slot->dtype, slot->dims[0] << 8 | slot->direction << 7 | slot->role)
                .state;
        digest = digest_values(digest, data->inputs[i], rb_slot_elements(slot));
    }
    data->weights_digest = digest;
}

static struct rb_part measure_part(const rb_dataset *data, size_t slot, size_t first, size_t end) {
    const struct rb_extent extent = rb_dataset_extent(data, slot);
    double squares = 0, count = 0;
    bool flat = true;
    for (size_t outer = first; outer < end; outer++) {
        for (size_t row = 0; row < extent.rows; row++) {
            if (rb_dataset_is_padding(data, slot, outer, row))
                continue;
            const double *values =
                data->expected[slot] + (outer * extent.rows + row) * extent.width;
            for (size_t unit = 0; unit < extent.width; unit++) {
                const double size = fabs(values[unit]);
                squares += size * size;
                flat = flat && (size < RB_NEGLIGIBLE || fabs(size - 1) < FLT_EPSILON);
            }
            count += (double)extent.width;
        }
    }
    return (struct rb_part){.rms = count > 0 ? sqrt(squares / count) : 0, .flat = flat};
}

static void measure_parts(rb_dataset *data) {
    const double most_rms = data->c.problem.dtype == RB_F16 ? MOST_F16_RMS : MOST_RMS;
    data->overflows = false;
    for (size_t i = 0; i < data->slots->len; i++) {
        if (data->expected[i] == NULL)
            continue;
        const size_t outer = rb_dataset_extent(data, i).outer;
        const size_t parts = rb_slot_at(data->slots, i)->axes == RB_AXES_STATES ? outer : 1;
        data->parts[i] = g_renew(struct rb_part, data->parts[i], parts);
        for (size_t part = 0; part < parts; part++) {
            data->parts[i][part] = measure_part(data, i, part, part + outer / parts);
            data->overflows |= !(data->parts[i][part].rms < most_rms);
        }
    }
}

static bool is_telling(const rb_dataset *data) {
    const size_t y = rb_slot_find(data->slots, RB_Y, 0, 0);
    return !data->overflows && (data->tokens == 0 || !data->parts[y]->flat);
}

static bool is_same_network(const struct rb_problem *a, const struct rb_problem *b) {
    return rb_problems_agree(a, b,
                             rb_keys_about(RB_ABOUT_NETWORK) | rb_keys_about(RB_ABOUT_ACTIVATIONS) |
                                 rb_keys_about(RB_ABOUT_TYPE));
}

bool rb_dataset_has_parameters_of(const rb_dataset *data, const struct rb_case *c,
                                  const struct rb_recipe *recipe) {
    return data->parameters_as_drawn && (recipe->inputs_only || !rb_has_kinks(&c->problem)) &&
           is_same_network(&data->c.problem, &c->problem) && data->c.data == c->data &&
           rb_recipes_share_weights(&data->recipe, recipe);
}

/* Points the data set at the source's parameters. NULL drops those pointers. */
static void borrow_parameters(rb_dataset *data, const rb_dataset *source) {
    for (size_t i = 0; rb_slot_at(data->slots, i)->kind == RB_KIND_PARAMETER; i++)
        data->inputs[i] = source != NULL ? source->inputs[i] : NULL;
    data->parameters_borrowed = source != NULL;
}

rb_dataset *rb_dataset_generate_sharing(const struct rb_case *c, const struct rb_recipe *recipe,
                                        const rb_dataset *source) {
    rb_dataset *data = dataset_new(c, recipe);
    borrow_parameters(data, source);
    struct rb_recipe attempt = *recipe;
    /* An edit may be meant to leave nothing, or to saturate everything. */
    const double draws = recipe->edit.kind != RB_EDIT_NOTHING
                             ? 1
                             : CLAMP(DRAWING_FLOPS / rb_most_flops(&c->problem), 2, MOST_DRAWS);
    for (uint64_t draw = 0; draw < (uint64_t)draws; draw++) {
        if (draw > 0 && data->parameters_borrowed)
            borrow_parameters(data, NULL);
        attempt.seed = draw == 0 ? recipe->seed : rb_rng_new(recipe->seed, draw).state;
        rb_fill_inputs(data, &attempt);
        data->parameters_as_drawn =
            draw == 0 && (recipe->inputs_only || !rb_has_kinks(&c->problem));
        if (recipe->inputs_only)
            break;
        rb_avoid_kinks(data);
        rb_oracle_run(data, NULL, data->expected);
        measure_parts(data);
        if (is_telling(data))
            break;
    }
    if (source != NULL && data->parameters_borrowed)
        data->weights_digest = source->weights_digest;
    else
        digest_weights(data);
    return data;
}

rb_dataset *rb_dataset_generate(const struct rb_case *c, const struct rb_recipe *recipe) {
    return rb_dataset_generate_sharing(c, recipe, NULL);
}

rb_dataset *rb_dataset_adopt(const struct rb_case *c, float *const *inputs,
                             double *const *expected) {
    rb_dataset *data = dataset_new(c, &(struct rb_recipe){.exhaustive = true});
    for (size_t i = 0; i < data->slots->len; i++) {
        const struct rb_slot *slot = rb_slot_at(data->slots, i);
        if (!rb_slot_is_output(slot) && slot->role != RB_LENGTHS)
            data->inputs[i] = inputs[i] != NULL ? inputs[i] : g_new0(float, rb_slot_elements(slot));
    }
    /* Limits come from the oracle's values, so that a wild value in a file cannot widen them. */
    rb_oracle_run(data, NULL, data->expected);
    measure_parts(data);
    for (size_t i = 0; i < data->slots->len; i++) {
        const enum rb_role role = rb_slot_at(data->slots, i)->role;
        if (expected[i] == NULL)
            continue;
        if (rb_slot_at(data->slots, i)->kind == RB_KIND_OUTPUT)
            data->replaced[role] = g_steal_pointer(&data->expected[i]);
        g_free(data->expected[i]);
        data->expected[i] = expected[i];
        data->from_file |= RB_ROLE_BIT(role);
    }
    digest_weights(data);
    return data;
}

rb_dataset *rb_dataset_generate_for(const struct rb_case *c, const struct rb_recipe *recipe,
                                    float *const *parameters, bool needs_fitting) {
    rb_dataset *data = dataset_new(c, recipe);
    for (size_t i = 0; rb_slot_at(data->slots, i)->kind == RB_KIND_PARAMETER; i++)
        data->inputs[i] = parameters[i];
    if (needs_fitting)
        rb_fit_parameters(data, recipe);
    data->parameters_borrowed = true; /* This keeps them from being drawn. */
    rb_fill_inputs(data, recipe);
    data->parameters_borrowed = false;
    rb_oracle_run(data, NULL, data->expected);
    measure_parts(data);
    digest_weights(data);
    return data;
}

/* Whatever its type, a data set holds inputs as fp32 and outputs as fp64. */
static struct rb_problem kept_part(const struct rb_case *c, bool exhaustive) {
    struct rb_problem kept = c->problem;
    kept.dtype = RB_F32;
    kept.batch = rb_distinct_rows(&kept, exhaustive || c->file != NULL);
    if (kept.lengths)
        kept.batch = MIN(c->problem.batch, kept.batch + kept.seq + 1);
    return kept;
}

uint64_t rb_dataset_kept_bytes(const struct rb_case *c, bool exhaustive) {
    const struct rb_problem kept = kept_part(c, exhaustive);
    const uint64_t parameters = rb_parameter_bytes(&kept);
    return rb_size_sum(parameters, rb_size_product(2, rb_tensor_bytes(&kept) - parameters));
}

/* Outputs exist twice while their noise or their allowances are measured. */
uint64_t rb_dataset_peak_bytes(const struct rb_case *c, bool exhaustive) {
    const struct rb_problem kept = kept_part(c, exhaustive);
    return rb_size_sum(rb_size_product(2, rb_dataset_kept_bytes(c, exhaustive)),
                       rb_oracle_bytes(&kept));
}
