/* rnnbench exec */
#include <signal.h>

#include "tests/support.h"

SCRATCH_SUITE(exec);

#define CASE " mode=rnn_tanh hidden=4 seq=2 "

/* The example plugin, which first does that in each call. */
static void build_plugin(const char *statement) {
    write_file("first.h", rb_intern_printf("#include <signal.h>\n#include <stdlib.h>\n"
                                           "#include <unistd.h>\n#include <math.h>\n"
                                           "#include <stdio.h>\n"
                                           "#define tanhf(x) ({ %s; tanhf(x); })\n",
                                           statement));
    expect_exit(0, shell("cc -shared -fPIC -I$SOURCE/harness/include -include first.h "
                         "$SOURCE/impls/example/example.c -o my.so -lm"));
}

Test(exec, the_plugin_runs_in_the_process_that_was_started) {
    build_plugin("printf(\"%d %s\\n\", getpid(), getenv(\"OMP_NUM_THREADS\"))");
    const char *const ways[] = {"", "--env my:LD_BIND_NOW=1"};
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        expect_exit(0, shell("echo $$ 3 >started; exec rnnbench exec ./my.so" CASE
                             "--threads 3 --calls 5 %s >log",
                             ways[i]));
        /* Six calls of eight activations. */
        cr_expect_str_eq(shell("grep -cxFf started log").out, "48\n");
        expect_text(read_file("log"), "5 further calls");
    }
}

Test(exec, a_crash_is_the_process_s_own) {
    build_plugin("raise(SIGTRAP)");
    expect_exit(128 + SIGTRAP, shell("ulimit -c 0; exec rnnbench exec ./my.so" CASE));
}

Test(exec, the_exit_code_is_the_verdict) {
    write_file("script", "wrong 20\n");
    expect_exit(0, shell("rnnbench exec" MOCK "mode=gru seq=2 hidden=21 --calls 1"));
    expect_text(expect_exit(1, shell("rnnbench exec" MOCK "mode=gru seq=2 hidden=20")).err,
                "expected");
    build_plugin("");
    expect_text(expect_exit(4, shell("rnnbench exec ./my.so mode=gru seq=2 hidden=2")).err,
                "mode=gru");
    expect_exit(2, shell("rnnbench exec naive mode=gru seq=2 hidden=2,3"));
    expect_exit(2, shell("rnnbench exec naive"));
    expect_exit(2, shell("echo >no.so; rnnbench exec ./no.so" CASE));
}
