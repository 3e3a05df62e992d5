/* The rnnbench plugin interface. A plugin is a shared library that exports rnnbench_impl() and
 * needs nothing but this file.
 *
 * Compatibility
 *   Everything here only grows. Structs gain fields at their end, where zero means the earlier
 *   behaviour, and carry the `size` their owner was compiled with. A plugin is never sent a mode,
 *   option, role or data type whose feature bit it has not claimed.
 *
 * Symbols
 *   T seq, N batch, L layers, H hidden; D is 2 for RB_BI and RB_BI_SUM, else 1; R is proj, or H
 *   without projection; G is 1 (RNN), 4 (LSTM) or 3 (GRU, AUGRU). A layer's output is Y wide: 2R
 *   for RB_BI, else R. Its input is I wide: `input` for layer 0, Y above.
 *
 * Mathematics (as in PyTorch; s is the logistic function, * multiplies element-wise)
 *   For gate k, a_k = W_ih[k] x + b_ih[k] and u_k = W_hh[k] h + b_hh[k], where gate k owns rows
 *   kH to kH + H - 1.
 *     RB_RNN_TANH     h' = tanh(a + u)
 *     RB_RNN_RELU     h' = max(a + u, 0), with slope 0 at 0
 *     RB_LSTM         gates i, f, g, o; p is the peephole, or zero
 *                     i = s(a_i + u_i + p[0]*c)   f = s(a_f + u_f + p[1]*c)   g = tanh(a_g + u_g)
 *                     c' = f*c + i*g              o = s(a_o + u_o + p[2]*c')
 *                     h' = o*tanh(c'), or W_hr (o*tanh(c')) with projection
 *     RB_GRU          gates r, z, n
 *                     r = s(a_r + u_r)   z = s(a_z + u_z)   n = tanh(a_n + r*u_n)
 *                     h' = (1 - z)*n + z*h
 *     RB_GRU_CLASSIC  as RB_GRU, but n = tanh(a_n + W_hh[n] (r*h) + b_hh[n])
 *     RB_AUGRU, RB_AUGRU_CLASSIC  as those two, with (1 - attention[t][n])*z in place of z. All
 *                     layers and directions share the attention.
 *   RB_REV walks from the last step to the first; y[t] always belongs to x[t]. With D = 2,
 *   direction 0 walks forward and direction 1 in reverse, and they join after every layer: side by
 *   side (RB_BI, forward half first) or summed (RB_BI_SUM). States stay per direction.
 *
 *   With lengths, row n has lengths[n] steps, from 0 to T, in no order. Past them y, dx and
 *   dattention are zero, and x, dy and attention hold finite noise to ignore. The reverse walk
 *   starts at the row's last valid step. A row of length 0 keeps its initial state.
 *
 *   Gradients are those of sum(y*dy) + sum(hn*dhn) + sum(cn*dcn).
 *
 * Buffers
 *   Tensors are owned by the harness, and aligned to their element only (timed calls get 64 bytes).
 *   They are dense and row-major, except that x, y, dy and dx follow the problem's layout. Touch
 *   nothing outside them, not even to read, and leave their gaps alone. Inputs are read-only.
 *   Outputs arrive holding garbage unless req is RB_ADD. Buffers never overlap, except that
 *   RB_INPLACE gives hn the address of h0 and cn that of c0.
 *   Parameters stay in place until the next plan, weights or close. Every other pointer, the
 *   descriptors included, dies when the hook returns.
 *
 * Order of calls, all on one thread, one context at a time (but see RB_FEATURE_CONCURRENT)
 *   open (plan (weights (forward [backward])*)*)* close
 *   Leave the floating-point mode (rounding, flush-to-zero, traps) as you found it, on load too.
 */
#ifndef RNNBENCH_H
#define RNNBENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define RB_ABI_MAJOR 1

/* A plugin claims its modes. With no other bit it gets one forward layer of fp32 inference, with
 * biases, initial and final states, full-length rows and RB_WRITE. */
#define RB_FEATURE_RNN_TANH (UINT64_C(1) << 0)
#define RB_FEATURE_RNN_RELU (UINT64_C(1) << 1)
#define RB_FEATURE_LSTM (UINT64_C(1) << 2)
#define RB_FEATURE_GRU (UINT64_C(1) << 3)
#define RB_FEATURE_GRU_CLASSIC (UINT64_C(1) << 4)
#define RB_FEATURE_LAYERS (UINT64_C(1) << 5) /* More than one. */
#define RB_FEATURE_REV (UINT64_C(1) << 6)
#define RB_FEATURE_BI (UINT64_C(1) << 7)
#define RB_FEATURE_BI_SUM (UINT64_C(1) << 8)
#define RB_FEATURE_PROJ (UINT64_C(1) << 9)
#define RB_FEATURE_PEEPHOLE (UINT64_C(1) << 10)
#define RB_FEATURE_NO_BIAS (UINT64_C(1) << 11)
#define RB_FEATURE_NO_STATE (UINT64_C(1) << 12)
#define RB_FEATURE_NO_FINAL (UINT64_C(1) << 13)
#define RB_FEATURE_ADD (UINT64_C(1) << 14)
#define RB_FEATURE_INPLACE (UINT64_C(1) << 15)
#define RB_FEATURE_LENGTHS (UINT64_C(1) << 16)
#define RB_FEATURE_TRAIN (UINT64_C(1) << 17)
/* The 18 bits above. Its value never changes, so recompiling claims nothing new. */
#define RB_FEATURES_V1 ((UINT64_C(1) << 18) - 1)
#define RB_FEATURE_AUGRU (UINT64_C(1) << 18)
#define RB_FEATURE_AUGRU_CLASSIC (UINT64_C(1) << 19)
#define RB_FEATURE_NTC (UINT64_C(1) << 20)
#define RB_FEATURE_PADDED (UINT64_C(1) << 21)
/* NaN or infinity in one row of the batch, or in padding, leaves other rows and later calls right.
 * In padding it also leaves the parameters' gradients right. */
#define RB_FEATURE_NONFINITE (UINT64_C(1) << 22)
/* Several contexts may be open at once, any hook may come from any thread, and different contexts
 * may be called at the same time. One context still gets one hook at a time. */
#define RB_FEATURE_CONCURRENT (UINT64_C(1) << 23)
/* Bit 63 will never be a feature. A plugin that sets it, as ~0 does, claims RB_FEATURES_V1 at most.
 */

enum rb_status {
    RB_OK,
    RB_DECLINED, /* From plan only: the case is reported as unsupported. */
    RB_FAILED,
};

enum rb_mode {
    RB_RNN_TANH,
    RB_RNN_RELU,
    RB_LSTM,
    RB_GRU,
    RB_GRU_CLASSIC,
    RB_AUGRU,
    RB_AUGRU_CLASSIC,
};
enum rb_direction { RB_FWD, RB_REV, RB_BI, RB_BI_SUM };
enum rb_pass { RB_INFER, RB_TRAIN };
enum rb_dtype { RB_F32, RB_I32 };

enum rb_req {
    RB_WRITE,
    RB_ADD,     /* Add to every output of forward and backward. */
    RB_INPLACE, /* As RB_WRITE, with the final states on top of the initial ones. */
};

/* Of x, y, dy and dx, whose dims are [T][N][width] in every layout. See rb_sequence_strides. */
enum rb_layout {
    RB_TNC,    /* Time-major and dense. */
    RB_NTC,    /* Batch-first and dense. */
    RB_PADDED, /* Time-major, with `gap` unused elements between one row and the next. */
};

enum rb_role {
    /* Inputs. */
    RB_X,       /* [T][N][input] */
    RB_H0,      /* [L*D][N][R], indexed layer*D + direction; zero unless `state` */
    RB_C0,      /* [L*D][N][H]; LSTM */
    RB_LENGTHS, /* [N], RB_I32; if `lengths` */
    /* Parameters, one tensor per layer and direction. */
    RB_WEIGHT_IH,       /* [G*H][I] */
    RB_WEIGHT_HH,       /* [G*H][R] */
    RB_BIAS_IH,         /* [G*H]; zero unless `bias` */
    RB_BIAS_HH,         /* [G*H] */
    RB_WEIGHT_HR,       /* [proj][H]; if `proj` */
    RB_WEIGHT_PEEPHOLE, /* [3][H]; if `peephole` */
    /* Outputs of forward. */
    RB_Y,  /* [T][N][Y] */
    RB_HN, /* As RB_H0; if `final` */
    RB_CN, /* As RB_C0; if `final` */
    /* Inputs of backward, shaped as y, hn and cn. The last two are zero unless `final`. */
    RB_DY,
    RB_DHN,
    RB_DCN,
    /* Outputs of backward, one for each input and parameter that is present. */
    RB_DX,
    RB_DH0,
    RB_DC0,
    RB_GRAD_WEIGHT_IH,
    RB_GRAD_WEIGHT_HH,
    RB_GRAD_BIAS_IH,
    RB_GRAD_BIAS_HH,
    RB_GRAD_WEIGHT_HR,
    RB_GRAD_WEIGHT_PEEPHOLE,
    /* AUGRU. */
    RB_ATTENTION,  /* [T][N], an input, from 0 to 1 */
    RB_DATTENTION, /* [T][N], an output of backward */
};

struct rb_config {
    uint32_t size;
    uint32_t threads; /* Use at most this many. OMP_NUM_THREADS says the same. */
};

/* No size is 0 except proj, and every tensor's byte count fits a size_t. */
struct rb_problem {
    uint32_t size;
    enum rb_mode mode;
    enum rb_direction direction;
    enum rb_pass pass;
    enum rb_req req;
    enum rb_dtype dtype;
    size_t layers, input, hidden, proj, seq, batch;
    bool peephole, bias, state, final;
    bool lengths; /* Their values come with each call and can change between calls. */
    uint8_t reserved[3];
    enum rb_layout layout;
    uint32_t gap; /* At least 1 with RB_PADDED; it means nothing in other layouts. */
};

struct rb_tensor {
    uint32_t size;
    enum rb_role role;
    enum rb_dtype dtype;
    uint32_t rank;
    size_t dims[3];
    size_t layer, direction; /* 0 unless it is a parameter or a parameter's gradient. */
    void *data;
    size_t strides[3]; /* In elements, for each of dims. */
};

struct rb_call {
    uint32_t size;
    const struct rb_problem *problem; /* The one last planned. */
    /* Never 0. It rises whenever any parameter's shape or values change, whatever their address,
     * and may stay the same across plans. */
    uint64_t weights_version;
    size_t count;
    const struct rb_tensor *const *tensors;
};

/* What the context holds now. The harness zeroes it and sets `size`; a plugin fills only fields
 * that lie within `size`. */
struct rb_report {
    uint32_t size;
    uint64_t weights_bytes;   /* Converted copies of the parameters. */
    uint64_t scratch_bytes;   /* Buffers that carry nothing from one call to the next. */
    uint64_t workspace_bytes; /* What forward keeps for backward. */
    char kernel[128];         /* Optional: the code path chosen for this plan. */
    char warning[256];        /* Optional: why the times may mislead, and the remedy. */
};

struct rb_reason {
    char text[256];
};

/* Only `forward` is required, and `backward` with RB_FEATURE_TRAIN. Each hook is timed on its own.
 * A hook that does not return RB_OK says why. */
struct rb_impl {
    uint32_t size;      /* sizeof(struct rb_impl) */
    uint32_t abi_major; /* RB_ABI_MAJOR */
    uint64_t features;
    const char *version; /* Optional: the plugin's version and its libraries'. */

    /* Without this hook the context is NULL. */
    enum rb_status (*open)(const struct rb_config *config, void **context, struct rb_reason *why);
    /* Replaces the earlier plan with any other problem. Caches may outlive it. After RB_DECLINED
     * the context can be planned again. */
    enum rb_status (*plan)(void *context, const struct rb_problem *problem, struct rb_reason *why);
    /* Gets the parameters, after every plan and whenever they change or move. */
    enum rb_status (*weights)(void *context, const struct rb_call *call, struct rb_reason *why);
    /* Gets the inputs, the parameters and forward's outputs. Returns when they are complete. */
    enum rb_status (*forward)(void *context, const struct rb_call *call, struct rb_reason *why);
    /* Follows one forward of an RB_TRAIN plan, whose workspace it may use up. Gets its own inputs
     * and outputs and, read-only, forward's tensors, less those that req has spoilt: y, hn and cn
     * with RB_ADD; h0 and c0 with RB_INPLACE. */
    enum rb_status (*backward)(void *context, const struct rb_call *call, struct rb_reason *why);
    void (*report)(const void *context, struct rb_report *report);
    void (*close)(void *context);
};

/* The entry point. The table and its strings live as long as the library. */
__attribute__((visibility("default"))) const struct rb_impl *rnnbench_impl(void);

/* Conveniences. */

/* NULL if the call has no such tensor. */
static inline void *rb_find(const struct rb_call *call, enum rb_role role, size_t layer,
                            size_t direction) {
    for (size_t i = 0; i < call->count; i++) {
        const struct rb_tensor *tensor = call->tensors[i];
        if (tensor->role == role && tensor->layer == layer && tensor->direction == direction)
            return tensor->data;
    }
    return NULL;
}

/* return rb_explain(why, RB_DECLINED, "hidden must be even"); */
static inline enum rb_status rb_explain(struct rb_reason *why, enum rb_status status,
                                        const char *text) {
    (void)snprintf(why->text, sizeof why->text, "%s", text);
    return status;
}

/* G */
static inline size_t rb_gates(const struct rb_problem *p) {
    if (p->mode == RB_LSTM)
        return 4;
    return p->mode == RB_RNN_TANH || p->mode == RB_RNN_RELU ? 1 : 3;
}

/* D */
static inline size_t rb_directions(const struct rb_problem *p) {
    return p->direction == RB_BI || p->direction == RB_BI_SUM ? 2 : 1;
}

/* R */
static inline size_t rb_state_width(const struct rb_problem *p) {
    return p->proj != 0 ? p->proj : p->hidden;
}

/* Y */
static inline size_t rb_output_width(const struct rb_problem *p) {
    return p->direction == RB_BI ? 2 * rb_state_width(p) : rb_state_width(p);
}

/* I */
static inline size_t rb_input_width(const struct rb_problem *p, size_t layer) {
    return layer == 0 ? p->input : rb_output_width(p);
}

/* Unit k of row n at step t is element t*step + n*row + k. */
struct rb_strides {
    size_t step, row;
};

/* Of x and dx, whose width is `input`, or of y and dy, whose width is Y. */
static inline struct rb_strides rb_sequence_strides(const struct rb_problem *p, size_t width) {
    const enum rb_layout layout =
        p->size > offsetof(struct rb_problem, layout) ? p->layout : RB_TNC;
    struct rb_strides strides;
    if (layout == RB_NTC) {
        strides.step = width;
        strides.row = p->seq * width;
    } else {
        strides.row = layout == RB_PADDED ? width + p->gap : width;
        strides.step = p->batch * strides.row;
    }
    return strides;
}

#ifdef __cplusplus
}
#endif

#endif
