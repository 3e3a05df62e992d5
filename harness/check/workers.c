/* Keeps a worker for each plugin and thread count, and moves them between CPUs. */
#include "check/workers.h"

#include "host/cpus.h"

static void free_session(void *session) {
    rb_session_end(session);
    g_free(session);
}

rb_workers *rb_workers_new(void) {
    rb_workers *workers = g_new(rb_workers, 1);
    *workers = (rb_workers){
        .arena = rb_arena_new(),
        .second_arena = rb_arena_new(),
        .sessions = g_ptr_array_new_with_free_func(free_session),
    };
    return workers;
}

void rb_workers_free(rb_workers *workers) {
    g_ptr_array_unref(workers->sessions);
    rb_arena_free(workers->arena);
    rb_arena_free(workers->second_arena);
    g_free(workers);
}

static rb_session *session_for(rb_workers *workers, const struct rb_plugin *plugin,
                               uint32_t threads) {
    for (size_t i = 0; i < workers->sessions->len; i++) {
        rb_session *session = workers->sessions->pdata[i];
        if (session->plugin == plugin && session->threads == threads)
            return session;
    }
    rb_session *session = g_new(rb_session, 1);
    *session = rb_session_for(plugin, workers->arena, RB_FOR_CHECKS, threads);
    g_ptr_array_add(workers->sessions, session);
    return session;
}

rb_session *rb_workers_enter(rb_workers *workers, const struct rb_plugin *plugin,
                             uint32_t threads) {
    rb_session *session = session_for(workers, plugin, threads);
    /* One thread and the harness never run at once, and waking each other across CPUs would take a
     * third of a small case's time. More threads must really run side by side. */
    if (threads == 1)
        rb_pin_to(workers->share != NULL ? workers->share->home : rb_current_cpu());
    else
        rb_unpin_all();
    rb_process_follow(&session->process);
    return session;
}

void rb_workers_hold_cpus(const rb_workers *workers, uint32_t cpus) {
    if (workers->share != NULL)
        rb_cpu_share_hold(workers->share, cpus);
}

void rb_workers_spread(rb_session *session) {
    rb_unpin_all();
    rb_process_follow(&session->process);
}

struct rb_remarks rb_workers_take_remarks(rb_workers *workers) {
    struct rb_remarks remarks = {0};
    for (size_t i = 0; i < workers->sessions->len; i++) {
        rb_session *session = workers->sessions->pdata[i];
        remarks.left_upper_halves |= session->left_upper_halves;
        remarks.opened_guards |= session->opened_guards;
        session->left_upper_halves = session->opened_guards = false;
    }
    return remarks;
}

void rb_workers_end_all(rb_workers *workers) {
    for (size_t i = 0; i < workers->sessions->len; i++)
        rb_session_end(workers->sessions->pdata[i]);
}
