/* Says where a kernel's errors lie. */
#ifndef RB_JUDGE_PATTERN_H
#define RB_JUDGE_PATTERN_H

#include "judge/outputs.h"

/* "from step 3 on, only in row 2", or NULL if there is nothing to say. Interned. */
const char *rb_error_pattern(const struct rb_wrong_outputs *outputs);

#endif
