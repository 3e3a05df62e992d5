/* What bisect and history record of each commit. Their run's first implementation is the anchor:
 * GOOD, or the commit that a history starts from. */
#ifndef RB_STORE_COMMIT_RECORD_H
#define RB_STORE_COMMIT_RECORD_H

#include "store/records.h"

enum rb_mark {
    RB_MARK_MEASURED, /* A history has measured it. */
    RB_MARK_SKIPPED,  /* It did not build, or could not show what a bisection looks for. */
    RB_MARK_GOOD,
    RB_MARK_BAD,
    RB_MARK_CULPRIT, /* The first that is bad. */
    RB_MARK_SUSPECT, /* Skipped, and between the culprit and the good ones. */
};

/* In the order of the enum, ending with NULL. */
extern const char *const rb_mark_names[];

/* Its comparisons have commits in the place of labels, and no samples. */
struct rb_commit_record {
    const struct rb_run_record *run; /* Set when read. */
    struct rb_revision revision;
    uint64_t position; /* The commits from the anchor to it. */
    enum rb_mark mark;
    bool estimated; /* Good or bad by its estimate, for want of a verdict. */
    const char *reason;
    const char *build_digest; /* Of the code that it was built to, in a history; or NULL. */
    GArray *against_anchor;   /* struct rb_comparison_record */
    GArray *against_earlier;  /* The same, where a change was checked against a nearer commit. */
};

static inline void rb_commit_record_clear(struct rb_commit_record *commit) {
    g_clear_pointer(&commit->against_anchor, g_array_unref);
    g_clear_pointer(&commit->against_earlier, g_array_unref);
}

static inline const struct rb_comparison_record *rb_comparison_at(const GArray *comparisons,
                                                                  size_t index) {
    return &g_array_index(comparisons, struct rb_comparison_record, index);
}

#endif
