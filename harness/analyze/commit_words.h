/* What reports and progress lines say of one commit of a bisection or history. All are interned. */
#ifndef RB_ANALYZE_COMMIT_WORDS_H
#define RB_ANALYZE_COMMIT_WORDS_H

#include "store/commit_record.h"

/* The geometric mean of its cases' times over the anchor's; all 0 if none was timed. */
struct rb_ratio rb_time_against_anchor(const struct rb_commit_record *commit);

/* The same as "+12.1%", or NULL. */
const char *rb_change_against_anchor(const struct rb_commit_record *commit);

/* Its mark, why it was skipped, and how many of its cases are wrong or lost. May be "". */
const char *rb_commit_note(const struct rb_commit_record *commit);

#endif
