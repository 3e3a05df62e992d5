/* Preloaded into the harness, it has perf_event_open count nanoseconds of CPU time in place of each
 * hardware event, or with $REFUSED set, refuse. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
__attribute__((visibility("default"))) long syscall(long number, ...) {
    va_list list;
    va_start(list, number);
    void *first = va_arg(list, void *);
    long rest[5];
    for (size_t i = 0; i < sizeof rest / sizeof *rest; i++)
        rest[i] = va_arg(list, long);
    va_end(list);
    if (number == SYS_perf_event_open && getenv("REFUSED") != NULL) {
        errno = EACCES;
        return -1;
    }
    if (number == SYS_perf_event_open) {
        ((struct perf_event_attr *)first)->type = PERF_TYPE_SOFTWARE;
        ((struct perf_event_attr *)first)->config = PERF_COUNT_SW_TASK_CLOCK;
    }
    void *symbol = dlsym(RTLD_NEXT, "syscall");
    long (*next)(long, ...);
    memcpy(&next, &symbol, sizeof symbol);
    return next(number, first, rest[0], rest[1], rest[2], rest[3], rest[4]);
}
