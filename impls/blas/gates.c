#include "blas/gates.h"

#include <strings.h>

static bool cpu_runs(const struct gates *gates) {
#ifdef __x86_64__
    if (gates == &gates_avx512)
        return __builtin_cpu_supports("avx512f");
    if (gates == &gates_avx2)
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
    return gates == &gates_baseline;
}

static const struct gates *const widest_first[] = {&gates_avx512, &gates_avx2, &gates_baseline,
                                                   NULL};

const struct gates *gates_choose(const char *widest) {
    bool allowed = widest == NULL;
    for (const struct gates *const *gates = widest_first; *gates; gates++) {
        allowed = allowed || strcasecmp(widest, (*gates)->instruction_set) == 0;
        if (allowed && cpu_runs(*gates))
            return *gates;
    }
    return NULL;
}

const char *const *gates_paths(const char *widest) {
    static const char *names[sizeof widest_first / sizeof widest_first[0]];
    const struct gates *const first = gates_choose(widest);
    size_t count = 0;
    for (const struct gates *const *gates = widest_first; *gates; gates++)
        if (*gates == first || (count > 0 && cpu_runs(*gates)))
            names[count++] = (*gates)->instruction_set;
    return names;
}
