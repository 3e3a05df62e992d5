/* Which stored results count, and which are compared, on made-up files. */
#include "store/summary.h"
#include "tests/support.h"
#include "verdict/stored.h"

SCRATCH_SUITE(stored_gate);

#define PLAIN "mode=gru hidden=8 seq=3 batch=4"
#define RAGGED PLAIN " lengths=ragged"

/* A result in a run of its own, unless `same_run`. */
struct entry {
    unsigned second, microsecond;
    uint64_t seed;
    const char *cpu, *case_id, *file, *digest, *impl, *check, *accepted;
    enum rb_outcome status;
    double slower; /* By this share, in every call. */
    uint32_t instances;
    bool cold, same_run, resumed;
};

static GArray *four_times(double seconds) {
    const double samples[] = {seconds, seconds, seconds, seconds};
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof seconds), samples, 4);
}

static void add(const char *path, struct entry entry) {
    g_autoptr(rb_writer) writer = rb_writer_open(path, RB_OPEN_APPEND, NULL);
    const struct rb_run_record run = {
        .id = rb_intern_taking(g_uuid_string_random()),
        .verb = "run",
        .started = rb_intern_printf("2026-01-05T10:00:%02uZ", entry.second),
        .started_microsecond = entry.microsecond,
        .seed = entry.seed,
        .resumed = entry.resumed,
        .machine.cpu = entry.cpu,
    };
    cr_assert(entry.same_run || rb_write_run(writer, &run, NULL));
    const struct rb_check_record check = {entry.check != NULL ? entry.check : "values",
                                          entry.status == RB_FAIL ? RB_CHECK_FAIL : RB_CHECK_PASS,
                                          NULL};
    struct rb_result_record result = {
        .case_id = entry.case_id != NULL ? entry.case_id : PLAIN,
        .file = entry.file,
        .file_digest = entry.digest,
        .impl = entry.impl != NULL ? entry.impl : "k",
        .threads = 1,
        .status = entry.status,
        .accepted = entry.accepted,
        .checks = g_array_append_val(g_array_new(FALSE, FALSE, sizeof check), check),
    };
    const double seconds = 1e-3 * (1 + entry.slower);
    if (entry.status == RB_PASS)
        result.time = (struct rb_time_record){.median_s = seconds,
                                              .cold = entry.cold,
                                              .instances = entry.instances,
                                              .rounds = 1,
                                              .samples_s = four_times(seconds)};
    cr_assert(rb_write_result(writer, &result, NULL));
    rb_result_record_clear(&result);
}

#define ADD(path, ...) add(path, (struct entry){__VA_ARGS__})

static int gate(const char *arguments) {
    return shell("rnnbench gate %s --threshold 25%%", arguments).exit;
}

static enum rb_exit summary_of(const char *path) {
    g_autoptr(rb_results) results = read_results(path);
    return rb_summarize(results).exit;
}

/* In the gate and in reports, whichever file's name comes first. */
static void expect_after_both(enum rb_exit code, struct entry earlier, struct entry later) {
    static const char *const names[][2] = {{"runs/9.jsonl", "runs/10.jsonl"},
                                           {"runs/1.jsonl", "runs/2.jsonl"}};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        shell("rm -rf runs base.jsonl");
        ADD("base.jsonl", .file = later.file, .digest = later.digest);
        add(names[i][0], earlier);
        add(names[i][1], later);
        cr_expect_eq(gate("base.jsonl runs/ --any-machine"), (int)code);
        cr_expect_eq(summary_of("runs"), code);
    }
}

#define ENTRY(...) ((struct entry){__VA_ARGS__})

Test(stored_gate, the_run_that_started_last_counts) {
    expect_after_both(RB_EXIT_WRONG, ENTRY(.second = 1), ENTRY(.second = 2, .status = RB_FAIL));
    expect_after_both(RB_EXIT_OK, ENTRY(.second = 1, .status = RB_FAIL), ENTRY(.second = 2));
    expect_after_both(RB_EXIT_OK, ENTRY(.microsecond = 9, .status = RB_CRASH),
                      ENTRY(.microsecond = 10));
    ADD("runs/10.jsonl", .second = 9, .slower = 1);
    cr_expect_eq(gate("base.jsonl runs/"), RB_EXIT_REGRESSION);
}

Test(stored_gate, only_a_later_pass_of_the_same_test_clears_a_failure) {
    const struct entry failure = {.status = RB_FAIL, .check = "leaks"};
    const struct entry others[] = {
        {.check = "leaks"},
        {.second = 1},
        {.second = 1, .check = "leaks", .seed = 2},
        {.second = 1, .check = "leaks", .cpu = "Another"},
        {.second = 1, .status = RB_SKIPPED},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        expect_after_both(RB_EXIT_WRONG, failure, others[i]);
    expect_after_both(RB_EXIT_WRONG, ENTRY(.status = RB_FAIL, .file = "m", .digest = "1"),
                      ENTRY(.second = 1, .file = "m", .digest = "2"));
    expect_after_both(RB_EXIT_OK, ENTRY(.status = RB_FAIL, .file = "m"),
                      ENTRY(.second = 1, .file = "m", .digest = "2"));
}

Test(stored_gate, a_resumed_run_replaces_its_own_file_s_crash_from_any_machine) {
    const struct entry again = {.second = 1, .cpu = "Another", .resumed = true};
    expect_after_both(RB_EXIT_WRONG, ENTRY(.status = RB_CRASH), again);
    ADD("r.jsonl", .status = RB_CRASH);
    add("r.jsonl", again);
    cr_expect_eq(summary_of("r.jsonl"), RB_EXIT_OK);
}

Test(stored_gate, tensor_files_match_by_content) {
    ADD("base.jsonl", .file = "a/m", .digest = "1");
    ADD("base.jsonl", .file = "b/m", .digest = "2", .slower = 3, .same_run = true);
    ADD("swapped.jsonl", .file = "a/m", .digest = "2", .slower = 3);
    ADD("swapped.jsonl", .file = "other", .digest = "1", .same_run = true);
    cr_expect_eq(gate("base.jsonl swapped.jsonl"), RB_EXIT_OK);
    ADD("failed.jsonl", .file = "a/m", .digest = "1", .status = RB_FAIL);
    ADD("failed.jsonl", .file = "b/m", .digest = "2", .same_run = true);
    cr_expect_eq(gate("base.jsonl failed.jsonl"), RB_EXIT_WRONG);
    ADD("changed.jsonl", .file = "a/m", .digest = "3");
    ADD("changed.jsonl", .file = "b/m", .digest = "2", .same_run = true);
    cr_expect_eq(gate("base.jsonl changed.jsonl"), RB_EXIT_REGRESSION);
}

Test(stored_gate, tensor_files_without_a_digest_match_by_the_ends_of_their_paths) {
    ADD("base.jsonl", .file = "/old/a/m");
    ADD("base.jsonl", .file = "/old/b/m", .slower = 3, .same_run = true);
    for (int digests = 0; digests < 2; digests++) {
        shell("rm -f new.jsonl failed.jsonl");
        ADD("new.jsonl", .file = "b/m", .digest = digests ? "2" : NULL, .slower = 3);
        cr_expect_eq(gate("base.jsonl new.jsonl"), RB_EXIT_REGRESSION);
        ADD("new.jsonl", .file = "/new/a/m", .digest = digests ? "1" : NULL, .same_run = true);
        cr_expect_eq(gate("base.jsonl new.jsonl"), RB_EXIT_OK);
        cr_expect_eq(gate("new.jsonl base.jsonl"), RB_EXIT_OK);
        ADD("failed.jsonl", .file = "a/m", .digest = digests ? "1" : NULL, .status = RB_FAIL);
        ADD("failed.jsonl", .file = "b/m", .digest = digests ? "2" : NULL, .same_run = true);
        cr_expect_eq(gate("base.jsonl failed.jsonl"), RB_EXIT_WRONG);
    }
}

Test(stored_gate, times_are_compared_only_for_the_same_work) {
    static const struct {
        struct entry candidate;
        enum rb_exit exit;
    } table[] = {
        {{.case_id = PLAIN, .seed = 2}, RB_EXIT_REGRESSION},
        {{.case_id = PLAIN " lengths=3:2:1:0", .seed = 2}, RB_EXIT_REGRESSION},
        {{.case_id = "mode=gru hidden=8 seq=3 lengths=ragged", .seed = 2}, RB_EXIT_REGRESSION},
        {{.case_id = RAGGED}, RB_EXIT_REGRESSION},
        {{.case_id = RAGGED, .seed = 2}, RB_EXIT_NO_VERDICT},
        {{.case_id = PLAIN " lengths=varying", .seed = 2}, RB_EXIT_NO_VERDICT},
        {{.cold = true}, RB_EXIT_NO_VERDICT},
        {{.instances = 2}, RB_EXIT_NO_VERDICT},
        {{.instances = 1}, RB_EXIT_REGRESSION},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(table); i++) {
        struct entry candidate = table[i].candidate;
        candidate.slower = 1;
        shell("rm -f a.jsonl b.jsonl");
        ADD("a.jsonl", .case_id = candidate.case_id);
        add("b.jsonl", candidate);
        cr_expect_eq(gate("a.jsonl b.jsonl --allow-inconclusive"), (int)table[i].exit, "%zu", i);
        cr_expect_eq(gate("a.jsonl b.jsonl --no-times"), RB_EXIT_OK, "%zu", i);
    }
}

Test(stored_gate, each_condition_meets_its_like_and_an_old_time_passes_for_no_new_one) {
    ADD("a.jsonl", .case_id = RAGGED);
    ADD("a.jsonl", .case_id = RAGGED, .second = 1, .cold = true, .slower = 3);
    ADD("b.jsonl", .case_id = RAGGED, .second = 2, .cold = true, .slower = 3);
    ADD("b.jsonl", .case_id = RAGGED, .second = 3);
    cr_expect_eq(gate("a.jsonl b.jsonl"), RB_EXIT_OK);
    ADD("b.jsonl", .case_id = RAGGED, .second = 4, .seed = 2);
    cr_expect_eq(gate("a.jsonl b.jsonl"), RB_EXIT_NO_VERDICT);
    ADD("b.jsonl", .case_id = RAGGED, .second = 5, .slower = 1);
    ADD("b.jsonl", .case_id = RAGGED, .second = 6, .cold = true, .slower = 3);
    cr_expect_eq(gate("a.jsonl b.jsonl"), RB_EXIT_REGRESSION);
}

Test(stored_gate, a_named_implementation_that_ran_nothing_gives_no_verdict) {
    ADD("a.jsonl", .impl = "k");
    ADD("a.jsonl", .impl = "idle", .status = RB_UNSUPPORTED, .same_run = true);
    cr_expect_eq(gate("a.jsonl a.jsonl"), RB_EXIT_OK);
    cr_expect_eq(gate("a.jsonl a.jsonl --impl k,idle"), RB_EXIT_NO_VERDICT);
    cr_expect_eq(summary_of("a.jsonl"), RB_EXIT_OK);
    shell("sed -i '1s/}$/,\"impls\":[{\"label\":\"idle\",\"required\":true}]}/' a.jsonl");
    cr_expect_eq(summary_of("a.jsonl"), RB_EXIT_NO_VERDICT);
    expect_text(shell("rnnbench report a.jsonl | tail -n 1").out, "idle");
    cr_expect_eq(gate("a.jsonl a.jsonl"), RB_EXIT_NO_VERDICT);
    cr_expect_eq(gate("a.jsonl a.jsonl --impl k"), RB_EXIT_OK);
    ADD("a.jsonl", .impl = "idle", .case_id = RAGGED, .same_run = true);
    cr_expect_eq(gate("a.jsonl a.jsonl '" PLAIN "'"), RB_EXIT_OK);
}

Test(stored_gate, an_accepted_failure_passes_only_beside_a_verdict_and_hides_no_other) {
    ADD("a.jsonl", .status = RB_FAIL, .accepted = "known:1");
    cr_expect_eq(summary_of("a.jsonl"), RB_EXIT_OK);
    cr_expect_eq(gate("a.jsonl a.jsonl"), RB_EXIT_NO_VERDICT);
    ADD("a.jsonl", .case_id = RAGGED, .same_run = true);
    cr_expect_eq(gate("a.jsonl a.jsonl"), RB_EXIT_OK);
    shell("cp a.jsonl b.jsonl");
    ADD("b.jsonl", .status = RB_FAIL, .seed = 2);
    cr_expect_eq(gate("a.jsonl b.jsonl"), RB_EXIT_WRONG);
}

/* A live comparison whose candidate is 10% slower. Without `marked` it is as older files have it.
 */
static enum rb_verdict judged_again(const char *command, double own, double flag, bool marked,
                                    double new_flag) {
    struct rb_comparison_record comparison = {.case_id = PLAIN, .rounds = 1};
    comparison.baseline.samples_s = four_times(1);
    comparison.candidate.samples_s = four_times(1.1);
    rb_set_thresholds(&comparison, &(struct rb_gate_settings){.threshold = flag},
                      &(struct rb_case){.threshold = own, .memory_threshold = -1});
    if (marked)
        rb_judge_paired(&comparison);
    comparison.own_threshold &= marked;
    g_autoptr(rb_writer) writer = rb_writer_open("live.jsonl", RB_OPEN_OVERWRITE, NULL);
    cr_assert(rb_write_run(writer, &(struct rb_run_record){.command = command}, NULL) &&
              rb_write_comparison(writer, &comparison, NULL));
    rb_comparison_record_clear(&comparison);

    g_autoptr(rb_results) results = read_results("live.jsonl");
    rb_rejudge(results,
               &(struct rb_gate_settings){.threshold = new_flag, .memory_threshold.share = -1});
    return g_array_index(results->comparisons, struct rb_comparison_record, 0).verdict;
}

Test(stored_gate, a_new_threshold_replaces_the_flag_s_and_never_a_case_s_own) {
    for (int marked = 0; marked < 2; marked++) {
        cr_expect_eq(judged_again("gate", 0.5, -1, marked, 0.05), RB_VERDICT_SAME);
        cr_expect_eq(judged_again("gate", 0.01, -1, marked, 0.5), RB_VERDICT_SLOWER);
        cr_expect_eq(judged_again("gate", -1, -1, marked, 0.5), RB_VERDICT_SAME);
        cr_expect_eq(judged_again("gate --threshold '50%'", -1, 0.5, marked, 0.05),
                     RB_VERDICT_SLOWER);
        cr_expect_eq(judged_again("gate --threshold=7", -1, 0.07, marked, 0.5), RB_VERDICT_SAME);
    }
    cr_expect_eq(judged_again("gate", RB_DEFAULT_THRESHOLD, -1, true, 0.5), RB_VERDICT_SLOWER);
}
