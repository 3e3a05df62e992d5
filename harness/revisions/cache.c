#include "revisions/cache.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/suggest.h"
#include "base/text.h"

enum { DEFAULT_LIMIT = 20, KEY_DIGITS = 16, OPEN_FOLDERS = 16 };

#define ENTRY_SUFFIX ".build"
/* The files of an entry. Each attempt has a tree of its own, since the build of a killed command
 * may still be writing to the last one. */
#define IN_USE "in-use"
#define FILLING "filling"
#define READY "ready" /* A link to the tree, made once that is complete. */
#define TREE_PREFIX "tree-"

static const char *inside(const char *folder, const char *name) {
    return rb_joined(folder, "/", name);
}

static bool cannot_use(const char *path, GError **error) {
    return rb_system_failure(error, "cannot use %s: %s; RNNBENCH_CACHE names another folder", path,
                             g_strerror(errno));
}

/* The open file that holds the lock, or -1. */
static int lock(const char *path, int operation) {
    const int file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0 || TEMP_FAILURE_RETRY(flock(file, operation)) == 0)
        return file;
    close(file);
    return -1;
}

static int remove_one(const char *path, const struct stat *status G_GNUC_UNUSED,
                      int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED) {
    (void)remove(path);
    return 0;
}

static void remove_tree(const char *path) {
    nftw(path, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static double last_use(const char *entry) {
    struct stat status = {0};
    (void)stat(inside(entry, IN_USE), &status);
    return (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec;
}

static int latest_first(const void *a, const void *b) {
    const double left = last_use(*(char *const *)a), right = last_use(*(char *const *)b);
    return (left < right) - (left > right);
}

static void remove_oldest(const char *cache, uint64_t limit) {
    g_auto(GStrv) keys = rb_stems_in(cache, (const char *[]){ENTRY_SUFFIX, NULL}, NULL);
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    for (char **key = keys; *key != NULL; key++)
        if (g_regex_match_simple("^[0-9a-f]{16}$", *key, G_REGEX_RAW, 0))
            g_ptr_array_add(entries, (char *)rb_intern_printf("%s/%s" ENTRY_SUFFIX, cache, *key));
    g_ptr_array_sort(entries, latest_first);
    for (uint64_t i = limit; i < entries->len; i++) {
        const int unused = lock(inside(entries->pdata[i], IN_USE), LOCK_EX | LOCK_NB);
        if (unused < 0)
            continue;
        unlink(inside(entries->pdata[i], READY));
        remove_tree(entries->pdata[i]);
        close(unused);
    }
}

static bool read_limit(guint64 *limit, GError **error) {
    const char *text = g_getenv("RNNBENCH_CACHE_BUILDS");
    *limit = DEFAULT_LIMIT;
    return text == NULL || *text == '\0' ||
           g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32, limit, NULL) ||
           rb_bad_input(error, "RNNBENCH_CACHE_BUILDS is a number of builds, not '%s'",
                        rb_excerpt(text).text);
}

/* Without links, as the kernel names the files that a worker has loaded. */
static const char *make_cache_folder(GError **error) {
    const char *named = g_getenv("RNNBENCH_CACHE");
    const char *folder =
        inside(named != NULL && *named != '\0' ? named : inside(g_get_user_cache_dir(), "rnnbench"),
               "builds");
    if (g_mkdir_with_parents(folder, 0777) != 0) {
        cannot_use(folder, error);
        return NULL;
    }
    /* Inside a checkout, the builds would be part of its working tree. */
    const char *ignore = inside(folder, ".gitignore");
    if (!g_file_test(ignore, G_FILE_TEST_EXISTS) && !g_file_set_contents(ignore, "*\n", -1, error))
        return NULL;
    return rb_intern_taking(realpath(folder, NULL));
}

rb_cache_entry *rb_cache_open(const char *key, GError **error) {
    guint64 limit = 0;
    const char *cache = read_limit(&limit, error) ? make_cache_folder(error) : NULL;
    if (cache == NULL)
        return NULL;
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
    const char *folder = rb_intern_printf("%s/%.*s" ENTRY_SUFFIX, cache, KEY_DIGITS, digest);

    /* So that no entry is removed between being found and being locked. */
    const int whole = lock(inside(cache, "lock"), LOCK_EX);
    const int in_use = whole >= 0 && g_mkdir_with_parents(folder, 0777) == 0
                           ? lock(inside(folder, IN_USE), LOCK_SH)
                           : -1;
    rb_cache_entry *entry = NULL;
    if (in_use < 0) {
        cannot_use(folder, error);
    } else {
        futimens(in_use, NULL);
        remove_oldest(cache, limit);
        entry = g_new(rb_cache_entry, 1);
        *entry = (rb_cache_entry){folder, in_use};
    }
    if (whole >= 0)
        close(whole);
    return entry;
}

void rb_cache_close(rb_cache_entry *entry) {
    close(entry->in_use);
    g_free(entry);
}

static const char *ready_tree(const rb_cache_entry *entry) {
    return rb_intern_taking(realpath(inside(entry->folder, READY), NULL));
}

static void remove_attempts(const rb_cache_entry *entry) {
    unlink(inside(entry->folder, READY));
    g_autoptr(GDir) listing = g_dir_open(entry->folder, 0, NULL);
    for (const char *name; listing != NULL && (name = g_dir_read_name(listing)) != NULL;)
        if (g_str_has_prefix(name, TREE_PREFIX))
            remove_tree(inside(entry->folder, name));
}

static bool attempt(const rb_cache_entry *entry, rb_cache_filler *fill, void *context,
                    GError **error) {
    remove_attempts(entry);
    g_autofree char *tree = g_strconcat(entry->folder, "/" TREE_PREFIX "XXXXXX", NULL);
    if (g_mkdtemp_full(tree, 0777) == NULL)
        return cannot_use(tree, error);
    return fill(tree, context, error) &&
           (symlink(tree, inside(entry->folder, READY)) == 0 || cannot_use(tree, error));
}

const char *rb_cache_fill(const rb_cache_entry *entry, rb_cache_filler *fill, void *context,
                          GError **error) {
    const char *path = inside(entry->folder, FILLING);
    int filling = lock(path, LOCK_EX | LOCK_NB);
    if (filling < 0) {
        fprintf(stderr, "waiting for another rnnbench's build in %s\n", entry->folder);
        filling = lock(path, LOCK_EX);
    }
    if (filling < 0) {
        cannot_use(path, error);
        return NULL;
    }
    const bool ready = ready_tree(entry) != NULL || attempt(entry, fill, context, error);
    close(filling);
    return ready ? ready_tree(entry) : NULL;
}
