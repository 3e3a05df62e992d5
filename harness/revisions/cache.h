/* The folders that builds are made in, under $RNNBENCH_CACHE. Each command has its own, and never
 * uses another's builds: no key could name all that a build depends on. However the command ends,
 * its running build is stopped and its folder removed. Paths are interned. */
#ifndef RB_REVISIONS_CACHE_H
#define RB_REVISIONS_CACHE_H

#include <glib.h>
#include <stdbool.h>

/* Makes this command's folder. It forks, so call it before any thread or worker is started. */
bool rb_cache_open(GError **error);

/* A new, empty folder in it. All have paths of one length, without links. */
const char *rb_cache_new_folder(GError **error);

/* Removes such a folder, unless the user has asked to keep builds. */
void rb_cache_release(const char *folder);

/* Moves a file to where it outlives the command, under that name. Gives the path that it has. */
const char *rb_cache_keep_log(const char *path, const char *name);

/* The process group to stop if the command ends now; 0 for none. It is async-signal-safe. */
void rb_cache_watch_group(GPid group);

#endif
