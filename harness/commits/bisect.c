/* Searches the commits between a good and a bad one for the first that shows the regression. */
#include "commits/bisect.h"

#include <stdio.h>

#include "base/error.h"
#include "base/text.h"
#include "verdict/bisection.h"
#include "verdict/metrics.h"
#include "wording/names.h"

/* A step that is undecided after this many launches goes by its estimated ratio. If that was wrong,
 * the culprit fails its confirmation, and the search is repeated in full. */
enum { STEP_LAUNCHES = 27 };

struct search {
    const rb_stepper *stepper;
    const struct rb_repository *repository;
    const char *good;
    GPtrArray *visited;  /* struct rb_commit_record *, BAD first. */
    GPtrArray *symptoms; /* The symptoms of the earliest commit that is known to be bad. */
    size_t most_launches;
    rb_wrong_corners corners; /* The corners that BAD gets wrong. */
    rb_recorder *recorder;
};

static void free_commit(void *commit) {
    rb_commit_record_clear(commit);
    g_free(commit);
}

static struct rb_commit_record *find(const struct search *search, const char *id) {
    for (guint i = 0; i < search->visited->len; i++) {
        struct rb_commit_record *commit = search->visited->pdata[i];
        if (g_str_equal(commit->revision.commit, id))
            return commit;
    }
    return NULL;
}

static struct rb_commit_record *add(struct search *search, const char *id, GError **error) {
    struct rb_commit_record *commit = g_new0(struct rb_commit_record, 1);
    g_ptr_array_add(search->visited, commit);
    commit->position = rb_count_commits(search->repository, search->good, id);
    return rb_resolve(search->repository, id, &commit->revision, error) ? commit : NULL;
}

/* Stores a copy, because the search still needs the record. */
static bool record(const struct search *search, const struct rb_commit_record *commit,
                   GError **error) {
    struct rb_commit_record copy = *commit;
    if (copy.against_anchor != NULL)
        g_array_ref(copy.against_anchor);
    if (copy.against_earlier != NULL)
        g_array_ref(copy.against_earlier);
    return rb_recorder_add_commit(search->recorder, &copy, error);
}

/* What an earlier attempt measured of the commit, if that tells of every symptom; or NULL. */
static GArray *stored_comparisons(const struct search *search, const char *id) {
    const GArray *commits = search->recorder->results->commits;
    for (size_t i = commits->len; i-- > 0;) {
        const struct rb_commit_record *stored = &g_array_index(commits, struct rb_commit_record, i);
        bool tells = stored->revision.commit == id;
        for (guint k = 0; tells && k < search->symptoms->len; k++)
            tells =
                rb_sign_of(search->symptoms->pdata[k], stored->against_anchor) != RB_SIGN_HIDDEN;
        if (tells)
            return g_array_ref(stored->against_anchor);
    }
    return NULL;
}

/* A step measures only the cases and metrics that were red. If those are all wrong results, it asks
 * for memory, the metric that costs least. */
static struct rb_commit_step step_for(const struct search *search, const GPtrArray *symptoms,
                                      size_t most_launches) {
    const struct rb_comparison_record *worst = symptoms->pdata[0];
    const rb_metric_set metrics = rb_metrics_of_symptoms(symptoms);
    return (struct rb_commit_step){
        symptoms, metrics != 0 ? metrics : rb_metric_bit(RB_METRIC_MEMORY), most_launches,
        .values_only = worst->verdict != RB_VERDICT_WRONG, .corners = &search->corners};
}

static void mark(struct search *search, struct rb_commit_record *commit) {
    enum rb_sign strongest = RB_SIGN_ABSENT;
    g_autoptr(GPtrArray) possible = g_ptr_array_new();
    for (guint i = 0; i < search->symptoms->len; i++) {
        const enum rb_sign sign = rb_sign_of(search->symptoms->pdata[i], commit->against_anchor);
        strongest = MAX(strongest, sign);
        if (sign != RB_SIGN_ABSENT)
            g_ptr_array_add(possible, search->symptoms->pdata[i]);
    }
    commit->estimated = strongest == RB_SIGN_LIKELY_ABSENT || strongest == RB_SIGN_LIKELY_PRESENT;
    commit->mark = strongest > RB_SIGN_HIDDEN ? RB_MARK_BAD : RB_MARK_GOOD;
    if (strongest == RB_SIGN_HIDDEN) {
        commit->mark = RB_MARK_SKIPPED;
        if (commit->reason == NULL)
            commit->reason = "a case is wrong or missing here, unlike at the bad commit";
    }
    if (strongest == RB_SIGN_PRESENT) {
        g_ptr_array_unref(search->symptoms);
        search->symptoms = g_steal_pointer(&possible);
    }
}

static bool test(struct search *search, struct rb_commit_record *commit, GError **error) {
    const bool is_first_visit = commit->against_anchor == NULL;
    struct rb_step_outcome outcome = {
        .comparisons = is_first_visit ? stored_comparisons(search, commit->revision.commit) : NULL};
    if (outcome.comparisons == NULL &&
        !rb_take_step(search->stepper, search->good, commit->revision.commit,
                      step_for(search, search->symptoms, search->most_launches), &outcome, error))
        return false;
    rb_commit_record_clear(commit);
    commit->against_anchor = outcome.comparisons;
    commit->reason = outcome.obstacle;
    mark(search, commit);
    rb_show_step(commit);
    return record(search, commit, error);
}

static struct rb_commit_record *earliest_bad(const struct search *search) {
    struct rb_commit_record *earliest = search->visited->pdata[0];
    for (guint i = 1; i < search->visited->len; i++) {
        struct rb_commit_record *commit = search->visited->pdata[i];
        if (commit->mark == RB_MARK_BAD && commit->position < earliest->position)
            earliest = commit;
    }
    return earliest;
}

static GStrv candidates(const struct search *search, GError **error) {
    const struct rb_commit_record *bad = earliest_bad(search);
    g_autoptr(GPtrArray) good = g_ptr_array_new();
    g_ptr_array_add(good, (char *)search->good);
    for (guint i = 0; i < search->visited->len; i++) {
        const struct rb_commit_record *commit = search->visited->pdata[i];
        if (commit->mark == RB_MARK_GOOD && commit->position < bad->position)
            g_ptr_array_add(good, (char *)commit->revision.commit);
    }
    return rb_bisection_candidates(search->repository, bad->revision.commit, good, error);
}

/* Tests commits until none is left. Broken commits come in stretches, so after each skipped one the
 * search leaps twice as far. */
static bool halve_range(struct search *search, GError **error) {
    for (size_t leap = 0;;) {
        g_auto(GStrv) ids = candidates(search, error);
        if (ids == NULL)
            return false;
        g_autoptr(GPtrArray) untried = g_ptr_array_new();
        for (char **id = ids; *id != NULL; id++)
            if (find(search, *id) == NULL)
                g_ptr_array_add(untried, *id);
        if (untried->len == 0)
            return true;
        struct rb_commit_record *commit = add(search, untried->pdata[leap % untried->len], error);
        if (commit == NULL || !test(search, commit, error))
            return false;
        leap = commit->mark == RB_MARK_SKIPPED ? (2 * leap + 1) % untried->len : 0;
    }
}

/* The commit's first parent that descends from GOOD, or its first that does not. NULL if none. */
static const char *parent_that(const struct search *search, const char *id, bool descends) {
    const char *parent = NULL;
    for (unsigned number = 1; (parent = rb_parent_of(search->repository, id, number)) != NULL;
         number++)
        if (rb_is_ancestor(search->repository, search->good, parent) == descends)
            break;
    return parent;
}

static bool gate(const struct search *search, const char *baseline, struct rb_commit_record *commit,
                 struct rb_commit_step step, GError **error) {
    fprintf(stderr, "gating %s against %.9s\n", rb_revision_name(&commit->revision), baseline);
    struct rb_step_outcome outcome;
    if (!rb_take_step(search->stepper, baseline, commit->revision.commit, step, &outcome, error))
        return false;
    g_clear_pointer(&commit->against_earlier, g_array_unref);
    commit->against_earlier = outcome.comparisons;
    return true;
}

static bool confirm(const struct search *search, GError **error) {
    struct rb_commit_record *culprit = earliest_bad(search);
    const char *parent = parent_that(search, culprit->revision.commit, true);
    while (find(search, parent) != NULL && find(search, parent)->mark == RB_MARK_SKIPPED)
        parent = parent_that(search, parent, true);
    struct rb_commit_step step = step_for(search, search->symptoms, 0);
    step.explains = true;
    return gate(search, parent, culprit, step, error);
}

/* Repeats the search without estimates, since one of those may have led to an unconfirmed
 * culprit. */
static bool search_again_in_full(struct search *search, GError **error) {
    const struct rb_commit_record *culprit = earliest_bad(search);
    search->most_launches = 0;
    for (guint i = 0; i < search->visited->len; i++) {
        struct rb_commit_record *commit = search->visited->pdata[i];
        if (commit->estimated && !test(search, commit, error))
            return false;
    }
    return halve_range(search, error) &&
           ((earliest_bad(search) == culprit && culprit->against_earlier != NULL) ||
            confirm(search, error));
}

/* The search stays out of a branch that began before GOOD: it lacks GOOD's gains, which would look
 * like regressions. */
static const char *advice_on_merge(const struct search *search, const char *id) {
    const char *tip = parent_that(search, id, false);
    const char *fork = tip != NULL ? rb_merge_base(search->repository, search->good, tip) : NULL;
    if (fork == NULL || fork == tip)
        return NULL;
    return rb_intern_printf("It merges a branch that began before the good commit: "
                            "'bisect %.9s %.9s' looks inside.",
                            fork, tip);
}

static bool conclude(const struct search *search, GError **error) {
    struct rb_commit_record *bad = search->visited->pdata[0], *culprit = earliest_bad(search);
    g_auto(GStrv) suspects = candidates(search, error);
    if (suspects == NULL)
        return false;
    for (char **id = suspects; *id != NULL; id++) {
        struct rb_commit_record *suspect = find(search, *id);
        if (suspect->mark != RB_MARK_SKIPPED)
            continue;
        suspect->mark = RB_MARK_SUSPECT;
        if (!record(search, suspect, error))
            return false;
    }
    g_autoptr(GPtrArray) all_symptoms = rb_worse_cases(bad->against_anchor);
    if (culprit != bad && !(gate(search, culprit->revision.commit, bad,
                                 step_for(search, all_symptoms, STEP_LAUNCHES), error) &&
                            record(search, bad, error)))
        return false;
    /* The culprit is recorded last, so that a file that has one is complete. */
    culprit->mark = RB_MARK_CULPRIT;
    culprit->reason = advice_on_merge(search, culprit->revision.commit);
    return record(search, culprit, error);
}

static bool search_from(struct search *search, const char *id, GError **error) {
    struct rb_commit_record *bad = add(search, id, error);
    struct rb_step_outcome outcome;
    if (bad == NULL || !rb_warn_of_same_code(search->stepper, id, error) ||
        !rb_check_corners_at(search->stepper, id, &search->corners, error) ||
        !rb_take_step(search->stepper, search->good, id,
                      (struct rb_commit_step){.corners = &search->corners}, &outcome, error))
        return false;
    if (outcome.obstacle != NULL)
        return rb_bad_input(error, "cannot measure %s: %s", rb_revision_title(&bad->revision),
                            outcome.obstacle);
    bad->against_anchor = outcome.comparisons;
    search->symptoms = rb_worse_cases(bad->against_anchor);
    bad->mark = search->symptoms->len > 0 ? RB_MARK_BAD : RB_MARK_MEASURED;
    rb_show_step(bad);
    if (!record(search, bad, error))
        return false;
    if (search->symptoms->len == 0)
        return true;
    return halve_range(search, error) && confirm(search, error) &&
           (rb_shows_a_loss(earliest_bad(search)->against_earlier) ||
            search_again_in_full(search, error)) &&
           conclude(search, error);
}

bool rb_bisect(const rb_stepper *stepper, const char *bad, rb_recorder *recorder, GError **error) {
    if (!rb_start_steps(stepper, recorder, error))
        return false;
    g_autoptr(GPtrArray) visited = g_ptr_array_new_with_free_func(free_commit);
    struct search search = {
        stepper, &stepper->project->repository,  stepper->anchor->revision.commit,
        visited, .most_launches = STEP_LAUNCHES, .recorder = recorder};
    const bool done = search_from(&search, bad, error);
    g_clear_pointer(&search.symptoms, g_ptr_array_unref);
    g_clear_pointer(&search.corners.cases, g_array_unref);
    return done;
}
