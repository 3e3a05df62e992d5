/* What each narrow type gains and costs against f32: speed, memory and error side by side. */
#include "base/groups.h"
#include "base/text.h"
#include "overview/accuracy.h"
#include "pictures/kinds.h"
#include "pictures/quantities.h"
#include "wording/names.h"

enum { MOST_BARS = 80 };

static const void *row_of(const void *item) {
    const struct rb_against_f32 *pair = item;
    return rb_joined(rb_label_key(pair->label), "\n", pair->type);
}

static void add_point(struct rb_picture *picture, guint row, guint series,
                      const struct rb_against_f32 *pair) {
    const struct rb_result_record *result = pair->result;
    RB_ADD_LINE(picture, NULL, row, series, rb_speedup_over_f32(pair),
                rb_measured_or_nan(&result->memory) / rb_measured_or_nan(&pair->f32->memory),
                result->accuracy.measured ? result->accuracy.rms_error : NAN);
}

void rb_picture_types(const struct rb_gallery *gallery, const GPtrArray *results) {
    g_autoptr(GArray) pairs = rb_against_f32(gallery->overview, results);
    if (pairs->len == 0)
        return;
    g_autoptr(GPtrArray) all = rb_pointers_to(pairs);
    g_autoptr(GPtrArray) rows = rb_group_by(all, row_of);
    g_autoptr(GPtrArray) impls = rb_distinct(results, rb_result_impl);
    g_autoptr(GArray) labels = g_array_new(FALSE, FALSE, sizeof(struct rb_label));
    for (guint i = 0; i < rows->len; i++)
        g_array_append_vals(labels, &((const struct rb_against_f32 *)rb_first_of(rows, i))->label,
                            1);
    struct rb_page page = {.total = rows->len, .most = MAX(MOST_BARS / MAX(impls->len, 2), 1)};
    const struct rb_heading heading = {"types",
                                       "types",
                                       "Speed, memory and error against f32",
                                       rb_tell_apart(labels),
                                       rb_results_caption(gallery->overview, results),
                                       &page};
    for (guint i = 0; i < rows->len; i++) {
        struct rb_label *label = &g_array_index(labels, struct rb_label, i);
        label->text = rb_joined(label->text, "  ",
                                ((const struct rb_against_f32 *)rb_first_of(rows, i))->type);
    }
    while (rb_turn_page(&page)) {
        struct rb_picture *picture = rb_add_picture(gallery, heading);
        rb_set_words(picture, "axis", "");
        rb_add_impl_series(picture, gallery, impls);
        rb_add_rows(picture, labels, &page, true);
        rb_begin_block(picture, "points",
                       "row, implementation, speed-up, measured memory over f32's, RMS error");
        for (guint i = 0; i < page.count; i++) {
            const GPtrArray *row = rows->pdata[page.first + i];
            for (guint k = 0; k < row->len; k++) {
                const struct rb_against_f32 *pair = row->pdata[k];
                add_point(picture, i + 1, rb_series_of(impls, pair->result), pair);
            }
        }
    }
}
