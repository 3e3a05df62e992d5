/* Gathers the commits of one bisection, or of one history, from the runs that stored them. */
#include "verdict/timeline.h"

#include "base/groups.h"
#include "base/text.h"
#include "store/identity.h"
#include "verdict/verdict.h"

static bool is_bisection(const struct rb_run_record *run) {
    return g_strcmp0(run->verb, "bisect") == 0;
}

struct rb_revision rb_anchor_of(const struct rb_run_record *run) {
    if (rb_length(run->impls) == 0 || !(is_bisection(run) || g_strcmp0(run->verb, "history") == 0))
        return (struct rb_revision){0};
    return g_array_index(run->impls, struct rb_impl_record, 0).revision;
}

static const void *timeline_key(const void *commit) {
    const struct rb_run_record *run = rb_run_of(commit);
    if (is_bisection(run))
        return run;
    return rb_joined(rb_anchor_of(run).commit, " ", run->sweep);
}

static void free_timeline(void *timeline) {
    g_ptr_array_unref(((rb_timeline *)timeline)->commits);
    g_free(timeline);
}

/* A history records its commits in order, so a record at an earlier position means that the branch
 * was rewritten from there on. A bisection records a commit again after measuring it further. */
static bool replaces(const rb_timeline *timeline, const struct rb_commit_record *later,
                     const struct rb_commit_record *earlier) {
    return timeline->is_bisection ? later->revision.commit == earlier->revision.commit
                                  : later->position <= earlier->position;
}

static rb_timeline *new_timeline(const GPtrArray *records) {
    const struct rb_run_record *run = rb_run_of(records->pdata[records->len - 1]);
    rb_timeline *timeline = g_new(rb_timeline, 1);
    *timeline = (rb_timeline){run, is_bisection(run), rb_anchor_of(run), g_ptr_array_new()};
    for (guint i = 0; i < records->len; i++) {
        const struct rb_commit_record *commit = records->pdata[i];
        guint place = timeline->commits->len;
        for (; place > 0 && rb_commit_at(timeline, place - 1)->position >= commit->position;
             place--)
            if (replaces(timeline, commit, rb_commit_at(timeline, place - 1)))
                g_ptr_array_remove_index(timeline->commits, place - 1);
        g_ptr_array_insert(timeline->commits, (gint)place, records->pdata[i]);
    }
    return timeline;
}

/* A resumed bisection records anew all that it takes over. */
static bool resumes(const rb_timeline *later, const rb_timeline *earlier) {
    return later->is_bisection && later->run->resumed && later->run->sweep == earlier->run->sweep &&
           later->anchor.commit == earlier->anchor.commit &&
           (later->run->source == NULL || later->run->source == earlier->run->source);
}

GPtrArray *rb_timelines_of(const rb_results *results) {
    g_autoptr(GPtrArray) records = rb_oldest_first(results->commits);
    g_autoptr(GPtrArray) groups = rb_group_by(records, timeline_key);
    GPtrArray *timelines = g_ptr_array_new_with_free_func(free_timeline);
    for (guint i = 0; i < groups->len; i++) {
        rb_timeline *timeline = new_timeline(groups->pdata[i]);
        for (guint k = timelines->len; k-- > 0;)
            if (resumes(timeline, timelines->pdata[k]))
                g_ptr_array_remove_index(timelines, k);
        g_ptr_array_add(timelines, timeline);
    }
    return timelines;
}

const char *rb_case_key(const struct rb_comparison_record *comparison) {
    return rb_identity_key(rb_comparison_identity(comparison));
}

const struct rb_comparison_record *rb_same_case_in(const GArray *comparisons,
                                                   const struct rb_comparison_record *comparison) {
    for (size_t i = 0; i < rb_length(comparisons); i++) {
        const struct rb_comparison_record *other = rb_comparison_at(comparisons, i);
        if (other->case_id == comparison->case_id && other->threads == comparison->threads &&
            other->file_digest == comparison->file_digest)
            return other;
    }
    return NULL;
}

GPtrArray *rb_worse_cases(const GArray *comparisons) {
    GPtrArray *worse = g_ptr_array_new();
    for (size_t i = 0; i < rb_length(comparisons); i++)
        if (rb_candidate_is_worse(rb_comparison_at(comparisons, i)))
            g_ptr_array_add(worse, (void *)rb_comparison_at(comparisons, i));
    rb_sort_worst_first(worse);
    return worse;
}
