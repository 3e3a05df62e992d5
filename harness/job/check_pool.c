/* Deals cases out to threads that check them in parallel, and hands the results back in order. */
#include "job/check_pool.h"

#include "base/size.h"
#include "host/cpus.h"
#include "job/checking.h"

/* Each thread of the pool keeps a worker for every plugin and value of --threads. */
enum { MOST_DEFAULT_THREADS = 8, BYTES_PER_THREAD = 512 << 20 };

struct finished {
    GArray *results;
    GError *error;
};

struct pool_thread {
    rb_check_pool *pool;
    GThread *handle;
    GAsyncQueue *finished;
    struct rb_cpu_share share;
};

struct rb_check_pool {
    const rb_job *job;
    const rb_resume_state *earlier;
    struct rb_cpu_pool cpus;
    gint stopping;
    uint32_t count;
    uint32_t *thread_of_case;
    struct pool_thread threads[];
};

static void free_finished(void *pointer) {
    struct finished *finished = pointer;
    g_clear_pointer(&finished->results, g_array_unref);
    g_clear_error(&finished->error);
    g_free(finished);
}

static bool check_missing(struct pool_thread *thread, rb_checker *checker,
                          const struct rb_case *c) {
    const rb_job *job = thread->pool->job;
    bool going = true;
    for (size_t i = 0; going && i < job->threads->len; i++) {
        if (rb_resume_state_has_case(thread->pool->earlier, job, c, rb_job_threads(job, i)))
            continue;
        struct finished *finished = g_new0(struct finished, 1);
        finished->results =
            rb_check_case(job, checker, c, rb_job_threads(job, i), &finished->error);
        going = finished->results != NULL;
        g_async_queue_push(thread->finished, finished);
    }
    rb_checker_finish_case(checker);
    rb_cpu_share_hold(&thread->share, 0);
    return going;
}

/* Workers die with the thread that started them, so the checker lives and ends here. */
static void *run_thread(void *pointer) {
    struct pool_thread *thread = pointer;
    const rb_check_pool *pool = thread->pool;
    g_autoptr(rb_checker) checker = rb_checker_new(&pool->job->checks);
    rb_checker_share_cpus(checker, &thread->share);
    bool going = true;
    for (size_t i = 0; going && i < pool->job->cases->len; i++)
        if (&pool->threads[pool->thread_of_case[i]] == thread)
            going = !g_atomic_int_get(&pool->stopping) &&
                    check_missing(thread, checker, rb_job_case(pool->job, i));
    return NULL;
}

/* As many threads as there are jobs or CPUs, as long as each has memory for the largest case. */
static uint32_t threads_for(const rb_job *job) {
    uint64_t count = job->jobs != 0 ? job->jobs : MIN(rb_available_cpus(), MOST_DEFAULT_THREADS);
    count = MIN(count, job->cases->len);
    for (size_t i = 0; count > 1 && i < job->cases->len; i++)
        count = MIN(count, job->memory / rb_size_sum(rb_memory_needed(job, rb_job_case(job, i)),
                                                     BYTES_PER_THREAD));
    return (uint32_t)count;
}

/* Each case in turn goes to the thread that has least to do so far. */
static uint32_t *deal_cases(const rb_job *job, uint32_t count) {
    uint32_t *thread_of_case = g_new(uint32_t, job->cases->len);
    g_autofree double *seconds = g_new0(double, count);
    for (size_t i = 0; i < job->cases->len; i++) {
        uint32_t lightest = 0;
        for (uint32_t thread = 1; thread < count; thread++)
            if (seconds[thread] < seconds[lightest])
                lightest = thread;
        thread_of_case[i] = lightest;
        seconds[lightest] += rb_expected_seconds(job, rb_job_case(job, i));
    }
    return thread_of_case;
}

rb_check_pool *rb_check_pool_start(const rb_job *job, const rb_resume_state *earlier) {
    const uint32_t count = job->task == RB_TASK_CHECK ? threads_for(job) : 1;
    if (count <= 1)
        return NULL;
    rb_check_pool *pool = g_malloc0(sizeof *pool + count * sizeof *pool->threads);
    pool->job = job;
    pool->earlier = earlier;
    pool->count = count;
    pool->thread_of_case = deal_cases(job, count);
    rb_cpu_pool_init(&pool->cpus, MAX(count, rb_available_cpus()));
    size_t cpu = rb_current_cpu();
    for (uint32_t i = 0; i < count; i++, cpu = rb_next_cpu(cpu)) {
        struct pool_thread *thread = &pool->threads[i];
        *thread = (struct pool_thread){.pool = pool,
                                       .finished = g_async_queue_new_full(free_finished),
                                       .share = {.pool = &pool->cpus, .home = cpu}};
        thread->handle = g_thread_new(NULL, run_thread, thread);
    }
    return pool;
}

GArray *rb_check_pool_take(rb_check_pool *pool, size_t case_index, GError **error) {
    g_autofree struct finished *finished =
        g_async_queue_pop(pool->threads[pool->thread_of_case[case_index]].finished);
    if (finished->error != NULL)
        g_propagate_error(error, finished->error);
    return finished->results;
}

void rb_check_pool_stop(rb_check_pool *pool) {
    g_atomic_int_set(&pool->stopping, TRUE);
    for (uint32_t i = 0; i < pool->count; i++) {
        g_thread_join(pool->threads[i].handle);
        g_async_queue_unref(pool->threads[i].finished);
    }
    rb_cpu_pool_clear(&pool->cpus);
    g_free(pool->thread_of_case);
    g_free(pool);
}
