/* What each side of `gate --base` is built from, and what becomes of the builds. */
#include <signal.h>

#include "tests/repository_support.h"

REPOSITORY_SUITE(builds);

#define SLOW_DOWN "sed -i s/100/112/ "

static const char *trees(void) {
    return shell("find cache -name k.c | wc -l").out;
}

Test(builds, none_is_used_by_a_later_command) {
    commit("100");
    const char *build = "[ -z $DEBUG ] || " SLOW_DOWN "script.h; ";
    expect_exit(0, rnnbench_after("export DEBUG=1", build, "gate --base main"));
    cr_expect_str_eq(trees(), "0\n");
    const char *keeping = "export RNNBENCH_CACHE_BUILDS=1 DEBUG=1";
    expect_exit(0, rnnbench_after(keeping, build, "gate --base main"));
    expect_exit(3, rnnbench_after("export RNNBENCH_CACHE_BUILDS=1; " SLOW_DOWN "script.h", build,
                                  "gate --base main"));
    cr_expect_str_eq(trees(), "2\n");
}

Test(builds, ccache_works_across_them) {
    commit("100 112");
    const char *build = "ccache cc -g -c $PWD/k.c; ";
    expect_exit(3, rnnbench_after("export CCACHE_DIR=$LOG.d", build, "gate --base c1"));
    expect_exit(3, rnnbench_after("export CCACHE_DIR=$LOG.d CCACHE_STATSLOG=$LOG.stats", build,
                                  "gate --base c1"));
    cr_expect_str_eq(shell("grep -c cache_hit builds.stats").out, "2\n");
}

Test(builds, a_reproducer_names_a_file_that_stays) {
    commit("100 wrong");
    expect_text(expect_exit(1, rnnbench("gate --base c1")).out, "=./k.so ");
}

/* The lock is free once the last of the build's processes has gone. */
Test(builds, a_signal_ends_all_of_a_build_and_removes_it) {
    commit("100 112");
    static const int signals[] = {SIGTERM, SIGINT, SIGHUP, SIGKILL};
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        const char *build = rb_intern_printf(
            "exec 9>$LOG; flock 9; (trap \"\" TERM; kill -%d $PPID; sleep 60) & wait; ",
            signals[i]);
        expect_exit(128 + signals[i], rnnbench_after("", build, "gate --base c1"));
        expect_exit(0, shell("flock -w 20 builds true"));
        cr_expect_str_eq(trees(), "0\n");
    }
}

Test(builds, edits_that_git_was_told_to_overlook_count) {
    commit("100");
    static const char *const flags[] = {"assume-unchanged", "skip-worktree"};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++) {
        expect_exit(0, shell("git -C repo update-index --%s script.h", flags[i]));
        expect_no_text(expect_exit(0, rnnbench("gate --base main")).out, "the working tree");
        expect_text(
            expect_exit(3, rnnbench_after(SLOW_DOWN "script.h", "", "gate --base main")).out,
            "the working tree");
        expect_exit(0,
                    shell("cd repo; git update-index --no-%s script.h; git checkout .", flags[i]));
    }
}

Test(builds, the_copy_has_every_kind_of_change) {
    expect_exit(0,
                shell("cd repo; mkdir folder; touch folder/a file gone removed; ln -s file link"));
    commit("100");
    expect_exit(0,
                shell("cd repo; git checkout -qb other; echo a >README; git commit -qam a; "
                      "git checkout -q main; echo b >README; git commit -qam b; git merge other; "
                      "rm -r folder file gone link; git rm -q removed; mkdir file link; "
                      "echo 1 | tee folder file/b link/c staged; git add staged; echo 2 >staged; "
                      "chmod +x k.c; git init -q inner; echo 3 >inner/d"));
    const char *before = checkout();
    const char *build =
        "[ -e gone ] || { test -x k.c && diff -r -x .git . ${LOG%/*}/repo; } || exit; ";
    expect_exit(0, rnnbench_after("", build, "gate --base main"));
    cr_expect_str_eq(checkout(), before);
}

Test(builds, both_sides_of_a_sparse_checkout_get_all_files) {
    expect_exit(0, shell("mkdir repo/far; touch repo/far/file"));
    commit("100");
    expect_exit(3, rnnbench_after("git sparse-checkout set near; " SLOW_DOWN "script.h",
                                  "test -e far/file || exit; ", "gate --base main"));
}

Test(builds, a_configured_build_folder_stays_behind) {
    write_file("repo/CMakeLists.txt", "cmake_minimum_required(VERSION 3.10)\nproject(k NONE)\n");
    commit("100");
    const char *build = "cmake -S . -B build || exit; ";
    expect_no_text(expect_exit(0, rnnbench_after(build, build, "gate --base main")).out,
                   "the working tree");
    expect_exit(3, rnnbench_after(SLOW_DOWN "script.h", build, "gate --base main"));
}

/* Each build makes script.h from include/real.h. */
Test(builds, paths_into_the_checkout_lead_to_each_side_s_own_files) {
    commit("100");
    expect_exit(0, shell("cd repo; mkdir include; mv script.h include/real.h; ln -s repo ../link; "
                         "ln -s $PWD/include/real.h linked.h; echo made >.gitignore"));
    commit("-");
    expect_exit(0, shell(SLOW_DOWN "repo/include/real.h"));
    static const struct {
        const char *before, *build;
    } ways[] = {
        {"export FLAGS=\"-O1 -I$PWD/include\"",
         "echo \"#include <real.h>\" | cc $FLAGS -E -dM - | grep -w \"CALL\\|FAULT\" >script.h; "},
        {"cd ../link; export OWN=$PWD", "cp $OWN/include/real.h script.h; "},
        {"", "cp '$PWD'/include/real.h script.h; "},
        {"export HOME=${PWD%/*}", "cp ~/repo/include/real.h script.h; "},
        {"", "cp linked.h script.h; "},
        {"mkdir made; git show :include/real.h >made/real.h; export MADE=$PWD/made",
         "cp -r include made; cp $MADE/real.h script.h; "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
        expect_exit(3, rnnbench_after(ways[i].before, ways[i].build, "gate --base main"));
}

Test(builds, edits_that_git_cannot_see_count) {
    commit("100");
    expect_exit(3, rnnbench_after("git config filter.f.clean 'sed s/112/100/'; mkdir -p .git/info; "
                                  "echo 'script.h filter=f' >.git/info/attributes; " SLOW_DOWN
                                  "script.h",
                                  "", "gate --base main"));
}

Test(builds, a_committed_product_is_older_than_a_source_that_changed_later) {
    commit("100");
    write_file("repo/Makefile", "script.h: z.in\n\tcp $< $@\n");
    expect_exit(0, shell("cp repo/script.h repo/z.in"));
    commit("-");
    expect_exit(3, rnnbench_after("echo >>script.h; touch -d yesterday script.h; " SLOW_DOWN "z.in",
                                  "make; ", "gate --base c2"));
    expect_exit(0, shell("git -C repo checkout -q script.h"));
    commit("-");
    expect_exit(3, rnnbench_after("", "make; ", "gate --base c2"));
}

Test(builds, a_name_of_two_commits_is_refused) {
    commit("100 112");
    expect_text(expect_exit(2, rnnbench_after("git branch c1", "", "gate --base c1")).err,
                "refs/heads/c1");
    expect_exit(3, rnnbench("gate --base refs/tags/c1"));
}

Test(builds, a_failed_one_leaves_no_earlier_pass_but_a_mistyped_flag_does) {
    commit("100");
    const char *gate =
        "gate --base main --out ../r.jsonl --markdown ../r.md --junit ../r.xml --overwrite";
    expect_exit(0, rnnbench(gate));
    expect_exit(2, rnnbench(rb_intern_printf("%s --env nobody:A=1", gate)));
    expect_exit(0, shell("grep -q PASS r.md && rnnbench gate r.jsonl"));
    expect_exit(2, rnnbench_after("", "exit 1; ", gate));
    cr_expect_str_eq(shell("cat r.jsonl r.md r.xml").out, "");
}

/* The repository "library" has the script, first fast and then slow. c1 and c2 take these. */
static void commit_with_submodule(void) {
    expect_exit(0, shell("git init -q library && cd library && "
                         "printf '#define CALL \"100e-6\"\\n#define FAULT \"\"\\n' >script.h && "
                         "git add . && git commit -qm fast && cd ../repo && "
                         "git submodule -q add file://$OLDPWD library && "
                         "echo '#include \"library/script.h\"' >script.h"));
    commit("-");
    expect_exit(0, shell("cd library && " SLOW_DOWN "script.h && git commit -qam slow && "
                         "git -C ../repo/library pull -q"));
    commit("-");
}

Test(builds, an_edited_tree_may_update_its_submodules) {
    commit_with_submodule();
    const char *build = "git submodule update --init || exit; ";
    expect_exit(3, rnnbench_after("echo edit >README", build, "gate --base c1"));
    /* Moved but not staged, then edited, and then never initialised. */
    expect_exit(3, rnnbench_after("git checkout -qf c1", build, "gate --base c1"));
    expect_exit(3, rnnbench_after("git submodule -q update; " SLOW_DOWN "library/script.h", build,
                                  "gate --base c1"));
    expect_exit(3, rnnbench_after("git clone -qb main . ../fresh; cd ../fresh; echo edit >README",
                                  build, "gate --base c1"));
}

Test(builds, a_submodule_that_was_not_updated_is_refused) {
    commit_with_submodule();
    expect_text(
        expect_exit(2, rnnbench_after("git -C library checkout -q HEAD~", "", "gate --base c1"))
            .err,
        "git submodule update");
    expect_exit(0, rnnbench_after("git add library", "", "gate --base c1"));
}

Test(builds, a_shallow_submodule_gets_the_commit_of_the_base) {
    commit_with_submodule();
    expect_exit(0, shell("mv repo origin; git clone -q --recurse-submodules --shallow-submodules "
                         "file://$PWD/origin repo"));
    const char *before = checkout();
    expect_exit(3, rnnbench("gate --base c1"));
    cr_expect_str_eq(checkout(), before);
    expect_text(expect_exit(5, rnnbench_after("mv ../library ../away", "", "gate --base c1")).err,
                "the submodule library");
}

/* The remote answers only to a secret, which the clone keeps as actions/checkout does: in a file
 * that its settings include. Its transport is a stand-in for ssh. */
Test(builds, a_private_partial_clone_is_fetched_with_its_credentials) {
    commit("100 112");
    write_file("ssh", "[ \"$1\" = s3cret ] && for last; do :; done && exec sh -c \"$last\"\n");
    expect_exit(0, shell("mv repo origin; ssh=\"sh $PWD/ssh s3cret\"; "
                         "git -c core.sshCommand=\"$ssh\" -c ssh.variant=ssh clone -q "
                         "--filter=blob:none nowhere.invalid:$PWD/origin repo && "
                         "git config -f secrets core.sshCommand \"$ssh\" && "
                         "git config -f secrets ssh.variant ssh && cd repo && "
                         "git config includeIf.gitdir:$PWD/.git.path $OLDPWD/secrets && "
                         "git remote add other https://me:s3cret@nowhere.invalid/k.git"));
    const char *before = checkout();
    /* Should the setting not arrive, GIT_SSH keeps git from the real ssh. */
    const char *keeping = "export RNNBENCH_CACHE_BUILDS=1 GIT_SSH=false";
    expect_no_text(expect_exit(3, rnnbench_after(keeping, "env; ", "gate --base c1")).err,
                   "s3cret");
    cr_expect_str_eq(checkout(), before);
    cr_expect_str_eq(trees(), "2\n");
    expect_exit(1, shell("grep -r s3cret cache"));
}

/* Only the clone's own settings say where the remote really is. */
Test(builds, a_changed_large_file_is_fetched_as_the_clone_would) {
    expect_exit(0, shell("git lfs install --skip-repo && cd repo && git lfs track script.h"));
    commit("100 112");
    expect_exit(0, shell("mv repo origin; git clone -q file://$PWD/origin repo && cd repo && "
                         "git config url.file://$OLDPWD/origin.insteadOf file:///nowhere && "
                         "git remote set-url origin file:///nowhere"));
    expect_exit(3, rnnbench("gate --base c1"));
    /* As a checkout without LFS has it: a pointer. */
    expect_exit(3, rnnbench_after("rm script.h; GIT_LFS_SKIP_SMUDGE=1 git checkout script.h; "
                                  "echo edit >README",
                                  "", "gate --base c1"));
}
