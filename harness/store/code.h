/* Whether two stored implementations are the same code. */
#ifndef RB_STORE_CODE_H
#define RB_STORE_CODE_H

#include "store/records.h"

/* The run's implementation of that interned label, or NULL. */
const struct rb_impl_record *rb_impl_of(const struct rb_run_record *run, const char *label);

/* Whether it loaded a file with that content. */
bool rb_has_code(const struct rb_impl_record *impl, const char *digest);

/* The path of a file in which they differ, or NULL if none is known. Files count by content,
 * wherever they lie, and by name where both have it. Of a record without code, only the plugin's
 * own file is known. */
const char *rb_code_difference(const struct rb_impl_record *a, const struct rb_impl_record *b);

/* The same between two builds of one commit, in what they loaded from their own trees. */
const char *rb_difference_of_builds(const struct rb_impl_record *a, const struct rb_impl_record *b);

/* The same between shards, which different machines may have built and run: one commit is one
 * build, and the system's libraries are the machine's. */
const char *rb_difference_of_shards(const struct rb_impl_record *a, const struct rb_impl_record *b);

#endif
