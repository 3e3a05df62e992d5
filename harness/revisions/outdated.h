/* Whether a plugin that was given ready has loaded something that its project has since left
 * behind: an installed copy, or a library that was not built again. */
#ifndef RB_REVISIONS_OUTDATED_H
#define RB_REVISIONS_OUTDATED_H

#include "host/plugin.h"
#include "revisions/tree.h"

/* What is known of a plugin's project, while its files are judged. */
struct rb_surroundings {
    const char *project;
    const GPtrArray *run_path;
    GHashTable *installed; /* What pip has installed of it, and the folders searched. */
    GHashTable *trees;     /* By their roots, as they are needed. */
};

/* Another version of the loaded file, anywhere in the project, that was written after that one was
 * installed; or NULL. An older one may be a forgotten build. */
const char *rb_newer_version_of(const struct rb_loaded_file *file, const struct rb_plugin *plugin,
                                const struct rb_surroundings *around);

/* A source of the loaded library that was edited after it was made; or NULL. A cache that reads
 * the source has taken the edit into account, whatever the dates. */
const char *rb_newer_source_of(const struct rb_loaded_file *file, const struct rb_plugin *plugin,
                               bool may_be_a_baseline_s, const struct rb_surroundings *around);

#endif
