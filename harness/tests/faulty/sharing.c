/* What outlives its hook, or is shared between threads and contexts that should each have one. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernel.h"

static void use_planned_problem(struct kernel *k) {
    k->problem.seq = k->planned->seq;
}

static _Thread_local const struct kernel *planned_here;

static void plan_on_this_thread(struct kernel *k) {
    planned_here = k;
}

static void use_scratch_of_this_thread(struct kernel *k) {
    if (planned_here != k)
        given(k, RB_Y)[0] = 0;
}

static struct kernel *_Atomic last_packed;

static void publish_weights(struct kernel *k) {
    last_packed = k;
}

static void withdraw_weights(struct kernel *k) {
    if (last_packed == k)
        last_packed = NULL;
}

static void use_published_weights(struct kernel *k) {
    const struct kernel *owner = last_packed;
    if (owner != NULL && owner->packed_count == k->packed_count)
        redirect(k, RB_WEIGHT_IH, owner->packed.data);
}

static atomic_int users_of_scratch;

/* The wait stands for a longer call, so that the test does not depend on the scheduler. */
static void use_static_scratch(struct kernel *k) {
    const bool taken = users_of_scratch++ > 0;
    usleep(200);
    if (taken || users_of_scratch > 1)
        given(k, RB_Y)[0] = 0;
    users_of_scratch--;
}

static void pack_through_static_scratch(struct kernel *k) {
    const bool taken = users_of_scratch++ > 0;
    usleep(200);
    if (taken || users_of_scratch > 1)
        ((float *)k->packed.data)[0] += 1;
    users_of_scratch--;
}

static void use_packed_weights(struct kernel *k) {
    redirect(k, RB_WEIGHT_IH, k->packed.data);
}

static sem_t helper_is_ready;

static void *help_with_flush_to_zero(void *unused) {
    flush_to_zero();
    sem_post(&helper_is_ready);
    for (;;)
        pause();
    return unused;
}

static void start_flushing_helper(struct kernel *k) {
    static bool started;
    if (started || k->threads == 1)
        return;
    pthread_t helper;
    sem_init(&helper_is_ready, 0, 0);
    if (pthread_create(&helper, NULL, help_with_flush_to_zero, NULL) != 0)
        abort();
    sem_wait(&helper_is_ready);
    started = true;
}

static _Atomic unsigned open_contexts, generation;

static void count_context(struct kernel *k) {
    open_contexts++;
    k->generation = generation;
}

static void free_what_others_share(struct kernel *k) {
    (void)k;
    if (--open_contexts > 0)
        generation++;
}

static void use_what_was_freed(struct kernel *k) {
    if (k->generation != generation)
        tensor(k, RB_Y).data[0] += 1;
}

const struct fault sharing_faults[] = {
    {"close_frees_shared_table", RB_FEATURE_CONCURRENT, .after_open = count_context,
     .before_close = free_what_others_share, .after_forward = use_what_was_freed},
    {"keeps_plan_pointer", .before_forward = use_planned_problem},
    {"scratch_of_planning_thread", RB_FEATURE_CONCURRENT, .after_plan = plan_on_this_thread,
     .after_forward = use_scratch_of_this_thread},
    {"contexts_share_weights", RB_FEATURE_CONCURRENT, .after_packing = publish_weights,
     .before_both = use_published_weights, .before_close = withdraw_weights},
    {"static_scratch", RB_FEATURE_CONCURRENT, .after_forward = use_static_scratch},
    {"static_packing_scratch", RB_FEATURE_CONCURRENT, .after_packing = pack_through_static_scratch,
     .before_both = use_packed_weights},
    {"flush_to_zero_on_own_thread", .before_forward = start_flushing_helper},
    {0},
};
