/* Runs git, and says what it printed. */
#ifndef RB_REVISIONS_GIT_H
#define RB_REVISIONS_GIT_H

#include "base/words.h"

/* Ours, less the variables by which a hook would point every git at the user's checkout. */
GStrv rb_environment_outside_git(void);

/* The items that git prints when it runs in that folder: its lines or, if `words` hold "-z", what
 * lies between its NULs. A failure is bad input, in git's words. Free them. */
GStrv rb_git_list(const char *folder, const char *const *words, GError **error);

/* All that it prints, less the last newline; NULL if it fails. Interned. */
const char *rb_git(const char *folder, const char *const *words, GError **error);

/* What one command gets beside its words. Either may be NULL. */
struct rb_git_extras {
    /* As `git config -z` lists them. They may be credentials, so they go through the environment,
     * and into no file and no command line. */
    char *const *settings;
    const GString *input;
};

const char *rb_git_with(struct rb_git_extras extras, const char *folder, const char *const *words,
                        GError **error);

/* Without the USER:PASSWORD@ of any http or https URL in it. Interned. */
const char *rb_without_credentials(const char *text);

#endif
