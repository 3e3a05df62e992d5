/* Copies the user's working tree, with its uncommitted changes, into a folder for a build. */
#include "revisions/working_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "revisions/checkout.h"
#include "revisions/file_ages.h"
#include "revisions/git.h"

/* The user's repository, or one inside it, and where it goes. */
struct copy {
    const char *from, *to;
    const char *prefix;   /* From the outermost root. */
    GHashTable *left_out; /* As the project has them. */
    bool *dirty;
};

/* What its index comes to. The paths are interned. */
struct index {
    GString *entries;    /* For rb_check_out_index. */
    GHashTable *folders; /* Those that hold tracked files. */
    GPtrArray *files;    /* Tracked, and not left out by a sparse checkout. */
    GPtrArray *edited;   /* Those of them that differ from HEAD. */
    GPtrArray *nested;   /* Submodules that are checked out, and other repositories. */
};

static const char *inside(const char *folder, const char *path) {
    return rb_joined(folder, "/", path);
}

/* "." at the top. */
static const char *folder_of(const char *path) {
    return rb_intern_taking(g_path_get_dirname(path));
}

static bool exists(const char *path) {
    return lstat(path, &(struct stat){0}) == 0;
}

/* NULL, with no error, if it is neither a file nor a link. */
static GBytes *contents_of(const char *path, struct stat *status, GError **error) {
    if (lstat(path, status) != 0 || !(S_ISREG(status->st_mode) || S_ISLNK(status->st_mode)))
        return NULL;
    if (S_ISLNK(status->st_mode)) {
        char *target = g_file_read_link(path, error);
        return target != NULL ? g_bytes_new_take(target, strlen(target) + 1) : NULL;
    }
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    return file != NULL ? g_mapped_file_get_bytes(file) : NULL;
}

/* Whether the contents differ. `git status` would overlook an edit under assume-unchanged, one
 * that a filter hides, and one that keeps the size and date. A pointer of LFS is no edit. */
static bool is_edited(const struct copy *copy, const char *path) {
    struct stat a, b;
    g_autoptr(GBytes) theirs = contents_of(inside(copy->from, path), &a, NULL);
    g_autoptr(GBytes) ours = contents_of(inside(copy->to, path), &b, NULL);
    static const char pointer[] = "version https://git-lfs";
    if (theirs == NULL || ours == NULL)
        return theirs != ours;
    const bool is_pointer = g_bytes_get_size(theirs) >= strlen(pointer) &&
                            memcmp(g_bytes_get_data(theirs, NULL), pointer, strlen(pointer)) == 0;
    return !is_pointer && !g_bytes_equal(theirs, ours);
}

/* Makes the copy's path what the user's is, which may be nothing. Tracked files are new and
 * untracked ones keep their age, so that make rebuilds any product of the user's own builds that
 * git does not ignore. */
static bool lay_over(const struct copy *copy, const char *path, bool untracked, GError **error) {
    const char *target = inside(copy->to, path);
    *copy->dirty = true;
    rb_remove_tree(target);
    struct stat status;
    g_autoptr(GError) unreadable = NULL;
    g_autoptr(GBytes) contents = contents_of(inside(copy->from, path), &status, &unreadable);
    if (contents == NULL)
        return unreadable == NULL || rb_system_failure(error, "%s", unreadable->message);
    gsize size = 0;
    const char *data = g_bytes_get_data(contents, &size);
    if (g_mkdir_with_parents(folder_of(target), 0777) != 0 ||
        (S_ISLNK(status.st_mode) && symlink(data, target) != 0))
        return rb_system_failure(error, "cannot create %s: %s", target, g_strerror(errno));
    if (S_ISLNK(status.st_mode))
        return true;
    if (!g_file_set_contents_full(target, data, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                  status.st_mode & S_IXUSR ? 0777 : 0666, error))
        return false;
    if (untracked)
        utimensat(AT_FDCWD, target, (const struct timespec[]){status.st_atim, status.st_mtim}, 0);
    return true;
}

bool rb_is_configured_build(const char *folder) {
    return exists(inside(folder, "CMakeCache.txt")) || exists(inside(folder, "meson-private")) ||
           exists(inside(folder, "config.status"));
}

/* A configured build folder names the user's checkout in full: its copy would refuse to build, or
 * build that checkout. Where it holds tracked files too, only the configuration stays behind. So
 * do a precompiled header and an extension module, which are taken however old they are. */
static bool is_of_configured_build(const struct copy *copy, const struct index *index,
                                   const char *path) {
    if (g_regex_match_simple("(^|/)(CMakeCache\\.txt$|CMakeFiles/)|\\.gch(/|$)"
                             "|\\.(cpython-[^./]*|abi3)\\.so$",
                             path, G_REGEX_RAW, 0))
        return true;
    for (const char *folder = folder_of(path); !g_hash_table_contains(index->folders, folder);
         folder = folder_of(folder))
        if (rb_is_configured_build(inside(copy->from, folder)))
            return true;
    return false;
}

/* `line` is "TAG MODE OBJECT STAGE", a tab and the path. The tag is S for skip-worktree. */
static bool add_entry(const struct copy *copy, struct index *index, const char *line,
                      GError **error) {
    g_auto(GStrv) fields = g_strsplit(line, " ", 4);
    const char tag = line[0], *mode = fields[1], *object = fields[2];
    const char *path = rb_intern(strchr(line, '\t') + 1), *theirs = inside(copy->from, path);
    if (!g_str_equal(mode, RB_GITLINK)) {
        if (g_ascii_toupper(tag) != 'S' || exists(theirs))
            g_ptr_array_add(index->files, (char *)path);
    } else if (exists(inside(theirs, ".git"))) {
        /* Else a build's `git submodule update` would undo a change that is not staged. */
        const char *head = rb_git(theirs, RB_WORDS("rev-parse", "--verify", "HEAD"), NULL);
        const bool has_moved = head != NULL && !g_str_equal(head, object);
        if (has_moved &&
            rb_git(theirs, RB_WORDS("merge-base", "--is-ancestor", object, head), NULL) == NULL)
            return rb_bad_input(
                error,
                "the submodule %s is at %.9s, which lacks the recorded %.9s; "
                "run 'git submodule update', or 'git add' it if that is your change",
                rb_printable(inside(copy->prefix, path)), head, object);
        *copy->dirty |= has_moved;
        object = head != NULL ? head : object;
        if (!g_ptr_array_find(index->nested, path, NULL))
            g_ptr_array_add(index->nested, (char *)path);
    }
    /* Without its stage, so that an unmerged file is there once. */
    g_string_append_printf(index->entries, "%s %s\t%s", mode, object, path);
    g_string_append_c(index->entries, '\0');
    while (g_hash_table_add(index->folders, (char *)folder_of(path)))
        path = folder_of(path);
    return true;
}

static bool read_index(const struct copy *copy, struct index *index, GError **error) {
    g_auto(GStrv) lines =
        rb_git_list(copy->from, RB_WORDS("ls-files", "-z", "-v", "--stage"), error);
    g_hash_table_add(index->folders, (char *)rb_intern("."));
    for (char **line = lines; line != NULL && *line != NULL; line++)
        if (!add_entry(copy, index, *line, error))
            return false;
    return lines != NULL;
}

/* A folder that holds tracked files is never left out. */
static bool is_left_out(const struct copy *copy, const struct index *index, const char *path) {
    for (; !g_hash_table_contains(index->folders, path); path = folder_of(path))
        if (g_hash_table_contains(copy->left_out, inside(copy->prefix, path)))
            return true;
    return false;
}

/* `line` is a letter for the index, one for the file, a space and the path. */
static bool apply_status(const struct copy *copy, struct index *index, const char *line,
                         GError **error) {
    const char *path = rb_intern(line + strlen("?? "));
    if (line[0] != '?') {
        *copy->dirty = true;
        g_ptr_array_add(index->edited, (char *)path);
        return line[1] == ' ' || lay_over(copy, path, false, error);
    }
    /* git lists another repository inside this one as a folder. */
    const bool is_repository = g_str_has_suffix(path, "/");
    if (is_repository)
        path = rb_intern_taking(g_strndup(path, strlen(path) - 1));
    if (is_left_out(copy, index, path) || is_of_configured_build(copy, index, path))
        return true;
    if (is_repository)
        g_ptr_array_add(index->nested, (char *)path);
    return lay_over(copy, path, true, error);
}

static bool apply_changes(const struct copy *copy, struct index *index, GError **error) {
    for (guint i = 0; i < index->files->len; i++) {
        if (!is_edited(copy, index->files->pdata[i]))
            continue;
        g_ptr_array_add(index->edited, index->files->pdata[i]);
        if (!lay_over(copy, index->files->pdata[i], false, error))
            return false;
    }
    g_auto(GStrv) lines =
        rb_git_list(copy->from,
                    RB_WORDS("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all",
                             "--ignore-submodules=dirty"),
                    error);
    for (char **line = lines; line != NULL && *line != NULL; line++)
        if (!apply_status(copy, index, *line, error))
            return false;
    rb_date_edits(copy->to, copy->from, index->edited);
    return lines != NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): repositories nest. */
static bool copy_repository(const struct copy *copy, GError **error) {
    g_autoptr(GString) entries = g_string_new(NULL);
    g_autoptr(GHashTable) folders = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GPtrArray) edited = g_ptr_array_new();
    g_autoptr(GPtrArray) nested = g_ptr_array_new();
    struct index index = {entries, folders, files, edited, nested};
    if (!read_index(copy, &index, error) ||
        !rb_check_out_index(copy->from, entries, copy->to, error) ||
        !apply_changes(copy, &index, error))
        return false;
    for (guint i = 0; i < nested->len; i++) {
        const char *path = nested->pdata[i];
        const struct copy inner = {inside(copy->from, path), inside(copy->to, path),
                                   inside(copy->prefix, path), copy->left_out, copy->dirty};
        if (!copy_repository(&inner, error))
            return false;
    }
    return rb_check_out_submodules(copy->from, copy->to, error);
}

bool rb_copy_working_tree(const rb_project *project, const char *folder, bool *dirty,
                          GError **error) {
    *dirty = false;
    const struct copy copy = {project->repository.root, folder, "", project->left_out, dirty};
    return copy_repository(&copy, error);
}
