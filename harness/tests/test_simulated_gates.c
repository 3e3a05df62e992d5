/* Whole gates, from the first sample to the verdict, on a seeded machine with heavy tails and
 * drift. */
#include "base/rng.h"
#include "job/sampling.h"
#include "tests/support.h"
#include "timing/long_runs.h"
#include "verdict/verdict.h"

TestSuite(simulated_gates, .timeout = TEST_SECONDS);

enum { GATES = 1000, CASES = 200, ROUNDS = 5, LONG_CALLS = 200, TURN_CALLS = 10 };
#define CALL_S 5e-3
#define SET_UP_S 0.02
#define LAUNCH_S 1.0

/* Of the candidate. */
struct faults {
    double slower; /* Every call, by this share. */
    double stall;  /* In calls' times, in one of `period`. */
    size_t period;
    bool at_random;
    double ageing; /* The share by which the last call of a long run is slower. */
    double set_up_s;
};

struct side {
    struct faults faults;
    GArray *rounds_s, *set_ups_s;
    struct rb_long_runs runs;
};

struct machine {
    struct rb_rng *rng;
    struct side sides[2];
    double drift, now_s;
};

/* Student's t with 3 degrees of freedom. */
static double heavy_tailed(struct rb_rng *rng) {
    const double normal = rb_rng_normal(rng);
    double squares = 0;
    for (int i = 0; i < 3; i++)
        squares += pow(rb_rng_normal(rng), 2);
    return normal / sqrt(squares / 3);
}

/* Pareto's distribution from 2 ms, whose variance is infinite. */
static double machine_stall_s(double chance, struct rb_rng *rng) {
    return rb_rng_unit(rng) < chance ? 2e-3 / pow(1 - rb_rng_unit(rng), 1 / 1.5) : 0;
}

/* A process keeps its luck for life, and one in twenty has a bad layout. */
static double draw_call_s(const struct side *side, struct rb_rng *rng) {
    const double layout = rb_rng_unit(rng) < 0.05 ? 1.1 : 1;
    return CALL_S * (1 + side->faults.slower) * layout * exp(0.01 * heavy_tailed(rng));
}

static double disturbed(const struct machine *machine, double seconds) {
    return seconds * exp(machine->drift + 0.02 * rb_rng_normal(machine->rng)) +
           machine_stall_s(0.01, machine->rng);
}

/* The machine's speed wanders by about a fifth. */
static void pass_time(struct machine *machine) {
    machine->drift = 0.99 * machine->drift + 0.02 * rb_rng_normal(machine->rng);
}

static void launch(struct machine *machine, const double call_s[2]) {
    for (size_t turn = 0; turn < 2; turn++) {
        struct side *side = &machine->sides[turn];
        const double set_up_s = disturbed(machine, (SET_UP_S + side->faults.set_up_s) *
                                                       exp(0.05 * heavy_tailed(machine->rng)));
        g_array_append_val(side->set_ups_s, set_up_s);
    }
    for (size_t round = 0; round < ROUNDS; round++) {
        const size_t first = rb_rng_below(machine->rng, 2);
        for (size_t turn = 0; turn < 2; turn++) {
            pass_time(machine);
            const double seconds = disturbed(machine, call_s[first ^ turn]);
            g_array_append_val(machine->sides[first ^ turn].rounds_s, seconds);
        }
    }
}

static double own_factor(struct faults faults, size_t call, struct rb_rng *rng) {
    const bool stalls = faults.period > 0 && (faults.at_random ? rb_rng_below(rng, faults.period)
                                                               : (call + 1) % faults.period) == 0;
    return 1 + (stalls ? faults.stall : 0) + faults.ageing * (double)call / LONG_CALLS;
}

static void run_long(struct machine *machine, const double call_s[2]) {
    GArray *calls[2];
    for (size_t i = 0; i < 2; i++)
        calls[i] = g_array_sized_new(FALSE, FALSE, sizeof(double), LONG_CALLS);
    while (calls[0]->len < LONG_CALLS) {
        const size_t first = rb_rng_below(machine->rng, 2);
        for (size_t turn = 0; turn < 2; turn++) {
            const size_t i = first ^ turn;
            pass_time(machine);
            for (size_t call = 0; call < TURN_CALLS; call++) {
                const double factor =
                    own_factor(machine->sides[i].faults, calls[i]->len, machine->rng);
                const double seconds = disturbed(machine, call_s[i] * factor);
                g_array_append_val(calls[i], seconds);
            }
        }
    }
    for (size_t i = 0; i < 2; i++) {
        rb_long_runs_add(&machine->sides[i].runs, calls[i], 0);
        g_array_unref(calls[i]);
    }
}

static bool take(void *context, enum rb_source source) {
    struct machine *machine = context;
    double call_s[2];
    for (size_t i = 0; i < 2; i++)
        call_s[i] = draw_call_s(&machine->sides[i], machine->rng);
    (source == RB_FROM_LAUNCHES ? launch : run_long)(machine, call_s);
    machine->now_s += source == RB_FROM_LAUNCHES ? LAUNCH_S : 2 * LONG_CALLS * CALL_S;
    return true;
}

static struct rb_side_record record_of(const struct side *side) {
    struct rb_side_record record = {
        .median_s = rb_median((const double *)side->rounds_s->data, side->rounds_s->len),
        .long_run = rb_long_runs_record(&side->runs, 0),
        .samples_s = g_array_ref(side->rounds_s),
    };
    rb_launches_add(&record.launches, "mean", side->runs.means);
    rb_launches_add(&record.launches, "worst", side->runs.slowest);
    rb_launches_add(&record.launches, "setup", side->set_ups_s);
    return record;
}

static void judge(void *context, struct rb_comparison_record *comparison) {
    const struct machine *machine = context;
    rb_comparison_record_clear(comparison);
    comparison->baseline = record_of(&machine->sides[0]);
    comparison->candidate = record_of(&machine->sides[1]);
    rb_judge_paired(comparison);
}

static double now(void *context) {
    return ((const struct machine *)context)->now_s;
}

/* Gives the verdict, and in `reason` why. */
static enum rb_verdict gate_case(struct faults faults, size_t family, struct rb_rng *rng,
                                 const char **reason) {
    struct machine machine = {rng};
    for (size_t i = 0; i < 2; i++)
        machine.sides[i] = (struct side){
            i == 1 ? faults : (struct faults){0}, g_array_new(FALSE, FALSE, sizeof(double)),
            g_array_new(FALSE, FALSE, sizeof(double)), rb_long_runs_new()};
    struct rb_comparison_record comparison = {
        .threshold = RB_DEFAULT_THRESHOLD, .family = family, .rounds = ROUNDS};
    rb_sample_to_verdict(&(struct rb_sampling_hooks){take, judge, now, &machine},
                         (struct rb_budget){0}, &comparison);
    rb_comparison_record_clear(&comparison);
    for (size_t i = 0; i < 2; i++) {
        g_array_unref(machine.sides[i].rounds_s);
        g_array_unref(machine.sides[i].set_ups_s);
        rb_long_runs_clear(&machine.sides[i].runs);
    }
    *reason = comparison.reason;
    return comparison.verdict;
}

struct tally {
    size_t green, red;
};

static struct tally run_gates(struct faults faults, size_t cases) {
    struct rb_rng rng = rb_rng_new(1, cases);
    struct tally tally = {0};
    for (size_t gate = 0; gate < GATES; gate++) {
        enum rb_verdict worst = RB_VERDICT_FASTER;
        for (size_t i = 0; i < cases; i++) {
            const enum rb_verdict verdict = gate_case(faults, cases, &rng, &(const char *){NULL});
            worst = MIN(worst, verdict);
        }
        tally.green += worst >= RB_VERDICT_SAME;
        tally.red += rb_verdict_is_red(worst);
    }
    return tally;
}

Test(simulated_gates, identical_sides_are_green_and_red_in_at_most_one_gate_of_a_thousand) {
    const struct tally tally = run_gates((struct faults){0}, 12);
    cr_expect_leq(tally.red, GATES / 1000);
    cr_expect_geq(tally.green, GATES * 95 / 100, "%zu", tally.green);
}

/* The worst case for both errors: time, mean and set-up are all exactly at their limits. */
Test(simulated_gates, at_the_threshold_at_most_one_gate_in_twenty_is_red_and_as_few_green) {
    const struct faults faults = {.slower = RB_DEFAULT_THRESHOLD, .set_up_s = 0.23 * SET_UP_S};
    const struct tally tally = run_gates(faults, 2);
    cr_expect_leq(tally.red, GATES * 5 / 100, "%zu", tally.red);
    cr_expect_leq(tally.green, GATES * 5 / 100, "%zu", tally.green);
}

Test(simulated_gates, each_kind_of_slow_down_is_red_under_its_own_name) {
    static const struct {
        const char *metric;
        struct faults faults;
    } table[] = {
        {"time", {.slower = 0.06}},
        {"worst", {.stall = 29, .period = 64}},
        {"mean", {.stall = 9, .period = 20, .at_random = true}},
        {"mean", {.ageing = 0.5}},
        {"worst", {.stall = 3, .period = 150}},
        {"setup", {.set_up_s = SET_UP_S}},
    };
    struct rb_rng rng = rb_rng_new(2, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        size_t named = 0;
        for (size_t trial = 0; trial < CASES; trial++) {
            const char *reason = NULL;
            named += gate_case(table[i].faults, 12, &rng, &reason) == RB_VERDICT_SLOWER &&
                     strstr(reason, table[i].metric) != NULL;
        }
        cr_expect_geq(named, CASES * 95 / 100, "row %zu: %zu", i, named);
    }
}
