/* Builds the titles of cases, the names of commits, and the texts of memory and error figures. */
#include "wording/names.h"

#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "store/summary.h"

/* Titles leave this seed out, as ids leave out defaults. */
#define DEFAULT_SEED 1

const char *rb_case_title(const char *name, const char *file, const char *case_id) {
    return rb_joined(name != NULL ? name : file, ": ", case_id);
}

static const char *conditions(bool cold, uint32_t instances) {
    return rb_joined(cold ? "cache=cold" : NULL, " ",
                     instances > 1 ? rb_intern_printf("instances=%u", instances) : NULL);
}

const char *rb_result_conditions(const struct rb_result_record *result) {
    const struct rb_identity identity = rb_result_identity(result);
    const bool seed_shows = identity.seed != DEFAULT_SEED && rb_seed_decides_work(identity);
    return rb_joined(conditions(result->time.cold, result->time.instances), " ",
                     seed_shows ? rb_intern_printf("seed=%" PRIu64, identity.seed) : NULL);
}

const char *rb_comparison_conditions(const struct rb_comparison_record *comparison) {
    return conditions(comparison->cold, comparison->instances);
}

static const char *with_conditions(const char *title, const char *words) {
    return *words != '\0' ? rb_intern_printf("%s (%s)", title, words) : title;
}

const char *rb_result_title(const struct rb_result_record *result) {
    return with_conditions(rb_case_title(result->name, result->file, result->case_id),
                           rb_result_conditions(result));
}

const char *rb_comparison_title(const struct rb_comparison_record *comparison) {
    return with_conditions(rb_case_title(comparison->name, comparison->file, comparison->case_id),
                           rb_comparison_conditions(comparison));
}

const char *rb_commit_name(const struct rb_run_record *run) {
    return run->git_commit != NULL
               ? rb_intern_printf("%.9s%s", run->git_commit, run->git_dirty ? "+" : "")
               : NULL;
}

const char *rb_impl_description(const struct rb_run_record *run, const char *label) {
    for (size_t i = 0; i < rb_length(run->impls); i++) {
        const struct rb_impl_record *impl = &g_array_index(run->impls, struct rb_impl_record, i);
        if (g_strcmp0(impl->label, label) != 0)
            continue;
        const char *details = rb_joined(
            rb_joined(rb_revision_name(&impl->revision), ", ", impl->version), ", ", impl->env);
        if (impl->code_path != NULL)
            details = rb_joined(details, ", ", rb_joined("path", " ", impl->code_path));
        if (impl->runner != NULL)
            details = rb_joined(details, ", ", rb_joined("under", " ", impl->runner));
        if (impl->conventions != NULL)
            details = rb_joined(details, ", ", rb_intern_printf("declares %s", impl->conventions));
        if (*details != '\0')
            return rb_intern_printf("%s (%s)", label, details);
    }
    return rb_intern(label != NULL ? label : "?");
}

static const char *side_name(const struct rb_run_record *run, const char *label) {
    const struct rb_revision revision = rb_revision_of(run, label);
    return rb_joined(rb_printable(label), " at ", rb_revision_name(&revision));
}

const char *rb_pair_title(const struct rb_comparison_record *comparison) {
    return rb_intern_printf("Candidate %s against baseline %s",
                            side_name(comparison->run, comparison->candidate.impl),
                            side_name(comparison->run, comparison->baseline.impl));
}

const char *rb_verdict_words(enum rb_verdict verdict) {
    return rb_intern_taking(g_strdelimit(g_strdup(rb_verdict_name(verdict)), "_", ' '));
}

enum { LONGEST_SUBJECT = 72 };

const char *rb_revision_name(const struct rb_revision *revision) {
    if (revision->commit == NULL)
        return NULL;
    return rb_printable(rb_intern_printf("%.9s%s", revision->commit, revision->dirty ? "+" : ""));
}

const char *rb_revision_title(const struct rb_revision *revision) {
    if (revision->dirty)
        return rb_joined(rb_revision_name(revision), " ", "(the working tree)");
    const char *title = rb_joined(
        rb_revision_name(revision), " ",
        rb_intern_printf("\"%s\"", rb_shortened(rb_printable(revision->subject), LONGEST_SUBJECT)));
    return rb_joined(title, ", the merge base with ", rb_printable(revision->merge_base_with));
}

struct rb_revision rb_revision_of(const struct rb_run_record *run, const char *label) {
    for (size_t i = 0; run != NULL && i < rb_length(run->impls); i++) {
        const struct rb_impl_record *impl = &g_array_index(run->impls, struct rb_impl_record, i);
        if (g_strcmp0(impl->label, label) == 0)
            return impl->revision;
    }
    return (struct rb_revision){0};
}

struct rb_ratio rb_time_against_anchor(const struct rb_commit_record *commit) {
    g_autoptr(GPtrArray) comparisons = rb_pointers_to(commit->against_anchor);
    return rb_summarize_some(NULL, comparisons).geomean;
}

const char *rb_change_against_anchor(const struct rb_commit_record *commit) {
    const double ratio = rb_time_against_anchor(commit).value;
    return ratio > 0 ? rb_intern(rb_format_change(ratio).text) : NULL;
}

static const char *cases_with(const struct rb_commit_record *commit, enum rb_verdict verdict) {
    size_t count = 0;
    for (size_t i = 0; i < rb_length(commit->against_anchor); i++)
        count += rb_comparison_at(commit->against_anchor, i)->verdict == verdict;
    return count > 0 ? rb_joined(rb_verdict_words(verdict), " in ", rb_counted(count, "case"))
                     : NULL;
}

const char *rb_commit_note(const struct rb_commit_record *commit) {
    const bool skipped = commit->mark == RB_MARK_SKIPPED || commit->mark == RB_MARK_SUSPECT;
    const char *note = commit->mark != RB_MARK_MEASURED ? rb_mark_names[commit->mark] : NULL;
    if (skipped)
        return rb_joined(note, ": ", commit->reason);
    note = rb_joined(note, " ", commit->estimated ? "by its estimate" : NULL);
    note = rb_joined(note, ", ", cases_with(commit, RB_VERDICT_WRONG));
    note = rb_joined(note, ", ", cases_with(commit, RB_VERDICT_MISSING));
    return rb_joined(note, ", ", cases_with(commit, RB_VERDICT_MORE_MEMORY));
}

const char *rb_times_text(double ratio) {
    return ratio > 0 && ratio < 0.0995 ? rb_intern_printf("%.2gx", ratio)
                                       : rb_three_digits(ratio, "x");
}

double rb_declared_or_nan(const struct rb_memory_record *memory) {
    return memory->declared ? (double)memory->cache_bytes : NAN;
}

double rb_measured_or_nan(const struct rb_memory_record *memory) {
    return memory->unmeasured ? NAN : (double)rb_measured_bytes(memory);
}

const char *rb_declared_text(const struct rb_memory_record *memory) {
    return rb_intern(memory->declared ? rb_format_bytes(memory->cache_bytes).text : "-");
}

const char *rb_measured_text(const struct rb_memory_record *memory) {
    return rb_intern(memory->unmeasured ? "-" : rb_format_bytes(rb_measured_bytes(memory)).text);
}

static const char *error_text(double error) {
    return isnan(error) ? rb_intern("NaN") : rb_intern_printf(error == 0 ? "%.0f" : "%.1e", error);
}

const char *rb_max_error_text(struct rb_accuracy accuracy) {
    return accuracy.measured ? error_text(accuracy.max_error) : NULL;
}

const char *rb_rms_error_text(struct rb_accuracy accuracy) {
    return accuracy.measured ? error_text(accuracy.rms_error) : NULL;
}

const char *rb_accuracy_text(struct rb_accuracy accuracy) {
    return accuracy.measured
               ? rb_joined(rb_max_error_text(accuracy), "/", rb_rms_error_text(accuracy))
               : NULL;
}
