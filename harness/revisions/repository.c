/* Finds the user's repository, and resolves the names of its revisions. */
#include "revisions/repository.h"

#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/words.h"
#include "revisions/git.h"

enum { LONGEST_SUBJECT = 200 };

bool rb_repository_find(struct rb_repository *repository, GError **error) {
    repository->root = rb_git(".", RB_WORDS("rev-parse", "--show-toplevel"), error);
    if (repository->root == NULL) {
        g_prefix_error(error, "building revisions needs a git checkout; ");
        return false;
    }
    repository->prefix = rb_git(".", RB_WORDS("rev-parse", "--show-prefix"), error);
    return repository->prefix != NULL;
}

const char *rb_advice_if_shallow(const struct rb_repository *repository) {
    const char *shallow =
        rb_git(repository->root, RB_WORDS("rev-parse", "--is-shallow-repository"), NULL);
    return g_strcmp0(shallow, "true") == 0
               ? ". This clone is shallow: 'git fetch --unshallow' gets the rest of it"
               : "";
}

static const char *object_named(const struct rb_repository *repository, const char *name) {
    return rb_git(repository->root,
                  RB_WORDS("rev-parse", "--verify", "--quiet", "--end-of-options", name), NULL);
}

/* git would silently take a tag before a branch, and that before a remote's branch. */
static bool is_unambiguous(const struct rb_repository *repository, const char *name,
                           GError **error) {
    static const char *const kinds[] = {"tags", "heads", "remotes"};
    const char *first = NULL, *first_commit = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        const char *ref =
            rb_intern_printf("refs/%s/%.*s", kinds[i], (int)strcspn(name, "~^:@"), name);
        const char *commit = object_named(repository, rb_joined(ref, "", "^{commit}"));
        if (commit != NULL && first != NULL && commit != first_commit)
            return rb_bad_input(error, "'%s' is ambiguous: write %s or %s", rb_printable(name),
                                rb_printable(first), rb_printable(ref));
        first = commit != NULL ? ref : first;
        first_commit = commit != NULL ? commit : first_commit;
    }
    return true;
}

bool rb_resolve(const struct rb_repository *repository, const char *name,
                struct rb_revision *revision, GError **error) {
    /* In two steps, since a name such as :/text would take the suffix for part of itself. */
    const char *object = object_named(repository, name);
    const char *commit = object != NULL && g_ascii_isxdigit(*object)
                             ? object_named(repository, rb_joined(object, "", "^{commit}"))
                             : NULL;
    if (commit == NULL)
        return rb_bad_input(error,
                            "unknown revision '%s': name a branch, tag or commit that this clone "
                            "has fetched%s",
                            rb_excerpt(name).text, rb_advice_if_shallow(repository));
    if (!g_str_equal(name, commit) && !is_unambiguous(repository, name, error))
        return false;
    const char *subject = rb_git(repository->root,
                                 RB_WORDS("log", "-1", "--no-show-signature", "--encoding=UTF-8",
                                          "--format=%s", commit, "--"),
                                 error);
    *revision = (struct rb_revision){
        .commit = commit, .subject = rb_shortened(rb_printable(subject), LONGEST_SUBJECT)};
    return subject != NULL;
}

const char *rb_merge_base(const struct rb_repository *repository, const char *a, const char *b) {
    return rb_git(repository->root, RB_WORDS("merge-base", a, b), NULL);
}

const char *rb_fork_point(const struct rb_repository *repository, const char *commit) {
    /* During a merge, the working tree has both histories. Otherwise the words end at HEAD. */
    return rb_git(repository->root,
                  RB_WORDS("merge-base", commit, "HEAD", object_named(repository, "MERGE_HEAD")),
                  NULL);
}

bool rb_is_ancestor(const struct rb_repository *repository, const char *earlier,
                    const char *later) {
    return g_strcmp0(rb_merge_base(repository, earlier, later), earlier) == 0;
}

bool rb_require_ancestor(const struct rb_repository *repository, const struct rb_revision *earlier,
                         const struct rb_revision *later, GError **error) {
    return rb_is_ancestor(repository, earlier->commit, later->commit) ||
           rb_bad_input(error, "%.9s is not an ancestor of %.9s; name the older commit first%s",
                        earlier->commit, later->commit, rb_advice_if_shallow(repository));
}

GStrv rb_commits_between(const struct rb_repository *repository, const char *from, const char *to,
                         GError **error) {
    return rb_git_list(repository->root,
                       RB_WORDS("rev-list", "--first-parent", "--reverse", to, "--not", from, "--"),
                       error);
}

uint64_t rb_count_commits(const struct rb_repository *repository, const char *from,
                          const char *to) {
    const char *count =
        rb_git(repository->root, RB_WORDS("rev-list", "--count", to, "--not", from, "--"), NULL);
    return count != NULL ? g_ascii_strtoull(count, NULL, 10) : 0;
}

GStrv rb_bisection_candidates(const struct rb_repository *repository, const char *bad,
                              const GPtrArray *good, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    rb_add_words(builder, RB_WORDS("rev-list", "--bisect-all", "--ancestry-path", bad, "--not"));
    for (guint i = 0; i < good->len; i++)
        g_strv_builder_add(builder, good->pdata[i]);
    g_strv_builder_add(builder, "--");
    g_auto(GStrv) words = g_strv_builder_end(builder);
    GStrv lines = rb_git_list(repository->root, (const char *const *)words, error);
    for (char **line = lines; line != NULL && *line != NULL; line++)
        *strchrnul(*line, ' ') = '\0';
    return lines;
}

const char *rb_parent_of(const struct rb_repository *repository, const char *commit,
                         unsigned number) {
    return object_named(repository, rb_intern_printf("%s^%u", commit, number));
}
