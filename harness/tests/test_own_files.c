/* A revision that is built aside gets no verdict if its build or its workers take a version of one
 * of its files from elsewhere, and keeps its verdict if they take another project's. */
#include <unistd.h>

#include "tests/support.h"

/* naive, and then the function `finish`. */
static const char plugin_source[] =
    "#include <dlfcn.h>\n#include <rnnbench.h>\n"
    "void finish(float *y);\n"
    "static struct rb_impl naive, impl;\n"
    "static enum rb_status forward(void *c, const struct rb_call *call, struct rb_reason *why) {\n"
    "    enum rb_status status = naive.forward(c, call, why);\n"
    "    finish(rb_find(call, RB_Y, 0, 0));\n"
    "    return status;\n}\n"
    "const struct rb_impl *rnnbench_impl(void) {\n"
    "    void *entry = dlsym(dlopen(\"" RB_BUILD_DIR "/lib/rnnbench/naive.so\", RTLD_NOW),\n"
    "                        \"rnnbench_impl\");\n"
    "    impl = naive = *((const struct rb_impl *(*)(void))entry)();\n"
    "    impl.forward = forward;\n"
    "    return &impl;\n}\n";

#define COMMIT                                                                                     \
    "git add -A && git -c user.name=t -c user.email=t@example.invalid -c commit.gpgsign=false "    \
    "commit -qm next"

static void enter_project(void) {
    enter_scratch();
    g_setenv("RNNBENCH_CACHE", rb_intern_taking(g_canonicalize_filename("cache", NULL)), TRUE);
    g_setenv("OUTSIDE", rb_intern_taking(g_canonicalize_filename("outside", NULL)), TRUE);
    write_file("p.c", plugin_source);
    expect_exit(0, shell("mkdir outside && git init -q -b main repo && "
                         "cc -c -fPIC -I$SOURCE/harness/include p.c -o outside/plugin.o"));
    cr_assert(chdir("repo") == 0);
    write_file("k.c", "void finish(float *y) {}\n");
    write_file(".gitignore", "*.so\n*.jsonl\n");
    expect_exit(0, shell(COMMIT));
}

TestSuite(own_files, .init = enter_project, .fini = leave_scratch, .timeout = TEST_SECONDS);

#define LINK "cc -shared -fPIC $OUTSIDE/plugin.o -o p.so -ldl "
#define WRONG "echo 'void finish(float *y) { *y = 9; }' >"
#define FLAGS " --checks values mode=gru seq=2 hidden=4 "
#define COMPARING " --no-corners --metrics memory --budget 0.01" FLAGS

static struct outcome gate(const char *before, const char *build) {
    return shell("%s && rnnbench gate --base main --plugin p.so --build '%s'" COMPARING, before,
                 build);
}

static void expect_refusal(struct outcome outcome, const char *cause) {
    expect_text(expect_exit(4, outcome).err, cause);
}

Test(own_files, an_installed_header_may_stand_in_only_while_it_is_equal) {
    expect_exit(0, shell("mkdir include && mv k.c include/k.h && cp include/k.h $OUTSIDE && "
                         "echo '#include <k.h>' >k.c && " COMMIT));
    expect_exit(0, gate("echo words >README", "CPATH=$OUTSIDE " LINK "k.c"));
    expect_refusal(gate(WRONG "include/k.h", "CPATH=$OUTSIDE " LINK "k.c"),
                   "outside/k.h in place of its own include/k.h");
    expect_refusal(gate(COMMIT, "CPATH=$OUTSIDE " LINK "k.c"), "outside/k.h");
    expect_exit(1, gate("true", "CPATH=$OUTSIDE " LINK "-Iinclude k.c"));
}

Test(own_files, another_project_s_header_may_have_the_name_and_the_licence_of_a_changed_one) {
    write_file("util.h", "/* Free to use for any purpose. */\nint count_rows(int matrix);\n");
    write_file("../outside/util.h", "/* Free to use for any purpose. */\nint log_level(void);\n");
    expect_exit(0, gate("sed -i '1i #include <util.h>' k.c", LINK "-I$OUTSIDE k.c"));
}

Test(own_files, an_unused_copy_of_a_dependency_may_differ_from_the_installed_one) {
    expect_exit(0, gate("mkdir third_party && echo 'int dep(void);' >third_party/dep.h && "
                        "echo 'long dep(void);' >$OUTSIDE/dep.h && " COMMIT,
                        LINK "-include $OUTSIDE/dep.h k.c"));
}

Test(own_files, an_installed_archive_gives_no_verdict_once_its_sources_differ) {
    expect_exit(0, shell("cc -c -fPIC k.c -o ../k.o && ar rc $OUTSIDE/libk.a ../k.o"));
    expect_exit(0, gate("echo words >README", LINK "-L$OUTSIDE -lk"));
    expect_refusal(gate(WRONG "k.c", LINK "-L$OUTSIDE -lk"), "differ in k.c");
    expect_refusal(
        gate("true", "cc -c -fPIC k.c && ar rc libk.a k.o && " LINK "-L$OUTSIDE -L. -lk"),
        "in place of its own libk.a");
}

Test(own_files, an_object_that_only_the_first_build_compiles_gives_no_verdict) {
    const char *compile = "cc -c -fPIC k.c -o $OUTSIDE/k.o; " LINK "$OUTSIDE/k.o";
    expect_refusal(gate(WRONG "k.c", rb_joined("test -e $OUTSIDE/k.o ||", " ", compile)),
                   "differ in k.c");
    expect_exit(1, gate("true", compile));
}

Test(own_files, an_object_in_a_shared_folder_gives_no_verdict_once_the_makefile_differs) {
    write_file("Makefile", "$(OUTSIDE)/k.o: ; cc -c -fPIC -O1 k.c -o $@\n");
    const char *build = "make && " LINK "$OUTSIDE/k.o";
    expect_exit(0, gate(COMMIT " && echo words >README", build));
    expect_refusal(gate("sed -i s/O1/O0/ Makefile", build), "differ in Makefile");
}

Test(own_files, a_library_that_the_build_only_copies_gives_no_verdict_once_its_sources_differ) {
    const char *copy = "cp $OUTSIDE/ready.so p.so";
    expect_exit(0, gate(LINK "k.c && mv p.so $OUTSIDE/ready.so && echo words >README", copy));
    expect_refusal(gate(WRONG "k.c", copy), "differ in k.c");
}

Test(own_files, a_dependency_s_makefile_and_config_may_resemble_the_project_s) {
    expect_exit(0, gate("echo 'all: ; @true' >Makefile && echo '#define HAVE_A 1' >config.h && "
                        "echo 'all: ; @true 2' >$OUTSIDE/Makefile && " COMMIT " && "
                        "echo '#define HAVE_A 1 /* Too. */' >$OUTSIDE/config.h && "
                        "echo '# More.' >>Makefile",
                        "make -C $OUTSIDE && make && " LINK
                        "-include config.h -include $OUTSIDE/config.h k.c"));
}

Test(own_files, a_source_from_another_worktree_gives_no_verdict) {
    expect_refusal(gate("export SRC=$PWD && git worktree add -q -b next ../next && cd ../next "
                        "&& " WRONG "k.c",
                        LINK "$SRC/k.c"),
                   "repo/k.c in place of its own k.c");
}

Test(own_files, the_checkout_s_path_in_a_script_gives_no_verdict_once_the_file_differs) {
    expect_exit(0, gate("echo \"" LINK "$PWD/k.c\" >build.sh && " COMMIT, "sh build.sh"));
    expect_refusal(gate("echo 'int more;' >>k.c", "sh build.sh"), "k.c from your checkout");
}

Test(own_files, a_worker_that_reads_a_changed_file_of_the_checkout_gives_no_verdict) {
    write_file("k.c", rb_intern_printf("#include <stdio.h>\nvoid finish(float *y) { "
                                       "fclose(fopen(\"%s/tile\", \"r\")); }\n",
                                       rb_intern_taking(g_get_current_dir())));
    expect_exit(0, gate("echo 8 >tile && " COMMIT, LINK "k.c"));
    expect_refusal(gate("echo 9 >tile", LINK "k.c"), "tile from your checkout");
}

Test(own_files, a_stripped_library_is_known_by_its_functions) {
    const char *build = LINK "$OUTSIDE/cached.so";
    write_file("k.c", "__attribute__((visibility(\"default\"))) void finish(float *y) {}\n");
    expect_exit(0, shell(COMMIT));
    expect_exit(0, gate("cc -s -shared -fPIC k.c -o $OUTSIDE/cached.so && "
                        "echo 'int other(void) { return 0; }' >test_k.c",
                        build));
    expect_refusal(gate(WRONG "k.c", build), "differ in k.c");
}

Test(own_files, a_dependency_s_source_may_have_the_name_of_a_changed_test) {
    write_file("../outside/util.c", "int dep(void) { return 1; }\n");
    expect_exit(0, gate("cc -shared -fPIC $OUTSIDE/util.c -o $OUTSIDE/dep.so && mkdir tests && "
                        "echo 'int helper(void) { return 0; }' >tests/util.c",
                        LINK "k.c -Wl,--no-as-needed $OUTSIDE/dep.so"));
}

Test(own_files, a_build_may_make_a_dependency_in_an_outside_cache) {
    write_file("../outside/dep.c", "int dep(void) { return 1; }\n");
    expect_exit(0, gate("echo 'int dep(void); int use(void) { return dep(); }' >>k.c",
                        "test -e $OUTSIDE/dep.so || cc -shared -fPIC $OUTSIDE/dep.c -o "
                        "$OUTSIDE/dep.so; " LINK "k.c -Wl,--no-as-needed $OUTSIDE/dep.so"));
}

#define CCACHE "CCACHE_DIR=$OUTSIDE/ccache ccache cc -c -fPIC -Inew -Iold k.c && " LINK "k.o"

Test(own_files, ccache_sees_a_new_header_that_hides_another) {
    /* ccache's direct mode leaves out a header that is too new. */
    const char *build =
        "touch -d yesterday */*.h; export CCACHE_SLOPPINESS=include_file_ctime; " CCACHE;
    expect_exit(0, gate("mkdir old new && mv k.c old/k.h && touch new/other.h && "
                        "echo '#include <k.h>' >k.c && " COMMIT,
                        build));
    expect_exit(1, gate(WRONG "new/k.h", build));
}

Test(own_files, ccache_hides_no_file_that_the_assembler_includes) {
    /* In two parts, or rnnbench's own gate would take this file for one that includes. */
    write_file("k.c", "asm(\".inc"
                      "lude \\\"value.inc\\\"\");\nextern const int value;\n"
                      "void finish(float *y) { *y += value; }\n");
    write_file("value.inc",
               ".pushsection .rodata\n.globl value\n.balign 4\nvalue: .long 0\n.popsection\n");
    expect_exit(1, gate(COMMIT " && sed -i 's/long 0/long 9/' value.inc", CCACHE));
}

Test(own_files, both_sides_get_an_ignored_settings_file_that_the_build_names) {
    write_file("Makefile",
               "K = k.c\n-include $(wildcard config.mk)\nall: ; cc -c -fPIC $(K) -o k.o\n");
    const char *build = "test ! -e other.mk && make && " LINK "k.o";
    expect_exit(0, gate("cp k.c fast.c && echo '*.mk' >>.gitignore && " COMMIT " && "
                        "echo 'K = fast.c' | tee other.mk >config.mk",
                        build));
    expect_exit(1, gate(WRONG "fast.c", build));
}

Test(own_files, both_sides_get_an_ignored_header_that_a_source_names_unless_the_build_makes_it) {
    write_file("k.c", "#if __has_include(\"tuning.h\")\n#include \"tuning.h\"\n#else\n"
                      "#define ERROR 0\n#endif\nvoid finish(float *y) { *y += ERROR; }\n");
    expect_exit(1,
                gate("echo tuning.h >>.gitignore && " COMMIT " && echo '#define ERROR 9' >tuning.h",
                     LINK "k.c"));
    expect_exit(0, gate("mkdir made && touch made/other.h && " COMMIT,
                        "echo \"#define ERROR 0\" >made/tuning.h && " LINK "-Imade k.c"));
}

Test(own_files, an_ignored_source_gives_no_verdict_only_if_the_build_would_take_it) {
    write_file("k.c", "__attribute__((weak)) void finish(float *y) {}\n");
    write_file("Makefile", "all: ; cc -r -fPIC k.c $(wildcard gen/*.c) -o k.o\n");
    const char *build = "make && " LINK "k.o";
    expect_exit(
        0, gate("printf 'gen\\nold.c\\n' >>.gitignore && " COMMIT " && " WRONG "old.c", build));
    expect_refusal(gate("mkdir gen && " WRONG "gen/tuned.c", build), "reads gen/tuned.c");
    expect_refusal(gate("echo broken >gen/tuned.c", build), "reads gen/tuned.c");
    expect_exit(0, gate("true", rb_joined("mkdir gen && touch gen/tuned.c &&", " ", build)));
}

Test(own_files, the_sources_of_a_configured_build_folder_cost_no_further_build) {
    const struct outcome outcome =
        gate("echo out >>.gitignore && " COMMIT " && mkdir -p out/debug/probes && "
             "touch out/debug/CMakeCache.txt out/debug/probes/id.c",
             "echo >>$OUTSIDE/builds && " LINK "k.c");
    expect_exit(0, outcome);
    expect_exit(0, shell("test $(wc -l <$OUTSIDE/builds) = 2"));
}

Test(own_files, an_installed_library_of_the_project_gives_no_verdict_once_any_input_differs) {
    const char *build = LINK "$OUTSIDE/libk.so";
    expect_exit(0, gate("cc -shared -fPIC k.c -o $OUTSIDE/libk.so && git mv k.c k.c.in && "
                        "mkdir tests && touch flags.mk tests/run.sh && " COMMIT " && "
                        "echo words | tee README tests/run.sh tests/more.c >notes.log",
                        build));
    expect_refusal(gate("touch fast.c", build), "differ in fast.c");
    expect_refusal(gate("rm fast.c && echo F=-O3 >flags.mk", build), "differ in flags.mk");
    expect_refusal(gate(WRONG "k.c.in", build), "differ in k.c.in");
    /* The installed one is now older than both sides. */
    expect_refusal(gate("touch glue.c && " COMMIT " && echo 'int more;' >glue.c",
                        rb_joined(build, " ", "glue.c")),
                   "compiled from your k.c.in, and they differ in glue.c");
}

Test(own_files, a_committed_archive_or_a_fetched_copy_may_not_stand_in_for_a_changed_source) {
    const char *fetch = "git clone -q . fetched && " LINK "fetched/k.c";
    expect_exit(0, gate("cc -c -fPIC k.c -o ../k.o && ar rc libk.a ../k.o && " COMMIT
                        " && echo words >README",
                        LINK "libk.a"));
    expect_refusal(gate(WRONG "k.c", LINK "libk.a"), "libk.a in place of its own k.c");
    expect_refusal(gate("true", fetch), "fetched/k.c in place of its own k.c");
    expect_refusal(gate("true", "cc -c k.c && " LINK "libk.a"), "libk.a in place of its own k.c");
}

Test(own_files, a_committed_plugin_may_not_stand_in_for_one_that_fails_to_build) {
    expect_exit(0, gate(LINK "k.c && git add -f p.so && " COMMIT " && echo '/* More. */' >>k.c",
                        LINK "k.c | cat"));
    expect_refusal(gate("echo wrong >>k.c", LINK "k.c | cat"), "p.so in place of its own k.c");
}

Test(own_files, a_committed_amalgamation_may_not_stand_in_for_a_changed_source) {
    write_file("k.c", "int first_counter;\nint second_counter;\nvoid finish(float *y) {}\n");
    write_file("stub.c", "int first_counter;\n");
    expect_exit(0, gate("(echo '/* From k.c, not stub.c. */'; cat k.c) >all.c && " COMMIT
                        " && echo 'int more;' >>stub.c",
                        LINK "all.c"));
    expect_refusal(gate(WRONG "k.c", LINK "all.c"), "all.c in place of its own k.c");
}

Test(own_files, a_changed_twin_that_the_build_leaves_out_is_no_reason_to_refuse) {
    write_file("k.c", "int first_counter;\nint second_counter;\nvoid finish(float *y) {}\n");
    expect_exit(0, gate("mkdir arm && cp k.c k_v2.c && cp k.c arm && " COMMIT " && " WRONG
                        "k_v2.c && " WRONG "arm/k.c",
                        LINK "k.c"));
}

Test(own_files, an_installed_library_of_generated_sources_is_known_by_its_rule) {
    const char *build = LINK "$OUTSIDE/libk.so";
    expect_exit(
        0, gate("cc -s -shared -fPIC k.c -o $OUTSIDE/libk.so && git rm -q k.c && "
                "echo 'add_library(k SHARED IMPORTED)' >CMakeLists.txt && touch gen.py && " COMMIT
                " && echo '# New.' >gen.py",
                build));
    expect_refusal(gate("echo 'add_library(k SHARED made.c)' >CMakeLists.txt && " COMMIT
                        " && echo '# Newer.' >gen.py",
                        build),
                   "compiled from your CMakeLists.txt, and they differ in gen.py");
}

Test(own_files, a_pass_names_the_changed_sources_that_the_build_leaves_out) {
    expect_no_text(expect_exit(0, gate("echo 'int more;' | tee -a k.c >test_k.c", LINK "k.c")).out,
                   "leaves out");
    expect_text(expect_exit(0, gate(WRONG "neon.c && touch sve.c", LINK "k.c")).out,
                "a build that leaves out the changed neon.c and 1 more");
}

Test(own_files, an_untracked_file_that_the_base_s_build_makes_stays_behind) {
    expect_exit(1, gate("git mv k.c k.c.in && " COMMIT " && cp k.c.in k.c && " WRONG "k.c.in",
                        "test -e k.c || cp k.c.in k.c; " LINK "k.c"));
}

Test(own_files, a_changed_submodule_that_the_build_looks_for_must_be_initialised) {
    const char *point = "git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),kernels";
    write_file(".gitmodules", "[submodule \"kernels\"]\npath = kernels\nurl = ../none\n");
    write_file("Makefile", "all: ; cc -c -fPIC $(or $(wildcard kernels/k.c),k.c) -o k.o\n");
    const char *build = "make && " LINK "k.o";
    expect_exit(0,
                gate(rb_joined("mkdir kernels &&", " ", rb_joined(point, " && ", COMMIT)), build));
    expect_refusal(gate(point, build), "without the submodule kernels");
}

Test(own_files, an_installed_generator_that_the_build_does_not_make_is_known_by_its_source) {
    write_file("gen.c",
               "#include <stdio.h>\nint main(void) { puts(\"void finish(float *y) {}\"); }\n");
    expect_refusal(gate("git rm -q k.c && cc gen.c -o $OUTSIDE/tool && " COMMIT " && "
                        "sed -i 's/{}/{ *y = 9; }/' gen.c",
                        "$OUTSIDE/tool >k.c && " LINK "k.c"),
                   "compiled from your gen.c");
}

Test(own_files, an_installed_generator_may_not_stand_in_for_a_changed_one) {
    write_file("gen.c",
               "#include <stdio.h>\nint main(void) { puts(\"void finish(float *y) {}\"); }\n");
    expect_refusal(gate("git rm -q k.c && cc gen.c -o $OUTSIDE/gen && " COMMIT " && "
                        "sed -i 's/{}/{ *y = 9; }/' gen.c",
                        "cc gen.c -o gen && $OUTSIDE/gen >k.c && " LINK "k.c"),
                   "outside/gen as the other side does");
}

Test(own_files, an_untracked_precompiled_header_stays_behind) {
    expect_exit(1, gate("mv k.c k.h && echo '#include \"k.h\"' >k.c && " COMMIT
                        " && cc -fPIC k.h && " WRONG "k.h",
                        LINK "k.c"));
}

Test(own_files, what_the_builds_leave_outside_is_the_working_tree_s) {
    expect_exit(1, gate(WRONG "k.c", "cp k.c $OUTSIDE && " LINK "k.c"));
    expect_exit(0, shell("cmp k.c $OUTSIDE/k.c"));
}

Test(own_files, check_refuses_an_installed_library_once_the_project_has_a_newer_one) {
    const char *library = "cc -shared -fPIC k.c -o lib/libk.so";
    const char *check = "LD_LIBRARY_PATH=$OUTSIDE rnnbench check --impl ./p.so" FLAGS;
    expect_exit(0, shell("mkdir lib && %s && cc -O1 -shared -fPIC k.c -o $OUTSIDE/libk.so && " LINK
                         "-Llib -lk && %s",
                         library, check));
    expect_refusal(shell(WRONG "k.c && %s && %s", library, check), "repo/lib/libk.so");
    expect_exit(1, shell("%s --env p:LD_LIBRARY_PATH=lib", check));
}

Test(own_files, check_refuses_an_installed_library_that_is_older_than_what_its_sources_include) {
    const char *check = "LD_LIBRARY_PATH=$OUTSIDE rnnbench check --impl ./p.so" FLAGS;
    expect_exit(0, shell("mv k.c k.h && echo '#include \"k.h\"' >k.c && "
                         "cc -shared -fPIC k.c -o $OUTSIDE/libk.so && " LINK "-L$OUTSIDE -lk && "
                         "touch -d '1 hour' other.h other.c && %s",
                         check));
    expect_exit(0, shell("echo 'int own(void) { return 1; }' >other.c && touch -d '1 hour' other.c "
                         "&& echo 'int dep(void) { return 1; }' >../other.c && "
                         "cc -shared -fPIC ../other.c -o $OUTSIDE/libdep.so && " LINK
                         "-L$OUTSIDE -lk -Wl,--no-as-needed -ldep && %s",
                         check));
    expect_refusal(shell("touch -d '1 hour' k.h && %s", check), "older than its source");
    expect_exit(0, shell("%s --env p:LD_LIBRARY_PATH=$OUTSIDE", check));
}

Test(own_files, only_one_of_two_plugins_may_have_an_old_installed_library_on_its_run_path) {
    expect_exit(0, shell("cc -shared -fPIC k.c -o $OUTSIDE/libk.so && " LINK
                         "-L$OUTSIDE -lk -Wl,-rpath,$OUTSIDE && mv p.so old.so && " LINK "k.c && "
                         "touch -d '1 hour' k.c && rnnbench gate ./old.so ./p.so" COMPARING));
    expect_refusal(shell("rnnbench check --impl ./old.so" FLAGS), "older than its source");
}

Test(own_files, a_candidate_may_not_load_the_baseline_s_library_once_its_own_source_is_newer) {
    const char *both = "rnnbench gate old=./p.so new=../copy/p.so" COMPARING;
    expect_exit(0, shell("cc -shared -fPIC k.c -o libk.so && " LINK
                         "-L. -lk -Wl,-rpath,$PWD && cp -a . ../copy && %s",
                         both));
    expect_refusal(shell("touch -d '1 hour' ../copy/k.c && %s", both), "older than its source");
}

Test(own_files, a_downloaded_dependency_may_lie_in_the_checkout_but_an_old_build_may_not) {
    const char *build = LINK "k.c -Wl,--no-as-needed -L$DEPS -ldep -Wl,-rpath,$DEPS";
    expect_exit(0, shell("echo deps >>.gitignore && " COMMIT " && mkdir -p deps/lib && "
                         "echo 'int dep(void) { return 1; }' >../dep.c && "
                         "cc -shared -fPIC ../dep.c -o deps/lib/libdep.so && "
                         "cc -shared -fPIC k.c -o deps/lib/libk.so"));
    g_setenv("DEPS", rb_intern_taking(g_canonicalize_filename("deps/lib", NULL)), TRUE);
    expect_exit(1, gate(WRONG "k.c", build));
    expect_refusal(gate("true", LINK "$DEPS/libk.so"), "compiled from your k.c");
}

Test(own_files, a_tool_s_cache_in_the_checkout_is_no_part_of_the_working_tree) {
    expect_exit(0, gate("mkdir -p store/3 && touch store/3/stats && export CCACHE_DIR=$PWD/store",
                        "echo 1 >>$CCACHE_DIR/3/stats && cat $CCACHE_DIR/3/stats && " LINK "k.c"));
    expect_exit(1, gate("mkdir src && git mv k.c src && " COMMIT " && " WRONG "src/new.c && "
                        "export CCACHE_DIR=$PWD/src",
                        LINK "$(ls src/*.c | tail -1)"));
}

Test(own_files, resume_refuses_a_changed_data_file_but_not_one_that_the_plugin_writes) {
    write_file("k.c", "#include <stdio.h>\nvoid finish(float *y) { fclose(fopen(\"log\", \"w\")); "
                      "fclose(fopen(\"log\", \"r\")); fclose(fopen(\"tiles\", \"r\")); }\n"
                      "__attribute__((constructor)) void load(void) { fopen(\"log\", \"r\"); }\n");
    const char *resume = "rnnbench check --impl ./p.so --out r.jsonl --resume" FLAGS;
    expect_exit(0, shell(LINK "k.c && echo 8 | tee tiles log >other && %s", resume));
    expect_exit(0, shell("touch tiles && echo 9 | tee log >other && %s", resume));
    expect_text(expect_exit(2, shell("echo 9 >tiles && %s", resume)).err, "repo/tiles");
}

Test(own_files, a_harness_that_lies_in_the_project_is_no_part_of_the_plugin) {
    expect_exit(0, shell(LINK "k.c && mkdir tools && cp -r $BUILT/bin $BUILT/libexec tools && "
                              "tools/bin/rnnbench check --impl ./p.so --out r.jsonl" FLAGS));
    expect_text(read_file("r.jsonl"), "repo/p.so");
    expect_no_text(read_file("r.jsonl"), "tools/libexec");
}

Test(own_files, a_run_with_a_mistake_is_its_folder_s_latest) {
    const char *check = "rnnbench check" FLAGS "--impl";
    const char *stored = "rnnbench gate base.jsonl new --no-times";
    expect_exit(0, shell("%s naive --out base.jsonl && %s naive --out new/1.jsonl", check, check));
    expect_exit(2, shell("%s naive --out new/2.jsonl hiden=3", check));
    expect_refusal(shell("%s", stored), "new/2.jsonl");
    expect_exit(2, shell("rm new/2.jsonl && %s ./missing.so --out new/3.jsonl", check));
    expect_refusal(shell("%s", stored), "new/3.jsonl");
    expect_exit(0, shell("%s naive --out new/4.jsonl && %s", check, stored));
}

Test(own_files, a_baseline_that_was_saved_without_its_library_gives_no_verdict) {
    const char *library = "cc -shared -fPIC k.c -o libk.so";
    const char *command = "rnnbench gate ./old.so ./p.so" COMPARING;
    /* A copy that is fetched after the build is newer than the library. */
    expect_refusal(
        shell("%s && " LINK "-L. -lk -Wl,-rpath,$PWD && cp p.so old.so && %s", library, command),
        "rebuilt since");
    /* Two different plugins may share a library. */
    expect_exit(
        0, shell("echo 'int variant;' >v.c && " LINK "v.c -L. -lk -Wl,-rpath,$PWD && %s", command));
    expect_refusal(shell("echo 'int more;' >>k.c && %s && %s", library, command), "rebuilt since");
    expect_exit(0, shell("%s --env old:LD_LIBRARY_PATH=.", command));
}

Test(own_files, resume_refuses_a_changed_variable_only_if_the_code_names_it) {
    write_file("k.c", "#include <stdlib.h>\nchar *tile;\n"
                      "void finish(float *y) { tile = getenv(\"KERNEL_TILE\"); }\n");
    const char *resume = "rnnbench check --impl ./p.so --out r.jsonl --resume" FLAGS;
    expect_exit(0, shell(LINK "k.c && KERNEL_TILE=8 MY_TOKEN=1 %s", resume));
    expect_no_text(read_file("r.jsonl"), "MY_TOKEN");
    expect_exit(0, shell("KERNEL_TILE=8 UNRELATED_SETTING=1 TERM=other %s", resume));
    expect_text(expect_exit(2, shell("KERNEL_TILE=4 %s", resume)).err, "KERNEL_TILE");
    expect_text(expect_exit(2, shell("%s", resume)).err, "KERNEL_TILE");
}

Test(own_files, make_gate_refuses_a_base_that_is_both_a_tag_and_a_branch) {
    const char *script = "$SOURCE/harness/make/gate.sh false", *rest = "make '' out naive";
    expect_text(expect_exit(2, shell("git tag main && %s main %s", script, rest)).err, "ambiguous");
    /* This repository has no plugin to gate. */
    expect_exit(4, shell("%s refs/heads/main %s", script, rest));
}
