#include "analyze/names.h"

#include <inttypes.h>

#include "analyze/revision_names.h"
#include "base/text.h"

/* Titles leave it out, as ids leave out defaults. */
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
