#include "tests/repository_support.h"

void enter_repository(void) {
    enter_scratch();
    g_setenv("RNNBENCH_CACHE", rb_intern_taking(g_canonicalize_filename("cache", NULL)), TRUE);
    g_unsetenv("RNNBENCH_CACHE_BUILDS");
    g_setenv("GIT_CONFIG_GLOBAL", rb_intern_taking(g_canonicalize_filename("config", NULL)), TRUE);
    write_file("config", "[user]\nname = t\nemail = t@example.invalid\n"
                         "[protocol \"file\"]\nallow = always\n[uploadpack]\nallowFilter = true\n");
    write_file("k.c",
               "#include <dlfcn.h>\n#include <stdlib.h>\n#include \"rnnbench.h\"\n"
               "#include \"script.h\"\n"
               "static struct rb_impl load(const char *variable) {\n"
               "    void *library = dlopen(getenv(variable), RTLD_NOW);\n"
               "    return *((struct rb_impl *(*)(void))dlsym(library, \"rnnbench_impl\"))();\n}\n"
               "const struct rb_impl *rnnbench_impl(void) {\n"
               "    static struct rb_impl impl;\n"
               "    setenv(\"CALL\", CALL, 1);\n    setenv(\"FAULT\", FAULT, 1);\n"
               "    impl = load(*FAULT ? \"FAULTY\" : \"INNER\");\n"
               "    impl.features = RB_FEATURE_LAYERS | (*CALL == 'u' ? RB_FEATURE_GRU_CLASSIC : "
               "RB_FEATURE_GRU);\n"
               "    return &impl;\n}\n");
    expect_exit(0, shell("git init -q -b main repo && mv k.c repo && "
                         "cp \"$SOURCE/harness/include/rnnbench.h\" repo"));
}

void commit(const char *words) {
    expect_exit(0, shell("cd repo; script() { printf '#define CALL \"%%se-6\"\\n"
                         "#define FAULT \"%%s\"\\n' \"$@\" >script.h; }; for word in %s; do "
                         "n=$(($(git tag | wc -l) + 1)); echo $n >README; case $word in -) ;; "
                         "broken) echo 'not C' >script.h ;; wrong) script 100 input_tail ;; "
                         "fault=*) script 100 ${word#*=} ;; *) script $word ;; esac; "
                         "git add -A && git commit -qm c$n && git tag c$n || exit; done",
                         words));
}

struct outcome rnnbench_after(const char *before, const char *before_build, const char *words) {
    return shell(SET_UP "%s\nrnnbench %s --build '%s" BUILD "'" FLAGS, before, words, before_build);
}

struct outcome rnnbench(const char *words) {
    return rnnbench_after("", "", words);
}

const char *checkout(void) {
    return shell("find repo -printf '%%p %%s %%T@\\n' | sort").out;
}
