/* The values given for each key, and the cases that are their product. */
#ifndef RB_MODEL_SWEEP_H
#define RB_MODEL_SWEEP_H

#include "model/case.h"
#include "model/keys.h"

/* Starts as {0}. */
typedef struct rb_sweep {
    GArray *values[RB_KEY_COUNT]; /* struct rb_value; NULL for a key that was not given. */
} rb_sweep;

void rb_sweep_clear(rb_sweep *sweep);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_sweep, rb_sweep_clear)

/* The text must be UTF-8. */
bool rb_sweep_set(rb_sweep *sweep, const struct rb_key *key, const char *text, GError **error);

/* Adds the key=value words of a case line. */
bool rb_sweep_read(rb_sweep *sweep, const char *line, GError **error);

bool rb_sweep_is_empty(const rb_sweep *sweep);

/* The size of the product, up to RB_TOO_LARGE. */
uint64_t rb_sweep_count(const rb_sweep *sweep);

/* Fails if a required key is missing. */
bool rb_sweep_is_complete(const rb_sweep *sweep, GError **error);

/* Where the case's value of a key of the id stands among those given; their count if nowhere. */
guint rb_sweep_index(const rb_sweep *sweep, enum rb_key_index key, const struct rb_case *c);

/* Whether the case has one of the given values for every given key of the id. */
bool rb_sweep_allows(const rb_sweep *sweep, const struct rb_case *c);

/* One combination, which may have a conflict. The last key of the id varies fastest. */
struct rb_case rb_sweep_case(const rb_sweep *sweep, uint64_t position);
/* The same, but the keys that were not given are as in `c`. */
struct rb_case rb_sweep_over(struct rb_case c, const rb_sweep *sweep, uint64_t position);

#endif
