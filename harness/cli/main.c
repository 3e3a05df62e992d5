#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "cli/commands.h"

static const struct command {
    const char *name, *help;
    enum rb_exit (*run)(char **words, GError **error);
} commands[] = {
    {"run", "check, then time and record cases", rb_command_run},
    {"check", "check correctness only", rb_command_check},
    {"compare", "A/B two implementations or two result files", rb_command_compare},
    {"gate", "the same, as a verdict with an exit code", rb_command_gate},
    {"report", "render stored results", rb_command_report},
    {"plot", "draw stored results", rb_command_plot},
    {"cases", "print the expanded case ids", rb_command_cases},
    {"impls", "list the implementations found", rb_command_impls},
};

static void print_usage(FILE *stream) {
    fputs("Usage: rnnbench COMMAND [FLAGS] [ARGUMENTS]\n\n", stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].help);
    fputs("\nTry 'rnnbench run smoke'. 'rnnbench COMMAND --help' lists a command's flags.\n",
          stream);
}

static enum rb_exit dispatch(char **words, GError **error) {
    if (words[0] == NULL) {
        print_usage(stderr);
        return RB_EXIT_USAGE;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, words[0])) {
        print_usage(stdout);
        return RB_EXIT_OK;
    }
    if (strcmp(words[0], "--version") == 0) {
        puts("rnnbench " RB_VERSION);
        return RB_EXIT_OK;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (strcmp(words[0], commands[i].name) == 0) {
            g_autofree char *name = g_strconcat("rnnbench ", words[0], NULL);
            g_set_prgname(name);
            return commands[i].run(words, error);
        }
    }
    (void)rb_bad_input(error, "unknown command '%s'; see 'rnnbench --help'", words[0]);
    return RB_EXIT_USAGE;
}

int main(int argc G_GNUC_UNUSED, char **argv) {
    /* Text is UTF-8 and numbers have a decimal point, whatever the user's locale. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    /* A file size limit then fails a write as a full disk does. */
    (void)signal(SIGXFSZ, SIG_IGN);

    g_autoptr(GError) error = NULL;
    const enum rb_exit status = dispatch(argv + 1, &error);
    if (error == NULL && (fflush(stdout) != 0 || ferror(stdout)))
        (void)rb_system_failure(&error, "cannot write to stdout: %s", g_strerror(errno));
    if (error == NULL)
        return (int)status;
    fprintf(stderr, "rnnbench: %s\n", error->message);
    return g_error_matches(error, RB_ERROR, RB_ERROR_INPUT) ? RB_EXIT_USAGE : RB_EXIT_HARNESS;
}
