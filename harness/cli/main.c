/* The table of commands, the top-level help, and main. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "check/checks.h"
#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/help.h"

#define SIDES_HELP                                                                                 \
    "Compares candidate B with baseline A: two implementations, live, or two result files or\n"    \
    "folders. Given one result file of a live comparison, judges its raw rounds again."

#define FILTER_HELP                                                                                \
    "KEY=VALUE words keep only the cases with those values.\n"                                     \
    "They take the keys of a case line, and impl and threads."

static const struct command {
    const char *name;
    enum rb_verb verb;
    enum rb_exit (*run)(rb_settings *settings, GError **error);
    const char *summary, *arguments, *help;
    char *(*lists)(void); /* What --help shows after the flags; may be NULL. */
    const char *example;  /* The words after the command's name. */
} commands[] = {
    {"run", RB_VERB_RUN, rb_command_run_or_check, "check, then time and record cases", "CASES...",
     "Checks, then times and records every case on every implementation.\n"
     "Without --out, the results go to a new file in ./results.",
     rb_checks_help, .example = "--impl blas,onednn mode=lstm hidden=128,256 seq=25"},
    {"check", RB_VERB_CHECK, rb_command_run_or_check, "check correctness only", "[CASES...]",
     "Checks every case on every implementation. Without CASES it runs the whole battery.\n"
     "For a kernel of fixed sizes, --battery fits the battery to CASES.",
     rb_checks_help, .example = "--impl ./my.so --fail-fast"},
    {"compare", RB_VERB_COMPARE, rb_command_compare_or_gate,
     "A/B two implementations or two result files", "A B [CASES...]", SIDES_HELP, rb_comparing_help,
     .example = "blas onednn mode=gru hidden=256 seq=25"},
    {"gate", RB_VERB_GATE, rb_command_compare_or_gate, "the same, as a verdict with an exit code",
     "A B [CASES...]", SIDES_HELP, rb_comparing_help,
     .example = "old=./old.so new=./new.so smoke --markdown gate.md"},
    {"bisect", RB_VERB_BISECT, rb_command_bisect,
     "find the first commit that is slower, larger or wrong", "GOOD BAD CASES...",
     "Finds the first commit after GOOD that has what is worse at BAD. Each is built aside, and\n"
     "measured against GOOD. Like gate, it checks the corners too.",
     rb_comparing_help,
     .example = "v1.0 HEAD --build make --plugin my.so mode=lstm hidden=256 seq=25"},
    {"history", RB_VERB_HISTORY, rb_command_history,
     "measure each commit, and name the change points", "A..B CASES...",
     "Measures each commit up to B against A. It extends the file that --out names, if that "
     "exists.",
     rb_comparing_help,
     .example = "v1.0..main --build make --plugin my.so smoke --out history.jsonl"},
    {"report", RB_VERB_REPORT, rb_command_report, "render stored results",
     "FILE|FOLDER... [KEY=VALUE...]", "Renders stored results. " FILTER_HELP,
     .example = "results/ mode=gru --out report.html"},
    {"plot", RB_VERB_PLOT, rb_command_plot, "draw stored results", "FILE|FOLDER... [KEY=VALUE...]",
     "Draws stored results. " FILTER_HELP,
     .example = "results/ batch=1 --baseline blas --out plots"},
    {"cases", RB_VERB_CASES, rb_command_cases, "print the expanded case ids", "CASES...",
     "Prints case ids. CASES are .cases, .csv and .safetensors files, suites and key=value words.\n"
     "Values may be lists and ranges: 1,32  1..3  8..64+8  64..1024*2",
     rb_cases_help, .example = "mode=lstm,gru hidden=64..256+64 seq=25 --sizes"},
    {"impls", RB_VERB_IMPLS, rb_command_impls, "list the implementations found",
     "[IMPLEMENTATION...]", "Lists implementations with their versions and features.",
     .example = "blas ./my.so"},
    {"import", RB_VERB_IMPORT, rb_command_import, "write a model's RNN layers as tensor files",
     "MODEL [KEY=VALUE...]",
     "Writes a model's RNN layers, with their weights, as cases. It reads ONNX, PyTorch, Keras,\n"
     "TFLite, .npz, and the JSON of RTNeural, GuitarML and Neural Amp Modeler.\n"
     "The keys give seq and batch, and the cell of a file that holds only weights: mode, dir,\n"
     "activation, gate_activation, clip and cell_clip.\n"
     "Given a Python script and its arguments, it runs it, and keeps what each layer really got.",
     .example = "model.onnx --out layers"},
    {"exec", RB_VERB_EXEC, rb_command_exec, "run one case in the foreground, for perf or gdb",
     "IMPLEMENTATION CASE",
     "Checks one call's values and then keeps calling, in this process and with no time limit.",
     .example = "./my.so mode=lstm hidden=256 seq=25 --calls 1000"},
};

static void print_usage(FILE *stream) {
    fputs("Usage: rnnbench COMMAND [FLAGS] [ARGUMENTS]\n\n", stream);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(stream, "  %-9s %s\n", commands[i].name, commands[i].summary);
    fputs("\nTry 'rnnbench run smoke'. 'rnnbench COMMAND --help' lists a command's flags.\n",
          stream);
}

static const struct command *find_command(const char *name) {
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_strcmp0(name, commands[i].name) == 0)
            return &commands[i];
    return NULL;
}

static enum rb_exit run_command(const struct command *command, char **words, GError **error) {
    g_set_prgname(rb_intern_printf("rnnbench %s", command->name));
    g_autofree char *lists = command->lists != NULL ? command->lists() : NULL;
    g_autofree char *example =
        g_strdup_printf("Example:\n  rnnbench %s %s", command->name, command->example);
    g_autofree char *usage =
        g_strdup_printf("Usage:\n  rnnbench %s [FLAGS] %s", command->name, command->arguments);
    g_autofree char *flags = rb_flags_help(command->verb);
    g_autofree char *help =
        g_strchomp(g_strjoin("\n\n", usage, command->help, example, flags, lists, NULL));
    g_auto(rb_settings) settings = rb_default_settings(command->verb);
    if (!rb_parse_command_line(&settings, words, help, error))
        return RB_EXIT_USAGE;
    return command->run(&settings, error);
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
    const struct command *command = find_command(words[0]);
    if (command != NULL)
        return run_command(command, words, error);
    (void)rb_bad_input(error, "unknown command '%s'; see 'rnnbench --help'", words[0]);
    return RB_EXIT_USAGE;
}

static volatile sig_atomic_t reader_has_gone;

static void note_closed_pipe(int signal G_GNUC_UNUSED) {
    reader_has_gone = 1;
}

/* A result file or a worker's socket would otherwise take a closed stream's number, and get what is
 * printed. Writing to these still fails. */
static void occupy_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            (void)open("/dev/null", O_RDONLY); /* NOLINT(android-cloexec-open): for workers too. */
}

int main(int argc G_GNUC_UNUSED, char **argv) {
    occupy_closed_streams();
    /* Text is UTF-8 and numbers have a decimal point, whatever the user's locale. */
    (void)setlocale(LC_CTYPE, "C.UTF-8");
    /* A file size limit then fails a write as a full disk does. */
    (void)signal(SIGXFSZ, SIG_IGN);
    /* After `| head`, the files are still written and the exit code is still the verdict. */
    (void)sigaction(
        SIGPIPE, &(struct sigaction){.sa_handler = note_closed_pipe, .sa_flags = SA_RESTART}, NULL);

    g_autoptr(GError) error = NULL;
    const enum rb_exit status = dispatch(argv + 1, &error);
    if (error == NULL && (fflush(stdout) != 0 || ferror(stdout)) && !reader_has_gone)
        (void)rb_system_failure(&error, "cannot write to stdout: %s", g_strerror(errno));
    if (error == NULL)
        return (int)status;
    fprintf(stderr, "rnnbench: %s\n", error->message);
    if (g_error_matches(error, RB_ERROR, RB_ERROR_NO_VERDICT))
        return RB_EXIT_NO_VERDICT;
    return g_error_matches(error, RB_ERROR, RB_ERROR_INPUT) ? RB_EXIT_USAGE : RB_EXIT_HARNESS;
}
