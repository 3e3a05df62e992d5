/* Calls on tensors that are made by hand, whose outputs are read and not judged. */
#ifndef RB_CHECK_CRAFTED_H
#define RB_CHECK_CRAFTED_H

#include "check/trial.h"

/* Starts as {trial}. */
typedef struct rb_crafted {
    struct rb_trial *trial;
    rb_dataset *data; /* NULL while the plugin has taken no case. */
} rb_crafted;

void rb_crafted_clear(rb_crafted *crafted);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_crafted, rb_crafted_clear)

/* Takes the first of the cases that the plugin claims and does not decline, with drawn tensors.
 * False if the kernel failed. */
bool rb_crafted_open(rb_crafted *crafted, const struct rb_case *cases, size_t count);

/* The values that the next call gets, for one layer and direction of a parameter. `count` is 0 if
 * the case has no such tensor. */
struct rb_crafted_tensor {
    float *values;
    size_t count, width;
};

struct rb_crafted_tensor rb_crafted_input(const rb_crafted *crafted, enum rb_role role,
                                          size_t cell);
/* Sets every element of the role's tensors, in every layer and direction. */
void rb_crafted_fill(const rb_crafted *crafted, enum rb_role role, float value);

/* One forward call. False if the kernel failed. */
bool rb_crafted_call(const rb_crafted *crafted);
/* A copy of an output of the latest call, as floats. */
GBytes *rb_crafted_output(const rb_crafted *crafted, enum rb_role role);

#endif
