#include "job/recorder.h"

#include "base/error.h"
#include "base/intern.h"
#include "pool/machine.h"

/* Its first line of output, or NULL if git fails or is not installed. */
static const char *ask_git(const char *command) {
    g_autofree char *out = NULL;
    g_autofree char *complaints = NULL;
    int status = 0;
    if (!g_spawn_command_line_sync(command, &out, &complaints, &status, NULL) || status != 0)
        return NULL;
    return rb_intern(g_strchomp(out));
}

struct rb_run_record rb_new_run_record(const char *verb, const char *command) {
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    const char *changes =
        ask_git("git --no-optional-locks status --porcelain --untracked-files=no");
    return (struct rb_run_record){
        .id = rb_intern_taking(g_uuid_string_random()),
        .verb = rb_intern(verb),
        .started = rb_intern_taking(g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ")),
        .command = rb_intern(command),
        .rnnbench_version = rb_intern(RB_VERSION),
        .git_commit = ask_git("git rev-parse HEAD"),
        .git_date = ask_git("git log -1 --no-show-signature --format=%cI"),
        .git_dirty = changes != NULL && *changes != '\0',
        .shard_index = 1,
        .shard_count = 1,
        .machine = rb_describe_machine(),
    };
}

static char *key_of(const char *case_id, const char *file, uint32_t threads, const char *impl) {
    return g_strdup_printf("%s\n%s\n%u\n%s", case_id, file != NULL ? file : "", threads,
                           impl != NULL ? impl : "");
}

bool rb_recorder_has(const rb_recorder *recorder, const char *case_id, const char *file,
                     uint32_t threads, const char *impl) {
    g_autofree char *key = key_of(case_id, file, threads, impl);
    return g_hash_table_contains(recorder->done, key);
}

bool rb_recorder_has_case(const rb_recorder *recorder, const rb_job *job, const struct rb_case *c,
                          uint32_t threads) {
    g_autofree char *id = rb_case_id(c);
    if (job->task == RB_TASK_COMPARE)
        return rb_recorder_has(recorder, id, c->file, threads, NULL);
    for (size_t i = 0; i < job->plugins->len; i++)
        if (!rb_recorder_has(recorder, id, c->file, threads, rb_plugin_at(job->plugins, i)->label))
            return false;
    return true;
}

static bool continues(const struct rb_run_record *run, const struct rb_run_record *earlier,
                      const char *path, GError **error) {
    if (run->sweep != earlier->sweep || run->shard_index != earlier->shard_index ||
        run->shard_count != earlier->shard_count)
        return rb_bad_input(
            error,
            "cannot resume %s: its cases, implementations or flags differ. It was written by: %s",
            path, earlier->command);
    for (size_t i = 0; earlier->impls != NULL && i < MIN(run->impls->len, earlier->impls->len);
         i++) {
        const struct rb_impl_record *now = &g_array_index(run->impls, struct rb_impl_record, i);
        if (now->sha256 != g_array_index(earlier->impls, struct rb_impl_record, i).sha256)
            return rb_bad_input(error, "cannot resume %s: the plugin %s has changed since", path,
                                now->label);
    }
    return true;
}

static bool read_earlier(rb_recorder *recorder, const char *path, const struct rb_run_record *run,
                         GError **error) {
    const rb_results *results = recorder->results;
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    if (!rb_results_read(recorder->results, path, error))
        return false;
    for (size_t i = 0; i < results->runs->len; i++)
        if (!continues(run, results->runs->pdata[i], path, error))
            return false;
    for (size_t i = 0; i < results->results->len; i++) {
        const struct rb_result_record *r =
            &g_array_index(results->results, struct rb_result_record, i);
        g_hash_table_add(recorder->done, key_of(r->case_id, r->file, r->threads, r->impl));
    }
    for (size_t i = 0; i < results->comparisons->len; i++) {
        const struct rb_comparison_record *c =
            &g_array_index(results->comparisons, struct rb_comparison_record, i);
        g_hash_table_add(recorder->done, key_of(c->case_id, c->file, c->threads, NULL));
    }
    return true;
}

bool rb_recorder_open(rb_recorder *recorder, const char *path, enum rb_open_mode mode,
                      struct rb_run_record *run, GError **error) {
    recorder->results = rb_results_new();
    recorder->done = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool opened = mode != RB_OPEN_APPEND || read_earlier(recorder, path, run, error);
    if (opened && path != NULL) {
        recorder->writer = rb_writer_open(path, mode, error);
        opened = recorder->writer != NULL && rb_write_run(recorder->writer, run, error);
    }
    rb_results_add_run(recorder->results, run);
    return opened;
}

void rb_recorder_clear(rb_recorder *recorder) {
    g_clear_pointer(&recorder->results, rb_results_free);
    g_clear_pointer(&recorder->writer, rb_writer_close);
    g_clear_pointer(&recorder->done, g_hash_table_unref);
}

bool rb_recorder_add_result(rb_recorder *recorder, struct rb_result_record *result,
                            GError **error) {
    const bool written =
        recorder->writer == NULL || rb_write_result(recorder->writer, result, error);
    rb_results_add_result(recorder->results, result);
    *result = (struct rb_result_record){0};
    return written;
}

bool rb_recorder_add_comparison(rb_recorder *recorder, struct rb_comparison_record *comparison,
                                GError **error) {
    const bool written =
        recorder->writer == NULL || rb_write_comparison(recorder->writer, comparison, error);
    rb_results_add_comparison(recorder->results, comparison);
    *comparison = (struct rb_comparison_record){0};
    return written;
}
