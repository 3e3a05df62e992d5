/* The whole path of compare and gate. Only gross slow-downs: fine ones are for `make calibrate`. */
#include "tests/support.h"

SCRATCH_SUITE(gate);

#define SMALL " mode=lstm hidden=24 seq=4 "
#define NAIVE "export INNER_PLUGIN=$BUILT/lib/rnnbench/naive.so P=$BUILT/bench/burdened.so; "
#define GATE NAIVE "rnnbench gate a=$P b=$P --checks values" SMALL
#define RUN NAIVE "rnnbench run --impl k=$P --checks values --budget 1" SMALL

Test(gate, a_gross_slow_down_is_red_in_every_output_and_can_be_judged_again) {
    const struct outcome live = expect_exit(
        3, shell(GATE "--env b:EXTRA_WORK=9 --out r.jsonl --markdown r.md --junit r.xml"));
    expect_text(live.out, "slower");
    expect_text(read_file("r.md"), "slower");
    expect_text(read_file("r.xml"), "<failure");
    cr_expect_str_eq(expect_exit(3, shell("rnnbench gate r.jsonl")).out, live.out);
    expect_exit(0, shell("rnnbench compare r.jsonl"));
    /* A case that is red already does not go on until `worst` is settled. */
    expect_exit(0, shell("rnnbench gate r.jsonl --threshold 9999%% --metrics time,mean,setup"));
}

Test(gate, a_gross_speed_up_passes) {
    expect_text(expect_exit(0, shell(GATE "--env a:EXTRA_WORK=9")).out, "faster");
}

Test(gate, a_case_overrides_the_threshold) {
    expect_exit(0, shell(GATE "threshold=9999%% --env b:EXTRA_WORK=4"));
}

Test(gate, memory_growth_is_red_whether_declared_or_not) {
    expect_text(expect_exit(3, shell(GATE "--threshold 900 --env b:EXTRA_BYTES=8")).out,
                "cache memory grew by 8 B");
    expect_text(expect_exit(3, shell(GATE "--threshold 900 --env b:EXTRA_BYTES=4e6 "
                                          "--env b:EXTRA_HIDDEN=1"))
                    .out,
                "measured memory grew");
    expect_exit(0, shell(GATE "--threshold 900 --memory-threshold 10 --env a:EXTRA_BYTES=1e6 "
                              "--env b:EXTRA_BYTES=1.05e6"));
}

Test(gate, a_wrong_side_is_not_timed) {
    expect_exit(
        1, shell("rnnbench gate naive blas --no-corners --tolerance 1e-12 --out r.jsonl" SMALL));
    expect_no_text(read_file("r.jsonl"), "samples_s");
}

Test(gate, a_case_that_only_the_baseline_runs_is_red_and_the_reverse_is_no_verdict) {
    expect_exit(0, shell("cc -shared -fPIC -I$SOURCE/harness/include "
                         "$SOURCE/impls/example/example.c -o example.so -lm"));
    const char *deep = "--no-corners mode=gru_classic layers=2 dir=bi hidden=4 seq=2";
    expect_text(expect_exit(3, shell("rnnbench gate naive ./example.so %s", deep)).out, "missing");
    expect_exit(4, shell("rnnbench gate ./example.so naive --allow-inconclusive %s", deep));
}

Test(gate, stored_results_gate_gross_times_memory_and_status) {
    expect_exit(0, shell(RUN "--out a.jsonl"));
    expect_exit(0, shell(RUN "--out slow.jsonl --env k:EXTRA_WORK=99"));
    expect_exit(0, shell(RUN "--out big.jsonl --env k:EXTRA_BYTES=4"));
    expect_exit(0, shell(RUN "batch=2 --out other.jsonl"));
    expect_exit(0, shell("cp a.jsonl copy.jsonl && rnnbench gate a.jsonl copy.jsonl"));
    expect_text(expect_exit(3, shell("rnnbench gate a.jsonl slow.jsonl")).out, "slower");
    expect_exit(0, shell("rnnbench gate a.jsonl slow.jsonl --no-times"));
    expect_exit(3, shell("rnnbench gate a.jsonl big.jsonl --no-times"));
    expect_text(expect_exit(3, shell("rnnbench gate a.jsonl other.jsonl")).out, "missing");
    expect_exit(4, shell(": >empty.jsonl; rnnbench gate empty.jsonl a.jsonl --allow-inconclusive"));
}

Test(gate, equal_times_from_another_moment_are_inconclusive_unless_waived) {
    expect_exit(0, shell(RUN "--out a.jsonl && sed '1s/\"id\":\"/&x/' a.jsonl >b.jsonl"));
    expect_text(expect_exit(4, shell("rnnbench gate a.jsonl b.jsonl")).out, "drift");
    expect_exit(0, shell("rnnbench gate a.jsonl b.jsonl --allow-inconclusive"));
}

Test(gate, times_from_other_cpus_or_thread_counts_are_refused_unless_asked_for) {
    expect_exit(0, shell(RUN "--out a.jsonl && sed '1s/\"cpu\":\"/&x/' a.jsonl >cpu.jsonl && "
                             "sed '2s/\"threads\":1/\"threads\":2/' a.jsonl >threads.jsonl"));
    expect_text(expect_exit(2, shell("rnnbench gate a.jsonl cpu.jsonl")).err, "different CPUs");
    expect_text(expect_exit(2, shell("rnnbench gate a.jsonl threads.jsonl")).err, "thread counts");
    expect_exit(0, shell("rnnbench gate a.jsonl cpu.jsonl --any-machine"));
    expect_exit(0, shell("rnnbench gate a.jsonl cpu.jsonl --no-times"));
}

Test(gate, an_unfinished_gate_does_not_pass_when_judged_again) {
    expect_exit(0, shell(GATE "batch=1,2 --threshold 900 --out r.jsonl"));
    expect_exit(4, shell("head -n 4 r.jsonl >cut.jsonl; rnnbench gate cut.jsonl "
                         "--allow-inconclusive"));
}

Test(gate, a_baseline_that_lost_cases_does_not_pass_them) {
    expect_exit(0, shell(RUN "batch=1,2 --out a.jsonl && head -n 2 a.jsonl >cut.jsonl"));
    expect_exit(0, shell(RUN "batch=1,2 --shard 1/2 --out shard.jsonl"));
    static const char *const lost[] = {"cut.jsonl a.jsonl", "cut.jsonl a.jsonl --no-times",
                                       "cut.jsonl a.jsonl --allow-inconclusive",
                                       "shard.jsonl a.jsonl --no-times"};
    for (size_t i = 0; i < G_N_ELEMENTS(lost); i++)
        expect_text(expect_exit(4, shell("rnnbench gate %s", lost[i])).out, "is incomplete");
    expect_text(expect_exit(2, shell("rnnbench gate cut.jsonl cut.jsonl")).err, "both files");
    expect_exit(3, shell("rnnbench gate a.jsonl cut.jsonl"));
    expect_exit(0, shell("rnnbench gate cut.jsonl a.jsonl" SMALL));
    expect_exit(0, shell("rnnbench gate shard.jsonl shard.jsonl"));
    expect_exit(0, shell("rnnbench compare cut.jsonl a.jsonl"));
}

Test(gate, what_stored_files_cannot_answer_does_not_pass) {
    expect_exit(0, shell(RUN "--out a.jsonl && rnnbench check --impl k=$P --out c.jsonl" SMALL));
    expect_exit(2, shell("rnnbench gate a.jsonl a.jsonl --impl k,typo"));
    expect_exit(2, shell("rnnbench gate a.jsonl a.jsonl batch=1,2" SMALL));
    expect_exit(4, shell("rnnbench gate c.jsonl a.jsonl --no-times"));
    expect_text(expect_exit(0, shell("rnnbench gate c.jsonl c.jsonl --no-times")).out,
                "same     status alone");
    expect_exit(0, shell("rnnbench gate a.jsonl a.jsonl --out g.jsonl"));
    expect_exit(2, shell("rnnbench gate g.jsonl --threshold 1"));
    expect_text(expect_exit(2, shell("rnnbench gate a.jsonl a.jsonl --threshold 0.03")).err, "3%");
}

Test(gate, bad_usage_is_named) {
    expect_text(expect_exit(2, shell("rnnbench gate naive")).err, "two implementations");
    expect_text(expect_exit(2, shell("rnnbench gate naive blas")).err, "no cases");
    expect_text(expect_exit(2, shell("rnnbench gate naive blsa smoke")).err, "blsa");
    expect_text(expect_exit(2, shell("rnnbench gate a.jsonl b.jsonl")).err, "a.jsonl");
    expect_text(expect_exit(2, shell("rnnbench gate naive blas smoke --env c:X=1")).err, "c:X=1");
    expect_text(expect_exit(2, shell("rnnbench gate naive blas smoke --threshold x")).err,
                "--threshold");
}
