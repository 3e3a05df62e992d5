#ifndef RB_BASE_ARRAYS_H
#define RB_BASE_ARRAYS_H

#include <glib.h>

/* Behind those that `to` has. */
static inline void rb_move_values(GArray *to, GArray *from) {
    g_array_append_vals(to, from->data, from->len);
    g_array_set_size(from, 0);
}

#endif
