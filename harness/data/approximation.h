/* What a kernel declares that it approximates, and the words for it. rnnbench.h says what each
 * declaration promises. */
#ifndef RB_DATA_APPROXIMATION_H
#define RB_DATA_APPROXIMATION_H

#include <rnnbench.h>

/* Fixed point holds a gate's sum in Q3.12, which saturates here. */
#define RB_FIXED_POINT_RANGE 8

/* All zeros for a kernel that declares nothing. */
struct rb_approximation {
    float activation_error, cell_limit;
    bool dynamic_int8, fixed_point;
};

static inline bool rb_approximates(struct rb_approximation declared) {
    return declared.activation_error > 0 || declared.cell_limit > 0 || declared.dynamic_int8 ||
           declared.fixed_point;
}

/* Applies "activation_error=3e-4,fixed_point" on top of what is set. */
bool rb_approximation_parse(const char *text, struct rb_approximation *declared);

/* Those words with `separator` between; NULL if there are none. Interned. */
const char *rb_approximation_text(struct rb_approximation declared, const char *separator);

/* Why a plugin with these features cannot declare that, or NULL if it can. */
const char *rb_approximation_conflict(struct rb_approximation declared, uint64_t features);

/* Keeps only the declarations that can change the problem's answer: a GRU has no cell state. */
struct rb_approximation rb_approximation_on(struct rb_approximation declared,
                                            const struct rb_problem *problem);

/* The distance between neighbouring values of a fixed-point cell state; 0 without fixed point. */
double rb_cell_step(struct rb_approximation declared);

/* The word that keeps the kernel's gradients from being judged, or NULL. No rule says what the
 * slope of a quantised value is. */
const char *rb_bars_gradients(struct rb_approximation declared);

#endif
