#include "oracle/tolerance.h"

#include <string.h>

#include "base/error.h"
#include "model/sizes.h"
#include "oracle/oracle.h"

/* An honest kernel's error over the worst of the noisy runs. */
#define NOISE_HEADROOM 4
/* A tensor of one element needs many runs to show its worst; a large one shows it at once. */
#define MOST_NOISY_RUNS 24
#define FEWEST_NOISY_RUNS 2
#define NOISY_FLOPS 1e9

static const struct {
    const char *name;
    enum rb_role first, last;
} groups[] = {
    {"y", RB_Y, RB_Y},
    {"hn", RB_HN, RB_HN},
    {"cn", RB_CN, RB_CN},
    {"dx", RB_DX, RB_DX},
    {"dh0", RB_DH0, RB_DH0},
    {"dc0", RB_DC0, RB_DC0},
    {"grad", RB_GRAD_WEIGHT_IH, RB_GRAD_WEIGHT_PEEPHOLE},
};

struct rb_tolerances rb_default_tolerances(void) {
    struct rb_tolerances tolerances;
    for (size_t role = 0; role < G_N_ELEMENTS(tolerances.of_role); role++)
        tolerances.of_role[role] = RB_DEFAULT_TOLERANCE;
    return tolerances;
}

static bool parse_item(const char *item, struct rb_tolerances *tolerances, GError **error) {
    const char *equals = strchr(item, '=');
    g_autofree char *name = equals != NULL ? g_strndup(item, (size_t)(equals - item)) : NULL;
    char *end = NULL;
    const double value = g_ascii_strtod(equals != NULL ? equals + 1 : item, &end);
    if (*end != '\0' || !(value > 0 && value < 1))
        return rb_bad_input(error, "--tolerance %s: give a number above 0 and below 1", item);

    bool known = false;
    for (size_t i = 0; i < G_N_ELEMENTS(groups); i++) {
        if (name != NULL && strcmp(name, groups[i].name) != 0)
            continue;
        known = true;
        for (size_t role = groups[i].first; role <= groups[i].last; role++)
            tolerances->of_role[role] = value;
    }
    return known ||
           rb_bad_input(error, "--tolerance %s: the tensors are y, hn, cn, dx, dh0, dc0 and grad",
                        item);
}

bool rb_tolerances_parse(const char *text, struct rb_tolerances *tolerances, GError **error) {
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item != NULL; item++)
        if (!parse_item(g_strstrip(*item), tolerances, error))
            return false;
    return true;
}

double rb_plain_limit(const struct rb_part *part, double tolerance) {
    return fmax(tolerance * part->rms, RB_NEGLIGIBLE);
}

static void measure_noise(rb_dataset *data) {
    const size_t slots = data->slots->len;
    const double flops = rb_flops(&data->c.problem, data->c.problem.seq * data->rows);
    const int runs = (int)CLAMP(NOISY_FLOPS / flops, FEWEST_NOISY_RUNS, MOST_NOISY_RUNS);
    /* Not data->expected, which may be a file's and wrong. */
    g_autofree double **exact = g_new0(double *, slots);
    g_autofree double **noisy = g_new0(double *, slots);
    rb_oracle_run(data, NULL, exact);

    struct rb_rng rng = rb_rng_new(data->weights_digest, 0);
    for (int run = 0; run < runs; run++) {
        rb_oracle_run(data, &rng, noisy);
        for (size_t slot = 0; slot < slots; slot++) {
            const struct rb_extent extent = rb_dataset_extent(data, slot);
            const size_t stride = extent.rows * extent.width;
            for (size_t at = 0; exact[slot] != NULL && at < extent.outer * stride; at++) {
                struct rb_part *part = rb_dataset_part(data, slot, at / stride);
                part->noise = fmax(part->noise, fabs(noisy[slot][at] - exact[slot][at]));
            }
        }
    }
    for (size_t slot = 0; slot < slots; slot++) {
        g_free(exact[slot]);
        g_free(noisy[slot]);
    }
    data->has_noise = true;
}

double rb_conditioned_limit(rb_dataset *data, const struct rb_part *part, double tolerance) {
    if (!data->has_noise)
        measure_noise(data);
    return fmax(rb_plain_limit(part, tolerance),
                NOISE_HEADROOM * part->noise * tolerance / RB_DEFAULT_TOLERANCE);
}
