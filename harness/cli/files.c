/* Tells whether two paths are one file, and empties outputs that would otherwise go stale. */
#include "cli/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/paths.h"
#include "cli/caveats.h"
#include "revisions/tree.h"
#include "store/upgrade.h"

/* As many as Linux follows in one path. */
enum { MOST_LINKS = 40 };

rb_results *rb_read_result_inputs(rb_settings *settings, char *const *paths, GError **error) {
    for (char *const *path = paths; *path != NULL; path++) {
        g_ptr_array_add(settings->inputs, (void *)rb_intern(*path));
        g_auto(GStrv) stems = rb_stems_in(*path, (const char *[]){".jsonl", NULL}, NULL);
        for (char **stem = stems; *stem != NULL; stem++)
            g_ptr_array_add(settings->inputs,
                            (void *)rb_intern_printf("%s/%s.jsonl", *path, *stem));
    }
    rb_results *results = rb_results_read_all(paths, error);
    if (results != NULL)
        rb_upgrade_caveats(results, rb_caveats_in);
    return results;
}

/* Where the path will lead once its missing folders are made. realpath() takes only what exists. */
static const char *resolved(const char *path) {
    g_autofree char *current = g_get_current_dir();
    const char *reached =
        g_path_is_absolute(path) ? "/" : rb_intern_taking(realpath(current, NULL));
    unsigned links = 0;
    for (const char *rest = path; *rest != '\0';) {
        const char *slash = strchrnul(rest, '/');
        g_autofree char *name = g_strndup(rest, (size_t)(slash - rest));
        const char *next = rb_intern_taking(g_canonicalize_filename(name, reached));
        g_autofree char *target = links < MOST_LINKS ? g_file_read_link(next, NULL) : NULL;
        if (target != NULL) {
            links++;
            reached = g_path_is_absolute(target) ? "/" : reached;
            rest = rb_intern_printf("%s%s", target, slash);
        } else {
            reached = next;
            rest = *slash == '/' ? slash + 1 : slash;
        }
    }
    return reached;
}

/* Interned, and equal for all names of one file. NULL for a pipe or a device, which has nothing to
 * lose. */
static const char *file_identity(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 && stat(resolved(path), &status) != 0)
        return resolved(path);
    if (!S_ISREG(status.st_mode))
        return NULL;
    return rb_intern_printf("%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
}

/* What the command does with each file, as words for a message, by the file's identity. */
static GHashTable *uses_of_inputs(const rb_settings *settings) {
    GHashTable *uses = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < settings->inputs->len; i++) {
        const char *path = settings->inputs->pdata[i];
        g_hash_table_insert(uses, (void *)file_identity(path),
                            (void *)rb_intern_printf("the input %s", path));
    }
    return uses;
}

static bool add_output(GHashTable *uses, const char *path, const char *use, GError **error) {
    const char *identity = file_identity(path);
    const char *other_use = g_hash_table_lookup(uses, identity);
    if (identity != NULL && other_use != NULL)
        return rb_bad_input(error, "%s is the same file as %s; write it elsewhere", use, other_use);
    g_hash_table_insert(uses, (void *)identity, (void *)use);
    return true;
}

bool rb_outputs_are_distinct(const rb_settings *settings, GError **error) {
    g_autoptr(GHashTable) uses = uses_of_inputs(settings);
    for (const struct rb_flag *flag = rb_flags; flag->name != NULL; flag++) {
        if (!(flag->traits & RB_FLAG_OUTPUT) || !(flag->verbs & settings->verb))
            continue;
        const char *path = G_STRUCT_MEMBER(const char *, settings, flag->offset);
        if (path != NULL &&
            !add_output(uses, path, rb_intern_printf("--%s %s", flag->name, path), error))
            return false;
    }
    const bool prints = settings->verb != RB_VERB_REPORT || settings->out == NULL;
    return !prints || add_output(uses, "/dev/stdout", "stdout", error);
}

static void add_inputs(rb_settings *settings, char *const *paths) {
    for (; paths != NULL && *paths != NULL; paths++)
        if (g_file_test(*paths, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(settings->inputs, (void *)rb_intern(*paths));
}

bool rb_withdraw_outputs(rb_settings *settings, GError **error) {
    /* The cases may not have been read yet, so their files are added here. */
    add_inputs(settings, settings->arguments);
    add_inputs(settings, settings->benchdnn);
    if (!rb_outputs_are_distinct(settings, error))
        return false;
    const rb_job *job = &settings->job;
    if (job->out != NULL && job->out_mode != RB_OPEN_APPEND &&
        g_file_test(job->out, G_FILE_TEST_IS_REGULAR)) {
        g_autoptr(rb_writer) emptied = rb_writer_open(job->out, job->out_mode, error);
        if (emptied == NULL)
            return false;
    }
    const char *const reports[] = {settings->markdown, settings->junit};
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++)
        if (reports[i] != NULL && g_file_test(reports[i], G_FILE_TEST_IS_REGULAR) &&
            truncate(reports[i], 0) != 0)
            return rb_system_failure(error, "cannot write %s: %s", reports[i], g_strerror(errno));
    return true;
}

void rb_leave_empty_run(const char *path) {
    if (path == NULL || g_file_test(path, G_FILE_TEST_EXISTS))
        return;
    g_auto(GStrv) earlier = rb_stems_in(rb_folder_of(path), (const char *[]){".jsonl", NULL}, NULL);
    if (*earlier != NULL)
        rb_writer_close(rb_writer_open(path, RB_OPEN_NEW, NULL));
}

bool rb_has_no_empty_run(const char *folder, const rb_results *results, GError **error) {
    const char *latest = "", *latest_file = "";
    for (guint i = 0; i < results->runs->len; i++) {
        const struct rb_run_record *run = results->runs->pdata[i];
        if (g_strcmp0(run->started, latest) >= 0) {
            latest = run->started;
            latest_file = run->source;
        }
    }
    g_auto(GStrv) stems = rb_stems_in(folder, (const char *[]){".jsonl", NULL}, NULL);
    for (char **stem = stems; *stem != NULL; stem++) {
        const char *path = rb_intern_printf("%s/%s.jsonl", folder, *stem);
        g_autoptr(rb_results) own = rb_results_new();
        struct stat status;
        bool is_known = false;
        for (guint i = 0; i < results->runs->len; i++)
            is_known |= ((const struct rb_run_record *)results->runs->pdata[i])->source == path;
        if (is_known || stat(path, &status) != 0 || !rb_results_read(own, path, NULL) ||
            own->runs->len > 0)
            continue;
        g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc(status.st_mtime);
        g_autofree char *written = g_date_time_format(time, "%Y-%m-%dT%H:%M:%SZ");
        const int order = strcmp(written, latest); /* In whole seconds. */
        if (order > 0 || (order == 0 && rb_modified_us(latest_file) <= rb_modified_us(path)))
            return rb_no_verdict(error,
                                 "%s is the latest run, and was cut short before its first record; "
                                 "run it again, or remove it",
                                 path);
    }
    return true;
}

/* A picture replaces a link rather than follow it, so only an input's own name is at risk. */
bool rb_pictures_spare_inputs(const rb_settings *settings, const char *folder, GError **error) {
    for (size_t i = 0; i < settings->inputs->len; i++) {
        const char *path = resolved(settings->inputs->pdata[i]);
        g_autofree char *its_folder = g_path_get_dirname(path);
        if (g_str_equal(its_folder, resolved(folder)) &&
            g_regex_match_simple("\\.(png|svg|dat|plt|folded)$", path, G_REGEX_RAW, 0))
            return rb_bad_input(error, "a picture could replace the input %s; draw elsewhere",
                                (const char *)settings->inputs->pdata[i]);
    }
    return true;
}
