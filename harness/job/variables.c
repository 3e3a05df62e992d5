/* Records digests of environment variables, and finds a changed one that matters. Most mean nothing
 * to a kernel, so one counts only if its name occurs in code that the implementation loads. */
#include "job/variables.h"

#include <string.h>

#include "base/text.h"
#include "host/command.h"

/* These belong to a login, a scheduler's job or a CI run, or only say where files lie; the files
 * themselves are compared. A secret is left out because result files get published. */
#define NO_SETTING                                                                                 \
    "^(_|(OLD)?PWD|SHLVL|SHELL|HOME|USER|LOGNAME|MAIL|HOST(NAME)?|(COLOR)?TERM.*|COLUMNS|LINES|"   \
    "DISPLAY|LANG.*|TZ|TE?MP(DIR)?|CI|LD_PRELOAD|.*PATH|.*_VISIBLE_DEVICES|OMP_NUM_THREADS|"       \
    "M(AKE.*|FLAGS)|TMUX.*|(LC|SSH|XDG|DBUS|SLURMD?|PBS|LSB|SGE|PMIX?|OMPI|GITHUB|RUNNER|ACTIONS|" \
    "CI|GITLAB|BUILD|JOB|JENKINS|GIT|CONDA|RNNBENCH)_.*)$|TOKEN|SECRET|PASS|KEY|CRED|AUTH|_URL|"   \
    "(?i:proxy)|\\W"

/* Digits of a value's digest: enough to notice a change, too few to confirm a guess at a secret. */
enum { DIGITS = 6 };

const char *rb_describe_variables(void) {
    g_autoptr(GPtrArray) no_settings = g_ptr_array_new();
    g_auto(GStrv) variables = rb_worker_environment(1, false, no_settings);
    const char *text = NULL;
    for (char **variable = variables; *variable != NULL; variable++) {
        g_autofree char *name = g_strndup(*variable, strcspn(*variable, "="));
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, *variable, -1);
        if (*name != '\0' && !g_regex_match_simple(NO_SETTING, name, G_REGEX_RAW, 0))
            text = rb_joined(text, " ", rb_intern_printf("%s:%.*s", name, DIGITS, digest));
    }
    return text;
}

/* Whether the file has the text as a C string, ending in NUL, or in a module between quotes. */
static bool has_string(GMappedFile *file, const char *text, bool is_module) {
    const char *const bytes = g_mapped_file_get_contents(file);
    const size_t size = g_mapped_file_get_length(file);
    if (size == 0 || !is_module)
        return size > 0 && memmem(bytes, size, text, strlen(text) + 1) != NULL;
    return memmem(bytes, size, rb_intern_printf("\"%s\"", text), strlen(text) + 2) != NULL ||
           memmem(bytes, size, rb_intern_printf("'%s'", text), strlen(text) + 2) != NULL;
}

/* A library may put its prefix before a name as it runs, as in ONEDNN_ and MAX_CPU_ISA. */
static bool names_variable(const char *path, const char *name) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    const bool is_module = g_str_has_suffix(path, ".py");
    const char *end = strchr(name, '_');
    return file != NULL &&
           (has_string(file, name, is_module) ||
            (end != NULL && has_string(file, end + 1, is_module) &&
             has_string(file, rb_intern_printf("%.*s_", (int)(end - name), name), is_module)));
}

static const char *named_only_in(const char *description, const char *other,
                                 const struct rb_impl_record *impl, const char *tree) {
    g_auto(GStrv) variables = g_strsplit(description, " ", -1);
    g_auto(GStrv) others = g_strsplit(other, " ", -1);
    for (char **variable = variables; *variable != NULL; variable++) {
        if (g_strv_contains((const char *const *)others, *variable))
            continue;
        const char *name = rb_intern_taking(g_strndup(*variable, strcspn(*variable, ":")));
        for (size_t i = 0; i < rb_length(impl->code); i++) {
            const char *path = rb_code_at(impl, i)->path;
            if (names_variable(rb_joined(g_path_is_absolute(path) ? NULL : tree, "/", path), name))
                return name;
        }
    }
    return NULL;
}

const char *rb_changed_variable(const char *before, const char *now,
                                const struct rb_impl_record *impl, const char *tree) {
    if (before == NULL || now == NULL)
        return NULL;
    const char *name = named_only_in(now, before, impl, tree);
    return name != NULL ? name : named_only_in(before, now, impl, tree);
}
