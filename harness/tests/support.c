#include "tests/support.h"

#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "store/identity.h"

static char *scratch;

void enter_scratch(void) {
    scratch = g_dir_make_tmp("rnnbench-test-XXXXXX", NULL);
    cr_assert(scratch != NULL && chdir(scratch) == 0);
}

void leave_scratch(void) {
    g_autofree char *quoted = g_shell_quote(scratch);
    shell("cd / && rm -rf %s", quoted);
    g_free(scratch);
}

struct outcome shell(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *command = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    const char *bin = g_getenv("TESTED_BIN") != NULL ? g_getenv("TESTED_BIN") : RB_BUILD_DIR "/bin";
    g_autofree char *path = g_strconcat(bin, ":", g_getenv("PATH"), NULL);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "PATH", path, TRUE);
    environment = g_environ_setenv(environment, "SOURCE", RB_SOURCE_DIR, TRUE);
    environment = g_environ_setenv(environment, "BUILT", RB_BUILD_DIR, TRUE);

    const char *words[] = {"bash", "-c", command, NULL};
    char *out = NULL, *err = NULL;
    int status = 0;
    cr_assert(g_spawn_sync(NULL, (char **)words, environment, G_SPAWN_SEARCH_PATH, NULL, NULL, &out,
                           &err, &status, NULL));
    return (struct outcome){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                            rb_intern_taking(out), rb_intern_taking(err)};
}

void write_file(const char *path, const char *text) {
    cr_assert(g_file_set_contents(path, text, -1, NULL), "cannot write %s", path);
}

const char *read_file(const char *path) {
    char *text = NULL;
    cr_assert(g_file_get_contents(path, &text, NULL, NULL), "cannot read %s", path);
    return rb_intern_taking(text);
}

rb_results *read_results(const char *path) {
    rb_results *results = rb_results_new();
    g_autoptr(GError) error = NULL;
    const bool read = rb_results_read(results, path, &error);
    cr_assert(read, "%s", read ? "" : error->message);
    return results;
}

const struct rb_result_record *result_at(const rb_results *results, size_t index) {
    cr_assert_lt(index, results->results->len);
    return &g_array_index(results->results, struct rb_result_record, index);
}

const char *statuses_in(const char *path, const char *impl) {
    g_autoptr(rb_results) results = read_results(path);
    g_autoptr(GPtrArray) all = rb_oldest_first(results->results);
    g_autoptr(GPtrArray) latest = rb_latest_results(all);
    const char *text = "";
    for (size_t i = 0; i < latest->len; i++) {
        const struct rb_result_record *result = latest->pdata[i];
        struct rb_case c;
        cr_assert(rb_case_parse(result->case_id, &c, NULL));
        if (!result->corner && (impl == NULL || g_str_equal(impl, result->impl)))
            text = rb_joined(text, " ",
                             rb_intern_printf("%zu:%s%s", c.problem.hidden,
                                              rb_outcome_name(result->status),
                                              result->accepted != NULL ? "+" : ""));
    }
    return text;
}

struct outcome expect_exit(int code, struct outcome outcome) {
    cr_assert_eq(outcome.exit, code, "exit %d, not %d\n%.3000s\n%.3000s", outcome.exit, code,
                 outcome.out, outcome.err);
    return outcome;
}

void expect_text(const char *text, const char *part) {
    cr_expect_not_null(strstr(text, part), "no '%s' in:\n%.3000s", part, text);
}

void expect_no_text(const char *text, const char *part) {
    cr_expect_null(strstr(text, part), "'%s' in:\n%.3000s", part, text);
}
