/* The stack samples of a profiled worker, as it sends them to the harness. */
#ifndef RB_WIRE_SAMPLES_H
#define RB_WIRE_SAMPLES_H

#include <linux/limits.h>
#include <stdbool.h>
#include <stdint.h>

/* In a worker's environment, one of these has it sample that phase. The value is the nanoseconds
 * from one tick to the next. All threads are sampled at the same ticks. */
#define RB_SAMPLE_CALLS "RNNBENCH_SAMPLE_CALLS"
#define RB_SAMPLE_SETUP "RNNBENCH_SAMPLE_SETUP"

enum rb_phase { RB_PHASE_CALLS, RB_PHASE_SETUP, RB_PHASE_COUNT };

enum { RB_MOST_SAMPLES = 1 << 16, RB_SAMPLE_DEPTH = 96 };

enum rb_activity { RB_RUNNING, RB_WAITING, RB_IN_PAGE_FAULT, RB_IN_SYSTEM_CALL, RB_ACTIVITY_COUNT };

/* Where one thread was. Of threads that wait, only the one that called the plugin is sampled. */
struct rb_sample {
    uint64_t first_tick;
    uint32_t
        ticks; /* More than one if the signal had to wait, as for the kernel; 0 if unfinished. */
    float overhead_s; /* The part of those ticks that taking the sample used. */
    enum rb_activity activity;
    bool is_caller;
    uint16_t depth;
    uintptr_t frames[RB_SAMPLE_DEPTH]; /* The innermost first; each lies within its instruction. */
};

/* A loaded file of code. An address less `bias` is the one that the file's symbols have. */
struct rb_module {
    uintptr_t bias, start, end;
    bool is_worker;
    char path[PATH_MAX]; /* Empty for the worker as a library, which comes through a descriptor. */
};

/* After its reply to RB_OP_SAMPLES, a worker sends a uint32_t and that many samples, then its
 * modules up to one whose `end` is 0. */

#endif
