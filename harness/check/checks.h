/* The named checks. A check of a case makes a few calls on every case, at the case's own size. A
 * check of a kernel makes many, once for each distinct small form. Most names have some of both. */
#ifndef RB_CHECK_CHECKS_H
#define RB_CHECK_CHECKS_H

#include "check/trial.h"

/* Returns false if the check has failed. One that makes no call did not apply. Each starts in a new
 * context. */
typedef bool rb_check_function(struct rb_trial *trial);

struct rb_kernel_check {
    rb_check_function *run;
    struct rb_case (*form)(struct rb_case c);
    bool at_any_size; /* Naming the check runs this on the case itself as well. */
};

enum { RB_MOST_KERNEL_CHECKS = 4 };

struct rb_check {
    const char *name, *help;
    rb_check_function *of_case; /* May be NULL. */
    struct rb_kernel_check of_kernel[RB_MOST_KERNEL_CHECKS];
    /* A failure with this cause is blamed on this check, whichever check made the call. */
    enum rb_cause watches;
    /* Whether the check applies to the trial; NULL if it always does. It may note why not. */
    bool (*applies)(const struct rb_trial *trial, const char **note);
};

extern const struct rb_check *const rb_checks[RB_CHECK_COUNT];

extern const struct rb_check rb_values_check;
extern const struct rb_check rb_repeat_check;
extern const struct rb_check rb_weights_check;
extern const struct rb_check rb_outputs_check;
extern const struct rb_check rb_saturation_check;
extern const struct rb_check rb_sparse_check;
extern const struct rb_check rb_shapes_check;
extern const struct rb_check rb_scales_check;
extern const struct rb_check rb_zeros_check;
extern const struct rb_check rb_rounding_check;
extern const struct rb_check rb_activations_check;
extern const struct rb_check rb_in_place_check;
extern const struct rb_check rb_accumulate_check;
extern const struct rb_check rb_chunks_check;
extern const struct rb_check rb_steps_check;
extern const struct rb_check rb_padding_check;
extern const struct rb_check rb_layouts_check;
extern const struct rb_check rb_nonfinite_check;
extern const struct rb_check rb_alternate_check;
extern const struct rb_check rb_passes_check;
extern const struct rb_check rb_alignment_check;
extern const struct rb_check rb_bounds_check;
extern const struct rb_check rb_options_check;
extern const struct rb_check rb_threads_check;
extern const struct rb_check rb_contexts_check;
extern const struct rb_check rb_lifetime_check;
extern const struct rb_check rb_memory_check;
extern const struct rb_check rb_leaks_check;

/* Parses "values,bounds" or "all". */
bool rb_check_set_parse(const char *text, rb_check_set *checks, GError **error);

/* A line for each check. Free it. */
char *rb_checks_help(void);

#endif
