/* Sends each argument to the reader of its format: a file, a suite or key=value words. */
#include "input/cases.h"

#include <glib.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/suggest.h"
#include "input/file_sweep.h"
#include "input/readers.h"
#include "input/tensor_file.h"
#include "input/text.h"

static const char *const suite_extensions[] = {".cases", ".csv", NULL};

GStrv rb_suite_names(void) {
    g_autofree char *folder = rb_tree_path(RB_SUITE_FOLDER);
    return rb_stems_in(folder, suite_extensions, NULL);
}

char *rb_suite_path(const char *name) {
    if (strchr(name, '/') != NULL)
        return NULL;
    g_autofree char *folder = rb_tree_path(RB_SUITE_FOLDER);
    for (const char *const *extension = suite_extensions; *extension != NULL; extension++) {
        g_autofree char *path = g_strconcat(folder, "/", name, *extension, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static const struct {
    const char *extensions, *advice;
} other_formats[] = {
    {"xlsx xlsm xlsb xls ods numbers", "is a spreadsheet; save the sheet as CSV in UTF-8"},
    {"pt pth ckpt pkl pickle", "is a saved model; make a tensor file of it with export_pytorch.py"},
    {"onnx h5 hdf5 keras pb tflite gguf params bin npy npz mat",
     "is a model or arrays in a format that is not read; give its shapes as key=value words, or "
     "its data as a .safetensors tensor file"},
    {"parquet feather arrow json yaml yml toml xml html pdf doc docx odt rtf",
     "is in a format that is not read; give the shapes as CSV or as lines of key=value words"},
    {"gz bz2 xz zst zip 7z tar tgz", "is an archive; unpack it first"},
    {"jsonl", "looks like a result file; 'rnnbench report' reads those"},
    {"so", "is a library; name a plugin with --impl"},
};

/* `extensions` are in lower case, without dots and with spaces between them. */
static bool has_extension(const char *path, const char *extensions) {
    const char *dot = strrchr(path, '.');
    if (dot == NULL)
        return false;
    g_autofree char *extension = g_ascii_strdown(dot + 1, -1);
    g_auto(GStrv) list = g_strsplit(extensions, " ", -1);
    return g_strv_contains((const char *const *)list, extension);
}

/* What to do with a file of a format that is mistaken for cases, such as .xlsx. Else NULL. */
static const char *advice_on_other_format(const char *path) {
    for (size_t i = 0; i < G_N_ELEMENTS(other_formats); i++)
        if (has_extension(path, other_formats[i].extensions))
            return other_formats[i].advice;
    return NULL;
}

#define COMMAND_LINE "command line"

static bool is_file(const char *path) {
    return g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_DIR);
}

static bool is_case_word(const char *word) {
    return word[strcspn(word, "=/")] == '=' && !is_file(word);
}

static bool add_text_file(rb_collector *collector, const char *path, rb_reader *reader,
                          GError **error) {
    const uint64_t spent_before = collector->spent;
    rb_collector_reads_file(collector, path);
    g_autofree char *text = rb_text_read(path, error);
    if (text == NULL || !reader(collector, path, text, error))
        return false;
    rb_collector_end_source(collector, path);
    return collector->spent > spent_before || rb_bad_input(error, "%s: holds no cases", path);
}

static bool is_tensor_file(const char *word) {
    return has_extension(word, "safetensors") && !is_case_word(word);
}

static bool add_tensor_file(rb_collector *collector, const char *path, const rb_sweep *sweep,
                            GError **error) {
    /* Results hold the path, and JSON could not. */
    if (!g_utf8_validate(path, -1, NULL))
        return rb_bad_input(error, "%s: its path is not UTF-8; rename it", path);
    rb_collector_reads_file(collector, path);
    g_autoptr(rb_tensor_file) file = rb_tensor_file_open(path, error);
    if (file == NULL)
        return false;
    struct rb_case c = rb_tensor_file_case(file);
    c.file_digest = rb_tensor_file_digest(file);
    if (!rb_collector_add_file_sweep(collector, &c, sweep, error)) {
        g_prefix_error(error, "%s: ", path);
        return false;
    }
    rb_collector_end_source(collector, path);
    return true;
}

/* Tables also come as .txt files and through pipes. */
static bool read_lines_or_table(rb_collector *collector, const char *path, const char *text,
                                GError **error) {
    if (rb_starts_as_case_lines(text))
        return rb_read_case_lines(collector, path, text, error);
    if (rb_has_table_header(text))
        return rb_read_csv(collector, path, text, error);
    if (rb_starts_as_benchdnn(text))
        return rb_bad_input(error, "%s: looks like a benchdnn batch file; put --benchdnn before it",
                            path);
    return rb_read_case_lines(collector, path, text, error);
}

static bool add_file(rb_collector *collector, const char *path, GError **error) {
    rb_reader *reader = has_extension(path, "csv tsv") ? rb_read_csv : read_lines_or_table;
    const char *advice = is_file(path) ? advice_on_other_format(path) : NULL;
    if (advice == NULL)
        return add_text_file(collector, path, reader, error);
    /* Files of cases may have any name, so the extension is used only to explain a failure. */
    return add_text_file(collector, path, reader, NULL) ||
           rb_bad_input(error, "%s: %s", path, advice);
}

static bool add_file_or_suite(rb_collector *collector, const char *word, GError **error) {
    g_autofree char *suite = is_file(word) ? NULL : rb_suite_path(word);
    if (suite != NULL)
        return add_file(collector, suite, error);
    if (g_file_test(word, G_FILE_TEST_IS_DIR))
        return rb_bad_input(error, "%s: is a folder; name the files in it", word);
    g_auto(GStrv) suites = rb_suite_names();
    if (is_file(word) || strpbrk(word, "/.") != NULL || suites[0] == NULL)
        return add_file(collector, word, error);
    g_autofree char *list = g_strjoinv(", ", suites);
    return rb_bad_input(
        error, "'%s' is not a file, a suite or a key=value word%s The suites are %s",
        rb_excerpt(word).text, rb_suggest(word, (const char *const *)suites).text, list);
}

static bool read_case_word(rb_sweep *sweep, const char *word, GError **error) {
    /* The shell has taken the quotes off name="two words". */
    const char *value = strchr(word, '=') + 1;
    if (g_str_has_prefix(word, "name=") && strchr(value, '=') == NULL && *value != '"' &&
        *value != '\'' && g_utf8_validate(value, -1, NULL))
        return rb_sweep_set(sweep, rb_key_at(RB_KEY_NAME), value, error);
    return rb_sweep_read(sweep, word, error);
}

static bool read_case_words(rb_sweep *sweep, const char *const *words, GError **error) {
    for (; *words != NULL; words++) {
        if (is_case_word(*words) && !read_case_word(sweep, *words, error)) {
            g_prefix_error(error, COMMAND_LINE ": ");
            return false;
        }
    }
    return true;
}

static bool add_case_line(rb_collector *collector, const rb_sweep *line, GError **error) {
    if (!rb_collector_add_sweep(collector, line, error)) {
        g_prefix_error(error, COMMAND_LINE ": ");
        return false;
    }
    rb_collector_end_source(collector, COMMAND_LINE);
    return true;
}

static bool has_tensor_file(const char *const *words) {
    while (*words != NULL && !is_tensor_file(*words))
        words++;
    return *words != NULL;
}

/* All key=value words make one line, which stands where the first of them does. If it is no case by
 * itself, it sweeps the tensor files. */
static bool add_words(rb_collector *collector, const char *const *words, GError **error) {
    g_auto(rb_sweep) line = {0};
    if (!read_case_words(&line, words, error))
        return false;
    const bool sweeps_files =
        !rb_sweep_is_empty(&line) && !rb_sweep_is_complete(&line, NULL) && has_tensor_file(words);
    bool line_is_used = sweeps_files, ok = true;
    for (; ok && *words != NULL; words++) {
        if (is_case_word(*words)) {
            ok = line_is_used || add_case_line(collector, &line, error);
            line_is_used = true;
        } else if (is_tensor_file(*words)) {
            ok = add_tensor_file(collector, *words, sweeps_files ? &line : &(rb_sweep){0}, error);
        } else {
            ok = add_file_or_suite(collector, *words, error);
            if (sweeps_files)
                rb_collector_note(collector, "%s: is not swept, as only tensor files are", *words);
        }
    }
    return ok;
}

static bool add_all(rb_collector *collector, const char *const *words,
                    const char *const *benchdnn_files, GError **error) {
    if (words != NULL && !add_words(collector, words, error))
        return false;
    for (; benchdnn_files != NULL && *benchdnn_files != NULL; benchdnn_files++)
        if (!add_text_file(collector, *benchdnn_files, rb_read_benchdnn, error))
            return false;
    return true;
}

GArray *rb_cases_load(const char *const *words, const char *const *benchdnn_files, GError **error) {
    return rb_cases_load_listing(words, benchdnn_files, NULL, error);
}

GArray *rb_cases_load_listing(const char *const *words, const char *const *benchdnn_files,
                              GPtrArray *files_read, GError **error) {
    g_autoptr(rb_collector) collector = rb_collector_new();
    if (!add_all(collector, words, benchdnn_files, error))
        return NULL;
    if (files_read != NULL)
        g_ptr_array_extend(files_read, collector->files_read, NULL, NULL);
    fputs(collector->notes->str, stderr);
    if (collector->cases->len > 0)
        return g_array_ref(collector->cases);
    (void)rb_bad_input(error, "no cases%s",
                       collector->spent > 0 ? " are left"
                                            : ": give a suite such as smoke, a file, or words such "
                                              "as mode=lstm hidden=256 seq=25");
    return NULL;
}

struct placed_case {
    struct rb_case c;
    double place; /* Its position in its group, from 0 to 1. */
};

static int by_place(const void *a, const void *b) {
    const double first = ((const struct placed_case *)a)->place;
    const double second = ((const struct placed_case *)b)->place;
    return (first > second) - (first < second);
}

void rb_cases_interleave_groups(GArray *cases) {
    g_autoptr(GArray) placed = g_array_new(FALSE, FALSE, sizeof(struct placed_case));
    for (size_t i = 0; i < cases->len; i++) {
        struct placed_case next = {g_array_index(cases, struct rb_case, i)};
        double size = 0;
        for (size_t k = 0; k < cases->len; k++) {
            const bool is_of_group = g_array_index(cases, struct rb_case, k).name == next.c.name;
            size += is_of_group;
            next.place += is_of_group && k < i;
        }
        next.place /= size;
        g_array_append_val(placed, next);
    }
    g_array_sort(placed, by_place);
    for (size_t i = 0; i < cases->len; i++)
        g_array_index(cases, struct rb_case, i) = g_array_index(placed, struct placed_case, i).c;
}
