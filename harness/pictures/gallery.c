#include "pictures/gallery.h"

#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"

enum { PALETTE_SIZE = 7 }; /* That of plots/style.gp. */

static struct rb_reading read_latency(const struct rb_result_record *result) {
    const struct rb_time_record *time = &result->time;
    if (!rb_result_is_timed(result))
        return (struct rb_reading){NAN, NAN, NAN};
    const bool bounded = time->low_s > 0 && isfinite(time->high_s);
    return (struct rb_reading){1e3 * time->median_s, 1e3 * (bounded ? time->low_s : time->median_s),
                               1e3 * (bounded ? time->high_s : time->median_s)};
}

static struct rb_reading read_throughput(const struct rb_result_record *result) {
    const struct rb_reading time = read_latency(result);
    const double work = result->gflops > 0 ? result->gflops * time.value : NAN;
    return (struct rb_reading){work / time.value, work / time.high, work / time.low};
}

static const char *format_latency(double milliseconds) {
    return rb_intern(rb_format_seconds(milliseconds / 1e3).text);
}

static const char *format_throughput(double gflops) {
    return rb_three_digits(gflops, "");
}

const struct rb_quantity rb_throughput = {"throughput",      "Throughput, higher is better",
                                          "GFLOP/s",         read_throughput,
                                          format_throughput, false};
const struct rb_quantity rb_latency = {
    "latency", "Latency, lower is better", "median time (ms)", read_latency, format_latency, true};

GPtrArray *rb_rows_of(const GPtrArray *results, bool wanted(const struct rb_result_record *)) {
    g_autoptr(GPtrArray) groups = rb_group_by(results, rb_result_case_and_threads);
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < groups->len; i++) {
        GPtrArray *group = groups->pdata[i];
        bool keep = false;
        for (guint j = 0; j < group->len; j++)
            keep |= wanted(group->pdata[j]);
        if (keep)
            g_ptr_array_add(rows, g_ptr_array_ref(group));
    }
    return rows;
}

GArray *rb_labels_of(const GPtrArray *groups) {
    GArray *labels = g_array_new(FALSE, FALSE, sizeof(struct rb_label));
    for (guint i = 0; i < groups->len; i++) {
        const struct rb_result_record *first = rb_first_of(groups, i);
        const struct rb_label label = RB_LABEL_OF(first);
        g_array_append_val(labels, label);
    }
    return labels;
}

const struct rb_result_record *rb_result_from(const GPtrArray *results,
                                              const struct rb_result_record *impl) {
    const struct rb_result_record *found = NULL;
    for (guint i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        if (rb_result_impl(result) == rb_result_impl(impl) &&
            (found == NULL || rb_result_is_timed(result) || !rb_result_is_timed(found)))
            found = result;
    }
    return found;
}

static int by_label(const void *a, const void *b) {
    return g_strcmp0(rb_result_impl(*(void *const *)a), rb_result_impl(*(void *const *)b));
}

/* A label's colour follows from the label, so it is the same in every report. Only one that would
 * share a colour moves on to the next. */
static GHashTable *assign_slots(const GPtrArray *results) {
    GHashTable *slots = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) impls = rb_distinct(results, rb_result_impl);
    g_ptr_array_sort(impls, by_label);
    bool taken[PALETTE_SIZE] = {false};
    for (guint i = 0; i < impls->len; i++) {
        const char *label = rb_result_impl(impls->pdata[i]);
        guint slot = i;
        if (i < PALETTE_SIZE) {
            for (slot = g_str_hash(label) % PALETTE_SIZE; taken[slot];)
                slot = (slot + 1) % PALETTE_SIZE;
            taken[slot] = true;
        }
        g_hash_table_insert(slots, (char *)label, GUINT_TO_POINTER(slot));
    }
    return slots;
}

GPtrArray *rb_pictures_of(const rb_overview *overview) {
    g_autoptr(GHashTable) slots = assign_slots(overview->history);
    struct rb_gallery gallery = {
        overview, g_ptr_array_new_with_free_func((GDestroyNotify)rb_picture_free), slots, ""};

    g_autoptr(GPtrArray) pairs = rb_group_by(overview->comparisons, rb_comparison_sides);
    for (guint i = 0; i < pairs->len; i++) {
        gallery.suffix = pairs->len > 1 ? rb_intern_printf("-pair%u", i + 1) : "";
        rb_picture_ratios(&gallery, pairs->pdata[i]);
    }

    /* Both keep the order in which machines first appear in the history. */
    g_autoptr(GPtrArray) latest = rb_group_by(overview->results, rb_result_machine);
    g_autoptr(GPtrArray) all = rb_group_by(overview->history, rb_result_machine);
    for (guint i = 0; i < latest->len; i++) {
        gallery.suffix = latest->len > 1 ? rb_intern_printf("-machine%u", i + 1) : "";
        rb_picture_sweeps(&gallery, latest->pdata[i]);
        rb_picture_speeds(&gallery, latest->pdata[i]);
        rb_picture_memory(&gallery, latest->pdata[i]);
        rb_picture_history(&gallery, all->pdata[i]);
        rb_picture_rooflines(&gallery, latest->pdata[i]);
        rb_picture_errors(&gallery, latest->pdata[i]);
    }
    return gallery.pictures;
}
