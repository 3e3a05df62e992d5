/* Compares each reading of an activation with the true function, and keeps the worst. */
#include "judge/activation_errors.h"

/* A library documents its error to one or two digits, and often a little too low. */
#define HEADROOM 1.25
/* Exact fp32 activations read under 4e-7. */
#define EXACT_ERROR 2e-6

const char *const rb_curve_names[RB_CURVE_COUNT] = {"tanh", "sigmoid"};

double rb_curve_input(double place) {
    return 4 * place + 8 * pow(place, 5);
}

static size_t stretch_of(double input) {
    size_t stretch = 0;
    for (size_t half = RB_CURVE_STRETCHES / 2; half > 0; half /= 2)
        if (input >= rb_curve_input(2.0 * (double)(stretch + half) / RB_CURVE_STRETCHES - 1))
            stretch += half;
    return stretch;
}

static double true_value(enum rb_curve curve, double input) {
    return curve == RB_CURVE_TANH ? tanh(input) : 1 / (1 + exp(-input));
}

/* In fixed point, any value is right that lies between those of the sum and of the saturated sum.
 */
static double error_of(struct rb_activation_reading reading, bool fixed_point) {
    const double range = fixed_point ? RB_FIXED_POINT_RANGE : INFINITY;
    const double exact = true_value(reading.curve, reading.input);
    const double cut = true_value(reading.curve, CLAMP(reading.input, -range, range));
    const double error = reading.value - CLAMP(reading.value, fmin(exact, cut), fmax(exact, cut));
    return isnan(error) ? INFINITY : error;
}

void rb_add_activation_reading(struct rb_activation_errors *errors,
                               const struct rb_precision *precision,
                               struct rb_activation_reading reading) {
    errors->allowed = precision != NULL ? precision->activation : EXACT_ERROR;
    reading.error = error_of(reading, precision != NULL && precision->declared.fixed_point);
    reading.limit = HEADROOM * errors->allowed * (1 + reading.other_errors) + reading.rounding;
    const double size = fabs(reading.error);
    errors->needed = fmax(errors->needed, (size - reading.rounding) / (1 + reading.other_errors));

    const struct rb_activation_reading *nearest = &errors->nearest_to_failing;
    if (nearest->gate == NULL || size * nearest->limit > fabs(nearest->error) * reading.limit)
        errors->nearest_to_failing = reading;
    if (size >= fabs(errors->largest[reading.curve].error))
        errors->largest[reading.curve] = reading;
    if (!(fabs(reading.input) <= rb_curve_input(1)))
        return;
    struct rb_curve_point *point = &errors->curves[reading.curve][stretch_of(reading.input)];
    if (size >= fabs(point->error))
        *point = (struct rb_curve_point){true, reading.input, reading.error};
}
