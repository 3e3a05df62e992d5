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
 *   Four options change those formulas:
 *     activation       RB_RELU puts max(x, 0) in place of every tanh of an LSTM or a GRU.
 *     gate_activation  puts x/5 + 1/2 (RB_HARD_SIGMOID) or x/6 + 1/2 (RB_HARD_SIGMOID_6), clamped
 *                      to 0 and 1, in place of s.
 *     clip             clamps each gate's whole sum, peephole included, to +-clip before its
 *                      activation. It leaves c' alone.
 *     cell_clip        clamps c' to +-cell_clip before anything uses it. It leaves c0 alone.
 *     Every clamp has slope 0 at its bounds.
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
 * Types (rb_role_type gives each tensor's; every rounding is to nearest, ties to even)
 *   RB_BF16, RB_F16  x, h0, y, hn, the attention and W_ih, W_hh and W_hr have that type. Biases,
 *     peepholes, c0, cn and all gradients are fp32. The products of a matrix are summed in fp32.
 *     Every other value may be rounded to the type, or not: an fp32 input, a finished sum, a gate,
 *     c, the h that the next step or layer gets, and gradients. RB_F16 keeps its subnormals.
 *   RB_I8  Inference, without RB_ADD. x, h0, y and hn are RB_U8: a byte q stands for
 *     (q - shift)/scale, so zero (padding, an absent state) is the byte `shift`. W_ih, W_hh and
 *     W_hr are RB_I8: w stands for w/s, where s is the scale of its row. The rest is fp32. Products
 *     are summed exactly, or in fp32. rb_quantize applies to these and to nothing else:
 *       - each new h, so that y, the next layer and the next step (z*h too) get the same bytes;
 *       - r*h in the classic GRUs, and o*tanh(c') before a projection;
 *       - the sum of the two directions' h in RB_BI_SUM.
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
 *   Restore every register that the calling convention has a function preserve.
 */
#ifndef RNNBENCH_H
#define RNNBENCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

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
/* Each of these options, in every claimed mode that has it. */
#define RB_FEATURE_ACTIVATION_RELU (UINT64_C(1) << 24)
#define RB_FEATURE_HARD_SIGMOID (UINT64_C(1) << 25)
#define RB_FEATURE_HARD_SIGMOID_6 (UINT64_C(1) << 26)
#define RB_FEATURE_CLIP (UINT64_C(1) << 27)
#define RB_FEATURE_CELL_CLIP (UINT64_C(1) << 28)
/* The plugin is sent no RB_F32 problem, only those of the types that it claims. */
#define RB_FEATURE_NO_F32 (UINT64_C(1) << 29)
/* Types, in every mode, option and pass that the plugin claims and does not decline. */
#define RB_FEATURE_BF16 (UINT64_C(1) << 32)
#define RB_FEATURE_F16 (UINT64_C(1) << 33)
#define RB_FEATURE_INT8 (UINT64_C(1) << 34)
/* int8 weights past +-63, with which the sum of two products no longer fits 16 bits. */
#define RB_FEATURE_FULL_WEIGHTS (UINT64_C(1) << 35)
/* Behind fp32 tensors, the plugin may round inputs, weights and all else that RB_BF16 allows to
 * that format, and is judged accordingly. TF32 has the mantissa of f16 and the range of fp32. */
#define RB_FEATURE_MATH_BF16 (UINT64_C(1) << 36)
#define RB_FEATURE_MATH_F16 (UINT64_C(1) << 37)
#define RB_FEATURE_MATH_TF32 (UINT64_C(1) << 38)
/* Bit 63 will never be a feature. A plugin that sets it, as ~0 does, claims RB_FEATURES_V1 at most.
 */

/* Where a plugin departs from the rules above on purpose. It is then judged by what it declares,
 * and reports show that. */
/* A row of length 0 has final states of zero, and so dh0 and dc0 of zero. */
#define RB_CONVENTION_EMPTY_ROW_ZERO (UINT64_C(1) << 0)
/* It may turn on flush-to-zero and denormals-are-zero, on any thread, and they are left on. */
#define RB_CONVENTION_FLUSH_TO_ZERO (UINT64_C(1) << 1)
/* Forward's tensors stay in place until its backward returns, so it may keep their `data`. */
#define RB_CONVENTION_FIXED_BUFFERS (UINT64_C(1) << 2)
/* Behind floating-point tensors, it may round both factors of a product with a matrix to 7 or 8
 * bits, on a scale that it takes from their largest magnitude. Zero stays exact. */
#define RB_CONVENTION_DYNAMIC_INT8 (UINT64_C(1) << 3)
/* It may saturate a gate's sum at +-8, after W_ih x and both biases and again after W_hh h, and
 * hold c in 16 bits that span `cell_limit`, rounded up to a power of two. */
#define RB_CONVENTION_FIXED_POINT (UINT64_C(1) << 4)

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
enum rb_activation { RB_TANH, RB_RELU };
enum rb_gate_activation { RB_SIGMOID, RB_HARD_SIGMOID, RB_HARD_SIGMOID_6 };
enum rb_direction { RB_FWD, RB_REV, RB_BI, RB_BI_SUM };
enum rb_pass { RB_INFER, RB_TRAIN };
/* A problem's dtype is that of its matrices: RB_F32, RB_BF16, RB_F16 or RB_I8. */
enum rb_dtype { RB_F32, RB_I32, RB_BF16, RB_F16, RB_I8, RB_U8 };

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
    /* Parameters of RB_I8: one fp32 tensor each, which all layers and directions share. */
    RB_QUANTIZATION,  /* [2]: scale, above 0; then shift, a whole number from 0 to 255 */
    RB_WEIGHT_SCALES, /* [G*H]: s for each row of W_ih and W_hh, above 0 */
    RB_PROJ_SCALES,   /* [proj]: the same for W_hr; if `proj` */
};

struct rb_config {
    uint32_t size;
    uint32_t threads; /* Use at most this many. OMP_NUM_THREADS says the same. */
    const char *path; /* The name of one of the plugin's `paths`; NULL if it lists none. */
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
    /* With RB_I8. */
    bool common_scale,
        common_proj_scale; /* All of RB_WEIGHT_SCALES, or RB_PROJ_SCALES, are equal. */
    bool full_weights;     /* Weights may be any int8; else they lie within +-63. */
    uint8_t reserved_too[5];
    /* These two are zero for a plain RNN, whose mode names its activation. */
    enum rb_activation activation;
    enum rb_gate_activation gate_activation;
    float clip, cell_clip; /* Above 0, or 0 for none. Only an LSTM has the second. */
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
    bool backward; /* Tells upload and download which pass they are for. */
    uint8_t reserved[7];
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

    uint64_t conventions;

    /* For a device with memory of its own. Each forward and backward becomes
     *   upload synchronise [forward synchronise] download synchronise
     * with the same call throughout, and only the brackets are timed. These two only copy: upload
     * that pass's inputs (with RB_ADD its outputs too), and download its outputs. Parameters are
     * for `weights` to copy. */
    enum rb_status (*upload)(void *context, const struct rb_call *call, struct rb_reason *why);
    enum rb_status (*download)(void *context, const struct rb_call *call, struct rb_reason *why);
    /* Returns when the device has done all that it was given. It also follows `weights`. With it,
     * the hooks that it follows may return early. Upload and download require it. */
    enum rb_status (*synchronise)(void *context, struct rb_reason *why);

    /* Like conventions, these two change how the plugin is judged. 0 declares nothing. */
    float activation_error; /* The most that its tanh and s are off at any input; up to 0.1. */
    float cell_limit; /* It clamps each c' to +-cell_limit, and may do so to a c0 beyond that. */

    /* Optional: the code paths that this CPU can run, such as {"avx2", "sse2", NULL}, with the one
     * that users get first. Each is checked. All contexts of a process are opened on the same one.
     * For a library that reads its path from the environment, VAR=VALUE words may follow a name:
     * "sse41 MY_MAX_ISA=SSE41". That path then gets a process that starts with them. */
    const char *const *paths;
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

/* Whether the context is to be opened on the path of that name. */
static inline bool rb_on_path(const struct rb_config *config, const char *name) {
    return config->size > offsetof(struct rb_config, path) && config->path != NULL &&
           strcmp(config->path, name) == 0;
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

static inline size_t rb_dtype_bytes(enum rb_dtype dtype) {
    if (dtype == RB_I8 || dtype == RB_U8)
        return 1;
    return dtype == RB_BF16 || dtype == RB_F16 ? 2 : 4;
}

static inline enum rb_dtype rb_role_type(const struct rb_problem *p, enum rb_role role) {
    if (role == RB_WEIGHT_IH || role == RB_WEIGHT_HH || role == RB_WEIGHT_HR)
        return p->dtype;
    if (role == RB_X || role == RB_H0 || role == RB_Y || role == RB_HN)
        return p->dtype == RB_I8 ? RB_U8 : p->dtype;
    if (role == RB_ATTENTION && p->dtype != RB_I8)
        return p->dtype;
    return role == RB_LENGTHS ? RB_I32 : RB_F32;
}

static inline uint32_t rb_bits_of_float(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float rb_float_of_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float rb_from_bf16(uint16_t element) {
    return rb_float_of_bits((uint32_t)element << 16);
}

static inline uint16_t rb_to_bf16(float value) {
    const uint32_t bits = rb_bits_of_float(value);
    const bool is_nan = (bits & 0x7fffffff) > 0x7f800000;
    return (uint16_t)((is_nan ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
}

static inline float rb_from_f16(uint16_t element) {
    const uint32_t sign = (element & 0x8000U) << 16, size = element & 0x7fffU;
    if (size < 0x400) /* A subnormal counts steps of 2^-24. */
        return rb_float_of_bits(sign | rb_bits_of_float((float)size / 16777216));
    return rb_float_of_bits(sign | ((size << 13) + (size < 0x7c00 ? 0x38000000 : 0x70000000)));
}

static inline uint16_t rb_to_f16(float value) {
    const uint32_t bits = rb_bits_of_float(value), size = bits & 0x7fffffff;
    uint32_t element = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
    if (size >= 0x47800000) /* From 2^16, and NaN. */
        element = size > 0x7f800000 ? 0x7e00 : 0x7c00;
    else if (size < 0x38800000) /* Below 2^-14. Adding 0.5 rounds to steps of 2^-24. */
        element = rb_bits_of_float(rb_float_of_bits(size) + 0.5F) - 0x3f000000;
    return (uint16_t)((bits >> 16 & 0x8000) | element);
}

/* value*scale + shift, rounded and clamped to a byte. */
static inline uint8_t rb_quantize(float value, float scale, float shift) {
    const float level = value * scale + shift;
    if (!(level > 0 && level < 255))
        return level > 0 ? 255 : 0;
    const int below = (int)level;
    const float rest = level - (float)below;
    return (uint8_t)(below + (below % 2 == 1 ? rest >= 0.5F : rest > 0.5F));
}

static inline float rb_dequantize(uint8_t element, float scale, float shift) {
    return ((float)element - shift) / scale;
}

#ifdef __cplusplus
}
#endif

#endif
