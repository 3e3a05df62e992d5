/* Reads the processor's counters for a worker, where the machine allows perf_event_open. */
#ifndef RB_HOST_COUNTERS_H
#define RB_HOST_COUNTERS_H

#include <sys/types.h>

#include "store/profile_records.h"

/* Why the counters cannot be read here, or NULL if they can. */
const char *rb_why_no_counters(void);

typedef struct rb_counting rb_counting;

/* Counts for all the process's threads, and those that they start. */
rb_counting *rb_counting_start(pid_t process);
void rb_counting_free(rb_counting *counting);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_counting, rb_counting_free)

/* The counts so far, divided by `calls`. A count that is missing for any thread is 0. */
struct rb_counters rb_counting_read(const rb_counting *counting, double calls);

#endif
