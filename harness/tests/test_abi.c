/* The check of the calling convention, on x86-64. tests/emulated/ has the other architectures. */
#include "tests/support.h"

SCRATCH_SUITE(abi);

#ifdef __x86_64__

static struct outcome check(const char *variables) {
    return shell("%s rnnbench check --impl $BUILT/tests/assembly.so --checks values,abi "
                 "--no-shrink mode=gru hidden=2 seq=1",
                 variables);
}

Test(abi, each_breach_is_named) {
    static const char *const breaches[][2] = {
        {"ENDING=rbx", "abi: forward broke the calling convention: it did not restore rbx"},
        {"ENDING=rbp", "restore rbp"},
        {"ENDING=r12", "restore r12"},
        {"ENDING=r13", "restore r13"},
        {"ENDING=r14", "restore r14"},
        {"ENDING=r15", "restore r15"},
        {"ENDING=low_half", "restore rbx"},
        {"ENDING=swapped", "restore r12, r15"},
        {"ENDING=sp", "restore the stack pointer"},
        {"ENDING=stack", "abi: forward wrote above its own stack frame"},
        {"ENDING=direction", "abi: forward left the direction flag set"},
        {"ENDING=mmx", "abi: forward left x87 or MMX registers in use"},
        {"ENDING=precision", "abi: forward did not restore the precision"},
        {"ENDING=r12 HOOK=weights", "abi: weights broke"},
        {"ENDING=r12 HOOK=close", "abi: close broke"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(breaches); i++) {
        const struct outcome run = expect_exit(1, check(breaches[i][0]));
        expect_text(run.out, breaches[i][1]);
        expect_no_text(run.out, "values:");
    }
}

Test(abi, what_it_allows_passes) {
    expect_no_text(expect_exit(0, check("ENDING=allowed")).out, "vzeroupper");
}

Test(abi, a_missing_vzeroupper_is_a_warning) {
    if (!__builtin_cpu_supports("avx"))
        cr_skip_test("this CPU has no AVX");
    expect_text(expect_exit(0, check("ENDING=upper")).out, "vzeroupper");
    expect_no_text(expect_exit(0, check("ENDING=zeroed_upper")).out, "vzeroupper");
}

#endif
