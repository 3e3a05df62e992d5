/* Columns in which other frameworks say the rest of a key: `nonlinearity`, `reset_after`, ... */
#ifndef RB_INPUT_MODIFIERS_H
#define RB_INPUT_MODIFIERS_H

#include "model/sweep.h"

bool rb_is_modifier(const char *name);

/* Whether the column says which plain RNN a mode such as 'SimpleRNN' is. Its cell is then a mode.
 */
bool rb_completes_mode(const char *name, const char *mode);

/* Changes the values that the column is about, and says in `applies` whether there were any. */
bool rb_modify(rb_sweep *sweep, const char *name, const char *cell, bool *applies, GError **error);

#endif
