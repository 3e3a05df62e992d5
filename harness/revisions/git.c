/* Runs git, and keeps credentials out of its command lines and of our messages. */
#include "revisions/git.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/text.h"

GStrv rb_environment_outside_git(void) {
    static const char *const names[] = {"GIT_DIR",    "GIT_WORK_TREE",  "GIT_INDEX_FILE",
                                        "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"};
    GStrv environment = g_get_environ();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        environment = g_environ_unsetenv(environment, names[i]);
    return environment;
}

/* Closes the file. */
static GString *take_contents(int file) {
    g_autoptr(GMappedFile) mapped = g_mapped_file_new_from_fd(file, FALSE, NULL);
    close(file);
    if (mapped == NULL)
        return g_string_new(NULL);
    return g_string_new_len(g_mapped_file_get_contents(mapped),
                            (gssize)g_mapped_file_get_length(mapped));
}

const char *rb_without_credentials(const char *text) {
    g_autoptr(GRegex) user = g_regex_new("(https?://)[^/\\s]*@", G_REGEX_RAW, 0, NULL);
    return rb_intern_taking(g_regex_replace(user, text, -1, 0, "\\1", 0, NULL));
}

/* They follow any that the user has set in the same way. */
static GStrv with_settings(GStrv environment, char *const *settings) {
    const char *earlier = g_environ_getenv(environment, "GIT_CONFIG_COUNT");
    size_t count = earlier != NULL ? g_ascii_strtoull(earlier, NULL, 10) : 0;
    for (; settings != NULL && *settings != NULL; settings++, count++) {
        g_auto(GStrv) parts = g_strsplit(*settings, "\n", 2);
        environment = g_environ_setenv(environment, rb_intern_printf("GIT_CONFIG_KEY_%zu", count),
                                       parts[0], TRUE);
        environment = g_environ_setenv(environment, rb_intern_printf("GIT_CONFIG_VALUE_%zu", count),
                                       parts[1] != NULL ? parts[1] : "true", TRUE);
    }
    return g_environ_setenv(environment, "GIT_CONFIG_COUNT", rb_intern_printf("%zu", count), TRUE);
}

/* The output goes through files, since g_spawn_sync would end it at its first NUL. */
static GString *run_git(struct rb_git_extras extras, const char *folder, const char *const *words,
                        GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    rb_add_words(builder, RB_WORDS("git", "--no-optional-locks", "-C", folder));
    rb_add_words(builder, words);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    g_auto(GStrv) environment = with_settings(
        g_environ_setenv(rb_environment_outside_git(), "GIT_DEFAULT_REF_FORMAT", "files", TRUE),
        extras.settings);

    const int in = memfd_create("in", MFD_CLOEXEC);
    if (extras.input != NULL &&
        pwrite(in, extras.input->str, extras.input->len, 0) != (ssize_t)extras.input->len) {
        (void)rb_system_failure(error, "cannot write git's input: %s", g_strerror(errno));
        close(in);
        return NULL;
    }
    const int out = memfd_create("out", MFD_CLOEXEC), err = memfd_create("err", MFD_CLOEXEC);
    GPid child = 0;
    int status = 0;
    const bool started = g_spawn_async_with_fds(NULL, command, environment,
                                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                                NULL, NULL, &child, in, out, err, error);
    close(in);
    if (started)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    g_autoptr(GString) output = take_contents(out);
    g_autoptr(GString) complaint = take_contents(err);
    if (started && status != 0)
        (void)rb_bad_input(error, "git: %s",
                           rb_printable(rb_without_credentials(
                               g_strdelimit(g_strchomp(complaint->str), "\n\t", ' '))));
    return started && status == 0 ? g_steal_pointer(&output) : NULL;
}

GStrv rb_git_list(const char *folder, const char *const *words, GError **error) {
    g_autoptr(GString) output = run_git((struct rb_git_extras){0}, folder, words, error);
    if (output == NULL)
        return NULL;
    const char separator = g_strv_contains(words, "-z") ? '\0' : '\n';
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    for (char *item = output->str; item < output->str + output->len; item += strlen(item) + 1) {
        *strchrnul(item, separator) = '\0';
        g_strv_builder_add(items, item);
    }
    return g_strv_builder_end(items);
}

const char *rb_git_with(struct rb_git_extras extras, const char *folder, const char *const *words,
                        GError **error) {
    g_autoptr(GString) output = run_git(extras, folder, words, error);
    if (output == NULL)
        return NULL;
    if (g_str_has_suffix(output->str, "\n"))
        g_string_truncate(output, output->len - 1);
    return rb_intern(output->str);
}

const char *rb_git(const char *folder, const char *const *words, GError **error) {
    return rb_git_with((struct rb_git_extras){0}, folder, words, error);
}
