/* The failures that the user has accepted, by --known. */
#ifndef RB_JOB_KNOWN_H
#define RB_JOB_KNOWN_H

#include "store/results.h"

/* Wherever one is taken, NULL accepts nothing. */
typedef struct rb_known rb_known;

/* From a NULL-terminated list of files. */
rb_known *rb_known_read(char *const *paths, GError **error);
void rb_known_free(rb_known *known);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_known, rb_known_free)

/* If entries describe all of a wrong result's errors, the title of the first error's. Else NULL. */
const char *rb_known_accepts(const rb_known *known, const struct rb_result_record *result);

/* Names on stderr the entries whose cases ran and did not fail as they say. */
void rb_known_warn_of_unneeded(const rb_known *known, const rb_results *results);

#endif
