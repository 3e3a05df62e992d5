/* Finds the commits at which a history changes. Each commit is compared with the anchor, the
 * history's first commit. A step in those ratios may be noise, so it counts as a change point only
 * if the commit, compared with the one before it, shows the change again. */
#ifndef RB_VERDICT_CHANGE_POINTS_H
#define RB_VERDICT_CHANGE_POINTS_H

#include "verdict/timeline.h"

/* The case's last comparison before that position that has times, or NULL if only the anchor has.
 * The timeline may be NULL. */
const struct rb_comparison_record *rb_last_timed(const rb_timeline *timeline, uint64_t position,
                                                 const struct rb_comparison_record *comparison);

/* What a case that the anchor did not pass is timed against instead: the first commit before that
 * position to pass it. NULL if there is none. The timeline may be NULL. */
const struct rb_commit_record *rb_first_to_pass(const rb_timeline *timeline, uint64_t position,
                                                const struct rb_comparison_record *comparison);

/* The metrics in which two commits' comparisons with the anchor may differ. NULL for `earlier`
 * stands for the anchor itself. */
rb_metric_set rb_suspected_changes(const struct rb_comparison_record *earlier,
                                   const struct rb_comparison_record *later);

struct rb_change {
    const struct rb_commit_record *commit;
    const struct rb_comparison_record *comparison; /* It names the case. */
    bool worse;
    const char *word;  /* "slower", "less memory", "fixed" */
    const char *size;  /* "time +12.1%"; may be NULL. */
    uint64_t suspects; /* The commits since the case was last measured, this one included. */
};

/* struct rb_change, for each commit and case, in the order of the commits. */
GArray *rb_change_points(const rb_timeline *timeline);

/* The same in a GPtrArray for each commit, worse changes first. It borrows from `changes`. */
GPtrArray *rb_changes_by_commit(GArray *changes);

/* By commit, the interned words of its changes: "slower, less memory". Free the table. */
GHashTable *rb_change_words(GArray *changes);

#endif
