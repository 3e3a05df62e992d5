/* Python plugins. They need NumPy in the interpreter of RNNBENCH_PYTHON. */
#include "tests/support.h"

SCRATCH_SUITE(python);

#define CASE " mode=rnn_tanh input=3 hidden=5 seq=4 batch=2 "
#define CHECK "rnnbench check --no-shrink --impl my.py" CASE

/* The example, with these lines at the top level and then in a class that derives from it. */
static void write_plugin(const char *top, const char *body) {
    expect_exit(0, shell("cp $SOURCE/impls/example/example.py ."));
    write_file("my.py", rb_intern_printf("import os, example\n%s\n"
                                         "class Plugin(example.Plugin):\n    %s\n",
                                         top, body));
}

static const char *after_forward(const char *statement) {
    return rb_intern_printf("def forward(self, call):\n        super().forward(call)\n        %s",
                            statement);
}

Test(python, the_example_is_short_and_passes_and_leaves_nothing_behind) {
    write_plugin("", "pass");
    expect_exit(0, shell("test $(wc -l <example.py) -lt 30"));
    expect_exit(0, shell(CHECK "--checks all"));
    cr_expect_str_eq(shell("echo *").out, "example.py my.py\n");
}

Test(python, the_released_example_passes) {
    expect_exit(0, shell("cp $SOURCE/harness/tests/frozen/ce488ab/example.py my.py && " CHECK));
}

Test(python, faults_are_found_as_in_c) {
    static const struct {
        const char *statement, *check;
    } faults[] = {
        {"call.y[-1, -1, -1] += 1e-3", "values:"}, {"call.x[0, 0, 0] = 0", "inputs:"},
        {"kept.append(bytes(100))", "leaks:"},     {"os.abort()", "signal 6"},
        {"while True: pass", "did not return"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        write_plugin("kept = []", after_forward(faults[i].statement));
        expect_text(expect_exit(1, shell(CHECK "--timeout 2")).out, faults[i].check);
    }
}

Test(python, a_plugin_declares_what_it_approximates) {
    const char *coarse = after_forward("call.y[:] += 2e-4; call.hn[:] += 2e-4");
    write_plugin("", coarse);
    expect_text(expect_exit(1, shell(CHECK "--checks values")).out, "my:activation_error=0.0002");
    write_plugin("", rb_intern_printf("activation_error = 3e-4; cell_limit = 8; "
                                      "conventions = 'fixed_point'\n    %s",
                                      coarse));
    expect_text(expect_exit(0, shell(CHECK "--checks values,activations")).out,
                "activation_error=0.0003 cell_limit=8 fixed_point");
    write_plugin("", "cell_limit = 'ten'");
    expect_text(expect_exit(2, shell(CHECK)).err, "cell_limit must be a number");
}

Test(python, a_plugin_gets_the_options_that_it_claims) {
    write_file("my.py",
               "class Plugin:\n"
               "    features = 'lstm activation_relu hard_sigmoid_6 clip cell_clip'\n"
               "    def plan(self, p):\n"
               "        return f'{p.activation} {p.gate_activation} {p.clip} {p.cell_clip}'\n"
               "    def forward(self, call): pass\n");
    expect_exit(
        4,
        shell("rnnbench check --impl my.py --out r.jsonl mode=lstm hidden=2 seq=1 activation=relu "
              "gate_activation=hard_sigmoid_6 clip=2.5 cell_clip=10"));
    expect_text(read_file("r.jsonl"), "relu hard_sigmoid_6 2.5 10.0");
}

Test(python, an_exception_shows_its_traceback) {
    write_plugin("def helper():\n    return 1 / 0", after_forward("helper()"));
    const char *shown = expect_exit(1, shell(CHECK "--out r.jsonl")).out;
    expect_text(shown, "forward failed: ZeroDivisionError");
    expect_text(shown, "my.py\", line 3, in helper");
    expect_no_text(shown, "rnnbench_host");
    expect_text(shell("rnnbench report r.jsonl").out, "in helper");
}

Test(python, a_file_that_is_no_plugin_is_bad_input) {
    static const char *const files[][2] = {
        {"import no_such_module", "No module named 'no_such_module'"},
        {"def (", "SyntaxError"},
        {"x = 1", "no class Plugin"},
        {"class Plugin: pass", "names no features"},
        {"class Plugin: features = 'lsmt'", "no feature is called 'lsmt'"},
        {"class Plugin: features = ['lstm']", "no forward hook"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        write_file("my.py", files[i][0]);
        expect_text(expect_exit(2, shell(CHECK)).err, files[i][1]);
    }
    expect_text(expect_exit(5, shell("RNNBENCH_PYTHON=./none " CHECK)).err, "RNNBENCH_PYTHON");
}

Test(python, plan_declines_and_report_declares) {
    write_plugin("", "def plan(self, p): return 'too wide' if p.hidden > 5 else None\n"
                     "    def report(self): return {'scratch_bytes': 4096, 'kernel': 'mine'}");
    expect_exit(0, shell("rnnbench run --impl my.py --checks values --budget 0.01 --out r.jsonl "
                         "mode=rnn_tanh seq=2 hidden=5,6"));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    cr_expect_str_eq(statuses_in("r.jsonl", NULL), "5:pass 6:unsupported");
    cr_expect_eq(result_at(results, 0)->memory.cache_bytes, 4096);
    cr_expect_gt(result_at(results, 0)->time.load_s, 0);
    cr_expect_str_eq(result_at(results, 1)->reason, "too wide");
}

#define NOTE(file) "print(os.getpid(), file=open('" file "', 'a'))"
#define RUN "rnnbench run --impl my.py --checks values --budget 0.01" CASE

Test(python, launches_are_fresh_forks_of_one_load) {
    write_plugin("opened = []\n" NOTE("loads"),
                 "def open(self, threads):\n        assert not opened\n"
                 "        opened.append(1)\n        " NOTE("launches"));
    expect_exit(0, shell(RUN));
    /* One fork server for the checks, one for timing, and one without huge pages for counting
     * memory. */
    cr_expect_str_eq(shell("wc -l <loads").out, "3\n");
    expect_exit(0, shell("test $(sort -u launches | grep -cvxFf loads) -ge 5"));
    expect_exit(0, shell("for pid in $(cat loads launches); do timeout 60 bash -c "
                         "\"while grep -qs '^State:.[^Z]' /proc/$pid/status; do sleep 0.1; done\" "
                         "|| exit; done"));
}

Test(python, instances_on_other_cpus_share_one_load) {
    write_plugin(NOTE("loads"), "pass");
    expect_exit(0, shell(RUN "--instances 2"));
    cr_expect_str_eq(shell("wc -l <loads").out, "3\n");
}

Test(python, a_plugin_that_starts_a_thread_as_it_loads_is_not_forked) {
    write_plugin("from concurrent.futures import ThreadPoolExecutor\n"
                 "pool = ThreadPoolExecutor(1)\npool.submit(int).result()",
                 "def forward(self, call): pool.submit(super().forward, call).result()");
    expect_exit(0, shell(RUN "--timeout 20"));
}

Test(python, a_tree_with_spaces_and_a_wrapper_script_work) {
    write_plugin("", "pass");
    write_file("wrapper", "#!/bin/sh\ndate >/dev/null\nexec \"$REAL\" \"$@\"\n");
    expect_exit(0, shell("chmod +x wrapper; mkdir 'a b:c'; "
                         "cp -r $BUILT/{bin,include,lib,libexec,share} 'a b:c'; "
                         "REAL=$RNNBENCH_PYTHON RNNBENCH_PYTHON=./wrapper 'a b:c'/bin/" CHECK));
}

Test(python, exec_becomes_the_interpreter) {
    write_plugin(NOTE("loads"), "pass");
    expect_exit(0, shell("echo $$ >started; exec rnnbench exec my.py --calls 3" CASE));
    cr_expect_str_eq(read_file("loads"), read_file("started"));
}

Test(python, a_class_may_list_paths) {
    write_file("p.py",
               "import os\n"
               "ISA = os.environ.get('ISA', 'wide')\n"
               "class Plugin:\n"
               "    features = 'rnn_tanh'\n"
               "    paths = ['wide', 'narrow ISA=narrow']\n"
               "    def forward(self, call): raise ValueError(f'{self.path} with {ISA}')\n");
    const struct outcome run =
        expect_exit(1, shell("rnnbench check --impl p.py --checks values mode=rnn_tanh hidden=2 "
                             "seq=1 --no-shrink --details"));
    expect_text(run.out, "wide with wide");
    expect_text(run.out, "narrow with narrow");
}
