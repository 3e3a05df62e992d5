/* One checker's workers, the arenas that they share, and the CPUs that they run on. */
#ifndef RB_CHECK_WORKERS_H
#define RB_CHECK_WORKERS_H

#include "check/cpu_share.h"
#include "host/session.h"

typedef struct rb_workers {
    rb_arena *arena, *second_arena; /* The second is for a second context in one worker. */
    GPtrArray *sessions; /* Sessions last from case to case, until their plugin misbehaves. */
    struct rb_cpu_share *share; /* NULL unless other checkers work beside these. */
} rb_workers;

rb_workers *rb_workers_new(void);
void rb_workers_free(rb_workers *workers);

/* Gives the plugin's session for that many threads, and moves its worker and the calling thread to
 * suitable CPUs. */
rb_session *rb_workers_enter(rb_workers *workers, const struct rb_plugin *plugin, uint32_t threads);

/* Lets that worker use every CPU, however few threads it was told to use. */
void rb_workers_spread(rb_session *session);

/* Waits until other checkers leave that many CPUs free. */
void rb_workers_hold_cpus(const rb_workers *workers, uint32_t cpus);

/* What fails no check, and is still worth saying. */
struct rb_remarks {
    bool left_upper_halves, opened_guards; /* As in a worker's reply. */
};

/* Those of all workers, since they were last taken. */
struct rb_remarks rb_workers_take_remarks(rb_workers *workers);

void rb_workers_end_all(rb_workers *workers);

#endif
