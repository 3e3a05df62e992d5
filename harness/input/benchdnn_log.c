/* Picks benchdnn commands and oneDNN's verbose lines out of a pasted log. */
#include "input/benchdnn_log.h"

#include <string.h>

#include "base/error.h"
#include "input/benchdnn_verbose.h"
#include "model/limits.h"

#define VERBOSE "(?:onednn|dnnl|mkldnn)_verbose,"
#define RESULT "__REPRO:"
#define DESCRIPTOR "\\w{0,200}sic\\d"
#define OPTION "(?:--[a-z]|-v\\d)"

struct log {
    struct rb_benchdnn_file *file;
    GRegex *verbose, *batch_line, *names_problems, *word_of_command;
    GHashTable *seen; /* A log repeats each problem, perhaps more often than cases may come. */
    GString *batch_lines;
    bool batch_has_problems;
};

static GRegex *compiled(const char *pattern) {
    return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
}

/* Whether the text is a log. The pattern's first branch skips a batch file's comments, which
 * Docker's prefix "#7 1.234 " is not. */
bool rb_benchdnn_is_log(const char *text) {
    return g_regex_match_simple("(?<!\\S)#(?!\\d+ \\d+\\.\\d+ ).*(*SKIP)(*FAIL)|" VERBOSE "|" RESULT
                                "|(?<!\\S)run: --|/benchdnn --|(?<!\\S)benchdnn --",
                                text, G_REGEX_RAW, 0);
}

/* A command's words have no commas but in lists, and end where a shell's, a sentence's or a
 * terminal's own marks begin. */
static char *unquoted_word(const char *word) {
    GString *text =
        g_string_new_len(word, (gssize)strcspn(word, *word == '-' ? "`\033" : "`\033,;|"));
    g_string_replace(text, "\"", "", 0);
    g_string_replace(text, "'", "", 0);
    return g_string_free(text, FALSE);
}

/* From the line's first option, or the mark of a result, for as long as benchdnn's words follow. */
static GPtrArray *command_in(const struct log *log, const char *line, bool *has_descriptor) {
    GPtrArray *command = g_ptr_array_new_with_free_func(g_free);
    const char *mark = strstr(line, RESULT), *driver = strstr(line, "--rnn");
    /* benchdnn's report of times has a command among its columns. */
    const bool in_column = driver != NULL && driver > line && driver[-1] == ',';
    const char *start = mark != NULL ? mark + strlen(RESULT) : in_column ? driver : line;
    g_auto(GStrv) words = g_strsplit_set(start, " \t", -1);
    for (char **word = words; *word != NULL; word++) {
        const bool is_option = **word == '-';
        if (**word == '\0')
            continue;
        if (g_regex_match(log->word_of_command, *word, 0, NULL) &&
            (is_option || mark != NULL || command->len > 0)) {
            g_ptr_array_add(command, unquoted_word(*word));
            *has_descriptor |= !is_option;
        } else if (*has_descriptor || mark != NULL) {
            break;
        } else {
            g_ptr_array_set_size(command, 0);
        }
    }
    return command;
}

/* Each command starts from benchdnn's defaults. Those of other drivers have no RNN descriptor. */
static bool read_command(const struct log *log, const char *line, GError **error) {
    bool has_descriptor = false;
    g_autoptr(GPtrArray) command = command_in(log, line, &has_descriptor);
    if (!has_descriptor)
        return (strstr(line, RESULT " --rnn") == NULL && strstr(line, RESULT " --prop") == NULL) ||
               rb_bad_input(error, RESULT " has no descriptor; was the line cut or wrapped?");
    g_auto(rb_benchdnn_options) options = {0};
    for (size_t i = 0; i < command->len; i++)
        if (!g_str_has_prefix(command->pdata[i], "--batch=") &&
            !rb_benchdnn_read_word(log->file, &options, command->pdata[i], error))
            return false;
    return true;
}

static bool read_line(struct log *log, GString *line, GError **error) {
    g_autoptr(GMatchInfo) verbose = NULL;
    int after_prefix = 0;
    if (g_regex_match(log->verbose, line->str, 0, &verbose) &&
        g_match_info_fetch_pos(verbose, 0, NULL, &after_prefix))
        return rb_benchdnn_read_verbose(log->file, log->seen, line->str + after_prefix, error);
    if (g_regex_match(log->batch_line, line->str, 0, NULL)) {
        g_string_append(log->batch_lines, line->str);
        log->batch_has_problems |= g_regex_match(log->names_problems, line->str, 0, NULL);
        return true;
    }
    if (*line->str == '#' && !rb_benchdnn_is_log(line->str))
        return true;
    if (strstr(line->str, "sic") == NULL && strstr(line->str, RESULT) == NULL)
        return true;
    if (line->len > RB_MAX_LINE_BYTES)
        return rb_bad_input(error, RB_LINE_TOO_LONG, RB_MAX_LINE_BYTES);
    g_string_replace(line, "\\\n", "", 0);
    return read_command(log, line->str, error);
}

/* The length of a line, including the lines that a backslash continues it on. */
static size_t line_length(const char *text) {
    size_t length = strcspn(text, "\n");
    while (length > 0 && text[length - 1] == '\\' && text[length] == '\n')
        length += 1 + strcspn(text + length + 1, "\n");
    return length;
}

static bool read_lines(struct log *log, const char *text, GError **error) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (size_t number = 1; *text != '\0'; number++) {
        const char *end = text + line_length(text);
        const size_t kept_before = log->batch_lines->len;
        g_string_append_len(g_string_truncate(line, 0), text, end - text);
        if (!read_line(log, line, error)) {
            g_prefix_error(error, "%s:%zu: ", log->file->path, number);
            return false;
        }
        const bool kept = log->batch_lines->len > kept_before;
        for (; text < end; text++) {
            number += *text == '\n';
            if (*text == '\n' && !kept)
                g_string_append_c(log->batch_lines, '\n');
        }
        g_string_append_c(log->batch_lines, '\n');
        text += *text == '\n';
    }
    return true;
}

char *rb_benchdnn_read_log(struct rb_benchdnn_file *file, const char *text, GError **error) {
    g_autoptr(GRegex) verbose = compiled(VERBOSE);
    g_autoptr(GRegex) batch_line =
        compiled("\\A[ \\t]*+(?:" OPTION "|" DESCRIPTOR "[^,\\s]*+(?!,))");
    g_autoptr(GRegex) names_problems = compiled("sic\\d|--batch=");
    g_autoptr(GRegex) word_of_command = compiled("\\A(?:" OPTION "|" DESCRIPTOR ")");
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GString) batch_lines = g_string_new(NULL);
    struct log log = {file, verbose,    batch_line, names_problems, word_of_command,
                      seen, batch_lines};
    if (!read_lines(&log, text, error))
        return NULL;
    /* Options that no problem follows are some other program's. */
    return g_strdup(log.batch_has_problems ? batch_lines->str : "");
}
