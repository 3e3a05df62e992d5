#include "job/coverage.h"

#include <stdio.h>

/* The checks try these on any case. */
#define OPTIONS                                                                                    \
    (RB_FEATURE_NO_BIAS | RB_FEATURE_NO_STATE | RB_FEATURE_NO_FINAL | RB_FEATURE_ADD |             \
     RB_FEATURE_INPLACE | RB_FEATURE_LENGTHS)

static uint64_t features_of(const struct rb_result_record *result) {
    struct rb_case c;
    return rb_case_parse(result->case_id, &c, NULL) ? rb_features_needed(&c.problem) : 0;
}

static uint64_t untested_features(const struct rb_plugin *plugin, const rb_results *results) {
    uint64_t declined = 0, ran = 0;
    for (size_t i = 0; i < results->results->len; i++) {
        const struct rb_result_record *result =
            &g_array_index(results->results, struct rb_result_record, i);
        if (result->impl != plugin->label || result->status == RB_SKIPPED)
            continue;
        const uint64_t features = features_of(result);
        if (result->status != RB_UNSUPPORTED)
            ran |= features;
        else if ((features & ~plugin->features) == 0)
            declined |= features;
    }
    return declined & ~ran & ~OPTIONS;
}

void rb_warn_of_untested_features(const rb_job *job, const rb_results *results) {
    for (size_t i = 0; i < job->plugins->len; i++) {
        const struct rb_plugin *plugin = rb_plugin_at(job->plugins, i);
        g_autofree char *features = rb_features_text(untested_features(plugin, results));
        if (*features != '\0')
            fprintf(stderr,
                    "warning: %s declined every case that has one of these, so they are untested: "
                    "%s; add cases of the sizes that it takes\n",
                    plugin->label, features);
    }
}
