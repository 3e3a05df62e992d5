/* Which modules a Python plugin gets, and that they are part of its identity. */
#include <unistd.h>

#include "tests/support.h"

#define RIGHT "def finish(y): y += 0\n"
#define WRONG "def finish(y): y += 1\n"

/* The example, and then `finish` of mylib. That is imported at the top, or in each call. */
static void write_plugin(const char *path, bool lazily) {
    write_file(path, rb_intern_printf("import example\n%s\n"
                                      "class Plugin(example.Plugin):\n"
                                      "    def forward(self, call):\n"
                                      "        import mylib\n"
                                      "        super().forward(call)\n"
                                      "        mylib.finish(call.y)\n",
                                      lazily ? "" : "import mylib"));
}

/* The package lies in src/, the plugins in bench/, and $SITE is the user's site-packages. */
static void enter_project(void) {
    enter_scratch();
    g_setenv("RNNBENCH_CACHE", rb_intern_taking(g_canonicalize_filename("cache", NULL)), TRUE);
    g_setenv("SITE", rb_intern_taking(g_canonicalize_filename("site-packages", NULL)), TRUE);
    g_setenv("PYTHONPATH", g_getenv("SITE"), TRUE);
    expect_exit(0, shell("git init -q -b main repo && mkdir -p $SITE repo/bench repo/src/mylib && "
                         "cp $SOURCE/impls/example/example.py repo/bench && echo "
                         "\"import site; site.addsitedir('$SITE')\" >$SITE/sitecustomize.py"));
    cr_assert(chdir("repo") == 0);
    write_file("src/mylib/__init__.py", RIGHT);
    write_plugin("bench/eager.py", false);
    write_plugin("bench/lazy.py", true);
    expect_exit(0, shell("git add -A && git -c user.name=t -c user.email=t@example.invalid "
                         "-c commit.gpgsign=false commit -qm right"));
}

TestSuite(python_imports, .init = enter_project, .fini = leave_scratch, .timeout = TEST_SECONDS);

#define FLAGS " --checks values --no-shrink mode=rnn_tanh hidden=5 seq=2 "
#define CHECK "rnnbench check" FLAGS "--impl "
#define GATE                                                                                       \
    "rnnbench gate --base main --metrics memory --memory-threshold 1MiB --budget 0.01" FLAGS

static const char *const plugins[] = {"bench/eager.py", "bench/lazy.py"};

Test(python_imports, a_neighbour_comes_before_an_installed_copy) {
    expect_exit(0, shell("cp -r src/mylib $SITE && cp -r src/mylib bench"));
    write_file("bench/mylib/__init__.py", WRONG);
    expect_exit(1, shell(CHECK "bench/eager.py"));
}

Test(python_imports, a_neighbour_hides_neither_the_standard_library_nor_a_plugin_its_namesake) {
    write_file("bench/colorsys.py", "raise ImportError\n");
    expect_exit(0, shell("cp -r src/mylib $SITE && (echo import colorsys; cat bench/eager.py) "
                         ">bench/mylib.py && " CHECK "bench/mylib.py"));
}

Test(python_imports, a_stale_pyc_is_not_run) {
    write_file("bench/mylib.py", RIGHT);
    expect_exit(0, shell("$RNNBENCH_PYTHON -m py_compile bench/mylib.py && mv bench/mylib.py old"));
    write_file("bench/mylib.py", WRONG);
    expect_exit(1, shell("touch -r old bench/mylib.py && " CHECK "bench/eager.py"));
}

Test(python_imports, resume_refuses_a_changed_or_newly_shadowed_module) {
    /* Here mylib is another project's. */
    expect_exit(0, shell("mv src .."));
    for (size_t i = 0; i < G_N_ELEMENTS(plugins); i++) {
        const char *resume =
            rb_intern_printf(CHECK "%s --out ../%zu.jsonl --resume", plugins[i], i);
        expect_exit(
            0, shell("rm -f bench/mylib.py; cp -r ../src/mylib $SITE && %s && %s", resume, resume));
        write_file("../site-packages/mylib/__init__.py", WRONG);
        expect_text(expect_exit(2, shell("%s", resume)).err, "mylib/__init__.py");
        write_file("bench/mylib.py", WRONG);
        expect_text(expect_exit(2, shell("cp -r ../src/mylib $SITE && %s", resume)).err,
                    "mylib.py");
    }
}

Test(python_imports, each_side_gets_its_own_package_from_an_editable_install) {
    write_file("../site-packages/finder.py",
               "import importlib.util, os, sys\n"
               "class Finder:\n"
               "    def find_spec(name, path=None, target=None):\n"
               "        if name == 'mylib':\n"
               "            return importlib.util.spec_from_file_location(\n"
               "                name, os.path.abspath('src/mylib/__init__.py'))\n"
               "sys.meta_path.append(Finder)\n");
    write_file("src/mylib/__init__.py", WRONG);
    const char *const installs[] = {"PYTHONPATH=src", "echo $PWD/src >$SITE/e.pth;",
                                    "echo import finder >$SITE/e.pth;"};
    for (size_t i = 0; i < G_N_ELEMENTS(installs) * 2; i++) {
        expect_exit(1, shell("%s " GATE "--plugin k=%s --out ../r.jsonl --overwrite",
                             installs[i / 2], plugins[i % 2]));
        cr_expect_str_eq(statuses_in("../r.jsonl", "k-base"), "5:pass");
        cr_expect_str_eq(statuses_in("../r.jsonl", "k"), "5:fail");
    }
}

Test(python_imports, an_installed_copy_gives_no_verdict_unless_it_is_the_revision_s_own) {
    expect_exit(
        0, shell("cp -r src/mylib $SITE && echo words >README && " GATE "--plugin %s", plugins[0]));
    write_file("src/mylib/__init__.py", WRONG);
    for (size_t i = 0; i < G_N_ELEMENTS(plugins); i++)
        expect_text(expect_exit(4, shell(GATE "--plugin %s", plugins[i])).err,
                    "site-packages/mylib/__init__.py in place of its own");
    expect_exit(4, shell(GATE "--build 'cat src/mylib/*.py' --plugin %s", plugins[0]));
}

Test(python_imports, an_ignored_module_gives_no_verdict_unless_it_is_in_an_environment) {
    write_file(".gitignore", "made\n");
    expect_exit(0, shell("mkdir made && echo >made/generated.py && "
                         "sed -i '1i import generated' bench/eager.py"));
    const char *gate = "PYTHONPATH=src:made " GATE "--plugin bench/eager.py";
    expect_text(expect_exit(4, shell("%s", gate)).err, "generated.py from your checkout");
    expect_exit(0, shell("touch made/pyvenv.cfg && %s", gate));
}

Test(python_imports, what_pip_compiled_from_the_checkout_gives_no_verdict) {
    expect_exit(0, shell("echo 'int k;' | cc -shared -x c - -o $SITE/_k.so && sed -i "
                         "\"1i import ctypes; ctypes.CDLL('$SITE/_k.so')\" bench/eager.py"));
    const char *gate = "PYTHONPATH=src " GATE "--plugin bench/eager.py";
    expect_exit(0, shell("%s", gate));
    expect_exit(0,
                shell("mkdir $SITE/k-1.dist-info && echo _k.so,, >$SITE/k-1.dist-info/RECORD && "
                      "echo '{\"url\": \"file://'$PWD'\"}' >$SITE/k-1.dist-info/direct_url.json"));
    expect_text(expect_exit(4, shell("%s", gate)).err, "_k.so in place of its own");
}

Test(python_imports, an_installed_copy_s_generated_module_is_trusted_until_a_template_may_differ) {
    write_file("src/mylib/__init__.py", "from . import built\n" RIGHT);
    expect_exit(0,
                shell("cp -r src/mylib $SITE && echo >$SITE/mylib/built.py && git -c user.name=t "
                      "-c user.email=t@example.invalid -c commit.gpgsign=false commit -qam two"));
    expect_exit(0, shell("echo words >README && " GATE "--plugin bench/eager.py"));
    expect_text(expect_exit(4, shell("echo >built.py.in && " GATE "--plugin bench/eager.py")).err,
                "built.py in place of its own built.py.in");
}

Test(python_imports, an_unrelated_installed_package_may_have_the_name_of_the_project_s) {
    expect_exit(0, shell("mkdir $SITE/mylib"));
    write_file("../site-packages/mylib/__init__.py", RIGHT);
    write_file("src/mylib/__init__.py", "def draw(figure): figure.show()\n");
    expect_exit(0,
                shell("git -c user.name=t -c user.email=t@example.invalid -c commit.gpgsign=false "
                      "commit -qam two && echo '# More.' >>src/mylib/__init__.py && " GATE
                      "--plugin bench/eager.py"));
}

Test(python_imports, what_pip_copied_from_any_folder_of_the_checkout_must_be_up_to_date) {
    expect_exit(0,
                shell("cp -r src/mylib $SITE && git mv src unusual && git -c user.name=t -c "
                      "user.email=t@example.invalid -c commit.gpgsign=false commit -qam two && "
                      "mkdir $SITE/k-1.dist-info && "
                      "echo mylib/__init__.py,, >$SITE/k-1.dist-info/RECORD && "
                      "echo '{\"url\": \"file://'$PWD'\"}' >$SITE/k-1.dist-info/direct_url.json"));
    expect_exit(0, shell(GATE "--plugin bench/eager.py"));
    write_file("unusual/mylib/__init__.py", WRONG);
    expect_text(expect_exit(4, shell(GATE "--plugin bench/eager.py")).err, "in place of its own");
}

Test(python_imports, an_installed_copy_cannot_stand_for_a_package_that_has_changed) {
    expect_exit(0,
                shell("cp -r src/mylib $SITE && mkdir -p build/lib && cp -r src/mylib build/lib"));
    expect_exit(0, shell(GATE "--plugin bench/eager.py"));
    write_file("src/mylib/optional.py", WRONG);
    expect_text(expect_exit(4, shell(GATE "--plugin bench/eager.py")).err, "in place of its own");
}

Test(python_imports, an_installed_copy_is_known_by_the_project_s_name) {
    expect_exit(
        0,
        shell("mkdir $SITE/mylib $SITE/my_kernels-1.dist-info && git mv src/mylib kernels && "
              "echo mylib/__init__.py,, >$SITE/my_kernels-1.dist-info/RECORD && git -c user.name=t "
              "-c user.email=t@example.invalid -c commit.gpgsign=false commit -qam two"));
    write_file("../site-packages/mylib/__init__.py",
               "an = older = text = unlike = today = 0\n" RIGHT);
    expect_exit(0, shell(GATE "--plugin bench/eager.py"));
    write_file("pyproject.toml", "[project]\nname = \"my-kernels\"\n");
    expect_text(expect_exit(4, shell(GATE "--plugin bench/eager.py")).err, "in place of its own");
}

Test(python_imports, a_given_plugin_must_import_its_own_project_s_package) {
    expect_exit(0, shell("cp -r . ../other"));
    write_file("src/mylib/__init__.py", WRONG);
    expect_text(expect_exit(4, shell("PYTHONPATH=../other/src " CHECK "bench/eager.py")).err,
                "in place of its own");
    expect_exit(0, shell(CHECK "bench/eager.py --env eager:PYTHONPATH=../other/src"));
}

Test(python_imports, resume_refuses_modules_that_have_changed_places) {
    const char *resume = CHECK "bench/eager.py --out ../r.jsonl --resume";
    write_file("bench/mylib.py", RIGHT);
    write_file("bench/other.py", "# Another.\n" RIGHT);
    expect_exit(0, shell("sed -i '1i import other' bench/eager.py && %s", resume));
    expect_exit(
        2, shell("(cd bench; mv mylib.py t; mv other.py mylib.py; mv t other.py) && %s", resume));
}

Test(python_imports, a_given_plugin_s_installed_package_must_match_in_all_its_code) {
    expect_exit(0, shell("cp -r src/mylib $SITE && " CHECK "bench/eager.py"));
    const char *const changes[] = {"echo >src/mylib/fast.py",
                                   "cp src/mylib/fast.py $SITE/mylib && echo old >$SITE/mylib/k.so "
                                   "&& echo new >src/mylib/k.so"};
    for (size_t i = 0; i < G_N_ELEMENTS(changes); i++)
        expect_text(expect_exit(4, shell("%s && " CHECK "bench/eager.py", changes[i])).err,
                    "in place of its own");
}

Test(python_imports, check_refuses_what_pip_copied_once_the_project_has_a_newer_version) {
    expect_exit(0, shell("cp -r src/mylib $SITE && mv src/mylib kernels && "
                         "mkdir $SITE/k-1.dist-info && touch kernels/__init__.py && "
                         "echo mylib/__init__.py,, >$SITE/k-1.dist-info/RECORD && "
                         "echo '{\"url\": \"file://'$PWD'\"}' >$SITE/k-1.dist-info/direct_url.json "
                         "&& " CHECK "bench/eager.py"));
    write_file("kernels/__init__.py", WRONG);
    expect_text(expect_exit(4, shell(CHECK "bench/eager.py")).err, "kernels/__init__.py");
}

Test(python_imports, check_refuses_what_pip_copied_from_a_vendored_package_that_has_changed) {
    expect_exit(0,
                shell("cp -r src/mylib $SITE && mkdir deps $SITE/k-1.dist-info && mv src deps && "
                      "cd deps/src && echo mylib/__init__.py,, >$SITE/k-1.dist-info/RECORD && "
                      "echo '{\"url\": \"file://'$PWD'\"}' >$SITE/k-1.dist-info/direct_url.json"));
    expect_exit(0, shell(CHECK "bench/eager.py"));
    write_file("deps/src/mylib/__init__.py", WRONG);
    expect_text(expect_exit(4, shell(CHECK "bench/eager.py")).err, "deps/src/mylib/__init__.py");
}

Test(python_imports, an_installed_package_s_data_must_match_but_not_its_version_stamp) {
    write_file("src/mylib/__init__.py", "from . import _version\n" RIGHT);
    expect_exit(
        0,
        shell("echo 1 | tee src/mylib/_version.py >src/mylib/k.cl && cp -r src/mylib $SITE && "
              "echo 2 | tee $SITE/mylib/_version.py >src/mylib/notes && " CHECK "bench/eager.py"));
    expect_text(expect_exit(4, shell("echo 2 >src/mylib/k.cl && " CHECK "bench/eager.py")).err,
                "src/mylib/k.cl");
}

Test(python_imports, a_build_imports_its_own_version_of_an_editable_package) {
    write_file("src/mylib/__init__.py", WRONG);
    expect_exit(1, shell("echo $PWD/src >$SITE/k.pth && " GATE "--plugin bench/eager.py "
                         "--build '$RNNBENCH_PYTHON -Bc \"import mylib\"'"));
}

#define COMMIT                                                                                     \
    "git add -A && git -c user.name=t -c user.email=t@example.invalid -c commit.gpgsign=false "    \
    "commit -qm next"
#define MAKE_LIBRARY "cc -shared -fPIC k.c -o src/mylib/libk.so"

/* The package does without its library if that is missing. */
static void add_optional_library(void) {
    write_file("k.c", "int error(void) { return 0; }\n");
    write_file(".gitignore", "*.so\n");
    write_file("src/mylib/__init__.py",
               "import ctypes\ntry: error = ctypes.CDLL(__path__[0] + '/libk.so').error()\n"
               "except OSError: error = 0\ndef finish(y): y += error\n");
    expect_exit(0, shell(COMMIT " && " MAKE_LIBRARY));
    g_setenv("PYTHONPATH", rb_intern_taking(g_canonicalize_filename("src", NULL)), TRUE);
}

Test(python_imports, a_side_may_not_lack_a_generated_module_that_the_checkout_s_package_has) {
    write_file(".gitignore", "tuned.py\nversion.py\nscratch.py\n");
    write_file("src/mylib/__init__.py", RIGHT "try: from .tuned import finish\n"
                                              "except ImportError: pass\n"
                                              "try: from .version import number\n"
                                              "except ImportError: pass\n");
    g_setenv("PYTHONPATH", rb_intern_taking(g_canonicalize_filename("src", NULL)), TRUE);
    expect_exit(0, shell(COMMIT " && touch src/mylib/version.py src/mylib/scratch.py && " GATE
                                "--plugin bench/eager.py"));
    write_file("src/mylib/tuned.py", WRONG);
    expect_text(expect_exit(4, shell(GATE "--plugin bench/eager.py")).err,
                "lacks src/mylib/tuned.py");
    const char *const imports[] = {"from . import (\n  tuned)",
                                   "import importlib; importlib.import_module('mylib.tuned')"};
    for (size_t i = 0; i < G_N_ELEMENTS(imports); i++) {
        write_file("src/mylib/__init__.py",
                   rb_intern_printf(RIGHT "try:\n  %s\nexcept ImportError: pass\n", imports[i]));
        expect_text(expect_exit(4, shell(GATE "--plugin bench/eager.py")).err,
                    "lacks src/mylib/tuned.py");
    }
    expect_exit(0, shell(GATE "--plugin bench/eager.py --build 'touch src/mylib/tuned.py'"));
}

Test(python_imports, a_side_may_not_lack_a_library_that_the_checkout_s_package_has) {
    add_optional_library();
    expect_text(expect_exit(4, shell("sed -i s/0/1/ k.c && " GATE "--plugin bench/eager.py")).err,
                "lacks src/mylib/libk.so");
    /* Neither another version of it matters, nor a target with the name of a module of Python's. */
    expect_exit(1, shell("cp src/mylib/libk.so src/mylib/libk.so.2 && "
                         "echo 'add_library(_ctypes k.c)' >CMakeLists.txt && " GATE
                         "--plugin bench/eager.py --build '" MAKE_LIBRARY "'"));
}

Test(python_imports, check_refuses_a_package_s_library_that_is_older_than_its_source) {
    add_optional_library();
    expect_exit(0, shell(CHECK "bench/eager.py"));
    expect_text(expect_exit(4, shell("touch -d '1 hour' k.c && " CHECK "bench/eager.py")).err,
                "older than its source");
}

Test(python_imports, a_package_s_copy_of_a_library_must_equal_the_latest_build) {
    const char *check = "cc -shared -fPIC k.c -o libk.so && touch -d '1 hour' k.c && "
                        "touch -d '2 hours' libk.so && " CHECK "bench/eager.py";
    add_optional_library();
    expect_exit(0, shell("%s", check));
    expect_text(expect_exit(4, shell("sed -i s/0/1/ k.c && %s", check)).err,
                "older than its source");
}

Test(python_imports, a_project_without_git_is_the_folder_that_the_command_is_given_in) {
    write_file("src/mylib/__init__.py", WRONG);
    expect_exit(4, shell("cp -r src/mylib $SITE && git checkout -q . && rm -rf .git && " CHECK
                         "bench/eager.py"));
}

Test(python_imports, numba_gets_a_cache_that_ends_with_the_command) {
    write_file("bench/mylib.py", "import os\nfolder = os.environ['NUMBA_CACHE_DIR']\n"
                                 "os.makedirs(folder, exist_ok=True)\n"
                                 "open('../folder', 'w').write(folder)\n" RIGHT);
    expect_exit(0, shell("NUMBA_CACHE_DIR=$SITE " CHECK "bench/eager.py && test -d $SITE && "
                         "test ! -e $(cat ../folder)"));
    expect_exit(0, shell(CHECK "bench/eager.py --env eager:NUMBA_CACHE_DIR=mine && test -d mine"));
}

Test(python_imports, an_installed_copy_may_hold_what_its_installer_has_built) {
    expect_exit(0, shell("cp -r src/mylib $SITE && touch $SITE/mylib/{_core.so,_version.py} "
                         "src/mylib/test_k.py && " CHECK "bench/eager.py"));
}

Test(python_imports, any_source_may_be_a_stripped_extension_s) {
    write_file("k.c", "#define INIT(name) void *PyInit_##name(void)\nINIT(_core) { return 0; }\n");
    write_file("bench/mylib.py", "import ctypes; ctypes.CDLL('./_core.so')\n" RIGHT);
    expect_exit(0, shell("cc -s -shared -fPIC k.c -o _core.so && " CHECK "bench/eager.py"));
    expect_text(expect_exit(4, shell("touch -d '1 hour' k.c && " CHECK "bench/eager.py")).err,
                "older than its source");
}

Test(python_imports, a_plugin_outside_any_project_is_held_to_the_working_directory_s) {
    expect_exit(0, shell("mkdir ../p && cp bench/*.py ../p && cp -r src/mylib $SITE"));
    write_file("src/mylib/__init__.py", WRONG);
    expect_exit(4, shell(CHECK "../p/eager.py"));
}

Test(python_imports, the_sides_may_share_generated_code_only_under_a_digest) {
    write_file("bench/mylib.py", "import os, runpy\nCODE = 'def finish(y): y += 0'\n"
                                 "path = os.environ['SITE'] + '/../' + os.environ['KEY'] + '.py'\n"
                                 "if not os.path.exists(path): open(path, 'w').write(CODE)\n"
                                 "finish = runpy.run_path(path)['finish']\n");
    expect_exit(0, shell(COMMIT " && echo '# More.' >>bench/mylib.py && "
                                "KEY=0123456789abcdef " GATE "--plugin bench/eager.py"));
    expect_text(expect_exit(4, shell("KEY=rnn " GATE "--plugin bench/eager.py")).err,
                "one of them has generated it");
}
