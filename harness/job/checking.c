#include "job/checking.h"

#include "job/admission.h"
#include "model/sizes.h"

/* Past this, a worker's buffers are worth giving back before the next one starts. */
#define LARGE_TENSOR_BYTES (32 << 20)

static GArray *blank_results(const rb_job *job, const struct rb_case *c, uint32_t threads) {
    GArray *results = g_array_new(FALSE, FALSE, sizeof(struct rb_result_record));
    g_array_set_clear_func(results, (GDestroyNotify)rb_result_record_clear);
    struct rb_result_record result = {.case_id = rb_intern_taking(rb_case_id(c)),
                                      .name = c->name,
                                      .file = c->file,
                                      .file_digest = c->file_digest,
                                      .threads = threads,
                                      .error_share = -1};
    for (size_t i = 0; i < job->plugins->len; i++) {
        result.impl = rb_plugin_at(job->plugins, i)->label;
        g_array_append_val(results, result);
    }
    return results;
}

GArray *rb_check_case(const rb_job *job, rb_checker *checker, const struct rb_case *c,
                      uint32_t threads, GError **error) {
    g_autoptr(GArray) all = blank_results(job, c, threads);
    struct rb_result_record *results = &g_array_index(all, struct rb_result_record, 0);
    rb_admit(job, checker, c, results);
    for (size_t i = 0; i < job->plugins->len; i++) {
        if (results[i].status != RB_PASS)
            continue;
        if (!rb_check(checker, c, rb_plugin_at(job->plugins, i), threads, &results[i], error))
            return NULL;
        if (rb_tensor_bytes(&c->problem) > LARGE_TENSOR_BYTES)
            rb_checker_dismiss(checker);
    }
    return g_steal_pointer(&all);
}
