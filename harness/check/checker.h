/* Decides whether an implementation is right on a case. */
#ifndef RB_CHECK_CHECKER_H
#define RB_CHECK_CHECKER_H

#include "check/cpu_share.h"
#include "check/settings.h"
#include "data/dataset.h"
#include "host/plugin.h"

typedef struct rb_checker rb_checker;

rb_checker *rb_checker_new(const struct rb_check_settings *settings);
void rb_checker_free(rb_checker *checker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_checker, rb_checker_free)

/* For a checker that works beside others. */
void rb_checker_share_cpus(rb_checker *checker, struct rb_cpu_share *share);

/* Sets the result's status, reason, checks, errors and error_share. False only if the harness
 * failed. */
bool rb_check(rb_checker *checker, const struct rb_case *c, const struct rb_plugin *plugin,
              uint32_t threads, struct rb_result_record *result, GError **error);

/* The seconds of one call on one thread, from a small case of the same kind. 0 if that cannot be
 * run: the checks will say why. */
double rb_checker_estimate_call(rb_checker *checker, const struct rb_case *c,
                                const struct rb_plugin *plugin);

/* An upper estimate of the memory that the case's data sets take. */
uint64_t rb_checker_bytes(const struct rb_case *c, bool exhaustive);

/* The case's own data, and other inputs to the same weights, or NULL if there are none. Both are
 * valid until rb_checker_finish_case. */
rb_dataset *rb_checker_data(rb_checker *checker, const struct rb_case *c, GError **error);
rb_dataset *rb_checker_other_data(rb_checker *checker, const struct rb_case *c);
void rb_checker_finish_case(rb_checker *checker);

/* Ends all workers, so that none holds memory or runs while something is timed. */
void rb_checker_dismiss(rb_checker *checker);

/* See rb_words_that_run. */
const char *rb_checker_words_that_run(rb_checker *checker, const struct rb_case *c,
                                      const struct rb_plugin *plugin, uint32_t threads);

#endif
