/* The roof that applies to a result, on a machine that the test describes. */
#include "base/text.h"
#include "host/topology.h"
#include "overview/roofs.h"
#include "tests/support.h"

SCRATCH_SUITE(roof);

#define MIB 1048576.0

static struct rb_problem lstm(size_t hidden, size_t seq, size_t batch) {
    return (struct rb_problem){.mode = RB_LSTM,
                               .layers = 1,
                               .input = hidden,
                               .hidden = hidden,
                               .seq = seq,
                               .batch = batch,
                               .state = true};
}

/* Of a call that took a second: its share is the least time in seconds. */
static struct rb_own_roof roof_for(struct rb_problem problem, bool cold) {
    const struct rb_roof roof = {
        1, 400, 10,
        .caches = {{(32 << 10) - 2048, 500}, {(1 << 20) - (32 << 10), 200}, {31 << 20, 50}}};
    g_autoptr(GArray) roofs = g_array_append_val(g_array_new(FALSE, FALSE, sizeof roof), roof);
    const uint64_t tokens = problem.seq * problem.batch;
    return rb_own_roof(
        &(struct rb_result_record){.run = &(struct rb_run_record){.machine.roofs = roofs},
                                   .case_id = rb_intern("mode=lstm"),
                                   .threads = 1,
                                   .time = {.median_s = 1, .cold = cold},
                                   .flops = rb_flops(&problem, tokens),
                                   .least_work = rb_least_work(&problem, tokens)});
}

static void expect_roof(struct rb_own_roof roof, const char *bound, double seconds) {
    cr_expect_str_eq(roof.bound, bound);
    cr_expect_float_eq(roof.share, seconds, 1e-9 * seconds, "%g, not %g", roof.share, seconds);
}

Test(roof, recurrent_weights_come_in_each_step_from_the_level_that_holds_them) {
    expect_roof(roof_for(lstm(32, 10, 1), false), "arithmetic", 2.0 * 8 * 32 * 32 * 10 / 400e9);
    expect_roof(roof_for(lstm(128, 100, 1), false), "L2 cache", (480 + 99 * 224) * 1024.0 / 200e9);
    expect_roof(roof_for(lstm(512, 10, 1), false), "L3 cache", (7 + 9 * 3) * MIB / 50e9);
    expect_roof(roof_for(lstm(2048, 10, 1), false), "memory", (96 + 9 * 32) * MIB / 10e9);
    expect_roof(roof_for(lstm(512, 10, 64), false), "arithmetic",
                2.0 * 8 * 512 * 512 * 640 / 400e9);
}

Test(roof, cold_weights_come_once_from_memory) {
    expect_roof(roof_for(lstm(256, 2, 1), true), "memory", 2 * MIB / 10e9);
}

Test(roof, a_first_step_from_no_state_needs_no_recurrent_product) {
    struct rb_problem problem = lstm(512, 1, 1);
    problem.state = false;
    expect_roof(roof_for(problem, false), "L3 cache", 3 * MIB / 50e9);
    problem.batch = 1000;
    expect_roof(roof_for(problem, false), "arithmetic", 2.0 * 4 * 512 * 512 * 1000 / 400e9);
}

Test(roof, a_shared_cache_counts_once) {
    expect_exit(
        0,
        shell(
            "put() { d=sys/devices/system/cpu/cpu$1/cache/index$2; mkdir -p $d; echo $3 >$d/level; "
            "echo $4 >$d/type; echo $5 >$d/size; echo $6 >$d/shared_cpu_list; }; for c in 0 1; do "
            "put $c 0 1 Data 48K $c; put $c 1 1 Instruction 32K $c; put $c 2 3 Unified 1024K 0-1; "
            "done"));
    g_autoptr(GArray) cpus = rb_cpu_list_parse("0-1");
    cr_expect_eq(rb_cache_bytes("sys", cpus, 1), 96 << 10);
    cr_expect_eq(rb_cache_bytes("sys", cpus, 2), 0);
    cr_expect_eq(rb_cache_bytes("sys", cpus, 3), 1 << 20);
}

Test(roof, a_run_gives_each_result_s_share_in_its_tables) {
    const char *shown =
        expect_exit(0, shell("rnnbench run --impl naive mode=gru hidden=4 seq=2 --checks values "
                             "--budget 0.01 --out r.jsonl"))
            .out;
    g_autoptr(rb_results) results = read_results("r.jsonl");
    const struct rb_roof *roof = rb_roof_of(result_at(results, 0));
    if (roof->caches[0].bytes == 0)
        cr_skip_test("the system does not describe its caches");
    for (size_t level = 0; level < RB_CACHE_LEVELS; level++)
        cr_expect_eq(roof->caches[level].gbytes_per_s > 0, roof->caches[level].bytes > 0);
    const char *bound = rb_own_roof(result_at(results, 0)).bound;
    expect_text(shown, rb_joined("% of", " ", bound));
    expect_text(shell("rnnbench report r.jsonl --details").out, "bound by");
    expect_text(shell("rnnbench report r.jsonl --format csv").out, bound);
    expect_exit(0, shell("rnnbench plot r.jsonl"));
    expect_text(read_file("plots/roofline.svg"), "L1 cache");
    expect_text(read_file("plots/roof.svg"), bound);
    expect_no_text(read_file("plots/memory.svg"), "MXNet");
    expect_text(
        shell("cd plots; gnuplot -e \"format='svg'\" <(sed 's/^mxnet = 0/mxnet = 1/' memory.plt)")
            .out,
        "MXNet");
}
