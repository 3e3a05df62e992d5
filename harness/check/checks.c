/* The table of named checks. */
#include "check/checks.h"

#include <string.h>

#include "base/error.h"

/* Makes sure that there has been a call, for checks that only watch the other checks' calls. */
static bool make_a_call(struct rb_trial *trial) {
    return trial->calls > 0 ||
           rb_trial_step(trial, &(struct rb_check_step){.c = trial->c, .unjudged = true});
}

static const struct rb_check inputs_check = {"inputs", "inputs and parameters are never written",
                                             make_a_call, .watches = RB_CAUSE_WROTE_INPUT};
static const struct rb_check fpmode_check = {"fpmode", "the floating-point mode is left alone",
                                             make_a_call, .watches = RB_CAUSE_FP_MODE};

static bool to_compiled_hooks(const struct rb_trial *trial, const char **note) {
    *note = "it is for compiled plugins on x86-64, aarch64 and riscv64";
    return trial->plugin->checks_abi;
}

static const struct rb_check abi_check = {"abi", "hooks keep to the calling convention",
                                          make_a_call, .watches = RB_CAUSE_ABI,
                                          .applies = to_compiled_hooks};

const struct rb_check *const rb_checks[RB_CHECK_COUNT] = {
    [RB_VALUES] = &rb_values_check,
    [RB_INPUTS] = &inputs_check,
    [RB_REPEAT] = &rb_repeat_check,
    [RB_WEIGHTS] = &rb_weights_check,
    [RB_OUTPUTS] = &rb_outputs_check,
    [RB_SATURATION] = &rb_saturation_check,
    [RB_SPARSE] = &rb_sparse_check,
    [RB_SHAPES] = &rb_shapes_check,
    [RB_ALTERNATE] = &rb_alternate_check,
    [RB_SCALES] = &rb_scales_check,
    [RB_ZEROS] = &rb_zeros_check,
    [RB_ROUNDING] = &rb_rounding_check,
    [RB_IN_PLACE] = &rb_in_place_check,
    [RB_ACCUMULATE] = &rb_accumulate_check,
    [RB_CHUNKS] = &rb_chunks_check,
    [RB_STEPS] = &rb_steps_check,
    [RB_PADDING] = &rb_padding_check,
    [RB_LAYOUTS] = &rb_layouts_check,
    [RB_NONFINITE] = &rb_nonfinite_check,
    [RB_PASSES] = &rb_passes_check,
    [RB_ALIGNMENT] = &rb_alignment_check,
    [RB_BOUNDS] = &rb_bounds_check,
    [RB_OPTIONS] = &rb_options_check,
    [RB_THREADS] = &rb_threads_check,
    [RB_CONTEXTS] = &rb_contexts_check,
    [RB_LIFETIME] = &rb_lifetime_check,
    [RB_FPMODE] = &fpmode_check,
    [RB_MEMORY] = &rb_memory_check,
    [RB_LEAKS] = &rb_leaks_check,
    [RB_ACTIVATIONS] = &rb_activations_check,
    [RB_ABI] = &abi_check,
};

bool rb_check_set_parse(const char *text, rb_check_set *checks, GError **error) {
    const char *names[RB_CHECK_COUNT + 2] = {[RB_CHECK_COUNT] = "all"};
    for (size_t i = 0; i < RB_CHECK_COUNT; i++)
        names[i] = rb_checks[i]->name;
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
        g_string_append_printf(help, "\n  %-12s %s", rb_checks[i]->name, rb_checks[i]->help);
    return g_string_free(help, FALSE);
}
