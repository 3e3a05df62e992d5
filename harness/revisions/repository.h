/* The user's git repository, and questions about its commits. All text is interned. */
#ifndef RB_REVISIONS_REPOSITORY_H
#define RB_REVISIONS_REPOSITORY_H

#include "store/records.h"

struct rb_repository {
    const char *root;   /* Of the working tree. */
    const char *prefix; /* From there to the working directory: "" or "kernels/". */
};

/* The one that holds the working directory. */
bool rb_repository_find(struct rb_repository *repository, GError **error);

/* The commit that a branch, a tag or any other revision names. */
bool rb_resolve(const struct rb_repository *repository, const char *name,
                struct rb_revision *revision, GError **error);

/* A commit counts as its own ancestor. */
bool rb_is_ancestor(const struct rb_repository *repository, const char *earlier, const char *later);

/* Fails unless `later` descends from `earlier`, or is it. */
bool rb_require_ancestor(const struct rb_repository *repository, const struct rb_revision *earlier,
                         const struct rb_revision *later, GError **error);

/* The ids of the commits after `from` up to `to` along first parents, oldest first. Free them. */
GStrv rb_commits_between(const struct rb_repository *repository, const char *from, const char *to,
                         GError **error);

/* Along all parents, so a commit's count is above those of its ancestors. */
uint64_t rb_count_commits(const struct rb_repository *repository, const char *from, const char *to);

/* The ids of `bad` and those of its ancestors that descend from one of the `good` ids and precede
 * none of them. The one that halves them best comes first. Free them. */
GStrv rb_bisection_candidates(const struct rb_repository *repository, const char *bad,
                              const GPtrArray *good, GError **error);

/* Counted from 1; NULL if the commit has no such parent. */
const char *rb_parent_of(const struct rb_repository *repository, const char *commit,
                         unsigned number);

/* NULL if they have nothing in common. */
const char *rb_merge_base(const struct rb_repository *repository, const char *a, const char *b);

/* The merge base of that commit and the working tree; NULL if this clone knows of none. */
const char *rb_fork_point(const struct rb_repository *repository, const char *commit);

/* A sentence, with the full stop before it, for a message about missing commits; or "". */
const char *rb_advice_if_shallow(const struct rb_repository *repository);

#endif
