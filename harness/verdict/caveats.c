/* Collects caveats from runs, implementations and comparisons. */
#include "verdict/caveats.h"

#include <string.h>

#include "base/groups.h"
#include "base/text.h"
#include "base/units.h"
#include "store/code.h"
#include "verdict/verdict.h"

const char *rb_merged_caveats(const char *first, const char *second) {
    g_auto(GStrv) items = g_strsplit(second != NULL ? second : "", "; ", -1);
    for (char **item = items; *item != NULL; item++) {
        g_auto(GStrv) so_far = g_strsplit(first != NULL ? first : "", "; ", -1);
        if (!g_strv_contains((const char *const *)so_far, *item))
            first = rb_joined(first, "; ", rb_intern(*item));
    }
    return first;
}

static const char *declaration_of(const struct rb_impl_record *impl) {
    return impl != NULL && impl->conventions != NULL
               ? rb_intern_printf("%s declares %s", impl->label, impl->conventions)
               : NULL;
}

const char *rb_caveats_of_run(const struct rb_run_record *run) {
    const char *caveats = run->caveats;
    for (size_t i = 0; i < rb_length(run->impls); i++)
        caveats = rb_merged_caveats(caveats, declaration_of(rb_impl_at(run, i)));
    return caveats;
}

/* Names the thresholds that are looser than the default, whether a flag or the case set them. */
static const char *loose_thresholds(const GPtrArray *comparisons) {
    double time = 0, memory = 0;
    uint64_t bytes = 0;
    for (guint i = 0; i < comparisons->len; i++) {
        const struct rb_comparison_record *comparison = comparisons->pdata[i];
        time = fmax(time, comparison->threshold);
        memory = fmax(memory, comparison->memory_threshold);
        bytes = MAX(bytes, comparison->memory_threshold_bytes);
    }
    const char *caveats = NULL;
    if (time > RB_DEFAULT_THRESHOLD * (1 + 1e-12))
        caveats = rb_intern_printf("a threshold of up to %g%%", 100 * time);
    if (memory > 0)
        caveats = rb_merged_caveats(
            caveats, rb_intern_printf("a memory threshold of up to %g%%", 100 * memory));
    if (bytes > 0)
        caveats = rb_merged_caveats(caveats, rb_intern_printf("a memory threshold of up to %s",
                                                              rb_format_bytes(bytes).text));
    return caveats;
}

static bool is_known(const char *accepted) {
    return accepted != NULL && strcmp(accepted, RB_ACCEPTED_AS_FIXED) != 0;
}

static const char *known_failures(const GPtrArray *results, const GPtrArray *comparisons) {
    bool any = false;
    for (guint i = 0; i < results->len; i++)
        any |= is_known(((const struct rb_result_record *)results->pdata[i])->accepted);
    for (guint i = 0; i < comparisons->len; i++)
        any |= is_known(((const struct rb_comparison_record *)comparisons->pdata[i])->accepted);
    return any ? rb_intern("failures that --known accepts") : NULL;
}

static const void *impl_record_of(const void *result) {
    return rb_impl_of(rb_run_of(result), ((const struct rb_result_record *)result)->impl);
}

/* What an implementation declares, and whether its results are all of one build. */
static const char *caveats_on_impls(const GPtrArray *results) {
    const char *caveats = NULL;
    g_autoptr(GHashTable) firsts = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) distinct = rb_distinct(results, impl_record_of);
    for (guint i = 0; i < distinct->len; i++) {
        const struct rb_impl_record *impl = impl_record_of(distinct->pdata[i]);
        const struct rb_impl_record *first = g_hash_table_lookup(firsts, impl->label);
        caveats = rb_merged_caveats(caveats, declaration_of(impl));
        if (first == NULL)
            g_hash_table_insert(firsts, (char *)impl->label, (void *)impl);
        else if (rb_difference_of_shards(first, impl) != NULL)
            caveats = rb_merged_caveats(
                caveats, rb_intern_printf("results of several builds of %s", impl->label));
    }
    return caveats;
}

static const void *shard_of(const void *item) {
    const struct rb_run_record *run = item;
    return rb_intern_printf("%u/%u", run->shard_index, run->shard_count);
}

const char *rb_caveats_on(const GPtrArray *results, const GPtrArray *comparisons) {
    g_autoptr(GPtrArray) runs = rb_runs_of(results);
    g_ptr_array_extend_and_steal(runs, rb_runs_of(comparisons));
    const char *caveats = NULL;
    for (guint i = 0; i < runs->len; i++)
        caveats = rb_merged_caveats(caveats, ((struct rb_run_record *)runs->pdata[i])->caveats);
    if (rb_count_distinct(runs, shard_of) == 1 &&
        ((struct rb_run_record *)runs->pdata[0])->shard_count > 1)
        caveats =
            rb_merged_caveats(caveats, rb_joined("only shard", " ", shard_of(runs->pdata[0])));
    caveats = rb_merged_caveats(caveats, loose_thresholds(comparisons));
    caveats = rb_merged_caveats(caveats, known_failures(results, comparisons));
    return rb_merged_caveats(caveats, caveats_on_impls(results));
}
