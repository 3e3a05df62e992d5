/* The instruction sets that oneDNN can be held to. It takes the limit from the environment, once.
 */
#include "onednn/paths.h"

#include "onednn/compat.h"

#include <dnnl_debug.h>
#include <string.h>

#ifdef __x86_64__

/* Widest first, in oneDNN's own names. */
static const struct {
    dnnl_cpu_isa_t instructions;
    const char *entry;
} narrower_paths[] = {
    {dnnl_cpu_isa_avx512_core_amx, "avx512_core_amx ONEDNN_MAX_CPU_ISA=AVX512_CORE_AMX"},
    {dnnl_cpu_isa_avx512_core_bf16, "avx512_core_bf16 ONEDNN_MAX_CPU_ISA=AVX512_CORE_BF16"},
    {dnnl_cpu_isa_avx512_core_vnni, "avx512_core_vnni ONEDNN_MAX_CPU_ISA=AVX512_CORE_VNNI"},
    {dnnl_cpu_isa_avx512_core, "avx512_core ONEDNN_MAX_CPU_ISA=AVX512_CORE"},
    {dnnl_cpu_isa_avx2_vnni, "avx2_vnni ONEDNN_MAX_CPU_ISA=AVX2_VNNI"},
    {dnnl_cpu_isa_avx2, "avx2 ONEDNN_MAX_CPU_ISA=AVX2"},
    {dnnl_cpu_isa_avx, "avx ONEDNN_MAX_CPU_ISA=AVX"},
    {dnnl_cpu_isa_sse41, "sse41 ONEDNN_MAX_CPU_ISA=SSE41"},
};
enum { NARROWER_PATHS = sizeof narrower_paths / sizeof *narrower_paths };

const char *instruction_set_in_use(void) {
    const char *name = dnnl_cpu_isa2str(dnnl_get_effective_cpu_isa());
    const size_t prefix = strlen("cpu_isa_");
    return strncmp(name, "cpu_isa_", prefix) == 0 ? name + prefix : "unknown";
}

const char *const *list_paths(void) {
    static const char *paths[1 + NARROWER_PATHS + 1];
    size_t count = 0;
    paths[count++] = instruction_set_in_use();
    for (size_t i = 0; i < NARROWER_PATHS; i++)
        if (library_uses(narrower_paths[i].instructions) &&
            narrower_paths[i].instructions != dnnl_get_effective_cpu_isa())
            paths[count++] = narrower_paths[i].entry;
    return paths;
}

#else

/* oneDNN gives another architecture's set as a number, which dnnl_cpu_isa2str takes for x86's. */
const char *instruction_set_in_use(void) {
#ifdef __aarch64__
    /* These are not in its public headers. */
    switch ((unsigned)dnnl_get_effective_cpu_isa()) {
    case 0x1:
        return "asimd";
    case 0x3:
        return "sve_128";
    case 0x7:
        return "sve_256";
    case 0x1f:
    case 0x27:
        return "sve_512";
    default:
        break;
    }
#endif
    return "an unknown instruction set";
}

const char *const *list_paths(void) {
    return NULL;
}

#endif
