/* Formulas for a problem's parameters, bytes and FLOPs, and for MXNet's buffer sizes. */
#include "model/sizes.h"

#include "base/size.h"
#include "model/roles.h"

/* The letters are those of rnnbench.h. The numbers name the MXNet pull requests that the formulas
 * come from. It has formulas for cells of 4 gates, of 3, and of 1. */

static void set_mxnet_workspaces(struct rb_mxnet_sizes *sizes, const struct rb_problem *p) {
    const uint64_t L = p->layers, D = rb_directions(p), T = p->seq;
    const uint64_t NH = rb_size_product(p->batch, p->hidden), TH = rb_size_product(T, p->hidden);
    const uint64_t TNH = rb_size_product(T, NH), TNHD = rb_size_product(TNH, D);
    if (rb_gates(p) == 4) {
        sizes->workspace_14713 = rb_size_sum(rb_size_product(4, T + 1, NH), rb_size_product(2, NH),
                                             TNHD, rb_size_product(8, TH));
        sizes->workspace =
            rb_size_sum(rb_size_product(TNH, 4 + D), rb_size_product(6, NH), rb_size_product(8, TH),
                        D == 2 ? rb_size_product(2, TNH) : 0);
        sizes->reserve = rb_size_product(TNHD, 7 * L - 1);
    } else if (rb_gates(p) == 3) {
        sizes->workspace_14713 = rb_size_sum(rb_size_product(4, TNHD), rb_size_product(8, NH));
        sizes->workspace = rb_size_sum(rb_size_product(4, TNHD), rb_size_product(NH, 6 + D));
        sizes->reserve = rb_size_sum(rb_size_product(TNHD, 9 * L + 6), rb_size_product(9, NH, D),
                                     rb_size_product(6, TH));
    } else {
        sizes->workspace_14713 = rb_size_sum(rb_size_product(2, TNHD), rb_size_product(4, NH));
        sizes->workspace = rb_size_sum(rb_size_product(2, TNHD), rb_size_product(NH, 1 + D));
        sizes->reserve = rb_size_sum(rb_size_product(TNHD, 6 * L + 1), rb_size_product(3, NH, D),
                                     rb_size_product(2, TH));
    }
}

static void set_mxnet_caches(struct rb_mxnet_sizes *sizes, const struct rb_problem *p) {
    const uint64_t L = p->layers, D = rb_directions(p), G = rb_gates(p);
    const uint64_t T = p->seq, N = p->batch, I = p->input, H = p->hidden;
    const uint64_t DNH = rb_size_product(D, N, H);
    const uint64_t weights = rb_size_product(
        D, G, H, rb_size_sum(I, H, rb_size_product(L - 1, rb_size_product(D + 1, H))));
    sizes->cache_14713 = rb_size_sum(
        rb_size_product(2, weights), rb_size_product(4, L, DNH), rb_size_product(T, DNH),
        rb_size_product(2, L, D, G, H), rb_size_product(2, L + 2, DNH),
        rb_size_product(6, D, rb_size_sum(I, H, 2), G, H), rb_size_product(2, T, N, I));

    const uint64_t biases = G == 3 ? 4 : G, states = G == 4 ? 2 : 1;
    sizes->cache_15621 =
        rb_size_sum(rb_size_product(2, weights), rb_size_product(L, D, H, biases),
                    rb_size_product(3, L, DNH, states), rb_size_product(2, T, DNH));
}

struct rb_mxnet_sizes rb_mxnet_sizes(const struct rb_problem *problem) {
    struct rb_mxnet_sizes sizes;
    set_mxnet_workspaces(&sizes, problem);
    set_mxnet_caches(&sizes, problem);
    return sizes;
}

static uint64_t matrix_elements(const struct rb_problem *p) {
    const uint64_t widths =
        rb_size_sum(p->input, rb_size_product(p->layers - 1, rb_output_width(p)),
                    rb_size_product(p->layers, rb_state_width(p)));
    return rb_size_product(
        rb_directions(p), p->hidden,
        rb_size_sum(rb_size_product(rb_gates(p), widths), rb_size_product(p->layers, p->proj)));
}

static uint64_t elements_in(struct rb_shape shape) {
    return rb_size_product(shape.dims[0], shape.dims[1], shape.dims[2]);
}

/* The elements of all the problem's tensors that have the role. */
static uint64_t role_elements(const struct rb_problem *p, enum rb_role role) {
    if (!rb_has_role(p, role))
        return 0;
    const uint64_t first = elements_in(rb_role_shape(p, role, 0));
    if (!rb_role_facts(role).of_each_cell)
        return first;
    const uint64_t upper = rb_size_product(p->layers - 1, elements_in(rb_role_shape(p, role, 1)));
    return rb_size_product(rb_directions(p), rb_size_sum(first, upper));
}

uint64_t rb_parameter_count(const struct rb_problem *problem) {
    uint64_t count = 0;
    for (enum rb_role role = 0; role < (enum rb_role)RB_ROLE_COUNT; role++)
        if (rb_role_facts(role).kind == RB_KIND_PARAMETER)
            count = rb_size_sum(count, role_elements(problem, role));
    return count;
}

uint64_t rb_bytes_of(const struct rb_problem *problem, uint64_t elements) {
    return rb_size_product(elements, rb_dtype_bytes(problem->dtype));
}

static uint64_t role_bytes(const struct rb_problem *p, enum rb_role role) {
    return rb_size_product(role_elements(p, role), rb_dtype_bytes(rb_role_type(p, role)));
}

uint64_t rb_parameter_bytes(const struct rb_problem *problem) {
    uint64_t bytes = 0;
    for (enum rb_role role = 0; role < (enum rb_role)RB_ROLE_COUNT; role++)
        if (rb_role_facts(role).kind == RB_KIND_PARAMETER)
            bytes = rb_size_sum(bytes, role_bytes(problem, role));
    return bytes;
}

uint64_t rb_tensor_bytes(const struct rb_problem *problem) {
    uint64_t bytes = 0;
    for (enum rb_role role = 0; role < (enum rb_role)RB_ROLE_COUNT; role++)
        bytes = rb_size_sum(bytes, role_bytes(problem, role));
    return bytes;
}

uint64_t rb_flop_count(const struct rb_problem *problem, uint64_t tokens) {
    return rb_size_product(problem->pass == RB_TRAIN ? 6 : 2, matrix_elements(problem), tokens);
}

double rb_flops(const struct rb_problem *problem, uint64_t tokens) {
    return (double)rb_flop_count(problem, 1) * (double)tokens;
}

struct rb_least_work rb_least_work(const struct rb_problem *problem, uint64_t tokens) {
    const double cells = (double)(problem->layers * rb_directions(problem));
    const double element_bytes = (double)rb_dtype_bytes(rb_role_type(problem, RB_WEIGHT_HH));
    const double recurrent = (double)role_elements(problem, RB_WEIGHT_HH);
    const double passes = problem->pass == RB_TRAIN ? 2 : 1;
    /* Without an initial state, a row's first step multiplies zeros, which a kernel may skip. */
    const double skipped = problem->state ? 0 : 1;
    const double rows = (double)(tokens < problem->batch ? tokens : problem->batch);
    const double steps = passes * ((double)tokens / (double)problem->batch - skipped);
    return (struct rb_least_work){
        .flops = rb_flops(problem, tokens) - skipped * rows * recurrent * (4 * passes - 2),
        .weight_bytes =
            element_bytes * ((double)matrix_elements(problem) - (steps > 0 ? 0 : recurrent)),
        .step_bytes =
            element_bytes * (recurrent + (double)role_elements(problem, RB_WEIGHT_HR)) / cells,
        .further_steps = steps > 1 ? cells * (steps - 1) : 0,
    };
}

bool rb_sizes_overflow(const struct rb_problem *problem) {
    const struct rb_mxnet_sizes mxnet = rb_mxnet_sizes(problem);
    /* Reports give MXNet's counts in bytes. */
    const uint64_t mxnet_bytes =
        rb_bytes_of(problem, rb_size_sum(mxnet.workspace_14713, mxnet.workspace, mxnet.reserve,
                                         mxnet.cache_14713, mxnet.cache_15621));
    return mxnet_bytes == RB_TOO_LARGE || rb_tensor_bytes(problem) == RB_TOO_LARGE ||
           rb_flop_count(problem, rb_size_product(problem->seq, problem->batch)) == RB_TOO_LARGE;
}
