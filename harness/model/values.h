/* What follows a key's '=': one value, or a list of values and ranges. */
#ifndef RB_MODEL_VALUES_H
#define RB_MODEL_VALUES_H

#include "model/keys.h"

/* Gives one struct rb_value or more. The text must be UTF-8. */
GArray *rb_values_parse(const struct rb_key *key, const char *text, GError **error);

/* With just enough digits to read back as the same float. */
struct rb_word rb_bound_text(float bound);

/* UTF-8 text as one line that cannot steer a terminal. Interned; NULL if it is empty. */
const char *rb_label_of(const char *text);

#endif
