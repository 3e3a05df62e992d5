/* An affinity mask for as many CPUs as Linux supports. A cpu_set_t stops at 1,024. */
#ifndef RB_BASE_CPU_SET_H
#define RB_BASE_CPU_SET_H

#include <sched.h>
#include <stdbool.h>

enum { RB_MOST_CPUS = 8192 };

struct rb_cpu_set {
    cpu_set_t blocks[RB_MOST_CPUS / CPU_SETSIZE];
};

static inline void rb_cpu_set_add(struct rb_cpu_set *set, size_t cpu) {
    CPU_SET(cpu % CPU_SETSIZE, &set->blocks[cpu / CPU_SETSIZE]);
}

static inline bool rb_cpu_set_has(const struct rb_cpu_set *set, size_t cpu) {
    return cpu < RB_MOST_CPUS && CPU_ISSET(cpu % CPU_SETSIZE, &set->blocks[cpu / CPU_SETSIZE]);
}

static inline struct rb_cpu_set rb_one_cpu(size_t cpu) {
    struct rb_cpu_set set = {0};
    rb_cpu_set_add(&set, cpu);
    return set;
}

/* Thread 0 is the calling one. */
static inline void rb_set_affinity(pid_t thread, const struct rb_cpu_set *set) {
    sched_setaffinity(thread, sizeof *set, set->blocks);
}

static inline struct rb_cpu_set rb_own_affinity(void) {
    struct rb_cpu_set set = {0};
    sched_getaffinity(0, sizeof set, set.blocks);
    return set;
}

#endif
