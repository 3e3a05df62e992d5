#include "onednn/faults.h"

#include "common/tensors.h"
#include "onednn/compat.h"

#include <stdlib.h>

static bool guarded(void) {
    return getenv("RNNBENCH_ONEDNN_UNGUARDED") == NULL;
}

static bool uses_avx512(void) {
    return library_uses(dnnl_cpu_isa_avx512_core);
}

static bool uses_vnni(void) {
    return library_uses(dnnl_cpu_isa_avx512_core_vnni) || library_uses(dnnl_cpu_isa_avx2_vnni);
}

static const char *fault_of_type(const struct rb_problem *p) {
    if ((p->dtype == RB_BF16 || p->dtype == RB_F16) && p->proj != 0)
        return "oneDNN computes a projection wrongly in its 16-bit types";
    if (p->dtype == RB_I8 && p->full_weights && !uses_vnni())
        return "without VNNI, oneDNN's sums saturate when int8 weights exceed 63";
    return NULL;
}

const char *known_fault(const struct rb_problem *problem) {
    const struct rb_problem *p = problem;
    const size_t tokens = p->seq * p->batch, gate_rows = rb_gates(p) * p->hidden;
    const bool train = p->pass == RB_TRAIN;
    if (!guarded())
        return NULL;
    if (has_attention(p) && train)
        return "oneDNN computes wrong gradients for an AUGRU";
    if (library_older_than(2, 7) && tokens * gate_rows > INT32_MAX)
        return "oneDNN before 2.7 overflows 32 bits when seq*batch*gates*hidden reaches 2^31";
    if (library_older_than(3, 9) && train && p->proj > 4 * p->hidden)
        return "oneDNN before 3.9 computes wrong gradients when proj exceeds 4*hidden";
    /* Backward writes rows as wide as the input into scratch whose rows are as wide as the gates,
     * both rounded up to 16. */
    if (!library_older_than(3, 9) && p->mode == RB_GRU_CLASSIC && train &&
        p->input > (gate_rows + 15) / 16 * 16)
        return "oneDNN from 3.9 overruns its scratch in training a classic GRU whose input exceeds "
               "3*hidden";
    if (!library_older_than(3, 4) && library_older_than(3, 9) && base_mode(p) == RB_GRU && !train &&
        p->hidden <= 5 && uses_avx512())
        return "oneDNN 3.4 to 3.8 overruns its scratch in a GRU of hidden 5 or less on AVX-512";
    if (!library_older_than(3, 6) && library_older_than(3, 11) && base_mode(p) == RB_GRU_CLASSIC &&
        p->hidden == 1 && uses_avx512())
        return "oneDNN 3.6 to 3.10 computes a classic GRU of hidden 1 wrongly on AVX-512";
    return fault_of_type(p);
}

/* It adds the two bytes, and so the shift twice. */
bool direction_sum_is_faulty(const struct rb_problem *problem) {
    return problem->dtype == RB_I8 && problem->direction == RB_BI_SUM && guarded();
}

/* It cuts a batch of 16 or more into blocks of rows, and gives each the attention of the first. */
bool brgemm_is_faulty(const struct rb_problem *problem) {
    return guarded() && !library_older_than(3, 4) && has_attention(problem) && problem->batch >= 16;
}
