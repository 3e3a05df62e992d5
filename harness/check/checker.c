/* Checks one case on one implementation: runs the trial, shrinks failures, fills the result. */
#include "check/checker.h"

#include <math.h>

#include "base/error.h"
#include "base/size.h"
#include "check/conveniences.h"
#include "check/diagnosis.h"
#include "check/hints.h"
#include "check/probe.h"
#include "check/reproduce.h"
#include "check/runner.h"
#include "check/shrink.h"
#include "host/cpus.h"
#include "model/sizes.h"
#include "oracle/generate.h"

/* Only so many like failures are shrunk: one fault fails hundreds of cases in the same way. */
#define MOST_SHRUNK_ALIKE 3

enum { PROBE_WIDTH = 128, PROBE_SEQ = 4, PROBE_BATCH = 32, PROBE_CALLS = 3 };
/* Beside the case's own data, one check holds up to this many variations of it. */
enum { VARIATIONS = 4 };

struct rb_checker {
    struct rb_check_settings settings;
    rb_workers *workers;
    rb_datasets *datasets; /* The current case's, shared by all implementations. */
    struct rb_diagnosis *diagnosis;
    GHashTable *passed; /* The checks of a kernel that have passed, shared by all trials. */
    GHashTable *shrunk; /* How many failures of each implementation and check were shrunk. */
    rb_hints *hints;
};

rb_checker *rb_checker_new(const struct rb_check_settings *settings) {
    rb_checker *checker = g_new(rb_checker, 1);
    *checker = (rb_checker){
        .settings = *settings,
        .workers = rb_workers_new(),
        .diagnosis = rb_diagnosis_new(),
        .datasets = rb_datasets_new(),
        .passed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .shrunk = g_hash_table_new(NULL, NULL),
        .hints = rb_hints_new(),
    };
    return checker;
}

void rb_checker_free(rb_checker *checker) {
    rb_workers_free(checker->workers);
    g_free(checker->diagnosis);
    rb_datasets_free(checker->datasets);
    g_hash_table_unref(checker->passed);
    g_hash_table_unref(checker->shrunk);
    rb_hints_free(checker->hints);
    g_free(checker);
}

void rb_checker_share_cpus(rb_checker *checker, struct rb_cpu_share *share) {
    checker->workers->share = share;
}

void rb_checker_dismiss(rb_checker *checker) {
    rb_workers_end_all(checker->workers);
    rb_arena_reset(checker->workers->arena);
}

uint64_t rb_checker_bytes(const struct rb_case *c, bool exhaustive) {
    return rb_size_sum(rb_dataset_peak_bytes(c, exhaustive),
                       rb_size_product(VARIATIONS, rb_dataset_kept_bytes(c, exhaustive)));
}

static rb_dataset *data_of(rb_checker *checker, const struct rb_case *c, uint32_t inputs_draw,
                           GError **error) {
    const struct rb_recipe recipe = {.seed = checker->settings.seed,
                                     .exhaustive = checker->settings.exhaustive,
                                     .inputs_draw = inputs_draw};
    return rb_datasets_get(checker->datasets, c, &recipe, error);
}

rb_dataset *rb_checker_data(rb_checker *checker, const struct rb_case *c, GError **error) {
    g_autoptr(GError) cause = NULL;
    rb_dataset *data = data_of(checker, c, 0, &cause);
    if (data == NULL)
        (void)rb_system_failure(error, "%s", cause->message);
    return data;
}

rb_dataset *rb_checker_other_data(rb_checker *checker, const struct rb_case *c) {
    if (c->file != NULL)
        return NULL;
    rb_dataset *other = data_of(checker, c, 1, NULL);
    return other->weights_digest == data_of(checker, c, 0, NULL)->weights_digest ? other : NULL;
}

void rb_checker_finish_case(rb_checker *checker) {
    rb_datasets_forget(checker->datasets);
    rb_arena_reset(checker->workers->arena);
}

static double timeout_of(const rb_checker *checker, const struct rb_case *c,
                         const struct rb_plugin *plugin) {
    return plugin->runner != NULL ? rb_emulated_timeout_for(&checker->settings, &c->problem)
                                  : rb_timeout_for(&checker->settings, &c->problem);
}

static struct rb_trial trial_for(const rb_checker *checker, const struct rb_case *c,
                                 const struct rb_plugin *plugin, uint32_t threads) {
    return (struct rb_trial){
        .settings = checker->settings,
        .workers = checker->workers,
        .datasets = checker->datasets,
        .passed = checker->passed,
        .plugin = plugin,
        .threads = threads,
        .c = *c,
        .timeout = timeout_of(checker, c, plugin),
    };
}

double rb_checker_estimate_call(rb_checker *checker, const struct rb_case *c,
                                const struct rb_plugin *plugin) {
    const struct rb_problem *full = &c->problem;
    struct rb_case probe = rb_resized(*c, MIN(full->seq, PROBE_SEQ), MIN(full->batch, PROBE_BATCH));
    probe.file = probe.row_lengths = NULL;
    probe.problem.lengths = false;
    probe.problem.layers = 1;
    probe.problem.input = MIN(full->input, PROBE_WIDTH);
    probe.problem.hidden = MIN(full->hidden, PROBE_WIDTH);
    probe.problem.proj = MIN(full->proj, PROBE_WIDTH);

    struct rb_trial trial = trial_for(checker, &probe, plugin, 1);
    rb_trial_use_threads(&trial, 1);
    const struct rb_check_step step = {.c = probe, .recipe.inputs_only = true, .unjudged = true};
    const rb_session *session = trial.session;
    double best = INFINITY;
    for (int call = 0; call < PROBE_CALLS && rb_trial_step(&trial, &step); call++)
        best = fmin(best, session->forward_s + (full->pass == RB_TRAIN ? session->backward_s : 0));
    rb_session_end(trial.session);
    rb_arena_reset(checker->workers->arena);
    rb_unpin_all();
    return isfinite(best) ? best * rb_most_flops(full) / rb_most_flops(&probe.problem) : 0;
}

const char *rb_checker_words_that_run(rb_checker *checker, const struct rb_case *c,
                                      const struct rb_plugin *plugin, uint32_t threads) {
    return rb_words_that_run(checker->workers, plugin, threads, timeout_of(checker, c, plugin), c);
}

static const char *command_for(const struct rb_trial *trial, const struct rb_finding *finding,
                               const struct rb_case *c) {
    return rb_reproducer("check", &trial->settings, trial->plugin, trial->threads,
                         rb_checks_behind(finding), c);
}

static void shrink_error(rb_checker *checker, const struct rb_trial *trial,
                         const struct rb_finding *finding, struct rb_error_record *error) {
    void *key = (void *)rb_intern_printf("%s %s", error->check, trial->plugin->label);
    const unsigned count = GPOINTER_TO_UINT(g_hash_table_lookup(checker->shrunk, key));
    if (checker->settings.no_shrinking || count >= MOST_SHRUNK_ALIKE)
        return;
    g_hash_table_insert(checker->shrunk, key, GUINT_TO_POINTER(count + 1));

    struct rb_case smallest;
    if (rb_shrink(trial, finding, &smallest)) {
        error->smallest = command_for(trial, finding, &smallest);
    } else if (finding->c.file == NULL) {
        /* The calls on the case itself came before those on its form, and may be needed. */
        error->reproduce = command_for(trial, finding, &trial->c);
        error->message = rb_intern_printf("%s (it did not recur in a fresh process: suspect a "
                                          "race, or state left by other calls)",
                                          error->message);
    }
}

static void record_failure(rb_checker *checker, const struct rb_trial *trial,
                           const struct rb_verdicts *verdicts, struct rb_result_record *result) {
    result->errors = g_array_new(FALSE, FALSE, sizeof(struct rb_error_record));
    for (size_t i = 0; i < verdicts->finding_count; i++) {
        const struct rb_finding *finding = &verdicts->findings[i];
        struct rb_error_record error = finding->failure.error;
        error.reproduce = command_for(trial, finding, &finding->c);
        if (i == 0) {
            shrink_error(checker, trial, finding, &error);
            result->status = rb_failure_outcome(&finding->failure);
            result->reason = rb_intern_printf("%s: %s", error.check, error.message);
        }
        g_array_append_val(result->errors, error);
    }
}

/* A pass needs the case's own values to have been judged, if they were asked for. */
static void record_no_failure(const struct rb_verdicts *verdicts, struct rb_result_record *result) {
    result->status = RB_SKIPPED;
    result->reason = "none of the checks asked for applies";
    if (verdicts->of[RB_VALUES].verdict == RB_CHECK_VACUOUS) {
        result->reason = verdicts->of[RB_VALUES].note;
        return;
    }
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++) {
        if (verdicts->of[check].name != NULL && verdicts->of[check].verdict == RB_CHECK_PASS) {
            result->status = RB_PASS;
            result->reason = NULL;
        }
    }
}

static void record_remarks(struct rb_remarks remarks, const char *label,
                           struct rb_verdicts *verdicts, struct rb_result_record *result) {
    struct rb_check_record *bounds = &verdicts->of[RB_BOUNDS];
    if (remarks.opened_guards && bounds->name != NULL && bounds->verdict == RB_CHECK_PASS) {
        bounds->verdict = RB_CHECK_NOT_APPLICABLE;
        bounds->note = "the emulator reads too far in some of this kernel's instructions, such as "
                       "masked loads, so a read past a buffer may have been missed";
    }
    if (remarks.left_upper_halves)
        rb_result_warn(result,
                       rb_intern_printf("%s returns from a hook with the upper halves of "
                                        "AVX registers in use, which slows its caller's SSE "
                                        "code; end its AVX code with vzeroupper",
                                        label));
}

static void record(rb_checker *checker, const struct rb_trial *trial,
                   const struct rb_verdicts *verdicts, struct rb_result_record *result) {
    result->checks = g_array_new(FALSE, FALSE, sizeof(struct rb_check_record));
    for (enum rb_check_id check = 0; check < RB_CHECK_COUNT; check++)
        if (verdicts->of[check].name != NULL)
            g_array_append_val(result->checks, verdicts->of[check]);
    result->error_share = verdicts->values.parts > 0 ? verdicts->values.share : -1;
    result->kernel = trial->kernel;
    result->accuracy =
        (struct rb_accuracy){trial->errors.measured, trial->errors.largest, trial->errors.rms};
    if (verdicts->finding_count > 0)
        record_failure(checker, trial, verdicts, result);
    else
        record_no_failure(verdicts, result);
}

static void add_hint(rb_checker *checker, struct rb_trial *trial, const struct rb_case *c,
                     struct rb_finding *finding) {
    const char *hint = rb_hint_for(checker->hints, trial, c, finding);
    if (hint != NULL)
        finding->failure.error.message = rb_joined(finding->failure.error.message, ". ", hint);
}

bool rb_check(rb_checker *checker, const struct rb_case *c, const struct rb_plugin *plugin,
              uint32_t threads, struct rb_result_record *result, GError **error) {
    struct rb_trial trial = trial_for(checker, c, plugin, threads);
    trial.diagnosis = checker->diagnosis;
    struct rb_verdicts verdicts = {0};
    (void)rb_workers_take_remarks(checker->workers); /* Those of another case, or of shrinking. */
    const bool ran = rb_run_checks(&trial, &verdicts);
    trial.c = *c;
    record_remarks(rb_workers_take_remarks(checker->workers), plugin->label, &verdicts, result);
    const bool broken = !ran && trial.failure.cause == RB_CAUSE_HARNESS;
    if (!ran && verdicts.finding_count == 0) {
        result->status = RB_UNSUPPORTED;
        result->reason = trial.failure.error.message;
    } else if (!broken) {
        if (verdicts.finding_count > 0)
            add_hint(checker, &trial, c, &verdicts.findings[0]);
        record(checker, &trial, &verdicts, result);
        result->activations = rb_curve_records(&trial.activations, plugin->approximation);
    }
    rb_unpin_all();
    return !broken || rb_system_failure(error, "%s", trial.failure.error.message);
}
