#include "job/tracking.h"

#include <stdio.h>

#include "analyze/change_points.h"
#include "base/error.h"
#include "base/text.h"

/* A ratio to the anchor only has to raise a suspicion. A change too near the threshold to be shown
 * in the second number of launches is not named. */
enum { SURVEY_LAUNCHES = 12, CONFIRMING_LAUNCHES = 40 };

static rb_timeline *only_timeline(const GPtrArray *timelines) {
    return timelines->len > 0 ? timelines->pdata[0] : NULL;
}

/* What is to be gated against one earlier commit. */
struct suspicion {
    const char *earlier;
    GPtrArray *cases;
    rb_metric_set metrics;
};

static void clear_suspicion(void *suspicion) {
    g_ptr_array_unref(((struct suspicion *)suspicion)->cases);
}

static struct suspicion *suspicion_about(GArray *suspicions, const char *earlier) {
    guint index = 0;
    while (index < suspicions->len &&
           g_array_index(suspicions, struct suspicion, index).earlier != earlier)
        index++;
    if (index == suspicions->len)
        g_array_append_vals(suspicions, &(struct suspicion){earlier, g_ptr_array_new(), 0}, 1);
    return &g_array_index(suspicions, struct suspicion, index);
}

/* A case that was wrong for a while goes back further than the others. */
static GArray *find_suspicions(const rb_results *results, const struct rb_commit_record *commit) {
    GArray *suspicions = g_array_new(FALSE, FALSE, sizeof(struct suspicion));
    g_array_set_clear_func(suspicions, clear_suspicion);
    g_autoptr(GPtrArray) timelines = rb_timelines_of(results);
    for (size_t i = 0; i < rb_length(commit->against_anchor); i++) {
        const struct rb_comparison_record *now = rb_comparison_at(commit->against_anchor, i);
        const struct rb_comparison_record *before =
            rb_last_timed(only_timeline(timelines), commit->position, now);
        const rb_metric_set metrics = rb_suspected_changes(before, now);
        if (metrics == 0)
            continue;
        struct suspicion *suspicion = suspicion_about(
            suspicions, before != NULL ? before->candidate.impl : now->baseline.impl);
        g_ptr_array_add(suspicion->cases, (void *)now);
        suspicion->metrics |= metrics;
    }
    return suspicions;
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
                      (struct rb_step){.most_launches = SURVEY_LAUNCHES}, &outcome, error))
        return false;
    commit->against_anchor = outcome.comparisons;
    commit->reason = outcome.obstacle;
    commit->mark = outcome.obstacle != NULL ? RB_MARK_SKIPPED : RB_MARK_MEASURED;

    g_autoptr(GArray) suspicions = find_suspicions(results, commit);
    for (guint i = 0; i < suspicions->len; i++) {
        const struct suspicion *suspicion = &g_array_index(suspicions, struct suspicion, i);
        const struct rb_step step = {suspicion->cases, suspicion->metrics, CONFIRMING_LAUNCHES,
                                     .values_only = true};
        if (!rb_take_step(stepper, suspicion->earlier, commit->revision.commit, step, &outcome,
                          error))
            return false;
        /* Recorded without its gate, the change would be lost for good. */
        if (outcome.obstacle != NULL)
            return rb_bad_input(error,
                                "cannot gate %.9s against %.9s, which was measured before: %s",
                                commit->revision.commit, suspicion->earlier, outcome.obstacle);
        move_comparisons(&commit->against_earlier, outcome.comparisons);
    }
    return true;
}

/* The number of the line's first commits that the results have. Those that were skipped at the end
 * are tried again, in case the fault was the machine's. */
static size_t count_done(const rb_results *results, char *const *line) {
    g_autoptr(GPtrArray) timelines = rb_timelines_of(results);
    const rb_timeline *timeline = only_timeline(timelines);
    size_t done = 0, shared = 0;
    for (; timeline != NULL && shared < timeline->commits->len && line[shared] != NULL &&
           g_strcmp0(line[shared], rb_commit_at(timeline, shared)->revision.commit) == 0;
         shared++)
        if (rb_commit_at(timeline, shared)->mark != RB_MARK_SKIPPED)
            done = shared + 1;
    const bool ends_within =
        timeline != NULL && line[shared] == NULL && shared < timeline->commits->len;
    return ends_within ? shared : done;
}

static bool start(const rb_stepper *stepper, rb_recorder *recorder, GError **error) {
    const rb_job *job = stepper->job;
    struct rb_run_record run;
    if (!rb_describe_steps(stepper, &run, error))
        return false;
    for (guint i = 0; i < recorder->results->runs->len; i++) {
        const struct rb_run_record *earlier = recorder->results->runs->pdata[i];
        if (earlier->sweep == run.sweep &&
            rb_anchor_of(earlier).commit == rb_anchor_of(&run).commit)
            continue;
        rb_run_record_clear(&run);
        return rb_bad_input(error,
                            "cannot extend %s: its cases, label or flags differ. It was written "
                            "by: %s",
                            job->out, rb_printable(earlier->command));
    }
    return rb_recorder_start(recorder, job->out, job->out_mode, &run, error);
}

bool rb_track_history(const rb_stepper *stepper, const char *last, rb_recorder *recorder,
                      GError **error) {
    const struct rb_repository *repository = &stepper->project->repository;
    g_auto(GStrv) line =
        rb_commits_between(repository, stepper->anchor->revision.commit, last, error);
    if (line == NULL || !start(stepper, recorder, error))
        return false;
    const size_t count = g_strv_length(line), done = count_done(recorder->results, line);
    fprintf(stderr, "%s to measure\n",
            rb_counted(count - done, done > 0 ? "new commit" : "commit"));
    bool measured_last = false;
    for (size_t i = done; i < count; i++) {
        struct rb_commit_record commit = {.position = i + 1};
        if (!rb_resolve(repository, line[i], &commit.revision, error) ||
            !measure(stepper, recorder->results, &commit, error)) {
            rb_commit_record_clear(&commit);
            return false;
        }
        rb_show_step(&commit);
        measured_last = commit.mark == RB_MARK_MEASURED;
        if (!rb_recorder_add_commit(recorder, &commit, error))
            return false;
    }
    return !measured_last || rb_warn_of_same_code(stepper, last, error);
}
