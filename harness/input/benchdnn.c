/* benchdnn batch files, v2 and v3: options, descriptors and includes. */
#include <string.h>

#include "base/error.h"
#include "base/size.h"
#include "base/suggest.h"
#include "input/benchdnn_layouts.h"
#include "input/benchdnn_problem.h"
#include "input/readers.h"
#include "input/text.h"
#include "model/cells.h"
#include "model/limits.h"

#define SPACES " \t\n\v\f"

/* These choose how benchdnn runs a problem or lays it out, not what it computes in f32. */
static const char *const ignored_options[] = {
    "--allow-enum-tags-only",
    "--allow-unimpl",
    "--attr-deterministic",
    "--attr-scratchpad",
    "--canonical",
    "--cold-cache",
    "--cpu-isa-hints",
    "--ctx-exe",
    "--ctx-init",
    "--engine",
    "--fast-ref",
    "--fast-ref-gpu",
    "--fix-times-per-prb",
    "--flags",
    "--impl",
    "--max-ms-per-prb",
    "--mem-check",
    "--memory-kind",
    "--mode",
    "--mode-modifier",
    "--perf-template",
    "--scaling",
    "--scaling-proj",
    "--skip-impl",
    "--tag",
    "--trivial-strides",
    "--verbose",
};

/* Options have no scope: they flow into an included file and back out. */
struct batch {
    rb_collector *collector;
    GArray *lists[RB_OPTION_COUNT]; /* uint32_t; NULL is the default. */
    GPtrArray *folders;             /* Of the files so far, interned. */
    struct rb_benchdnn_layouts layouts;
    bool ignored[G_N_ELEMENTS(ignored_options)];
    bool has_training, has_attention;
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

static void reset(struct batch *batch) {
    for (size_t i = 0; i < RB_OPTION_COUNT; i++)
        g_clear_pointer(&batch->lists[i], g_array_unref);
    batch->layouts = (struct rb_benchdnn_layouts){0};
}

static bool set_list(struct batch *batch, enum rb_benchdnn_option option, const char *text,
                     GError **error) {
    g_clear_pointer(&batch->lists[option], g_array_unref);
    if (*text == '\0')
        return true;
    batch->lists[option] = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    do {
        g_autofree char *item = g_strndup(text, strcspn(text, ","));
        uint32_t value = 0;
        if (!rb_benchdnn_value_parse(option, item, &value, error))
            return false;
        g_array_append_val(batch->lists[option], value);
        text += strlen(item);
    } while (*text++ == ',');
    return true;
}

static bool refuse_option(const char *name, bool has_value, GError **error) {
    const char *known[3 + RB_OPTION_COUNT + G_N_ELEMENTS(ignored_options) + 1] = {
        "--batch", "--reset", "--rnn"};
    memcpy(known + 3, rb_benchdnn_option_names, sizeof rb_benchdnn_option_names);
    memcpy(known + 3 + RB_OPTION_COUNT, ignored_options, sizeof ignored_options);
    if (g_strv_contains(known, name))
        return rb_bad_input(error, "%s takes %s", name, has_value ? "no value" : "'=' and a value");
    return rb_bad_input(error, "unknown option '%s'%s", rb_excerpt(name).text,
                        rb_suggest(name, known).text);
}

static bool read_option(struct batch *batch, const char *word, GError **error) {
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    const char *value = strchr(word, '=');
    for (enum rb_benchdnn_option i = 0; value != NULL && i < RB_OPTION_COUNT; i++)
        if (strcmp(name, rb_benchdnn_option_names[i]) == 0)
            return set_list(batch, i, value + 1, error);
    for (size_t i = 0; i < G_N_ELEMENTS(ignored_options); i++) {
        if (strcmp(name, ignored_options[i]) == 0) {
            batch->ignored[i] = true;
            rb_benchdnn_layouts_read(&batch->layouts, name, value != NULL ? value + 1 : "");
            return true;
        }
    }
    return refuse_option(name, value != NULL, error);
}

static void pick_values(const struct batch *batch, uint64_t position, uint32_t *values) {
    for (size_t i = RB_OPTION_COUNT; i-- > 0;) {
        const GArray *list = batch->lists[i];
        values[i] = list != NULL ? g_array_index(list, uint32_t, position % list->len) : 0;
        position /= list != NULL ? list->len : 1;
    }
}

static bool expand_descriptor(struct batch *batch, const char *word, GError **error) {
    uint64_t count = 1;
    for (size_t i = 0; i < RB_OPTION_COUNT; i++)
        count = rb_product(count, batch->lists[i] != NULL ? batch->lists[i]->len : 1);
    struct rb_descriptor descriptor;
    if (!rb_descriptor_parse(word, &descriptor, error) ||
        !rb_collector_spend(batch->collector, count, error))
        return false;
    for (uint64_t position = 0; position < count; position++) {
        uint32_t values[RB_OPTION_COUNT];
        pick_values(batch, position, values);
        struct rb_case c;
        const char *reason = rb_benchdnn_case(descriptor, values, &c);
        if (reason != NULL) {
            rb_collector_leave_out(batch->collector, reason);
            continue;
        }
        if (!rb_case_validate(&c, error))
            return false;
        /* For the other cells, a layout would change the ids that stored results have. */
        if (rb_cell_kind(c.problem.mode)->attends) {
            rb_benchdnn_layouts_add(batch->collector, batch->layouts, c);
            batch->has_attention = true;
        } else {
            rb_collector_add(batch->collector, &c);
        }
        batch->has_training |= c.problem.pass == RB_TRAIN;
    }
    return true;
}

/* As benchdnn looks: the path as given, then beside each earlier file. */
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
    rb_collector_reads_file(batch->collector, path);
    open_source(batch, stack, g_steal_pointer(&path), g_steal_pointer(&text));
    return true;
}

static bool read_word(struct batch *batch, GPtrArray *stack, const GString *text, GError **error) {
    const char *word = text->str;
    if (text->len > RB_MAX_LINE_BYTES)
        return rb_bad_input(error, RB_LINE_TOO_LONG, RB_MAX_LINE_BYTES);
    if (strcmp(word, "--reset") == 0) {
        reset(batch);
        return true;
    }
    if (strcmp(word, "--rnn") == 0 || (g_str_has_prefix(word, "-v") && g_ascii_isdigit(word[2])))
        return true;
    if (g_str_has_prefix(word, "--batch="))
        return include(batch, stack, word + strlen("--batch="), error);
    return *word == '-' ? read_option(batch, word, error) : expand_descriptor(batch, word, error);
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

static void note_differences(const struct batch *batch, const char *path) {
    g_autoptr(GString) ignored = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(ignored_options); i++)
        if (batch->ignored[i])
            g_string_append_printf(ignored, " %s", ignored_options[i]);
    if (ignored->len > 0)
        rb_collector_note(batch->collector, "%s: ignored the options%s%s", path, ignored->str,
                          batch->has_attention ? "; --tag and --trivial-strides apply to AUGRU only"
                                               : "");
    if (batch->has_training)
        rb_collector_note(batch->collector,
                          "%s: FWD_D and BWD_DW run as pass=train, which is forward and backward",
                          path);
}

bool rb_read_benchdnn(rb_collector *collector, const char *path, const char *text, GError **error) {
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    g_autoptr(GPtrArray) stack = g_ptr_array_new_with_free_func(close_source);
    struct batch batch = {.collector = collector, .folders = folders};
    open_source(&batch, stack, g_strdup(path), g_strdup(text));
    const bool ok = read_sources(&batch, stack, error);
    note_differences(&batch, path);
    reset(&batch);
    return ok;
}

bool rb_starts_as_benchdnn(const char *text) {
    return g_regex_match_simple("\\A(--\\w|\\w{0,40}sic\\d)", rb_text_past_comments(text), 0, 0);
}
