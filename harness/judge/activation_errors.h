/* How far a kernel's own tanh and sigmoid are from the true ones, as a probe has read them. */
#ifndef RB_JUDGE_ACTIVATION_ERRORS_H
#define RB_JUDGE_ACTIVATION_ERRORS_H

#include <glib.h>

#include "data/precision.h"

enum rb_curve { RB_CURVE_TANH, RB_CURVE_SIGMOID, RB_CURVE_COUNT };

extern const char *const rb_curve_names[RB_CURVE_COUNT];

/* What one unit's activation gave at one input. */
struct rb_activation_reading {
    enum rb_curve curve;
    const char *gate;
    size_t cell, unit;
    double input, value;
    /* The reading itself may be off: by rounding, and by this many errors of other activations. */
    double rounding, other_errors;

    double error, limit; /* Set when it is added. */
};

/* A curve keeps the worst reading in each stretch of inputs. */
enum { RB_CURVE_STRETCHES = 128 };

struct rb_curve_point {
    bool is_read;
    double input, error;
};

/* Starts as {0}. */
struct rb_activation_errors {
    struct rb_curve_point curves[RB_CURVE_COUNT][RB_CURVE_STRETCHES];
    struct rb_activation_reading largest[RB_CURVE_COUNT]; /* Without a gate if there is none. */
    struct rb_activation_reading nearest_to_failing;
    double needed;  /* The least activation_error that accounts for every reading. */
    double allowed; /* What the kernel's precision allows an activation. */
};

/* Spreads -1 to 1 over the inputs that are worth reading: densely at the bend, and out to +-12. */
double rb_curve_input(double place);

/* `precision` may be NULL. */
void rb_add_activation_reading(struct rb_activation_errors *errors,
                               const struct rb_precision *precision,
                               struct rb_activation_reading reading);

static inline bool rb_activations_failed(const struct rb_activation_errors *errors) {
    return fabs(errors->nearest_to_failing.error) > errors->nearest_to_failing.limit;
}

#endif
