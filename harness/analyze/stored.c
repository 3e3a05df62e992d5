#include "analyze/stored.h"

#include <math.h>

#include "analyze/verdict.h"
#include "base/error.h"
#include "base/intern.h"

/* Between two runs a shared machine can change by this much in ways that the calibration loop does
 * not feel. */
#define UNSEEN_DRIFT 0.10

/* One side's results by case, implementation and threads. The latest of each counts. */
struct side {
    GPtrArray *keys; /* In the file's order. */
    GHashTable *by_key;
};

static void side_clear(struct side *side) {
    g_ptr_array_unref(side->keys);
    g_hash_table_unref(side->by_key);
}

static const struct rb_result_record *result_at(const rb_results *results, size_t index) {
    return &g_array_index(results->results, struct rb_result_record, index);
}

static double first_given(double own, double flag, double preset) {
    if (own >= 0)
        return own;
    return flag >= 0 ? flag : preset;
}

struct selection {
    const struct rb_gate_settings *settings;
    GHashTable *cases; /* By id; NULL keeps all. */
    bool by_impl, by_threads;
};

static bool is_selected(const struct selection *selection, const struct rb_result_record *result) {
    const char *const *impls = selection->settings->impls;
    return (impls == NULL || g_strv_contains(impls, result->impl)) &&
           (selection->cases == NULL || g_hash_table_contains(selection->cases, result->case_id));
}

/* The first selected result, if all the others agree with it on implementation, or on threads. */
static const struct rb_result_record *uniform(const rb_results *results,
                                              const struct selection *selection, bool in_impl) {
    const struct rb_result_record *first = NULL;
    for (size_t i = 0; i < results->results->len; i++) {
        const struct rb_result_record *result = result_at(results, i);
        if (!is_selected(selection, result))
            continue;
        first = first != NULL ? first : result;
        if (in_impl ? result->impl != first->impl : result->threads != first->threads)
            return NULL;
    }
    return first;
}

static struct side index_side(const rb_results *results, const struct selection *selection) {
    const struct side side = {g_ptr_array_new(), g_hash_table_new(NULL, NULL)};
    for (size_t i = 0; i < results->results->len; i++) {
        const struct rb_result_record *result = result_at(results, i);
        if (!is_selected(selection, result))
            continue;
        /* Two checkouts hold the same tensor file at different paths. */
        g_autofree char *file = g_path_get_basename(result->file != NULL ? result->file : "");
        void *key = (void *)rb_intern_printf("%s\n%s\n%u\n%s", result->case_id, file,
                                             selection->by_threads ? result->threads : 0,
                                             selection->by_impl ? result->impl : "");
        if (g_hash_table_insert(side.by_key, key, (void *)result))
            g_ptr_array_add(side.keys, key);
    }
    return side;
}

static bool times_are_comparable(const struct rb_result_record *a, const struct rb_result_record *b,
                                 GError **error) {
    static const char remedy[] = "--no-times gates status and memory alone, and --any-machine "
                                 "compares the times anyway";
    const struct rb_machine *here = &a->run->machine, *there = &b->run->machine;
    if (here->cpu != there->cpu || here->arch != there->arch)
        return rb_bad_input(error, "the times come from different CPUs, '%s' and '%s'; %s",
                            here->cpu, there->cpu, remedy);
    return a->threads == b->threads ||
           rb_bad_input(error, "the times come from different thread counts, %u and %u; %s",
                        a->threads, b->threads, remedy);
}

static void judge_pair(struct rb_comparison_record *comparison, const struct rb_result_record *a,
                       const struct rb_result_record *b, bool no_times) {
    const double calibrations = b->time.calibration_s / a->time.calibration_s;
    /* A copy of the baseline, or another implementation from the same rounds. */
    const bool taken_together = a->run != NULL && b->run != NULL && a->run->id == b->run->id &&
                                a->time.rounds == b->time.rounds && calibrations == 1;
    comparison->rounds = a->time.rounds;
    if (no_times) {
        rb_judge_untimed(comparison);
    } else if (taken_together) {
        rb_judge_paired(comparison);
    } else {
        const double seen = isnormal(calibrations) ? fmax(calibrations, 1 / calibrations) : 1;
        comparison->drift = (1 + UNSEEN_DRIFT) * seen - 1;
        rb_judge_unpaired(comparison, b->time.rounds);
    }
    rb_explain_sides(comparison, a->reason, b->reason);
}

static bool compare_key(const struct side sides[2], const void *key,
                        const struct selection *selection, GArray *comparisons, GError **error) {
    const struct rb_gate_settings *settings = selection->settings;
    const struct rb_result_record *a = g_hash_table_lookup(sides[0].by_key, key);
    const struct rb_result_record *b = g_hash_table_lookup(sides[1].by_key, key);
    const struct rb_result_record *either = a != NULL ? a : b;
    g_assert(either != NULL);
    const struct rb_result_record absent = {
        .impl = either->impl, .status = RB_SKIPPED, .reason = "its file has no such result"};
    a = a != NULL ? a : &absent;
    b = b != NULL ? b : &absent;
    if (a->time.samples_s != NULL && b->time.samples_s != NULL && !settings->no_times &&
        !settings->any_machine && !times_are_comparable(a, b, error))
        return false;

    struct rb_comparison_record comparison = {
        .case_id = either->case_id,
        .name = either->name,
        .file = either->file,
        .threads = either->threads,
        .family = sides[0].keys->len,
        .baseline = rb_side_of(a),
        .candidate = rb_side_of(b),
    };
    rb_set_thresholds(
        &comparison, settings,
        selection->cases != NULL ? g_hash_table_lookup(selection->cases, either->case_id) : NULL);
    judge_pair(&comparison, a, b, settings->no_times);
    if (a == &absent && settings->partial_baseline &&
        comparison.verdict == RB_VERDICT_NOT_COMPARED) {
        comparison.verdict = RB_VERDICT_INCONCLUSIVE;
        comparison.reason = "the baseline is incomplete, and lacks it";
    }
    /* Rounds stay only where they pair up; the others are in the files that were compared. */
    if (comparison.drift > 0 || settings->no_times) {
        g_clear_pointer(&comparison.baseline.samples_s, g_array_unref);
        g_clear_pointer(&comparison.candidate.samples_s, g_array_unref);
    }
    g_array_append_val(comparisons, comparison);
    return true;
}

static bool has_impl(const rb_results *results, const char *impl) {
    for (size_t i = 0; i < results->results->len; i++)
        if (g_strcmp0(result_at(results, i)->impl, impl) == 0)
            return true;
    return false;
}

/* What was asked for and is in neither file would otherwise pass unseen. */
static bool selection_exists(const rb_results *baseline, const rb_results *candidate,
                             const struct rb_gate_settings *settings, GError **error) {
    for (const char *const *impl = settings->impls; impl != NULL && *impl != NULL; impl++)
        if (!has_impl(baseline, *impl) && !has_impl(candidate, *impl))
            return rb_bad_input(error, "--impl %s: neither file has that label", *impl);

    g_autoptr(GHashTable) stored = g_hash_table_new(NULL, NULL);
    const rb_results *const files[] = {baseline, candidate};
    for (size_t file = 0; file < G_N_ELEMENTS(files); file++)
        for (size_t i = 0; i < files[file]->results->len; i++)
            g_hash_table_add(stored, (void *)result_at(files[file], i)->case_id);
    for (size_t i = 0; settings->cases != NULL && i < settings->cases->len; i++) {
        const char *id =
            rb_intern_taking(rb_case_id(&g_array_index(settings->cases, struct rb_case, i)));
        if (!g_hash_table_contains(stored, id))
            return rb_bad_input(error, "neither file has the case %s", id);
    }
    return true;
}

bool rb_compare_stored(const rb_results *baseline, const rb_results *candidate,
                       const struct rb_gate_settings *settings, GArray *comparisons,
                       GError **error) {
    if (!selection_exists(baseline, candidate, settings, error))
        return false;
    g_autoptr(GHashTable) cases = settings->cases != NULL ? g_hash_table_new(NULL, NULL) : NULL;
    for (size_t i = 0; cases != NULL && i < settings->cases->len; i++) {
        struct rb_case *c = &g_array_index(settings->cases, struct rb_case, i);
        g_hash_table_insert(cases, (void *)rb_intern_taking(rb_case_id(c)), c);
    }
    /* Files with one implementation, or one thread count, each are matched whatever it is. */
    struct selection selection = {.settings = settings, .cases = cases};
    selection.by_impl =
        !uniform(baseline, &selection, true) || !uniform(candidate, &selection, true);
    selection.by_threads =
        !uniform(baseline, &selection, false) || !uniform(candidate, &selection, false);

    struct side sides[] = {index_side(baseline, &selection), index_side(candidate, &selection)};
    bool compared = true;
    for (size_t which = 0; which < 2; which++) {
        for (size_t i = 0; compared && i < sides[which].keys->len; i++) {
            const void *key = sides[which].keys->pdata[i];
            if (which == 0 || !g_hash_table_contains(sides[0].by_key, key))
                compared = compare_key(sides, key, &selection, comparisons, error);
        }
    }
    side_clear(&sides[0]);
    side_clear(&sides[1]);
    return compared;
}

void rb_rejudge(rb_results *results, const struct rb_gate_settings *settings) {
    for (size_t i = 0; i < results->comparisons->len; i++) {
        struct rb_comparison_record *comparison =
            &g_array_index(results->comparisons, struct rb_comparison_record, i);
        if (comparison->baseline.samples_s == NULL || comparison->candidate.samples_s == NULL)
            continue;
        comparison->threshold = first_given(-1, settings->threshold, comparison->threshold);
        comparison->memory_threshold =
            first_given(-1, settings->memory_threshold, comparison->memory_threshold);
        (settings->no_times ? rb_judge_untimed : rb_judge_paired)(comparison);
    }
}
