/* What OpenBLAS's kernels can do, and whether they suit the CPU. A release that does not know a CPU
 * falls back, in silence, to kernels that can be five times slower. */
#ifndef BLAS_CORES_H
#define BLAS_CORES_H

#include <stdbool.h>
#include <stddef.h>
#include <strings.h>

enum vector_level { BEFORE_AVX2, LEVEL_AVX2, LEVEL_AVX512 };

/* The OPENBLAS_CORETYPE that would use more of the CPU than `core` does, or NULL. A core that is
 * not listed is taken to be new. */
static inline const char *better_core(const char *core, enum vector_level cpu) {
    static const struct {
        const char *name;
        enum vector_level level;
    } old_cores[] = {
        {"Katmai"},
        {"Coppermine"},
        {"Northwood"},
        {"Prescott"},
        {"Banias"},
        {"Atom"},
        {"Core2"},
        {"Penryn"},
        {"Dunnington"},
        {"Nehalem"},
        {"Athlon"},
        {"Opteron"},
        {"Opteron_SSE3"},
        {"Barcelona"},
        {"Nano"},
        {"Bobcat"},
        {"Sandybridge"},
        {"Bulldozer"},
        {"Piledriver"},
        {"Steamroller"},
        {"Generic"},
        {"Excavator", LEVEL_AVX2},
        {"Haswell", LEVEL_AVX2},
        {"Zen", LEVEL_AVX2},
    };
    for (size_t i = 0; i < sizeof old_cores / sizeof *old_cores; i++)
        if (strcasecmp(core, old_cores[i].name) == 0 && old_cores[i].level < cpu)
            return cpu == LEVEL_AVX512 ? "SkylakeX" : "Haswell";
    return NULL;
}

/* Whether it multiplies small matrices without copying them first. OpenBLAS has no query for it. */
static inline bool core_has_small_kernels(const char *core) {
    return strcasecmp(core, "SkylakeX") == 0 || strcasecmp(core, "Cooperlake") == 0 ||
           strcasecmp(core, "SapphireRapids") == 0;
}

#endif
