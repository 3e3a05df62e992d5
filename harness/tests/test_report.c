/* `report` and `plot` on made-up result files. */
#include <jansson.h>

#include "store/results.h"
#include "tests/support.h"

#define FROZEN "\"$SOURCE\"/harness/tests/frozen/results-schema-1.jsonl"

SCRATCH_SUITE(report);

/* A file of one run, which times hidden=1..cases on `impl` with each thread count. */
struct made_up {
    struct rb_run_record run;
    const char *impl, *name;
    unsigned cases, threads;
    double seconds;
    enum rb_outcome status;
    const char *warning, *accepted;
    uint32_t instances;
    bool excess_cpus, corner;
};

static void make_up(const char *path, struct made_up file) {
    static unsigned runs;
    g_autofree char *id = g_strdup_printf("%u", ++runs);
    file.run.id = id;
    g_autoptr(rb_writer) writer = rb_writer_open(path, RB_OPEN_APPEND, NULL);
    cr_assert(rb_write_run(writer, &file.run, NULL));
    for (unsigned i = 0; i < file.cases * MAX(file.threads, 1); i++) {
        g_autofree char *case_id = g_strdup_printf("mode=gru hidden=%u seq=2", i % file.cases + 1);
        struct rb_result_record result = {
            .case_id = case_id,
            .name = file.name,
            .impl = file.impl != NULL ? file.impl : "a",
            .threads = i / file.cases + 1,
            .status = file.status,
            .reason = file.status != RB_PASS ? file.name : NULL,
            .time.median_s = file.seconds,
            .gflops = 1,
            .kernel = file.name,
            .time.instances = file.instances,
            .excess_cpus = file.excess_cpus,
            .accepted = file.accepted,
            .corner = file.corner,
        };
        if (file.warning != NULL)
            rb_result_warn(&result, file.warning);
        cr_assert(rb_write_result(writer, &result, NULL));
        rb_result_record_clear(&result);
    }
}

static const char *report(const char *arguments) {
    return expect_exit(0, shell("rnnbench report %s", arguments)).out;
}

static void expect_order(const char *text, const char *const *parts) {
    for (const char *rest = text; *parts != NULL; parts++) {
        rest = strstr(rest, *parts);
        cr_assert_not_null(rest, "no '%s' in its place in:\n%.5000s", *parts, text);
    }
}

#define EXPECT_ORDER(text, ...) expect_order(text, (const char *[]){__VA_ARGS__, NULL})

Test(report, the_table_shows_every_kind_of_record) {
    const char *table = report(FROZEN " --details");
    EXPECT_ORDER(table, "3.00 MiB", "3.05 MiB", "4.66 GiB", "brgemm:avx2", "700 us", "1.30 ms");
    EXPECT_ORDER(table, "speech: mode=lstm hidden=256", "2.00 ms", "-5.0% .. +5.0%", "39.3",
                 "12.5k");
    EXPECT_ORDER(table, "does not claim pass=train", "about 90 s", "ill-conditioned", "vacuous",
                 "left out: too costly", "guards on 1 case");
    EXPECT_ORDER(table, "FAIL slow (run 1) on gru.safetensors", "values: y is NaN",
                 "leaks: 64 bytes", "reproduce: rnnbench check", "smallest:", "dump:", "CRASH fast",
                 "TIMEOUT slow");
    EXPECT_ORDER(table, "FAIL: 3 results failed", "slower in 1 of", "Geometric mean", "1.100",
                 "missing", "slower", "1.150 .. 1.270", "+50.0%", "inconclusive", "same");
    expect_no_text(table, "\033");
}

Test(report, many_failures_of_a_kind_and_many_skips_are_counted) {
    make_up("r.jsonl", (struct made_up){.name = "why", .cases = 30, .status = RB_FAIL});
    make_up("r.jsonl",
            (struct made_up){.impl = "b", .name = "slow", .cases = 50, .status = RB_SKIPPED});
    EXPECT_ORDER(report("r.jsonl"), "FAIL: 0 passed, 30 failed, 0 unsupported, 50 skipped",
                 "hidden=1 ", "All 30 failures", "b on 50 cases: slow");
    EXPECT_ORDER(report("r.jsonl --details"), "hidden=30 ", "skipped: slow", "b on 50 cases");
}

Test(report, a_dozen_cases_fit_a_screen_with_speed_ups_over_the_baseline) {
    static const char *const impls[] = {"a", "b", "c"};
    for (size_t i = 0; i < G_N_ELEMENTS(impls); i++)
        make_up("r.jsonl",
                (struct made_up){
                    .impl = impls[i], .cases = 12, .seconds = 4 >> i, .warning = impls[i]});
    expect_exit(0, shell("test $(rnnbench report r.jsonl | wc -l) -le 45"));
    EXPECT_ORDER(report("r.jsonl --baseline b"), "c is fastest in all 12", "*1.00 s", "2.00x",
                 "geometric mean", "0.50x", "baseline", "2.00x", "Cache memory");
    expect_text(expect_exit(2, shell("rnnbench report r.jsonl --baseline d")).err, "a, b, c");
}

Test(report, a_filter_says_what_it_hides) {
    make_up("r.jsonl", (struct made_up){.cases = 5, .seconds = 1});
    make_up("r.jsonl", (struct made_up){.impl = "b", .cases = 1, .status = RB_FAIL});
    EXPECT_ORDER(report("r.jsonl hidden=2..3"), "PASS: 2 passed",
                 "4 records left out (1 of them red)");
    expect_exit(0, shell("rnnbench plot r.jsonl hidden=2,3 --baseline a"));
    expect_no_text(read_file("plots/throughput.svg"), "hidden=4");
    expect_exit(4, shell("rnnbench report r.jsonl mode=lstm"));
    expect_exit(2, shell("rnnbench report r.jsonl hiden=2"));
}

Test(report, a_case_that_runs_disagree_on_names_them) {
    make_up("r.jsonl", (struct made_up){.run.seed = 1, .cases = 1, .status = RB_FAIL});
    make_up("r.jsonl", (struct made_up){.run.seed = 2, .cases = 1, .seconds = 1});
    expect_text(report("r.jsonl"), "FAIL a (run 1; passed in run 2)");
}

Test(report, a_faster_kernel_with_more_memory_is_called_both) {
    const char *comparison =
        "{\"type\":\"comparison\",\"case\":\"mode=gru hidden=1 seq=2\",\"verdict\":\"more_memory\","
        "\"ratio\":{\"value\":0.125,\"low\":0.12,\"high\":0.13}}\n";
    const char *run = "{\"type\":\"run\",\"schema\":1,\"verb\":";
    write_file("c.jsonl", rb_intern_printf("%s\"compare\"}\n%s", run, comparison));
    write_file("g.jsonl", rb_intern_printf("%s\"gate\"}\n%s", run, comparison));
    expect_text(report("c.jsonl"), "FASTER (8.00x), with more memory");
    expect_no_text(report("c.jsonl"), "REGRESSION");
    expect_text(report("g.jsonl"), "REGRESSION in memory, though 8.00x as fast");
    expect_exit(0, shell("rnnbench plot c.jsonl"));
    expect_text(read_file("plots/ratio.svg"), "time -87.5%; more memory");
}

Test(report, junit_counts_each_ending) {
    EXPECT_ORDER(report(FROZEN " --format junit"), "tests=\"11\" failures=\"3\" errors=\"2\">",
                 "<failure type=\"slower\"", "<error type=\"crash\"", "reproduce: rnnbench check");
}

Test(report, csv_has_a_cell_under_each_title) {
    cr_expect_str_eq(report("--format csv " FROZEN " | cut -d, -f1,5,7,10,22 | sed -n '1p;6p'"),
                     "type,impl,status,median_s,cache_bytes\n"
                     "\"result\",\"fast\",\"pass\",0.002,3145728\n");
}

Test(report, gbench_has_one_entry_for_each_timed_result) {
    json_t *root = json_loads(report(FROZEN " --format gbench"), 0, NULL);
    const char *name = NULL, *unit = NULL;
    double real = 0, cpu = 0;
    cr_assert_eq(json_unpack(root, "{s[{ss ss sF sF}!]}", "benchmarks", "name", &name, "time_unit",
                             &unit, "real_time", &real, "cpu_time", &cpu),
                 0);
    cr_expect_str_eq(name, "fast/mode=lstm hidden=256 seq=25 pass=train/threads:1");
    cr_expect_str_eq(unit, "ns");
    cr_expect(real == 2e6 && cpu == 2e6);
    json_decref(root);
}

Test(report, the_page_puts_the_verdict_first_and_needs_no_other_file) {
    report(FROZEN " --out new/page.html");
    const char *page = read_file("new/page.html");
    EXPECT_ORDER(page, "<h1 class=\"bad\">FAIL", "<nav>", "src=\"data:image/svg",
                 "reproduce:", "<table>");
    expect_no_text(page, "http");
}

Test(report, markdown_fits_a_comment_and_says_what_is_cut) {
    g_autofree char *name = g_strnfill(100, 'n');
    make_up("r.jsonl", (struct made_up){.name = name, .cases = 500, .seconds = 1});
    make_up("r.jsonl",
            (struct made_up){.impl = "b", .name = name, .cases = 500, .status = RB_FAIL});
    const char *text = report("r.jsonl --format md");
    cr_expect_lt(strlen(text), 65536);
    cr_expect_leq(strstr(text, "<details>") - text, 4000);
    EXPECT_ORDER(text, "500 failed", "### Failures", "Cut to fit", "### Speed", "Cut to fit");
}

Test(report, missing_shards_and_unfinished_runs_are_never_green) {
    struct made_up shard = {.run = {.sweep = "s", .shard_index = 1, .shard_count = 2, .planned = 2},
                            .cases = 2};
    make_up("1.jsonl", shard);
    static const char *const formats[] = {"table", "html", "md", "csv", "junit", "gbench"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const struct outcome outcome = shell("rnnbench report 1.jsonl --format %s", formats[i]);
        expect_text(outcome.out, "shard 2/2 is missing");
        expect_text(outcome.err, "shard 2/2 is missing");
        expect_no_text(outcome.out, "PASS");
    }
    shard = (struct made_up){.run = shard.run, .impl = "b", .cases = 1};
    shard.run.shard_index = 2;
    make_up("2.jsonl", shard);
    EXPECT_ORDER(report("."), "INCOMPLETE", "2.jsonl is incomplete: it has 1 of 2");
    shard.impl = "c";
    shard.run.machine.cpu = "Another";
    make_up("2.jsonl", shard);
    expect_text(report(". 1.jsonl"), "PASS: 4 passed");
}

Test(report, a_result_that_a_resumed_run_did_again_fills_no_gap) {
    const struct made_up attempt = {.run = {.sweep = "s", .planned = 2}, .cases = 1};
    make_up("r.jsonl", attempt);
    make_up("r.jsonl", attempt);
    expect_text(report("r.jsonl --format junit"), "errors=\"1\"");
}

Test(report, a_backtrace_is_shown_frame_by_frame) {
    write_file("r.jsonl", "{\"type\":\"result\",\"case\":\"c\",\"impl\":\"i\",\"status\":\"crash\","
                          "\"errors\":[{\"backtrace\":\"inner k.c:3\\nouter k.c:9\"}]}\n");
    static const char *const formats[] = {"table", "html", "md", "junit"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        const char *text = shell("rnnbench report r.jsonl --format %s", formats[i]).out;
        EXPECT_ORDER(text, "inner k.c:3", "\n", "outer k.c:9");
    }
}

Test(report, stored_warnings_reach_every_document) {
    make_up("r.jsonl", (struct made_up){.cases = 3, .warning = "crowded out"});
    static const char *const formats[] = {"table", "html", "md", "csv", "junit"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        expect_text(shell("rnnbench report r.jsonl --format %s", formats[i]).out, "crowded out");
}

Test(report, the_best_is_among_those_with_the_same_cpus_and_instances) {
    make_up("r.jsonl", (struct made_up){.impl = "a", .cases = 1, .seconds = 4});
    make_up("r.jsonl", (struct made_up){.impl = "b", .cases = 1, .seconds = 8});
    make_up("r.jsonl",
            (struct made_up){.impl = "c", .cases = 1, .seconds = 1, .excess_cpus = true});
    make_up("r.jsonl", (struct made_up){.impl = "a", .cases = 1, .seconds = 2, .instances = 2});
    cr_expect_str_eq(report("r.jsonl --details | grep -o '[0-9.]*x$'"), "1.00x\n2.00x\n");
    EXPECT_ORDER(report("r.jsonl"), "a is fastest", "*4.00 s", "instances=2", "2.00 s");
}

Test(report, accepted_failures_are_skipped_and_sound_corners_are_no_tests) {
    make_up("r.jsonl", (struct made_up){.cases = 1, .status = RB_CRASH, .accepted = "known:1"});
    make_up("r.jsonl", (struct made_up){.impl = "b", .cases = 9, .corner = true});
    expect_text(report("r.jsonl --format junit"),
                "tests=\"1\" failures=\"0\" errors=\"0\" skipped=\"1\"");
    expect_text(report("r.jsonl"), "known:1");
    make_up("r.jsonl",
            (struct made_up){.impl = "c", .cases = 1, .status = RB_FAIL, .corner = true});
    expect_text(report("r.jsonl --format junit"), "tests=\"2\" failures=\"1\"");
}

Test(report, machines_stay_apart) {
    make_up("r.jsonl", (struct made_up){.run.machine.cpu = "One", .cases = 1, .seconds = 1});
    make_up("r.jsonl", (struct made_up){.run.machine.cpu = "Two", .cases = 1, .seconds = 2});
    EXPECT_ORDER(report("r.jsonl"), "2 passed", "time on One", "1.00 s", "time on Two", "2.00 s");
    EXPECT_ORDER(shell("rnnbench plot r.jsonl").out, "latency-machine1.png",
                 "latency-machine2.png");
}

Test(report, history_goes_by_commit_and_the_rest_shows_the_latest_run) {
    struct made_up file = {.run = {.started = "2026-01-05T00:00:00Z",
                                   .git_commit = "newer",
                                   .git_date = "2026-01-02T01:00:00Z"},
                           .cases = 1,
                           .seconds = 3};
    make_up("b.jsonl", file);
    file.run = (struct rb_run_record){.started = "2026-01-06T00:00:00Z",
                                      .git_commit = "older",
                                      .git_date = "2026-01-02T08:00:00+09:00"};
    file.seconds = 2;
    make_up("a.jsonl", file);
    const char *table = report(".");
    EXPECT_ORDER(table, "PASS: 1 passed", "2.00 s", "by commit", "older", "newer", "+50.0%");
    cr_expect_gt(strstr(table, "3.00 s"), strstr(table, "by commit"));
    expect_text(shell("rnnbench plot .").out, "history.png");
}

Test(report, each_picture_comes_with_a_script_that_redraws_it) {
    make_up("r.jsonl", (struct made_up){.cases = 3, .threads = 2, .seconds = 1});
    expect_exit(0, shell("rnnbench plot " FROZEN " --out p"));
    expect_text(read_file("p/throughput.svg"), ">unsupported<");
    expect_exit(0, shell("rnnbench plot r.jsonl --out p"));
    expect_exit(
        0, shell("cd p; for name in ratio throughput latency memory setup error roofline threads "
                 "throughput-by-hidden latency-by-hidden; do grep -q '</svg>' $name.svg && "
                 "rm $name.png && gnuplot $name.plt && grep -q PNG $name.png || exit; done"));
    expect_text(read_file("p/throughput.svg"), ">hidden=2 threads=1<");
    cr_expect_str_empty(shell("ls p | grep -v -E '\\.(png|svg|dat|plt)$'").out);
}

Test(report, the_axis_of_a_sweep_fits_its_figures) {
    make_up("r.jsonl", (struct made_up){.cases = 3, .seconds = 1e-5});
    expect_exit(0, shell("rnnbench plot r.jsonl"));
    const char *top = shell("cd plots; gnuplot latency-by-hidden.plt -e "
                            "'set print \"-\"; print GPVAL_Y_MAX'")
                          .out;
    cr_expect_float_eq(g_ascii_strtod(top, NULL), 0.015, 0.006, "%s", top);
}

Test(report, many_cases_go_on_over_pages) {
    make_up("r.jsonl", (struct made_up){.cases = 100, .seconds = 1});
    expect_exit(0, shell("rnnbench plot r.jsonl"));
    EXPECT_ORDER(read_file("plots/throughput-page2.svg"), "51 to 100 of 100", ">hidden=100<");
}

Test(report, labels_stay_text) {
    const char *label = "=`touch ran` \"; system('touch ran') @a $b_c <script>|&#x ]]> ../\\\n\033";
    struct made_up file = {
        .run = {.command = label, .git_commit = label, .machine.cpu = label},
        .impl = "`touch ran`",
        .name = label,
        .cases = 2,
        .seconds = 1,
    };
    make_up("r.jsonl", file);
    file.impl = label;
    file.status = RB_FAIL;
    make_up("r.jsonl", file);
    expect_text(report("r.jsonl"), "../\\\\n\\x1b");
    expect_text(report("r.jsonl --format csv"), ",\"'=`touch ran` \"\"; system");
    expect_text(report("r.jsonl --format md"),
                "\\`touch ran\\` \"; system('touch ran') @&#8203;a \\$b_c &lt;script&gt;\\|");
    expect_no_text(report("r.jsonl --format html"), "<script");
    expect_no_text(report("r.jsonl --format junit"), "<script");
    expect_exit(0, shell("rnnbench plot r.jsonl"));
    const char *svg = read_file("plots/throughput.svg");
    expect_text(svg, "=`touch ran` \"; system('touch ran') @a $b_c &lt;script");
    expect_no_text(svg, "&#x ");
    expect_no_text(svg, "]]> .");
    cr_expect_str_empty(shell("find . -name ran; grep -l touch plots/*.plt").out);
}

Test(report, mistakes_and_failures_have_their_exit_codes) {
    shell("cp " FROZEN " r.jsonl; head -1 r.jsonl >empty.jsonl; ln -s r.jsonl link.md");
    expect_exit(2, shell("rnnbench report"));
    expect_text(expect_exit(2, shell("rnnbench report r.jsonl --format htm")).err, "mean 'html'");
    expect_exit(2, shell("rnnbench report r.jsonl --out r.pdf"));
    expect_exit(2, shell("rnnbench report r.jsonl --format md --out r.jsonl"));
    expect_exit(2, shell("rnnbench report r.jsonl --out link.md"));
    expect_exit(0, shell("cmp r.jsonl " FROZEN));
    expect_exit(4, shell("rnnbench report empty.jsonl"));
    expect_exit(4, shell("rnnbench plot empty.jsonl"));
    expect_exit(5, shell("rnnbench report r.jsonl >/dev/full"));
    expect_exit(5, shell("rnnbench plot r.jsonl --out r.jsonl/p"));
    expect_text(expect_exit(5, shell("PATH=/none \"$BUILT\"/bin/rnnbench plot r.jsonl")).err,
                "gnuplot-nox");
}
