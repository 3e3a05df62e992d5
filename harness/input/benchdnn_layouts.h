/* benchdnn's --tag and --trivial-strides, which together give the layouts of a problem. */
#ifndef RB_INPUT_BENCHDNN_LAYOUTS_H
#define RB_INPUT_BENCHDNN_LAYOUTS_H

#include "input/collector.h"

/* What the two lists hold. {0} is their default: time-major and dense. */
struct rb_benchdnn_layouts {
    bool time_major, batch_first, other_tags;
    bool dense, padded;
};

/* Takes any option, and passes over all but those two. */
void rb_benchdnn_layouts_read(struct rb_benchdnn_layouts *layouts, const char *name,
                              const char *list);

/* Adds the case in each layout, and counts the combinations that are none of ours. */
void rb_benchdnn_layouts_add(rb_collector *collector, struct rb_benchdnn_layouts layouts,
                             struct rb_case c);

#endif
