/* Two launches at once, on the scripted clock of mock/scripted.c. */
#include "base/text.h"
#include "oracle/generate.h"
#include "pool/cpus.h"
#include "tests/support.h"
#include "timing/abreast.h"

SCRATCH_SUITE(abreast);

#define SCRIPTED RB_BUILD_DIR "/tests/scripted.so"
#define SMALL "mode=lstm hidden=4 seq=5 batch=4"

struct pair {
    struct rb_plugin plugins[2];
    rb_measurement measurement;
    size_t cpus[2];
};

static void clear_pair(struct pair *pair) {
    rb_dataset_free(pair->measurement.workload.data);
    rb_measurement_clear(&pair->measurement);
    for (size_t side = 0; side < 2; side++)
        g_ptr_array_unref(pair->plugins[side].env);
}

static void choose_two_cpus(size_t cpus[2]) {
    cpus[0] = rb_current_cpu();
    cpus[1] = rb_next_cpu(cpus[0]);
    if (cpus[0] == cpus[1])
        cr_skip_test("there is one CPU");
}

/* Each side has a script such as "CALL=1e-3 SHARED=1e-3". The trace is of the last time. */
static void launch(struct pair *pair, const char *line, const char *const scripts[2],
                   size_t times) {
    struct rb_case c;
    cr_assert(rb_case_parse(line, &c, NULL));
    pair->measurement = rb_measurement_new(
        (struct rb_workload){c.problem, rb_dataset_generate(&c, &(struct rb_recipe){0})},
        (struct rb_conditions){.threads = 1, .compares = true, .timeout = 60});
    for (size_t side = 0; side < 2; side++) {
        GPtrArray *env = g_ptr_array_new();
        g_ptr_array_add(env, (char *)"LD_PRELOAD=" SCRIPTED);
        g_ptr_array_add(env, (char *)"ASAN_OPTIONS=verify_asan_link_order=0");
        g_ptr_array_add(env, (char *)"TRACE=trace");
        g_auto(GStrv) settings = g_strsplit(scripts[side], " ", -1);
        for (size_t i = 0; settings[i] != NULL; i++)
            g_ptr_array_add(env, (char *)rb_intern(settings[i]));
        pair->plugins[side] = (struct rb_plugin){.label = "k", .path = SCRIPTED, .env = env};
        rb_measurement_enter(&pair->measurement, &pair->plugins[side]);
    }
    g_autoptr(rb_abreast) abreast = rb_abreast_new(&pair->measurement);
    for (size_t i = 0; i < times; i++) {
        write_file("trace", "");
        cr_assert(rb_launch_abreast(abreast, pair->cpus, NULL));
        pair->measurement.next_pace =
            rb_pace_for(rb_contender_at(&pair->measurement, 0), pair->measurement.paces, 0.03);
    }
}

static void expect_samples(const struct rb_contender *contender, enum rb_series series,
                           size_t count, double seconds) {
    const GArray *samples = contender->series[series];
    cr_assert_eq(samples->len, count, "series %d has %u", series, samples->len);
    for (size_t i = 0; i < count; i++)
        cr_assert_float_eq(g_array_index(samples, double, i), seconds, 1e-6 * seconds);
}

Test(abreast, both_launches_count_once_for_the_right_side) {
    struct pair pair;
    choose_two_cpus(pair.cpus);
    launch(&pair, SMALL, (const char *[]){"CALL=2e-3", "CALL=3e-3"}, 2);
    const rb_measurement *measurement = &pair.measurement;
    cr_assert(measurement->launches == 4 && rb_measurement_shares_rounds(measurement));
    cr_expect_eq(measurement->calibration_s->len, 4);
    for (size_t side = 0; side < 2; side++) {
        const struct rb_contender *contender = rb_contender_at(measurement, side);
        const double call_s = side == 0 ? 2e-3 : 3e-3;
        expect_samples(contender, RB_SERIES_ROUND, 4, call_s);
        expect_samples(contender, RB_SERIES_MEAN, 4, call_s);
        expect_samples(contender, RB_SERIES_FIRST_CALL, 4, call_s);
        expect_samples(contender, RB_SERIES_CALL, contender->totals.calls, call_s);
        expect_samples(contender, RB_SERIES_SHARED, 4 * measurement->schedule.shared_round.calls,
                       call_s);
        cr_expect_eq(contender->rounds, 4);
    }
    clear_pair(&pair);
}

/* How often the CPU changes among the calls of that kind, less the four that end the launches. */
static size_t changes_of_cpu(const char *kind) {
    g_auto(GStrv) lines = g_strsplit(read_file("trace"), "\n", -1);
    const char *last = NULL;
    size_t changes = 0;
    for (size_t i = 0, count = g_strv_length(lines); i + 5 < count; i++) {
        if (!g_str_has_prefix(lines[i], kind))
            continue;
        changes += last != NULL && !g_str_equal(last, lines[i]);
        last = lines[i];
    }
    return changes;
}

Test(abreast, rounds_that_give_times_never_overlap) {
    struct pair pair;
    choose_two_cpus(pair.cpus);
    launch(&pair, SMALL, (const char *[]){"CALL=2e-4", "CALL=2e-4"}, 1);
    cr_expect_eq(changes_of_cpu("alone"), 1);
    clear_pair(&pair);
}

Test(abreast, shared_rounds_never_overlap_once_the_sides_have_differed) {
    struct pair pair;
    choose_two_cpus(pair.cpus);
    launch(&pair, SMALL, (const char *[]){"CALL=2e-3", "CALL=2.2e-3"}, 2);
    cr_expect_eq(changes_of_cpu("shared"), 1);
    clear_pair(&pair);
}

Test(abreast, shared_rounds_stay_brisk_only_while_the_sides_are_near_and_bear_it) {
    static const struct {
        const char *scripts[2];
        size_t brisk, gentle; /* In three launches. */
    } rows[] = {
        {{"CALL=0.02", "CALL=0.02"}, 3, 0},
        {{"CALL=0.02 SHARED=0.008", "CALL=0.0204 SHARED=0.008"}, 3, 0},
        {{"CALL=0.02", "CALL=0.0208"}, 1, 2},
        {{"CALL=0.0208", "CALL=0.02"}, 1, 2},
        {{"CALL=2e-3", "CALL=2e-3 STALL=2e-3 STALL_EVERY=5"}, 1, 2},
        {{"CALL=0.02 SHARED=0.012", "CALL=0.02 SHARED=0.012"}, 1, 3},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        struct pair pair;
        choose_two_cpus(pair.cpus);
        launch(&pair, SMALL, rows[i].scripts, 3);
        const rb_measurement *measurement = &pair.measurement;
        cr_expect_eq(measurement->paces[RB_BRISK].slowdowns->len, rows[i].brisk, "row %zu", i);
        cr_expect_eq(measurement->paces[RB_GENTLE].slowdowns->len, rows[i].gentle, "row %zu", i);
        cr_expect_eq(measurement->paces[RB_BRISK].log_ratios->len +
                         measurement->paces[RB_GENTLE].log_ratios->len,
                     6, "row %zu", i);
        for (size_t side = 0; side < 2; side++)
            cr_expect_eq(rb_contender_at(measurement, side)->series[RB_SERIES_SHARED]->len,
                         6 * measurement->schedule.shared_round.calls, "row %zu", i);
        clear_pair(&pair);
    }
}

Test(abreast, a_failure_in_either_launch_puts_that_side_out) {
    for (size_t lane = 0; lane < 2; lane++) {
        struct pair pair;
        choose_two_cpus(pair.cpus);
        const char *fails = rb_intern_printf("FAILS_ON_CPU=%zu", pair.cpus[lane]);
        launch(&pair, SMALL, (const char *[]){"CALL=2e-4", fails}, 1);
        cr_expect(rb_contender_is_in(rb_contender_at(&pair.measurement, 0)));
        expect_text(rb_contender_at(&pair.measurement, 1)->failure.error.message, "this CPU");
        clear_pair(&pair);
    }
}
