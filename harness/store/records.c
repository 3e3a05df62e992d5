/* The stored names of statuses and verdicts, and helpers that fill and free records. */
#include "store/records.h"

#include "base/groups.h"
#include "store/commit_record.h"

const char *const rb_outcome_names[] = {"pass",        "fail",    "crash", "timeout",
                                        "unsupported", "skipped", NULL};
const char *const rb_check_verdict_names[] = {"pass",     "fail",           "vacuous",
                                              "left_out", "not_applicable", NULL};
const char *const rb_verdict_names[] = {"wrong",        "missing", "slower", "more_memory",
                                        "inconclusive", "same",    "faster", "fixed",
                                        "not_compared", NULL};

const char *const rb_mark_names[] = {"measured", "skipped", "good", "bad",
                                     "culprit",  "suspect", NULL};

const char *rb_outcome_name(enum rb_outcome outcome) {
    return rb_outcome_names[outcome];
}

const char *rb_check_verdict_name(enum rb_check_verdict verdict) {
    return rb_check_verdict_names[verdict];
}

const char *rb_verdict_name(enum rb_verdict verdict) {
    return rb_verdict_names[verdict];
}

GPtrArray *rb_pointers_to(GArray *array) {
    GPtrArray *pointers = g_ptr_array_new();
    for (size_t i = 0; i < rb_length(array); i++)
        g_ptr_array_add(pointers, array->data + i * g_array_get_element_size(array));
    return pointers;
}

static const void *run_key(const void *record) {
    return rb_run_of(record);
}

GPtrArray *rb_runs_of(const GPtrArray *records) {
    GPtrArray *runs = rb_distinct(records, run_key);
    for (guint i = 0; i < runs->len; i++)
        runs->pdata[i] = (void *)rb_run_of(runs->pdata[i]);
    return runs;
}

void rb_result_warn(struct rb_result_record *result, const char *warning) {
    const char *interned = rb_intern(warning);
    for (size_t i = 0; i < rb_length(result->warnings); i++) {
        if (g_array_index(result->warnings, const char *, i) == interned)
            return;
    }
    if (result->warnings == NULL)
        result->warnings = g_array_new(FALSE, FALSE, sizeof interned);
    g_array_append_val(result->warnings, interned);
}

void rb_launches_clear(void *launches) {
    g_clear_pointer(&((struct rb_launches *)launches)->samples, g_array_unref);
}

void rb_launches_add(GArray **list, const char *metric, GArray *samples) {
    const struct rb_launches launches = {rb_intern(metric), g_array_ref(samples)};
    if (*list == NULL) {
        *list = g_array_new(FALSE, FALSE, sizeof launches);
        g_array_set_clear_func(*list, rb_launches_clear);
    }
    g_array_append_val(*list, launches);
}

GArray *rb_launches_of(const GArray *list, const char *metric) {
    for (size_t i = 0; i < rb_length(list); i++) {
        const struct rb_launches *launches = &g_array_index(list, struct rb_launches, i);
        if (g_str_equal(launches->metric, metric))
            return launches->samples;
    }
    return NULL;
}

bool rb_run_compares(const struct rb_run_record *run) {
    return g_strcmp0(run->verb, "compare") == 0 || g_strcmp0(run->verb, "gate") == 0;
}

void rb_impl_add_code(struct rb_impl_record *impl, struct rb_code_file file) {
    if (impl->code == NULL)
        impl->code = g_array_new(FALSE, FALSE, sizeof file);
    g_array_append_val(impl->code, file);
}

void rb_impl_record_clear(void *impl) {
    g_clear_pointer(&((struct rb_impl_record *)impl)->code, g_array_unref);
}

void rb_run_record_clear(struct rb_run_record *run) {
    g_clear_pointer(&run->machine.roofs, g_array_unref);
    g_clear_pointer(&run->impls, g_array_unref);
}

void rb_curve_record_clear(void *curve) {
    g_clear_pointer(&((struct rb_curve_record *)curve)->inputs, g_array_unref);
    g_clear_pointer(&((struct rb_curve_record *)curve)->errors, g_array_unref);
}

void rb_result_record_clear(struct rb_result_record *result) {
    g_clear_pointer(&result->activations, g_array_unref);
    g_clear_pointer(&result->checks, g_array_unref);
    g_clear_pointer(&result->errors, g_array_unref);
    g_clear_pointer(&result->warnings, g_array_unref);
    rb_time_record_clear(&result->time);
    g_clear_pointer(&result->profile.functions, g_array_unref);
    g_clear_pointer(&result->profile.stacks, g_array_unref);
}

void rb_comparison_record_clear(struct rb_comparison_record *comparison) {
    g_clear_pointer(&comparison->metrics, g_array_unref);
    g_clear_pointer(&comparison->causes.functions, g_array_unref);
    g_clear_pointer(&comparison->setup_causes.functions, g_array_unref);
    rb_side_record_clear(&comparison->baseline);
    rb_side_record_clear(&comparison->candidate);
}
