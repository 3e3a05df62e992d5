#include <string.h>

#include "base/groups.h"
#include "base/text.h"
#include "overview/accuracy.h"
#include "pictures/kinds.h"
#include "pictures/quantities.h"

enum { MOST_NAMED = 16, LONGEST_NAME = 36 };

static bool declares_math(const struct rb_result_record *result, const char *type) {
    const GArray *impls = result->run->impls;
    for (size_t i = 0; i < rb_length(impls); i++) {
        const struct rb_impl_record *impl = &g_array_index(impls, struct rb_impl_record, i);
        if (impl->label == result->impl && impl->features != NULL)
            return strstr(impl->features, rb_intern_printf("math=%s", type)) != NULL;
    }
    return false;
}

/* An f32 case is under a narrow type's roof if its implementation multiplies in that type. */
static const struct rb_roof *roof_of(const struct rb_result_record *result) {
    const GArray *roofs = result->run->machine.roofs;
    const char *dtype = rb_result_dtype(result);
    const bool is_f32 = g_str_equal(dtype, "f32");
    const struct rb_roof *found = NULL;
    for (size_t i = 0; i < rb_length(roofs); i++) {
        const struct rb_roof *roof = &g_array_index(roofs, struct rb_roof, i);
        const bool of_type =
            roof->dtype == NULL
                ? is_f32
                : roof->dtype == dtype || (is_f32 && declares_math(result, roof->dtype));
        if (of_type && roof->threads == result->threads &&
            isnormal(roof->gflops / roof->gbytes_per_s) && roof->gflops > 0)
            found = roof;
    }
    return found;
}

static double intensity(const struct rb_result_record *result) {
    return result->flops / (double)result->tensor_bytes;
}

/* The roof is that of one instance's threads. */
static double rate(const struct rb_result_record *result) {
    return result->gflops / rb_instances(result);
}

/* Each run measured what the machine can do at least. */
static struct rb_roof highest_roof(const GPtrArray *results) {
    struct rb_roof highest = *roof_of(results->pdata[0]);
    for (guint i = 1; i < results->len; i++) {
        highest.gflops = fmax(highest.gflops, roof_of(results->pdata[i])->gflops);
        highest.gbytes_per_s = fmax(highest.gbytes_per_s, roof_of(results->pdata[i])->gbytes_per_s);
    }
    return highest;
}

static const void *if_several_instances(const void *result) {
    return rb_instances(result) > 1 ? ", for each instance" : NULL;
}

/* A result that took more CPUs is not under this roof. */
static const void *threads_if_drawable(const void *item) {
    const struct rb_result_record *result = item;
    const bool drawable = rb_result_is_timed(result) && !result->excess_cpus &&
                          roof_of(result) != NULL &&
                          isfinite(log(intensity(result)) + log(result->gflops));
    return drawable ? rb_counted(result->threads, "thread") : NULL;
}

static int by_intensity(const void *a, const void *b) {
    const double left = intensity((*(GPtrArray *const *)a)->pdata[0]);
    const double right = intensity((*(GPtrArray *const *)b)->pdata[0]);
    return (left > right) - (left < right);
}

/* Names stand upright under their points; one moves right if the one before is in its way. */
static void add_names(struct rb_picture *picture, const GPtrArray *cases, const GArray *labels,
                      struct rb_span x) {
    const double step = pow(x.most / x.least, 1.0 / 64);
    double place = 0;
    rb_begin_block(picture, "names", "FLOP per byte, label");
    for (guint i = 0; i < cases->len; i++) {
        place = fmax(intensity(rb_first_of(cases, i)), place * step);
        RB_ADD_LINE(picture,
                    rb_wrapped(g_array_index(labels, struct rb_label, i).text, LONGEST_NAME, 1),
                    place);
    }
}

static const void *roof_type(const void *result) {
    const char *dtype = roof_of(result)->dtype;
    return dtype != NULL ? dtype : "f32";
}

static const char *name_of(struct rb_roof roof, bool alone) {
    return rb_intern_printf("roofline%s%s%s", roof.dtype != NULL ? "-" : "",
                            roof.dtype != NULL ? roof.dtype : "",
                            alone ? "" : rb_intern_printf("-threads%u", roof.threads));
}

static void add_roofline(const struct rb_gallery *gallery, const GPtrArray *results, bool alone) {
    const struct rb_roof roof = highest_roof(results);
    g_autoptr(GPtrArray) impls = rb_distinct(results, rb_result_impl);
    g_autoptr(GPtrArray) cases = rb_group_by(results, rb_result_case);
    g_ptr_array_sort(cases, by_intensity);
    g_autoptr(GArray) labels = rb_labels_of(cases);
    struct rb_picture *picture = rb_add_picture(
        gallery,
        (struct rb_heading){
            name_of(roof, alone), "roofline",
            rb_intern_printf("Roofline%s on %s%s",
                             roof.dtype != NULL ? rb_intern_printf(" in %s", roof.dtype) : "",
                             rb_counted(roof.threads, "thread"),
                             rb_list_distinct(results, if_several_instances)),
            rb_tell_apart(labels), rb_results_caption(gallery->overview, results), NULL});
    rb_add_impl_series(picture, gallery, impls);

    struct rb_span x = RB_EMPTY_SPAN, y = RB_EMPTY_SPAN;
    rb_widen(&x, roof.gflops / roof.gbytes_per_s);
    rb_widen(&y, roof.gflops);
    rb_begin_block(picture, "points", "implementation, FLOP per byte, GFLOP/s, case");
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        rb_widen(&x, intensity(result));
        rb_widen(&y, rate(result));
        RB_ADD_LINE(picture, rb_printable(rb_result_title(result)), rb_series_of(impls, result),
                    intensity(result), rate(result));
    }
    x = (struct rb_span){x.least / 3, x.most * 3};
    const bool named = cases->len <= MOST_NAMED;
    if (named)
        add_names(picture, cases, labels, x);
    rb_set_number(picture, "peak", roof.gflops);
    rb_set_words(picture, "instructions",
                 roof.instructions != NULL ? rb_intern_printf(" (%s)", roof.instructions) : "");
    rb_set_number(picture, "bandwidth", roof.gbytes_per_s);
    rb_set_number(picture, "named", named);
    rb_set_number(picture, "x_least", x.least);
    rb_set_number(picture, "x_most", x.most);
    rb_set_number(picture, "least", y.least / (named ? 3 * sqrt(y.most / y.least) : 3));
    rb_set_number(picture, "most", y.most * 2);
}

void rb_picture_rooflines(const struct rb_gallery *gallery, const GPtrArray *results) {
    g_autoptr(GPtrArray) by_threads = rb_group_by(results, threads_if_drawable);
    for (guint i = 0; i < by_threads->len; i++) {
        g_autoptr(GPtrArray) by_type = rb_group_by(by_threads->pdata[i], roof_type);
        for (guint j = 0; j < by_type->len; j++)
            add_roofline(gallery, by_type->pdata[j], by_threads->len == 1);
    }
}
