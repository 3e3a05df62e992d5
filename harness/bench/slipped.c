/* A packed, vectorised and threaded LSTM of several functions. Compiled with -DSLIP=NAME, one of
 * them gets a slip that such kernels really suffer, for causes.sh to have a gate name it. */
#include <math.h>
#include <omp.h>
#include <rnnbench.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum slip {
    NO_SLIP,
    LIBM_TANH,        /* tanh_ps calls the C library. */
    DOUBLE_SIGMOID,   /* sigmoid_ps divides in double precision, lane by lane. */
    ONE_SUM,          /* multiply_state keeps one sum in flight, and not eight. */
    PADDED_DEPTH,     /* multiply_state goes on over some rows of padding. */
    NO_TILES,         /* multiply_input reads the weights again for each token. */
    STRIDED_BIASES,   /* load_biases has its loops in the wrong order. */
    REPACKED_BIASES,  /* Each call has pack sum the biases again. */
    FRESH_SCRATCH,    /* prepare_scratch maps and touches it anew in each call. */
    STRIDED_OUTPUT,   /* store_output, on one thread, has its loops in the wrong order. */
    SHARED_COUNTER,   /* multiply_state counts its work where all threads do. */
    SEARCHED_PACKING, /* pack looks each unit's place up in a list; only the set-up suffers. */
};

#ifndef SLIP
#define SLIP NO_SLIP
#endif
static const enum slip slip = SLIP;

#define APART __attribute__((noinline))

enum { LANES = 8, GATES = 4, SUMS = 2 * GATES, UNITS = 2 * LANES, PANEL = SUMS * LANES, TILE = 4 };

typedef float vector __attribute__((vector_size(LANES * sizeof(float))));
typedef int32_t mask __attribute__((vector_size(LANES * sizeof(float))));

/* The state is global, so there is one context at a time. The batch is 1. A panel holds all gates
 * of UNITS units. */
static struct {
    size_t input, hidden, seq, panels;
    int threads;
    vector *input_weights, *state_weights, *biases; /* [panel][depth][SUMS] */
    vector *sums;                                   /* [panel][step][SUMS] */
    float *h, *c;                                   /* h has a row before the first step's. */
} kernel;

static _Atomic size_t work_done;
static volatile float padding[LANES];

static inline vector at_most(vector x, float limit) {
    const mask over = x > limit;
    return (vector)((over & (mask)((vector){0} + limit)) | (~over & (mask)x));
}

/* Lambert's continued fraction for tanh, which is within 2e-7 of it up to here. */
#define FRACTION_LIMIT 9.0F
/* A macro, so that its time is charged to the function that uses it. It declares top and bottom. */
#define LAMBERT(x)                                                                                 \
    vector top = (vector){0} + 27, bottom = (vector){0} + 1;                                       \
    _Pragma("GCC unroll 13") for (int odd = 25; odd > 0; odd -= 2) {                               \
        const vector next = top * (float)odd + (x) * (x)*bottom;                                   \
        bottom = top;                                                                              \
        top = next;                                                                                \
    }

static inline vector tanh_ps(vector x) {
    if (slip == LIBM_TANH) {
        for (size_t i = 0; i < LANES; i++)
            x[i] = tanhf(x[i]);
        return x;
    }
    x = -at_most(-at_most(x, FRACTION_LIMIT), FRACTION_LIMIT);
    LAMBERT(x)
    return x * bottom / top;
}

static inline vector sigmoid_ps(vector x) {
    x = -at_most(-at_most(x / 2, FRACTION_LIMIT), FRACTION_LIMIT);
    LAMBERT(x)
    if (slip != DOUBLE_SIGMOID)
        return 0.5F + 0.5F * x * bottom / top;
    for (volatile size_t i = 0; i < LANES; i++)
        x[i] = (float)(0.5 + 0.5 * x[i] * bottom[i] / top[i]);
    return x;
}

static size_t sums_bytes(void) {
    return kernel.panels * kernel.seq * SUMS * sizeof(vector);
}

static vector *sums_at(size_t panel, size_t step) {
    return kernel.sums + (panel * kernel.seq + step) * SUMS;
}

APART static void prepare_scratch(void) {
    if (slip == FRESH_SCRATCH)
        memset(mmap(kernel.sums, sums_bytes(), PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0),
               0, sums_bytes());
    work_done = 0;
}

APART static void load_biases(size_t panel) {
    const vector *biases = kernel.biases + panel * SUMS;
    for (size_t i = 0; slip == STRIDED_BIASES && i < PANEL; i++)
        for (size_t step = 0; step < kernel.seq; step++)
            sums_at(panel, step)[i / LANES][i % LANES] = biases[i / LANES][i % LANES];
    for (size_t step = 0; slip != STRIDED_BIASES && step < kernel.seq; step++)
        for (size_t i = 0; i < SUMS; i++)
            sums_at(panel, step)[i] = biases[i];
}

APART static void multiply_input(size_t panel, const float *x) {
    const size_t rows = slip == NO_TILES ? 1 : TILE, depth = kernel.input;
    const vector *weights = kernel.input_weights + panel * depth * SUMS;
    for (size_t step = 0; step < kernel.seq; step += rows) {
        for (size_t pair = 0; pair < SUMS; pair += 2) {
            vector sums[TILE][2] = {0};
            for (size_t k = 0; k < depth; k++)
                for (size_t i = 0; i < 2 * rows; i++)
                    sums[i / 2][i % 2] +=
                        x[(step + i / 2) * depth + k] * weights[k * SUMS + pair + i % 2];
            for (size_t i = 0; i < 2 * rows; i++)
                sums_at(panel, step + i / 2)[pair + i % 2] += sums[i / 2][i % 2];
        }
    }
}

APART static void multiply_state(size_t panel, size_t step) {
    const size_t together = slip == ONE_SUM ? 1 : SUMS, depth = kernel.hidden;
    const vector *weights = kernel.state_weights + panel * depth * SUMS;
    const float *h = kernel.h + step * depth;
    for (size_t first = 0; first < SUMS; first += together) {
        vector sums[SUMS] = {0};
        for (size_t k = 0; k < depth; k++) {
            for (size_t i = 0; i < together; i++)
                sums[i] += h[k] * weights[k * SUMS + first + i];
            if (slip == SHARED_COUNTER && k % UNITS == 0)
                work_done++;
        }
        for (size_t k = 0; slip == PADDED_DEPTH && k < LANES; k++)
            for (size_t i = 0; i < together; i++)
                sums[i] += padding[k] * weights[k * SUMS + first + i];
        for (size_t i = 0; i < together; i++)
            sums_at(panel, step)[first + i] += sums[i];
    }
}

APART static void update_cell(size_t panel, size_t step) {
    vector *c = (vector *)kernel.c + 2 * panel;
    vector *h = (vector *)(kernel.h + (step + 1) * kernel.hidden) + 2 * panel;
    for (size_t half = 0; half < 2; half++) {
        const vector *sums = sums_at(panel, step) + half;
        c[half] = sigmoid_ps(sums[2]) * c[half] + sigmoid_ps(sums[0]) * tanh_ps(sums[4]);
        h[half] = sigmoid_ps(sums[6]) * tanh_ps(c[half]);
    }
}

APART static void store_output(float *y) {
    const size_t hidden = kernel.hidden;
    for (size_t unit = 0; slip == STRIDED_OUTPUT && unit < hidden; unit++)
        for (size_t step = 0; step < kernel.seq; step++)
            y[step * hidden + unit] = kernel.h[(step + 1) * hidden + unit];
    for (size_t step = 0; slip != STRIDED_OUTPUT && step < kernel.seq; step++)
        memcpy(y + step * hidden, kernel.h + (step + 1) * hidden, hidden * sizeof *y);
}

static void walk(const float *x) {
    const size_t thread = (size_t)omp_get_thread_num(), team = (size_t)omp_get_num_threads();
    const size_t first = kernel.panels * thread / team, end = kernel.panels * (thread + 1) / team;
    for (size_t panel = first; panel < end; panel++) {
        load_biases(panel);
        multiply_input(panel, x);
    }
    for (size_t step = 0; step < kernel.seq; step++) {
        for (size_t panel = first; panel < end; panel++) {
            multiply_state(panel, step);
            update_cell(panel, step);
        }
        if (team > 1) {
#pragma omp barrier
        }
    }
}

static float *tensor(const struct rb_call *call, enum rb_role role) {
    float *data = rb_find(call, role, 0, 0);
    if (data == NULL) /* The plugin claims no case that lacks a tensor. */
        abort();
    return data;
}

/* Adds a matrix with a row for each gate and unit to its panels. */
APART static void pack(vector *panels, const float *matrix, size_t depth) {
    for (size_t gate = 0; gate < GATES; gate++) {
        for (size_t wanted = 0; wanted < kernel.hidden; wanted++) {
            for (size_t k = 0; k < depth; k++) {
                volatile size_t unit = slip == SEARCHED_PACKING ? 0 : wanted;
                while (slip == SEARCHED_PACKING && unit != wanted)
                    unit++;
                const size_t place = gate * UNITS + unit % UNITS;
                panels[(unit / UNITS * depth + k) * SUMS + place / LANES][place % LANES] +=
                    *matrix++;
            }
        }
    }
}

static void pack_biases(const struct rb_call *call) {
    pack(memset(kernel.biases, 0, GATES * kernel.hidden * sizeof(float)), tensor(call, RB_BIAS_IH),
         1);
    pack(kernel.biases, tensor(call, RB_BIAS_HH), 1);
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)context;
    (void)why;
    const size_t row_bytes = kernel.hidden * sizeof(float);
    prepare_scratch();
    if (slip == REPACKED_BIASES)
        pack_biases(call);
    memcpy(kernel.h, tensor(call, RB_H0), row_bytes);
    memcpy(kernel.c, tensor(call, RB_C0), row_bytes);
    if (kernel.threads == 1) {
        walk(tensor(call, RB_X));
    } else {
#pragma omp parallel num_threads(kernel.threads)
        walk(tensor(call, RB_X));
    }
    store_output(tensor(call, RB_Y));
    memcpy(tensor(call, RB_HN), kernel.h + kernel.seq * kernel.hidden, row_bytes);
    memcpy(tensor(call, RB_CN), kernel.c, row_bytes);
    return RB_OK;
}

static enum rb_status weights(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)context;
    (void)why;
    const size_t column_bytes = GATES * kernel.hidden * sizeof(float);
    pack(memset(kernel.input_weights, 0, kernel.input * column_bytes), tensor(call, RB_WEIGHT_IH),
         kernel.input);
    pack(memset(kernel.state_weights, 0, kernel.hidden * column_bytes), tensor(call, RB_WEIGHT_HH),
         kernel.hidden);
    pack_biases(call);
    return RB_OK;
}

static void close_context(void *context) {
    (void)context;
    free(kernel.input_weights);
    if (kernel.sums != NULL)
        munmap(kernel.sums, sums_bytes());
    kernel.input_weights = kernel.sums = NULL;
}

static enum rb_status plan(void *context, const struct rb_problem *p, struct rb_reason *why) {
    if (p->batch != 1 || p->hidden % UNITS != 0 || p->seq % TILE != 0)
        return rb_explain(why, RB_DECLINED, "it needs batch=1, whole panels and whole tiles");
    close_context(context);
    kernel.input = p->input;
    kernel.hidden = p->hidden;
    kernel.seq = p->seq;
    kernel.panels = p->hidden / UNITS;
    const size_t rows = GATES * (p->input + p->hidden + 1) + p->seq + 2;
    kernel.input_weights = aligned_alloc(UNITS * sizeof(float), rows * p->hidden * sizeof(float));
    kernel.sums =
        mmap(NULL, sums_bytes(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (kernel.input_weights == NULL || kernel.sums == MAP_FAILED)
        return rb_explain(why, RB_FAILED, "out of memory");
    kernel.state_weights = kernel.input_weights + kernel.panels * p->input * SUMS;
    kernel.biases = kernel.state_weights + kernel.panels * p->hidden * SUMS;
    kernel.c = (float *)(kernel.biases + kernel.panels * SUMS);
    kernel.h = kernel.c + p->hidden;
    return RB_OK;
}

static enum rb_status open_context(const struct rb_config *config, void **context,
                                   struct rb_reason *why) {
    (void)why;
    *context = NULL;
    kernel.threads = (int)config->threads;
    return RB_OK;
}

const struct rb_impl *rnnbench_impl(void) {
    static const struct rb_impl impl = {
        .size = sizeof impl,
        .abi_major = RB_ABI_MAJOR,
        .features = RB_FEATURE_LSTM,
        .open = open_context,
        .plan = plan,
        .weights = weights,
        .forward = forward,
        .close = close_context,
    };
    return &impl;
}
