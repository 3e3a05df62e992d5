/* Measures what a kernel with wrong values approximates, and tries the declarations that fit. */
#include "check/hints.h"

#include "check/checks.h"
#include "check/experiments.h"
#include "check/probe.h"
#include "check/reproduce.h"

/* The worst approximation in use is off by 0.024. Past the first of these an activation is more
 * likely a mistake, and past the second the probe has met some other fault. */
#define MOST_OFFERED_ERROR 0.03
#define MOST_REPORTED_ERROR 0.05
/* The probe's sums are exact, where fixed point rounds the bias and both products to Q3.12. */
#define FIXED_SUM_ERROR (3 * 0x1p-13)

/* A kernel with a plain fault fails hundreds of cases, and none of them has a hint. */
enum { MOST_VAIN_SEARCHES = 3 };
enum { WANTED_READINGS = 4096, FEWEST_INPUTS = 2, MOST_INPUTS = 128 };

/* The plugin as it would be with further flags. */
struct supposition {
    struct rb_plugin plugin;
    GHashTable *passed; /* For its trials. */
};

/* What was measured, and what to declare for it. Its strings are interned. */
struct explanation {
    const char *measured;
    const struct rb_precision *math; /* NULL for no --math. */
    struct rb_approximation declare;
};

/* What has been found out about one implementation in one mode and type. */
struct findings {
    struct explanation latest; /* The last to explain a failure; without `measured` if none has. */
    unsigned vain_searches;
};

struct rb_hints {
    GHashTable *suppositions, *findings;
};

static void free_supposition(void *pointer) {
    struct supposition *supposition = pointer;
    g_hash_table_unref(supposition->passed);
    g_free(supposition);
}

rb_hints *rb_hints_new(void) {
    rb_hints *hints = g_new(rb_hints, 1);
    hints->suppositions = g_hash_table_new_full(NULL, NULL, NULL, free_supposition);
    hints->findings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return hints;
}

void rb_hints_free(rb_hints *hints) {
    g_hash_table_unref(hints->suppositions);
    g_hash_table_unref(hints->findings);
    g_free(hints);
}

struct search {
    rb_hints *hints;
    struct rb_trial *failed;
    const struct rb_case *own;
    const struct rb_finding *finding;
};

static const char *flags_for(const struct search *search, const struct explanation *explanation) {
    const char *label = search->failed->plugin->label;
    const char *const flags[][2] = {
        {"--math", explanation->math != NULL ? explanation->math->name : NULL},
        {"--declare", rb_approximation_text(explanation->declare, ",")}};
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        if (flags[i][1] == NULL)
            continue;
        rb_append_shell_word(text, flags[i][0]);
        rb_append_shell_word(text, rb_intern_printf("%s:%s", label, flags[i][1]));
    }
    return text->len > 0 ? rb_intern(text->str) : NULL;
}

static const struct supposition *suppose(const struct search *search,
                                         const struct explanation *explanation) {
    const struct rb_plugin *plugin = search->failed->plugin;
    char *key = (char *)rb_joined(plugin->label, " ", flags_for(search, explanation));
    struct supposition *supposition = g_hash_table_lookup(search->hints->suppositions, key);
    if (supposition != NULL)
        return supposition;
    supposition = g_new(struct supposition, 1);
    *supposition = (struct supposition){
        *plugin, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    if (explanation->math != NULL)
        supposition->plugin.features |= explanation->math->math;
    /* The declaration is parsed from its text, so that what is tried is what the user will type. */
    if (rb_approximates(explanation->declare))
        rb_approximation_parse(rb_approximation_text(explanation->declare, ","),
                               &supposition->plugin.approximation);
    g_hash_table_insert(search->hints->suppositions, key, supposition);
    return supposition;
}

static struct rb_trial trial_under(const struct search *search,
                                   const struct explanation *explanation, const struct rb_case *c) {
    const struct rb_trial *failed = search->failed;
    const struct supposition *supposition = suppose(search, explanation);
    struct rb_trial trial = {.settings = failed->settings,
                             .workers = failed->workers,
                             .datasets = failed->datasets,
                             .passed = supposition->passed,
                             .plugin = &supposition->plugin,
                             .threads = failed->threads,
                             .c = *c,
                             .timeout = failed->timeout};
    trial.settings.dump_folder = NULL;
    rb_workers_end_all(trial.workers);
    rb_arena_reset(trial.workers->arena);
    rb_trial_use_threads(&trial, trial.threads);
    return trial;
}

struct hint {
    const char *text; /* NULL unless the explanation makes the failure go away. */
    bool case_passes;
};

static struct hint try_explanation(const struct search *search,
                                   const struct explanation *explanation) {
    /* These hold a kernel to what it declares, whichever checks were asked for. */
    const rb_check_set of_declarations =
        RB_VALUES_ONLY | rb_check_bit(RB_ROUNDING) | rb_check_bit(RB_ACTIVATIONS);
    const char *flags = flags_for(search, explanation);
    if (flags == NULL)
        return (struct hint){0};
    struct rb_trial trial = trial_under(search, explanation, search->own);
    trial.settings.checks |= of_declarations;
    struct rb_verdicts verdicts = {0};
    const struct rb_approximation declared = trial.plugin->approximation;
    if (rb_approximation_conflict(declared, trial.plugin->features) != NULL ||
        (search->own->problem.pass == RB_TRAIN && rb_bars_gradients(declared) != NULL) ||
        !rb_run_checks(&trial, &verdicts) || verdicts.of[RB_VALUES].verdict != RB_CHECK_PASS ||
        (trial.failed & (of_declarations | rb_check_bit(search->finding->check))))
        return (struct hint){0};
    if (verdicts.finding_count == 0)
        return (struct hint){
            rb_intern_printf("%s. If it is meant to, give %s, with which this case passes",
                             explanation->measured, flags),
            true};
    const char *words = rb_joined(
        explanation->math != NULL ? rb_intern_printf("math=%s", explanation->math->name) : NULL,
        " ", rb_approximation_text(explanation->declare, " "));
    return (struct hint){rb_intern_printf(
        "%s. Declared as %s, that explains this failure, but the check %s "
        "still fails",
        explanation->measured, words, rb_checks[verdicts.findings[0].check]->name)};
}

static struct explanation and_measured(struct explanation explanation, const char *clause) {
    explanation.measured = explanation.measured == NULL
                               ? rb_intern_printf("It %s", clause)
                               : rb_intern_printf("%s, and %s", explanation.measured, clause);
    return explanation;
}

static const char *describe_errors(const struct rb_activation_errors *errors) {
    const char *text = NULL;
    for (enum rb_curve curve = 0; curve < RB_CURVE_COUNT; curve++) {
        const struct rb_activation_reading *largest = &errors->largest[curve];
        if (largest->gate != NULL)
            text = rb_joined(text, " and ",
                             rb_intern_printf("a %s that is off by up to %.2e (for %s, at %.3g)",
                                              rb_curve_names[curve], fabs(largest->error),
                                              largest->gate, largest->input));
    }
    return rb_intern_printf("has %s", text);
}

static float rounded_up_to_two_digits(double value) {
    const double unit = pow(10, floor(log10(value)) - 1);
    return (float)(ceil(value / unit) * unit);
}

/* Adds what the activations need beyond `explanation`, and tries that. */
static struct hint try_with_activations(const struct search *search,
                                        struct explanation *explanation) {
    /* The probe's inputs miss the worst one by a little, and it cannot read every gate. */
    static const double margins[] = {1, 1.5, 2};
    struct rb_trial trial = trial_under(search, explanation, &search->finding->c);
    struct rb_activation_errors *errors = &trial.activations;
    const size_t inputs =
        CLAMP(WANTED_READINGS / trial.c.problem.hidden, FEWEST_INPUTS, MOST_INPUTS);
    trial.stands_in = true;
    if (!rb_probe_activations(&trial, inputs, errors) || errors->needed > MOST_REPORTED_ERROR)
        return (struct hint){0};
    const double hidden = explanation->declare.fixed_point ? FIXED_SUM_ERROR : 0;
    if (errors->needed + hidden <= errors->allowed)
        return try_explanation(search, explanation);

    search->failed->activations = *errors;
    if (errors->needed > errors->allowed)
        *explanation = and_measured(*explanation, describe_errors(errors));
    struct hint best = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(margins) && !best.case_passes; i++) {
        struct explanation wider = *explanation;
        wider.declare.activation_error =
            rounded_up_to_two_digits(margins[i] * (errors->needed + hidden));
        if (wider.declare.activation_error > MOST_OFFERED_ERROR)
            break;
        const struct hint hint = try_explanation(search, &wider);
        if (hint.case_passes || (hint.text != NULL && best.text == NULL)) {
            best = hint;
            *explanation = wider;
        }
    }
    return best;
}

static struct explanation explain_cell(const struct search *search,
                                       const struct rb_observed_approximation *evidence) {
    const struct rb_approximation declared = search->failed->plugin->approximation;
    struct explanation explanation = {0};
    if (evidence->cell_limit > 0 &&
        fabsf(evidence->cell_limit - declared.cell_limit) > 0.01F * evidence->cell_limit) {
        explanation =
            and_measured(explanation, rb_intern_printf("clamps c at %g", evidence->cell_limit));
        explanation.declare.cell_limit = evidence->cell_limit;
    }
    /* A narrow type puts c on a grid too. */
    if (evidence->cell_is_fixed_point && !declared.fixed_point &&
        (search->own->problem.dtype == RB_F32 || search->own->problem.dtype == RB_I8)) {
        explanation = and_measured(explanation, "holds c in 16 bits");
        explanation.declare.fixed_point = true;
    }
    return explanation;
}

/* Adds each account of the products that the evidence allows, the least permissive first. */
static void list_explanations(const struct search *search,
                              const struct rb_observed_approximation *evidence, GArray *list) {
    const struct rb_plugin *plugin = search->failed->plugin;
    const struct rb_precision *own = rb_precision_of(RB_F32, plugin->features);
    const struct explanation of_cell = explain_cell(search, evidence);
    for (size_t i = 0; rb_math_at(i) != NULL; i++) {
        const struct rb_precision *math = rb_math_at(i);
        if (math->unit != ldexp(1, -evidence->bits) || (own != NULL && math <= own))
            continue;
        struct explanation rounds = and_measured(
            of_cell, rb_intern_printf("rounds to %d significant bits inside", evidence->bits));
        rounds.math = math;
        g_array_append_val(list, rounds);
    }
    if (evidence->drops_small_elements && !plugin->approximation.dynamic_int8) {
        struct explanation quantizes =
            and_measured(of_cell, "quantises the factors of its products to about 8 bits");
        quantizes.declare.dynamic_int8 = true;
        g_array_append_val(list, quantizes);
    }
    /* Under a rounding that has been seen, an activation's error may be no more than that. */
    if (list->len == 0 || of_cell.declare.fixed_point)
        g_array_prepend_val(list, of_cell);
}

static const char *search_afresh(const struct search *search, struct findings *findings) {
    struct rb_trial trial = trial_under(search, &(struct explanation){0}, &search->finding->c);
    struct rb_observed_approximation evidence;
    trial.stands_in = true;
    if (!rb_gather_evidence(&trial, &evidence)) {
        findings->vain_searches++;
        return NULL;
    }
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(struct explanation));
    list_explanations(search, &evidence, list);
    struct hint best = {0};
    for (size_t i = 0; i < list->len && !best.case_passes; i++) {
        struct explanation *explanation = &g_array_index(list, struct explanation, i);
        const struct hint hint = try_with_activations(search, explanation);
        if (hint.case_passes || (hint.text != NULL && best.text == NULL)) {
            best = hint;
            findings->latest = *explanation;
        }
    }
    if (best.text != NULL)
        return best.text;
    findings->vain_searches++;
    const char *measured = g_array_index(list, struct explanation, 0).measured;
    return measured != NULL
               ? rb_intern_printf("%s, but no declaration was found that explains this failure",
                                  measured)
               : NULL;
}

const char *rb_hint_for(rb_hints *hints, struct rb_trial *failed, const struct rb_case *own,
                        const struct rb_finding *finding) {
    const struct rb_error_record *error = &finding->failure.error;
    const bool is_off = error->tensor != NULL
                            ? isfinite(error->actual)
                            : finding->check == RB_ACTIVATIONS || finding->check == RB_ROUNDING;
    if (finding->failure.cause != RB_CAUSE_WRONG || !is_off)
        return NULL;
    char *key = (char *)rb_intern_printf("%u %u %s", own->problem.mode, own->problem.dtype,
                                         failed->plugin->label);
    if (!g_hash_table_contains(hints->findings, key))
        g_hash_table_insert(hints->findings, key, g_new0(struct findings, 1));
    struct findings *findings = g_hash_table_lookup(hints->findings, key);

    /* The cases of a run get the same advice, as far as it holds. */
    const struct search search = {hints, failed, own, finding};
    const char *hint = try_explanation(&search, &findings->latest).text;
    if (hint == NULL && findings->vain_searches < MOST_VAIN_SEARCHES)
        hint = search_afresh(&search, findings);
    rb_workers_end_all(failed->workers);
    rb_arena_reset(failed->workers->arena);
    return hint;
}
