/* Cache memory by part, as declared, with what was measured. */
#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"
#include "pictures/kinds.h"
#include "pictures/quantities.h"

enum { MOST_BARS = 90 };

#define MIB 1048576.0

/* What MXNet would keep: for training, its workspace and reserve too. */
static double mxnet_bytes(const struct rb_result_record *result) {
    const struct rb_memory_record *memory = &result->memory;
    const double training =
        (double)memory->mxnet_workspace_bytes + (double)memory->mxnet_reserve_bytes;
    return (double)memory->mxnet_cache_bytes + (rb_result_is_training(result) ? training : 0);
}

static double largest_figure(const struct rb_result_record *result) {
    return (double)MAX(result->memory.cache_bytes, result->memory.measured_bytes);
}

/* The largest among the implementations of a case. */
static double largest_in(const GPtrArray *results) {
    double most = 1024;
    for (guint i = 0; i < results->len; i++)
        most = fmax(most, largest_figure(results->pdata[i]));
    return most;
}

struct scale {
    bool by_row; /* Each case has its own axis, because their sizes are too far apart for one. */
    double most;
};

static struct scale choose_scale(const GPtrArray *rows) {
    struct rb_span sizes = RB_EMPTY_SPAN;
    for (guint i = 0; i < rows->len; i++)
        rb_widen(&sizes, largest_in(rows->pdata[i]));
    return rb_span_is_wide(sizes) ? (struct scale){true, 100}
                                  : (struct scale){false, sizes.most / MIB};
}

static void add_points(struct rb_picture *picture, guint row, const GPtrArray *results,
                       const GPtrArray *impls, struct scale scale) {
    for (guint i = 0; i < impls->len; i++) {
        const struct rb_result_record *result = rb_result_from(results, impls->pdata[i]);
        if (result == NULL)
            continue;
        if (!rb_result_is_timed(result)) {
            RB_ADD_LINE(picture, rb_outcome_name(result->status), row, i + 1, 0, 0, 0, NAN, NAN);
            continue;
        }
        const struct rb_memory_record *memory = &result->memory;
        const double unit = scale.by_row ? largest_in(results) / 100 : MIB;
        const uint64_t measured = rb_measured_bytes(memory);
        const char *text = rb_intern_printf(
            "%s / %s", memory->declared ? rb_format_bytes(memory->cache_bytes).text : "-",
            memory->unmeasured ? "-" : rb_format_bytes(measured).text);
        RB_ADD_LINE(picture, text, row, i + 1, (double)memory->weights_bytes / unit,
                    (double)memory->scratch_bytes / unit, (double)memory->workspace_bytes / unit,
                    memory->unmeasured ? NAN : (double)measured / unit, mxnet_bytes(result) / unit);
    }
}

void rb_picture_memory(const struct rb_gallery *gallery, const GPtrArray *results) {
    g_autoptr(GPtrArray) rows = rb_rows_of(results, rb_result_is_timed);
    if (rows->len == 0)
        return;
    g_autoptr(GPtrArray) impls = rb_distinct(results, rb_result_impl);
    g_autoptr(GArray) labels = rb_labels_of(rows);
    const struct scale scale = choose_scale(rows);
    struct rb_page page = {.total = rows->len, .most = MAX(MOST_BARS / MAX(impls->len, 2), 1)};
    const struct rb_heading heading = {"memory",
                                       "memory",
                                       "Cache memory, lower is better",
                                       rb_tell_apart(labels),
                                       rb_results_caption(gallery->overview, results),
                                       &page};
    while (rb_turn_page(&page)) {
        struct rb_picture *picture = rb_add_picture(gallery, heading);
        rb_set_words(picture, "axis",
                     scale.by_row ? "cache memory (% of the most in its case)"
                                  : "cache memory (MiB)");
        rb_set_number(picture, "most", scale.most);
        rb_set_number(picture, "mxnet", false);
        rb_set_number(picture, "further_keys", 4);
        rb_add_impl_series(picture, gallery, impls);
        rb_add_rows(picture, labels, &page, true);
        rb_begin_block(
            picture, "points",
            "row, implementation, weights, scratch, workspace, measured, MXNet, as shown");
        for (guint i = 0; i < page.count; i++)
            add_points(picture, i + 1, rows->pdata[page.first + i], impls, scale);
    }
}
