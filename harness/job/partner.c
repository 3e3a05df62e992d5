#include "job/partner.h"

#include "pool/cpus.h"

struct rb_partner {
    const rb_job *job;
    rb_checker *checker;
    struct rb_cpu_pool pool;
};

struct side {
    rb_checker *checker;
    const struct rb_case *c;
    const struct rb_plugin *plugin;
    struct rb_result_record *result;
    struct rb_cpu_share share;
    GError *error;
};

rb_partner *rb_partner_new(const rb_job *job) {
    if (job->task != RB_TASK_COMPARE)
        return NULL;
    rb_partner *partner = g_new(rb_partner, 1);
    *partner = (rb_partner){job, rb_checker_new(&job->checks)};
    rb_cpu_pool_init(&partner->pool, rb_available_cpus());
    return partner;
}

void rb_partner_free(rb_partner *partner) {
    rb_checker_free(partner->checker);
    rb_cpu_pool_clear(&partner->pool);
    g_free(partner);
}

static void check_side(struct side *side) {
    rb_checker_share_cpus(side->checker, &side->share);
    rb_check(side->checker, side->c, side->plugin, side->result->threads, side->result,
             &side->error);
    rb_checker_share_cpus(side->checker, NULL);
    rb_cpu_share_hold(&side->share, 0);
}

/* Workers die with the thread that started them, so they end here. */
static void *check_aside(void *pointer) {
    struct side *side = pointer;
    check_side(side);
    rb_checker_dismiss(side->checker);
    rb_checker_finish_case(side->checker);
    return NULL;
}

bool rb_check_both_sides(rb_partner *partner, rb_checker *checker, const struct rb_case *c,
                         struct rb_result_record sides[2], GError **error) {
    const GArray *plugins = partner->job->plugins;
    const size_t cpu = rb_current_cpu();
    struct side baseline = {partner->checker,
                            c,
                            rb_plugin_at(plugins, 0),
                            &sides[0],
                            {&partner->pool, rb_next_cpu(cpu)}};
    struct side candidate = {
        checker, c, rb_plugin_at(plugins, 1), &sides[1], {&partner->pool, cpu}};
    GThread *thread = g_thread_new(NULL, check_aside, &baseline);
    check_side(&candidate);
    g_thread_join(thread);

    GError *first = baseline.error != NULL ? baseline.error : g_steal_pointer(&candidate.error);
    g_clear_error(&candidate.error);
    if (first != NULL)
        g_propagate_error(error, first);
    return first == NULL;
}
