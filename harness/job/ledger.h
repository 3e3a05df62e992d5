/* Where a job's records go, and what an earlier attempt has already done. */
#ifndef RB_JOB_LEDGER_H
#define RB_JOB_LEDGER_H

#include "job/job.h"

typedef struct rb_ledger {
    rb_results *results;
    rb_writer *writer; /* NULL without a file. */
    GHashTable *done;  /* By the earlier attempt. It does not change once the ledger is open. */
} rb_ledger;

/* A run record with what any command can say of itself. */
struct rb_run_record rb_new_run_record(const char *verb, const char *command);

/* Reads what is being resumed and adds the run record, which it takes over. */
bool rb_ledger_open(rb_ledger *ledger, const char *path, enum rb_open_mode mode,
                    struct rb_run_record *run, GError **error);
void rb_ledger_clear(rb_ledger *ledger);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_ledger, rb_ledger_clear)

/* With `impl` NULL, asks for the case's comparison. */
bool rb_ledger_has(const rb_ledger *ledger, const char *case_id, const char *file, uint32_t threads,
                   const char *impl);

/* Whether it has all that the job records of the case on that many threads. */
bool rb_ledger_has_case(const rb_ledger *ledger, const rb_job *job, const struct rb_case *c,
                        uint32_t threads);

/* Both take over the record's arrays and leave it empty. */
bool rb_ledger_add_result(rb_ledger *ledger, struct rb_result_record *result, GError **error);
bool rb_ledger_add_comparison(rb_ledger *ledger, struct rb_comparison_record *comparison,
                              GError **error);

#endif
