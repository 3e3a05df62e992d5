/* From the workers' loaded files to a run's records of code. */
#include "job/loaded_code.h"

#include "analyze/code.h"
#include "pool/code_digest.h"
#include "revisions/same_code.h"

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

bool rb_record_code(const rb_job *job, rb_recorder *recorder, GError **error) {
    const GPtrArray *runs = recorder->results->runs;
    for (size_t i = 0; i < job->plugins->len; i++) {
        const struct rb_plugin *plugin = rb_plugin_at(job->plugins, i);
        struct rb_impl_record *impl =
            (struct rb_impl_record *)rb_impl_of(runs->pdata[runs->len - 1], plugin->label);
        const size_t recorded = rb_length(impl->code);
        if (!rb_update_code(impl, plugin, error) ||
            (rb_length(impl->code) > recorded && recorder->writer != NULL &&
             !rb_write_code(recorder->writer, impl, recorded, error)))
            return false;
    }
    return true;
}
