#include "model/slots.h"

static const struct {
    const char *name;
    enum rb_kind kind;
    enum rb_axes axes;
} roles[] = {
    [RB_X] = {"x", RB_KIND_INPUT, RB_AXES_STEPS},
    [RB_H0] = {"h0", RB_KIND_INPUT, RB_AXES_STATES},
    [RB_C0] = {"c0", RB_KIND_INPUT, RB_AXES_STATES},
    [RB_LENGTHS] = {"lengths", RB_KIND_INPUT, RB_AXES_ROWS},
    [RB_WEIGHT_IH] = {"weight_ih", RB_KIND_PARAMETER, RB_AXES_FLAT},
    [RB_WEIGHT_HH] = {"weight_hh", RB_KIND_PARAMETER, RB_AXES_FLAT},
    [RB_BIAS_IH] = {"bias_ih", RB_KIND_PARAMETER, RB_AXES_FLAT},
    [RB_BIAS_HH] = {"bias_hh", RB_KIND_PARAMETER, RB_AXES_FLAT},
    [RB_WEIGHT_HR] = {"weight_hr", RB_KIND_PARAMETER, RB_AXES_FLAT},
    [RB_WEIGHT_PEEPHOLE] = {"weight_peephole", RB_KIND_PARAMETER, RB_AXES_FLAT},
    [RB_Y] = {"y", RB_KIND_OUTPUT, RB_AXES_STEPS},
    [RB_HN] = {"hn", RB_KIND_OUTPUT, RB_AXES_STATES},
    [RB_CN] = {"cn", RB_KIND_OUTPUT, RB_AXES_STATES},
    [RB_DY] = {"dy", RB_KIND_BACKWARD_INPUT, RB_AXES_STEPS},
    [RB_DHN] = {"dhn", RB_KIND_BACKWARD_INPUT, RB_AXES_STATES},
    [RB_DCN] = {"dcn", RB_KIND_BACKWARD_INPUT, RB_AXES_STATES},
    [RB_DX] = {"dx", RB_KIND_BACKWARD_OUTPUT, RB_AXES_STEPS},
    [RB_DH0] = {"dh0", RB_KIND_BACKWARD_OUTPUT, RB_AXES_STATES},
    [RB_DC0] = {"dc0", RB_KIND_BACKWARD_OUTPUT, RB_AXES_STATES},
    [RB_GRAD_WEIGHT_IH] = {"grad.weight_ih", RB_KIND_BACKWARD_OUTPUT, RB_AXES_FLAT},
    [RB_GRAD_WEIGHT_HH] = {"grad.weight_hh", RB_KIND_BACKWARD_OUTPUT, RB_AXES_FLAT},
    [RB_GRAD_BIAS_IH] = {"grad.bias_ih", RB_KIND_BACKWARD_OUTPUT, RB_AXES_FLAT},
    [RB_GRAD_BIAS_HH] = {"grad.bias_hh", RB_KIND_BACKWARD_OUTPUT, RB_AXES_FLAT},
    [RB_GRAD_WEIGHT_HR] = {"grad.weight_hr", RB_KIND_BACKWARD_OUTPUT, RB_AXES_FLAT},
    [RB_GRAD_WEIGHT_PEEPHOLE] = {"grad.weight_peephole", RB_KIND_BACKWARD_OUTPUT, RB_AXES_FLAT},
};

/* A dimension of 0 is an axis that the tensor lacks. */
static void add(GArray *slots, enum rb_role role, size_t first, size_t second, size_t third) {
    const struct rb_slot slot = {
        .role = role,
        .kind = roles[role].kind,
        .axes = roles[role].axes,
        .rank = 1U + (second != 0) + (third != 0),
        .dims = {first, MAX(second, 1), MAX(third, 1)},
    };
    g_array_append_val(slots, slot);
}

static void add_parameters(GArray *slots, const struct rb_problem *p, size_t layer,
                           size_t direction) {
    const size_t first = slots->len, gate_rows = rb_gates(p) * p->hidden;
    add(slots, RB_WEIGHT_IH, gate_rows, rb_input_width(p, layer), 0);
    add(slots, RB_WEIGHT_HH, gate_rows, rb_state_width(p), 0);
    if (p->bias) {
        add(slots, RB_BIAS_IH, gate_rows, 0, 0);
        add(slots, RB_BIAS_HH, gate_rows, 0, 0);
    }
    if (p->proj != 0)
        add(slots, RB_WEIGHT_HR, p->proj, p->hidden, 0);
    if (p->peephole)
        add(slots, RB_WEIGHT_PEEPHOLE, 3, p->hidden, 0);
    for (size_t i = first; i < slots->len; i++) {
        g_array_index(slots, struct rb_slot, i).layer = layer;
        g_array_index(slots, struct rb_slot, i).direction = direction;
    }
}

/* A sequence and, if wanted, the h and c states, whose roles follow the sequence's. */
static void add_sequence(GArray *slots, const struct rb_problem *p, enum rb_role role, size_t width,
                         bool with_states) {
    const size_t cells = p->layers * rb_directions(p);
    add(slots, role, p->seq, p->batch, width);
    if (with_states)
        add(slots, (enum rb_role)(role + 1), cells, p->batch, rb_state_width(p));
    if (with_states && p->mode == RB_LSTM)
        add(slots, (enum rb_role)(role + 2), cells, p->batch, p->hidden);
}

GArray *rb_slots(const struct rb_problem *problem) {
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(struct rb_slot));
    for (size_t layer = 0; layer < problem->layers; layer++)
        for (size_t direction = 0; direction < rb_directions(problem); direction++)
            add_parameters(slots, problem, layer, direction);
    const size_t parameters = slots->len;

    add_sequence(slots, problem, RB_X, problem->input, problem->state);
    if (problem->lengths)
        add(slots, RB_LENGTHS, problem->batch, 0, 0);
    add_sequence(slots, problem, RB_Y, rb_output_width(problem), problem->final);
    if (problem->pass == RB_INFER)
        return slots;

    add_sequence(slots, problem, RB_DY, rb_output_width(problem), problem->final);
    add_sequence(slots, problem, RB_DX, problem->input, problem->state);
    for (size_t i = 0; i < parameters; i++) {
        struct rb_slot gradient = *rb_slot_at(slots, i);
        gradient.role = rb_gradient_role(gradient.role);
        gradient.kind = RB_KIND_BACKWARD_OUTPUT;
        g_array_append_val(slots, gradient);
    }
    return slots;
}

struct rb_slot_name rb_slot_name(const struct rb_slot *slot) {
    struct rb_slot_name name;
    if (slot->axes == RB_AXES_FLAT)
        g_snprintf(name.text, sizeof name.text, "%s_l%zu%s", roles[slot->role].name, slot->layer,
                   slot->direction == 1 ? "_reverse" : "");
    else
        g_strlcpy(name.text, roles[slot->role].name, sizeof name.text);
    return name;
}

struct rb_tensor rb_slot_tensor(const struct rb_slot *slot) {
    return (struct rb_tensor){
        .size = sizeof(struct rb_tensor),
        .role = slot->role,
        .dtype = slot->role == RB_LENGTHS ? RB_I32 : RB_F32,
        .rank = slot->rank,
        .dims = {slot->dims[0], slot->dims[1], slot->dims[2]},
        .layer = slot->layer,
        .direction = slot->direction,
    };
}

size_t rb_slot_find(const GArray *slots, enum rb_role role, size_t layer, size_t direction) {
    for (size_t i = 0; i < slots->len; i++) {
        const struct rb_slot *slot = rb_slot_at(slots, i);
        if (slot->role == role && slot->layer == layer && slot->direction == direction)
            return i;
    }
    return slots->len;
}
