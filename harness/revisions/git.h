/* Runs git. Nothing here writes to the repository that it is asked about. */
#ifndef RB_REVISIONS_GIT_H
#define RB_REVISIONS_GIT_H

#include <glib.h>

/* Ours, less the variables by which a hook would point every git at the user's checkout. */
GStrv rb_environment_outside_git(void);

/* The items that git prints when it runs in that folder: its lines or, if `words` hold "-z", what
 * lies between its NULs. A failure is bad input, in git's words. Free them. */
GStrv rb_git_list(const char *folder, const char *const *words, GError **error);

/* All that it prints, less the last newline; NULL if it fails. Interned. */
const char *rb_git(const char *folder, const char *const *words, GError **error);

#define RB_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#endif
