/* The formats' own libraries are Python's, so this process becomes the user's interpreter. */
#include <errno.h>
#include <unistd.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/words.h"
#include "cli/commands.h"
#include "host/command.h"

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
    rb_add_words(builder, (const char *const *)settings->arguments);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    execvp(words[0], words);
    (void)rb_system_failure(error, "cannot start %s: %s; RNNBENCH_PYTHON names the interpreter",
                            words[0], g_strerror(errno));
    return RB_EXIT_HARNESS;
}
