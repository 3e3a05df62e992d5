/* What a user can set about checking. */
#ifndef RB_CHECK_SETTINGS_H
#define RB_CHECK_SETTINGS_H

#include "judge/tolerance.h"

/* The checks in running order. The first to fail names the fault, so a specific check comes before
 * those that would meet the same fault by the way. */
enum rb_check_id {
    RB_VALUES,
    RB_INPUTS,
    RB_REPEAT,
    RB_WEIGHTS,
    RB_OUTPUTS,
    RB_SATURATION,
    RB_SPARSE,
    RB_SHAPES,
    RB_ALTERNATE,
    RB_SCALES,
    RB_ZEROS,
    RB_ROUNDING,
    RB_ACTIVATIONS,
    RB_IN_PLACE,
    RB_ACCUMULATE,
    RB_CHUNKS,
    RB_STEPS,
    RB_PADDING,
    RB_LAYOUTS,
    RB_NONFINITE,
    RB_PASSES,
    RB_ALIGNMENT,
    RB_BOUNDS,
    RB_OPTIONS,
    RB_THREADS,
    RB_CONTEXTS,
    RB_LIFETIME,
    RB_FPMODE,
    RB_ABI,
    RB_MEMORY,
    RB_LEAKS,
    RB_CHECK_COUNT,
};

/* One bit for each check. */
typedef uint64_t rb_check_set;

_Static_assert(RB_CHECK_COUNT < 64, "a set needs a bit for each check, and one past the last");

#define RB_VALUES_ONLY (UINT64_C(1) << RB_VALUES)

static inline rb_check_set rb_check_bit(enum rb_check_id check) {
    return UINT64_C(1) << check;
}

struct rb_check_settings {
    uint64_t seed;
    rb_check_set checks;
    /* --checks named them, so the checks of the kernel run at the case's own size too. */
    bool named;
    bool exhaustive, no_shrinking;
    struct rb_tolerances tolerances;
    const char *repeated_flags; /* The shell words that a reproducer needs; may be NULL. */
    /* The further words that the reproducer of a timed call needs. */
    const char *repeated_run_flags;
    double timeout;          /* For each hook; 0 scales it with the case. */
    const char *dump_folder; /* May be NULL. */
};

/* Every check, the default tolerances and seed 1. */
struct rb_check_settings rb_default_check_settings(void);

double rb_timeout_for(const struct rb_check_settings *settings, const struct rb_problem *problem);
double rb_emulated_timeout_for(const struct rb_check_settings *settings,
                               const struct rb_problem *problem);

#endif
