/* What a failed build's log shows: its end, for the user, and whether the machine was at fault. */
#ifndef RB_REVISIONS_BUILD_LOG_H
#define RB_REVISIONS_BUILD_LOG_H

/* Writes its last lines to stderr. */
void rb_show_end_of_log(const char *path);

/* The line that tells of a full disk, a lack of memory or a killed tool; or NULL. Interned. */
const char *rb_machine_fault_in_log(const char *path);

#endif
