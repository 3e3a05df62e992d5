/* A correct plugin with room for one fault, which the variable FAULT names. It caches the weights,
 * as a real kernel would, and leaves the arithmetic to the naive plugin. Names that start with
 * honest_ only look like faults. */
#ifndef FAULTY_KERNEL_H
#define FAULTY_KERNEL_H

#include "naive/numbers.h"

#define HALF_TYPES (RB_FEATURE_BF16 | RB_FEATURE_F16)
#define NARROW_TYPES (HALF_TYPES | RB_FEATURE_INT8)

enum { MOST_LAYERS = 20, MOST_TENSORS = 512, MOST_COPIES = 4 };

struct floats {
    float *data;
    size_t count;
};

struct kernel {
    void *naive;
    uint32_t threads;
    struct rb_problem problem, earlier_problem;
    const struct rb_problem *planned; /* As plan got it, and so dead by now. */
    size_t calls, calls_in_plan;      /* Forward calls before this one. */
    struct floats packed;             /* Every parameter, in the order given. */
    size_t packed_count;

    /* The call in progress: as it came, and as the naive plugin will see it. */
    const struct rb_call *given;
    struct rb_tensor tensors[MOST_TENSORS];
    size_t count;
    float *copies[MOST_COPIES];
    size_t copy_count;

    /* What a fault carries from one call to the next. */
    struct floats kept;
    void *pointer;
    uint64_t packed_version;
    unsigned generation;
};

typedef void hook(struct kernel *k);

/* Every member but the name is optional. */
struct fault {
    const char *name;
    uint64_t features; /* Claimed beside RB_FEATURES_V1. With a narrow type, f32 is declined. */
    float (*tanh)(float), (*exp)(float);
    /* These two replace those of naive/numbers.h. */
    float (*row_product)(const float *weight, size_t row, const float *in, size_t width);
    void (*round_values)(struct format format, float *values, size_t count);
    void (*edit_cell_state)(struct format format, float *c, size_t count); /* After each step. */
    float (*convert_weight)(float);                                        /* Of fp32 ones. */
    /* Asked when parameters arrive with the sizes of the last ones. */
    bool (*skips_packing)(const struct kernel *k, const struct rb_tensor *given, const float *old);
    bool (*declines)(const struct rb_problem *p);
    void (*on_load)(void);
    hook *after_open, *after_plan, *after_packing, *before_close;
    hook *before_forward, *after_forward, *before_backward, *after_backward;
    hook *before_both; /* Before forward, and before backward. */
    void (*edit_report)(struct rb_report *report);
    float activation_error; /* As declared. */
};

/* Each ends with a fault that has no name. */
extern const struct fault arithmetic_faults[], indexing_faults[], buffer_faults[], cache_faults[],
    resource_faults[], training_faults[], length_faults[], stride_faults[], limit_faults[],
    extreme_faults[], sharing_faults[], narrow_faults[], half_faults[], int8_faults[],
    option_faults[];

/* What the naive plugin is compiled to export and to call. */
const struct rb_impl *naive_impl(void);
float planted_tanhf(float x);
float planted_expf(float x);
float planted_row_product(const float *weight, size_t row, const float *in, size_t width);
void planted_round_values(struct format format, float *values, size_t count);
void planted_edit_cell_state(struct format format, float *c, size_t count);

/* That of this thread's call, for the hooks that are not given one. */
struct kernel *running_kernel(void);

size_t elements_of(const struct rb_tensor *t);
/* NULL if the call in progress has none. */
struct rb_tensor *descriptor(struct kernel *k, enum rb_role role, size_t layer, size_t direction);
/* That of x, y and h. */
struct format data_format(struct kernel *k);
/* An fp32 tensor of the call in progress. An absent one has no data and no elements. */
struct floats tensor_of(struct kernel *k, enum rb_role role, size_t layer, size_t direction);
struct floats tensor(struct kernel *k, enum rb_role role);
/* The harness's own buffer, whatever the call has been pointed to. */
float *given(const struct kernel *k, enum rb_role role);
/* Points the call to other data, or to none. */
void redirect(struct kernel *k, enum rb_role role, void *data);
/* Points the call to a copy that may be changed, and that lasts as long as the call. */
struct floats editable(struct kernel *k, enum rb_role role);

/* Growing loses the contents. */
float *fit(struct floats *buffer, size_t count);
void copy_floats(float *to, const float *from, size_t count);
void swap_floats(float *a, float *b, size_t count);
void clear_floats(struct floats floats);
/* In place of round_values, this leaves only the outputs rounded. */
void round_nothing(struct format format, float *values, size_t count);
/* For the calling thread, as linking with -ffast-math does. */
void flush_to_zero(void);

#endif
