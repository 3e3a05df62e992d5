/* gate --base, bisect and history in a repository whose commits set the scripted clock. */
#include "tests/support.h"

static void enter_repository(void) {
    enter_scratch();
    g_setenv("RNNBENCH_CACHE", rb_intern_taking(g_canonicalize_filename("cache", NULL)), TRUE);
    write_file("k.c", "#include <dlfcn.h>\n#include <stdlib.h>\n#include \"script.h\"\n"
                      "void *rnnbench_impl(void) {\n"
                      "    setenv(\"CALL\", CALL, 1);\n"
                      "    void *(*inner)(void) = dlsym(dlopen(getenv(\"INNER\"), RTLD_NOW),\n"
                      "                                 \"rnnbench_impl\");\n"
                      "    setenv(\"FAULT\", FAULT, 1);\n"
                      "    return *FAULT ? ((void *(*)(void))dlsym(dlopen(getenv(\"FAULTY\"),\n"
                      "        RTLD_NOW), \"rnnbench_impl\"))() : inner();\n}\n");
    expect_exit(0, shell("git init -q -b main repo && mv k.c repo && cd repo && "
                         "git config user.name t && git config user.email t@example.invalid && "
                         "git config commit.gpgsign false"));
}

TestSuite(repository, .init = enter_repository, .fini = leave_scratch, .timeout = TEST_SECONDS);

/* One commit for each word: a call's microseconds, "broken", "wrong", or "-" for a README. The
 * Nth has the subject "cN" and the tag of that name. */
static void commit(const char *words) {
    expect_exit(0, shell("cd repo; for word in %s; do "
                         "n=$(($(git tag | wc -l) + 1)); echo $n >README; case $word in -) ;; "
                         "broken) echo 'not C' >script.h ;; "
                         "wrong) printf '#define CALL \"1e-4\"\\n#define FAULT \"input_tail\"\\n' "
                         ">script.h ;; "
                         "*) printf '#define CALL \"%%se-6\"\\n#define FAULT \"\"\\n' $word "
                         ">script.h ;; esac; "
                         "git add -A && git commit -qm c$n && git tag c$n || exit; done",
                         words));
}

#define BUILD "echo >>$LOG; cc -shared -fPIC k.c -o k.so -ldl"
#define FLAGS                                                                                      \
    " --plugin k.so --checks values mode=gru input=5 hidden=4 seq=2 $(for side in k k-base; do "   \
    "echo --env $side:LD_PRELOAD=$INNER --env $side:ASAN_OPTIONS=verify_asan_link_order=0; done)"
#define SET_UP                                                                                     \
    "export LOG=$PWD/builds INNER=$BUILT/tests/scripted.so FAULTY=$BUILT/tests/faulty.so; cd "     \
    "repo;"

static struct outcome rnnbench(const char *words) {
    return shell(SET_UP "rnnbench %s --build '" BUILD "'" FLAGS, words);
}

static const char *checkout(void) {
    return shell("find repo -printf '%%p %%s %%T@\\n' | sort").out;
}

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
    /* The working tree, HEAD and c2. */
    cr_expect_str_eq(shell("wc -l <builds").out, "3\n");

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

Test(repository, a_failed_build_shows_its_log) {
    commit("broken 100");
    const char *said = expect_exit(2, rnnbench("gate --base c1")).err;
    expect_text(said, "script.h");
    expect_text(said, "cannot build");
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
