/* What --resume keeps, does again and refuses. test_run.c has the interruptions. */
#include "tests/support.h"

SCRATCH_SUITE(resume);

#define CASES " mode=gru seq=2 hidden=20..22 --out r.jsonl --resume "
#define CHECK "rnnbench check --impl" MOCK CASES
#define RUN "rnnbench run --checks values --budget 0.01 --impl" MOCK CASES
#define GATE "rnnbench gate --checks values --metrics memory --budget 0.01 naive" MOCK CASES

Test(resume, a_killed_worker_is_tried_again_and_only_the_retry_counts) {
    const char *const commands[] = {CHECK, RUN, GATE};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        write_file("script", "kill 21\n");
        expect_exit(1, shell("rm -f r.jsonl; %s", commands[i]));
        write_file("script", "");
        expect_exit(0, shell("%s", commands[i]));
        cr_expect_str_eq(
            shell("grep '\"type\":\"result\"' r.jsonl | grep -c 'hidden=2[02].*\"impl\":\"m\"'")
                .out,
            "2\n");
        cr_expect_str_eq(statuses_in("r.jsonl", "m"), "20:pass 21:pass 22:pass");
        expect_no_text(shell("rnnbench report r.jsonl --format junit").out, "<error");
    }
    expect_exit(0, shell("rnnbench gate r.jsonl"));
}

Test(resume, a_retry_on_another_machine_counts_too) {
    write_file("script", "kill 21\n");
    expect_exit(1, shell(CHECK "; code=$?; sed -i '1s/\"cpu\":\"/&x/' r.jsonl; exit $code"));
    write_file("script", "");
    expect_exit(0, shell(CHECK));
}

Test(resume, the_plugins_own_failures_stand) {
    write_file("script", "crash 20\nwrong 21\n");
    expect_exit(1, shell(CHECK));
    write_file("script", "");
    expect_exit(1, shell(CHECK));
    cr_expect_str_eq(statuses_in("r.jsonl", NULL), "20:crash 21:fail 22:pass");
}

Test(resume, a_failure_that_shows_while_another_result_is_redone_is_kept) {
    write_file("other", "kill 21\n");
    const char *command = CHECK "--impl n=$BUILT/tests/mock.so --env n:MOCK=other";
    expect_exit(1, shell("%s", command));
    write_file("other", "");
    write_file("script", "tire 21\n");
    expect_exit(1, shell("%s", command));
    cr_expect_str_eq(statuses_in("r.jsonl", "m"), "20:pass 21:fail 22:pass");
}

static void expect_refusals(const char *command, const char *const *changes) {
    const char *before = read_file("r.jsonl");
    for (; *changes != NULL; changes++)
        expect_exit(2, shell("%s %s", command, *changes));
    cr_expect_str_eq(read_file("r.jsonl"), before);
}

static const char *const changes_to_a_check[] = {
    "--checks all", "--checks values", "--skip-checks leaks", "--seed 2",    "--tolerance 0.1",
    "--exhaustive", "--timeout 99",    "--env m:A=1",         "--threads 2", "--impl naive",
    "batch=2",      "--random 1",      "--shard 1/2",         NULL};

Test(resume, a_setting_that_changes_what_results_mean_is_refused) {
    expect_exit(0, shell(CHECK));
    expect_refusals(CHECK, changes_to_a_check);
    expect_exit(0, shell(CHECK "--seed 01 --tolerance 5e-5 --jobs 1 --force --dump d --fail-fast"));

    expect_exit(0, shell("rm r.jsonl; " GATE));
    expect_refusals(GATE, (const char *[]){"--cache cold", "--instances 2", "--metrics time",
                                           "--threshold 9", "--memory-threshold 9", "threshold=9%",
                                           NULL});
    expect_exit(0, shell(GATE "--cache warm --instances 1 --budget 9 --allow-inconclusive"));
}

Test(resume, a_released_file_opens_but_is_refused_for_want_of_its_code) {
    expect_exit(0, shell(CHECK "&& sed -i -E '$d; s/,\"code\":[^]]*]//' r.jsonl"));
    const char *before = read_file("r.jsonl");
    expect_text(expect_exit(2, shell(CHECK)).err, "does not say what code");
    cr_expect_str_eq(read_file("r.jsonl"), before);
    expect_text(expect_exit(0, shell("rnnbench report r.jsonl")).out, "2 passed");
}

Test(resume, a_tensor_file_goes_by_its_content) {
    const char *check = "rnnbench check --impl naive --checks values --out r.jsonl --resume";
    write_file("script", "wrong 20\n");
    for (int seed = 1; seed <= 2; seed++)
        expect_exit(1, shell("rnnbench check --impl" MOCK "mode=gru seq=2 hidden=20 --dump . "
                             "--seed %d",
                             seed));
    expect_exit(0, shell("cp m-values-1.safetensors t.safetensors; %s t.safetensors", check));
    expect_exit(0, shell("%s m-values-1.safetensors", check));
    expect_exit(2, shell("cp m-values-2.safetensors t.safetensors; %s t.safetensors", check));
}
