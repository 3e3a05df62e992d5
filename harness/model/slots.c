/* Lists a problem's tensors, one slot for each role, layer and direction, and names them. */
#include "model/slots.h"

static void add_roles(GArray *slots, const struct rb_problem *problem, enum rb_kind kind,
                      bool of_cells, size_t layer, size_t direction) {
    for (enum rb_role role = 0; role < (enum rb_role)RB_ROLE_COUNT; role++) {
        const struct rb_role_facts facts = rb_role_facts(role);
        if (facts.kind != kind || facts.of_each_cell != of_cells || !rb_has_role(problem, role))
            continue;
        const struct rb_shape shape = rb_role_shape(problem, role, layer);
        const struct rb_slot slot = {
            .role = role,
            .kind = kind,
            .axes = facts.axes,
            .dtype = rb_role_type(problem, role),
            .layer = layer,
            .direction = direction,
            .rank = shape.rank,
            .dims = {shape.dims[0], shape.dims[1], shape.dims[2]},
        };
        g_array_append_val(slots, slot);
    }
}

static void add_for_each_cell(GArray *slots, const struct rb_problem *problem, enum rb_kind kind) {
    for (size_t layer = 0; layer < problem->layers; layer++)
        for (size_t direction = 0; direction < rb_directions(problem); direction++)
            add_roles(slots, problem, kind, true, layer, direction);
}

GArray *rb_slots(const struct rb_problem *problem) {
    GArray *slots = g_array_new(FALSE, FALSE, sizeof(struct rb_slot));
    add_for_each_cell(slots, problem, RB_KIND_PARAMETER);
    for (enum rb_kind kind = RB_KIND_PARAMETER; kind <= RB_KIND_BACKWARD_OUTPUT; kind++)
        add_roles(slots, problem, kind, false, 0, 0);
    if (problem->pass == RB_TRAIN)
        add_for_each_cell(slots, problem, RB_KIND_BACKWARD_OUTPUT);
    return slots;
}

struct rb_slot_name rb_slot_name(const struct rb_slot *slot) {
    struct rb_slot_name name;
    if (rb_role_facts(slot->role).of_each_cell)
        g_snprintf(name.text, sizeof name.text, "%s_l%zu%s", rb_role_facts(slot->role).name,
                   slot->layer, slot->direction == 1 ? "_reverse" : "");
    else
        g_strlcpy(name.text, rb_role_facts(slot->role).name, sizeof name.text);
    return name;
}

size_t rb_slot_find(const GArray *slots, enum rb_role role, size_t layer, size_t direction) {
    for (size_t i = 0; i < slots->len; i++) {
        const struct rb_slot *slot = rb_slot_at(slots, i);
        if (slot->role == role && slot->layer == layer && slot->direction == direction)
            return i;
    }
    return slots->len;
}
