/* The table of flags, as users meet it. */
#include "tests/support.h"

SCRATCH_SUITE(flags);

#define SWEEPING                                                                                   \
    " --env naive:A=1 --threads 1 --benchdnn shapes --random 1 --seed 2 --shard 1/1 "              \
    "--checks values --tolerance 1e-4 --exhaustive --dump d --timeout 60s --force --budget 0.01 "  \
    "--out r.jsonl --format md --markdown r.md --junit r.xml "
#define COMPARING " --threshold 9999% --memory-threshold 9999 --allow-inconclusive --any-machine "

Test(flags, each_command_takes_every_flag_that_it_was_released_with) {
    write_file("shapes", "--alg=VANILLA_LSTM l1t2mb1sic4\n");
    static const char *const commands[] = {
        "check" SWEEPING "--impl naive --jobs 1 --resume",
        "run" SWEEPING "--impl naive --overwrite",
        "report r.jsonl --format csv --out r.txt",
        "gate r.jsonl r.jsonl --impl naive --no-times" COMPARING,
        "compare r.jsonl r.jsonl --impl naive --no-times" COMPARING,
        "compare naive b=naive --overwrite" SWEEPING COMPARING,
        "gate naive b=naive --overwrite --metrics memory" SWEEPING COMPARING,
        "cases --sizes --benchdnn shapes --shard 1/1",
        "impls --impl naive --env naive:A=1",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        expect_exit(0, shell("rnnbench %s", commands[i]));
}

Test(flags, a_bad_value_or_another_commands_flag_is_bad_usage_and_is_named) {
    static const char *const flags[][2] = {
        {"--threads", "1,0"}, {"--seed", "-1"},        {"--budget", "1m"},  {"--cache", "hot"},
        {"--instances", "0"}, {"--skip-checks", "no"}, {"--impl", "''"},    {"--format", "pdf"},
        {"--cpus", "x"},      {"--threshold", "5"},    {"--no-corners", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        expect_text(expect_exit(2, shell("rnnbench run smoke %s %s", flags[i][0], flags[i][1])).err,
                    flags[i][0]);
}

Test(flags, the_last_of_a_repeated_flag_counts_but_lists_add_up) {
    expect_exit(0, shell("rnnbench check mode=gru hidden=4 seq=2 --impl naive --impl b=naive "
                         "--threads 2 --threads 1 --checks bounds --checks values --out r.jsonl"));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    cr_expect_eq(results->results->len, 2);
    cr_expect_eq(result_at(results, 1)->threads, 1);
    cr_expect_eq(result_at(results, 1)->checks->len, 1);
}
