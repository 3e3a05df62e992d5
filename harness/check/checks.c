#include "check/checks.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "check/buffers.h"
#include "check/chunks.h"
#include "check/contexts.h"
#include "check/extremes.h"
#include "check/history.h"
#include "check/lifetime.h"
#include "check/memory.h"
#include "check/nonfinite.h"
#include "check/numbers.h"
#include "check/rounding.h"
#include "check/shapes.h"
#include "check/threads.h"

/* Large tensors with little work are where kernels use streaming stores, which need alignment. */
#define STREAMING_FLOPS 1e8

/* For checks that watch the others' calls: there has to be one. */
static bool check_by_watching(struct rb_trial *trial) {
    return trial->calls > 0 ||
           rb_trial_step(trial, &(struct rb_step){.c = trial->c, .unjudged = true});
}

static bool to_streams(const struct rb_trial *trial, const char **note) {
    (void)note;
    const struct rb_problem *p = &trial->c.problem;
    return p->seq > 1 && rb_directions(p) == 1 && !p->lengths;
}

static bool to_narrow_arithmetic(const struct rb_trial *trial, const char **note) {
    (void)note;
    return rb_trial_precision(trial) != NULL;
}

static bool if_nonfinite(const struct rb_trial *trial, const char **note) {
    if (trial->c.problem.dtype == RB_I8)
        return false;
    *note = "the plugin does not claim RB_FEATURE_NONFINITE";
    return (trial->plugin->features & RB_FEATURE_NONFINITE) != 0;
}

static bool if_concurrent(const struct rb_trial *trial, const char **note) {
    *note = "the plugin does not claim RB_FEATURE_CONCURRENT";
    return (trial->plugin->features & RB_FEATURE_CONCURRENT) != 0;
}

static bool to_long_lives(const struct rb_trial *trial, const char **note) {
    (void)note;
    return trial->c.lifetime != 0 || trial->settings.insist;
}

static bool has_scaled_data(const struct rb_trial *trial) {
    return trial->c.data == RB_DATA_LARGE || trial->c.data == RB_DATA_SMALL;
}

static bool has_pruned_data(const struct rb_trial *trial) {
    return trial->c.data == RB_DATA_PRUNED;
}

static bool to_counted_memory(const struct rb_trial *trial, const char **note) {
    *note = "memory cannot be counted under a preloaded allocator";
    return trial->plugin->counts_memory;
}

static bool to_declared_memory(const struct rb_trial *trial, const char **note) {
    *note = "the plugin has no report hook";
    return trial->plugin->reports_memory && to_counted_memory(trial, note);
}

const struct rb_named_check rb_checks[RB_CHECK_COUNT] = {
    [RB_VALUES] = {"values", "every output element against the oracle", rb_check_values,
                   .own_size_flops = INFINITY},
    [RB_INPUTS] = {"inputs", "inputs and parameters are never written", check_by_watching,
                   .watches = RB_CAUSE_WROTE_INPUT},
    [RB_REPEAT] = {"repeat", "repeated calls, new inputs, moved buffers", rb_check_repeat, 6,
                   .own_size_flops = INFINITY},
    [RB_WEIGHTS] = {"weights", "a new weights version at the same address", rb_check_weights, 9,
                    .own_size_flops = INFINITY},
    [RB_OUTPUTS] = {"outputs", "every output is written, and unwanted ones are not",
                    rb_check_outputs, 3, .watches = RB_CAUSE_UNWRITTEN},
    [RB_SATURATION] = {"saturation", "pre-activations of up to 1e4", rb_check_saturation, 3},
    [RB_SPARSE] = {"sparse", "zero states; zeros and outliers in the inputs", rb_check_sparse, 3},
    [RB_SHAPES] = {"shapes", "growing and shrinking shapes in one context", rb_check_shapes, 16},
    [RB_SCALES] = {"scales", "each tensor scaled far up and far down", rb_check_scales, 6,
                   .is_meant = has_scaled_data},
    [RB_ZEROS] = {"zeros", "rows, columns and blocks of zeros in each tensor", rb_check_zeros, 5,
                  .is_meant = has_pruned_data},
    [RB_ROUNDING] = {"rounding", "narrow types: biased rounding, narrow sums, clipping",
                     rb_check_rounding, 3, .applies = to_narrow_arithmetic},
    [RB_IN_PLACE] = {"inplace", "final states on top of the initial ones", rb_check_in_place, 3},
    [RB_ACCUMULATE] = {"accumulate", "req=add onto non-zero outputs", rb_check_accumulate, 3},
    [RB_CHUNKS] = {"chunks", "a sequence fed in chunks equals the whole", rb_check_chunks, 3,
                   .applies = to_streams},
    [RB_PADDING] = {"padding", "short and empty rows, with noise past their ends", rb_check_padding,
                    8},
    [RB_LAYOUTS] = {"layouts", "batch-first tensors, and rows with gaps between them",
                    rb_check_layouts, 5},
    [RB_NONFINITE] = {"nonfinite", "NaN and infinity stay in their row, or in the padding",
                      rb_check_nonfinite, 12, .applies = if_nonfinite},
    [RB_ALTERNATE] = {"alternate", "training and inference by turns in one context",
                      rb_check_alternate, 4, .of_training = true},
    [RB_PASSES] = {"passes", "forward twice; buffers that move before backward", rb_check_passes, 3,
                   .of_training = true},
    [RB_ALIGNMENT] = {"alignment", "buffers one element off alignment", rb_check_alignment, 2,
                      .own_size_flops = STREAMING_FLOPS},
    [RB_BOUNDS] = {"bounds", "guard pages on both sides of every buffer", rb_check_bounds, 3,
                   .watches = RB_CAUSE_OUT_OF_BOUNDS},
    [RB_THREADS] = {"threads", "1, 2 and 3 threads, and larger teams", rb_check_threads, 8,
                    .is_meant = rb_trial_wants_teams, .own_size_flops = INFINITY},
    [RB_CONTEXTS] = {"contexts", "two contexts at once, and hooks from other threads",
                     rb_check_contexts, 12, .is_meant = rb_trial_wants_teams,
                     .applies = if_concurrent},
    [RB_LIFETIME] = {"lifetime", "very many calls, weights, plans and contexts", rb_check_lifetime,
                     .applies = to_long_lives},
    [RB_FPMODE] = {"fpmode", "the floating-point mode is left alone", check_by_watching,
                   .watches = RB_CAUSE_FP_MODE},
    [RB_MEMORY] = {"memory", "declared memory against measured", rb_check_memory, 1,
                   .watches = RB_CAUSE_UNDECLARED_MEMORY, .applies = to_declared_memory},
    [RB_LEAKS] = {"leaks", "flat memory over calls, plans and contexts", rb_check_leaks, 12,
                  .applies = to_counted_memory},
};

bool rb_check_set_parse(const char *text, rb_check_set *checks, GError **error) {
    const char *names[RB_CHECK_COUNT + 2] = {[RB_CHECK_COUNT] = "all"};
    for (size_t i = 0; i < RB_CHECK_COUNT; i++)
        names[i] = rb_checks[i].name;
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    *checks = 0;
    for (char **word = words; *word != NULL; word++) {
        enum rb_check_id check = 0;
        while (names[check] != NULL && strcmp(names[check], g_strstrip(*word)) != 0)
            check++;
        if (names[check] == NULL) {
            g_autofree char *known = g_strjoinv(", ", (char **)names);
            return rb_bad_input(error, "no check is called '%s'; the checks are %s", *word, known);
        }
        *checks |= check == RB_CHECK_COUNT ? rb_check_bit(check) - 1 : rb_check_bit(check);
    }
    return *checks != 0 || rb_bad_input(error, "name at least one check");
}

char *rb_checks_help(void) {
    GString *help = g_string_new("Checks:");
    for (size_t i = 0; i < RB_CHECK_COUNT; i++)
        g_string_append_printf(help, "\n  %-12s %s", rb_checks[i].name, rb_checks[i].help);
    return g_string_free(help, FALSE);
}
