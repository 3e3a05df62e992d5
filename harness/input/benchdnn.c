/* benchdnn batch files, v2 and v3: their words and includes. */
#include <string.h>

#include "base/error.h"
#include "base/suggest.h"
#include "input/benchdnn_log.h"
#include "input/readers.h"
#include "input/text.h"
#include "model/limits.h"

#define SPACES " \t\n\v\f"

/* Options have no scope: they flow into an included file and back out. */
struct batch {
    struct rb_benchdnn_file file;
    rb_benchdnn_options options;
    GPtrArray *folders; /* The folders of the files read so far, interned. */
    size_t includes, bytes;
};

/* A file that is being read. */
struct source {
    char *path, *text;
    const char *cursor;
    size_t line, word_line;
};

static void close_source(void *pointer) {
    struct source *source = pointer;
    g_free(source->path);
    g_free(source->text);
    g_free(source);
}

/* Takes over the path and the text. */
static void open_source(struct batch *batch, GPtrArray *stack, char *path, char *text) {
    struct source *source = g_new(struct source, 1);
    *source = (struct source){.path = path, .text = text, .cursor = text, .line = 1};
    g_ptr_array_add(stack, source);
    batch->bytes += strlen(text);
    g_autofree char *folder = g_path_get_dirname(path);
    if (!g_ptr_array_find(batch->folders, rb_intern(folder), NULL))
        g_ptr_array_add(batch->folders, (void *)rb_intern(folder));
}

/* Moves to the next word and gives its length, 0 at the end. */
static size_t find_word(struct source *source) {
    for (; *source->cursor != '\0'; source->cursor++) {
        if (*source->cursor == '#')
            source->cursor += strcspn(source->cursor, "\n") - 1;
        else if (strchr(SPACES, *source->cursor) == NULL)
            break;
        else
            source->line += *source->cursor == '\n';
    }
    return strcspn(source->cursor, SPACES);
}

/* A backslash at a word's end, or alone after it, glues the next word on. False at the end. */
static bool take_word(struct source *source, GString *word) {
    g_string_truncate(word, 0);
    size_t length = find_word(source);
    source->word_line = source->line;
    bool glued = true;
    while (length > 0 && (glued || (length == 1 && *source->cursor == '\\'))) {
        glued = source->cursor[length - 1] == '\\';
        g_string_append_len(word, source->cursor, (gssize)(length - glued));
        source->cursor += length;
        length = find_word(source);
    }
    return word->len > 0;
}

/* Searches as benchdnn does: the path as given, then beside each earlier file. */
static char *find_include(const struct batch *batch, const char *name) {
    if (g_file_test(name, G_FILE_TEST_IS_REGULAR))
        return g_strdup(name);
    for (size_t i = 0; i < batch->folders->len; i++) {
        g_autofree char *path = g_build_filename(batch->folders->pdata[i], name, NULL);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

static bool include(struct batch *batch, GPtrArray *stack, const char *name, GError **error) {
    if (stack->len > RB_MAX_INCLUDE_DEPTH)
        return rb_bad_input(error,
                            "includes nest too deep: the limit is %d; does '%s' include itself?",
                            RB_MAX_INCLUDE_DEPTH, rb_excerpt(name).text);
    if (++batch->includes > RB_MAX_INCLUDES)
        return rb_bad_input(error, "too many includes: the limit is %d", RB_MAX_INCLUDES);
    g_autofree char *path = find_include(batch, name);
    if (path == NULL)
        return rb_bad_input(error, "cannot find the batch file '%s'", rb_excerpt(name).text);
    g_autofree char *text = rb_text_read(path, error);
    if (text == NULL)
        return false;
    if (batch->bytes + strlen(text) > RB_MAX_TEXT_BYTES)
        return rb_bad_input(error, "too much included text: the limit is %d bytes",
                            RB_MAX_TEXT_BYTES);
    rb_collector_reads_file(batch->file.collector, path);
    open_source(batch, stack, g_steal_pointer(&path), g_steal_pointer(&text));
    return true;
}

static bool read_word(struct batch *batch, GPtrArray *stack, const GString *text, GError **error) {
    const char *word = text->str;
    if (text->len > RB_MAX_LINE_BYTES)
        return rb_bad_input(error, RB_LINE_TOO_LONG, RB_MAX_LINE_BYTES);
    if (g_str_has_prefix(word, "--batch="))
        return include(batch, stack, word + strlen("--batch="), error);
    return rb_benchdnn_read_word(&batch->file, &batch->options, word, error);
}

static bool read_sources(struct batch *batch, GPtrArray *stack, GError **error) {
    g_autoptr(GString) word = g_string_new(NULL);
    while (stack->len > 0) {
        struct source *source = stack->pdata[stack->len - 1];
        if (!take_word(source, word)) {
            g_ptr_array_remove_index(stack, stack->len - 1);
        } else if (!read_word(batch, stack, word, error)) {
            g_prefix_error(error, "%s:%zu: ", source->path, source->word_line);
            return false;
        }
    }
    return true;
}

bool rb_read_benchdnn(rb_collector *collector, const char *path, const char *text, GError **error) {
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    g_autoptr(GPtrArray) stack = g_ptr_array_new_with_free_func(close_source);
    struct batch batch = {.file = {.collector = collector, .path = path}, .folders = folders};
    char *words =
        rb_benchdnn_is_log(text) ? rb_benchdnn_read_log(&batch.file, text, error) : g_strdup(text);
    if (words == NULL)
        return false;
    open_source(&batch, stack, g_strdup(path), words);
    const bool ok = read_sources(&batch, stack, error);
    rb_benchdnn_note_differences(&batch.file);
    rb_benchdnn_options_reset(&batch.options);
    return ok;
}

bool rb_starts_as_benchdnn(const char *text) {
    return g_regex_match_simple("\\A(--\\w|\\w{0,40}sic\\d)", rb_text_past_comments(text), 0, 0) ||
           rb_benchdnn_is_log(text);
}
