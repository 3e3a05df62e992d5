/* The table of tensor roles, and the shape that each has in a given problem. */
#include "model/roles.h"

#include <glib.h>

#include "model/cells.h"

/* The letters are those of rnnbench.h. */
enum dimension { NO_AXIS, T, N, LD, I, H, GH, R, Y, TWO, THREE };

enum condition {
    IF_BIAS = 1 << 0,
    IF_STATE = 1 << 1,
    IF_FINAL = 1 << 2,
    IF_CELL_STATE = 1 << 3,
    IF_PROJ = 1 << 4,
    IF_PEEPHOLE = 1 << 5,
    IF_LENGTHS = 1 << 6,
    IF_ATTENTION = 1 << 7,
    IF_INT8 = 1 << 8,
};

/* A gradient has only a name of its own. The rest follows from its tensor's row. */
struct row {
    const char *name;
    enum rb_kind kind;
    enum dimension dims[3];
    unsigned conditions;
    bool continues, is_gradient;
    enum rb_role other; /* The state that it continues, or what it is the gradient of. */
};

#define CONTINUES(role) .continues = true, .other = (role)
#define GRADIENT_OF(role) .is_gradient = true, .other = (role)

static const struct row rows[] = {
    [RB_X] = {"x", RB_KIND_INPUT, {T, N, I}},
    [RB_H0] = {"h0", RB_KIND_INPUT, {LD, N, R}, IF_STATE},
    [RB_C0] = {"c0", RB_KIND_INPUT, {LD, N, H}, IF_STATE | IF_CELL_STATE},
    [RB_LENGTHS] = {"lengths", RB_KIND_INPUT, {N}, IF_LENGTHS},
    [RB_ATTENTION] = {"attention", RB_KIND_INPUT, {T, N}, IF_ATTENTION},
    [RB_WEIGHT_IH] = {"weight_ih", RB_KIND_PARAMETER, {GH, I}},
    [RB_WEIGHT_HH] = {"weight_hh", RB_KIND_PARAMETER, {GH, R}},
    [RB_BIAS_IH] = {"bias_ih", RB_KIND_PARAMETER, {GH}, IF_BIAS},
    [RB_BIAS_HH] = {"bias_hh", RB_KIND_PARAMETER, {GH}, IF_BIAS},
    [RB_WEIGHT_HR] = {"weight_hr", RB_KIND_PARAMETER, {R, H}, IF_PROJ},
    [RB_WEIGHT_PEEPHOLE] = {"weight_peephole", RB_KIND_PARAMETER, {THREE, H}, IF_PEEPHOLE},
    [RB_QUANTIZATION] = {"quantization", RB_KIND_PARAMETER, {TWO}, IF_INT8},
    [RB_WEIGHT_SCALES] = {"weight_scales", RB_KIND_PARAMETER, {GH}, IF_INT8},
    [RB_PROJ_SCALES] = {"proj_scales", RB_KIND_PARAMETER, {R}, IF_INT8 | IF_PROJ},
    [RB_Y] = {"y", RB_KIND_OUTPUT, {T, N, Y}},
    [RB_HN] = {"hn", RB_KIND_OUTPUT, {LD, N, R}, IF_FINAL, CONTINUES(RB_H0)},
    [RB_CN] = {"cn", RB_KIND_OUTPUT, {LD, N, H}, IF_FINAL | IF_CELL_STATE, CONTINUES(RB_C0)},
    [RB_DY] = {"dy", GRADIENT_OF(RB_Y)},
    [RB_DHN] = {"dhn", GRADIENT_OF(RB_HN)},
    [RB_DCN] = {"dcn", GRADIENT_OF(RB_CN)},
    [RB_DX] = {"dx", GRADIENT_OF(RB_X)},
    [RB_DH0] = {"dh0", GRADIENT_OF(RB_H0)},
    [RB_DC0] = {"dc0", GRADIENT_OF(RB_C0)},
    [RB_DATTENTION] = {"dattention", GRADIENT_OF(RB_ATTENTION)},
    [RB_GRAD_WEIGHT_IH] = {"grad.weight_ih", GRADIENT_OF(RB_WEIGHT_IH)},
    [RB_GRAD_WEIGHT_HH] = {"grad.weight_hh", GRADIENT_OF(RB_WEIGHT_HH)},
    [RB_GRAD_BIAS_IH] = {"grad.bias_ih", GRADIENT_OF(RB_BIAS_IH)},
    [RB_GRAD_BIAS_HH] = {"grad.bias_hh", GRADIENT_OF(RB_BIAS_HH)},
    [RB_GRAD_WEIGHT_HR] = {"grad.weight_hr", GRADIENT_OF(RB_WEIGHT_HR)},
    [RB_GRAD_WEIGHT_PEEPHOLE] = {"grad.weight_peephole", GRADIENT_OF(RB_WEIGHT_PEEPHOLE)},
};

G_STATIC_ASSERT(G_N_ELEMENTS(rows) == RB_ROLE_COUNT);

static const struct row *forward_row(enum rb_role role) {
    return &rows[rows[role].is_gradient ? rows[role].other : role];
}

static enum rb_axes axes_of(const struct row *row) {
    switch (row->dims[0]) {
    case T:
        return RB_AXES_STEPS;
    case LD:
        return RB_AXES_STATES;
    case N:
        return RB_AXES_ROWS;
    default:
        return RB_AXES_FLAT;
    }
}

bool rb_is_quantization(enum rb_role role) {
    return (rows[role].conditions & IF_INT8) != 0;
}

struct rb_role_facts rb_role_facts(enum rb_role role) {
    const struct row *forward = forward_row(role);
    enum rb_kind kind = forward->kind;
    if (rows[role].is_gradient)
        kind = kind == RB_KIND_OUTPUT ? RB_KIND_BACKWARD_INPUT : RB_KIND_BACKWARD_OUTPUT;
    return (struct rb_role_facts){
        .name = rows[role].name,
        .kind = kind,
        .axes = axes_of(forward),
        .follows_layout = forward->dims[0] == T && forward->dims[2] != NO_AXIS,
        .of_each_cell = axes_of(forward) == RB_AXES_FLAT && !rb_is_quantization(role),
    };
}

static unsigned conditions_met(const struct rb_problem *p) {
    const struct rb_cell_traits *cell = rb_cell_traits(p->mode);
    return (p->bias ? IF_BIAS : 0U) | (p->state ? IF_STATE : 0U) | (p->final ? IF_FINAL : 0U) |
           (cell->has_cell_state ? IF_CELL_STATE : 0U) | (p->proj != 0 ? IF_PROJ : 0U) |
           (p->peephole ? IF_PEEPHOLE : 0U) | (p->lengths ? IF_LENGTHS : 0U) |
           (cell->attends ? IF_ATTENTION : 0U) | (p->dtype == RB_I8 ? IF_INT8 : 0U);
}

bool rb_has_role(const struct rb_problem *problem, enum rb_role role) {
    if (rows[role].is_gradient && problem->pass != RB_TRAIN)
        return false;
    return (forward_row(role)->conditions & ~conditions_met(problem)) == 0;
}

struct rb_shape rb_role_shape(const struct rb_problem *problem, enum rb_role role, size_t layer) {
    const size_t sizes[] = {
        [NO_AXIS] = 1,
        [T] = problem->seq,
        [N] = problem->batch,
        [LD] = problem->layers * rb_directions(problem),
        [I] = rb_input_width(problem, layer),
        [H] = problem->hidden,
        [GH] = rb_gates(problem) * problem->hidden,
        [R] = rb_state_width(problem),
        [Y] = rb_output_width(problem),
        [TWO] = 2,
        [THREE] = 3,
    };
    struct rb_shape shape = {0};
    for (size_t axis = 0; axis < G_N_ELEMENTS(shape.dims); axis++) {
        const enum dimension dimension = forward_row(role)->dims[axis];
        shape.rank += dimension != NO_AXIS;
        shape.dims[axis] = sizes[dimension];
    }
    return shape;
}

enum rb_role rb_gradient_role(enum rb_role role) {
    for (size_t gradient = 0; gradient < G_N_ELEMENTS(rows); gradient++)
        if (rows[gradient].is_gradient && rows[gradient].other == role)
            return (enum rb_role)gradient;
    g_assert_not_reached();
}

enum rb_role rb_initial_role(enum rb_role role) {
    return rows[role].continues ? rows[role].other : role;
}
