#include "analyze/rows.h"

#include "analyze/overview.h"
#include "base/groups.h"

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
        const struct rb_label label = rb_result_label(first);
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
