/* The instruction sets that oneDNN can be held to. It takes the limit from the environment, once.
 */
#ifndef ONEDNN_PATHS_H
#define ONEDNN_PATHS_H

/* The one that the library uses in this process. */
const char *instruction_set_in_use(void);

/* For the plugin's table: that one, and then each narrower one with its variable. */
const char *const *list_paths(void);

#endif
