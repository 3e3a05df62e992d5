/* A count of free CPUs that checkers take from and give back to, first come first served. */
#include "check/cpu_share.h"

void rb_cpu_pool_init(struct rb_cpu_pool *pool, uint32_t size) {
    g_mutex_init(&pool->queue);
    g_mutex_init(&pool->lock);
    g_cond_init(&pool->freed);
    pool->size = pool->free = size;
}

void rb_cpu_pool_clear(struct rb_cpu_pool *pool) {
    g_mutex_clear(&pool->queue);
    g_mutex_clear(&pool->lock);
    g_cond_clear(&pool->freed);
}

void rb_cpu_share_hold(struct rb_cpu_share *share, uint32_t cpus) {
    struct rb_cpu_pool *pool = share->pool;
    cpus = MIN(cpus, pool->size);
    g_mutex_lock(&pool->lock);
    pool->free += share->held;
    g_cond_signal(&pool->freed);
    g_mutex_unlock(&pool->lock);

    share->held = cpus;
    if (cpus == 0)
        return;
    /* The queue stays locked while waiting, so that requests for one CPU cannot starve one for
     * three. */
    g_mutex_lock(&pool->queue);
    g_mutex_lock(&pool->lock);
    while (pool->free < share->held)
        g_cond_wait(&pool->freed, &pool->lock);
    pool->free -= share->held;
    g_mutex_unlock(&pool->lock);
    g_mutex_unlock(&pool->queue);
}
