/* --jobs, order, shards, --fail-fast and the gate's corners, against the mock plugin. */
#include "host/cpus.h"
#include "job/checking.h"
#include "tests/support.h"

SCRATCH_SUITE(sweeps);

#define CASES " mode=gru seq=2 hidden=20..25 "
#define CHECK "rnnbench check --checks values --impl" MOCK CASES
#define RUN "rnnbench run --checks values --budget 0.01 --impl" MOCK CASES
#define GATE "rnnbench gate --metrics memory --budget 0.01 naive" MOCK
#define ONE_CASE " mode=gru seq=2 hidden=20 "

static bool exists(const char *path) {
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

Test(sweeps, jobs_work_side_by_side_and_record_in_order) {
    write_file("script", "await 20\nawait 21\nwrong 22\ndecline 23\ncrash 24\n");
    expect_exit(1, shell(CHECK "--jobs 3 --out r.jsonl"));
    cr_expect_str_eq(statuses_in("r.jsonl", NULL),
                     "20:pass 21:pass 22:fail 23:unsupported 24:crash 25:pass");
}

Test(sweeps, one_job_takes_one_case_at_a_time) {
    write_file("script", "await 20\n");
    expect_exit(1, shell(CHECK "--jobs 1 --timeout 1 --fail-fast --out r.jsonl"));
    cr_expect_str_eq(statuses_in("r.jsonl", NULL), "20:timeout");
}

Test(sweeps, every_number_of_jobs_gives_the_same_records) {
    write_file("script", "wrong 21\ncrash 22\n");
    for (int jobs = 1; jobs <= 7; jobs += 3) {
        expect_exit(1, shell(CHECK "--threads 1,2 --jobs %d --out r.jsonl --overwrite", jobs));
        cr_expect_str_eq(statuses_in("r.jsonl", NULL),
                         "20:pass 20:pass 21:fail 21:fail 22:crash 22:crash 23:pass 23:pass "
                         "24:pass 24:pass 25:pass 25:pass");
    }
}

Test(sweeps, fail_fast_stops_at_the_first_failure_in_order_and_can_be_resumed) {
    write_file("script", "await 21\nwrong 21\nwrong 22\n");
    for (int attempt = 0; attempt < 2; attempt++) {
        expect_exit(1, shell(CHECK "--jobs 2 --fail-fast --out r.jsonl --resume"));
        cr_expect_str_eq(statuses_in("r.jsonl", NULL), "20:pass 21:fail");
    }
    expect_exit(1, shell(CHECK "--jobs 2 --out r.jsonl --resume"));
    cr_expect_str_eq(statuses_in("r.jsonl", NULL),
                     "20:pass 21:fail 22:fail 23:pass 24:pass 25:pass");
}

Test(sweeps, fail_fast_starts_no_later_case_of_a_run_or_a_gate) {
    write_file("script", "wrong 21\n");
    expect_exit(1, shell(RUN "--fail-fast"));
    write_file("script", "decline 21\n");
    expect_exit(3, shell(GATE CASES "--checks values --fail-fast"));
    cr_expect(exists("seen-21") && !exists("seen-22"));
}

Test(sweeps, shards_hold_each_case_once) {
    write_file("script", "wrong 22\n");
    int failures = 0;
    for (int shard = 1; shard <= 3; shard++)
        failures += shell(CHECK "--shard %d/3 --out shards/%d.jsonl", shard, shard).exit;
    cr_expect_eq(failures, 1);
    g_autoptr(rb_results) results = read_results("shards");
    cr_expect_eq(results->results->len, 6);
    for (int hidden = 20; hidden <= 25; hidden++)
        expect_text(statuses_in("shards", NULL), rb_intern_printf("%d:", hidden));
}

#define BOTH "rnnbench check --checks values --impl naive --impl" MOCK "seq=2 hidden=20 "

Test(sweeps, a_named_implementation_that_ran_nothing_gives_no_verdict) {
    expect_exit(0, shell(BOTH "mode=lstm,gru"));
    expect_exit(4, shell(BOTH "mode=lstm"));
    write_file("script", "decline 20\n");
    expect_exit(4, shell(BOTH "mode=lstm,gru"));
    expect_exit(1, shell(BOTH "mode=lstm --tolerance 1e-12"));
}

Test(sweeps, a_shard_is_excused_only_if_the_claimed_cases_fell_to_others) {
    for (int shard = 1; shard <= 2; shard++) {
        expect_exit(0, shell(BOTH "mode=lstm,gru --shard %d/2", shard));
        expect_exit(4, shell(BOTH "mode=lstm,rnn_tanh --shard %d/2", shard));
    }
}

Test(sweeps, an_installed_implementation_that_nobody_named_may_run_nothing) {
    expect_exit(0,
                shell("mkdir -p tree/lib/rnnbench && cp -r $BUILT/{bin,libexec} tree && "
                      "cp $BUILT/tests/mock.so $BUILT/lib/rnnbench/naive.so tree/lib/rnnbench && "
                      "tree/bin/rnnbench check --checks values mode=lstm seq=2 hidden=4 "
                      "--out r.jsonl"));
    cr_expect_str_eq(statuses_in("r.jsonl", "mock"), "4:unsupported");
}

Test(sweeps, skipped_checks_do_not_run_but_a_wrong_result_is_never_timed) {
    write_file("script", "tire 20\n");
    const char *check = "rnnbench check --checks values,repeat --impl" MOCK ONE_CASE;
    expect_exit(1, shell("%s", check));
    expect_exit(0, shell("%s --skip-checks repeat --skip-checks leaks", check));
    expect_exit(2, shell("%s --skip-checks repeat,values", check));

    write_file("script", "wrong 20\n");
    expect_exit(1, shell("rnnbench run --skip-checks all --out r.jsonl --impl" MOCK ONE_CASE));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    cr_expect_not(rb_result_is_timed(result_at(results, 0)));
}

static size_t corners_in(const char *path) {
    g_autoptr(rb_results) results = read_results(path);
    size_t corners = 0;
    for (size_t i = 0; i < results->results->len; i++) {
        const struct rb_result_record *result = result_at(results, i);
        corners += result->corner;
        cr_expect(!result->corner ||
                  (g_str_equal(result->impl, "m") && !rb_result_is_timed(result)));
    }
    return corners;
}

Test(sweeps, a_gate_is_red_on_a_corner_that_its_own_cases_miss) {
    write_file("script", "wrong 8\n");
    expect_exit(1, shell(GATE ONE_CASE "--out r.jsonl"));
    cr_expect_str_eq(statuses_in("r.jsonl", "m"), "20:pass");
    expect_exit(1, shell("rnnbench gate r.jsonl"));
    expect_exit(1, shell(GATE ONE_CASE "--out r.jsonl --resume"));
    expect_exit(2, shell(GATE ONE_CASE "--out r.jsonl --resume --no-corners"));
    expect_exit(0, shell(GATE ONE_CASE "--no-corners"));
    expect_exit(0, shell(GATE ONE_CASE "--checks values"));

    expect_exit(1, shell(GATE ONE_CASE "--checks all --fail-fast --out fast.jsonl"));
    cr_expect_str_empty(statuses_in("fast.jsonl", NULL));
    expect_exit(1, shell("rnnbench gate fast.jsonl"));
}

Test(sweeps, corners_that_the_candidate_does_not_claim_pass_and_are_split_and_resumed) {
    expect_exit(0, shell(GATE ONE_CASE "batch=1,2 --out whole.jsonl"));
    const size_t corners = corners_in("whole.jsonl");
    cr_assert_gt(corners, 100);
    for (int shard = 1; shard <= 2; shard++)
        expect_exit(0, shell("%s --shard %d/2 --out shards/%d.jsonl", GATE ONE_CASE "batch=1,2",
                             shard, shard));
    cr_expect_eq(corners_in("shards"), corners);
    expect_exit(0, shell("rnnbench gate shards"));

    expect_exit(4, shell("head -n 100 whole.jsonl >cut.jsonl; rnnbench gate cut.jsonl"));
    expect_exit(0, shell(GATE ONE_CASE "batch=1,2 --out cut.jsonl --resume"));
    cr_expect_eq(corners_in("cut.jsonl"), corners);
}

Test(sweeps, a_reader_that_leaves_costs_neither_the_files_nor_the_verdict) {
    write_file("script", "wrong 25\n");
    expect_exit(1, shell("exec > >(:) 2>&1; wait $!; " CHECK "--out r.jsonl --markdown r.md"));
    cr_expect_str_eq(statuses_in("r.jsonl", NULL),
                     "20:pass 21:pass 22:pass 23:pass 24:pass 25:fail");
    cr_expect(exists("r.md"));
    expect_exit(5, shell(CHECK ">/dev/full"));
}

Test(sweeps, a_timed_failure_is_reproduced_with_the_flags_that_led_to_it) {
    write_file("script", "tire 20\n");
    expect_exit(1, shell("rnnbench run --checks values --tolerance 'y=1e-4, hn=1e-4' --cache cold "
                         "--budget 0.01 --seed 7 --out r.jsonl --impl" MOCK ONE_CASE));
    g_autoptr(rb_results) first = read_results("r.jsonl");
    const struct rb_error_record *error = (void *)result_at(first, 0)->errors->data;
    cr_expect_str_eq(error->check, "timed");
    expect_exit(1, shell("%s --out again.jsonl", error->reproduce));
    g_autoptr(rb_results) again = read_results("again.jsonl");
    cr_expect_str_eq(((struct rb_error_record *)result_at(again, 0)->errors->data)->check, "timed");
    const char *words = result_at(again, 0)->run->command;
    expect_text(words, "--cache cold");
    expect_text(words, "--seed 7");
    expect_text(words, "--tolerance 'y=1e-4, hn=1e-4'");
}

Test(sweeps, workers_keep_to_the_cpus_that_were_named) {
    const size_t cpus[] = {rb_current_cpu(), rb_next_cpu(rb_current_cpu())};
    for (size_t i = 0; i < G_N_ELEMENTS(cpus); i++) {
        expect_exit(0, shell(CHECK "--threads 2 --cpus %zu", cpus[i]));
        cr_expect_str_eq(read_file("seen-25"), rb_intern_printf("1 CPUs, on %zu", cpus[i]));
    }
    expect_exit(2, shell(CHECK "--cpus 99999"));
}

Test(sweeps, instances_count_against_the_memory) {
    const struct rb_case c = {
        .problem = {
            .mode = RB_GRU, .layers = 1, .input = 512, .hidden = 512, .seq = 8, .batch = 8}};
    g_autoptr(GArray) plugins = g_array_new(FALSE, TRUE, sizeof(struct rb_plugin));
    rb_job job = {.task = RB_TASK_RUN, .plugins = g_array_set_size(plugins, 1)};
    const uint64_t alone = rb_memory_needed(&job, &c);
    job.timing.instances = 4;
    const uint64_t weights_bytes = rb_bytes_of(&c.problem, rb_parameter_count(&c.problem));
    cr_expect_geq(rb_memory_needed(&job, &c), alone + 3 * weights_bytes);
}

Test(sweeps, check_without_cases_runs_the_corners_and_the_battery) {
    write_file("corners", ONE_CASE);
    write_file("script", "wrong 8\n");
    const struct outcome outcome =
        expect_exit(1, shell("rnnbench check --checks values --details --out r.jsonl --impl" MOCK));
    expect_text(outcome.err, "mode=lstm");
    expect_text(outcome.err, "concurrent");
    g_autoptr(rb_results) results = read_results("r.jsonl");
    cr_expect_str_eq(shell("rm corners; rnnbench cases corners battery | wc -l").out,
                     rb_intern_printf("%u\n", results->results->len));
}
