/* Dates a copy's files in the order in which they were changed. git writes them by the alphabet,
 * and make would then keep a committed product whose source has changed since. */
#ifndef RB_REVISIONS_FILE_AGES_H
#define RB_REVISIONS_FILE_AGES_H

#include <glib.h>

/* By the latest commits of the copy, as far as it has them. */
void rb_date_by_commits(const char *copy);

/* Makes these paths newer than all else in the copy, in the order that they have in `original`.
 * Sorts them. */
void rb_date_edits(const char *copy, const char *original, GPtrArray *paths);

#endif
