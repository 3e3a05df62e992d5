/* Appends records to a result file, each as soon as it is known. */
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "store/jsonl.h"
#include "store/results.h"
#include "store/schema.h"

struct rb_writer {
    const char *path;
    int descriptor;
    off_t whole_bytes; /* Where the last whole record ends. */
};

static bool cannot_write(const char *path, GError **error) {
    return rb_system_failure(error, "cannot write %s: %s", path, g_strerror(errno));
}

static bool append(rb_writer *writer, const char *bytes, size_t size, GError **error) {
    for (size_t done = 0; done < size;) {
        const ssize_t written =
            TEMP_FAILURE_RETRY(write(writer->descriptor, bytes + done, size - done));
        if (written < 0) {
            cannot_write(writer->path, error);
            /* If this fails too, readers skip the torn line. */
            G_GNUC_UNUSED const int ignored = ftruncate(writer->descriptor, writer->whole_bytes);
            return false;
        }
        done += (size_t)written;
    }
    writer->whole_bytes += (off_t)size;
    return true;
}

/* Locks the file and cuts it back to where new records go. */
static bool claim(rb_writer *writer, enum rb_open_mode mode, GError **error) {
    struct stat status;
    if (fstat(writer->descriptor, &status) != 0)
        return cannot_write(writer->path, error);
    if (!S_ISREG(status.st_mode)) /* A pipe or a device has nothing to lose. */
        return true;
    if (flock(writer->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return rb_bad_input(error, "another run is writing %s", writer->path);
    if (mode == RB_OPEN_NEW && lseek(writer->descriptor, 0, SEEK_END) > 0)
        return rb_bad_input(error, "%s already exists; add --resume or --overwrite", writer->path);

    struct rb_jsonl_end end = {0};
    if (mode == RB_OPEN_APPEND && !rb_jsonl_read(writer->path, NULL, NULL, &end, error))
        return false;
    writer->whole_bytes = end.intact_bytes;
    if (ftruncate(writer->descriptor, writer->whole_bytes) != 0)
        return cannot_write(writer->path, error);
    return !end.lacks_newline || append(writer, "\n", 1, error);
}

rb_writer *rb_writer_open(const char *path, enum rb_open_mode mode, GError **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    const int descriptor = g_mkdir_with_parents(folder, 0777) == 0
                               ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)
                               : -1;
    if (descriptor < 0) {
        cannot_write(path, error);
        return NULL;
    }
    rb_writer *writer = g_new(rb_writer, 1);
    *writer = (rb_writer){.path = rb_intern(path), .descriptor = descriptor};
    if (claim(writer, mode, error))
        return writer;
    rb_writer_close(writer);
    return NULL;
}

void rb_writer_close(rb_writer *writer) {
    if (writer != NULL)
        close(writer->descriptor);
    g_free(writer);
}

static bool write_record(rb_writer *writer, const struct rb_mapping *mapping, const void *record,
                         GError **error) {
    g_autoptr(json_t) object = json_pack("{ss}", "type", mapping->type);
    if (mapping == &rb_run_mapping)
        json_object_set_new(object, "schema", json_integer(RB_SCHEMA));
    json_object_update_new(object, rb_to_json(mapping, record));
    /* With 15 digits, 0.03 is written as 0.03. */
    g_autofree char *text = json_dumps(object, JSON_COMPACT | JSON_REAL_PRECISION(15));
    g_autoptr(GString) line = g_string_new(text);
    g_string_append_c(line, '\n');
    return append(writer, line->str, line->len, error);
}

bool rb_write_run(rb_writer *writer, const struct rb_run_record *run, GError **error) {
    return write_record(writer, &rb_run_mapping, run, error);
}

bool rb_write_result(rb_writer *writer, const struct rb_result_record *result, GError **error) {
    return write_record(writer, &rb_result_mapping, result, error);
}

bool rb_write_comparison(rb_writer *writer, const struct rb_comparison_record *comparison,
                         GError **error) {
    return write_record(writer, &rb_comparison_mapping, comparison, error);
}

bool rb_write_causes(rb_writer *writer, const struct rb_comparison_record *comparison,
                     GError **error) {
    return write_record(writer, &rb_causes_mapping, comparison, error);
}

bool rb_write_commit(rb_writer *writer, const struct rb_commit_record *commit, GError **error) {
    return write_record(writer, &rb_commit_mapping, commit, error);
}

bool rb_write_code(rb_writer *writer, const struct rb_impl_record *impl, size_t first,
                   GError **error) {
    g_autoptr(GArray) code = g_array_remove_range(g_array_copy(impl->code), 0, (guint)first);
    return write_record(writer, &rb_code_mapping,
                        &(struct rb_impl_record){.label = impl->label, .code = code}, error);
}
