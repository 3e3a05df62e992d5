/* The man page, the completion and the pkg-config file. install.sh tests installing them. */
#include "tests/support.h"

SCRATCH_SUITE(packaging);

static GStrv lines_of(struct outcome outcome) {
    g_autofree char *text = g_strchomp(g_strdup(expect_exit(0, outcome).out));
    cr_assert_str_not_empty(text);
    return g_strsplit(text, "\n", -1);
}

static GStrv commands(void) {
    return lines_of(shell("rnnbench --help | awk '/^  / { print $1 }'"));
}

static GStrv flags_of(const char *command) {
    return lines_of(shell("rnnbench %s --help | grep -oP '^  \\K--[a-z-]+'", command));
}

/* The offers for the last of the words, each between spaces. */
static const char *complete(const char *words) {
    return expect_exit(0, shell("source \"$BUILT/share/bash-completion/completions/rnnbench\"; "
                                "COMP_WORDS=(rnnbench %s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
                                "_rnnbench rnnbench; printf ' %%s ' \"${COMPREPLY[@]}\"",
                                words))
        .out;
}

static void expect_each(const char *text, const char *before, GStrv words, const char *after) {
    for (char **word = words; *word != NULL; word++) {
        g_autofree char *part = g_strconcat(before, *word, after, NULL);
        expect_text(text, part);
    }
}

Test(packaging, man_page_has_every_command_flag_key_check_and_exit_code) {
    const char *page = shell("sed 's/\\\\-/-/g' \"$BUILT/share/man/man1/rnnbench.1\"").out;
    g_auto(GStrv) names = commands();
    expect_each(page, "\n.B rnnbench ", names, " ");
    for (char **name = names; *name != NULL; name++) {
        g_auto(GStrv) flags = flags_of(*name);
        expect_each(page, "\n.B ", flags, "");
    }
    g_auto(GStrv) terms = g_strsplit("mode hidden memory_threshold values 0 1 2 3 4 5", " ", -1);
    expect_each(page, "\n.B ", terms, "\n");
    expect_text(page, "corners, ");
    expect_no_text(page, "@");
}

Test(packaging, completion_offers_every_command_and_flag) {
    g_auto(GStrv) names = commands();
    expect_each(complete("''"), " ", names, " ");
    for (char **name = names; *name != NULL; name++) {
        g_auto(GStrv) flags = flags_of(*name);
        g_autofree char *words = g_strconcat(*name, " --", NULL);
        expect_each(complete(words), " ", flags, " ");
    }
}

Test(packaging, completion_offers_what_fits_the_place) {
    write_file("my results.jsonl", "");
    const char *const expected[][2] = {
        {"run smo", " smoke "},
        {"run --force smo", " smoke "},
        {"check hid", " hidden= "},
        {"run mode = ls", " lstm "},
        {"run pass =", " infer  train "},
        {"run hidden =", "  "},
        {"gate nai", " naive "},
        {"gate old = na", " naive "},
        {"run --impl blas,na", " blas,naive "},
        {"check --checks val", " values "},
        {"check --skip-checks leaks,bou", " leaks,bounds "},
        {"gate --metrics time,se", " time,setup "},
        {"run --cache ''", " warm  cold "},
        {"run --threads ''", "  "},
        {"run --known my", " my results.jsonl "},
        {"check --bud", "  "},
        {"report --format ''", " table  html  md  csv  junit  gbench "},
        {"run --format = ju", " junit "},
        {"report my", " my results.jsonl "},
        {"run --out my", " my results.jsonl "},
        {"run --seed ''", "  "},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
        const char *offers = complete(expected[i][0]);
        cr_expect_str_eq(offers, expected[i][1], "%s: '%s'", expected[i][0], offers);
    }
}

Test(packaging, pkg_config_gives_the_version_and_the_header) {
    expect_exit(0, shell("export PKG_CONFIG_PATH=$BUILT/lib/pkgconfig; "
                         "pkg-config --exact-version=" RB_VERSION " rnnbench && "
                         "echo '#include <rnnbench.h>' | cc -E $(pkg-config --cflags rnnbench) -"));
}
