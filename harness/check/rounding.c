/* Checks for the faults of narrow arithmetic that a limit on each element would let pass. */
#include "check/checks.h"
#include "oracle/oracle.h"

/* The largest systematic error (gain), in half ulps of 1. Honest kernels stay near 0.1; one that
 * truncates has 0.7 or more. */
#define MOST_GAIN 0.3
/* A gradient has been through several times as many roundings. */
#define MOST_GRADIENT_GAIN 1.5
/* The gain of a few values is uncertain, so it must also stand out by this many standard errors. */
#define STANDARD_ERRORS 6

/* An activation's error goes into y through every gate, and is large beside a small value. This
 * many times as much counts as further rounding. */
#define ACTIVATION_WEIGHT 100

enum { LOSSLESS_DRAWS = 3 };
enum { CANCELLING_EXPONENT = 6, SUBNORMAL_EXPONENT = -13, EXTREME_DRAWS = 3 };
/* The last TAIL rows and units of the probe lie past the last whole vector of 4, 8, 16 or 32. */
enum { TAIL = 3, PROBE_HIDDEN = 47, PROBE_PROJ = 23, PROBE_ROWS = 19, PROBE_TOKENS = 266 };
enum { WHOLE_HIDDEN = 64, ONE_BLOCK = 256, MANY_BLOCKS = 512 };

/* One layer with enough outputs for their errors to average out. It has no clip, since clipped
 * values would all round the same way. */
static struct rb_case probe_form(struct rb_case c) {
    struct rb_case probe = rb_cell_form(c);
    struct rb_problem *p = &probe.problem;
    const bool has_tail = p->hidden % 2 == 1;
    rb_copy_keys(p, &c.problem, RB_KEY_BIT(RB_KEY_DIR));
    p->req = c.problem.req == RB_ADD ? RB_ADD : RB_WRITE;
    p->clip = p->cell_clip = 0;
    p->hidden = has_tail ? PROBE_HIDDEN : WHOLE_HIDDEN;
    p->proj = p->proj % 2 == 1 ? PROBE_PROJ : p->proj;
    p->input += c.problem.input > ONE_BLOCK ? MANY_BLOCKS : 0;
    p->batch = p->batch == 1 ? 1 : PROBE_ROWS;
    p->seq = PROBE_TOKENS / p->batch;
    return probe;
}

/* A step on inputs that the precision holds exactly, so that only the kernel's roundings count. */
static struct rb_check_step exact_step(const struct rb_trial *trial, const char *doing) {
    struct rb_check_step step = rb_plain_step(trial, doing);
    step.c.data = RB_DATA_NORMAL;
    step.c.problem.pass = RB_INFER;
    step.c.problem.layers = 1;
    if (step.c.problem.dtype == RB_F32)
        step.recipe.held_by = rb_trial_precision(trial)->dtype;
    return step;
}

/* From `first` to before `end`. */
struct span {
    size_t first, end;
};

static struct span tail_of(struct span span) {
    return (struct span){MAX(span.end, span.first + TAIL) - TAIL, span.end};
}

/* Part of an output. Rows are those of the batch, or of a parameter. */
struct block {
    size_t slot;
    const float *actual;
    struct span rows, columns;
};

static bool holds(struct span span, size_t index) {
    return index >= span.first && index < span.end;
}

struct gain {
    double share; /* The share by which the values are too large: the slope of error on value. */
    double standard_error;
};

static struct gain gain_of(const struct rb_trial *trial, struct block block) {
    const rb_dataset *data = trial->loaded;
    const struct rb_slot *slot = rb_slot_at(data->slots, block.slot);
    const struct rb_extent extent = rb_dataset_extent(data, block.slot);
    const bool is_parameter = slot->axes == RB_AXES_FLAT;
    const size_t width = is_parameter ? slot->dims[1] : extent.width;
    const size_t rows = is_parameter ? slot->dims[0] : extent.batch;
    double squares = 0, products = 0, squared_products = 0, cubes = 0, fourth_powers = 0;
    for (size_t at = 0; at < rb_slot_elements(slot); at++) {
        if (!holds(block.rows, at / width % rows) || !holds(block.columns, at % width))
            continue;
        double value = data->expected[block.slot][at];
        if (trial->c.problem.req == RB_ADD)
            value += rb_pattern(data, block.slot, at / width / rows, at);
        const double product = (block.actual[at] - value) * value, square = value * value;
        squares += square;
        products += product;
        squared_products += product * product;
        cubes += product * square;
        fourth_powers += square * square;
    }
    const double share = products / squares;
    const double residue = squared_products - 2 * share * cubes + share * share * fourth_powers;
    /* With few values, what is left after fitting the slope says too little of the noise. */
    const double count = squares * squares / fourth_powers;
    return (struct gain){share, sqrt((count < PROBE_ROWS ? squared_products : residue)) / squares};
}

static bool has_no_gain(struct rb_trial *trial, struct block block) {
    const struct rb_slot *slot = rb_slot_at(trial->loaded->slots, block.slot);
    const struct gain gain = gain_of(trial, block);
    const bool is_gradient = slot->kind == RB_KIND_BACKWARD_OUTPUT;
    const struct rb_precision *precision = rb_trial_precision(trial);
    const double usual =
        (is_gradient ? MOST_GRADIENT_GAIN : MOST_GAIN) *
        (precision->unit + ACTIVATION_WEIGHT * precision->declared.activation_error);
    const double most = fmax(usual, usual / 2 + STANDARD_ERRORS * gain.standard_error);
    /* A block of zeros has a gain of NaN, and passes. */
    if (!(fabs(gain.share) > most))
        return true;
    return rb_fail(
        &trial->failure, RB_CAUSE_WRONG,
        "%s is too %s throughout rows %zu to %zu and columns %zu to %zu, by %.2g of "
        "itself, and rounding to nearest stays within %.2g: suspect %s",
        rb_slot_name(slot).text, gain.share > 0 ? "large" : "small", block.rows.first,
        block.rows.end - 1, block.columns.first, block.columns.end - 1, fabs(gain.share), most,
        is_gradient ? "truncation, or a lost term" : "truncation, or a coarse activation");
}

/* Also judges the tails by themselves, since kernels have separate code for them. */
static bool has_no_gain_anywhere(struct rb_trial *trial, struct block whole) {
    struct block last_rows = whole, last_columns = whole;
    last_rows.rows = tail_of(whole.rows);
    last_columns.columns = tail_of(whole.columns);
    return has_no_gain(trial, whole) && has_no_gain(trial, last_rows) &&
           has_no_gain(trial, last_columns);
}

/* Each gate of a parameter's gradient, and each direction of y, is judged alone. */
static bool output_has_no_gain(struct rb_trial *trial, size_t index) {
    const struct rb_problem *p = &trial->loaded->c.problem;
    const struct rb_slot *slot = rb_slot_at(trial->loaded->slots, index);
    const struct rb_tensor tensor = rb_arena_tensor(trial->session->arena, index);
    g_autoptr(GBytes) values = rb_decode(&tensor, trial->loaded);
    const size_t *dims = slot->axes == RB_AXES_FLAT ? slot->dims : slot->dims + 1;
    const size_t height = slot->axes == RB_AXES_FLAT ? MIN(p->hidden, dims[0]) : dims[0];
    const size_t width = slot->role == RB_Y ? rb_state_width(p) : dims[1];
    for (size_t row = 0; row < dims[0]; row += height)
        for (size_t column = 0; column < dims[1]; column += width)
            if (!has_no_gain_anywhere(trial, (struct block){index,
                                                            g_bytes_get_data(values, NULL),
                                                            {row, MIN(row + height, dims[0])},
                                                            {column, column + width}}))
                return false;
    return true;
}

static bool has_no_bias(struct rb_trial *trial) {
    const struct rb_precision *precision = rb_trial_precision(trial);
    const struct rb_approximation declared = precision->declared;
    /* The check `activations` takes its place: fp32 has no rounding to show, and the other
     * approximations have a gain of their own. */
    if (precision->dtype == RB_F32 || declared.cell_limit > 0 || declared.dynamic_int8 ||
        declared.fixed_point)
        return true;
    struct rb_check_step step = exact_step(trial, NULL);
    step.c.data = RB_DATA_BALANCED;
    step.recipe.exhaustive = true;
    /* Where rounding takes a value across a kink, its gradient is lost, which is a gain too. */
    if (!rb_has_kinks(&trial->c.problem))
        step.c.problem.pass = trial->c.problem.pass;
    const size_t calls_before = trial->calls;
    if (!rb_trial_step(trial, &step))
        return false;
    for (size_t i = 0; trial->calls > calls_before && i < trial->loaded->slots->len; i++)
        if (rb_slot_is_output(rb_slot_at(trial->loaded->slots, i)) && !output_has_no_gain(trial, i))
            return false;
    return true;
}

static bool sums_are_wide(struct rb_trial *trial) {
    struct rb_check_step step =
        exact_step(trial, "with large products that cancel, which takes fp32 sums");
    step.recipe.edit = (struct rb_edit){RB_CANCEL_INPUTS, CANCELLING_EXPONENT};
    return rb_trial_step(trial, &step);
}

static bool keeps_subnormals(struct rb_trial *trial) {
    const rb_role_set biases = RB_ROLE_BIT(RB_BIAS_IH) | RB_ROLE_BIT(RB_BIAS_HH);
    const rb_role_set inputs = RB_ROLE_BIT(RB_X) | RB_ROLE_BIT(RB_H0) | RB_ROLE_BIT(RB_C0);
    struct rb_check_step in = exact_step(trial, "with subnormal x, and weights as much larger");
    struct rb_check_step out =
        exact_step(trial, "with inputs and biases so small that y is subnormal");
    in.recipe.edit = (struct rb_edit){RB_SCALE_INPUT, SUBNORMAL_EXPONENT};
    out.recipe.edit = (struct rb_edit){RB_SCALE_ROLES, SUBNORMAL_EXPONENT, inputs | biases};
    return rb_trial_step(trial, &in) && rb_trial_step(trial, &out);
}

/* With one layer, every state is known exactly, and so the limit is half a level. */
static bool quantizes_exactly(struct rb_trial *trial) {
    struct rb_check_step one = exact_step(trial, "with one layer");
    struct rb_check_step clipping =
        exact_step(trial, "with one layer, and a scale at which h clips");
    clipping.recipe.clipping = true;
    return rb_trial_step(trial, &one) && rb_trial_step(trial, &clipping);
}

/* Rounded real numbers never meet where narrow sums and products of integers overflow. */
static bool takes_extreme_integers(struct rb_trial *trial, uint32_t draw, bool clipping) {
    struct rb_check_step step =
        exact_step(trial, "with the least and the greatest weights, against bytes of 0 and 255");
    step.recipe.edit.kind = RB_EXTREME_LEVELS;
    step.recipe.inputs_draw = draw;
    step.recipe.clipping = clipping;
    return rb_trial_step(trial, &step);
}

/* The limits of dynamic int8 are wide, but on this data there are next to none. Only the first h is
 * lossless, so a call of several steps has no W_hh. */
static bool loses_nothing(struct rb_trial *trial) {
    struct rb_check_step whole =
        exact_step(trial, "with zeros and ones, which dynamic int8 holds exactly");
    whole.recipe.edit.kind = RB_MAKE_LOSSLESS;
    struct rb_check_step one_step = whole;
    one_step.c = rb_resized(whole.c, 1, whole.c.problem.batch);
    for (; one_step.recipe.inputs_draw < LOSSLESS_DRAWS; one_step.recipe.inputs_draw++)
        if (!rb_trial_step(trial, &one_step))
            return false;
    whole.recipe.edit.roles = RB_ROLE_BIT(RB_WEIGHT_HH);
    return rb_trial_step(trial, &whole);
}

static bool check_case(struct rb_trial *trial) {
    const enum rb_dtype dtype = trial->c.problem.dtype;
    if (rb_trial_precision(trial)->declared.dynamic_int8 && !loses_nothing(trial))
        return false;
    if (dtype != RB_I8)
        return sums_are_wide(trial) && (dtype != RB_F16 || keeps_subnormals(trial));
    for (uint32_t draw = 0; draw < EXTREME_DRAWS; draw++)
        if (!takes_extreme_integers(trial, draw, false))
            return false;
    return takes_extreme_integers(trial, 0, true) && quantizes_exactly(trial);
}

static bool check_probe(struct rb_trial *trial) {
    /* Lengths come only with a case that stands in for the probe, which the kernel has declined. */
    trial->c.problem.lengths = false;
    trial->c.row_lengths = NULL;
    return (trial->c.problem.dtype == RB_I8 || has_no_bias(trial)) && check_case(trial);
}

static bool to_narrow_arithmetic(const struct rb_trial *trial, const char **note) {
    (void)note;
    const struct rb_precision *precision = rb_trial_precision(trial);
    return precision != NULL && (precision->dtype != RB_F32 || precision->declared.dynamic_int8);
}

const struct rb_check rb_rounding_check = {
    "rounding",
    "narrow types: biased rounding, narrow sums, extreme and lossless integers",
    check_case,
    {{check_probe, probe_form}},
    .applies = to_narrow_arithmetic};
