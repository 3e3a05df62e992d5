/* The error curves of each kernel's own tanh and sigmoid, against what it declares. */
#include "base/groups.h"
#include "judge/activation_errors.h"
#include "pictures/kinds.h"

static double number_at(const GArray *numbers, size_t index) {
    return g_array_index(numbers, double, index);
}

static size_t point_count(const struct rb_curve_record *curve) {
    return MIN(rb_length(curve->inputs), rb_length(curve->errors));
}

static double largest_error(const struct rb_curve_record *curve) {
    double largest = 0;
    for (size_t i = 0; i < point_count(curve); i++)
        largest = fmax(largest, fabs(number_at(curve->errors, i)));
    return largest;
}

/* Several modes and types may have been read. NULL if none has that curve. */
static const struct rb_curve_record *worst_curve(const GPtrArray *results, const char *name) {
    const struct rb_curve_record *worst = NULL;
    for (guint i = 0; i < results->len; i++) {
        const GArray *curves = ((const struct rb_result_record *)results->pdata[i])->activations;
        for (size_t k = 0; k < rb_length(curves); k++) {
            const struct rb_curve_record *curve = &g_array_index(curves, struct rb_curve_record, k);
            if (g_str_equal(curve->name, name) &&
                (worst == NULL || largest_error(curve) > largest_error(worst)))
                worst = curve;
        }
    }
    return worst;
}

static bool has_points(const struct rb_result_record *result) {
    for (size_t i = 0; i < rb_length(result->activations); i++)
        if (point_count(&g_array_index(result->activations, struct rb_curve_record, i)) > 0)
            return true;
    return false;
}

void rb_picture_activations(const struct rb_gallery *gallery, const GPtrArray *results) {
    g_autoptr(GPtrArray) read = g_ptr_array_new();
    for (guint i = 0; i < results->len; i++)
        if (has_points(results->pdata[i]))
            g_ptr_array_add(read, results->pdata[i]);
    if (read->len == 0)
        return;
    g_autoptr(GPtrArray) impls = rb_distinct(read, rb_result_impl);
    g_autoptr(GPtrArray) by_impl = rb_group_by(read, rb_result_impl);
    struct rb_picture *picture = rb_add_picture(
        gallery, (struct rb_heading){"activations", "activations", "Error of tanh and sigmoid",
                                     "The kernel's value less the true one, in its worst gate and "
                                     "unit; dashed, the activation_error that it declares",
                                     rb_results_caption(gallery->overview, read)});
    rb_add_impl_series(picture, gallery, impls);
    rb_begin_block(picture, "points",
                   "panel (tanh, sigmoid), implementation, input, error, declared error");
    double largest = 0;
    for (enum rb_curve panel = 0; panel < RB_CURVE_COUNT; panel++) {
        for (guint i = 0; i < by_impl->len; i++) {
            const struct rb_curve_record *curve =
                worst_curve(by_impl->pdata[i], rb_curve_names[panel]);
            for (size_t k = 0; curve != NULL && k < point_count(curve); k++)
                RB_ADD_LINE(picture, NULL, panel + 1, rb_series_of(impls, rb_first_of(by_impl, i)),
                            number_at(curve->inputs, k), number_at(curve->errors, k),
                            curve->declared > 0 ? curve->declared : NAN);
            if (curve != NULL)
                largest = fmax(largest, fmax(largest_error(curve), curve->declared));
        }
    }
    rb_set_number(picture, "largest", largest > 0 && isfinite(largest) ? largest : 1);
}
