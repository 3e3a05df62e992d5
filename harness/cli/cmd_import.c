/* The import command. The formats' own libraries are Python's, so it executes the user's Python. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/words.h"
#include "cli/commands.h"
#include "host/command.h"
#include "model/sweep.h"

static bool is_script(const char *path) {
    return g_strcmp0(strrchr(path, '.'), ".py") == 0;
}

/* The Python script gets each key with one value, both spelt as in an id. */
static bool add_case_keys(GStrvBuilder *builder, char *const *words, GError **error) {
    const rb_keys allowed = rb_keys_about(RB_ABOUT_ACTIVATIONS) | RB_KEY_BIT(RB_KEY_MODE) |
                            RB_KEY_BIT(RB_KEY_DIR) | RB_KEY_BIT(RB_KEY_SEQ) |
                            RB_KEY_BIT(RB_KEY_BATCH);
    g_auto(rb_sweep) sweep = {0};
    for (; *words != NULL; words++) {
        if (strchr(*words, '=') == NULL || !g_utf8_validate(*words, -1, NULL))
            return rb_bad_input(error, "import takes one model, and then KEY=VALUE words");
        if (!rb_sweep_read(&sweep, *words, error))
            return false;
    }
    const struct rb_case c = rb_sweep_over((struct rb_case){0}, &sweep, 0);
    for (enum rb_key_index i = 0; i < RB_KEY_COUNT; i++) {
        if (sweep.values[i] == NULL)
            continue;
        if (!(allowed & RB_KEY_BIT(i)) || sweep.values[i]->len != 1)
            return rb_bad_input(error,
                                "import takes one value each for mode, dir, the activations, the "
                                "clips, seq and batch, so not this %s",
                                rb_key_name(rb_key_at(i)).text);
        g_autoptr(GString) word = g_string_new(NULL);
        rb_append_case_word(word, &c, i);
        g_strv_builder_add(builder, word->str);
    }
    return true;
}

enum rb_exit rb_command_import(rb_settings *settings, GError **error) {
    if (settings->arguments[0] == NULL || settings->out == NULL) {
        (void)rb_bad_input(error, "import needs a MODEL and --out DIR");
        return RB_EXIT_USAGE;
    }
    const char *nonlinearity = "";
    if (rb_flag_was_given(settings, "nonlinearity"))
        nonlinearity = settings->relu ? "relu" : "tanh";
    g_autofree char *script = rb_tree_path(RB_IMPORT_SCRIPT);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    rb_add_words(builder,
                 RB_WORDS(rb_python_in(environ), "-B", script, settings->out, nonlinearity));
    g_strv_builder_add(builder, settings->arguments[0]);
    if (is_script(settings->arguments[0]))
        rb_add_words(builder, (const char *const *)settings->arguments + 1);
    else if (!add_case_keys(builder, settings->arguments + 1, error))
        return RB_EXIT_USAGE;
    g_auto(GStrv) words = g_strv_builder_end(builder);
    execvp(words[0], words);
    (void)rb_system_failure(error, "cannot start %s: %s; RNNBENCH_PYTHON names the interpreter",
                            words[0], g_strerror(errno));
    return RB_EXIT_HARNESS;
}
