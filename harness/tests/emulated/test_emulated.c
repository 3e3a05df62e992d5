/* Checks under QEMU: faults that only another CPU shows, their honest twins, and what is missing.
 * They need an x86-64 machine with FMA. */
#include "base/text.h"
#include "store/code.h"
#include "tests/support.h"

SCRATCH_SUITE(emulated);

#define PLUGINS "$BUILT/tests/emulated/"
#define CASE " mode=rnn_tanh input=12 hidden=20 seq=2 batch=2"
#define ODD_CASE " mode=rnn_tanh input=9 hidden=11 seq=2 batch=2"

/* An empty `cpus` is this machine's. */
static struct outcome check(const char *plugin, const char *variable, const char *cpus,
                            const char *rest) {
    return shell("rnnbench check --impl k=" PLUGINS "%s.so --env k:%s %s%s --no-shrink %s", plugin,
                 variable, *cpus != '\0' ? "--emulate " : "", cpus, rest);
}

/* The first command that the report gives. */
static struct outcome reproduce(struct outcome report) {
    const char *command = strstr(report.out, "rnnbench check ");
    cr_assert_not_null(command, "%s", report.out);
    return shell("%.*s", (int)strcspn(command, "\n"), command);
}

Test(emulated, each_fault_passes_on_one_cpu_and_fails_on_another) {
    static const struct {
        const char *plugin, *fault, *hidden_on, *shown_on, *words, *message;
    } faults[] = {
        {"vector-x86_64", "wrong_fallback", "", "nehalem", ODD_CASE, "values:"},
        {"vector-x86_64", "fma_behind_avx", "", "sandybridge", CASE, "Illegal instruction"},
        {"vector-x86_64", "unmasked_load", "", "sandybridge", CASE, "bounds:"},
        {"for_haswell", "none", "", "nehalem", CASE, "Illegal instruction"},
        {"vector-aarch64", "no_test_for_sve", "sve128", "neon", CASE, "Illegal instruction"},
        {"vector-aarch64", "assumes_128_bits", "sve128", "sve256", CASE, "values:"},
        {"vector-aarch64", "unpredicated_load", "sve128", "sve512", CASE, "bounds:"},
        {"vector-riscv64", "assumes_128_bits", "rvv128", "rvv256", CASE, "values:"},
        {"vector-riscv64", "tail_agnostic", "rvv128", "rvv256", CASE, "values:"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        const char *variable = rb_joined("KERNEL", "=", faults[i].fault);
        const char *rest = rb_joined(g_str_equal(faults[i].message, "bounds:") ? "--checks bounds"
                                                                               : "--checks values",
                                     "", faults[i].words);
        expect_exit(0, check(faults[i].plugin, variable, faults[i].hidden_on, rest));
        const struct outcome failed =
            expect_exit(1, check(faults[i].plugin, variable, faults[i].shown_on, rest));
        expect_text(failed.out, faults[i].message);
        expect_text(failed.out, rb_joined("k", "-on-", faults[i].shown_on));
        expect_no_text(failed.err, "qemu");
        expect_text(expect_exit(1, reproduce(failed)).out, faults[i].message);
    }
}

Test(emulated, their_honest_twins_pass_every_check_on_every_cpu) {
    const struct outcome run = expect_exit(
        0, shell("rnnbench check --out r.jsonl --impl x=" PLUGINS "vector-x86_64.so,a=" PLUGINS
                 "vector-aarch64.so,r=" PLUGINS "vector-riscv64.so --emulate "
                 "nehalem,sandybridge,neon,sve128,sve256,sve512,rvv128,rvv256" ODD_CASE));
    expect_text(run.out, "PASS: 8 passed");
    /* QEMU's masked loads read too far, which only the AVX kernel meets. */
    expect_text(run.out, "bounds: the emulator reads too far");
    expect_text(run.out, "(x-on-sandybridge,");
    g_autoptr(rb_results) results = read_results("r.jsonl");
    const struct rb_impl_record *impl =
        rb_impl_of(results->runs->pdata[0], rb_intern("a-on-sve512"));
    cr_expect_str_eq(impl->cpu, "sve512");
    expect_text(impl->runner, "qemu-aarch64");
}

Test(emulated, naive_is_right_on_aarch64_and_riscv64) {
    write_file("n.cases", "mode=lstm layers=2 dir=bi hidden=3 seq=2 batch=2 pass=train\n"
                          "mode=gru hidden=3 seq=2 dtype=bf16,int8\n");
    expect_text(expect_exit(0, shell("rnnbench check n.cases --emulate neon,rvv128 --skip-checks "
                                     "threads,leaks,contexts --impl " PLUGINS
                                     "naive-aarch64.so," PLUGINS "naive-riscv64.so"))
                    .out,
                "PASS: 6 passed");
}

Test(emulated, fpmode_watches_a_plugin_s_threads) {
    static const char *const cpus[][2] = {
        {"vector-x86_64", "nehalem"}, {"vector-aarch64", "neon"}, {"vector-riscv64", "rvv128"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++)
        expect_text(expect_exit(1, check(cpus[i][0], "KERNEL=mode_of_a_thread", cpus[i][1],
                                         "--checks fpmode" CASE))
                        .out,
                    "in the plugin's threads");
}

Test(emulated, abi_names_the_register) {
    static const char *const breaches[][4] = {
        {"assembly-aarch64", "neon", "x19", "restore x19"},
        {"assembly-aarch64", "neon", "x28", "restore x28"},
        {"assembly-aarch64", "neon", "x29", "restore x29"},
        {"assembly-aarch64", "neon", "d8", "restore d8"},
        {"assembly-aarch64", "sve256", "d15", "restore d15"},
        {"assembly-aarch64", "neon", "sp", "restore the stack pointer"},
        {"assembly-aarch64", "neon", "stack", "above its own stack frame"},
        {"assembly-riscv64", "rvv128", "s11", "restore s11"},
        {"assembly-riscv64", "rvv128", "fs0", "restore fs0"},
    };
    const char *rest = "--checks values,abi mode=gru hidden=2 seq=1";
    for (size_t i = 0; i < G_N_ELEMENTS(breaches); i++) {
        const char *const *row = breaches[i];
        expect_text(
            expect_exit(1, check(row[0], rb_joined("ENDING", "=", row[2]), row[1], rest)).out,
            row[3]);
    }
    expect_exit(0, check("assembly-aarch64", "ENDING=allowed", "neon,sve256", rest));
    expect_exit(0, check("assembly-riscv64", "ENDING=allowed", "rvv128", rest));
}

#define GATE                                                                                       \
    "rnnbench gate a=" PLUGINS "vector-x86_64.so b=" PLUGINS "vector-x86_64.so --checks values "   \
    "--fail-fast --no-shrink" CASE

Test(emulated, a_gate_checks_its_candidate_on_other_cpus) {
    expect_text(expect_exit(1, shell(GATE " --env b:KERNEL=wrong_fallback --emulate nehalem")).out,
                "b-on-nehalem");
    const struct outcome cross = expect_exit(
        1, shell(GATE " --env b:KERNEL=assumes_128_bits --emulate sve256 --cross-plugin " PLUGINS
                      "vector-aarch64.so"));
    expect_text(cross.out, "vector-aarch64-on-sve256");
    expect_exit(1, reproduce(cross));
    expect_text(expect_exit(2, shell(GATE " --emulate neon")).err, "--cross-plugin");
    expect_text(expect_exit(2, shell(GATE " --cross-plugin " PLUGINS "vector-aarch64.so")).err,
                "needs --emulate");
}

Test(emulated, a_gate_in_a_repository_builds_the_cross_plugin_too) {
    write_file("build.sh",
               "for arch in x86_64 aarch64; do\n"
               "$arch-linux-gnu-gcc -shared -fPIC -I$BUILT/include k.c -o $arch.so -lm\n"
               "done\n");
    expect_exit(0, shell("cp $SOURCE/harness/tests/emulated/vector_kernels.c k.c && "
                         "git init -q && git add . && "
                         "git -c user.name=t -c user.email=t@example.invalid commit -qm honest && "
                         "sed -i 's/? 4 : svcntw()/? 4 : 4/' k.c"));
    const struct outcome gate = expect_exit(
        1, shell("RNNBENCH_CACHE=$PWD/.git/builds rnnbench gate --base HEAD --build 'sh build.sh' "
                 "--plugin x86_64.so --cross-plugin aarch64.so --emulate sve256 --checks values "
                 "--fail-fast --no-shrink" CASE));
    expect_text(gate.out, "--impl ./aarch64.so --emulate sve256");
    expect_no_text(gate.err, "preloaded");
}

#define ON_NEON " check --impl " PLUGINS "vector-aarch64.so --emulate neon --checks values" CASE

Test(emulated, what_is_missing_is_named_with_its_remedy) {
    expect_text(expect_exit(2, shell("rnnbench run --impl " PLUGINS "vector-aarch64.so" CASE)).err,
                "--emulate neon,sve128");
    expect_text(expect_exit(5, shell("PATH=/nowhere $BUILT/bin/rnnbench" ON_NEON)).err,
                "apt-get install qemu-user");
    if (!g_file_test("/lib/ld-linux-aarch64.so.1", G_FILE_TEST_EXISTS))
        expect_text(expect_exit(5, shell("QEMU_LD_PREFIX=$PWD rnnbench" ON_NEON)).err,
                    "apt-get install libc6-arm64-cross");
    expect_exit(0,
                shell("touch e.c && aarch64-linux-gnu-gcc -shared e.c -o libgone.so && "
                      "aarch64-linux-gnu-gcc -shared e.c -Wl,--no-as-needed -L. -lgone -o p.so"));
    expect_text(expect_exit(2, shell("rnnbench check --impl ./p.so --emulate neon")).err,
                "It needs libgone.so for aarch64");
}

Test(emulated, the_readme_s_recipe_works) {
    expect_exit(0, shell("mkdir -p build/{bin,libexec} && cp $BUILT/bin/rnnbench build/bin && "
                         "cp -r $BUILT/share build && ln -s $SOURCE/{harness,impls} ."));
    expect_text(expect_exit(5, shell("build/bin/rnnbench" ON_NEON)).err,
                "make setup worker CC=aarch64-linux-gnu-gcc");
    /* The build has run its first command. */
    expect_text(
        expect_exit(0, shell("cp -r $BUILT/libexec build && "
                             "grep -A2 '^make setup worker' $SOURCE/README.md | sed 1d | bash -e"))
            .out,
        "PASS");
}
