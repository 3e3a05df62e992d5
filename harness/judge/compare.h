/* Compares what a kernel gave with the right answers: element by element against limits, and as
 * a whole for its accuracy. */
#ifndef RB_JUDGE_COMPARE_H
#define RB_JUDGE_COMPARE_H

#include "data/dataset.h"
#include "judge/tolerance.h"

/* The pattern is what an output holds before it is added to: non-zero, and on the scale of the
 * right answer. Vectors count as in rb_dataset_vector. */
float rb_pattern(const rb_dataset *data, size_t slot, size_t outer, size_t index);
void rb_pattern_vector(const rb_dataset *data, size_t slot, size_t vector, float *values);

struct rb_element {
    size_t slot, index;
    double expected, actual, limit;
    bool padding;
};

/* Starts as zeros and adds up over the tensors judged. */
struct rb_judgement {
    double share; /* The worst error over its limit; infinite for NaN. */
    struct rb_element worst;
    size_t wrong;            /* Elements over the limit, in the worst element's part. */
    size_t elements;         /* In that part. */
    size_t parts, vacuous;   /* The parts judged, and those of them that could not have failed. */
    size_t rounding_limited; /* Parts that passed only by their conditioned limit. */
    size_t ill_conditioned;  /* Of those, the ones for which that is too wide to mean anything. */
};

static inline bool rb_judgement_failed(const struct rb_judgement *judgement) {
    return judgement->share > 1;
}

static inline bool rb_judgement_is_vacuous(const struct rb_judgement *judgement) {
    return judgement->parts > 0 && judgement->vacuous == judgement->parts;
}

/* Over an eighth of the parts could not be judged. */
static inline bool rb_judgement_is_ill_conditioned(const struct rb_judgement *judgement) {
    return 8 * judgement->ill_conditioned > judgement->parts;
}

void rb_judgement_add(struct rb_judgement *judgement, const struct rb_judgement *more);

/* For fp32, and for the gradients of any type. `accumulated`: the output was added to the pattern.
 */
void rb_judge(rb_dataset *data, size_t slot, const float *actual, bool accumulated,
              const struct rb_tolerances *tolerances, struct rb_judgement *judgement);

/* How far an output is from that of fp64, whatever its limits: as shares of the right values'
 * RMS. */
struct rb_errors {
    bool measured; /* False if that RMS is zero or overflows. */
    double largest, rms;
    double gain; /* By this share the kernel's values are too large, on average. */
};

/* `accumulated`: it was added to the pattern. */
struct rb_errors rb_errors_of(const rb_dataset *data, size_t slot, const float *actual,
                              bool accumulated);

#endif
