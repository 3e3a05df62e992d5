#include "revisions/checkout.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "revisions/git.h"

enum { SHA256_DIGITS = 64 };

/* A repository of the user's, or a submodule's. */
struct source {
    const char *work_tree; /* It may be gone, if a later commit removed the submodule. */
    const char *git_dir;
};

static const char *inside(const char *folder, const char *path) {
    return rb_joined(folder, "/", path);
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

/* A partial clone's missing objects, and large files, come from its remotes through filters. */
static bool copy_settings(struct source source, const char *folder, GError **error) {
    g_auto(GStrv) settings = rb_git_list(
        "/",
        RB_WORDS(AT(source), "config", "--local", "-z", "--get-regexp", "^(remote|filter|lfs)\\."),
        NULL);
    for (char **setting = settings; setting != NULL && *setting != NULL; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "\n", 2);
        const char *value = parts[1] != NULL ? parts[1] : "true";
        if (rb_git(folder, RB_WORDS("config", "--add", parts[0], value), error) == NULL)
            return false;
    }
    return true;
}

/* `git worktree` would write into the user's repository, and `git clone` would leave behind what
 * no branch of a shallow clone reaches. */
static bool borrow(struct source source, const char *commit, const char *folder, GError **error) {
    const char *objects = git_path(source, "objects", error);
    if (objects == NULL)
        return false;
    const char *tags = rb_git(
        "/", RB_WORDS(AT(source), "for-each-ref", "--format=%(objectname) %(refname)", "refs/tags"),
        error);
    g_autofree char *shallow = NULL;
    (void)g_file_get_contents(inside(objects, "../shallow"), &shallow, NULL, NULL);
    const char *format = strlen(commit) == SHA256_DIGITS ? "sha256" : "sha1";
    return tags != NULL &&
           rb_git("/",
                  RB_WORDS("init", "--quiet", "--template=", "--object-format", format, folder),
                  error) != NULL &&
           write_line(folder, ".git/objects/info/alternates", objects, error) &&
           write_line(folder, ".git/packed-refs", tags, error) &&
           write_line(folder, ".git/HEAD", commit, error) &&
           (shallow == NULL || write_line(folder, ".git/shallow", g_strchomp(shallow), error)) &&
           copy_settings(source, folder, error);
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
    if (entry == NULL || !g_str_has_prefix(entry, "160000 ") || source.git_dir == NULL)
        return true;
    g_auto(GStrv) fields = g_strsplit(entry, " ", 3);
    const char *commit = fields[1];
    if (rb_git("/", RB_WORDS(AT(source), "cat-file", "-e", commit), NULL) == NULL)
        return rb_bad_input(error,
                            "the submodule %s lacks a commit; run 'git fetch origin %s' in it",
                            rb_printable(path), commit);
    return check_out(source, commit, inside(folder, path), error);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool check_out(struct source source, const char *commit, const char *folder,
                      GError **error) {
    if (!borrow(source, commit, folder, error) ||
        rb_git(folder, RB_WORDS("read-tree", "--reset", "-u", "--no-recurse-submodules", commit),
               error) == NULL)
        return false;
    g_auto(GStrv) submodules = rb_git_list(
        folder, RB_WORDS("config", "-z", "--file", ".gitmodules", "--get-regexp", "\\.path$"),
        NULL);
    for (char **setting = submodules; setting != NULL && *setting != NULL; setting++)
        if (!check_out_submodule(source, *setting, folder, error))
            return false;
    return true;
}

static struct source source_of(const struct rb_repository *repository) {
    return (struct source){repository->root, inside(repository->root, ".git")};
}

bool rb_check_out(const struct rb_repository *repository, const char *commit, const char *folder,
                  GError **error) {
    return check_out(source_of(repository), commit, folder, error);
}

bool rb_check_out_no_files(const struct rb_repository *repository, const char *commit,
                           const char *folder, GError **error) {
    return borrow(source_of(repository), commit, folder, error) &&
           rb_git(folder, RB_WORDS("read-tree", commit), error) != NULL;
}
