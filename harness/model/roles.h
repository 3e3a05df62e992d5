/* The roles that a tensor can have, one row each: its name, its shape, and when it exists. */
#ifndef RB_MODEL_ROLES_H
#define RB_MODEL_ROLES_H

#include <rnnbench.h>

enum { RB_ROLE_COUNT = RB_PROJ_SCALES + 1 };

enum rb_kind {
    RB_KIND_PARAMETER,
    RB_KIND_INPUT,
    RB_KIND_OUTPUT,
    RB_KIND_BACKWARD_INPUT,
    RB_KIND_BACKWARD_OUTPUT,
};

enum rb_axes {
    RB_AXES_FLAT,   /* No batch axis: a parameter or its gradient. */
    RB_AXES_STEPS,  /* [seq][batch][width] */
    RB_AXES_STATES, /* [layer * D + direction][batch][width] */
    RB_AXES_ROWS,   /* [batch]: the lengths. */
};

struct rb_role_facts {
    const char *name;
    enum rb_kind kind;
    enum rb_axes axes;
    bool follows_layout;
    bool of_each_cell; /* There is one for each layer and direction. */
};

struct rb_shape {
    uint32_t rank;
    size_t dims[3]; /* The dimensions past the rank are 1. */
};

struct rb_role_facts rb_role_facts(enum rb_role role);
bool rb_has_role(const struct rb_problem *problem, enum rb_role role);
struct rb_shape rb_role_shape(const struct rb_problem *problem, enum rb_role role, size_t layer);

/* Whether it holds the scales of int8, rather than values. */
bool rb_is_quantization(enum rb_role role);

/* The role of the gradient of a tensor that has one. */
enum rb_role rb_gradient_role(enum rb_role role);
/* The initial state that a final state continues, and replaces in place. Other roles stay. */
enum rb_role rb_initial_role(enum rb_role role);

#endif
