/* Settings of one implementation, each of the form LABEL:VALUE. */
#ifndef RB_POOL_LABELLED_H
#define RB_POOL_LABELLED_H

#include "pool/plugin.h"

/* Those of --env, --math and --tolerance. Any list may be NULL. */
bool rb_plugins_take_settings(GArray *plugins, char *const *env, char *const *math,
                              char *const *tolerances, GError **error);

#endif
