/* Records the files of code that workers load, and verifies on --resume that they are unchanged. */
#include "job/code_identity.h"

#include "base/error.h"
#include "base/text.h"
#include "host/code.h"
#include "job/job.h"
#include "job/variables.h"
#include "revisions/given_plugins.h"
#include "revisions/same_code.h"
#include "store/code.h"
#include "store/identity.h"

bool rb_update_code(struct rb_impl_record *impl, const struct rb_plugin *plugin, GError **error) {
    if (plugin->code == NULL || plugin->path == NULL)
        return true;
    g_autoptr(GArray) files = rb_code_files(plugin->code, error);
    if (files == NULL)
        return false;
    g_array_remove_range(files, 0, (guint)rb_length(impl->code));
    if (!rb_require_own_code(plugin, files, error))
        return false;
    for (guint i = 0; i < files->len; i++) {
        const struct rb_loaded_file *file = &g_array_index(files, struct rb_loaded_file, i);
        const char *within = rb_path_under(plugin->origin.tree, file->path);
        rb_impl_add_code(impl,
                         (struct rb_code_file){rb_intern(within != NULL ? within : file->path),
                                               file->digest, file->late});
    }
    return true;
}

static bool update_after_case(struct rb_impl_record *impl, const struct rb_plugin *plugin,
                              GError **error) {
    if (plugin->code != NULL && plugin->path != NULL)
        rb_code_add_data(plugin->code, rb_project_of(plugin));
    return rb_update_code(impl, plugin, error);
}

bool rb_record_code(const rb_job *job, rb_recorder *recorder, GError **error) {
    const GPtrArray *runs = recorder->results->runs;
    for (size_t i = 0; i < job->plugins->len; i++) {
        const struct rb_plugin *plugin = rb_plugin_at(job->plugins, i);
        struct rb_impl_record *impl =
            (struct rb_impl_record *)rb_impl_of(runs->pdata[runs->len - 1], plugin->label);
        const size_t recorded = rb_length(impl->code);
        if (!update_after_case(impl, plugin, error) ||
            (rb_length(impl->code) > recorded && recorder->writer != NULL &&
             !rb_write_code(recorder->writer, impl, recorded, error)))
            return false;
    }
    return true;
}

/* The rest decides whether --resume may go on. Code that loads with the plugin is compared by its
 * digests. Code that only a hook loads shows only in calls, so some stored cases are run again. */

/* How many stored passes --resume checks again, spread evenly over all of them. */
enum { PASSES_CHECKED_AGAIN = 32 };

static bool refuse(const rb_job *job, const char *label, const char *what, GError **error) {
    return rb_bad_input(error, "cannot resume %s: the plugin %s has changed since, in %s", job->out,
                        rb_printable(label), rb_printable(what));
}

static const char *changed_late_file(const struct rb_impl_record *before, const char *tree) {
    for (size_t i = 0; i < rb_length(before->code); i++) {
        const struct rb_code_file *file = rb_code_at(before, i);
        const char *path = rb_joined(g_path_is_absolute(file->path) ? NULL : tree, "/", file->path);
        if (file->late && rb_code_digest(path, tree) != file->digest)
            return file->path;
    }
    return NULL;
}

/* The path of a file of `impl` whose content `other` has not loaded, or NULL. */
static const char *file_unknown_to(const struct rb_impl_record *other,
                                   const struct rb_impl_record *impl) {
    for (size_t i = 0; i < rb_length(impl->code); i++)
        if (!rb_has_code(other, rb_code_at(impl, i)->digest))
            return rb_code_at(impl, i)->path;
    return NULL;
}

/* The latest results that ran, by the keys of their identities. */
static GHashTable *results_that_ran(const rb_results *earlier, const char *label) {
    GHashTable *results = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < earlier->results->len; i++) {
        struct rb_result_record *result =
            &g_array_index(earlier->results, struct rb_result_record, i);
        if (result->impl == label && rb_result_ran(result))
            g_hash_table_insert(results, (char *)rb_identity_key(rb_result_identity(result)),
                                result);
    }
    return results;
}

/* Calls the plugin on some cases that it passed before, which it must pass again, and on others
 * until it has loaded all of `before` again, or something else. `now` gets what it loads. */
static bool call_again(const rb_job *job, const struct rb_plugin *plugin, const rb_results *earlier,
                       const struct rb_impl_record *before, struct rb_impl_record *now,
                       GError **error) {
    struct rb_check_settings settings = job->checks;
    if (settings.checks & RB_VALUES_ONLY)
        settings.checks = RB_VALUES_ONLY;
    settings.no_shrinking = true;
    settings.dump_folder = NULL;
    g_autoptr(rb_checker) checker = rb_checker_new(&settings);
    g_autoptr(GHashTable) ran = results_that_ran(earlier, plugin->label);
    const size_t stride =
        (g_hash_table_size(ran) + PASSES_CHECKED_AGAIN - 1) / PASSES_CHECKED_AGAIN;
    size_t passes = 0;
    g_autoptr(GPtrArray) cases = rb_pointers_to(job->cases);
    g_ptr_array_extend_and_steal(cases, rb_pointers_to(job->corners));
    for (size_t i = 0;
         i < (size_t)cases->len * job->threads->len && file_unknown_to(before, now) == NULL; i++) {
        const struct rb_case *c = cases->pdata[i / job->threads->len];
        const uint32_t threads = rb_job_threads(job, i % job->threads->len);
        const struct rb_result_record *stored = g_hash_table_lookup(
            ran, rb_identity_key(rb_case_identity(c, settings.seed, plugin->label, threads)));
        if (stored == NULL)
            continue;
        const bool is_chosen = stored->status == RB_PASS && passes++ % stride == 0;
        if (!is_chosen && file_unknown_to(now, before) == NULL)
            continue;
        struct rb_result_record result = {.threads = threads};
        const bool called = rb_check(checker, c, plugin, threads, &result, error);
        const bool differs = stored->status == RB_PASS && result.status != RB_PASS &&
                             result.status != RB_SKIPPED && !rb_was_killed(&result);
        rb_result_record_clear(&result);
        rb_checker_finish_case(checker);
        if (!called || !update_after_case(now, plugin, error))
            return false;
        if (differs && file_unknown_to(before, now) == NULL)
            return refuse(job, plugin->label, rb_joined("its result for", " ", stored->case_id),
                          error);
    }
    return true;
}

static bool is_unchanged(const rb_job *job, const struct rb_plugin *plugin,
                         struct rb_impl_record *now, const rb_results *earlier,
                         struct rb_impl_record *in_any_attempt, GError **error) {
    for (guint i = 0; i < earlier->runs->len; i++) {
        const struct rb_impl_record *before = rb_impl_of(earlier->runs->pdata[i], now->label);
        if (before == NULL)
            return refuse(job, now->label, "its label", error);
        const char *changed = rb_code_difference(now, before);
        if (changed == NULL)
            changed = changed_late_file(before, plugin->origin.tree);
        if (changed != NULL || before->version != now->version)
            return refuse(job, now->label, changed != NULL ? changed : "its version", error);
        for (size_t k = 0; k < rb_length(before->code); k++)
            if (!rb_has_code(in_any_attempt, rb_code_at(before, k)->digest))
                rb_impl_add_code(in_any_attempt, *rb_code_at(before, k));
    }
    if (!call_again(job, plugin, earlier, in_any_attempt, now, error))
        return false;
    const char *unknown = file_unknown_to(in_any_attempt, now);
    if (unknown != NULL)
        return refuse(job, now->label, unknown, error);
    const struct rb_run_record *first = earlier->runs->pdata[0];
    const char *variable =
        rb_changed_variable(first->variables, rb_describe_variables(), now, plugin->origin.tree);
    return variable == NULL ||
           rb_bad_input(error,
                        "cannot resume %s: the variable %s has changed since, and the code of %s "
                        "names it",
                        job->out, rb_printable(variable), rb_printable(now->label));
}

bool rb_require_unchanged_code(const rb_job *job, const struct rb_run_record *run,
                               const rb_results *earlier, GError **error) {
    bool unchanged = true;
    for (size_t i = 0; unchanged && earlier->runs->len > 0 && i < job->plugins->len; i++) {
        struct rb_impl_record in_any_attempt = {0};
        unchanged = is_unchanged(job, rb_plugin_at(job->plugins, i), rb_impl_at(run, i), earlier,
                                 &in_any_attempt, error);
        rb_impl_record_clear(&in_any_attempt);
    }
    return unchanged;
}
