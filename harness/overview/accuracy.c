/* Finds the worst errors of each element type, and pairs results with their f32 forms. */
#include "overview/accuracy.h"

#include "base/groups.h"
#include "base/text.h"
#include "overview/standings.h"

/* Honest kernels of one type differ by less, just by the order of their sums. */
#define NOTABLE_ERROR_RATIO 2

/* The keys that an f32 case cannot have. */
static const char *const type_keys[] = {"dtype", "scaling", "proj_scaling", "weight_bits"};

const void *rb_result_dtype(const void *result) {
    const struct rb_label id = {.words = ((const struct rb_result_record *)result)->case_id};
    const char *dtype = rb_label_word(id, "dtype");
    return dtype != NULL ? dtype : rb_intern("f32");
}

struct rb_accuracy rb_worst_accuracy(const GPtrArray *results, const char *dtype) {
    struct rb_accuracy worst = {0};
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        if (result->status == RB_PASS && result->accuracy.measured &&
            rb_result_dtype(result) == dtype)
            worst = (struct rb_accuracy){true, fmax(worst.max_error, result->accuracy.max_error),
                                         fmax(worst.rms_error, result->accuracy.rms_error)};
    }
    return worst;
}

double rb_error_change(const struct rb_comparison_record *comparison) {
    const struct rb_accuracy before = comparison->baseline.accuracy;
    const struct rb_accuracy after = comparison->candidate.accuracy;
    const double ratio = after.rms_error / before.rms_error;
    const bool notable = ratio >= NOTABLE_ERROR_RATIO || ratio <= 1.0 / NOTABLE_ERROR_RATIO;
    return before.measured && after.measured && notable ? ratio : NAN;
}

static struct rb_label label_without_type(const struct rb_result_record *result) {
    struct rb_label label = rb_result_label(result);
    for (size_t i = 0; i < G_N_ELEMENTS(type_keys); i++)
        label = rb_label_without(label, type_keys[i]);
    return label;
}

static const char *type_words(const struct rb_result_record *result) {
    const char *words = rb_result_dtype(result);
    for (size_t i = 1; i < G_N_ELEMENTS(type_keys); i++) {
        const char *value = rb_label_word(rb_result_label(result), type_keys[i]);
        if (value != NULL)
            words = rb_intern_printf("%s %s=%s", words, type_keys[i], value);
    }
    return words;
}

/* Names and tensor files may well differ from one type to the next; the work does not. */
static const void *case_in_any_type(const void *result) {
    return label_without_type(result).words;
}

static const void *if_f32(const void *result) {
    return rb_result_dtype(result) == rb_intern("f32") ? result : NULL;
}

static const struct rb_result_record *f32_for(const rb_overview *overview, const GPtrArray *f32s,
                                              const struct rb_result_record *result) {
    if (if_f32(result) != NULL)
        return result;
    const struct rb_result_record baseline = {.impl = overview->baseline};
    const struct rb_result_record *const choices[] = {rb_result_from(f32s, result),
                                                      rb_result_from(f32s, &baseline),
                                                      rb_fastest_in(overview, f32s)};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        if (choices[i] != NULL)
            return choices[i];
    }
    return f32s->pdata[0];
}

static int f32_first(const void *a, const void *b) {
    return (if_f32(*(void *const *)b) != NULL) - (if_f32(*(void *const *)a) != NULL);
}

static void add_case(GArray *pairs, const rb_overview *overview, const GPtrArray *results) {
    g_autoptr(GPtrArray) f32s = rb_distinct(results, if_f32);
    if (f32s->len == 0 || f32s->len == results->len)
        return;
    const struct rb_label label = label_without_type(f32s->pdata[0]);
    g_autoptr(GPtrArray) impls = rb_group_by(results, rb_result_impl);
    for (guint i = 0; i < impls->len; i++) {
        GPtrArray *of_impl = impls->pdata[i];
        g_ptr_array_sort(of_impl, f32_first);
        for (guint j = 0; j < of_impl->len; j++) {
            const struct rb_result_record *result = of_impl->pdata[j];
            const struct rb_against_f32 pair = {result, f32_for(overview, f32s, result), label,
                                                type_words(result)};
            g_array_append_val(pairs, pair);
        }
    }
}

GArray *rb_against_f32(const rb_overview *overview, const GPtrArray *results) {
    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct rb_against_f32));
    g_autoptr(GPtrArray) competing = g_ptr_array_new();
    for (guint i = 0; i < results->len; i++) {
        if (rb_competes(overview, results->pdata[i]))
            g_ptr_array_add(competing, results->pdata[i]);
    }
    g_autoptr(GPtrArray) cases = rb_group_by(competing, case_in_any_type);
    for (guint i = 0; i < cases->len; i++)
        add_case(pairs, overview, cases->pdata[i]);
    return pairs;
}
