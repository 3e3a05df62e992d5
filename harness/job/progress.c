#include "job/progress.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/units.h"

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
