/* Which of the faults in faulty/ are usual slips, and so may be named as one. */
#ifndef RB_TESTS_PLANTED_SLIPS_H
#define RB_TESTS_PLANTED_SLIPS_H

#include "tests/support.h"

/* Fails the test if the results name any slip but the fault's own. */
static inline void expect_no_other_slip(const char *fault, const char *results) {
    static const char *const slips[][2] = {
        {"gru_kinds_confused", "it computes the other GRU"},
        {"relu_ignored", "it computes activation=tanh"},
        {"relu_of_six", "it clamps the gates' sums to +-6"},
        {"hard_sigmoid_", "it computes gate_activation="},
        {"clip_ignored", "it ignores clip"},
        {"cell_clip_ignored", "it ignores cell_clip"},
        {"clip_bounds_cell", "it clamps the cell state"},
        {"half_clamps_cell", "it clamps the cell state to +-10"},
        {"reverse_ignored", "it walks forward"},
        {"batch_first_ignored", "it takes x and y to be time-major"},
        {"narrow_loses_b_hh", "it loses b_hh"},
        /* These make the slip only on some cases: of one layer, a large size or an option. */
        {"gru_biases_folded", "it sums b_ih and b_hh for gate n"},
        {"bias_skipped_past_grid", "it loses b_ih"},
        {"state_needs_final", "it ignores c0"},
        {"clears_aliased_state", "it ignores h0"},
    };
    static const char start[] = "Likely cause: ";
    const char *own = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(slips); i++)
        if (g_str_has_prefix(fault, slips[i][0]))
            own = slips[i][1];
    for (const char *at = strstr(results, start); at != NULL; at = strstr(at + 1, start))
        cr_expect(own != NULL && g_str_has_prefix(at + strlen(start), own), "%s: %.80s", fault, at);
}

#endif
