/* Compares every element that a plugin gave with the data set's. */
#ifndef RB_ORACLE_JUDGE_H
#define RB_ORACLE_JUDGE_H

#include "oracle/tolerance.h"

/* What an output holds before a call. */
enum rb_fill {
    RB_FILL_NAN,
    RB_FILL_ZERO,
    RB_FILL_PATTERN, /* Non-zero, on the scale of the right answer. */
};

void rb_fill_output(const rb_dataset *data, size_t slot, enum rb_fill fill, float *out);

/* The value of RB_FILL_PATTERN at an element's index. */
float rb_pattern_at(const rb_dataset *data, size_t slot, size_t index);

struct rb_element {
    size_t slot, index;
    double expected, actual, limit;
    bool padding;
    bool unwritten; /* It holds the NaN of RB_FILL_NAN. */
};

/* Starts as zeros and adds up over the tensors judged. */
struct rb_judgement {
    double share; /* The worst error over its limit; infinite for NaN. */
    struct rb_element worst;
    size_t wrong;            /* Elements over the limit, in the worst element's part. */
    size_t elements;         /* In that part. */
    size_t parts, vacuous;   /* Judged, and of those the ones that could not have failed. */
    size_t rounding_limited; /* Parts that passed only by their conditioned limit. */
    size_t ill_conditioned;  /* Of those, the ones for which that is too wide to mean anything. */
};

static inline bool rb_judgement_failed(const struct rb_judgement *judgement) {
    return judgement->share > 1;
}

/* `accumulated`: the output was added to RB_FILL_PATTERN. */
void rb_judge(rb_dataset *data, size_t slot, const float *actual, bool accumulated,
              const struct rb_tolerances *tolerances, struct rb_judgement *judgement);

#endif
