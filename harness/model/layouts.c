/* The table of layouts, with their spellings and feature bits. */
#include "model/layouts.h"

#include <glib.h>

static const struct rb_layout_kind kinds[] = {
    [RB_TNC] = {"tnc time_major seq_major seq_first 0", 0},
    [RB_NTC] = {"ntc batch_first batch_major 1", RB_FEATURE_NTC, .batch_first = true},
    [RB_PADDED] = {"padded", RB_FEATURE_PADDED},
};

size_t rb_layout_count(void) {
    return G_N_ELEMENTS(kinds);
}

const struct rb_layout_kind *rb_layout_kind(enum rb_layout layout) {
    return &kinds[layout];
}
