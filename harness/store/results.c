/* The container of records in memory: adding, removing and freeing them. */
#include "store/results.h"

static void free_run(void *run) {
    rb_run_record_clear(run);
    g_free(run);
}

rb_results *rb_results_new(void) {
    rb_results *results = g_new(rb_results, 1);
    *results = (rb_results){
        .runs = g_ptr_array_new_with_free_func(free_run),
        .results = g_array_new(FALSE, FALSE, sizeof(struct rb_result_record)),
        .comparisons = g_array_new(FALSE, FALSE, sizeof(struct rb_comparison_record)),
        .commits = g_array_new(FALSE, FALSE, sizeof(struct rb_commit_record)),
        .known = g_hash_table_new_full(NULL, NULL, NULL, g_free),
    };
    g_array_set_clear_func(results->results, (GDestroyNotify)rb_result_record_clear);
    g_array_set_clear_func(results->comparisons, (GDestroyNotify)rb_comparison_record_clear);
    g_array_set_clear_func(results->commits, (GDestroyNotify)rb_commit_record_clear);
    return results;
}

void rb_results_free(rb_results *results) {
    if (results == NULL)
        return;
    g_ptr_array_unref(results->runs);
    g_array_unref(results->results);
    g_array_unref(results->comparisons);
    g_array_unref(results->commits);
    g_hash_table_unref(results->known);
    g_free(results);
}

void rb_results_add_run(rb_results *results, const struct rb_run_record *run) {
    g_ptr_array_add(results->runs, g_memdup2(run, sizeof *run));
}

/* Every record has a run, if only a blank one. */
static const struct rb_run_record *last_run(rb_results *results) {
    if (results->runs->len == 0)
        rb_results_add_run(results, &(struct rb_run_record){0});
    return results->runs->pdata[results->runs->len - 1];
}

void rb_results_add_result(rb_results *results, const struct rb_result_record *result) {
    struct rb_result_record joined = *result;
    joined.run = last_run(results);
    g_array_append_val(results->results, joined);
}

void rb_results_add_comparison(rb_results *results, const struct rb_comparison_record *comparison) {
    struct rb_comparison_record joined = *comparison;
    joined.run = last_run(results);
    g_array_append_val(results->comparisons, joined);
}

void rb_results_add_commit(rb_results *results, const struct rb_commit_record *commit) {
    struct rb_commit_record joined = *commit;
    joined.run = last_run(results);
    g_array_append_val(results->commits, joined);
}

static void remove_records_of(GArray *records, const struct rb_run_record *run) {
    for (guint i = records->len; i-- > 0;)
        if (rb_run_of(records->data + (size_t)i * g_array_get_element_size(records)) == run)
            g_array_remove_index(records, i);
}

void rb_results_remove_run(rb_results *results, guint index) {
    const struct rb_run_record *run = results->runs->pdata[index];
    remove_records_of(results->results, run);
    remove_records_of(results->comparisons, run);
    remove_records_of(results->commits, run);
    g_hash_table_remove(results->known, run->id);
    g_ptr_array_remove_index(results->runs, index);
}
