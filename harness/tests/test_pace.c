/* The choice between brisk and gentle shared rounds, on sides whose medians are equal. */
#include "tests/support.h"
#include "timing/pace.h"

/* Two rounds that are off by so much either way, or none. */
static struct rb_pace_history scattered_by(double scatter) {
    const struct rb_pace_history seen = rb_pace_history_new();
    const double log_ratios[] = {scatter, -scatter};
    g_array_append_vals(seen.log_ratios, log_ratios, scatter > 0 ? 2 : 0);
    return seen;
}

Test(pace, rounds_stay_brisk_unless_they_scatter_past_the_threshold_and_the_gentle_ones) {
    static const struct {
        double brisk, gentle, threshold;
        enum rb_pace pace;
    } rows[] = {
        {0, 0, 0.03, RB_BRISK},        {0.02, 0, 0.03, RB_BRISK},    {0.02, 0.01, 0.03, RB_BRISK},
        {0.04, 0, 0.03, RB_GENTLE},    {0.1, 0.03, 0.03, RB_GENTLE}, {0.04, 0.06, 0.03, RB_BRISK},
        {0.02, 0.01, 0.01, RB_GENTLE}, {0.1, 0.03, 0.25, RB_GENTLE},
    };
    struct rb_contender pair[2] = {rb_contender_new(NULL, 0), rb_contender_new(NULL, 0)};
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct rb_pace_history seen[] = {
            [RB_BRISK] = scattered_by(rows[i].brisk), [RB_GENTLE] = scattered_by(rows[i].gentle)};
        cr_expect_eq(rb_pace_for(pair, seen, rows[i].threshold), rows[i].pace, "row %zu", i);
        for (size_t pace = 0; pace < RB_PACE_COUNT; pace++)
            rb_pace_history_clear(&seen[pace]);
    }
    for (size_t side = 0; side < 2; side++)
        rb_contender_clear(&pair[side]);
}
