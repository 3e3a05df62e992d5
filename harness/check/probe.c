/* Reads a kernel's own activations through crafted weights. The matrices are zero, so b_ih alone
 * sets each gate: open, shut, or to an input of the unit's own. An output is then one activation
 * times others that are saturated, and those are read first and divided out. */
#include "check/probe.h"

#include <float.h>

#include "base/rng.h"
#include "check/crafted.h"
#include "data/quantize.h"
#include "model/cells.h"

#define OPEN 30.0F
#define SHUT (-OPEN)
/* Stands in for a number, and means each unit's own input. */
#define OWN NAN

/* With several steps, the first channel of x holds an LSTM's c until the last. Every type holds
 * these two exactly, and their product outweighs any bias. */
#define HOLDING_INPUT 30.0F
#define HOLDING_WEIGHT 1.875F
/* A c that has faded further by then is not read. */
#define LEAST_HELD 0.1

/* A reading has been through about as many roundings, of values of up to 1. */
#define ROUNDINGS 4
/* Under a tighter limit, c cannot show a whole tanh. */
#define LEAST_ROOM 1.1
/* Within any limit, and several steps of any fixed point. */
#define SMALL_CELL 0x1p-4F

enum { I, F, G, O };
enum { R, Z, N };
enum { FEW_ROWS = 3 };

struct probe {
    rb_crafted crafted;
    const struct rb_problem *p;
    const struct rb_precision *precision; /* NULL for plain fp32. */
    struct rb_approximation declared;
    struct rb_activation_errors *errors;
    bool has_states; /* Else all that there is to read is y at the first step. */
    bool holds;      /* c has to be held until the last step. */
    float room;      /* The largest c to use. */
    size_t count;    /* Of the elements that a call reads: [cells][batch][hidden]. */
    float *inputs;   /* [hidden] */
    bool failed;
    GPtrArray *arrays; /* Those of the calls, which live until the next inputs. */
};

static void probe_clear(struct probe *probe) {
    rb_crafted_clear(&probe->crafted);
    g_free(probe->inputs);
    g_clear_pointer(&probe->arrays, g_ptr_array_unref);
}

/* Choosing the case. */

static struct rb_case with_activations_of(const struct rb_problem *own, struct rb_case c) {
    c.problem.activation = own->activation;
    c.problem.gate_activation = own->gate_activation;
    c.problem.cell_clip = own->cell_clip;
    return c;
}

/* With one step, every layer and direction shows in the final states. The later cases are for
 * kernels of fixed sizes, of fixed activations, or without states. */
static bool choose_case(rb_crafted *crafted) {
    const struct rb_problem *own = &crafted->trial->c.problem;
    struct rb_case step = rb_case_defaults();
    step.problem = (struct rb_problem){sizeof *own,
                                       own->mode,
                                       own->direction,
                                       own->pass,
                                       RB_WRITE,
                                       own->dtype,
                                       own->layers,
                                       own->input,
                                       own->hidden,
                                       own->proj,
                                       .seq = 1,
                                       .batch = MIN(own->batch, FEW_ROWS),
                                       .peephole = own->peephole,
                                       .bias = true,
                                       .state = true,
                                       .final = true,
                                       .layout = own->layout,
                                       .gap = own->gap,
                                       .common_scale = own->common_scale,
                                       .common_proj_scale = own->common_proj_scale,
                                       .full_weights = own->full_weights};
    struct rb_case unprojected = step;
    unprojected.problem.proj = 0;
    unprojected.problem.common_proj_scale = false;
    const struct rb_case all_rows = rb_resized(step, 1, own->batch);
    struct rb_case whole = rb_resized(step, own->seq, own->batch);
    whole.problem.layers = 1;
    whole.problem.direction = RB_FWD;
    struct rb_case stateless = with_activations_of(own, whole);
    stateless.problem.state = stateless.problem.final = false;
    const struct rb_case cases[] = {unprojected,
                                    all_rows,
                                    with_activations_of(own, all_rows),
                                    whole,
                                    with_activations_of(own, whole),
                                    stateless};
    return rb_crafted_open(crafted, cases, G_N_ELEMENTS(cases));
}

static size_t cell_count(const struct probe *probe) {
    return probe->p->layers * rb_directions(probe->p);
}

static void set_holding_weights(const struct probe *probe) {
    const struct rb_crafted_tensor x = rb_crafted_input(&probe->crafted, RB_X, 0);
    const struct rb_crafted_tensor weights = rb_crafted_input(&probe->crafted, RB_WEIGHT_IH, 0);
    const size_t hidden = probe->p->hidden;
    rb_crafted_fill(&probe->crafted, RB_X, HOLDING_INPUT);
    for (size_t row = 1; row <= probe->p->batch; row++)
        x.values[x.count - row * x.width] = 0;
    /* g is saturated too, so that what leaks through i does not depend on the unit's input. */
    for (size_t row = 0; row < O * hidden; row++)
        weights.values[row * weights.width] = row / hidden == I ? -HOLDING_WEIGHT : HOLDING_WEIGHT;
}

/* An int8 kernel may round a bias to the product of these two scales. */
static float data_scale(const struct probe *probe) {
    return probe->holds ? 4 : 64;
}

static float weight_scale(const struct probe *probe) {
    return probe->holds ? 32 : 1024;
}

static void set_constants(const struct probe *probe) {
    const rb_crafted *crafted = &probe->crafted;
    static const enum rb_role zeros[] = {RB_WEIGHT_IH, RB_WEIGHT_HH,       RB_BIAS_HH,
                                         RB_WEIGHT_HR, RB_WEIGHT_PEEPHOLE, RB_ATTENTION};
    for (size_t i = 0; i < G_N_ELEMENTS(zeros); i++)
        rb_crafted_fill(crafted, zeros[i], 0);
    rb_crafted_fill(crafted, RB_X, 1);
    if (probe->holds)
        set_holding_weights(probe);
    if (probe->p->dtype != RB_I8)
        return;
    float *quantization = rb_crafted_input(crafted, RB_QUANTIZATION, 0).values;
    quantization[0] = data_scale(probe);
    quantization[1] = 128;
    rb_crafted_fill(crafted, RB_WEIGHT_SCALES, weight_scale(probe));
}

/* Leaves `p` NULL if the plugin takes no case. */
static bool probe_open(struct probe *probe, struct rb_trial *trial) {
    *probe = (struct probe){{trial}, .precision = rb_trial_precision(trial)};
    if (!choose_case(&probe->crafted))
        return false;
    if (probe->crafted.data == NULL)
        return true;
    const struct rb_problem *p = probe->p = &probe->crafted.data->c.problem;
    if (probe->precision != NULL)
        probe->declared = probe->precision->declared;
    probe->has_states = p->state;
    probe->holds = p->state && p->seq > 1 && rb_cell_traits(p->mode)->has_cell_state;
    probe->room = fminf(p->cell_clip > 0 ? p->cell_clip : INFINITY,
                        probe->declared.cell_limit > 0 ? probe->declared.cell_limit : INFINITY);
    probe->count = cell_count(probe) * p->batch * p->hidden;
    probe->inputs = g_new0(float, p->hidden);
    probe->arrays = g_ptr_array_new_with_free_func(g_free);
    set_constants(probe);
    return true;
}

/* Making a call. */

/* The nearest value that the kernel has no reason to round. */
static float held(const struct probe *probe, double value) {
    if (probe->p->dtype == RB_I8) {
        const double scale = data_scale(probe) * weight_scale(probe);
        return (float)(rint(value * scale) / scale);
    }
    return (float)(probe->precision != NULL ? rb_round_to(probe->precision, value) : value);
}

struct setting {
    float gates[4], h0, c0;
};

/* Zeros for what the call does not show, and after the kernel has failed. */
struct outputs {
    double *h, *c;
};

static float value_for(const struct probe *probe, float setting, size_t at) {
    return isnan(setting) ? probe->inputs[at % probe->p->hidden] : setting;
}

static void apply(const struct probe *probe, struct setting setting) {
    for (size_t cell = 0; cell < cell_count(probe); cell++) {
        const struct rb_crafted_tensor bias = rb_crafted_input(&probe->crafted, RB_BIAS_IH, cell);
        for (size_t at = 0; at < bias.count; at++)
            bias.values[at] = value_for(probe, setting.gates[at / probe->p->hidden], at);
    }
    rb_crafted_fill(&probe->crafted, RB_H0, setting.h0);
    const struct rb_crafted_tensor c0 = rb_crafted_input(&probe->crafted, RB_C0, 0);
    for (size_t at = 0; at < c0.count; at++)
        c0.values[at] = CLAMP(value_for(probe, setting.c0, at), -probe->room, probe->room);
}

static double *new_array(const struct probe *probe) {
    double *values = g_new0(double, probe->count);
    g_ptr_array_add(probe->arrays, values);
    return values;
}

static void copy_output(const struct probe *probe, enum rb_role role, double *values) {
    g_autoptr(GBytes) output = rb_crafted_output(&probe->crafted, role);
    const float *floats = g_bytes_get_data(output, NULL);
    for (size_t at = 0; at < probe->count; at++)
        values[at] = floats[at];
}

/* A projection hides the units, and the levels of int8 are too coarse. */
static bool shows_h(const struct probe *probe) {
    return probe->p->proj == 0 && probe->p->dtype != RB_I8;
}

static struct outputs call_as_set(struct probe *probe) {
    const struct outputs outputs = {new_array(probe), new_array(probe)};
    probe->failed = probe->failed || !rb_crafted_call(&probe->crafted);
    if (probe->failed)
        return outputs;
    const bool in_final_state = probe->has_states && (probe->p->seq == 1 || probe->holds);
    if (shows_h(probe))
        copy_output(probe, in_final_state ? RB_HN : RB_Y, outputs.h);
    if (rb_has_role(probe->p, RB_CN))
        copy_output(probe, RB_CN, outputs.c);
    return outputs;
}

static struct outputs call(struct probe *probe, struct setting setting) {
    apply(probe, setting);
    return call_as_set(probe);
}

/* Readings. */

static bool has_tanh(const struct probe *probe) {
    return probe->p->mode != RB_RNN_RELU && probe->p->activation == RB_TANH;
}

static double rounding_of_reading(const struct probe *probe) {
    const double unit = probe->precision != NULL ? probe->precision->unit : 0x1p-22;
    return ROUNDINGS * unit + rb_cell_step(probe->declared) * fmax(1.25, 4 / probe->room);
}

/* The reading's input is the unit's own, unless it has one. */
static void note(const struct probe *probe, size_t at, struct rb_activation_reading reading) {
    const struct rb_problem *p = probe->p;
    const bool is_smooth =
        reading.curve == RB_CURVE_TANH ? has_tanh(probe) : p->gate_activation == RB_SIGMOID;
    if (probe->failed || !is_smooth)
        return;
    reading.cell = at / p->hidden / p->batch;
    reading.unit = at % p->hidden;
    reading.input = value_for(probe, (float)reading.input, at);
    reading.rounding += rounding_of_reading(probe);
    rb_add_activation_reading(probe->errors, probe->precision, reading);
}

static struct rb_activation_reading of_tanh(const char *gate, double value) {
    return (struct rb_activation_reading){RB_CURVE_TANH, gate, .input = OWN, .value = value};
}

static struct rb_activation_reading of_sigmoid(const char *gate, double value) {
    return (struct rb_activation_reading){RB_CURVE_SIGMOID, gate, .input = OWN, .value = value};
}

static struct rb_activation_reading uncertain(struct rb_activation_reading reading,
                                              double other_errors) {
    reading.other_errors = other_errors;
    return reading;
}

/* What the saturated activations come to in each element, which may be short of 0 and 1. */
struct saturated {
    double *shut, *open; /* The sigmoid. */
    double *held;        /* The share of c that is left when the last step begins. */
    double *g, *tanh_c;  /* An LSTM's two tanh. */
};

static void read_rnn(struct probe *probe) {
    const double *h = call(probe, (struct setting){{OWN}}).h;
    for (size_t at = 0; at < probe->count; at++)
        note(probe, at, of_tanh("h", h[at]));
}

/* h' = (1 - z)*n + z*h */
static double *update_gates(struct probe *probe, float z) {
    double *with = call(probe, (struct setting){{[Z] = z}, .h0 = 1}).h;
    const double *without = call(probe, (struct setting){{[Z] = z}}).h;
    for (size_t at = 0; at < probe->count; at++)
        with[at] -= without[at];
    return with;
}

static bool is_classic(const struct probe *probe) {
    return probe->p->mode == RB_GRU_CLASSIC || probe->p->mode == RB_AUGRU_CLASSIC;
}

/* Makes the recurrent part of n's sum `gain` times r. */
static void set_reset_gain(const struct probe *probe, float gain) {
    const size_t hidden = probe->p->hidden;
    const bool classic = is_classic(probe);
    for (size_t cell = 0; cell < cell_count(probe); cell++) {
        float *values =
            rb_crafted_input(&probe->crafted, classic ? RB_WEIGHT_HH : RB_BIAS_HH, cell).values;
        for (size_t unit = 0, row = N * hidden; unit < hidden; unit++, row++)
            values[classic ? row * hidden + unit : row] = gain;
    }
}

static float cancelling_bias(const struct probe *probe, float gain, size_t at) {
    return held(probe, -gain / (1 + expf(-value_for(probe, OWN, at))));
}

/* r shows only through n's tanh. So n's bias cancels the true r, and what is left is amplified far
 * past that tanh's own error. */
static void read_reset_gate(struct probe *probe, const struct saturated *saturated) {
    const float gain = probe->declared.fixed_point ? RB_FIXED_POINT_RANGE / 2 : 16;
    const size_t hidden = probe->p->hidden;
    const float h0 = is_classic(probe);
    apply(probe, (struct setting){{[R] = OWN, [Z] = SHUT}, h0});
    for (size_t cell = 0; cell < cell_count(probe); cell++) {
        float *bias = rb_crafted_input(&probe->crafted, RB_BIAS_IH, cell).values + N * hidden;
        for (size_t unit = 0; unit < hidden; unit++)
            bias[unit] = cancelling_bias(probe, gain, unit);
    }
    set_reset_gain(probe, gain);
    const double *h = call_as_set(probe).h;
    set_reset_gain(probe, 0);
    for (size_t at = 0; at < probe->count; at++) {
        const double n = (h[at] - h0 * saturated->shut[at]) / (1 - saturated->shut[at]);
        /* A saturated n says only that r is off by at least so much. */
        const double known = CLAMP(n, -0.9, 0.9);
        const double r = (atanh(known) - cancelling_bias(probe, gain, at)) / gain;
        note(probe, at, uncertain(of_sigmoid("r", r), 1 / (gain * (1 - known * known))));
    }
}

static void read_gru(struct probe *probe, const struct saturated *saturated) {
    const double *z = update_gates(probe, OWN);
    const double *h = call(probe, (struct setting){{[Z] = SHUT, [N] = OWN}}).h;
    for (size_t at = 0; at < probe->count; at++) {
        note(probe, at, of_sigmoid("z", z[at]));
        note(probe, at, of_tanh("n", h[at] / (1 - saturated->shut[at])));
    }
    /* Dynamic int8 would round a classic GRU's r*h. */
    if (has_tanh(probe) && !(is_classic(probe) && probe->declared.dynamic_int8))
        read_reset_gate(probe, saturated);
}

/* c' = f*c + i*g. Gives the share of c0 that is left at the end. */
static double *kept_shares(struct probe *probe, float f) {
    const float c0 = fminf(4, probe->room / 2);
    double *with = call(probe, (struct setting){{[I] = SHUT, [F] = f}, .c0 = c0}).c;
    const double *without = call(probe, (struct setting){{[I] = SHUT, [F] = f}}).c;
    for (size_t at = 0; at < probe->count; at++)
        with[at] = (with[at] - without[at]) / c0;
    return with;
}

static struct saturated saturate_lstm(struct probe *probe) {
    const struct saturated saturated = {
        .open = kept_shares(probe, OPEN),
        .held = new_array(probe),
        .g = call(probe, (struct setting){{OPEN, SHUT, OPEN}}).c,
        .tanh_c = call(probe, (struct setting){{SHUT, OPEN, 0, OPEN}, .c0 = OPEN}).h};
    for (size_t at = 0; at < probe->count; at++) {
        const double steps = (double)probe->p->seq, all_steps = saturated.open[at];
        saturated.open[at] = steps > 1 ? pow(all_steps, 1 / steps) : all_steps;
        saturated.held[at] = steps > 1 ? all_steps / saturated.open[at] : 1;
        saturated.g[at] /= saturated.open[at];
        saturated.tanh_c[at] /= saturated.open[at];
    }
    return saturated;
}

/* h' = o*tanh(c') */
static void read_lstm_output(struct probe *probe, const struct saturated *saturated) {
    const struct outputs swept = call(probe, (struct setting){{SHUT, OPEN, 0, OPEN}, .c0 = OWN});
    const double *o = call(probe, (struct setting){{SHUT, OPEN, 0, OWN}, .c0 = OPEN}).h;
    for (size_t at = 0; at < probe->count; at++) {
        struct rb_activation_reading of_c = of_tanh("c", swept.h[at] / saturated->open[at]);
        of_c.input = swept.c[at];
        note(probe, at, of_c);
        if (!(saturated->held[at] < LEAST_HELD))
            note(probe, at, of_sigmoid("o", o[at] / saturated->tanh_c[at]));
    }
}

static void read_lstm(struct probe *probe, const struct saturated *saturated) {
    const double *f = kept_shares(probe, OWN);
    for (size_t at = 0; at < probe->count; at++) {
        /* While c is held, f is open by another amount for each input. */
        struct rb_activation_reading reading = uncertain(
            of_sigmoid("f", f[at] / saturated->held[at]), 2 * (double)(probe->p->seq - 1));
        reading.rounding = rounding_of_reading(probe) * fmax(1 / saturated->held[at] - 1, 0);
        if (!(saturated->held[at] < LEAST_HELD))
            note(probe, at, reading);
    }
    if (!has_tanh(probe) || probe->room < LEAST_ROOM)
        return;
    const double *g = call(probe, (struct setting){{OPEN, SHUT, OWN}}).c;
    const double *i = call(probe, (struct setting){{OWN, SHUT, OPEN}}).c;
    for (size_t at = 0; at < probe->count; at++) {
        /* What leaks in while c is held, and then through the shut f. */
        const double leak = fabs(1 - saturated->open[at]) * (double)(probe->p->seq - 1);
        note(probe, at, uncertain(of_tanh("g", g[at] / saturated->open[at]), leak));
        note(probe, at, uncertain(of_sigmoid("i", i[at] / saturated->g[at]), 2 * leak));
    }
    if (shows_h(probe))
        read_lstm_output(probe, saturated);
}

/* Without states, a saturated activation cannot be read apart, and its error is in each reading. */
static void read_without_states(struct probe *probe) {
    if (rb_cell_traits(probe->p->mode)->has_cell_state) {
        const double *open = call(probe, (struct setting){{OPEN, SHUT, OPEN, OPEN}}).h;
        const double *o = call(probe, (struct setting){{OPEN, SHUT, OPEN, OWN}}).h;
        for (size_t at = 0; probe->room >= LEAST_ROOM && at < probe->count; at++)
            note(probe, at, uncertain(of_sigmoid("o", o[at] / open[at]), 1));
        return;
    }
    const double *n = call(probe, (struct setting){{[Z] = SHUT, [N] = OWN}}).h;
    const double *z = call(probe, (struct setting){{[Z] = OWN, [N] = OPEN}}).h;
    for (size_t at = 0; has_tanh(probe) && at < probe->count; at++) {
        note(probe, at, uncertain(of_tanh("n", n[at]), 1));
        note(probe, at, uncertain(of_sigmoid("z", 1 - z[at]), 1));
    }
}

static struct saturated read_saturated(struct probe *probe) {
    if (!probe->has_states || rb_gates(probe->p) == 1)
        return (struct saturated){0};
    if (rb_cell_traits(probe->p->mode)->has_cell_state)
        return saturate_lstm(probe);
    return (struct saturated){.shut = update_gates(probe, SHUT)};
}

static void read_at_inputs(struct probe *probe, const struct saturated *saturated) {
    const guint lasting = probe->arrays->len;
    if (saturated->open != NULL)
        read_lstm(probe, saturated);
    else if (saturated->shut != NULL)
        read_gru(probe, saturated);
    else if (rb_gates(probe->p) == 1)
        read_rnn(probe);
    else
        read_without_states(probe);
    g_ptr_array_set_size(probe->arrays, (int)lasting);
}

static void read_all(struct probe *probe, size_t inputs) {
    const size_t hidden = probe->p->hidden;
    const struct saturated saturated = read_saturated(probe);
    /* Each unit meets every stretch of inputs once, at a place and in an order of its own. */
    struct rb_rng rng = rb_rng_new(probe->crafted.trial->settings.seed, hidden);
    g_autofree size_t *first = g_new(size_t, hidden);
    for (size_t unit = 0; unit < hidden; unit++)
        first[unit] = rb_rng_below(&rng, inputs);
    for (size_t nth = 0; nth < inputs + 2 && !probe->failed; nth++) {
        for (size_t unit = 0; unit < hidden; unit++) {
            const double place = (double)((first[unit] + nth) % inputs) + rb_rng_unit(&rng);
            probe->inputs[unit] = nth < inputs
                                      ? held(probe, rb_curve_input(2 * place / (double)inputs - 1))
                                  : (nth + unit) % 2 == 0 ? OPEN
                                                          : SHUT;
        }
        read_at_inputs(probe, &saturated);
    }
}

static bool shows_any(const struct probe *probe) {
    return probe->p != NULL && probe->p->mode != RB_RNN_RELU &&
           (shows_h(probe) || rb_has_role(probe->p, RB_CN));
}

bool rb_probe_activations(struct rb_trial *trial, size_t inputs,
                          struct rb_activation_errors *errors) {
    struct probe probe;
    const bool opened = probe_open(&probe, trial);
    probe.errors = errors;
    if (opened && shows_any(&probe))
        read_all(&probe, inputs);
    probe_clear(&probe);
    return opened && !probe.failed;
}

GArray *rb_curve_records(const struct rb_activation_errors *errors,
                         struct rb_approximation declared) {
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(struct rb_curve_record));
    g_array_set_clear_func(records, rb_curve_record_clear);
    for (enum rb_curve curve = 0; curve < RB_CURVE_COUNT; curve++) {
        if (errors->largest[curve].gate == NULL)
            continue;
        const struct rb_curve_record record = {
            rb_intern(rb_curve_names[curve]), declared.activation_error,
            g_array_new(FALSE, FALSE, sizeof(double)), g_array_new(FALSE, FALSE, sizeof(double))};
        for (size_t i = 0; i < RB_CURVE_STRETCHES; i++) {
            const struct rb_curve_point point = errors->curves[curve][i];
            if (!point.is_read || !isfinite(point.error))
                continue;
            g_array_append_val(record.inputs, point.input);
            g_array_append_val(record.errors, point.error);
        }
        g_array_append_val(records, record);
    }
    return records->len > 0 ? g_steal_pointer(&records) : NULL;
}

/* The value of the number's lowest set bit. */
static double grid_of(double value) {
    int exponent = 0;
    const uint64_t digits = (uint64_t)ldexp(fabs(frexp(value, &exponent)), DBL_MANT_DIG);
    return digits == 0 ? INFINITY : ldexp((double)(digits & -digits), exponent - DBL_MANT_DIG);
}

static void read_cell(struct probe *probe, float c0, struct rb_cell_reading *reading) {
    enum { GRID_CALLS = 8 };
    probe->room = INFINITY;
    const double *c = call(probe, (struct setting){{OPEN, OPEN, copysignf(OPEN, c0)}, .c0 = c0}).c;
    *reading = (struct rb_cell_reading){INFINITY, -INFINITY, INFINITY, INFINITY};
    for (size_t at = 0; at < probe->count; at++) {
        reading->least = isnan(c[at]) ? -INFINITY : fmin(reading->least, c[at]);
        reading->most = fmax(reading->most, c[at]);
    }
    c = call(probe, (struct setting){{SHUT, OPEN}, .c0 = SMALL_CELL}).c;
    for (size_t at = 0; at < probe->count; at++)
        reading->kept = fmin(reading->kept, c[at] / SMALL_CELL);
    for (int nth = 1; nth <= GRID_CALLS; nth++) {
        c = call(probe, (struct setting){{-1, SHUT, (float)nth / GRID_CALLS}}).c;
        for (size_t at = 0; at < probe->count; at++)
            reading->grid = fmin(reading->grid, isfinite(c[at]) ? grid_of(c[at]) : 0);
    }
}

bool rb_probe_cell(struct rb_trial *trial, float c0, struct rb_cell_reading *reading) {
    struct probe probe;
    *reading = (struct rb_cell_reading){NAN, NAN};
    const bool opened = probe_open(&probe, trial);
    if (opened && probe.p != NULL && rb_has_role(probe.p, RB_CN) && probe.p->cell_clip == 0)
        read_cell(&probe, c0, reading);
    probe_clear(&probe);
    return opened && !probe.failed;
}
