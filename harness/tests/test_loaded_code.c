/* A verdict belongs to the code that the workers loaded: in --resume, in gate --base and between
 * stored results. Python's side is in frameworks/test_python_imports.c. */
#include <unistd.h>

#include "tests/support.h"

/* naive, and then the function `finish` of libk.so. With LATE each call opens and closes that,
 * by dlmopen because AddressSanitizer's dlopen ignores the caller's run path. */
static const char plugin_source[] =
    "#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <rnnbench.h>\n"
    "void finish(float *y);\n"
    "static struct rb_impl naive, impl;\n"
    "static enum rb_status forward(void *c, const struct rb_call *call, struct rb_reason *why) {\n"
    "    enum rb_status status = naive.forward(c, call, why);\n"
    "#ifdef LATE\n"
    "    void *library = dlmopen(LM_ID_BASE, \"libk.so\", RTLD_NOW);\n"
    "    ((void (*)(float *))dlsym(library, \"finish\"))(rb_find(call, RB_Y, 0, 0));\n"
    "    dlclose(library);\n"
    "#else\n"
    "    finish(rb_find(call, RB_Y, 0, 0));\n"
    "#endif\n"
    "    return status;\n}\n"
    "const struct rb_impl *rnnbench_impl(void) {\n"
    "    void *entry = dlsym(dlopen(\"" RB_BUILD_DIR "/lib/rnnbench/naive.so\", RTLD_NOW),\n"
    "                        \"rnnbench_impl\");\n"
    "    impl = naive = *((const struct rb_impl *(*)(void))entry)();\n"
    "    impl.forward = forward;\n"
    "    return &impl;\n}\n";

static void enter_project(void) {
    enter_scratch();
    g_setenv("RNNBENCH_CACHE", rb_intern_taking(g_canonicalize_filename("cache", NULL)), TRUE);
    g_setenv("OUTSIDE", rb_intern_taking(g_canonicalize_filename("outside", NULL)), TRUE);
    expect_exit(0, shell("mkdir outside && git init -q -b main repo"));
    cr_assert(chdir("repo") == 0);
    /* A build gets its own folder for any path into the checkout that it is given openly. */
    expect_exit(0, shell("pwd >$OUTSIDE/checkout"));
    write_file("p.c", plugin_source);
    write_file("k.c", "void finish(float *y) {}\n");
    write_file(".gitignore", "*.so\n*.jsonl\n");
    expect_exit(0, shell("git add -A && git -c user.name=t -c user.email=t@example.invalid "
                         "-c commit.gpgsign=false commit -qm right"));
}

TestSuite(loaded_code, .init = enter_project, .fini = leave_scratch, .timeout = TEST_SECONDS);

#define LIBRARY "cc -g -shared -fPIC k.c -o libk.so"
#define PLUGIN "cc -g -shared -fPIC -I$SOURCE/harness/include p.c -o p.so -ldl"
#define LINKED PLUGIN " -L. -lk"
#define LATE PLUGIN " -DLATE"
#define SPOIL "echo 'void finish(float *y) { *y = 9; }' >k.c"
#define HARMLESS_EDIT "echo 'int edited = 1;' >>k.c"
#define FLAGS " --checks values mode=gru seq=2 hidden=4,5 "
#define RESUME "rnnbench check --impl ./p.so --out r.jsonl --resume" FLAGS
#define GATE "rnnbench gate --base main --plugin p.so --metrics memory --budget 0.01" FLAGS

static const char *const plugin_builds[] = {LINKED, LATE};

Test(loaded_code, resume_refuses_a_changed_library_and_takes_a_rebuilt_one) {
    g_setenv("LD_LIBRARY_PATH", ".", TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(plugin_builds); i++) {
        expect_exit(0, shell("git checkout -q k.c; rm -f r.jsonl; " LIBRARY "&& %s && " RESUME,
                             plugin_builds[i]));
        expect_exit(0, shell("sed -i '$d' r.jsonl && " LIBRARY "&& " RESUME "&& " RESUME));
        cr_expect_str_eq(statuses_in("r.jsonl", NULL), "4:pass 5:pass");
        const char *before = read_file("r.jsonl");
        expect_text(expect_exit(2, shell(SPOIL "&& " LIBRARY "&& " RESUME)).err, "libk.so");
        cr_expect_str_eq(read_file("r.jsonl"), before);
    }
}

Test(loaded_code, resume_refuses_a_library_that_is_now_found_elsewhere) {
    for (size_t i = 0; i < G_N_ELEMENTS(plugin_builds); i++) {
        expect_exit(0, shell("git checkout -q k.c; rm -f r.jsonl; " LIBRARY "&& %s && "
                             "cp libk.so $OUTSIDE && LD_LIBRARY_PATH=$OUTSIDE " RESUME,
                             plugin_builds[i]));
        expect_exit(0, shell("LD_LIBRARY_PATH=$PWD " RESUME));
        expect_exit(2, shell(SPOIL "&& " LIBRARY "&& LD_LIBRARY_PATH=$PWD " RESUME));
    }
}

Test(loaded_code, a_library_that_changes_during_a_run_leaves_no_verdict) {
    expect_exit(0, shell(HARMLESS_EDIT "&& " LIBRARY "&& mv libk.so next.so"));
    write_file("k.c", "#include <stdio.h>\n"
                      "void finish(float *y) { rename(\"next.so\", \"libk.so\"); }\n");
    const struct outcome run =
        expect_exit(4, shell(LIBRARY "&& " LINKED "&& LD_LIBRARY_PATH=. rnnbench run --impl ./p.so "
                                     "--budget 0.01 --out r.jsonl" FLAGS));
    expect_text(run.err, "libk.so has changed");
}

Test(loaded_code, each_side_gets_its_own_library_for_a_search_path_into_the_checkout) {
    expect_exit(0, shell(LIBRARY "&& " SPOIL));
    const char *const paths[] = {"$PWD", ".", "/nowhere:"};
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        expect_exit(1, shell("LD_LIBRARY_PATH=%s " GATE "--build '" LIBRARY "&& %s' --out r.jsonl "
                             "--overwrite",
                             paths[i], plugin_builds[i % 2]));
        cr_expect_str_eq(statuses_in("r.jsonl", "p-base"), "4:pass 5:pass");
        cr_expect_str_eq(statuses_in("r.jsonl", "p"), "4:fail 5:fail");
    }
}

Test(loaded_code, builds_that_come_out_alike_pass_and_resume) {
    const char *gate = "LD_LIBRARY_PATH=$PWD " GATE "--build '" LIBRARY "&& " LINKED
                       " -Wl,-rpath,$PWD' --out r.jsonl --resume";
    expect_exit(0, shell(LIBRARY "&& echo words >README && %s", gate));
    expect_exit(0, shell("rm -r $RNNBENCH_CACHE && sed -i '$d' r.jsonl && %s", gate));
    expect_exit(2, shell(HARMLESS_EDIT "&& %s", gate));
}

Test(loaded_code, a_side_that_cannot_have_its_own_library_gives_no_verdict) {
    static const struct {
        const char *before, *after, *cause;
    } ways[] = {
        {"", " -Wl,-rpath,$(cat $OUTSIDE/checkout)", "from your checkout"},
        {"", " -Wl,-rpath,$OUTSIDE", "outside/libk.so"},
        {"cp libk.so $OUTSIDE &&", " -Wl,-rpath,$OUTSIDE && rm libk.so", "build has written it"},
    };
    expect_exit(0, shell(LIBRARY "&& cp libk.so $OUTSIDE && " HARMLESS_EDIT));
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        for (size_t k = 0; k < G_N_ELEMENTS(plugin_builds); k++) {
            const struct outcome gate =
                expect_exit(4, shell(GATE "--allow-inconclusive --build '" LIBRARY "&& %s %s%s'",
                                     ways[i].before, plugin_builds[k], ways[i].after));
            expect_text(gate.err, ways[i].cause);
            expect_no_text(gate.out, "PASS");
        }
    }
}

Test(loaded_code, an_installed_library_gives_no_verdict_once_its_sources_differ) {
    expect_exit(0, shell(LIBRARY "&& mv libk.so $OUTSIDE && echo words >README"));
    const char *gate = "LD_LIBRARY_PATH=$OUTSIDE " GATE "--build '" LINKED " -L$OUTSIDE'";
    expect_exit(0, shell("%s", gate));
    expect_text(expect_exit(4, shell(SPOIL "&& %s", gate)).err, "differ in k.c");
}

Test(loaded_code, an_installed_library_of_another_version_gives_no_verdict) {
    expect_exit(
        0, shell(LIBRARY " -s -Wl,-soname,libk.so.1 && cp libk.so $OUTSIDE/libk.so.1 && " SPOIL));
    expect_text(expect_exit(4, shell("LD_LIBRARY_PATH=$OUTSIDE " GATE "--build '" LIBRARY
                                     "&& " PLUGIN " $OUTSIDE/libk.so.1'"))
                    .err,
                "in place of its own");
}

Test(loaded_code, each_side_reads_its_own_data_files_and_the_user_s_ignored_ones) {
    write_file("k.c",
               "#include <stdlib.h>\n#include <unistd.h>\n"
               "void finish(float *y) {\n"
               "    if (!access(\"spoil\", F_OK) || access(getenv(\"DATA\"), F_OK)) *y = 9;\n}\n");
    expect_exit(
        1, shell("git -c user.name=t -c user.email=t@example.invalid -c commit.gpgsign=false "
                 "commit -qam reads && touch spoil ignored.jsonl && DATA=ignored.jsonl "
                 "LD_LIBRARY_PATH=. " GATE "--build '" LIBRARY "&& " LINKED "' --out r.jsonl"));
    cr_expect_str_eq(statuses_in("r.jsonl", "p-base"), "4:pass 5:pass");
    cr_expect_str_eq(statuses_in("r.jsonl", "p"), "4:fail 5:fail");
}

Test(loaded_code, a_given_plugin_must_load_the_library_beside_it_unless_told_otherwise) {
    expect_exit(0, shell(LIBRARY "&& " LINKED "&& cp *.so $OUTSIDE"));
    const char *gate = "LD_LIBRARY_PATH=$OUTSIDE rnnbench gate a=$OUTSIDE/p.so b=./p.so "
                       "--metrics memory --budget 0.01" FLAGS;
    expect_exit(0, shell("%s", gate));
    expect_text(expect_exit(4, shell(SPOIL "&& " LIBRARY "&& %s", gate)).err,
                "in place of its own");
    expect_exit(1, shell("%s --env b:LD_LIBRARY_PATH=.", gate));
    expect_exit(0, shell("%s --env b:LD_LIBRARY_PATH=$OUTSIDE", gate));
}

#define SPOILT_BY_VARIABLE                                                                         \
    "#include <stdlib.h>\nvoid finish(float *y) { if (getenv(\"SPOIL\")) *y = 9; }\n"

Test(loaded_code, resume_refuses_a_plugin_that_no_longer_passes) {
    write_file("k.c", SPOILT_BY_VARIABLE);
    g_setenv("LD_LIBRARY_PATH", ".", TRUE);
    expect_exit(0, shell(LIBRARY "&& " LINKED "&& " RESUME));
    expect_text(expect_exit(2, shell("SPOIL=1 " RESUME)).err, "its result for");
}

Test(loaded_code, history_blames_no_commit_for_what_its_anchor_now_does_too) {
    write_file("k.c", SPOILT_BY_VARIABLE);
    const char *commit = "git -c user.name=t -c user.email=t@example.invalid -c "
                         "commit.gpgsign=false commit --allow-empty -qam next";
    const char *history =
        "LD_LIBRARY_PATH=. rnnbench history first..main --plugin p.so --metrics memory "
        "--out h.jsonl --build '" LIBRARY "&& " LINKED "'" FLAGS;
    expect_exit(0, shell("%s && git tag first && %s && %s", commit, commit, history));
    expect_text(shell("%s && SPOIL=1 %s", commit, history).err, "all are measured again");
}

Test(loaded_code, a_plugin_that_does_not_load_leaves_no_earlier_pass) {
    const char *check = "LD_LIBRARY_PATH=. rnnbench check --impl ./p.so --out r.jsonl --overwrite "
                        "--markdown r.md" FLAGS;
    expect_exit(0, shell(LIBRARY "&& " LINKED "&& %s", check));
    expect_exit(2, shell("%s hidden=nonsense", check));
    expect_text(read_file("r.md"), "PASS");
    expect_exit(2, shell("rm libk.so && %s", check));
    cr_expect_str_eq(shell("cat r.jsonl r.md").out, "");
}

Test(loaded_code, bisect_and_history_judge_no_code_but_a_commit_s_own) {
    expect_exit(0,
                shell(LIBRARY "&& " SPOIL "&& git -c user.name=t -c user.email=t@example.invalid "
                              "-c commit.gpgsign=false commit -qam wrong"));
    const char *const commands[] = {"bisect main~ main", "history main~..main"};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        const char *command = rb_intern_printf("rnnbench %s --plugin p.so --metrics memory" FLAGS
                                               "--build '" LIBRARY "&& " LINKED,
                                               commands[i]);
        expect_text(expect_exit(0, shell("LD_LIBRARY_PATH=$PWD %s'", command)).out, "wrong");
        expect_text(expect_exit(4, shell("%s -Wl,-rpath,$(cat $OUTSIDE/checkout)'", command)).err,
                    "from your checkout");
    }
}

#define CHECK "LD_LIBRARY_PATH=. rnnbench check --impl ./p.so" FLAGS
#define STORED_GATE "rnnbench gate --no-times "

Test(loaded_code, a_baseline_folder_does_not_count_the_candidate_s_run) {
    expect_exit(0, shell(LIBRARY "&& " LINKED "&& " CHECK "--out results/old.jsonl"));
    expect_text(expect_exit(4, shell(STORED_GATE "results results/old.jsonl")).err, "same runs");
    expect_exit(0, shell("LD_LIBRARY_PATH=. rnnbench check --impl ./p.so --checks values mode=gru "
                         "seq=2 hidden=4 --out results/new.jsonl"));
    /* Its own result would otherwise be the baseline's latest. */
    expect_exit(0, shell("sed -i '2s/\"status\":\"pass\"/\"status\":\"unsupported\"/' "
                         "results/new.jsonl && cp results/new.jsonl copy.jsonl"));
    expect_exit(3, shell(STORED_GATE "results results/new.jsonl mode=gru seq=2 hidden=4"));
    expect_exit(3, shell(STORED_GATE "results copy.jsonl mode=gru seq=2 hidden=4"));
}

#define RUN                                                                                        \
    "LD_LIBRARY_PATH=. rnnbench run --budget 0.01 --impl ./p.so --checks values mode=gru seq=2 "

Test(loaded_code, a_candidate_folder_borrows_nothing_from_an_older_build) {
    expect_exit(0,
                shell(LIBRARY "&& " LINKED "&& " RUN "hidden=4,5 --out base.jsonl && " RUN
                              "hidden=4,5 --out new/1.jsonl && " RUN "hidden=4 --out new/2.jsonl"));
    expect_text(expect_exit(0, shell(STORED_GATE "base.jsonl new")).out, "the same code");

    expect_exit(0, shell(HARMLESS_EDIT "&& " LIBRARY "&& " RUN "hidden=4 --out new/3.jsonl"));
    expect_text(expect_exit(3, shell(STORED_GATE "base.jsonl new")).out, "1 missing");
    expect_text(shell("rnnbench report new").out, "several builds of p");

    expect_exit(0, shell(RUN "hidden=4,5 --out new/4.jsonl && " STORED_GATE "base.jsonl new"));
    expect_exit(0, shell(RUN "hidden=4,5 --out new/5.jsonl && sed -i '$d' new/5.jsonl"));
    expect_text(expect_exit(3, shell(STORED_GATE "base.jsonl new")).out, "1 missing");
}

Test(loaded_code, an_empty_latest_file_is_a_run_that_was_cut_short) {
    expect_exit(0, shell(LIBRARY "&& " LINKED "&& " CHECK "--out base.jsonl && " CHECK
                                 "--out new/1.jsonl"));
    expect_text(expect_exit(4, shell("touch new/2.jsonl && " STORED_GATE "base.jsonl new")).err,
                "new/2.jsonl");
    expect_exit(0, shell("touch -d yesterday new/2.jsonl && " STORED_GATE "base.jsonl new"));
}

Test(loaded_code, shards_of_different_builds_are_no_sweep) {
    expect_exit(0, shell(LIBRARY "&& " LATE "&& " CHECK "--shard 1/2 --out s/1.jsonl && " CHECK
                                 "--shard 2/2 --out s/2.jsonl"));
    expect_text(shell("rnnbench report s").out, "PASS");
    expect_exit(0, shell(HARMLESS_EDIT "&& " LIBRARY "&& " CHECK
                                       "--shard 2/2 --out s/2.jsonl --overwrite"));
    const char *report = shell("rnnbench report s").out;
    expect_text(report, "INCOMPLETE");
    expect_text(report, "libk.so");
}

#define GIVEN "rnnbench check --impl ./p.so" FLAGS
#define OWN_RAND                                                                                   \
    "echo 'int rand(void) { return -1; } void finish(float *y) { if (rand() < 0) *y = 9; }' >k.c"

Test(loaded_code, a_function_that_the_c_library_shadows_gives_no_verdict) {
    const char *const builds[] = {PLUGIN " k.c", LIBRARY "&& " LINKED " -Wl,-rpath,$PWD"};
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        expect_text(expect_exit(4, shell(OWN_RAND "&& %s && " GIVEN, builds[i])).err,
                    "library's rand");
        expect_text(expect_exit(4, shell(GATE "--build '%s'", builds[i])).err, "-Bsymbolic");
    }
    expect_exit(1, shell(PLUGIN " k.c -Wl,-Bsymbolic && " GIVEN));
}

Test(loaded_code, weak_uncalled_and_stood_in_functions_may_have_the_c_library_s_names) {
    write_file("k.c", "__attribute__((weak)) int rand(void) { return 0; }\n"
                      "double tanh(double x) { return x; }\n"
                      "void free(void *block) {}\n"
                      "void finish(float *y) { void *volatile none = 0; rand(); free(none); }\n");
    expect_exit(0, shell(PLUGIN " k.c && " GIVEN));
}

Test(loaded_code, a_given_plugin_s_own_library_is_the_one_on_its_run_path) {
    const char *const run_paths[] = {"'$ORIGIN/lib'", "$PWD/lib"};
    expect_exit(0, shell("mkdir lib && " LIBRARY "&& cp libk.so $OUTSIDE && " SPOIL "&& " LIBRARY
                         "&& mv libk.so lib && cp $OUTSIDE/libk.so ."));
    for (size_t i = 0; i < G_N_ELEMENTS(run_paths); i++) {
        expect_exit(1, shell(LINKED " -Wl,--enable-new-dtags,-rpath,%s && " GIVEN, run_paths[i]));
        expect_text(expect_exit(4, shell("LD_LIBRARY_PATH=$OUTSIDE " GIVEN)).err, "lib/libk.so");
    }
}

Test(loaded_code, another_project_s_library_may_have_a_source_of_the_same_name) {
    expect_exit(0, shell("(cd $OUTSIDE && echo 'int other(void) { return 0; }' >k.c && " LIBRARY
                         ") && " HARMLESS_EDIT "&& " GATE "--build '" PLUGIN
                         " k.c -Wl,--no-as-needed $OUTSIDE/libk.so'"));
}

Test(loaded_code, a_plugin_that_does_not_load_is_its_folder_s_latest_run) {
    expect_exit(0, shell(LIBRARY "&& " LINKED "&& " CHECK "--out base.jsonl && " CHECK
                                 "--out new/1.jsonl"));
    expect_exit(2, shell("rm libk.so && " CHECK "--out new/2.jsonl"));
    expect_text(expect_exit(4, shell(STORED_GATE "base.jsonl new")).err, "new/2.jsonl");
    expect_exit(0, shell("rnnbench report new"));
    expect_exit(0, shell(LIBRARY "&& " CHECK "--out new/2.jsonl && " STORED_GATE "base.jsonl new"));
}

Test(loaded_code, a_live_gate_says_when_its_sides_are_copies) {
    const char *gate =
        "rnnbench gate ./old.so ./p.so --no-corners --metrics memory --budget 0.01" FLAGS;
    expect_exit(0, shell(PLUGIN " k.c && cp p.so old.so"));
    expect_text(expect_exit(0, shell("%s", gate)).out, "the same code");
    expect_no_text(expect_exit(0, shell("%s --env p:MODE=fast", gate)).out, "the same code");
    expect_no_text(expect_exit(0, shell(HARMLESS_EDIT "&& " PLUGIN " k.c && %s", gate)).out,
                   "the same code");
}
