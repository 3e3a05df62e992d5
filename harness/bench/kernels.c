/* What the harness and the plugins add to the libraries' own time. Each ratio comes from two sides
 * that take turns, over several fresh launches: the harness's own measurement, or a bare loop.
 * Usage: kernels BUILD_FOLDER harness|run|plugins|regression CASES...
 * The last gives what $REGRESSION costs regressed.c on $THREADS threads, in two bare loops.
 * A row ends once its interval is within half of the target's room either way, or after
 * $ROW_SECONDS. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/statistics.h"
#include "base/units.h"
#include "bench/bare.h"
#include "host/cpus.h"
#include "input/cases.h"
#include "model/sizes.h"
#include "oracle/generate.h"
#include "timing/measurement.h"

enum { FEWEST_LAUNCHES = 12, MOST_PLUGINS = 3 };
#define USUAL_ROW_SECONDS 15
#define BARE_SECONDS 0.03
#define BARE_TURN_SECONDS 0.01
enum { BARE_TURNS = 5, BARE_LAUNCHES = 20 };
#define TIMEOUT 60
/* `run` leaves naive out of larger cases. */
#define MOST_NAIVE_FLOPS 3e8

#define NAIVE "lib/rnnbench/naive.so"
#define BLAS "lib/rnnbench/blas.so"
#define ONEDNN "lib/rnnbench/onednn.so"
#define REGRESSED "bench/regressed.so"

struct side {
    const char *plugins[MOST_PLUGINS]; /* Within the build folder. The first one is timed. */
    uint32_t threads;
    bool bare;
};

struct runner {
    struct rb_plugin plugins[MOST_PLUGINS];
    rb_measurement measurement;
};

static const char *build_folder;
static double row_seconds = USUAL_ROW_SECONDS;

static _Noreturn void give_up(const char *why) {
    fprintf(stderr, "kernels: %s\n", why);
    exit(1);
}

static void require_no(const GError *error) {
    if (error != NULL)
        give_up(error->message);
}

static const char *path_of(const char *plugin) {
    return rb_intern_printf("%s/%s", build_folder, plugin);
}

/* Nothing is verified, since one side leaves out the gates' arithmetic. */
static void start(struct runner *runner, struct side side, rb_dataset *data, GPtrArray *no_env) {
    runner->measurement =
        rb_measurement_new((struct rb_workload){.problem = data->c.problem, .data = data},
                           (struct rb_conditions){.threads = side.threads, .timeout = TIMEOUT});
    for (size_t i = 0; i < MOST_PLUGINS && side.plugins[i] != NULL; i++) {
        runner->plugins[i] = (struct rb_plugin){
            .source = side.plugins[i], .path = path_of(side.plugins[i]), .env = no_env};
        rb_measurement_add(&runner->measurement, &runner->plugins[i]);
    }
    g_autoptr(GError) error = NULL;
    rb_measurement_pilot(&runner->measurement, &error);
    require_no(error);
}

/* Whether the plugin declines the case, as oneDNN does bf16 on a CPU without it. */
static bool declines(const struct runner *runner) {
    return rb_timed_impl_at(&runner->measurement, 0)->failure.cause == RB_CAUSE_DECLINED;
}

/* Gives the median of the launch's rounds. */
static double end_launch(struct runner *runner) {
    g_autoptr(GError) error = NULL;
    rb_launch_finish(&runner->measurement, &error);
    require_no(error);
    const struct rb_timed_impl *timed = rb_timed_impl_at(&runner->measurement, 0);
    if (!rb_timed_impl_is_active(timed))
        give_up(timed->failure.error.message);
    const GArray *rounds = timed->series[RB_SERIES_ROUND];
    const size_t count = timed->plan.rounds;
    return rb_median(&g_array_index(rounds, double, rounds->len - count), count);
}

/* The machine's speed changes within a second, so both sides are set up before either is timed. */
static void launch_both(struct runner runners[2], size_t first, double seconds[2]) {
    for (size_t turn = 0; turn < 2; turn++)
        rb_start_workers(&runners[first ^ turn].measurement, false);
    const rb_measurement *a = &runners[0].measurement, *b = &runners[1].measurement;
    if (memcmp(a->cpus, b->cpus, a->conditions.threads * sizeof *a->cpus) != 0)
        give_up("the two sides were given different CPUs");
    for (size_t turn = 0; turn < 2; turn++)
        rb_launch_time(&runners[first ^ turn].measurement);
    for (size_t side = 0; side < 2; side++)
        seconds[side] = end_launch(&runners[side]);
}

/* The bare loop runs on the launch's CPUs, just before and just after its rounds. */
static void launch_against_bare(struct runner *runner, struct side side, double seconds[2]) {
    rb_measurement *measurement = &runner->measurement;
    rb_start_workers(measurement, false);
    rb_unpin_all();
    struct rb_process bare = bare_start(path_of(side.plugins[0]), measurement->workload.data,
                                        measurement->cpus, side.threads);
    rb_pin_to(measurement->cpus[0]);
    const double before = bare_round(&bare, BARE_SECONDS);
    rb_process_pause(&bare);
    rb_launch_time(measurement);
    rb_process_resume(&bare);
    seconds[1] = sqrt(before * bare_round(&bare, BARE_SECONDS));
    rb_process_kill(&bare);
    seconds[0] = end_launch(runner);
}

static struct rb_estimate estimate(const GArray *values) {
    return rb_trimmed_mean((const double *)values->data, values->len);
}

static void compare(const char *title, const struct rb_case *c, struct side top, struct side bottom,
                    double target) {
    g_autoptr(rb_dataset) data = rb_dataset_generate(c, &(struct rb_recipe){.inputs_only = true});
    g_autoptr(GPtrArray) no_env = g_ptr_array_new();
    g_autofree char *id = rb_case_id(c);
    const char *name = c->name != NULL ? c->name : id;
    struct runner runners[2] = {0};
    start(&runners[0], top, data, no_env);
    if (declines(&runners[0])) {
        printf("%-27s %u  %-38s  %s\n", title, top.threads, "declined", name);
        rb_measurement_clear(&runners[0].measurement);
        return;
    }
    if (!bottom.bare)
        start(&runners[1], bottom, data, no_env);
    g_autoptr(GArray) log_ratios = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) top_seconds = g_array_new(FALSE, FALSE, sizeof(double));
    const double deadline = rb_now() + row_seconds;
    while (log_ratios->len < FEWEST_LAUNCHES ||
           (rb_now() < deadline && rb_half_width(estimate(log_ratios), 0.05) > log(target) / 2)) {
        double seconds[2];
        if (bottom.bare)
            launch_against_bare(&runners[0], bottom, seconds);
        else
            launch_both(runners, log_ratios->len % 2, seconds);
        const double log_ratio = log(seconds[0] / seconds[1]);
        g_array_append_val(log_ratios, log_ratio);
        g_array_append_val(top_seconds, seconds[0]);
    }
    rb_measurement_clear(&runners[0].measurement);
    rb_measurement_clear(&runners[1].measurement);

    const struct rb_estimate ratio = estimate(log_ratios);
    const double half_width = rb_half_width(ratio, 0.05);
    printf("%-27s %u  %.3f [%.3f, %.3f] %-7s %9s  %s\n", title, top.threads, exp(ratio.centre),
           exp(ratio.centre - half_width), exp(ratio.centre + half_width),
           exp(ratio.centre) <= target ? "met" : "MISSED",
           rb_format_seconds(estimate(top_seconds).centre).text, name);
    (void)fflush(stdout);
}

static bool has_onednn(void) {
    return g_file_test(path_of(ONEDNN), G_FILE_TEST_EXISTS);
}

static void bench_harness(const struct rb_case *c) {
    compare("harness / bare <= 1.01", c, (struct side){{NAIVE}, 1}, (struct side){{NAIVE}, 1, true},
            1.01);
}

static void bench_run(const struct rb_case *c) {
    const char *timed = has_onednn() ? ONEDNN : BLAS;
    const char *naive = rb_most_flops(&c->problem) < MOST_NAIVE_FLOPS ? NAIVE : NULL;
    for (uint32_t threads = 1; threads <= 2; threads++) {
        const struct side bare = {{timed}, threads, true};
        compare("run alone / bare <= 1.05", c, (struct side){{timed}, threads}, bare, 1.05);
        compare("run beside / bare <= 1.05", c, (struct side){{timed, BLAS, naive}, threads}, bare,
                1.05);
    }
}

static void bench_plugins(const struct rb_case *c) {
    for (uint32_t threads = 1; threads <= 2; threads++) {
        if (has_onednn())
            compare("onednn / bare <= 1.03", c, (struct side){{ONEDNN}, threads},
                    (struct side){{"bench/bare_onednn.so"}, threads, true}, 1.03);
        /* In other types blas also converts values, so its GEMMs alone are no fair reference. */
        if (c->problem.dtype == RB_F32)
            compare("blas / its GEMMs <= 1.10", c, (struct side){{BLAS}, threads},
                    (struct side){{"bench/gemms_only.so"}, threads}, 1.10);
    }
}

/* The median over some rounds of two fresh bare loops, which take turns. */
static double log_ratio_of_bare_loops(const rb_dataset *data, const char *regression,
                                      uint32_t threads, size_t first) {
    g_autoptr(GArray) cpus = rb_cpus_for(1, threads);
    struct rb_process loops[2];
    for (size_t turn = 0; turn < 2; turn++) {
        const size_t side = first ^ turn;
        g_setenv("REGRESSION", side == 1 ? regression : "", TRUE);
        loops[side] = bare_start(path_of(REGRESSED), data, (const size_t *)cpus->data, threads);
        bare_round(&loops[side], BARE_TURN_SECONDS);
        rb_process_pause(&loops[side]);
    }
    double logs[BARE_TURNS];
    for (size_t round = 0; round < BARE_TURNS; round++) {
        double seconds[2];
        for (size_t side = 0; side < 2; side++) {
            rb_process_resume(&loops[side]);
            seconds[side] = bare_round(&loops[side], BARE_TURN_SECONDS);
            rb_process_pause(&loops[side]);
        }
        logs[round] = log(seconds[1] / seconds[0]);
    }
    for (size_t side = 0; side < 2; side++)
        rb_process_kill(&loops[side]);
    return rb_median(logs, BARE_TURNS);
}

static void bench_regression(const struct rb_case *c) {
    const char *regression = rb_intern(getenv("REGRESSION")), *threads = getenv("THREADS");
    if (regression == NULL || threads == NULL)
        give_up("set REGRESSION and THREADS");
    g_autoptr(rb_dataset) data = rb_dataset_generate(c, &(struct rb_recipe){.inputs_only = true});
    double logs[BARE_LAUNCHES];
    for (size_t launch = 0; launch < BARE_LAUNCHES; launch++)
        logs[launch] = log_ratio_of_bare_loops(data, regression,
                                               (uint32_t)strtoul(threads, NULL, 10), launch % 2);
    const struct rb_estimate ratio = rb_trimmed_mean(logs, BARE_LAUNCHES);
    const double half_width = rb_half_width(ratio, 0.05);
    printf("%s (%s to %s)\n", rb_format_change(exp(ratio.centre)).text,
           rb_format_change(exp(ratio.centre - half_width)).text,
           rb_format_change(exp(ratio.centre + half_width)).text);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(const struct rb_case *c);
    } parts[] = {{"harness", bench_harness},
                 {"run", bench_run},
                 {"plugins", bench_plugins},
                 {"regression", bench_regression}};
    size_t part = 0;
    while (argc > 3 && part < G_N_ELEMENTS(parts) && !g_str_equal(argv[2], parts[part].name))
        part++;
    if (argc <= 3 || part == G_N_ELEMENTS(parts)) {
        fputs("usage: kernels BUILD_FOLDER harness|run|plugins|regression CASES...\n", stderr);
        return 2;
    }
    build_folder = argv[1];
    const char *const seconds = getenv("ROW_SECONDS");
    if (seconds != NULL)
        row_seconds = strtod(seconds, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) cases = rb_cases_load((const char *const *)argv + 3, NULL, &error);
    require_no(error);
    if (parts[part].run != bench_regression)
        puts("ratio and target      threads  ratio [95% interval]          time  case");
    for (size_t i = 0; i < cases->len; i++)
        parts[part].run(&g_array_index(cases, struct rb_case, i));
    return 0;
}
