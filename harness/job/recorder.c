#include "job/recorder.h"

bool rb_recorder_start(rb_recorder *recorder, const char *path, enum rb_open_mode mode,
                       struct rb_run_record *run, GError **error) {
    run->resumed = recorder->results->runs->len > 0;
    bool started = true;
    if (path != NULL) {
        recorder->writer = rb_writer_open(path, mode, error);
        started = recorder->writer != NULL && rb_write_run(recorder->writer, run, error);
    }
    rb_results_add_run(recorder->results, run);
    *run = (struct rb_run_record){0};
    return started;
}

void rb_recorder_clear(rb_recorder *recorder) {
    g_clear_pointer(&recorder->results, rb_results_free);
    g_clear_pointer(&recorder->writer, rb_writer_close);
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

bool rb_recorder_add_commit(rb_recorder *recorder, struct rb_commit_record *commit,
                            GError **error) {
    const bool written =
        recorder->writer == NULL || rb_write_commit(recorder->writer, commit, error);
    rb_results_add_commit(recorder->results, commit);
    *commit = (struct rb_commit_record){0};
    return written;
}
