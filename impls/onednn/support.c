#include "onednn/support.h"

#include "onednn/faults.h"
#include "onednn/shape.h"

/* The library's own answer depends on the CPU, and for most of these is only "unimplemented". */
static const char *missing_for_type(const struct rb_problem *p) {
    if (p->dtype == RB_I8 && p->mode != RB_LSTM && p->mode != RB_GRU_CLASSIC)
        return "oneDNN has int8 only for LSTM and the classic GRU";
    if (p->dtype == RB_I8 && p->peephole)
        return "oneDNN has no int8 LSTM with peepholes";
    if (p->dtype == RB_F16 && library_older_than(3, 0))
        return "oneDNN 2 has no f16 RNN on CPUs";
    if (p->dtype == RB_F16 && p->pass == RB_TRAIN)
        return "oneDNN has f16 only for inference";
    return NULL;
}

const char *reason_to_decline(const struct rb_problem *problem) {
    const struct rb_problem *p = problem;
    if (p->seq * p->batch > INT32_MAX || rb_gates(p) * p->hidden > INT32_MAX ||
        widest_stride(p, 0) > INT32_MAX)
        return "oneDNN holds an RNN's dimensions and strides in 32 bits";
    const char *reason = missing_for_type(p);
    if (!reason)
        reason = known_fault(p);
    if (!reason && has_attention(p) && p->pass == RB_TRAIN && (p->layers > 1 || copies_outputs(p)))
        return "an AUGRU is trained only as one forward layer, without lengths or req=add";
    return reason;
}

const char *reason_unimplemented(const struct rb_problem *problem) {
    if (problem->dtype == RB_BF16 && !library_uses(dnnl_cpu_isa_avx512_core))
        return "oneDNN needs AVX-512 for bf16, which this CPU or ONEDNN_MAX_CPU_ISA rules out";
    if (problem->dtype == RB_F16)
        return "oneDNN has no f16 kernel for this problem here; it needs AVX512-FP16 or "
               "AVX2-VNNI-2";
    return "oneDNN has no implementation of this problem";
}
