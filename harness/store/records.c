#include "store/records.h"

#include "store/schema.h"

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

bool rb_run_compares(const struct rb_run_record *run) {
    return g_strcmp0(run->verb, "compare") == 0 || g_strcmp0(run->verb, "gate") == 0;
}

void rb_run_record_clear(struct rb_run_record *run) {
    g_clear_pointer(&run->machine.roofs, g_array_unref);
    g_clear_pointer(&run->impls, g_array_unref);
}

void rb_result_record_clear(struct rb_result_record *result) {
    g_clear_pointer(&result->checks, g_array_unref);
    g_clear_pointer(&result->errors, g_array_unref);
    g_clear_pointer(&result->time.samples_s, g_array_unref);
}

void rb_comparison_record_clear(struct rb_comparison_record *comparison) {
    g_clear_pointer(&comparison->baseline.samples_s, g_array_unref);
    g_clear_pointer(&comparison->candidate.samples_s, g_array_unref);
}
