/* Writes a commit's files and submodules into a folder, fetching what the user's clone lacks. */
#include "revisions/checkout.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "revisions/file_ages.h"
#include "revisions/git.h"

/* A partial clone's missing objects, and large files, come from its remotes through filters. */
#define REMOTE_SETTINGS "^(remote|filter|lfs)\\."
/* Reaching those takes these too. They hold the credentials that a CI runner sets. */
#define FETCH_SETTINGS                                                                             \
    REMOTE_SETTINGS "|^(http|credential|url|protocol|ssh)\\.|^core\\.(sshcommand|askpass)$"

/* What git and git-lfs say when a remote answers that it has no such object. */
#define GONE_FROM_REMOTE "not our ref|unadvertised object|\\[404\\]|remote missing object"

/* A repository of the user's, or a submodule's. */
struct source {
    const char *work_tree; /* It may be gone, if a later commit removed the submodule. */
    const char *git_dir;
};

static const char *inside(const char *folder, const char *path) {
    return rb_joined(folder, "/", path);
}

static struct source source_at(const char *work_tree) {
    return (struct source){work_tree, inside(work_tree, ".git")};
}

/* The repository's own work tree is never entered. */
#define AT(source) "--git-dir", (source).git_dir, "--work-tree", "."

/* Where a linked worktree keeps a file, or the one that it shares. */
static const char *git_path(struct source source, const char *name, GError **error) {
    const char *path = rb_git("/", RB_WORDS(AT(source), "rev-parse", "--git-path", name), error);
    return path != NULL ? rb_intern_taking(g_canonicalize_filename(path, "/")) : NULL;
}

static bool write_line(const char *folder, const char *path, const char *line, GError **error) {
    g_autofree char *text = g_strconcat(line, *line != '\0' ? "\n" : "", NULL);
    return g_file_set_contents_full(inside(folder, path), text, -1, G_FILE_SET_CONTENTS_NONE, 0666,
                                    error);
}

/* Each is a key, a newline and its value. NULL if there are none. Free them. */
static GStrv settings_of(struct source source, const char *keys) {
    return rb_git_list(
        "/", RB_WORDS(AT(source), "config", "--local", "--includes", "-z", "--get-regexp", keys),
        NULL);
}

/* Runs git in the copy, where it may fetch as the source would. */
static bool git_with_access(struct source source, const char *folder, const char *const *words,
                            GError **error) {
    g_auto(GStrv) settings = settings_of(source, FETCH_SETTINGS);
    return rb_git_with((struct rb_git_extras){.settings = settings}, folder, words, error) != NULL;
}

/* For the build's own git commands, as on a submodule with a relative URL. */
static bool copy_remotes(struct source source, const char *folder, GError **error) {
    g_auto(GStrv) settings = settings_of(source, REMOTE_SETTINGS);
    for (char **setting = settings; setting != NULL && *setting != NULL; setting++) {
        g_auto(GStrv) parts = g_strsplit(rb_without_credentials(*setting), "\n", 2);
        const char *value = parts[1] != NULL ? parts[1] : "true";
        if (rb_git(folder, RB_WORDS("config", "--add", parts[0], value), error) == NULL)
            return false;
    }
    return true;
}

static bool init_like(struct source source, const char *folder, GError **error) {
    const char *format =
        rb_git("/", RB_WORDS(AT(source), "rev-parse", "--show-object-format"), error);
    return format != NULL &&
           rb_git("/",
                  RB_WORDS("init", "--quiet", "--template=", "--object-format", format, folder),
                  error) != NULL;
}

/* `git worktree` would write into the user's repository, and `git clone` would leave behind what
 * no branch of a shallow clone reaches. From here on the copy must write no loose object: git
 * would touch the user's file of the same object instead. */
static bool borrow(struct source source, const char *folder, GError **error) {
    const char *objects = git_path(source, "objects", error);
    if (objects == NULL)
        return false;
    const char *tags = rb_git(
        "/", RB_WORDS(AT(source), "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"),
        error);
    g_autofree char *shallow = NULL;
    (void)g_file_get_contents(inside(objects, "../shallow"), &shallow, NULL, NULL);
    return tags != NULL && write_line(folder, ".git/objects/info/alternates", objects, error) &&
           write_line(folder, ".git/packed-refs", tags, error) &&
           (shallow == NULL || write_line(folder, ".git/shallow", g_strchomp(shallow), error));
}

static bool write_files(struct source source, const char *tree, const char *folder,
                        GError **error) {
    if (!git_with_access(source, folder,
                         RB_WORDS("read-tree", "--reset", "-u", "--no-recurse-submodules", tree),
                         error))
        return false;
    rb_date_by_commits(folder);
    return copy_remotes(source, folder, error);
}

/* A shallow submodule has only the commit that is checked out. The copy has no HEAD yet, since
 * git does not fetch while that names a missing commit. */
static bool fetch_if_missing(struct source source, const char *commit, const char *folder,
                             GError **error) {
    return rb_git(folder, RB_WORDS("cat-file", "-e", commit), NULL) != NULL ||
           git_with_access(source, folder,
                           RB_WORDS("fetch", "--quiet", "--depth=1", "--keep", "--no-tags",
                                    "--no-recurse-submodules", "--no-write-fetch-head", "origin",
                                    commit),
                           error);
}

/* Its git_dir is NULL if the user has never initialised it. */
static struct source find_submodule(struct source parent, const char *name, const char *path) {
    const char *work_tree = inside(parent.work_tree, path);
    const char *const places[] = {git_path(parent, inside("modules", name), NULL),
                                  inside(work_tree, ".git")};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (places[i] != NULL && g_file_test(places[i], G_FILE_TEST_EXISTS))
            return (struct source){work_tree, places[i]};
    return (struct source){0};
}

static bool check_out(struct source source, const char *commit, const char *folder, GError **error);

/* `setting` is "submodule.NAME.path", a newline and the path. */
/* NOLINTNEXTLINE(misc-no-recursion): submodules nest. */
static bool check_out_submodule(struct source parent, const char *setting, const char *folder,
                                GError **error) {
    g_auto(GStrv) parts = g_regex_split_simple("^submodule\\.|\\.path\n", setting, G_REGEX_RAW, 0);
    if (g_strv_length(parts) != 3)
        return true;
    const char *name = parts[1], *path = parts[2];
    const char *entry = rb_git(
        folder, RB_WORDS("ls-files", "--stage", "--", rb_joined(":(literal)", "", path)), NULL);
    const struct source source = find_submodule(parent, name, path);
    if (entry == NULL || !g_str_has_prefix(entry, RB_GITLINK " ") || source.git_dir == NULL ||
        g_file_test(inside(inside(folder, path), ".git"), G_FILE_TEST_EXISTS))
        return true;
    g_auto(GStrv) fields = g_strsplit(entry, " ", 3);
    if (check_out(source, fields[1], inside(folder, path), error))
        return true;
    g_prefix_error(error, "the submodule %s at %.9s: ", rb_printable(path), fields[1]);
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool check_out_submodules(struct source source, const char *folder, GError **error) {
    g_auto(GStrv) submodules = rb_git_list(
        folder, RB_WORDS("config", "-z", "--file", ".gitmodules", "--get-regexp", "\\.path$"),
        NULL);
    for (char **setting = submodules; setting != NULL && *setting != NULL; setting++)
        if (!check_out_submodule(source, *setting, folder, error))
            return false;
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool check_out(struct source source, const char *commit, const char *folder,
                      GError **error) {
    return init_like(source, folder, error) && borrow(source, folder, error) &&
           fetch_if_missing(source, commit, folder, error) &&
           write_line(folder, ".git/HEAD", commit, error) &&
           write_files(source, commit, folder, error) &&
           check_out_submodules(source, folder, error);
}

/* Yields `done`. A network that is down, or a full disk, says nothing of the revision. */
static bool assign_blame(bool done, GError **error) {
    if (error != NULL && g_error_matches(*error, RB_ERROR, RB_ERROR_INPUT) &&
        !g_regex_match_simple(GONE_FROM_REMOTE, (*error)->message, G_REGEX_RAW, 0))
        (*error)->code = RB_ERROR_SYSTEM;
    return done;
}

bool rb_check_out(const char *work_tree, const char *commit, const char *folder, GError **error) {
    return assign_blame(check_out(source_at(work_tree), commit, folder, error), error);
}

/* By way of a tree, for which git fetches all missing files at once. */
static bool check_out_index(struct source source, const GString *index, const char *folder,
                            GError **error) {
    /* NULL before a repository's first commit. */
    const char *head =
        rb_git("/", RB_WORDS(AT(source), "rev-parse", "--quiet", "--verify", "HEAD"), NULL);
    if (!init_like(source, folder, error) ||
        rb_git_with((struct rb_git_extras){.input = index}, folder,
                    RB_WORDS("update-index", "-z", "--index-info"), error) == NULL)
        return false;
    const char *tree = rb_git(folder, RB_WORDS("write-tree", "--missing-ok"), error);
    return tree != NULL && rb_git(folder, RB_WORDS("read-tree", "--empty"), error) != NULL &&
           borrow(source, folder, error) &&
           (head == NULL || write_line(folder, ".git/HEAD", head, error)) &&
           write_files(source, tree, folder, error);
}

bool rb_check_out_index(const char *work_tree, const GString *index, const char *folder,
                        GError **error) {
    return assign_blame(check_out_index(source_at(work_tree), index, folder, error), error);
}

bool rb_check_out_submodules(const char *work_tree, const char *folder, GError **error) {
    return assign_blame(check_out_submodules(source_at(work_tree), folder, error), error);
}
