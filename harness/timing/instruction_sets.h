/* The instruction sets that decide how fast a type can be multiplied. */
#ifndef RB_TIMING_INSTRUCTION_SETS_H
#define RB_TIMING_INSTRUCTION_SETS_H

#include <stdbool.h>
#include <stdint.h>

enum rb_instruction_set {
    RB_SSSE3 = 1 << 0,
    RB_FMA = 1 << 1,
    RB_AVX2 = 1 << 2,
    RB_AVX_VNNI = 1 << 3,
    RB_AVX512F = 1 << 4,
    RB_AVX512BW = 1 << 5,
    RB_AVX512_VNNI = 1 << 6,
    RB_AVX512_BF16 = 1 << 7,
    RB_AMX_BF16 = 1 << 8,
    RB_AMX_FP16 = 1 << 9,
    RB_AMX_INT8 = 1 << 10,
    RB_NEON = 1 << 11,
    RB_NEON_DOTPROD = 1 << 12,
    RB_NEON_I8MM = 1 << 13,
    RB_NEON_BF16 = 1 << 14,
};

/* The sets that this process may use. Linux grants AMX only on request, which `with_amx` makes. */
uint32_t rb_instruction_sets(bool with_amx);

#endif
