/* A packed, blocked and threaded tanh RNN. $REGRESSION gives it one of the slips that such kernels
 * really suffer, for `make calibrate` to gate. None changes the result, and none merely spins. */
#include <math.h>
#include <omp.h>
#include <rnnbench.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/clones.h"
#include "base/rng.h"

enum regression {
    BLOCKING,       /* A block of the weights outgrows the second cache. */
    TLB,            /* A panel's rows lie a page apart. */
    TRAFFIC,        /* Each call copies the weights before it uses them. */
    ALLOCATION,     /* Scratch moves from plan into each call. */
    BARRIERS,       /* The threads meet after each block, and not once in a product. */
    FALSE_SHARING,  /* The threads' counters of work lose their padding. */
    BACKWARD,       /* The loops of a weight gradient are in the wrong order. */
    PERIODIC_STALL, /* The weights are packed again in every 64th call. */
    RANDOM_STALL,   /* The same in one call of 64, at random. */
    SPIKE,          /* The same in every 900th call. */
    AGEING,         /* Each call searches a log of all the calls before it. */
    TUNING,         /* open tries out block sizes. */
    STATIC_TABLE,   /* open fills a static table. */
    NONE,
};

static const char *const regression_names[NONE] = {
    "blocking",      "tlb",      "traffic",        "allocation",   "barriers",
    "false_sharing", "backward", "periodic_stall", "random_stall", "spike",
    "ageing",        "tuning",   "static_table"};

enum { PANEL = 64, BLOCK = 64, LARGE_BLOCK = 1024, MOST_THREADS = 64, LINE_WORDS = 16 };
enum { STALL_PERIOD = 64, SPIKE_PERIOD = 900, LOG_ENTRIES = 1 << 16, SCRATCH_PARTS = 3 };
enum { TABLE_FLOATS = 16 << 20, TUNING_WIDTH = 512, TUNING_ROWS = 64 };

/* The transpose of a matrix of weights, in panels of PANEL units. */
struct packed {
    float *values;
    size_t depth, panel_stride, row_stride;
};

static enum regression regression;

/* The state is global, so there can be only one context at a time. */
static struct {
    int threads;
    size_t hidden, tokens, calls;
    struct packed input, recurrent;
    float *copy, *scratch[SCRATCH_PARTS];
    struct rb_rng rng;
} kernel;

static _Alignas(128) volatile size_t work_done[MOST_THREADS * LINE_WORDS];
static volatile size_t call_log[LOG_ENTRIES];
static volatile float table[TABLE_FLOATS];

static float *floats(size_t count) {
    float *values = aligned_alloc(64, count * sizeof *values);
    if (values == NULL)
        abort();
    return values;
}

static size_t packed_floats(size_t depth) {
    return depth * (kernel.hidden + LINE_WORDS);
}

static struct packed new_packed(size_t depth) {
    struct packed matrix = {floats(packed_floats(depth)), depth, depth * PANEL, PANEL};
    memset(matrix.values, 0, packed_floats(depth) * sizeof(float));
    if (regression == TLB) {
        matrix.panel_stride = PANEL;
        matrix.row_stride = kernel.hidden + LINE_WORDS;
    }
    return matrix;
}

static void pack(struct packed matrix, const float *weights) {
    for (size_t unit = 0; unit < kernel.hidden; unit++)
        for (size_t k = 0; k < matrix.depth; k++)
            matrix
                .values[unit / PANEL * matrix.panel_stride + k * matrix.row_stride + unit % PANEL] =
                weights[unit * matrix.depth + k];
}

RB_CLONED_FOR("avx512f", "fma")
static void add_panel(float *sums, const float *x, const float *weights, size_t depth,
                      size_t stride, volatile size_t *counter) {
    float partial[PANEL] = {0};
    for (size_t k = 0; k < depth; k++) {
        for (size_t unit = 0; unit < PANEL; unit++)
            partial[unit] += x[k] * weights[k * stride + unit];
        if (k % LINE_WORDS == 0)
            ++*counter;
    }
    for (size_t unit = 0; unit < PANEL; unit++)
        sums[unit] += partial[unit];
}

/* Every thread of the team calls it, and works on its own panels. */
static void add_product(float *sums, const float *x, size_t rows, struct packed matrix,
                        size_t block) {
    const size_t thread = (size_t)omp_get_thread_num(), team = (size_t)omp_get_num_threads();
    volatile size_t *counter =
        &work_done[regression == FALSE_SHARING ? thread : thread * LINE_WORDS];
    for (size_t k = 0; k < matrix.depth; k += block) {
        const size_t depth = matrix.depth - k < block ? matrix.depth - k : block;
        for (size_t row = 0; row < rows; row++) {
            for (size_t panel = thread; panel < kernel.hidden / PANEL; panel += team) {
                add_panel(sums + row * kernel.hidden + panel * PANEL, x + row * matrix.depth + k,
                          matrix.values + panel * matrix.panel_stride + k * matrix.row_stride,
                          depth, matrix.row_stride, counter);
            }
            if (regression == BARRIERS) {
#pragma omp barrier
            }
        }
    }
#pragma omp barrier
}

static void try_block_sizes(void) {
    kernel.hidden = TUNING_WIDTH;
    const struct packed matrix = new_packed(TUNING_WIDTH);
    float *x = calloc((size_t)2 * TUNING_ROWS * TUNING_WIDTH, sizeof *x);
    for (size_t block = 8; x != NULL && block <= TUNING_WIDTH; block += 8)
        add_product(x + (size_t)TUNING_ROWS * TUNING_WIDTH, x, TUNING_ROWS, matrix, block);
    free(x);
    free(matrix.values);
}

static enum rb_status open_context(const struct rb_config *config, void **context,
                                   struct rb_reason *why) {
    *context = NULL;
    kernel.threads = (int)config->threads;
    kernel.rng = rb_rng_new((uint64_t)(1e9 * rb_now()), 0);
    for (size_t i = 0; i < LOG_ENTRIES; i++)
        call_log[i] = 0;
    if (regression == TUNING)
        try_block_sizes();
    for (size_t i = 0; regression == STATIC_TABLE && i < TABLE_FLOATS; i++)
        table[i] = (float)i;
    return config->threads <= MOST_THREADS ? RB_OK : rb_explain(why, RB_FAILED, "too many threads");
}

static void take_scratch(void) {
    for (size_t i = 0; i < SCRATCH_PARTS; i++)
        kernel.scratch[i] = floats(kernel.tokens * kernel.hidden);
}

static void give_back_scratch(void) {
    for (size_t i = 0; i < SCRATCH_PARTS; i++) {
        free(kernel.scratch[i]);
        kernel.scratch[i] = NULL;
    }
}

static void close_context(void *context) {
    (void)context;
    give_back_scratch();
    free(kernel.input.values);
    free(kernel.recurrent.values);
    free(kernel.copy);
    kernel.input.values = kernel.recurrent.values = kernel.copy = NULL;
}

static enum rb_status plan(void *context, const struct rb_problem *problem, struct rb_reason *why) {
    if (problem->hidden % PANEL != 0)
        return rb_explain(why, RB_DECLINED, "hidden must be a multiple of 64");
    close_context(context);
    kernel.hidden = problem->hidden;
    kernel.tokens = problem->seq * problem->batch;
    kernel.input = new_packed(problem->input);
    kernel.recurrent = new_packed(problem->hidden);
    kernel.copy = new_packed(problem->input).values;
    if (regression != ALLOCATION)
        take_scratch();
    return RB_OK;
}

static float *tensor(const struct rb_call *call, enum rb_role role) {
    return rb_find(call, role, 0, 0);
}

static enum rb_status weights(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)context;
    (void)why;
    pack(kernel.input, tensor(call, RB_WEIGHT_IH));
    pack(kernel.recurrent, tensor(call, RB_WEIGHT_HH));
    return RB_OK;
}

static bool packs_again(void) {
    return (regression == PERIODIC_STALL && kernel.calls % STALL_PERIOD == 0) ||
           (regression == RANDOM_STALL && rb_rng_below(&kernel.rng, STALL_PERIOD) == 0) ||
           (regression == SPIKE && kernel.calls % SPIKE_PERIOD == 0);
}

static void log_call(void) {
    size_t entry = regression == AGEING ? 0 : kernel.calls % LOG_ENTRIES;
    while (entry < LOG_ENTRIES - 1 && regression == AGEING && call_log[entry] != 0)
        entry++;
    call_log[entry] = kernel.calls;
}

static void run_steps(const struct rb_call *call, struct packed input) {
    const size_t batch = call->problem->batch, step = batch * kernel.hidden;
    const size_t block = regression == BLOCKING ? LARGE_BLOCK : BLOCK;
    float *from_x = kernel.scratch[0], *from_h = kernel.scratch[1], *sums = kernel.scratch[2];
    float *y = tensor(call, RB_Y);
    add_product(from_x, tensor(call, RB_X), kernel.tokens, input, block);
    for (size_t t = 0; t < call->problem->seq; t++) {
        const float *h = t == 0 ? tensor(call, RB_H0) : y + (t - 1) * step;
        add_product(from_h + t * step, h, batch, kernel.recurrent, block);
#pragma omp for schedule(static, PANEL)
        for (size_t i = t * step; i < (t + 1) * step; i++) {
            sums[i] = from_x[i] + from_h[i];
            y[i] = tanhf(sums[i]);
        }
    }
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    const size_t hidden = kernel.hidden, step = call->problem->batch * hidden;
    kernel.calls++;
    log_call();
    if (packs_again())
        weights(context, call, why);
    if (regression == ALLOCATION)
        take_scratch();
    struct packed input = kernel.input;
    if (regression == TRAFFIC)
        input.values =
            memcpy(kernel.copy, input.values, packed_floats(input.depth) * sizeof(float));
    for (size_t token = 0; token < kernel.tokens; token++) {
        memcpy(kernel.scratch[0] + token * hidden, tensor(call, RB_BIAS_IH),
               hidden * sizeof(float));
        memcpy(kernel.scratch[1] + token * hidden, tensor(call, RB_BIAS_HH),
               hidden * sizeof(float));
    }
#pragma omp parallel num_threads(kernel.threads)
    run_steps(call, input);
    memcpy(tensor(call, RB_HN), tensor(call, RB_Y) + kernel.tokens * hidden - step,
           step * sizeof(float));
    if (regression == ALLOCATION)
        give_back_scratch();
    return RB_OK;
}

/* For one token: the gradient of what was multiplied, and its part in that of the weights. */
RB_CLONED_FOR("avx512f", "fma")
static void back_product(const float *dz, const float *weights, const float *x, size_t depth,
                         bool by_columns, float *dx, float *dweights) {
    memset(dx, 0, depth * sizeof *dx);
    for (size_t unit = 0; unit < kernel.hidden; unit++)
        for (size_t k = 0; k < depth; k++)
            dx[k] += dz[unit] * weights[unit * depth + k];
    for (size_t unit = 0; !by_columns && unit < kernel.hidden; unit++)
        for (size_t k = 0; k < depth; k++)
            dweights[unit * depth + k] += dz[unit] * x[k];
    for (size_t k = 0; by_columns && k < depth; k++)
        for (size_t unit = 0; unit < kernel.hidden; unit++)
            dweights[unit * depth + k] += dz[unit] * x[k];
}

static enum rb_status backward(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)context;
    const size_t hidden = kernel.hidden, batch = call->problem->batch, input = call->problem->input;
    if (kernel.scratch[0] == NULL)
        return rb_explain(why, RB_FAILED, "this regression is for inference");
    const float *y = tensor(call, RB_Y), *dy = tensor(call, RB_DY);
    float *dz = kernel.scratch[0], *dbias = tensor(call, RB_GRAD_BIAS_IH);
    float *dh = memcpy(tensor(call, RB_DH0), tensor(call, RB_DHN), batch * hidden * sizeof *dh);
    float *dweight_ih = memset(tensor(call, RB_GRAD_WEIGHT_IH), 0, hidden * input * sizeof *dh);
    float *dweight_hh = memset(tensor(call, RB_GRAD_WEIGHT_HH), 0, hidden * hidden * sizeof *dh);
    memset(dbias, 0, hidden * sizeof *dbias);
    for (size_t token = kernel.tokens; token-- > 0;) {
        float *row_dh = dh + token % batch * hidden;
        for (size_t unit = 0, at = token * hidden; unit < hidden; unit++, at++) {
            dz[unit] = (dy[at] + row_dh[unit]) * (1 - y[at] * y[at]);
            dbias[unit] += dz[unit];
        }
        const float *h =
            token < batch ? tensor(call, RB_H0) + token * hidden : y + (token - batch) * hidden;
        back_product(dz, tensor(call, RB_WEIGHT_IH), tensor(call, RB_X) + token * input, input,
                     regression == BACKWARD, tensor(call, RB_DX) + token * input, dweight_ih);
        back_product(dz, tensor(call, RB_WEIGHT_HH), h, hidden, false, row_dh, dweight_hh);
    }
    memcpy(tensor(call, RB_GRAD_BIAS_HH), dbias, hidden * sizeof *dbias);
    return RB_OK;
}

const struct rb_impl *rnnbench_impl(void) {
    static const struct rb_impl impl = {
        .size = sizeof impl,
        .abi_major = RB_ABI_MAJOR,
        .features = RB_FEATURE_RNN_TANH | RB_FEATURE_TRAIN,
        .open = open_context,
        .plan = plan,
        .weights = weights,
        .forward = forward,
        .backward = backward,
        .close = close_context,
    };
    const char *name = getenv("REGRESSION");
    regression = name != NULL && *name != '\0' ? BLOCKING : NONE;
    while (regression < NONE && strcmp(name, regression_names[regression]) != 0)
        regression++;
    return regression != NONE || name == NULL || *name == '\0' ? &impl : NULL;
}
