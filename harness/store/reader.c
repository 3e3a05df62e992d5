/* Reads result files, and folders of them, into records. */
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/paths.h"
#include "store/jsonl.h"
#include "store/results.h"
#include "store/schema.h"
#include "store/upgrade.h"

#define EXTENSION ".jsonl"

/* A run can come twice: in a file given twice, or in a copy taken while it was still going. */
struct known_run {
    const struct rb_run_record *run;
    size_t records;
};

struct reader {
    rb_results *results;
    const char *path;
    struct known_run *current;
    size_t records; /* Of the current run, in this file. */
};

/* Takes over the run. One without an id is identified by its file and its place there. */
static void enter_run(struct reader *reader, struct rb_run_record *run) {
    g_autofree char *place = g_strdup_printf("%s after %p", reader->path, (void *)reader->current);
    char *id = (char *)rb_intern(run->id != NULL ? run->id : place);
    rb_results *results = reader->results;
    reader->records = 0;
    reader->current = g_hash_table_lookup(results->known, id);
    if (reader->current != NULL) {
        rb_run_record_clear(run);
        return;
    }
    run->source = reader->path;
    rb_results_add_run(results, run);
    reader->current = g_new0(struct known_run, 1);
    reader->current->run = results->runs->pdata[results->runs->len - 1];
    g_hash_table_insert(results->known, id, reader->current);
}

/* Counts a record of the current run, and says whether this is the first sight of it. */
static bool count_record(struct reader *reader) {
    if (reader->current == NULL) /* A file that was filtered down to its results. */
        enter_run(reader, &(struct rb_run_record){0});
    if (++reader->records <= reader->current->records)
        return false;
    reader->current->records++;
    return true;
}

static bool read_run(struct reader *reader, const json_t *object, GError **error) {
    const json_int_t schema = json_integer_value(json_object_get(object, "schema"));
    if (schema < 1)
        return rb_bad_input(error, "\"schema\" must be a whole number from 1");
    if (schema > RB_SCHEMA)
        return rb_bad_input(error,
                            "schema %" JSON_INTEGER_FORMAT " is newer than this rnnbench, which "
                            "reads schema %d; upgrade rnnbench",
                            schema, RB_SCHEMA);
    struct rb_run_record run = {0};
    if (!rb_from_json(&rb_run_mapping, object, &run, error)) {
        rb_run_record_clear(&run);
        return false;
    }
    enter_run(reader, &run);
    return true;
}

/* Reads into a new last element of `records`, which is removed again on an error. */
static bool read_into(GArray *records, const struct rb_mapping *mapping, struct reader *reader,
                      const json_t *object, GError **error) {
    g_array_set_size(records, records->len + 1);
    void *record = memset(records->data + (records->len - 1) * mapping->size, 0, mapping->size);
    const bool valid = rb_from_json(mapping, object, record, error);
    if (valid && count_record(reader))
        *(const struct rb_run_record **)record = reader->current->run;
    else
        g_array_set_size(records, records->len - 1);
    return valid;
}

static bool read_code(struct reader *reader, const json_t *object, GError **error) {
    struct rb_impl_record more = {0};
    const bool valid = rb_from_json(&rb_code_mapping, object, &more, error);
    const struct rb_run_record *run = reader->current != NULL ? reader->current->run : NULL;
    for (size_t i = 0; valid && run != NULL && i < rb_length(run->impls); i++)
        for (size_t k = 0; rb_impl_at(run, i)->label == more.label && k < rb_length(more.code); k++)
            rb_impl_add_code(rb_impl_at(run, i), *rb_code_at(&more, k));
    rb_impl_record_clear(&more);
    return valid;
}

static void swap_causes(struct rb_causes *a, struct rb_causes *b) {
    const struct rb_causes first = *a;
    *a = *b;
    *b = first;
}

/* Reads the causes of a slow-down, which belong to the file's latest comparison of that case. */
static bool read_causes(const struct reader *reader, const json_t *object, GError **error) {
    struct rb_comparison_record found = {0};
    const bool valid = rb_from_json(&rb_causes_mapping, object, &found, error);
    const GArray *comparisons = reader->results->comparisons;
    for (size_t i = valid ? comparisons->len : 0; i-- > 0;) {
        struct rb_comparison_record *c =
            &g_array_index(comparisons, struct rb_comparison_record, i);
        if (c->run->source == reader->path && c->case_id == found.case_id &&
            c->file_digest == found.file_digest && c->threads == found.threads) {
            swap_causes(&c->causes, &found.causes);
            swap_causes(&c->setup_causes, &found.setup_causes);
            break;
        }
    }
    rb_comparison_record_clear(&found);
    return valid;
}

static bool read_record(const json_t *object, void *reader, GError **error) {
    const char *type = json_string_value(json_object_get(object, "type"));
    if (type == NULL)
        return rb_bad_input(error, "not a record of a result file: \"type\" is missing");
    if (strcmp(type, rb_run_mapping.type) == 0)
        return read_run(reader, object, error);
    if (strcmp(type, rb_code_mapping.type) == 0)
        return read_code(reader, object, error);
    if (strcmp(type, rb_causes_mapping.type) == 0)
        return read_causes(reader, object, error);
    const rb_results *results = ((struct reader *)reader)->results;
    if (strcmp(type, rb_result_mapping.type) == 0)
        return read_into(results->results, &rb_result_mapping, reader, object, error);
    if (strcmp(type, rb_comparison_mapping.type) == 0)
        return read_into(results->comparisons, &rb_comparison_mapping, reader, object, error);
    if (strcmp(type, rb_commit_mapping.type) == 0)
        return read_into(results->commits, &rb_commit_mapping, reader, object, error);
    return true;
}

static bool read_file(rb_results *results, const char *path, GError **error) {
    struct reader reader = {.results = results, .path = rb_intern(path)};
    struct rb_jsonl_end end;
    if (!rb_jsonl_read(path, read_record, &reader, &end, error))
        return false;
    if (end.torn_line > 0)
        fprintf(stderr, "rnnbench: warning: %s:%zu: skipped a torn last line\n", path,
                end.torn_line);
    rb_upgrade_results(results);
    return true;
}

bool rb_results_read(rb_results *results, const char *path, GError **error) {
    if (!g_file_test(path, G_FILE_TEST_IS_DIR))
        return read_file(results, path, error);

    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) stems = rb_stems_in(path, (const char *[]){EXTENSION, NULL}, &cause);
    if (cause != NULL)
        return rb_bad_input(error, "%s", cause->message);
    for (char **stem = stems; *stem != NULL; stem++) {
        g_autofree char *name = g_strconcat(*stem, EXTENSION, NULL);
        g_autofree char *file = g_build_filename(path, name, NULL);
        if (!read_file(results, file, error))
            return false;
    }
    return true;
}

rb_results *rb_results_read_all(char *const *paths, GError **error) {
    if (*paths == NULL) {
        (void)rb_bad_input(error, "name at least one result file, or a folder of them");
        return NULL;
    }
    g_autoptr(rb_results) results = rb_results_new();
    for (; *paths != NULL; paths++) {
        if (!rb_results_read(results, *paths, error))
            return NULL;
    }
    return g_steal_pointer(&results);
}
