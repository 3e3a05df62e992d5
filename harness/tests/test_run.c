/* The run command: what it records, and that a long sweep loses nothing. */
#include "tests/support.h"

SCRATCH_SUITE(run);

#define RUN "rnnbench run --checks values --budget 0.01 "
#define SWEEP RUN "--impl naive,blas mode=gru hidden=4..11 seq=2 --out r.jsonl"

Test(run, records_times_work_and_memory) {
    expect_exit(0, shell(RUN "--impl blas --out r.jsonl mode=lstm input=8 hidden=16 seq=4 "
                             "lengths=4:1:0 pass=infer,train"));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    for (size_t training = 0; training < 2; training++) {
        const struct rb_result_record *result = result_at(results, training);
        const struct rb_time_record *time = &result->time;
        const struct rb_memory_record *memory = &result->memory;
        cr_expect_eq(result->tokens, 5);
        cr_expect_eq(result->flops, (training ? 3 : 1) * 5 * 2 * 4 * 16 * (8 + 16));
        cr_expect_float_eq(result->gflops * 1e9 * time->median_s / result->flops, 1, 1e-4);
        cr_expect(0 < time->min_s && time->min_s <= time->median_s &&
                  time->median_s <= time->p95_s);
        cr_expect(time->low_s <= time->median_s && time->median_s <= time->high_s);
        cr_expect_eq(time->samples_s->len, 4 * time->rounds);
        cr_expect_eq(time->backward_s > 0, training);
        cr_expect_eq(memory->workspace_bytes > 0, training);
        cr_expect_eq(memory->cache_bytes,
                     memory->weights_bytes + memory->scratch_bytes + memory->workspace_bytes);
        cr_expect_eq(memory->parameter_bytes, 4 * 4 * 16 * (8 + 16 + 2));
        cr_expect_gt(memory->measured_bytes, 0);
    }
}

Test(run, times_and_verifies_calls_that_change_their_own_inputs) {
    expect_text(expect_exit(0, shell(RUN "--impl naive,blas mode=lstm hidden=5 seq=2 "
                                         "req=add,inplace pass=infer,train"))
                    .out,
                "8 passed");
    expect_exit(0, shell("test -s results/run-*.jsonl"));
}

Test(run, never_overwrites_unasked) {
    write_file("r.jsonl", "precious\n");
    expect_text(expect_exit(2, shell(SWEEP)).err, "r.jsonl");
    expect_exit(2, shell(SWEEP " --resume"));
    expect_exit(2, shell(SWEEP " --overwrite --markdown r.jsonl"));
    expect_text(expect_exit(2, shell(SWEEP " --overwrite --junit my.cases")).err, "the place of");
    cr_expect_str_eq(read_file("r.jsonl"), "precious\n");
    expect_exit(0, shell(SWEEP " --overwrite"));
}

static void expect_resume_to_finish(void) {
    g_autoptr(rb_results) before = read_results("r.jsonl");
    cr_assert(before->results->len > 0 && before->results->len < 16);
    expect_text(expect_exit(0, shell(SWEEP " --resume")).out, "PASS: 16 passed");
    g_autoptr(rb_results) after = read_results("r.jsonl");
    cr_expect_eq(after->results->len, 16);
    cr_expect_eq(result_at(after, 0)->time.median_s, result_at(before, 0)->time.median_s);
}

/* Freezes the harness while it has a stopped worker, then signals it. */
static void interrupt_sweep(const char *signal) {
    expect_exit(0, shell("set -m; " SWEEP " --budget 0.5 >/dev/null 2>&1 & harness=$!\n"
                         "until grep -qs '\"result\"' r.jsonl; do sleep 0.01; done\n"
                         "while kill -STOP $harness || exit 1; do\n"
                         "  workers=$(cat /proc/$harness/task/$harness/children)\n"
                         "  for w in $workers; do grep -q '^State:.T' /proc/$w/status && break 2; "
                         "done\n"
                         "  kill -CONT $harness; sleep 0.003\n"
                         "done\n"
                         "kill -%s $harness; kill -CONT $harness\n"
                         "for w in $harness $workers; do\n"
                         "  while grep -qs '^State:.[^Z]' /proc/$w/status; do\n"
                         "    ((++waits < 3000)) || exit 1; sleep 0.01; done\n"
                         "done",
                         signal));
    expect_resume_to_finish();
}

Test(run, resumes_after_ctrl_c_with_no_worker_left) {
    interrupt_sweep("INT");
}

Test(run, resumes_after_kill_9_with_no_worker_left) {
    interrupt_sweep("KILL");
}

Test(run, resumes_after_a_torn_line) {
    expect_exit(0, shell(SWEEP " && head -n 7 r.jsonl | head -c -40 >cut && mv cut r.jsonl"));
    expect_resume_to_finish();
}

Test(run, resumes_after_a_full_disk_that_tore_no_line) {
    expect_text(expect_exit(5, shell("ulimit -f 16; " SWEEP)).err, "r.jsonl");
    cr_expect(g_str_has_suffix(read_file("r.jsonl"), "}\n"));
    expect_resume_to_finish();
}

Test(run, refuses_to_resume_another_sweep) {
    expect_exit(0, shell(SWEEP));
    static const char *const changes[] = {"--seed 2", "--tolerance 0.1", "--env blas:A=1",
                                          "--threads 2"};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        expect_text(expect_exit(2, shell(SWEEP " --resume %s", changes[i])).err, "cannot resume");
}

Test(run, shards_add_up_to_the_sweep) {
    for (int shard = 1; shard <= 3; shard++)
        expect_exit(0, shell(SWEEP " --shard %d/3 --out %d.jsonl", shard, shard));
    expect_text(expect_exit(0, shell("rnnbench report ?.jsonl --format table")).out,
                "PASS: 16 passed");
}

Test(run, warns_of_more_threads_than_cpus) {
    expect_text(
        expect_exit(0, shell(RUN "--impl naive --threads 1024 mode=gru hidden=4 seq=2")).err,
        "1024 threads exceed");
}
