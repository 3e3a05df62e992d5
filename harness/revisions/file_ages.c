/* Each change is dated a microsecond after the one before it. */
#include "revisions/file_ages.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/text.h"
#include "revisions/git.h"

/* The clock that dates files lags by up to a tick of the kernel's. */
enum { TICK_US = 10000 };

static void set_date(const char *folder, const char *path, gint64 date_us) {
    const struct timespec date = {date_us / G_USEC_PER_SEC, date_us % G_USEC_PER_SEC * 1000};
    g_autofree char *file = g_build_filename(folder, path, NULL);
    utimensat(AT_FDCWD, file, (const struct timespec[]){date, date}, AT_SYMLINK_NOFOLLOW);
}

/* What is written next must be newer, and git must not take the new dates for edits. */
static void settle(const char *copy, gint64 last_us) {
    (void)rb_git(copy, RB_WORDS("update-index", "-q", "--refresh"), NULL);
    g_usleep((gulong)MAX(last_us + TICK_US - g_get_real_time(), 0));
}

void rb_date_by_commits(const char *copy) {
    /* A partial clone is not to fetch old trees for this. */
    g_auto(GStrv) items =
        rb_git_list(copy,
                    RB_WORDS("-c", "protocol.allow=never", "-c", "log.showRoot=false", "log", "-z",
                             "--reverse", "--first-parent", "-m", "--max-count=1000", "--name-only",
                             "--no-renames", "--no-show-signature", "--format=tformat:/"),
                    NULL);
    gint64 date_us = g_get_real_time();
    for (char **item = items; item != NULL && *item != NULL; item++) {
        if (g_str_equal(*item, "/")) /* The next commit; no path starts so. */
            date_us++;
        else if (**item != '\0')
            set_date(copy, *item + (**item == '\n'), date_us);
    }
    settle(copy, date_us);
}

static gint64 date_of(const char *folder, const char *path) {
    struct stat status = {0};
    (void)lstat(rb_joined(folder, "/", path), &status);
    return status.st_mtim.tv_sec * G_USEC_PER_SEC + status.st_mtim.tv_nsec / 1000;
}

static int by_date(const void *a, const void *b, void *folder) {
    const gint64 first = date_of(folder, *(const char *const *)a);
    const gint64 second = date_of(folder, *(const char *const *)b);
    return (first > second) - (first < second);
}

void rb_date_edits(const char *copy, const char *original, GPtrArray *paths) {
    if (paths->len == 0)
        return;
    g_ptr_array_sort_with_data(paths, by_date, (char *)original);
    gint64 date_us = g_get_real_time();
    for (guint i = 0; i < paths->len; i++) {
        date_us += i > 0 && by_date(&paths->pdata[i - 1], &paths->pdata[i], (char *)original) != 0;
        set_date(copy, paths->pdata[i], date_us);
    }
    settle(copy, date_us);
}
