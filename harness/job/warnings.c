#include "job/warnings.h"

#include <stdio.h>

#include "base/text.h"
#include "pool/cpus.h"

void rb_warn_of_too_many_threads(const rb_job *job) {
    const uint32_t cpus = rb_available_cpus(), instances = MAX(job->timing.instances, 1);
    for (size_t i = 0; job->task != RB_TASK_CHECK && i < job->threads->len; i++) {
        const uint32_t threads = rb_job_threads(job, i) * instances;
        if (threads <= cpus)
            continue;
        fprintf(stderr,
                "warning: %u threads%s exceed the %s available, so the times will mostly show "
                "waiting; use fewer --threads%s\n",
                threads, instances > 1 ? rb_intern_printf(" in %u instances", instances) : "",
                rb_counted(cpus, "CPU"), instances > 1 ? " or --instances" : "");
    }
}

void rb_print_stored_warnings(const rb_results *results) {
    g_autoptr(GHashTable) printed = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < results->results->len; i++) {
        const GArray *warnings =
            g_array_index(results->results, struct rb_result_record, i).warnings;
        for (size_t k = 0; k < rb_length(warnings); k++) {
            const char *warning = g_array_index(warnings, const char *, k);
            if (g_hash_table_add(printed, (void *)warning))
                fprintf(stderr, "warning: %s\n", rb_printable(warning));
        }
    }
}
