/* The time of a call by function: a picture for each case, with a bar for each implementation. */
#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"
#include "pictures/kinds.h"
#include "pictures/quantities.h"

enum { MOST_FUNCTIONS = 8, LONGEST_NAME = 60 };

/* A function with less than this share of its call gets no row of its own. */
#define LEAST_SHARE 0.02

static bool has_profile(const struct rb_result_record *result) {
    return rb_length(result->profile.functions) > 0;
}

static const void *impl_if_profiled(const void *result) {
    return has_profile(result) ? rb_result_impl(result) : NULL;
}

static const struct rb_time_spent *function_at(const struct rb_result_record *result,
                                               size_t index) {
    return &g_array_index(result->profile.functions, struct rb_time_spent, index);
}

static int longest_first(const void *a, const void *b) {
    const struct rb_time_spent *left = *(void *const *)a, *right = *(void *const *)b;
    return (left->seconds < right->seconds) - (left->seconds > right->seconds);
}

static const void *name_of(const void *function) {
    return ((const struct rb_time_spent *)function)->name;
}

/* A struct rb_time_spent * for each row. */
static GPtrArray *leading_functions(const GPtrArray *results) {
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        for (size_t k = 0; k < MIN(result->profile.functions->len, MOST_FUNCTIONS); k++)
            if (k == 0 || function_at(result, k)->seconds >= LEAST_SHARE * result->time.median_s)
                g_ptr_array_add(all, (void *)function_at(result, k));
    }
    g_ptr_array_sort(all, longest_first);
    return rb_distinct(all, name_of);
}

/* What has no row goes into a last one. Gives the longest bar. */
static double add_bars(struct rb_picture *picture, const GPtrArray *functions, guint series,
                       const struct rb_result_record *result) {
    g_autofree double *seconds = g_new0(double, functions->len + 1);
    for (size_t k = 0; k < result->profile.functions->len; k++) {
        guint row = 0;
        while (row < functions->len &&
               name_of(functions->pdata[row]) != function_at(result, k)->name)
            row++;
        seconds[row] += function_at(result, k)->seconds;
    }
    double most = 0;
    for (guint row = 0; row <= functions->len; row++) {
        const double microseconds = 1e6 * seconds[row];
        most = fmax(most, microseconds);
        if (microseconds > 0)
            RB_ADD_LINE(picture, rb_format_seconds(seconds[row]).text, row + 1, series,
                        microseconds, microseconds, microseconds);
    }
    return most;
}

static void add_profile(const struct rb_gallery *gallery, const GPtrArray *of_case,
                        const struct rb_page *page) {
    g_autoptr(GPtrArray) results = rb_distinct(of_case, impl_if_profiled);
    g_autoptr(GPtrArray) functions = leading_functions(results);
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(struct rb_label));
    for (guint i = 0; i <= functions->len; i++) {
        const struct rb_label label = {
            .text = i < functions->len ? rb_wrapped(name_of(functions->pdata[i]), LONGEST_NAME, 1)
                                       : "all others"};
        g_array_append_val(labels, label);
    }
    const struct rb_result_record *first = results->pdata[0];
    struct rb_picture *picture = rb_add_picture(
        gallery, (struct rb_heading){"profile", "bars", "Time by function",
                                     rb_joined(rb_result_title(first), ", on ",
                                               rb_counted(first->threads, "thread")),
                                     rb_results_caption(gallery->overview, results), page});
    rb_add_impl_series(picture, gallery, results);
    rb_add_rows(picture, labels, &(struct rb_page){.count = labels->len}, true);
    rb_begin_block(picture, "points", "row, implementation, value, low, high, as shown");
    double most = 0;
    for (guint i = 0; i < results->len; i++)
        most = fmax(most, add_bars(picture, functions, i + 1, results->pdata[i]));
    rb_set_words(picture, "axis", "time in a call (us)");
    rb_set_number(picture, "most", most > 0 ? most : 1);
    rb_set_number(picture, "logarithmic", false);
}

void rb_picture_profiles(const struct rb_gallery *gallery, const GPtrArray *results) {
    g_autoptr(GPtrArray) cases = rb_rows_of(results, has_profile);
    for (struct rb_page page = {.total = cases->len, .most = 1}; rb_turn_page(&page);)
        add_profile(gallery, cases->pdata[page.first], &page);
}
