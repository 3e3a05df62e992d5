/* Result files: what is written comes back, and damage is named. */
#include <math.h>

#include "base/error.h"
#include "store/summary.h"
#include "tests/support.h"
#include "verdict/evidence.h"

#define FROZEN RB_SOURCE_DIR "/harness/tests/frozen/results-schema-1.jsonl"
#define RUN "{\"type\":\"run\",\"schema\":1}\n"
#define RESULT "{\"type\":\"result\",\"case\":\"c\",\"impl\":\"i\",\"status\":\"pass\""

SCRATCH_SUITE(store);

static void write_one(enum rb_open_mode mode, const struct rb_result_record *result) {
    g_autoptr(rb_writer) writer = rb_writer_open("out/r.jsonl", mode, NULL);
    cr_assert(writer != NULL && rb_write_result(writer, result, NULL));
}

static const struct rb_result_record plain = {.case_id = "c", .impl = "i"};

Test(store, the_frozen_file_keeps_its_meaning) {
    g_autoptr(rb_results) results = read_results(FROZEN);
    const struct rb_result_record *timed = result_at(results, 0);
    cr_expect_eq(timed->run->seed, UINT64_MAX);
    cr_expect_eq(timed->time.median_s, 0.002);
    cr_expect_eq(timed->time.rounds, 3);
    cr_expect_eq(g_array_index(timed->time.samples_s, double, 3), 0.0019);
    cr_expect_eq(timed->memory.mxnet_cache_bytes, 5000000000);
    cr_expect_str_eq(g_array_index(timed->checks, struct rb_check_record, 2).name, "guards");
    cr_expect_lt(result_at(results, 1)->error_share, 0);
    cr_expect(
        isnan(g_array_index(result_at(results, 3)->errors, struct rb_error_record, 0).actual));
    cr_expect(
        isinf(g_array_index(results->comparisons, struct rb_comparison_record, 2).ratio.high));
}

/* A new field may join these lines; none of theirs may go or change. */
Test(store, an_old_comparison_gets_its_first_look_and_its_red_metric) {
    g_autoptr(rb_results) results = read_results(FROZEN);
    const struct rb_comparison_record *same = rb_comparison_at(results->comparisons, 0);
    for (size_t launches = 1; launches <= 30; launches++)
        cr_expect_eq(rb_is_look(same, launches),
                     launches == 8 || launches == 12 || launches == 18 || launches == 27);
    cr_expect_null(rb_red_metrics(same));
    cr_expect_str_eq(rb_red_metrics(rb_comparison_at(results->comparisons, 1)), "time");
}

Test(store, the_frozen_file_is_written_back_field_for_field) {
    g_autoptr(rb_results) results = read_results(FROZEN);
    g_autoptr(rb_writer) writer = rb_writer_open("copy.jsonl", RB_OPEN_NEW, NULL);
    cr_assert(rb_write_run(writer, results->runs->pdata[0], NULL));
    for (guint i = 0; i < results->results->len; i++)
        cr_assert(rb_write_result(writer, result_at(results, i), NULL));
    cr_assert(rb_write_run(writer, results->runs->pdata[1], NULL));
    for (guint i = 0; i < results->comparisons->len; i++)
        cr_assert(rb_write_comparison(
            writer, &g_array_index(results->comparisons, struct rb_comparison_record, i), NULL));
    cr_expect_str_empty(shell("fields() { tr ',{}' '\\n' <\"$1\" | sort; }; "
                              "comm -23 <(fields '" FROZEN "') <(fields copy.jsonl)")
                            .out);
}

static GArray *pair_of(double first, double second) {
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof first),
                               (const double[]){first, second}, 2);
}

Test(store, samples_by_launch_warnings_and_conditions_come_back) {
    struct rb_result_record written = plain;
    written.time = (struct rb_time_record){.median_s = 1, .cold = true, .instances = 3};
    g_autoptr(GArray) means = pair_of(1, 2);
    g_autoptr(GArray) unheard_of = pair_of(3, 4);
    rb_launches_add(&written.time.launches, "mean", means);
    rb_launches_add(&written.time.launches, "energy", unheard_of);
    written.memory = (struct rb_memory_record){.unmeasured = true, .measured_bytes = 5};
    rb_result_warn(&written, "busy");
    rb_result_warn(&written, "old kernels");
    rb_result_warn(&written, "busy");
    write_one(RB_OPEN_NEW, &written);
    write_one(RB_OPEN_APPEND, &plain);
    rb_result_record_clear(&written);
    expect_no_text(read_file("out/r.jsonl"), "measured_bytes");

    g_autoptr(rb_results) results = read_results("out");
    const struct rb_result_record *read = result_at(results, 0);
    cr_expect(read->time.cold && read->time.instances == 3 && read->memory.unmeasured);
    cr_expect_eq(g_array_index(rb_launches_of(read->time.launches, "mean"), double, 1), 2);
    cr_expect_eq(g_array_index(rb_launches_of(read->time.launches, "energy"), double, 0), 3);
    cr_expect_null(rb_launches_of(read->time.launches, "setup"));
    cr_assert_eq(read->warnings->len, 2);
    cr_expect_str_eq(g_array_index(read->warnings, const char *, 1), "old kernels");
    cr_expect_eq(result_at(results, 1)->time.instances, 1);
}

Test(store, odd_values_lose_no_record) {
    write_one(RB_OPEN_NEW, &(struct rb_result_record){.case_id = "c",
                                                      .impl = "a\xff\n\"",
                                                      .error_share = NAN,
                                                      .time.median_s = 1,
                                                      .gflops = DBL_MAX,
                                                      .tokens = UINT64_MAX});
    g_autoptr(rb_results) results = read_results("out");
    cr_expect_str_eq(result_at(results, 0)->impl, "a\ufffd\n\"");
    cr_expect(isnan(result_at(results, 0)->error_share));
    cr_expect(isinf(result_at(results, 0)->gflops));
    cr_expect_eq(result_at(results, 0)->tokens, UINT64_MAX);
}

Test(store, a_file_cut_at_any_byte_keeps_its_whole_records_and_can_go_on) {
    const char text[] = RESULT "}\n" RESULT ",\"name\":\"\u00e9\",\"error_share\":1e-3}\n";
    const size_t first_end = strlen(RESULT "}");
    cr_assert(g_mkdir_with_parents("out", 0777) == 0);
    for (size_t size = 0; size < sizeof text; size++) {
        (void)remove("out/r.jsonl");
        cr_assert(g_file_set_contents("out/r.jsonl", text, (gssize)size, NULL));
        write_one(RB_OPEN_APPEND, &plain);
        g_autoptr(rb_results) results = read_results("out/r.jsonl");
        cr_expect_eq(results->results->len, 1U + (size >= first_end) + (size >= sizeof text - 2),
                     "cut at %zu", size);
    }
}

Test(store, a_torn_last_line_is_reported) {
    write_file("r.jsonl", RUN RESULT "}\n" RESULT);
    const struct outcome outcome = expect_exit(0, shell("rnnbench report r.jsonl"));
    expect_text(outcome.err, "r.jsonl:3: skipped a torn last line");
    expect_text(outcome.out, "1 passed");
}

Test(store, bad_input_names_file_line_and_cause) {
    static const char *const files[][2] = {
        {RUN RESULT "\n" RUN, "r.jsonl:2: not a record"},
        {"mode=lstm hidden=4", "r.jsonl:1: not a record"},
        {RUN "[]\n", "r.jsonl:2: not a record"},
        {"{\"type\":\"run\",\"schema\":2}\n", "r.jsonl:1: schema 2 is newer"},
        {RUN "\n{\"type\":\"result\"}\n", "r.jsonl:3: \"case\" is missing"},
        {RESULT ",\"status\":\"fine\"}\n", "\"status\" must be one of pass, fail"},
        {RESULT ",\"threads\":-1}\n", "\"threads\" must be"},
        {RESULT ",\"time\":1}\n", "\"time\" must be an object"},
        {RESULT ",\"time\":{\"median_s\":\"1\"}}\n", "\"time.median_s\" must be a number"},
        {RESULT ",\"time\":{\"samples_s\":[[1,2],[3]]}}\n", "all of one length"},
        {RESULT ",\"warnings\":[\"a\",1]}\n", "\"warnings\" must be"},
        {RESULT ",\"time\":{\"launches\":{\"mean\":{\"samples\":[[1]]}}}}\n",
         "\"samples\" must be"},
        {RESULT ",\"errors\":[{},3]}\n", "\"errors\" must be"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        write_file("r.jsonl", files[i][0]);
        expect_text(expect_exit(2, shell("rnnbench report r.jsonl")).err, files[i][1]);
    }
    expect_text(expect_exit(2, shell("rnnbench report absent")).err, "cannot read absent");
    expect_text(expect_exit(2, shell("rnnbench report /dev/zero")).err, "limit of 16 MiB");
}

Test(store, unknown_fields_and_records_are_passed_over) {
    write_file("r.jsonl", RUN "{\"type\":\"later\"}\r\n" RESULT ",\"later\":[{}]}\r\n");
    g_autoptr(rb_results) results = read_results("r.jsonl");
    cr_expect_eq(results->results->len, 1);
    cr_expect_eq(result_at(results, 0)->threads, 1);
}

Test(store, a_file_saved_with_a_byte_order_mark_opens_and_can_go_on) {
    cr_assert(g_mkdir_with_parents("out", 0777) == 0);
    write_file("out/r.jsonl", "\ufeff" RUN RESULT "}\r\n");
    write_one(RB_OPEN_APPEND, &plain);
    g_autoptr(rb_results) results = read_results("out/r.jsonl");
    cr_expect_eq(results->results->len, 2);
}

Test(store, a_run_read_twice_counts_once_even_from_a_partial_copy) {
    shell("head -3 '" FROZEN "' >a.jsonl; cp '" FROZEN "' b.jsonl; cp b.jsonl c.jsonl");
    g_autoptr(rb_results) results = read_results(".");
    cr_expect_eq(results->runs->len, 2);
    cr_expect_eq(results->results->len, 7);
    cr_expect_eq(results->comparisons->len, 4);
}

Test(store, a_file_in_use_or_with_records_is_left_alone) {
    write_one(RB_OPEN_NEW, &plain);
    const char *before = read_file("out/r.jsonl");
    g_autoptr(GError) exists = NULL;
    cr_expect_null(rb_writer_open("out/r.jsonl", RB_OPEN_NEW, &exists));
    cr_expect(g_error_matches(exists, RB_ERROR, RB_ERROR_INPUT));

    g_autoptr(rb_writer) first = rb_writer_open("out/r.jsonl", RB_OPEN_APPEND, NULL);
    cr_assert_not_null(first);
    g_autoptr(GError) in_use = NULL;
    cr_assert_null(rb_writer_open("out/r.jsonl", RB_OPEN_OVERWRITE, &in_use));
    expect_text(in_use->message, "another run");
    cr_expect_str_eq(read_file("out/r.jsonl"), before);
}

Test(store, a_full_disk_is_the_harness_s_failure) {
    g_autoptr(rb_writer) writer = rb_writer_open("/dev/full", RB_OPEN_NEW, NULL);
    g_autoptr(GError) error = NULL;
    cr_expect(!rb_write_result(writer, &plain, &error));
    cr_expect(g_error_matches(error, RB_ERROR, RB_ERROR_SYSTEM));
}

static struct rb_summary summary_of(size_t count, enum rb_verdict verdict, double drift) {
    g_autoptr(rb_results) results = rb_results_new();
    rb_results_add_result(results, &plain);
    const double spread = exp(0.04) * (1 + drift);
    for (size_t i = 0; i < count; i++) {
        const double ratio = i % 2 == 0 ? 1 : 4;
        rb_results_add_comparison(results, &(struct rb_comparison_record){
                                               .case_id = "c",
                                               .verdict = verdict,
                                               .ratio = {ratio, ratio / spread, ratio * spread},
                                               .drift = drift});
    }
    return rb_summarize(results);
}

Test(store, noise_averages_out_of_the_geometric_mean_and_drift_does_not) {
    const struct rb_ratio live = summary_of(16, RB_VERDICT_SAME, 0).geomean;
    cr_expect_float_eq(live.value, 2, 1e-12);
    cr_expect_float_eq(live.high, 2 * exp(0.01), 1e-12);
    cr_expect_float_eq(summary_of(16, RB_VERDICT_SAME, 0.1).geomean.low, 2 / exp(0.01) / 1.1,
                       1e-12);
}

Test(store, each_verdict_has_its_exit_code) {
    static const enum rb_exit exits[] = {1, 3, 3, 3, 4, 0, 0, 0, 4};
    for (enum rb_verdict verdict = 0; verdict < G_N_ELEMENTS(exits); verdict++)
        cr_expect_eq(summary_of(1, verdict, 0).exit, exits[verdict], "%s",
                     rb_verdict_name(verdict));
    g_autoptr(rb_results) results = rb_results_new();
    rb_results_add_result(results, &(struct rb_result_record){.status = RB_SKIPPED});
    cr_expect_eq(rb_summarize(results).exit, RB_EXIT_NO_VERDICT);
    rb_results_add_result(results, &plain);
    cr_expect_eq(rb_summarize(results).exit, RB_EXIT_OK);
    rb_results_add_result(results, &(struct rb_result_record){.status = RB_TIMEOUT});
    cr_expect_eq(rb_summarize(results).exit, RB_EXIT_WRONG);
}
