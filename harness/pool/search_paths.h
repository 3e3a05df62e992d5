/* Gives a plugin that was built aside its own revision's code, where the user's environment points
 * into the checkout. */
#ifndef RB_POOL_SEARCH_PATHS_H
#define RB_POOL_SEARCH_PATHS_H

#include "pool/plugin.h"

/* Takes over the environment, and changes nothing for a plugin that was given ready. */
GStrv rb_search_own_tree(GStrv environment, const struct rb_origin *origin);

#endif
