/* Deals cases out to threads that check them in parallel, and hands the results back in order. */
#include "job/lanes.h"

#include "base/size.h"
#include "host/cpus.h"
#include "job/checking.h"

/* Each lane keeps a worker for every plugin and thread count. */
enum { MOST_DEFAULT_LANES = 8, BYTES_PER_LANE = 512 << 20 };

struct finished {
    GArray *results;
    GError *error;
};

struct lane {
    rb_lanes *all;
    GThread *thread;
    GAsyncQueue *finished;
    struct rb_cpu_share share;
};

struct rb_lanes {
    const rb_job *job;
    const rb_earlier *earlier;
    struct rb_cpu_pool pool;
    gint stopping;
    uint32_t count;
    uint32_t *lane_of_case;
    struct lane lane[];
};

static void free_finished(void *pointer) {
    struct finished *finished = pointer;
    g_clear_pointer(&finished->results, g_array_unref);
    g_clear_error(&finished->error);
    g_free(finished);
}

static bool check_missing(struct lane *lane, rb_checker *checker, const struct rb_case *c) {
    const rb_job *job = lane->all->job;
    bool going = true;
    for (size_t i = 0; going && i < job->threads->len; i++) {
        if (rb_earlier_has_case(lane->all->earlier, job, c, rb_job_threads(job, i)))
            continue;
        struct finished *finished = g_new0(struct finished, 1);
        finished->results =
            rb_check_case(job, checker, c, rb_job_threads(job, i), &finished->error);
        going = finished->results != NULL;
        g_async_queue_push(lane->finished, finished);
    }
    rb_checker_finish_case(checker);
    rb_cpu_share_hold(&lane->share, 0);
    return going;
}

/* Workers die with the thread that started them, so the checker lives and ends here. */
static void *run_lane(void *pointer) {
    struct lane *lane = pointer;
    const rb_lanes *all = lane->all;
    g_autoptr(rb_checker) checker = rb_checker_new(&all->job->checks);
    rb_checker_share_cpus(checker, &lane->share);
    bool going = true;
    for (size_t i = 0; going && i < all->job->cases->len; i++)
        if (&all->lane[all->lane_of_case[i]] == lane)
            going = !g_atomic_int_get(&all->stopping) &&
                    check_missing(lane, checker, rb_job_case(all->job, i));
    return NULL;
}

/* As many lanes as there are jobs or CPUs, as long as each has memory for the largest case. */
static uint32_t lanes_for(const rb_job *job) {
    uint64_t count = job->jobs != 0 ? job->jobs : MIN(rb_available_cpus(), MOST_DEFAULT_LANES);
    count = MIN(count, job->cases->len);
    for (size_t i = 0; count > 1 && i < job->cases->len; i++)
        count = MIN(count, job->memory / rb_size_sum(rb_memory_needed(job, rb_job_case(job, i)),
                                                     BYTES_PER_LANE));
    return (uint32_t)count;
}

/* Each case in turn goes to the lane that has least to do so far. */
static uint32_t *deal_cases(const rb_job *job, uint32_t lanes) {
    uint32_t *lane_of_case = g_new(uint32_t, job->cases->len);
    g_autofree double *seconds = g_new0(double, lanes);
    for (size_t i = 0; i < job->cases->len; i++) {
        uint32_t lightest = 0;
        for (uint32_t lane = 1; lane < lanes; lane++)
            if (seconds[lane] < seconds[lightest])
                lightest = lane;
        lane_of_case[i] = lightest;
        seconds[lightest] += rb_expected_seconds(job, rb_job_case(job, i));
    }
    return lane_of_case;
}

rb_lanes *rb_lanes_start(const rb_job *job, const rb_earlier *earlier) {
    const uint32_t count = job->task == RB_TASK_CHECK ? lanes_for(job) : 1;
    if (count <= 1)
        return NULL;
    rb_lanes *lanes = g_malloc0(sizeof *lanes + count * sizeof *lanes->lane);
    lanes->job = job;
    lanes->earlier = earlier;
    lanes->count = count;
    lanes->lane_of_case = deal_cases(job, count);
    rb_cpu_pool_init(&lanes->pool, MAX(count, rb_available_cpus()));
    size_t cpu = rb_current_cpu();
    for (uint32_t i = 0; i < count; i++, cpu = rb_next_cpu(cpu)) {
        struct lane *lane = &lanes->lane[i];
        *lane = (struct lane){.all = lanes,
                              .finished = g_async_queue_new_full(free_finished),
                              .share = {.pool = &lanes->pool, .home = cpu}};
        lane->thread = g_thread_new(NULL, run_lane, lane);
    }
    return lanes;
}

GArray *rb_lanes_take(rb_lanes *lanes, size_t case_index, GError **error) {
    g_autofree struct finished *finished =
        g_async_queue_pop(lanes->lane[lanes->lane_of_case[case_index]].finished);
    if (finished->error != NULL)
        g_propagate_error(error, finished->error);
    return finished->results;
}

void rb_lanes_stop(rb_lanes *lanes) {
    g_atomic_int_set(&lanes->stopping, TRUE);
    for (uint32_t i = 0; i < lanes->count; i++) {
        g_thread_join(lanes->lane[i].thread);
        g_async_queue_unref(lanes->lane[i].finished);
    }
    rb_cpu_pool_clear(&lanes->pool);
    g_free(lanes->lane_of_case);
    g_free(lanes);
}
