/* Assigns the implementations their colours, and collects every kind of picture. */
#include "pictures/gallery.h"

#include "base/groups.h"
#include "base/text.h"
#include "pictures/kinds.h"

enum { PALETTE_SIZE = 7 }; /* As in plots/style.gp. */

static int by_label(const void *a, const void *b) {
    return g_strcmp0(rb_result_impl(*(void *const *)a), rb_result_impl(*(void *const *)b));
}

/* The palette has two blues and two oranges, which are hard to tell apart in thin or pale bars. */
static const guint similar_slot[PALETTE_SIZE] = {4, 1, 2, 5, 0, 3, 6};
enum { DISTINCT_HUES = 5 };

/* A label's colour follows from the label, so it is the same in every report. A label moves on to
 * the next colour only if its own is taken, or if a similar one is and others are free. */
static GHashTable *assign_slots(const GPtrArray *results) {
    GHashTable *slots = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) impls = rb_distinct(results, rb_result_impl);
    g_ptr_array_sort(impls, by_label);
    bool taken[PALETTE_SIZE] = {false};
    for (guint i = 0; i < impls->len; i++) {
        const char *label = rb_result_impl(impls->pdata[i]);
        guint slot = i;
        if (i < PALETTE_SIZE) {
            for (slot = g_str_hash(label) % PALETTE_SIZE;
                 taken[slot] || (i < DISTINCT_HUES && taken[similar_slot[slot]]);)
                slot = (slot + 1) % PALETTE_SIZE;
            taken[slot] = true;
        }
        g_hash_table_insert(slots, (char *)label, GUINT_TO_POINTER(slot));
    }
    return slots;
}

GPtrArray *rb_pictures_of(const rb_overview *overview) {
    g_autoptr(GHashTable) slots = assign_slots(overview->all_results);
    struct rb_gallery gallery = {
        overview, g_ptr_array_new_with_free_func((GDestroyNotify)rb_picture_free), slots, ""};

    const GPtrArray *timelines = overview->timelines;
    for (guint i = 0; i < timelines->len; i++) {
        gallery.suffix = timelines->len > 1 ? rb_intern_printf("-%u", i + 1) : "";
        rb_picture_commits(&gallery, timelines->pdata[i]);
    }

    g_autoptr(GPtrArray) pairs = rb_group_by(overview->comparisons, rb_comparison_sides);
    for (guint i = 0; i < pairs->len; i++) {
        gallery.suffix = pairs->len > 1 ? rb_intern_printf("-pair%u", i + 1) : "";
        rb_picture_ratios(&gallery, pairs->pdata[i]);
    }

    /* Both keep the order in which machines first appear among all results. */
    g_autoptr(GPtrArray) latest = rb_group_by(overview->results, rb_result_machine);
    g_autoptr(GPtrArray) all = rb_group_by(overview->all_results, rb_result_machine);
    for (guint i = 0; i < latest->len; i++) {
        gallery.suffix = latest->len > 1 ? rb_intern_printf("-machine%u", i + 1) : "";
        rb_picture_activations(&gallery, latest->pdata[i]);
        rb_picture_types(&gallery, latest->pdata[i]);
        rb_picture_sweeps(&gallery, latest->pdata[i]);
        rb_picture_speeds(&gallery, latest->pdata[i]);
        rb_picture_memory(&gallery, latest->pdata[i]);
        rb_picture_other_times(&gallery, latest->pdata[i]);
        rb_picture_trend(&gallery, all->pdata[i]);
        rb_picture_rooflines(&gallery, latest->pdata[i]);
        rb_picture_roof_shares(&gallery, latest->pdata[i]);
        rb_picture_profiles(&gallery, latest->pdata[i]);
        rb_picture_errors(&gallery, latest->pdata[i]);
    }
    return gallery.pictures;
}
