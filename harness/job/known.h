/* The failures and regressions that the user has accepted, by --known. */
#ifndef RB_JOB_KNOWN_H
#define RB_JOB_KNOWN_H

#include "model/case.h"
#include "store/results.h"
#include "verdict/metrics.h"

/* Every function accepts NULL for it, which accepts no failure. */
typedef struct rb_known rb_known;

/* From a NULL-terminated list of files. */
rb_known *rb_known_read(char *const *paths, GError **error);
void rb_known_free(rb_known *known);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_known, rb_known_free)

/* If entries describe all of a wrong result's errors, the title of the first error's. Else NULL. */
const char *rb_known_accepts(const rb_known *known, const struct rb_result_record *result);

/* The largest growth that the entries accept for this candidate result. False if none concerns
 * it. */
bool rb_known_growth(const rb_known *known, const struct rb_case *c,
                     const struct rb_result_record *result,
                     struct rb_accepted_growth *accepted_growth);

/* Names on stderr the entries whose cases ran and did not fail as they say. */
void rb_known_warn_of_unneeded(const rb_known *known, const rb_results *results);

#endif
