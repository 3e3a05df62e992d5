/* One RNN problem in the terms of oneDNN's benchdnn, and the case that equals it. */
#ifndef RB_INPUT_BENCHDNN_PROBLEM_H
#define RB_INPUT_BENCHDNN_PROBLEM_H

#include "model/case.h"

/* The options that decide what is computed. */
enum rb_benchdnn_option {
    RB_OPTION_CFG,
    RB_OPTION_FPMATH,
    RB_OPTION_SCALING,
    RB_OPTION_SCALING_PROJ,
    RB_OPTION_SKIP_NONLINEAR,
    RB_OPTION_ALG,
    RB_OPTION_ACTIVATION,
    RB_OPTION_DIRECTION,
    RB_OPTION_PROJECTION,
    RB_OPTION_PEEPHOLE,
    RB_OPTION_L,
    RB_OPTION_T,
    RB_OPTION_MB,
    RB_OPTION_PROP,
    RB_OPTION_COUNT,
};

/* As in a batch file, such as "--alg". */
extern const char *const rb_benchdnn_option_names[RB_OPTION_COUNT];

/* From the finest to the coarsest. */
enum rb_benchdnn_fpmath {
    RB_FPMATH_STRICT,
    RB_FPMATH_TF32,
    RB_FPMATH_F16,
    RB_FPMATH_BF16,
    RB_FPMATH_ANY,
};

extern const char *const rb_benchdnn_fpmaths[];

/* Each option's default is 0. That of --cfg is an enum rb_dtype. */
bool rb_benchdnn_value_parse(enum rb_benchdnn_option option, const char *text, uint32_t *value,
                             GError **error);

struct rb_descriptor {
    size_t l, t, mb, sic, slc, dhc, dic;
    size_t dlc;       /* Until 2020 the width of the output; else 0. */
    const char *name; /* Interned, or NULL. */
};

/* Reads a word such as l2t50mb32sic512n"encoder". */
bool rb_descriptor_parse(const char *word, struct rb_descriptor *descriptor, GError **error);

/* Sets the case and gives NULL, or says why no case equals the problem. `values` has one for each
 * option. */
const char *rb_benchdnn_case(struct rb_descriptor descriptor, const uint32_t *values,
                             struct rb_case *c);

#endif
