/* Detects the processor's instruction sets, and asks Linux for the use of AMX. */
#include "timing/instruction_sets.h"

#ifdef __x86_64__

#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { REQUEST_STATE_PERMISSION = 0x1023, TILE_DATA_STATE = 18 };

/* Reads CPUID's leaf 7, for the sets that __builtin_cpu_supports does not know in every
 * compiler. */
static uint32_t newer_sets(bool with_amx) {
    unsigned first_edx = 0, second_eax = 0, unused = 0;
    __get_cpuid_count(7, 0, &unused, &unused, &unused, &first_edx);
    __get_cpuid_count(7, 1, &second_eax, &unused, &unused, &unused);
    const uint32_t amx = (first_edx >> 22 & 1 ? RB_AMX_BF16 : 0U) |
                         (first_edx >> 25 & 1 ? RB_AMX_INT8 : 0U) |
                         (second_eax >> 21 & 1 ? RB_AMX_FP16 : 0U);
    const bool granted = with_amx && amx != 0 &&
                         syscall(SYS_arch_prctl, REQUEST_STATE_PERMISSION, TILE_DATA_STATE) == 0;
    return (second_eax >> 4 & 1 ? RB_AVX_VNNI : 0U) | (granted ? amx : 0U);
}

uint32_t rb_instruction_sets(bool with_amx) {
    return (__builtin_cpu_supports("ssse3") ? RB_SSSE3 : 0U) |
           (__builtin_cpu_supports("fma") ? RB_FMA : 0U) |
           (__builtin_cpu_supports("avx2") ? RB_AVX2 | newer_sets(with_amx) : 0U) |
           (__builtin_cpu_supports("avx512f") ? RB_AVX512F : 0U) |
           (__builtin_cpu_supports("avx512bw") ? RB_AVX512BW : 0U) |
           (__builtin_cpu_supports("avx512vnni") ? RB_AVX512_VNNI : 0U) |
           (__builtin_cpu_supports("avx512bf16") ? RB_AVX512_BF16 : 0U);
}

#elif defined(__aarch64__)

#include <sys/auxv.h>

uint32_t rb_instruction_sets(bool with_amx) {
    (void)with_amx;
    return RB_NEON | (getauxval(AT_HWCAP) & HWCAP_ASIMDDP ? RB_NEON_DOTPROD : 0U) |
           (getauxval(AT_HWCAP2) & HWCAP2_I8MM ? RB_NEON_I8MM : 0U) |
           (getauxval(AT_HWCAP2) & HWCAP2_BF16 ? RB_NEON_BF16 : 0U);
}

#else

uint32_t rb_instruction_sets(bool with_amx) {
    (void)with_amx;
    return 0;
}

#endif
