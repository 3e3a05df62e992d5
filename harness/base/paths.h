/* Where rnnbench's own files lie, in a build tree and in an installed one. */
#ifndef RB_BASE_PATHS_H
#define RB_BASE_PATHS_H

#include <glib.h>

#define RB_PLUGIN_FOLDER "lib/rnnbench"
/* The plugins in this folder run only when they are named. */
#define RB_FRAMEWORK_FOLDER RB_PLUGIN_FOLDER "/frameworks"
#define RB_SUITE_FOLDER "share/rnnbench/cases"
#define RB_SCRIPT_FOLDER "share/rnnbench/plots"
#define RB_WORKER_FILE "libexec/rnnbench/worker"
#define RB_WORKER_LIBRARY RB_WORKER_FILE ".so"
#define RB_OBSERVER "libexec/rnnbench/observer.so"
#define RB_PYTHON_HOST "share/rnnbench/python/run_plugin.py"
#define RB_IMPORT_SCRIPT "share/rnnbench/import/import_command.py"

/* A path in the tree, built or installed, that the running program belongs to. Free it. */
char *rb_tree_path(const char *relative);

/* The sorted names of a folder's files that end in one of the NULL-terminated extensions, without
 * it. Free them. A folder that cannot be read sets the error and has none. */
GStrv rb_stems_in(const char *folder, const char *const *extensions, GError **error);

/* Removes a file, or a folder with all that is in it. */
void rb_remove_tree(const char *path);

#endif
