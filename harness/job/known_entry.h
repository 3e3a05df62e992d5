/* One line of a file of accepted failures. harness/docs/ci.md has the format. */
#ifndef RB_JOB_KNOWN_ENTRY_H
#define RB_JOB_KNOWN_ENTRY_H

#include "model/sweep.h"
#include "verdict/metrics.h"

/* The keys that a case line does not have. */
enum rb_known_key {
    RB_KNOWN_IMPL,
    RB_KNOWN_THREADS,
    RB_KNOWN_FILE,
    RB_KNOWN_CHECK,
    RB_KNOWN_STATUS,
    RB_KNOWN_TENSOR,
    RB_KNOWN_KEY_COUNT,
};

struct rb_known_entry {
    const char *title; /* Its place and its comment, interned. */
    rb_sweep cases;
    bool open;                        /* The case keys that it leaves out may have any value. */
    GStrv values[RB_KNOWN_KEY_COUNT]; /* NULL for any value. */
    bool is_regression; /* If so, it has an accepted growth, and accepts no failure. */
    struct rb_accepted_growth accepted_growth;
};

/* Fills an entry that starts as {0}. The line must hold more than a comment. */
bool rb_known_entry_parse(struct rb_known_entry *entry, const char *place, const char *line,
                          GError **error);
void rb_known_entry_clear(struct rb_known_entry *entry);

/* Whether it speaks of the result's implementation, threads and case, which is `c`. */
bool rb_known_entry_concerns(const struct rb_known_entry *entry, const struct rb_case *c,
                             const struct rb_result_record *result);

/* Whether the entry describes that error of a result, which it must concern. */
bool rb_known_entry_describes(const struct rb_known_entry *entry,
                              const struct rb_result_record *result, size_t error_index);

/* Whether a result that it concerns passed a check that it names. */
bool rb_known_entry_was_tried(const struct rb_known_entry *entry,
                              const struct rb_result_record *result);

#endif
