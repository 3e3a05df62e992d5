/* What a gate allows beyond its defaults, and what it then still refuses. */
#include "tests/support.h"

SCRATCH_SUITE(gate_rules);

static struct outcome grown_by(int bytes, const char *flags) {
    return shell("INNER_PLUGIN=$BUILT/lib/rnnbench/naive.so rnnbench gate "
                 "a=$BUILT/bench/burdened.so b=$BUILT/bench/burdened.so --env b:EXTRA_BYTES=%d "
                 "--checks values --metrics memory mode=gru hidden=4 seq=2 %s",
                 bytes, flags);
}

Test(gate_rules, the_memory_threshold_takes_bytes) {
    expect_exit(0, grown_by(2048, "--memory-threshold 2KiB"));
    expect_exit(3, grown_by(2049, "--memory-threshold '2 KiB' --out r.jsonl"));
    expect_exit(0, shell("rnnbench gate r.jsonl --memory-threshold 2049B"));
    expect_exit(3, shell("rnnbench gate r.jsonl --memory-threshold 2kB"));
    expect_text(expect_exit(2, grown_by(1, "--memory-threshold 2KB/s")).err, "2KB/s");
}

Test(gate_rules, known_growth_is_accepted_up_to_its_size) {
    write_file("known", "* memory=4KiB\n");
    expect_text(expect_exit(0, grown_by(4096, "--known known")).out, "1 accepted");
    expect_exit(3, grown_by(4097, "--known known"));
}

Test(gate_rules, a_known_regression_accepts_no_wrong_result) {
    write_file("known", "* slower=1000%\n");
    write_file("script", "wrong 20\n");
    expect_exit(1, shell("rnnbench gate naive" MOCK "--checks values --known known mode=gru seq=2 "
                         "hidden=20"));
}

Test(gate_rules, strict_wants_every_case_compared) {
    const char *gate = "rnnbench gate k=$BUILT/tests/faulty.so naive --checks values --metrics "
                       "memory --memory-threshold 1MiB mode=gru hidden=2 seq=1 layers=1,21";
    expect_text(expect_exit(0, shell("%s --out r.jsonl", gate)).out, "1 not compared");
    expect_text(expect_exit(4, shell("%s --strict --allow-inconclusive", gate)).out, "--strict");
    expect_exit(4, shell("rnnbench gate r.jsonl --strict"));
}
