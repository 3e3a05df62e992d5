#include "timing/metronome.h"

#include <stdint.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "pool/cpus.h"

enum { BEAT_MICROSECONDS = 500, SHORTEST_SLICE_NANOSECONDS = 100000 };

struct rb_metronome {
    GThread *thread;
    size_t cpu;
    gint stopping;
};

/* From Linux 6.12, a thread that wakes with a shorter slice need not wait for a longer one's end.
 * The kernel's own header for this structure clashes with <sched.h>. */
static void ask_for_shortest_slice(void) {
    const struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime, deadline, period;
    } attributes = {.size = sizeof attributes,
                    .nice = getpriority(PRIO_PROCESS, 0),
                    .runtime = SHORTEST_SLICE_NANOSECONDS};
    syscall(SYS_sched_setattr, 0, &attributes, 0);
}

/* Waking up is all that it takes. A timer in the workers would cut a plugin's sleeps short. */
static void *beat(void *pointer) {
    const rb_metronome *metronome = pointer;
    rb_pin_to(metronome->cpu);
    ask_for_shortest_slice();
    while (!g_atomic_int_get(&metronome->stopping))
        g_usleep(BEAT_MICROSECONDS);
    return NULL;
}

rb_metronome *rb_metronome_start(size_t cpu) {
    rb_metronome *metronome = g_new(rb_metronome, 1);
    *metronome = (rb_metronome){.cpu = cpu};
    metronome->thread = g_thread_new("metronome", beat, metronome);
    return metronome;
}

void rb_metronome_stop(rb_metronome *metronome) {
    g_atomic_int_set(&metronome->stopping, TRUE);
    g_thread_join(metronome->thread);
    g_free(metronome);
}
