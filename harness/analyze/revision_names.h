/* What reports call the commits that were built. All results are interned. */
#ifndef RB_ANALYZE_REVISION_NAMES_H
#define RB_ANALYZE_REVISION_NAMES_H

#include "store/records.h"

/* Abbreviated, with "+" for uncommitted changes. NULL without a commit. */
const char *rb_revision_name(const struct rb_revision *revision);

/* The same with its subject. */
const char *rb_revision_title(const struct rb_revision *revision);

/* What the run's implementation of that label was built from; empty if it was given ready. */
struct rb_revision rb_revision_of(const struct rb_run_record *run, const char *label);

#endif
