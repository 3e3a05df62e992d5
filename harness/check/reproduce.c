/* Builds and quotes the shell commands that reproduce a failure. */
#include "check/reproduce.h"

#include <errno.h>
#include <string.h>

#include "check/checks.h"

void rb_append_shell_word(GString *command, const char *word) {
    const char *plain = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-./=:,+@";
    g_autofree char *quoted =
        *word != '\0' && word[strspn(word, plain)] == '\0' ? NULL : g_shell_quote(word);
    g_string_append_printf(command, "%s%s", command->len > 0 ? " " : "",
                           quoted != NULL ? quoted : word);
}

static void append_flag(GString *command, const char *flag, const char *value) {
    rb_append_shell_word(command, flag);
    rb_append_shell_word(command, value);
}

static void append_plugin(GString *command, const struct rb_plugin *plugin) {
    const bool has_own_runner = plugin->runner != NULL && plugin->cpu == NULL;
    const bool needs_label = plugin->env->len > 0 || plugin->math != NULL ||
                             plugin->declare != NULL || plugin->tolerance != NULL || has_own_runner;
    append_flag(command, "--impl",
                rb_intern_printf("%s%s", needs_label ? "x=" : "",
                                 rb_joined(plugin->source, "@",
                                           plugin->names_code_path ? plugin->code_path : NULL)));
    if (plugin->cpu != NULL)
        append_flag(command, "--emulate", plugin->cpu);
    if (has_own_runner)
        append_flag(command, "--runner", rb_intern_printf("x:%s", plugin->runner));
    for (size_t i = 0; i < plugin->env->len; i++)
        append_flag(command, "--env", rb_intern_printf("x:%s", (char *)plugin->env->pdata[i]));
    if (plugin->math != NULL)
        append_flag(command, "--math", rb_intern_printf("x:%s", plugin->math->name));
    if (plugin->declare != NULL)
        append_flag(command, "--declare", rb_intern_printf("x:%s", plugin->declare));
    if (plugin->tolerance != NULL)
        append_flag(command, "--tolerance", rb_intern_printf("x:%s", plugin->tolerance));
}

const char *rb_reproducer(const char *verb, const struct rb_check_settings *settings,
                          const struct rb_plugin *plugin, uint32_t threads, rb_check_set checks,
                          const struct rb_case *c) {
    g_autoptr(GString) command = g_string_new(NULL);
    append_flag(command, program_invocation_name, verb);
    append_plugin(command, plugin);
    const char *separator = " --checks ";
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++) {
        if (checks & rb_check_bit(check)) {
            g_string_append_printf(command, "%s%s", separator, rb_checks[check]->name);
            separator = ",";
        }
    }
    if (settings->repeated_flags != NULL)
        g_string_append_printf(command, " %s", settings->repeated_flags);
    if (g_str_equal(verb, "run") && settings->repeated_run_flags != NULL)
        g_string_append_printf(command, " %s", settings->repeated_run_flags);
    if (threads != 1)
        g_string_append_printf(command, " --threads %u", threads);
    if (c == NULL)
        return rb_intern(command->str);
    if (c->file != NULL) {
        rb_append_shell_word(command,
                             rb_intern_printf("%s%s", c->file[0] == '-' ? "./" : "", c->file));
        if (c->file_words != NULL)
            g_string_append_printf(command, " %s", c->file_words);
    } else {
        g_autofree char *id = rb_case_id(c);
        g_string_append_printf(command, " %s", id);
    }
    return rb_intern(command->str);
}

const char *rb_command_text(char *const *words) {
    g_autoptr(GString) command = g_string_new("rnnbench");
    for (; *words != NULL; words++)
        rb_append_shell_word(command, *words);
    return rb_intern(command->str);
}
