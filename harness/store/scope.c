/* Counts how much of a battery each plugin took. */
#include "store/scope.h"

#include "base/groups.h"

/* A plugin must take this share of a battery. It is low enough that the RB_LEAST_CASES of a fitted
 * battery reach it. */
#define LEAST_SHARE_TAKEN 0.1

static bool is_required(const struct rb_result_record *result) {
    for (size_t i = 0; i < rb_length(result->run->impls); i++)
        if (rb_impl_at(result->run, i)->label == result->impl)
            return rb_impl_at(result->run, i)->required;
    return false;
}

static const void *impl_under_test(const void *item) {
    const struct rb_result_record *result = item;
    if (result->run == NULL || !result->run->battery)
        return NULL;
    return (rb_run_compares(result->run) ? result->corner : is_required(result)) ? result->impl
                                                                                 : NULL;
}

static const void *shard_of(const void *result) {
    return GUINT_TO_POINTER(rb_run_of(result)->shard_index);
}

/* Declined corners are not counted, since a gate fits further corners in their place. */
static bool took_too_little(const GPtrArray *results) {
    if (rb_count_distinct(results, shard_of) < rb_run_of(results->pdata[0])->shard_count)
        return false;
    size_t taken = 0, declined = 0;
    for (size_t i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        taken += result->status != RB_UNSUPPORTED;
        declined +=
            result->status == RB_UNSUPPORTED && result->unclaimed == NULL && !result->corner;
    }
    return taken < RB_LEAST_CASES || (double)taken < LEAST_SHARE_TAKEN * (double)(taken + declined);
}

GPtrArray *rb_barely_tested_impls(const GPtrArray *results) {
    GPtrArray *labels = g_ptr_array_new();
    g_autoptr(GPtrArray) impls = rb_group_by(results, impl_under_test);
    for (guint i = 0; i < impls->len; i++)
        if (took_too_little(impls->pdata[i]))
            g_ptr_array_add(labels, (void *)impl_under_test(rb_first_of(impls, i)));
    return labels;
}
