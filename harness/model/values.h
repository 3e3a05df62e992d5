/* What follows a key's '=': one value, or a list of values and ranges. */
#ifndef RB_MODEL_VALUES_H
#define RB_MODEL_VALUES_H

#include "model/keys.h"

/* Gives one struct rb_value or more. The text must be UTF-8. */
GArray *rb_values_parse(const struct rb_key *key, const char *text, GError **error);

#endif
