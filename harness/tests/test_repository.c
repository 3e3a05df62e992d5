/* gate --base, bisect and history in a repository whose commits set the scripted clock. */
#include "tests/repository_support.h"

REPOSITORY_SUITE(repository);

Test(repository, the_gate_judges_the_working_tree_and_leaves_it_alone) {
    commit("100 - 112");
    expect_exit(0, shell("echo edit >>repo/README; echo new >repo/untracked"));
    const char *before = checkout();
    const struct outcome same = expect_exit(0, rnnbench("gate --base HEAD"));
    expect_text(same.out, "same code");
    const struct outcome slower = expect_exit(3, rnnbench("gate --base c2 --out ../r.jsonl"));
    expect_no_text(slower.out, "same code");
    expect_exit(0, rnnbench("compare --base c2"));
    cr_expect_str_eq(checkout(), before);

    const char *const formats[] = {"table", "md", "html", "csv", "junit"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        expect_exit(0, shell("rnnbench report r.jsonl --format %s >shown && for tag in c2 c3; do "
                             "grep -q $(git -C repo rev-parse --short $tag) shown || exit; done",
                             formats[i]));
}

Test(repository, an_interrupted_build_leaves_nothing_and_is_not_cached) {
    commit("100 112");
    const char *before = checkout();
    const char *gate = SET_UP "rnnbench gate --base c1 --build 'test -e $LOG || { touch $LOG k.so; "
                              "kill -INT $PPID; exit; }; " BUILD "'" FLAGS;
    expect_exit(130, shell("%s", gate));
    cr_expect_str_eq(checkout(), before);
    expect_exit(3, shell("%s", gate));
}

Test(repository, a_gate_takes_the_merge_base_and_compare_the_revision) {
    commit("112 100");
    expect_exit(0, shell("git -C repo checkout -qb docs c1"));
    expect_exit(3, rnnbench("gate --base main")); /* Behind, with no change of its own. */
    expect_exit(0, rnnbench_after("echo edit >README", "", "gate --base main"));
    commit("-");
    expect_text(expect_exit(0, rnnbench("gate --base main --out ../r.jsonl")).err, "merge base");
    expect_text(shell("rnnbench report r.jsonl").out, "\"c1\", the merge base with main");
    expect_text(expect_exit(3, rnnbench("gate --base main --exact-base")).out, "\"c2\"");
    expect_text(expect_exit(0, rnnbench("compare --base main")).out, "\"c2\"");
    /* A merge that throws away what main gained. */
    expect_exit(3, rnnbench_after("git merge -q --no-commit -s ours main", "", "gate --base main"));
}

Test(repository, a_failed_build_shows_its_log) {
    commit("broken 100");
    const char *said = expect_exit(2, rnnbench("gate --base c1")).err;
    expect_text(said, "script.h");
    expect_text(said, "cannot build");
    g_autofree char *log = g_strchomp(g_strdup(strrchr(said, ' ') + 1));
    expect_text(read_file(log), "script.h");
    expect_text(expect_exit(2, rnnbench("gate --base nowhere")).err, "nowhere");
    expect_exit(2, rnnbench("gate"));
}

Test(repository, a_fix_passes_only_if_allowed) {
    commit("wrong 100");
    expect_exit(1, rnnbench("gate --base c1 --out ../r.jsonl"));
    expect_text(expect_exit(0, rnnbench("gate --base c1 --allow-fixed")).out, "PASS: 1 fixed");
    expect_exit(0, shell("rnnbench gate r.jsonl --allow-fixed"));
    commit("wrong");
    expect_exit(1, rnnbench("gate --base c1 --allow-fixed"));
    expect_exit(1, rnnbench("gate --base c2 --allow-fixed"));
}

Test(repository, bisect_steps_over_a_broken_commit_to_the_slow_one) {
    commit("100 - - - broken 100 112 - - -");
    const char *before = checkout();
    const char *shown = expect_exit(0, rnnbench("bisect c1 main --out ../r.jsonl")).out;
    cr_expect(g_regex_match_simple("^FOUND: \\w+ \"c7\" .* slower", shown, 0, 0), "%s", shown);
    cr_expect_str_eq(checkout(), before);
    cr_expect_str_eq(shell("rnnbench report r.jsonl").out, shown);
}

Test(repository, bisect_finds_a_wrong_commit_and_names_a_suspect_that_did_not_build) {
    commit("100 - broken wrong - -");
    const char *shown = expect_exit(0, rnnbench("bisect c1 main")).out;
    expect_text(shown, "\"c4\" is the first commit that is wrong");
    expect_text(shown, "\"c3\" could not be measured");
}

Test(repository, bisect_says_when_the_loss_is_spread_or_absent) {
    commit("100 102 104 106 108");
    expect_text(expect_exit(0, rnnbench("bisect c1 main")).out, "SPREAD");
    expect_text(expect_exit(4, rnnbench("bisect c1 c2")).out, "NOT FOUND");
    expect_exit(2, rnnbench("bisect main c1"));
    commit("120 - 140");
    expect_text(expect_exit(0, rnnbench("bisect c5 main")).out, "SPREAD");
}

Test(repository, history_marks_its_change_points_and_goes_on_the_next_night) {
    commit("100 - broken 100 112 -");
    const char *shown = expect_exit(0, rnnbench("history c1..main --out ../h.jsonl")).out;
    expect_text(shown, "1 change point in 5 commits");
    expect_text(shown, "\"c5\": slower, time +12.0%");

    commit("- 90");
    const struct outcome later =
        expect_exit(0, rnnbench("history c1.. --out ../h.jsonl --plots ../pictures"));
    expect_text(later.err, "2 new commits");
    expect_text(later.out, "2 change points in 7 commits");
    expect_text(later.out, "\"c8\": faster");
    expect_text(read_file("pictures/commits.svg"), "c8");

    const char *stored = read_file("h.jsonl");
    expect_text(expect_exit(2, rnnbench("history c2.. --out ../h.jsonl")).err, "cannot extend");
    cr_expect_str_eq(read_file("h.jsonl"), stored);
    expect_exit(2, rnnbench("history c1"));
}

/* Runs the command in the builds of that commit, for as long as the file "outage" exists. */
static const char *during_outage(int number, const char *command) {
    write_file("outage", "");
    return rb_intern_printf("if [ $(cat README) = %d -a -e ${LOG%%/*}/outage ]; then %s; fi; ",
                            number, command);
}

Test(repository, a_fault_of_the_machine_is_never_a_commits) {
    commit("100 - 112 -");
    static const char *const faults[] = {
        "kill -KILL $$", "sh -c \"kill -KILL \\$\\$\" || exit 1", "cp k.c /dev/full || exit",
        "echo cc: fatal error: Killed signal terminated program cc1; exit 1"};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        const char *build = during_outage(3, faults[i]);
        expect_exit(5, rnnbench_after("", build, "bisect c1 main"));
        expect_exit(5, rnnbench_after("rm -f ../h", build, "history c1.. --out ../h"));
    }
    const char *build = during_outage(3, faults[G_N_ELEMENTS(faults) - 1]);
    const char *shown =
        expect_exit(0, rnnbench_after("rm ../outage", build, "history c1.. --out ../h")).out;
    expect_text(shown, "\"c3\": slower");
    expect_no_text(shown, "skipped");
}

Test(repository, a_silent_fault_is_told_from_a_broken_commit) {
    commit("100 - 112 -");
    const char *once = during_outage(3, "rm ${LOG%/*}/outage; exit 1");
    expect_text(expect_exit(0, rnnbench_after("", once, "history c1..")).out, "\"c3\": slower");
    const char *lasting = "[ $(wc -l <$LOG) -lt 2 ] || exit; ";
    expect_text(expect_exit(5, rnnbench_after(": >$LOG", lasting, "history c1..")).err,
                "no longer");

    const char *quoting = during_outage(2, "echo \"  3 | No space left on device\"; exit 1");
    expect_text(expect_exit(0, rnnbench_after("", quoting, "history c1..")).out, "1 skipped");
}

Test(repository, history_times_a_case_that_its_anchor_lacks) {
    commit("unclaimed 100 - 300 -");
    const char *shown = expect_exit(0, rnnbench("history c1.. --out ../h.jsonl")).out;
    expect_text(shown, "\"c4\": slower, time +200");
    expect_text(shown, "the baseline is the first commit that did");
    commit("100");
    expect_text(expect_exit(0, rnnbench("history c1.. --out ../h.jsonl")).out, "\"c6\": faster");
}

Test(repository, bisect_finds_where_a_new_case_went_wrong) {
    commit("unclaimed - - 100 wrong - -");
    expect_text(expect_exit(0, rnnbench("bisect c1 main")).out,
                "\"c5\" is the first commit that is wrong");
}

Test(repository, history_does_not_go_on_with_another_build) {
    commit("100 -");
    expect_exit(0, rnnbench("history c1.. --out ../h.jsonl"));
    commit("-");
    const char *stored = read_file("h.jsonl");
    expect_text(expect_exit(2, rnnbench_after("", "true; ", "history c1.. --out ../h.jsonl")).err,
                "--build");
    cr_expect_str_eq(read_file("h.jsonl"), stored);
}

/* With fixed dates, the commits have the ids that the file knows. */
Test(repository, history_measures_again_if_its_anchor_builds_otherwise) {
    commit("100 -");
    const char *build = "sed -i s/100/${CALL_US:-100}/ script.h; ";
    const char *history = "history c1..main --out ../h.jsonl";
    expect_exit(0, rnnbench_after("", build, history));
    commit("-");
    expect_text(expect_exit(0, rnnbench_after("", build, history)).err, "1 new commit to");
    expect_text(expect_exit(0, rnnbench_after("export CALL_US=200", build, history)).err,
                "2 commits to");
}

Test(repository, history_measures_again_if_only_its_last_commit_builds_otherwise) {
    commit("100 101");
    const char *build = "sed -i s/101/${CALL_US:-101}/ script.h; ";
    const char *history = "history c1..main --out ../h.jsonl";
    expect_exit(0, rnnbench_after("", build, history));
    expect_no_text(expect_exit(0, rnnbench_after("", build, history)).err, "measured again");
    const struct outcome again =
        expect_exit(0, rnnbench_after("export CALL_US=200", build, history));
    expect_text(again.err, "measured again");
    expect_text(again.out, "1 change point");
}

Test(repository, a_history_of_an_earlier_release_still_grows) {
    const struct outcome grown = expect_exit(
        0,
        shell("cp $SOURCE/harness/tests/frozen/ce488ab/growing-history.jsonl history.jsonl && git "
              "init -q old && cd old && "
              "export GIT_{AUTHOR,COMMITTER}_DATE=2020-01-01T00:00:00Z && "
              "for n in 1 2 3 4; do git commit -q --allow-empty -m c$n; done && git tag c1 @~3 && "
              "rnnbench history c1.. --build 'cp $BUILT/lib/rnnbench/naive.so k.so' --plugin k.so "
              "--metrics memory --out ../history.jsonl" ONE_CASE));
    expect_text(grown.err, "1 new commit");
    expect_text(grown.out, "in 3 commits");
}

Test(repository, bisect_finds_the_wrong_corner_that_made_the_gate_red) {
    commit("100 - - fault=third_layer_state - -");
    const char *flags = "--build '" BUILD "' --plugin k.so --metrics memory "
                        "--memory-threshold 1MiB --skip-checks options mode=gru hidden=8 seq=3";
    expect_exit(0, shell(SET_UP "rnnbench gate --base c1 --no-corners %s", flags));
    expect_exit(4, shell(SET_UP "rnnbench bisect c1 main --no-corners %s", flags));
    expect_text(expect_exit(0, shell(SET_UP "rnnbench bisect c1 main %s", flags)).out,
                "\"c4\" is the first commit that is wrong");
}

Test(repository, an_interrupted_bisection_is_stored_and_resumed) {
    commit("100 - - - - - 112 - -");
    const char *build = during_outage(7, "kill -INT $PPID; sleep 100");
    expect_exit(130, rnnbench_after("", build, "bisect c1 main --out ../r.jsonl"));
    const char *so_far = shell("rnnbench report r.jsonl").out;
    expect_text(so_far, "UNFINISHED");
    expect_text(so_far, "\"c5\"");

    const struct outcome resumed = expect_exit(
        0, rnnbench_after("rm ../outage", build, "bisect c1 main --out ../r.jsonl --resume"));
    expect_text(resumed.out, "\"c7\" is the first commit that is slower");
    expect_no_text(resumed.out, "UNFINISHED");
    expect_no_text(resumed.err, "\"c5\" (log");
    cr_expect_str_eq(shell("rnnbench report r.jsonl").out, resumed.out);
    expect_exit(2, rnnbench("bisect c1 main --out ../r.jsonl --resume"));
}
