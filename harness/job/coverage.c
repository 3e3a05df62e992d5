/* Counts the cases, features and checks that each plugin ran, and prints them. */
#include "job/coverage.h"

#include <stdio.h>

#include "base/groups.h"
#include "base/text.h"
#include "check/reproduce.h"
#include "model/sweep.h"
#include "store/identity.h"
#include "store/scope.h"
#include "store/summary.h"

/* The checks try these features on any case. */
#define OPTIONS                                                                                    \
    (RB_FEATURE_NO_BIAS | RB_FEATURE_NO_STATE | RB_FEATURE_NO_FINAL | RB_FEATURE_ADD |             \
     RB_FEATURE_INPLACE | RB_FEATURE_LENGTHS)

/* One plugin's cases, and the features that they have. */
struct coverage {
    size_t ran, unclaimed, declined, skipped;
    uint64_t ran_features, declined_features;
    const char *groups; /* How many cases of each group ran. */
    const char *checks; /* Those that passed or failed at least once, with spaces between. */
};

static uint64_t features_of(const struct rb_result_record *result) {
    struct rb_case c;
    return rb_case_parse(result->case_id, &c, NULL) ? rb_features_needed(&c.problem) : 0;
}

static void count_result(struct coverage *coverage, const struct rb_result_record *result) {
    const uint64_t features = features_of(result);
    if (result->status == RB_SKIPPED) {
        coverage->skipped++;
    } else if (result->status != RB_UNSUPPORTED) {
        coverage->ran++;
        coverage->ran_features |= features;
    } else if (result->unclaimed != NULL) {
        coverage->unclaimed++;
    } else {
        coverage->declined++;
        coverage->declined_features |= features;
    }
}

/* The battery's own cases are named after their groups. Corners and the user's cases need not be.
 */
static const void *group_of(const void *result) {
    const char *name = ((const struct rb_result_record *)result)->name;
    return name != NULL ? name : rb_intern("unnamed");
}

/* "corners 250, widths 96" */
static const char *group_sizes(const GPtrArray *results) {
    const char *text = NULL;
    g_autoptr(GPtrArray) groups = rb_group_by(results, group_of);
    for (size_t i = 0; i < groups->len; i++) {
        const GPtrArray *group = groups->pdata[i];
        const char *name = group_of(group->pdata[0]);
        text = rb_joined(text, ", ", rb_intern_printf("%s %u", name, group->len));
    }
    return text;
}

static struct coverage coverage_of(const struct rb_plugin *plugin, const rb_results *results) {
    struct coverage coverage = {0};
    g_autoptr(GHashTable) checks = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) ran = g_ptr_array_new();
    g_autoptr(GPtrArray) all = rb_oldest_first(results->results);
    g_autoptr(GPtrArray) latest = rb_latest_results(all);
    for (size_t i = 0; i < latest->len; i++) {
        const struct rb_result_record *result = latest->pdata[i];
        if (result->impl != plugin->label)
            continue;
        count_result(&coverage, result);
        if (result->status != RB_SKIPPED && result->status != RB_UNSUPPORTED)
            g_ptr_array_add(ran, latest->pdata[i]);
        for (size_t k = 0; k < rb_length(result->checks); k++) {
            const struct rb_check_record *check =
                &g_array_index(result->checks, struct rb_check_record, k);
            if ((check->verdict == RB_CHECK_PASS || check->verdict == RB_CHECK_FAIL) &&
                g_hash_table_add(checks, (void *)check->name))
                coverage.checks = rb_joined(coverage.checks, " ", check->name);
        }
    }
    coverage.groups = group_sizes(ran);
    return coverage;
}

static const char *features_text(uint64_t features) {
    return rb_intern_taking(rb_features_text(features));
}

void rb_warn_of_untested_features(const rb_job *job, const rb_results *results) {
    for (size_t i = 0; i < job->plugins->len; i++) {
        const struct rb_plugin *plugin = rb_plugin_at(job->plugins, i);
        const struct coverage coverage = coverage_of(plugin, results);
        const uint64_t untested = coverage.declined_features & ~coverage.ran_features & ~OPTIONS;
        if (untested != 0)
            fprintf(stderr,
                    "warning: %s declined every case that has one of these, so they are untested: "
                    "%s; check --battery with cases of the sizes that it takes\n",
                    rb_printable(plugin->label), features_text(untested));
    }
}

static void print_list(const char *heading, const char *words) {
    if (words != NULL && *words != '\0')
        fprintf(stderr, "  %-12s %s\n", heading, words);
}

void rb_print_coverage(const rb_job *job, const rb_results *results, bool details) {
    for (size_t i = 0; i < job->plugins->len; i++) {
        const struct rb_plugin *plugin = rb_plugin_at(job->plugins, i);
        const struct coverage coverage = coverage_of(plugin, results);
        fprintf(stderr,
                "\n%s ran %s; %zu need a feature that it does not claim, %zu were declined and %zu "
                "skipped\n",
                rb_printable(plugin->label), rb_counted(coverage.ran, "case"), coverage.unclaimed,
                coverage.declined, coverage.skipped);
        if (!details)
            continue;
        print_list("groups", coverage.groups);
        print_list("features", features_text(coverage.ran_features));
        print_list("checks", coverage.checks);
        print_list("not claimed", features_text(~plugin->features));
    }
}

/* The first case that the plugin took, or else one that it would take with other words. */
static const char *words_taken(const struct rb_plugin *plugin, const GPtrArray *results,
                               uint32_t *threads) {
    const char *words = NULL;
    for (size_t i = 0; i < results->len; i++) {
        const struct rb_result_record *result = results->pdata[i];
        struct rb_case c;
        g_auto(rb_sweep) others = {0};
        if (result->impl != plugin->label)
            continue;
        if (result->status != RB_UNSUPPORTED) {
            *threads = result->threads;
            return result->case_id;
        }
        if (words == NULL && result->runs_with != NULL &&
            rb_case_parse(result->case_id, &c, NULL) &&
            rb_sweep_read(&others, result->runs_with, NULL)) {
            c = rb_sweep_over(c, &others, 0);
            words = rb_intern_taking(rb_case_id(&c));
        }
    }
    return words;
}

void rb_suggest_fitted_battery(const rb_job *job, const rb_results *results) {
    if (job->plugins == NULL || rb_summarize(results).exit != RB_EXIT_NO_VERDICT)
        return;
    g_autoptr(GPtrArray) all = rb_oldest_first(results->results);
    g_autoptr(GPtrArray) latest = rb_latest_results(all);
    g_autoptr(GPtrArray) labels = rb_barely_tested_impls(latest);
    for (size_t i = 0; i < job->plugins->len; i++) {
        const struct rb_plugin *plugin = rb_plugin_at(job->plugins, i);
        if (!g_ptr_array_find(labels, plugin->label, NULL))
            continue;
        uint32_t threads = rb_job_threads(job, 0);
        const char *words = words_taken(plugin, latest, &threads);
        (void)fflush(stdout);
        fprintf(stderr,
                "For a verdict on %s, fit the battery to the sizes that it takes%s:\n"
                "  %s --battery %s\n",
                rb_printable(plugin->label),
                job->corners != NULL ? ", and then gate with --no-corners" : "",
                rb_reproducer("check", &job->checks, plugin, threads, 0, NULL),
                words != NULL ? words : "mode=MODE input=I hidden=H");
    }
}
