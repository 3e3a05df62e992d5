/* The tensors that a problem has, with their shapes and names. */
#ifndef RB_MODEL_SLOTS_H
#define RB_MODEL_SLOTS_H

#include <glib.h>

#include "model/roles.h"
#include "model/types.h"

struct rb_slot {
    enum rb_role role;
    enum rb_kind kind;
    enum rb_axes axes;
    enum rb_dtype dtype;
    size_t layer, direction;
    uint32_t rank;
    size_t dims[3]; /* The dimensions past the rank are 1. */
};

struct rb_slot_name {
    char text[64];
};

/* struct rb_slot, parameters first. The problem's sizes must not overflow: see rb_tensor_bytes. */
GArray *rb_slots(const struct rb_problem *problem);

/* As in a tensor file: x, weight_ih_l0_reverse, grad.bias_hh_l1. */
struct rb_slot_name rb_slot_name(const struct rb_slot *slot);

/* The slot's index, or slots->len if there is none. */
size_t rb_slot_find(const GArray *slots, enum rb_role role, size_t layer, size_t direction);

static inline const struct rb_slot *rb_slot_at(const GArray *slots, size_t index) {
    return &g_array_index(slots, struct rb_slot, index);
}

static inline size_t rb_slot_elements(const struct rb_slot *slot) {
    return slot->dims[0] * slot->dims[1] * slot->dims[2];
}

/* The slot's size when it is dense, as in a tensor file. */
static inline size_t rb_slot_bytes(const struct rb_slot *slot) {
    return rb_slot_elements(slot) * rb_element_type(slot->dtype)->bytes;
}

static inline bool rb_slot_is_output(const struct rb_slot *slot) {
    return slot->kind == RB_KIND_OUTPUT || slot->kind == RB_KIND_BACKWARD_OUTPUT;
}

#endif
