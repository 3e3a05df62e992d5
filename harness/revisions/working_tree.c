#include "revisions/working_tree.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"
#include "revisions/git.h"

struct walk {
    const char *root;
    GHashTable *left_out;
    GChecksum *digest;  /* Either this gets each file, */
    const char *folder; /* or this does. */
};

static GBytes *contents_of(const char *path, const struct stat *status, GError **error) {
    if (S_ISLNK(status->st_mode)) {
        char *target = g_file_read_link(path, error);
        return target != NULL ? g_bytes_new_take(target, strlen(target) + 1) : NULL;
    }
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    return file != NULL ? g_mapped_file_get_bytes(file) : NULL;
}

/* Tracked files are new and untracked ones keep their age, so that make rebuilds any product of the
 * user's own builds that git does not ignore. */
static bool write_copy(const char *path, GBytes *contents, const struct stat *status,
                       bool untracked, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    gsize size = 0;
    const char *data = g_bytes_get_data(contents, &size);
    if (g_mkdir_with_parents(folder, 0777) != 0 ||
        (S_ISLNK(status->st_mode) && symlink(data, path) != 0))
        return rb_system_failure(error, "cannot create %s: %s", path, g_strerror(errno));
    if (S_ISLNK(status->st_mode))
        return true;
    if (!g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                  status->st_mode & S_IXUSR ? 0777 : 0666, error))
        return false;
    if (untracked)
        utimensat(AT_FDCWD, path, (const struct timespec[]){status->st_atim, status->st_mtim}, 0);
    return true;
}

static bool walk_repository(const struct walk *walk, const char *path, GError **error);

/* git lists a submodule, or another repository inside this one, as one path. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool visit(const struct walk *walk, const char *path, bool untracked, GError **error) {
    g_autofree char *source = g_build_filename(walk->root, path, NULL);
    g_autofree char *git_dir = g_build_filename(source, ".git", NULL);
    struct stat status;
    if (lstat(source, &status) != 0)
        return true;
    if (S_ISDIR(status.st_mode) && g_file_test(git_dir, G_FILE_TEST_EXISTS))
        return walk_repository(walk, path, error);
    if (!S_ISREG(status.st_mode) && !S_ISLNK(status.st_mode))
        return true;
    g_autoptr(GBytes) contents = contents_of(source, &status, error);
    if (contents == NULL)
        return false;
    if (walk->folder != NULL) {
        g_autofree char *copy = g_build_filename(walk->folder, path, NULL);
        return write_copy(copy, contents, &status, untracked, error);
    }
    g_autofree char *sum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, contents);
    g_autofree char *line = g_strdup_printf("%o %s %s\n", status.st_mode, sum, path);
    g_checksum_update(walk->digest, (const guchar *)line, -1);
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static bool walk_repository(const struct walk *walk, const char *path, GError **error) {
    g_auto(GStrv) entries = rb_git_list(
        rb_joined(walk->root, "/", path),
        RB_WORDS("ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"), error);
    for (size_t i = 0; entries != NULL && entries[i] != NULL; i++) {
        g_autofree char *file = g_build_filename(path, entries[i] + strlen("? "), NULL);
        const bool untracked = entries[i][0] == '?';
        /* An unmerged file is listed once for each side. */
        if ((i > 0 && g_str_equal(entries[i], entries[i - 1])) ||
            (untracked && g_hash_table_contains(walk->left_out, rb_intern(file))))
            continue;
        if (!visit(walk, file, untracked, error))
            return false;
    }
    return entries != NULL;
}

const char *rb_working_tree_changes(const struct rb_repository *repository, GHashTable *left_out,
                                    GError **error) {
    g_auto(GStrv) entries =
        rb_git_list(repository->root,
                    RB_WORDS("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all",
                             "--ignore-submodules=none"),
                    error);
    if (entries == NULL)
        return NULL;
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    const struct walk walk = {.root = repository->root, .left_out = left_out, .digest = digest};
    bool changed = false;
    for (char **entry = entries; *entry != NULL; entry++) {
        const char *path = rb_intern(*entry + strlen("?? "));
        if (**entry == '?' && g_hash_table_contains(left_out, path))
            continue;
        changed = true;
        g_checksum_update(digest, (const guchar *)path, (gssize)strlen(path) + 1);
        if (!visit(&walk, path, false, error))
            return NULL;
    }
    return rb_intern(changed ? g_checksum_get_string(digest) : "");
}

bool rb_copy_working_tree(const struct rb_repository *repository, GHashTable *left_out,
                          const char *folder, GError **error) {
    const struct walk walk = {.root = repository->root, .left_out = left_out, .folder = folder};
    return walk_repository(&walk, "", error);
}
