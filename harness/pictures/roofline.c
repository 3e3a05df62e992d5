/* The roofline, with a slope for each level of cache and each case's own roof. */
#include "base/groups.h"
#include "base/text.h"
#include "overview/roofs.h"
#include "pictures/kinds.h"
#include "pictures/quantities.h"

enum { MOST_NAMED = 24, LONGEST_NAME = 60, NUMBERS_ACROSS = 36 };

/* A result without a roof of its own is placed by the bytes of its tensors. */
static double intensity(const struct rb_result_record *result) {
    const struct rb_own_roof own = rb_own_roof(result);
    return own.bound != NULL ? own.flops_per_byte : result->flops / (double)result->tensor_bytes;
}

/* The roof is that of one instance's threads. */
static double rate(const struct rb_result_record *result) {
    return result->gflops / rb_instances(result);
}

/* A measured roof is a lower bound on what the machine can do, so the highest of all runs is
 * taken. */
static struct rb_roof highest_roof(const GPtrArray *results) {
    struct rb_roof highest = *rb_roof_of(results->pdata[0]);
    for (guint i = 1; i < results->len; i++) {
        const struct rb_roof *roof = rb_roof_of(results->pdata[i]);
        highest.gflops = fmax(highest.gflops, roof->gflops);
        highest.gbytes_per_s = fmax(highest.gbytes_per_s, roof->gbytes_per_s);
        for (size_t level = 0; level < RB_CACHE_LEVELS; level++)
            highest.caches[level].gbytes_per_s =
                fmax(highest.caches[level].gbytes_per_s, roof->caches[level].gbytes_per_s);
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
                          rb_roof_of(result) != NULL &&
                          isfinite(log(intensity(result)) + log(result->gflops));
    return drawable ? rb_counted(result->threads, "thread") : NULL;
}

static int by_intensity(const void *a, const void *b) {
    const double left = intensity((*(GPtrArray *const *)a)->pdata[0]);
    const double right = intensity((*(GPtrArray *const *)b)->pdata[0]);
    return (left > right) - (left < right);
}

/* Each case has a number under its points, and its name beside the plot. Numbers that would overlap
 * move right, and then left again where they would leave the plot. */
static void add_names(struct rb_picture *picture, const GPtrArray *cases, const GArray *labels,
                      struct rb_span x) {
    const double step = pow(x.most / x.least, 1.0 / NUMBERS_ACROSS);
    double place = 0;
    glong longest = 0;
    rb_begin_block(
        picture, "names",
        "FLOP per byte of its number, and of its lowest point, that point's GFLOP/s, label");
    for (guint i = 0; i < cases->len; i++) {
        const GPtrArray *results = cases->pdata[i];
        const struct rb_result_record *lowest = results->pdata[0];
        for (guint k = 1; k < results->len; k++)
            lowest = rate(results->pdata[k]) < rate(lowest) ? results->pdata[k] : lowest;
        place = fmin(fmax(intensity(results->pdata[0]), place * step),
                     x.most / pow(step, cases->len - i));
        const char *label = g_array_index(labels, struct rb_label, i).text;
        const char *name =
            rb_wrapped(*label != '\0' ? label : rb_result_title(lowest), LONGEST_NAME, 1);
        longest = MAX(longest, g_utf8_strlen(name, -1));
        RB_ADD_LINE(picture, name, place, intensity(lowest), rate(lowest));
    }
    rb_set_number(picture, "label_length", (double)longest);
}

static void add_slopes(struct rb_picture *picture, const struct rb_roof *roof, struct rb_span *x) {
    rb_begin_block(picture, "slopes", "GB/s, label");
    size_t slopes = 0;
    for (size_t level = 0; level <= RB_CACHE_LEVELS; level++) {
        const double bandwidth = rb_bandwidth_of(roof, level);
        if (!(bandwidth > 0))
            continue;
        RB_ADD_LINE(picture,
                    rb_joined(rb_level_name(level), " ", rb_three_digits(bandwidth, " GB/s")),
                    bandwidth);
        rb_widen(x, roof->gflops / bandwidth);
        slopes++;
    }
    rb_set_number(picture, "slopes", (double)slopes);
}

static const void *roof_type(const void *result) {
    const char *dtype = rb_roof_of(result)->dtype;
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
    add_slopes(picture, &roof, &x);
    rb_widen(&y, roof.gflops);
    rb_begin_block(picture, "points", "implementation, FLOP per byte, GFLOP/s, its own roof, case");
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        const struct rb_own_roof own = rb_own_roof(result);
        rb_widen(&x, intensity(result));
        rb_widen(&y, rate(result));
        RB_ADD_LINE(picture, rb_printable(rb_result_title(result)), rb_series_of(impls, result),
                    intensity(result), rate(result), own.bound != NULL ? own.gflops : NAN);
    }
    x = (struct rb_span){x.least / 3, x.most * 2};
    const bool named = cases->len <= MOST_NAMED;
    if (named)
        add_names(picture, cases, labels, x);
    rb_set_number(picture, "peak", roof.gflops);
    rb_begin_block(picture, "peak", "label");
    rb_add_line(picture, NULL, 0,
                rb_joined(rb_joined("peak", " ", rb_three_digits(roof.gflops, " GFLOP/s")), ", ",
                          rb_wrapped(roof.instructions, LONGEST_NAME, 1)));
    rb_set_number(picture, "named", named ? cases->len : 0);
    rb_set_number(picture, "x_least", x.least);
    rb_set_number(picture, "x_most", x.most);
    rb_set_number(picture, "least", y.least / 1.5 / pow(y.most / y.least, 0.2));
    rb_set_number(picture, "most", y.most * 1.2 * pow(y.most / y.least, 0.08));
}

void rb_picture_rooflines(const struct rb_gallery *gallery, const GPtrArray *results) {
    g_autoptr(GPtrArray) by_threads = rb_group_by(results, threads_if_drawable);
    for (guint i = 0; i < by_threads->len; i++) {
        g_autoptr(GPtrArray) by_type = rb_group_by(by_threads->pdata[i], roof_type);
        for (guint j = 0; j < by_type->len; j++)
            add_roofline(gallery, by_type->pdata[j], by_threads->len == 1);
    }
}
