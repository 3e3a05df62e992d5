/* What the harness and the plugins add to the libraries' own time. Each ratio comes from two
 * processes that take turns, the idle one stopped, over several fresh launches.
 * Usage: kernels BUILD_FOLDER [CASE] */
#include <math.h>
#include <stdlib.h>

#include "base/statistics.h"
#include "base/units.h"
#include "bench/bare.h"
#include "oracle/generate.h"
#include "pool/machine.h"
#include "pool/session.h"

enum { LAUNCHES = 16, ROUNDS = 3 };
#define ROUND_SECONDS 0.005
#define TIMEOUT 60

static const char *const shapes[] = {
    "mode=lstm hidden=256 seq=25",
    "mode=lstm hidden=512 seq=100 batch=4",
    "mode=lstm hidden=512 seq=50 batch=32",
    "mode=gru hidden=512 seq=25 batch=16",
    "mode=lstm input=320 hidden=1024 proj=320 seq=20 batch=16",
    "mode=lstm layers=3 dir=bi hidden=256 seq=25 batch=8",
    "mode=lstm hidden=256 seq=25 batch=16 pass=train",
};

struct side {
    const char *plugin; /* Within the build folder. */
    bool bare;
    uint32_t threads;
};

struct runner {
    struct rb_plugin plugin;
    rb_session session; /* A bare loop has only the process. */
    bool bare;
};

static const char *build_folder;

static void require(bool succeeded, const char *why) {
    if (!succeeded) {
        fprintf(stderr, "kernels: %s\n", why);
        exit(1);
    }
}

static double run_round(struct runner *runner) {
    rb_session *session = &runner->session;
    double totals[RB_MOST_CALLS];
    size_t calls = 1;
    rb_process_resume(&session->process);
    if (runner->bare) {
        totals[0] = bare_round(&session->process, ROUND_SECONDS);
    } else {
        struct rb_call_time times[RB_MOST_CALLS];
        const struct rb_round round = {true, ROUND_SECONDS, RB_MOST_CALLS};
        calls = rb_session_prepare(session) ? rb_session_round(session, round, times) : 0;
        require(calls > 0, session->failure.error.message);
        for (size_t i = 0; i < calls; i++)
            totals[i] = times[i].total_s;
    }
    rb_process_pause(&session->process);
    return rb_median(totals, calls);
}

static void start(struct runner *runner, struct side side, rb_arena *arena,
                  const rb_dataset *data) {
    runner->bare = side.bare;
    runner->plugin = (struct rb_plugin){
        .path = rb_intern_printf("%s/%s", build_folder, side.plugin), .env = g_ptr_array_new()};
    runner->session = rb_session_for(&runner->plugin, arena, RB_FOR_TIMING, side.threads);
    runner->session.timeout = TIMEOUT;
    if (side.bare)
        runner->session.process = bare_start(runner->plugin.path, data, side.threads);
}

static void compare(const char *title, const char *line, struct side top, struct side bottom,
                    double target, size_t launches) {
    g_autoptr(GError) error = NULL;
    struct rb_case c;
    struct rb_failure failure = {0};
    const bool parsed = rb_case_parse(line, &c, &error);
    require(parsed, parsed ? "" : error->message);
    g_autoptr(rb_arena) arena = rb_arena_new();
    g_autoptr(rb_dataset) data = rb_dataset_generate(&c, &(struct rb_recipe){.inputs_only = true});
    const bool arranged = rb_arena_arrange(arena, &c.problem, (struct rb_arrangement){0}, &failure);
    require(arranged, failure.error.message);
    rb_arena_load(arena, data, RB_FILL_ZERO);

    g_autofree double *log_ratios = g_new(double, launches);
    g_autofree double *top_seconds = g_new(double, launches);
    for (size_t launch = 0; launch < launches; launch++) {
        const cpu_set_t allowed = rb_pin(rb_current_cpu(), MAX(top.threads, bottom.threads));
        struct runner runners[2];
        double logs[ROUNDS];
        start(&runners[0], top, arena, data);
        start(&runners[1], bottom, arena, data);
        for (size_t round = 0; round < ROUNDS; round++) {
            const size_t first = (launch + round) % 2;
            double seconds[2];
            seconds[first] = run_round(&runners[first]);
            seconds[1 - first] = run_round(&runners[1 - first]);
            logs[round] = log(seconds[0] / seconds[1]);
            top_seconds[launch] = seconds[0];
        }
        log_ratios[launch] = rb_median(logs, ROUNDS);
        for (size_t i = 0; i < 2; i++) {
            rb_session_end(&runners[i].session);
            g_ptr_array_unref(runners[i].plugin.env);
        }
        rb_unpin(&allowed);
    }

    const struct rb_estimate ratio = rb_trimmed_mean(log_ratios, launches);
    const double half_width = rb_half_width(ratio, 0.05);
    printf("%-24s %u  %.3f [%.3f, %.3f] %-7s %9s  %s\n", title, top.threads, exp(ratio.centre),
           exp(ratio.centre - half_width), exp(ratio.centre + half_width),
           exp(ratio.centre) <= target ? "met" : "MISSED",
           rb_format_seconds(rb_median(top_seconds, launches)).text, line);
    (void)fflush(stdout);
}

int main(int argc, char **argv) {
    require(argc == 2 || argc == 3, "usage: kernels BUILD_FOLDER [CASE]");
    build_folder = argv[1];
    const char *const *lines = argc == 3 ? (const char *const *)&argv[2] : shapes;
    const size_t count = argc == 3 ? 1 : G_N_ELEMENTS(shapes);
    static const char naive[] = "lib/rnnbench/naive.so", blas[] = "lib/rnnbench/blas.so";
    static const char onednn[] = "lib/rnnbench/onednn.so";
    const bool has_onednn =
        g_file_test(rb_intern_printf("%s/%s", build_folder, onednn), G_FILE_TEST_EXISTS);

    puts("ratio and target   threads  ratio [95% interval]          time  case");
    compare("harness / bare <= 1.01", "mode=lstm hidden=12 seq=6", (struct side){naive, false, 1},
            (struct side){naive, true, 1}, 1.01, 5 * LAUNCHES);
    for (uint32_t threads = 1; threads <= 2; threads++) {
        for (size_t i = 0; has_onednn && i < count; i++)
            compare("onednn / bare <= 1.03", lines[i], (struct side){onednn, false, threads},
                    (struct side){"bench/bare_onednn.so", true, threads}, 1.03, LAUNCHES);
        for (size_t i = 0; i < count; i++)
            compare("blas / its GEMMs <= 1.10", lines[i], (struct side){blas, false, threads},
                    (struct side){"bench/gemms_only.so", true, threads}, 1.10, LAUNCHES);
    }
    for (size_t i = 0; i < count; i++)
        compare("blas / 1 thread <= 1", lines[i], (struct side){blas, false, 2},
                (struct side){blas, false, 1}, 1, LAUNCHES);
    return 0;
}
