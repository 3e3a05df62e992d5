/* Tries each slip on the first steps of one row, and then the few that survive on a sample. */
#include "judge/cause.h"

#include "judge/replay.h"
#include "model/sizes.h"

/* A slip may leave this share of the error, since the kernel can be inexact as well. */
#define MOST_LEFT 0.02
#define MOST_LEFT_BY_ROUNDING 0.25
/* The fit must not be luck: the share left, to the power of the values explained, stays under
 * this. */
#define MOST_CHANCE 1e-8
/* An explained value was off by this many times what is left. */
#define EXPLAINED_FACTOR 4

#define LEAST_BUDGET 5e7
/* The share of the budget that one run on the whole sample may take. */
#define SAMPLE_SHARE 0.05
/* The cost of a run in operations, beside its products. */
#define COST_PER_RUN 5e4
#define COST_PER_GATE 100
#define COST_PER_TRANSPOSED_WEIGHT 20
enum { SCREENED_STEPS = 2 };

struct misfit {
    double largest, rms; /* Both NaN if any difference is. */
};

struct search {
    const struct rb_wrong_outputs *outputs;
    struct rb_replayed_rows sample;
    const GArray *errors; /* The kernel's errors against the right answer. */
    struct misfit error;
    double most_left, budget;
    double left_at_worst; /* What the latest run left unexplained at the worst element. */
};

static struct misfit misfit_of(const GArray *differences) {
    double largest = 0, squares = 0;
    for (size_t i = 0; i < differences->len; i++) {
        largest = fmax(largest, fabs(g_array_index(differences, double, i)));
        squares += pow(g_array_index(differences, double, i), 2);
    }
    return (struct misfit){isnan(squares) ? NAN : largest, sqrt(squares / differences->len)};
}

static double cost_per_token(const struct rb_problem *problem) {
    struct rb_problem p = *problem;
    p.pass = RB_INFER;
    const size_t gates = p.layers * rb_directions(&p) * rb_gates(&p) * p.hidden;
    return rb_flops(&p, 1) + COST_PER_GATE * (double)gates;
}

/* The worst element's row, and then others from all over the batch, as far as the budget goes. */
static struct rb_replayed_rows sample_of(const struct rb_wrong_outputs *outputs, double budget) {
    const rb_dataset *data = outputs->data;
    const struct rb_problem *p = outputs->problem;
    const size_t tokens = (size_t)(SAMPLE_SHARE * budget / cost_per_token(p));
    const size_t wanted = CLAMP(tokens / p->seq, 1, MIN(p->batch, RB_MOST_REPLAYED_ROWS));
    const size_t first = outputs->worst.index / rb_dataset_extent(data, outputs->worst.slot).width;
    struct rb_replayed_rows sample = {.steps = p->seq};
    if (p->direction == RB_FWD)
        sample.steps = MIN(p->seq, MAX(tokens, SCREENED_STEPS));
    for (size_t i = 0; i < wanted; i++) {
        const size_t row = (first + i * p->batch / wanted) % p->batch;
        if (rb_row_length(data, row) > 0)
            sample.rows[sample.count++] = row;
    }
    return sample;
}

static float largest_cell(const struct rb_wrong_outputs *outputs) {
    const GArray *slots = outputs->data->slots;
    const size_t slot = rb_slot_find(slots, RB_CN, 0, 0);
    if (slot == slots->len || outputs->problem->req == RB_ADD)
        return 0;
    float largest = 0;
    for (size_t i = 0; i < rb_slot_elements(rb_slot_at(slots, slot)); i++)
        largest = fmaxf(largest, fabsf(outputs->actual[slot][i]));
    return isfinite(largest) ? largest : 0;
}

/* NULL if that would cost more than is left. */
static GArray *replay(struct search *search, const struct rb_replayed_rows *sample,
                      const struct rb_slip *slip) {
    const struct rb_problem *p = search->outputs->problem;
    double cost = COST_PER_RUN + (double)(sample->count * sample->steps) * cost_per_token(p);
    if (slip->transposition != RB_AS_GIVEN)
        cost += COST_PER_TRANSPOSED_WEIGHT * (double)rb_parameter_count(p);
    if (cost > search->budget)
        return NULL;
    search->budget -= cost;
    return rb_replay(search->outputs, sample, slip, &search->left_at_worst);
}

static bool survives_screening(struct search *search, const struct rb_slip *slip) {
    struct rb_replayed_rows first_row = search->sample;
    first_row.count = 1;
    /* Only a forward walk can be cut short: in others, the first outputs depend on the last
     * inputs. */
    if (search->outputs->data->c.problem.direction == RB_FWD && !slip->turns[0])
        first_row.steps = MIN(first_row.steps, SCREENED_STEPS);
    g_autoptr(GArray) differences = replay(search, &first_row, slip);
    return differences != NULL &&
           misfit_of(differences).largest <= search->most_left * search->error.largest;
}

/* Whether so good a fit could be chance. Values count half, since the final h repeats a step of
 * y. */
static bool could_be_luck(const struct search *search, double left) {
    double explained = 0;
    for (size_t i = 0; i < search->errors->len; i++)
        explained += fabs(g_array_index(search->errors, double, i)) > EXPLAINED_FACTOR * left;
    return pow(left / search->error.rms, explained / 2) > MOST_CHANCE;
}

/* The RMS of what the slip leaves unexplained; infinite if it does not fit. */
static double left_by(struct search *search, const struct rb_slip *slip) {
    if (!survives_screening(search, slip))
        return INFINITY;
    g_autoptr(GArray) differences = replay(search, &search->sample, slip);
    if (differences == NULL)
        return INFINITY;
    const struct misfit left = misfit_of(differences);
    /* What a kernel has declared, such as a clamp, may differ most from the oracle, and is not what
     * it failed for. */
    const struct rb_element *worst = &search->outputs->worst;
    const bool fits = fabs(search->left_at_worst) <= fabs(worst->actual - worst->expected) / 2 &&
                      left.largest <= search->most_left * search->error.largest &&
                      left.rms <= search->most_left * search->error.rms;
    return fits && !could_be_luck(search, left.rms) ? left.rms : INFINITY;
}

/* Of slips that are the same on this problem, the first in the list has the simplest words. */
static const char *best_slip(struct search *search, enum rb_slip_scope scope) {
    g_autoptr(GArray) slips =
        rb_usual_slips(search->outputs->problem, scope, largest_cell(search->outputs));
    const char *words = NULL;
    double least = INFINITY;
    for (size_t i = 0; i < slips->len && least > RB_DEFAULT_TOLERANCE; i++) {
        const struct rb_slip *slip = &g_array_index(slips, struct rb_slip, i);
        const double left = left_by(search, slip);
        if (left < least - RB_DEFAULT_TOLERANCE) {
            least = left;
            words = slip->words;
        }
    }
    return words;
}

const char *rb_find_slip(const struct rb_wrong_outputs *outputs, enum rb_slip_scope scope,
                         double *budget) {
    const rb_dataset *data = outputs->data;
    if (rb_slot_at(data->slots, outputs->worst.slot)->kind != RB_KIND_OUTPUT ||
        !isfinite(outputs->worst.actual) || outputs->worst.padding)
        return NULL;
    struct search search = {outputs, sample_of(outputs, fmax(*budget, LEAST_BUDGET)),
                            .most_left = outputs->rounds ? MOST_LEFT_BY_ROUNDING : MOST_LEFT,
                            .budget = fmax(*budget, LEAST_BUDGET)};
    const struct rb_slip none = rb_no_slip(&data->c.problem);
    g_autoptr(GArray) errors =
        search.sample.count > 0 ? replay(&search, &search.sample, &none) : NULL;
    if (errors == NULL)
        return NULL;
    search.errors = errors;
    search.error = misfit_of(errors);
    const bool is_explicable = isfinite(search.error.rms) && search.error.largest > 0;
    const char *words = is_explicable ? best_slip(&search, scope) : NULL;
    *budget = fmin(*budget, search.budget);
    return words;
}
