/* For a case that a plugin does not take: the words that would make it run. */
#ifndef RB_CHECK_CONVENIENCES_H
#define RB_CHECK_CONVENIENCES_H

#include "check/workers.h"

/* The fewest words, such as "state=1", that leave the network as it is and that the plugin was seen
 * to plan. NULL if there are none. Interned. */
const char *rb_words_that_run(rb_workers *workers, const struct rb_plugin *plugin, uint32_t threads,
                              double timeout, const struct rb_case *c);

#endif
