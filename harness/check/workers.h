/* One checker's workers, the arena that they share, and the CPUs that they run on. */
#ifndef RB_CHECK_WORKERS_H
#define RB_CHECK_WORKERS_H

#include "check/cpu_share.h"
#include "pool/session.h"

typedef struct rb_workers {
    rb_arena *arena;
    GPtrArray *sessions;        /* They live from case to case, until they misbehave. */
    struct rb_cpu_share *share; /* NULL unless other checkers work beside these. */
} rb_workers;

rb_workers *rb_workers_new(void);
void rb_workers_free(rb_workers *workers);

/* Also moves the calling thread and that worker to the CPUs that suit so many threads. */
rb_session *rb_workers_enter(rb_workers *workers, const struct rb_plugin *plugin, uint32_t threads);

/* Waits until other checkers leave that many CPUs free. */
void rb_workers_hold_cpus(const rb_workers *workers, uint32_t cpus);

void rb_workers_end_all(rb_workers *workers);

#endif
