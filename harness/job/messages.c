/* Prints warnings about a job's conditions, and the progress line with the time left. */
#include "job/messages.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "host/cpus.h"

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

#define TERMINAL_SECONDS 0.2
#define LOG_SECONDS 5
/* Short enough not to wrap, or the line could not be erased. */
#define TERMINAL_ID_WIDTH 46

struct rb_progress rb_progress_start(size_t count, double work) {
    const double now = rb_now();
    return (struct rb_progress){.count = count, .work = work, .started = now, .shown = now};
}

void rb_progress_show(struct rb_progress *progress, const char *case_id) {
    const bool terminal = isatty(STDERR_FILENO);
    const double now = rb_now();
    if (progress->work_done == 0 ||
        now - progress->shown < (terminal ? TERMINAL_SECONDS : LOG_SECONDS))
        return;
    const double left =
        (now - progress->started) * (progress->work - progress->work_done) / progress->work_done;
    rb_progress_erase(progress);
    fprintf(stderr, "[%zu/%zu] about %s left: %.*s%s", progress->done + 1, progress->count,
            rb_format_seconds(left).text, terminal ? TERMINAL_ID_WIDTH : -1, case_id,
            terminal ? "" : "\n");
    progress->shown = now;
    progress->on_screen = terminal;
}

void rb_progress_erase(struct rb_progress *progress) {
    if (progress->on_screen)
        fputs("\r\033[K", stderr);
    progress->on_screen = false;
}
