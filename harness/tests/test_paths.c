/* A plugin's code paths, the kernels that it reports, and runners. tests/emulated/ has QEMU. */
#include "base/text.h"
#include "store/code.h"
#include "tests/support.h"

SCRATCH_SUITE(paths);

#define PLUGIN "$BUILT/tests/paths.so"
#define CASE " mode=rnn_tanh hidden=3 seq=2 "
#define CHECK "rnnbench check --checks values" CASE

static struct outcome reproduce(struct outcome report) {
    const char *command = strstr(report.out, "rnnbench check ");
    cr_assert_not_null(command, "%s", report.out);
    return shell("%.*s", (int)strcspn(command, "\n"), command);
}

/* "p=wide kernel; p@narrow=narrow kernel" */
static const char *kernels_in(const char *path) {
    g_autoptr(rb_results) results = read_results(path);
    const char *text = "";
    for (size_t i = 0; i < results->results->len; i++)
        text = rb_joined(
            text, "; ", rb_joined(result_at(results, i)->impl, "=", result_at(results, i)->kernel));
    return text;
}

Test(paths, check_runs_each_and_stores_its_kernel) {
    const struct outcome run = expect_exit(0, shell(CHECK "--impl p=" PLUGIN " --out r.jsonl"));
    expect_text(run.out, "PASS: 1 passed");
    expect_text(run.out, "On the other paths: 2 passed");
    expect_text(run.out, "scalar kernel");
    expect_no_text(run.out, "same kernel");
    cr_expect_str_eq(kernels_in("r.jsonl"),
                     "p=wide kernel; p@narrow=narrow kernel; p@scalar=scalar kernel");
    expect_text(expect_exit(0, shell("rnnbench impls " PLUGIN)).out, "wide narrow scalar");
}

Test(paths, a_failure_names_its_path_and_its_command_runs_it) {
    const struct outcome run =
        expect_exit(1, shell(CHECK "--impl p=" PLUGIN " --env p:WRONG_ON=scalar"));
    expect_text(run.out, "p@scalar");
    expect_text(expect_exit(1, reproduce(run)).out, "0 passed, 1 failed");
    expect_text(
        expect_exit(0, shell("WRONG_ON=scalar " CHECK "--impl " PLUGIN " --paths usual")).out,
        "--paths usual");
    expect_exit(0, shell("WRONG_ON=scalar " CHECK "--impl " PLUGIN "@narrow"));
}

Test(paths, the_battery_and_a_gate_give_the_others_the_corners) {
    const char *const commands[] = {"check --impl " PLUGIN " --checks values",
                                    "gate a=" PLUGIN " b=" PLUGIN CASE};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const struct outcome run =
            shell("WRONG_ON=narrow rnnbench %s --fail-fast --no-shrink", commands[i]);
        expect_text(expect_exit(1, run).out, "paths.so@narrow");
    }
}

Test(paths, one_that_declines_every_corner_gets_those_that_a_gate_fits) {
    const struct outcome run = shell("ONLY_HIDDEN=77 WRONG_ON=narrow rnnbench gate a=" PLUGIN
                                     " b=" PLUGIN " mode=rnn_tanh hidden=77 seq=1 --fail-fast");
    expect_text(expect_exit(1, run).out, "paths.so@narrow");
}

Test(paths, a_path_s_variables_are_its_alone) {
    const char *list = "PATHS='wide,narrow KERNEL=k WRONG=1,scalar' ";
    expect_exit(1, shell("%s" CHECK "--impl p=" PLUGIN " --out r.jsonl", list));
    cr_expect_str_eq(kernels_in("r.jsonl"),
                     "p=wide kernel; p@narrow=k kernel; p@scalar=scalar kernel");
    expect_exit(1, shell("%s rnnbench exec " PLUGIN "@narrow --calls 1" CASE, list));
    expect_exit(0, shell("%s rnnbench exec " PLUGIN " --calls 1" CASE, list));
}

Test(paths, a_named_one_is_timed) {
    expect_exit(0,
                shell("rnnbench run --impl " PLUGIN "@scalar,x=" PLUGIN "@narrow --checks values "
                      "--budget 0.02 --out r.jsonl" CASE));
    cr_expect_str_eq(kernels_in("r.jsonl"), "paths@scalar=scalar kernel; x=narrow kernel");
}

Test(paths, a_named_one_is_that_of_both_revisions) {
    expect_exit(0, shell("cp " PLUGIN " kernel && git init -q && git add . && "
                         "git -c user.name=t -c user.email=t@example.invalid commit -qm first"));
    const struct outcome gate = expect_exit(
        1, shell("WRONG_ON=scalar RNNBENCH_CACHE=$PWD/.git/builds rnnbench gate --base HEAD "
                 "--build 'cp kernel p.so' --plugin p.so@scalar --checks values --no-shrink" CASE));
    expect_text(gate.out, "--impl ./p.so@scalar");
}

Test(paths, the_same_kernel_under_two_names_is_pointed_out) {
    expect_text(expect_exit(0, shell("KERNEL=one " CHECK "--impl p=" PLUGIN)).out,
                "p@narrow, p@scalar reported the same kernel as p");
    expect_text(expect_exit(0, shell(CHECK "--impl avx2=naive,sse2=naive --env sse2:TYPO=1")).out,
                "sse2 reported the same kernel as avx2");
}

Test(paths, a_bad_name_or_list_is_refused) {
    expect_text(expect_exit(2, shell(CHECK "--impl " PLUGIN "@sse")).err,
                "no path 'sse' on this CPU; it lists wide, narrow, scalar");
    expect_text(expect_exit(2, shell(CHECK "--impl naive@sse")).err, "it lists none");
    expect_text(expect_exit(2, shell("PATHS=a,b,a " CHECK "--impl " PLUGIN)).err, "twice");
    static const char *const lists[] = {"a,,b", "'a b'", "a/b", "$'a\\nb'"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        expect_text(expect_exit(2, shell("PATHS=%s " CHECK "--impl " PLUGIN, lists[i])).err,
                    "is not a name");
}

Test(paths, an_at_sign_in_a_file_s_name_is_no_path) {
    expect_exit(0, shell("mkdir job@2 && cp " PLUGIN " job@2/p@1.so && " CHECK
                         "--impl job@2/p@1.so,job@2/p@1.so@narrow"));
}

Test(paths, a_known_failure_of_a_label_covers_its_paths) {
    write_file("known", "impl=p" CASE "\n");
    expect_exit(0, shell("WRONG=1 " CHECK "--impl p=" PLUGIN " --known known"));
    write_file("known", "impl=p@narrow" CASE "\n");
    expect_exit(0, shell("WRONG_ON=narrow " CHECK "--impl p=" PLUGIN " --known known"));
    expect_exit(1, shell("WRONG_ON=scalar " CHECK "--impl p=" PLUGIN " --known known"));
}

Test(paths, a_run_that_lacks_one_is_incomplete_until_resumed) {
    const char *command = "WRONG_ON=scalar " CHECK "--impl p=" PLUGIN " --out r.jsonl";
    expect_exit(0, shell("%s; sed -i '$d' r.jsonl", command));
    expect_text(shell("rnnbench report r.jsonl").out, "INCOMPLETE");
    expect_exit(1, shell("%s --resume", command));
    expect_text(kernels_in("r.jsonl"), "p@narrow=narrow kernel; p@scalar=scalar kernel");
}

Test(paths, a_runner_wraps_the_worker_and_is_in_the_reproducer) {
    const struct outcome run = expect_exit(
        1, shell(CHECK "--impl p=" PLUGIN " --runner 'p:env WRONG_ON=wide' --out r.jsonl"));
    expect_exit(1, reproduce(run));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    cr_expect_str_eq(rb_impl_of(results->runs->pdata[0], rb_intern("p"))->runner,
                     "env WRONG_ON=wide");
    expect_text(expect_exit(1, shell("rnnbench gate a=" PLUGIN " b=" PLUGIN CASE
                                     "--checks values --fail-fast --runner 'b:env WRONG=1'"))
                    .out,
                "b-on-runner");
}

Test(paths, what_is_emulated_is_never_timed) {
    static const char *const commands[] = {
        "run --impl naive --emulate nehalem", "run --impl naive --runner naive:env",
        "compare naive blas --emulate nehalem", "exec naive --runner naive:env"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        expect_text(expect_exit(2, shell("rnnbench %s" CASE, commands[i])).err, "never timed");
    expect_text(expect_exit(2, shell(CHECK "--emulate haswell")).err, "there are nehalem");
    expect_text(expect_exit(2, shell(CHECK "--impl naive --runner typo:env")).err, "LABEL:COMMAND");
}

Test(paths, a_runner_s_own_failure_is_not_the_plugin_s) {
    expect_text(expect_exit(2, shell(CHECK "--impl naive --runner naive:no-such-program")).err,
                "no program");
    expect_text(expect_exit(5, shell(CHECK "--impl naive --runner naive:false")).err,
                "the runner `false` ended with exit code 1");
    /* It lets the worker's greeting through, and then aborts. */
    write_file("aborts", "ulimit -c 0; \"$1\" 2>/dev/null; kill -ABRT $$\n");
    expect_text(expect_exit(5, shell(CHECK "--impl naive --runner 'naive:sh aborts'")).err,
                "may be the runner's own fault");
}

Test(paths, another_build_s_worker_is_refused) {
    write_file("other", "printf '....rnnbench worker: 32-bit, protocol 7\\0' >&3; sleep 60\n");
    expect_text(expect_exit(5, shell(CHECK "--impl naive --runner 'naive:sh other'")).err,
                "is of another build (32-bit, protocol 7)");
    expect_exit(0,
                shell("cp " PLUGIN " p.so && printf '\\1' | dd of=p.so bs=1 seek=4 conv=notrunc"));
    expect_text(expect_exit(2, shell(CHECK "--impl ./p.so")).err, "is 32-bit code");
}
