/* Decides whether an implementation is right on a case. */
#ifndef RB_CHECK_CHECKER_H
#define RB_CHECK_CHECKER_H

#include "check/cpu_share.h"
#include "check/datasets.h"
#include "check/settings.h"
#include "oracle/generate.h"
#include "pool/machine.h"
#include "pool/session.h"

typedef struct rb_checker {
    struct rb_check_settings settings;
    rb_arena *arena;
    cpu_set_t cpus;             /* All that the process may use. */
    struct rb_cpu_share *share; /* NULL unless other checkers work beside it. */
    GPtrArray *sessions;        /* Workers live from case to case, until they misbehave. */
    rb_datasets *datasets;      /* The current case's, shared by all implementations. */
    GHashTable *shrunk;       /* How many failures of each implementation and check were shrunk. */
    GHashTable *cache_growth; /* What `leaks` has found in large caches, in bytes. */
} rb_checker;

rb_checker *rb_checker_new(const struct rb_check_settings *settings);
void rb_checker_free(rb_checker *checker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_checker, rb_checker_free)

/* Sets the result's status, reason, checks, errors and error_share. False only if the harness
 * failed. */
bool rb_check(rb_checker *checker, const struct rb_case *c, const struct rb_plugin *plugin,
              uint32_t threads, struct rb_result_record *result, GError **error);

/* The case's own data, valid until rb_checker_finish_case. */
rb_dataset *rb_checker_data(rb_checker *checker, const struct rb_case *c, GError **error);
void rb_checker_finish_case(rb_checker *checker);

rb_session *rb_checker_session(rb_checker *checker, const struct rb_plugin *plugin,
                               uint32_t threads);
/* Ends all workers, so that none holds memory or runs while something is timed. */
void rb_checker_dismiss(rb_checker *checker);

double rb_timeout_for(const struct rb_check_settings *settings, const struct rb_problem *problem);

#endif
