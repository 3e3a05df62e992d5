/* Opens a perf event for each counter and each thread of a worker, and sums them. */
#include "host/counters.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/text.h"

enum event { CYCLES, INSTRUCTIONS, CACHE_MISSES, EVENT_COUNT };

struct rb_counting {
    GArray *descriptors[EVENT_COUNT]; /* int, for each thread; negative where it was refused. */
};

/* Counts in user space alone, which the usual perf_event_paranoid of 2 allows. */
static int open_counter(enum event event, pid_t thread) {
    static const uint64_t configs[EVENT_COUNT] = {
        PERF_COUNT_HW_CPU_CYCLES, PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CACHE_MISSES};
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_HARDWARE,
        .size = sizeof attributes,
        .config = configs[event],
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .inherit = true,
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, (long)thread, -1L, -1L,
                        PERF_FLAG_FD_CLOEXEC);
}

const char *rb_why_no_counters(void) {
    const int descriptor = open_counter(CYCLES, 0);
    if (descriptor >= 0) {
        close(descriptor);
        return NULL;
    }
    if (errno == ENOENT || errno == ENODEV || errno == EOPNOTSUPP)
        return rb_intern("the machine exposes none");
    return rb_intern_printf("perf_event_open: %s", g_strerror(errno));
}

static void close_descriptor(void *descriptor) {
    if (*(int *)descriptor >= 0)
        close(*(int *)descriptor);
}

rb_counting *rb_counting_start(pid_t process) {
    rb_counting *counting = g_new(rb_counting, 1);
    for (enum event event = 0; event < EVENT_COUNT; event++) {
        counting->descriptors[event] = g_array_new(FALSE, FALSE, sizeof(int));
        g_array_set_clear_func(counting->descriptors[event], close_descriptor);
    }
    g_autofree char *folder = g_strdup_printf("/proc/%d/task", process);
    g_autoptr(GDir) threads = g_dir_open(folder, 0, NULL);
    for (const char *name; threads != NULL && (name = g_dir_read_name(threads)) != NULL;) {
        for (enum event event = 0; event < EVENT_COUNT; event++) {
            const int descriptor = open_counter(event, (pid_t)g_ascii_strtoll(name, NULL, 10));
            g_array_append_val(counting->descriptors[event], descriptor);
        }
    }
    return counting;
}

void rb_counting_free(rb_counting *counting) {
    for (enum event event = 0; event < EVENT_COUNT; event++)
        g_array_unref(counting->descriptors[event]);
    g_free(counting);
}

/* Where there are more events than counters, the kernel counts each for a part of the time. */
static double total_of(const GArray *descriptors) {
    double total = 0;
    for (size_t i = 0; i < descriptors->len; i++) {
        struct {
            uint64_t count, enabled_ns, counted_ns;
        } reading;
        if (read(g_array_index(descriptors, int, i), &reading, sizeof reading) != sizeof reading ||
            (reading.enabled_ns > 0 && reading.counted_ns == 0))
            return 0;
        if (reading.counted_ns > 0)
            total +=
                (double)reading.count * (double)reading.enabled_ns / (double)reading.counted_ns;
    }
    return total;
}

struct rb_counters rb_counting_read(const rb_counting *counting, double calls) {
    return (struct rb_counters){total_of(counting->descriptors[CYCLES]) / calls,
                                total_of(counting->descriptors[INSTRUCTIONS]) / calls,
                                total_of(counting->descriptors[CACHE_MISSES]) / calls};
}
