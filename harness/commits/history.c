/* Measures each commit of a range against the first, and confirms the changes that it finds. */
#include "commits/history.h"

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "store/code.h"
#include "verdict/change_points.h"

/* A few launches against the anchor are enough to suspect a change. It is reported only if a gate
 * against the commit before shows it within CONFIRMING_LAUNCHES. */
enum { SURVEY_LAUNCHES = 12, CONFIRMING_LAUNCHES = 40 };

static rb_timeline *only_timeline(const GPtrArray *timelines) {
    return timelines->len > 0 ? timelines->pdata[0] : NULL;
}

/* What is to be compared with one earlier commit. */
struct batch {
    const char *earlier;
    GPtrArray *cases;
    rb_metric_set metrics;
};

static void clear_batch(void *batch) {
    g_ptr_array_unref(((struct batch *)batch)->cases);
}

static struct batch *batch_against(GArray *batches, const char *earlier) {
    guint index = 0;
    while (index < batches->len && g_array_index(batches, struct batch, index).earlier != earlier)
        index++;
    if (index == batches->len)
        g_array_append_vals(batches, &(struct batch){earlier, g_ptr_array_new(), 0}, 1);
    return &g_array_index(batches, struct batch, index);
}

static GArray *new_batches(void) {
    GArray *batches = g_array_new(FALSE, FALSE, sizeof(struct batch));
    g_array_set_clear_func(batches, clear_batch);
    return batches;
}

/* The commit's cases that the anchor did not pass, grouped by the first commit that did. */
static GArray *find_later_cases(const rb_timeline *timeline,
                                const struct rb_commit_record *commit) {
    GArray *batches = new_batches();
    for (size_t i = 0; i < rb_length(commit->against_anchor); i++) {
        const struct rb_comparison_record *now = rb_comparison_at(commit->against_anchor, i);
        if (now->baseline.status == RB_PASS || now->candidate.status != RB_PASS)
            continue;
        const struct rb_commit_record *first = rb_first_to_pass(timeline, commit->position, now);
        if (first != NULL)
            g_ptr_array_add(batch_against(batches, first->revision.commit)->cases, (void *)now);
    }
    return batches;
}

/* The cases that may have changed, grouped by the last commit that timed them. That lies further
 * back for a case that was wrong for a while. */
static GArray *find_suspicions(const rb_timeline *timeline, const struct rb_commit_record *commit) {
    GArray *batches = new_batches();
    for (size_t i = 0; i < rb_length(commit->against_anchor); i++) {
        const struct rb_comparison_record *now = rb_comparison_at(commit->against_anchor, i);
        const struct rb_comparison_record *before = rb_last_timed(timeline, commit->position, now);
        const rb_metric_set metrics = rb_suspected_changes(before, now);
        if (metrics == 0)
            continue;
        struct batch *batch =
            batch_against(batches, before != NULL ? before->candidate.impl : now->baseline.impl);
        g_ptr_array_add(batch->cases, (void *)now);
        batch->metrics |= metrics;
    }
    return batches;
}

/* Free the comparisons. */
static GArray *compare_with_earlier(const rb_stepper *stepper, const struct batch *batch,
                                    const char *commit, size_t most_launches, GError **error) {
    const struct rb_commit_step step = {batch->cases, batch->metrics, most_launches,
                                        .values_only = true};
    struct rb_step_outcome outcome;
    if (!rb_take_step(stepper, batch->earlier, commit, step, &outcome, error))
        return NULL;
    /* Recording the commit without these comparisons would lose a change for good. */
    if (outcome.obstacle != NULL)
        (void)rb_bad_input(error, "cannot gate %.9s against %.9s, which was measured before: %s",
                           commit, batch->earlier, outcome.obstacle);
    return outcome.comparisons;
}

/* Times the cases that the anchor did not pass against the first commit that did. */
static bool time_later_cases(const rb_stepper *stepper, const rb_timeline *timeline,
                             struct rb_commit_record *commit, GError **error) {
    g_autoptr(GArray) batches = find_later_cases(timeline, commit);
    for (guint i = 0; i < batches->len; i++) {
        const struct batch *batch = &g_array_index(batches, struct batch, i);
        g_autoptr(GArray) timed =
            compare_with_earlier(stepper, batch, commit->revision.commit, SURVEY_LAUNCHES, error);
        if (timed == NULL)
            return false;
        for (guint k = 0; k < batch->cases->len; k++) {
            struct rb_comparison_record *place = batch->cases->pdata[k], untimed = *place;
            struct rb_comparison_record *found = (void *)rb_same_case_in(timed, place);
            *place = *found;
            *found = untimed;
        }
    }
    return true;
}

static void move_comparisons(GArray **to, GArray *from) {
    if (*to == NULL) {
        *to = from;
        return;
    }
    g_array_append_vals(*to, from->data, from->len);
    g_array_set_clear_func(from, NULL);
    g_array_unref(from);
}

static bool measure(const rb_stepper *stepper, const rb_results *results,
                    struct rb_commit_record *commit, GError **error) {
    struct rb_step_outcome outcome;
    if (!rb_take_step(stepper, stepper->anchor->revision.commit, commit->revision.commit,
                      (struct rb_commit_step){.most_launches = SURVEY_LAUNCHES}, &outcome, error))
        return false;
    commit->against_anchor = outcome.comparisons;
    commit->reason = outcome.obstacle;
    commit->build_digest = outcome.build_digest;
    commit->mark = outcome.obstacle != NULL ? RB_MARK_SKIPPED : RB_MARK_MEASURED;

    g_autoptr(GPtrArray) timelines = rb_timelines_of(results);
    if (!time_later_cases(stepper, only_timeline(timelines), commit, error))
        return false;
    g_autoptr(GArray) batches = find_suspicions(only_timeline(timelines), commit);
    for (guint i = 0; i < batches->len; i++) {
        GArray *gated = compare_with_earlier(stepper, &g_array_index(batches, struct batch, i),
                                             commit->revision.commit, CONFIRMING_LAUNCHES, error);
        if (gated == NULL)
            return false;
        move_comparisons(&commit->against_earlier, gated);
    }
    return true;
}

/* Whether the anchor built to other code back then, as under other CFLAGS or another compiler. */
static bool had_another_anchor(const rb_results *results, const struct rb_commit_record *commit) {
    const struct rb_run_record *now = results->runs->pdata[results->runs->len - 1];
    return rb_difference_of_builds(rb_impl_at(now, 0), rb_impl_at(commit->run, 0)) != NULL;
}

/* Whether the anchor has fared otherwise beside this commit than beside the last one before it. */
static bool anchor_fares_otherwise(const rb_results *results,
                                   const struct rb_commit_record *commit) {
    g_autoptr(GPtrArray) timelines = rb_timelines_of(results);
    const GArray *stored =
        rb_commit_at(only_timeline(timelines), commit->position - 2)->against_anchor;
    for (size_t i = 0; i < rb_length(commit->against_anchor); i++) {
        const struct rb_comparison_record *now = rb_comparison_at(commit->against_anchor, i);
        const struct rb_comparison_record *then = rb_same_case_in(stored, now);
        if (then != NULL && then->baseline.impl == now->baseline.impl &&
            rb_outcome_is_wrong(then->baseline.status) != rb_outcome_is_wrong(now->baseline.status))
            return true;
    }
    return false;
}

/* The number of the line's first commits that the results have. Those that were skipped at the end
 * are tried again, in case the fault was the machine's. */
static size_t count_done(const rb_results *results, char *const *line) {
    g_autoptr(GPtrArray) timelines = rb_timelines_of(results);
    const rb_timeline *timeline = only_timeline(timelines);
    size_t done = 0, shared = 0;
    for (; timeline != NULL && shared < timeline->commits->len && line[shared] != NULL &&
           g_strcmp0(line[shared], rb_commit_at(timeline, shared)->revision.commit) == 0 &&
           !had_another_anchor(results, rb_commit_at(timeline, shared));
         shared++)
        if (rb_commit_at(timeline, shared)->mark != RB_MARK_SKIPPED)
            done = shared + 1;
    const bool ends_within =
        timeline != NULL && line[shared] == NULL && shared < timeline->commits->len;
    return ends_within ? shared : done;
}

/* New flags or an outside header may change later commits and leave the anchor alone, so the last
 * one that is done is built again. If it comes out otherwise, none is done. */
static bool verify_done(const rb_stepper *stepper, const rb_results *results, size_t *done,
                        GError **error) {
    g_autoptr(GPtrArray) timelines = rb_timelines_of(results);
    const struct rb_commit_record *last =
        *done > 0 ? rb_commit_at(only_timeline(timelines), *done - 1) : NULL;
    const char *digest = NULL;
    if (last == NULL || last->build_digest == NULL)
        return true;
    if (!rb_find_build_digest(stepper, last->revision.commit, &digest, error))
        return false;
    if (digest != last->build_digest) {
        fprintf(stderr, "%.9s now builds to other code, so all commits are measured again\n",
                last->revision.commit);
        *done = 0;
    }
    return true;
}

bool rb_track_history(const rb_stepper *stepper, const char *last, rb_recorder *recorder,
                      GError **error) {
    const struct rb_repository *repository = &stepper->project->repository;
    g_auto(GStrv) line =
        rb_commits_between(repository, stepper->anchor->revision.commit, last, error);
    if (line == NULL || !rb_start_steps(stepper, recorder, error))
        return false;
    const size_t count = g_strv_length(line);
    size_t done = count_done(recorder->results, line);
    if (!verify_done(stepper, recorder->results, &done, error))
        return false;
    fprintf(stderr, "%s to measure\n",
            rb_counted(count - done, done > 0 ? "new commit" : "commit"));
    bool measured_last = false;
    for (size_t i = done; i < count;) {
        struct rb_commit_record commit = {.position = ++i};
        if (!rb_resolve(repository, line[i - 1], &commit.revision, error) ||
            !measure(stepper, recorder->results, &commit, error)) {
            rb_commit_record_clear(&commit);
            return false;
        }
        if (done > 0 && i == done + 1 && anchor_fares_otherwise(recorder->results, &commit)) {
            fputs("the first commit's results have changed, so all are measured again\n", stderr);
            rb_commit_record_clear(&commit);
            i = done = 0;
            continue;
        }
        rb_show_step(&commit);
        measured_last = commit.mark == RB_MARK_MEASURED;
        if (!rb_recorder_add_commit(recorder, &commit, error))
            return false;
    }
    return !measured_last || rb_warn_of_same_code(stepper, last, error);
}
