#include "check/checker.h"

#include "base/error.h"
#include "check/checks.h"
#include "check/reproduce.h"
#include "check/shrink.h"
#include "model/sizes.h"

/* One fault fails hundreds of cases, and they all shrink to the same few. */
#define MOST_SHRUNK_ALIKE 3

#define LEAST_TIMEOUT 20
#define SLOWEST_FLOPS_PER_S 1e8

struct rb_check_settings rb_default_check_settings(void) {
    return (struct rb_check_settings){.seed = 1,
                                      .checks = rb_check_bit(RB_CHECK_COUNT) - 1,
                                      .tolerances = rb_default_tolerances()};
}

double rb_timeout_for(const struct rb_check_settings *settings, const struct rb_problem *problem) {
    if (settings->timeout > 0)
        return settings->timeout;
    return LEAST_TIMEOUT + rb_most_flops(problem) / SLOWEST_FLOPS_PER_S;
}

static void free_session(void *session) {
    rb_session_end(session);
    g_free(session);
}

rb_checker *rb_checker_new(const struct rb_check_settings *settings) {
    rb_checker *checker = g_new(rb_checker, 1);
    *checker = (rb_checker){
        .settings = *settings,
        .arena = rb_arena_new(),
        .cpus = rb_allowed_cpus(),
        .sessions = g_ptr_array_new_with_free_func(free_session),
        .datasets = rb_datasets_new(),
        .shrunk = g_hash_table_new(NULL, NULL),
        .cache_growth = g_hash_table_new(NULL, NULL),
    };
    return checker;
}

void rb_checker_free(rb_checker *checker) {
    g_ptr_array_unref(checker->sessions);
    rb_datasets_free(checker->datasets);
    g_hash_table_unref(checker->shrunk);
    g_hash_table_unref(checker->cache_growth);
    rb_arena_free(checker->arena);
    g_free(checker);
}

rb_session *rb_checker_session(rb_checker *checker, const struct rb_plugin *plugin,
                               uint32_t threads) {
    for (size_t i = 0; i < checker->sessions->len; i++) {
        rb_session *session = checker->sessions->pdata[i];
        if (session->plugin == plugin && session->threads == threads)
            return session;
    }
    rb_session *session = g_new(rb_session, 1);
    *session = rb_session_for(plugin, checker->arena, RB_FOR_CHECKS, threads);
    g_ptr_array_add(checker->sessions, session);
    return session;
}

void rb_checker_dismiss(rb_checker *checker) {
    for (size_t i = 0; i < checker->sessions->len; i++)
        rb_session_end(checker->sessions->pdata[i]);
}

rb_dataset *rb_checker_data(rb_checker *checker, const struct rb_case *c, GError **error) {
    struct rb_trial trial = rb_trial_for(checker, c, NULL, 1);
    rb_dataset *data = rb_trial_data(&trial, &(struct rb_step){.c = *c});
    if (data == NULL)
        (void)rb_system_failure(error, "%s", trial.failure.error.message);
    return data;
}

void rb_checker_finish_case(rb_checker *checker) {
    rb_datasets_forget(checker->datasets);
    rb_arena_reset(checker->arena);
}

static void shrink_first_error(const struct rb_trial *trial, struct rb_error_record *error) {
    GHashTable *shrunk = trial->checker->shrunk;
    void *key = (void *)rb_intern_printf("%s %s", error->check, trial->plugin->label);
    const unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(shrunk, key));
    if (count >= MOST_SHRUNK_ALIKE)
        return;
    g_hash_table_insert(shrunk, key, GUINT_TO_POINTER(count + 1));

    struct rb_case smallest;
    if (rb_shrink(trial, &smallest))
        error->smallest =
            rb_reproducer("check", &trial->checker->settings, trial->plugin, trial->threads,
                          rb_checks_behind(trial->findings), &smallest);
    else if (trial->c.file == NULL)
        error->message = rb_intern_printf("%s (it did not recur in a fresh process: suspect a "
                                          "race, or state left by other calls)",
                                          error->message);
}

static void record_failure(const struct rb_trial *trial, struct rb_result_record *result) {
    result->errors = g_array_new(FALSE, FALSE, sizeof(struct rb_error_record));
    for (size_t i = 0; i < trial->finding_count; i++) {
        const struct rb_finding *finding = &trial->findings[i];
        struct rb_error_record error = finding->failure.error;
        error.reproduce = rb_reproducer("check", &trial->checker->settings, trial->plugin,
                                        trial->threads, rb_checks_behind(finding), &trial->c);
        if (i == 0) {
            shrink_first_error(trial, &error);
            result->status = rb_failure_outcome(&finding->failure);
            result->reason = rb_intern_printf("%s: %s", error.check, error.message);
        }
        g_array_append_val(result->errors, error);
    }
}

/* A pass needs the case's own values to have been judged, if they were asked for. */
static void record_no_failure(const struct rb_trial *trial, struct rb_result_record *result) {
    result->status = RB_SKIPPED;
    result->reason = "none of the checks asked for applies";
    if (trial->verdicts[RB_VALUES].verdict == RB_CHECK_VACUOUS) {
        result->reason = trial->verdicts[RB_VALUES].note;
        return;
    }
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++) {
        if (trial->verdicts[check].name != NULL &&
            trial->verdicts[check].verdict == RB_CHECK_PASS) {
            result->status = RB_PASS;
            result->reason = NULL;
        }
    }
}

bool rb_check(rb_checker *checker, const struct rb_case *c, const struct rb_plugin *plugin,
              uint32_t threads, struct rb_result_record *result, GError **error) {
    struct rb_trial trial = rb_trial_for(checker, c, plugin, threads);
    if (!rb_trial_run(&trial)) {
        if (trial.failure.cause == RB_CAUSE_HARNESS)
            return rb_system_failure(error, "%s", trial.failure.error.message);
        if (trial.finding_count == 0) {
            result->status = RB_UNSUPPORTED;
            result->reason = trial.failure.error.message;
            return true;
        }
    }

    result->checks = g_array_new(FALSE, FALSE, sizeof(struct rb_check_record));
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++)
        if (trial.verdicts[check].name != NULL)
            g_array_append_val(result->checks, trial.verdicts[check]);
    result->error_share = trial.values.parts > 0 ? trial.values.share : -1;
    if (trial.finding_count > 0)
        record_failure(&trial, result);
    else
        record_no_failure(&trial, result);
    return true;
}
