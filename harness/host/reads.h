/* The logs in which observer/ notes the files that builds and workers open for reading. */
#ifndef RB_HOST_READS_H
#define RB_HOST_READS_H

#include <glib.h>

/* The log of a revision that is built in that folder. Interned. */
const char *rb_log_of_tree(const char *tree);

/* The log of a plugin's file that was given ready. It is in memory. Interned. */
const char *rb_log_of_plugin(const char *path);

/* Has the programs that run in that environment write to the log. Takes over the environment. */
GStrv rb_observe_reads(GStrv environment, const char *log);

/* The interned paths that the log has from that position on, which then moves past them. Free the
 * array. */
GPtrArray *rb_take_reads(const char *log, long *position);

#endif
