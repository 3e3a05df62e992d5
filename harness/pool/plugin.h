/* An implementation as the user named it, and what it says of itself once loaded. */
#ifndef RB_POOL_PLUGIN_H
#define RB_POOL_PLUGIN_H

#include "store/records.h"

/* Its strings are interned. */
struct rb_plugin {
    const char *label;
    const char *source; /* NAME or PATH.so, as given. */
    const char *path;
    GPtrArray *env; /* "VAR=VALUE" */

    uint64_t features;
    const char *version;
    bool reports_memory;
    bool counts_memory;   /* Its worker can: not under a preloaded allocator. */
    bool crashes_on_load; /* Then `version` says how. */
};

/* Each spec is [LABEL=]NAME or [LABEL=]PATH.so; NULL means every one installed. Gives struct
 * rb_plugin, not yet loaded. */
GArray *rb_plugins_find(const char *const *specs, GError **error);

struct rb_impl_record rb_plugin_record(const struct rb_plugin *plugin);

static inline struct rb_plugin *rb_plugin_at(const GArray *plugins, size_t index) {
    return &g_array_index(plugins, struct rb_plugin, index);
}

#endif
