/* Plugins that were built against the released header, frozen/rnnbench.h, must keep working. */
#include "tests/support.h"

#define FROZEN RB_SOURCE_DIR "/harness/tests/frozen"
#define CURRENT RB_SOURCE_DIR "/harness/include"

SCRATCH_SUITE(compatibility);

static void expect_passes_when_frozen(const char *name, const char *cases) {
    expect_exit(0, shell("cc -O2 -shared -fPIC -I'" FROZEN "' \"$SOURCE\"/impls/%s/*.c "
                         "-o old.so -lm",
                         name));
    expect_exit(0, shell("rnnbench check --impl ./old.so --out old.jsonl %s", cases));
    expect_text(read_file("old.jsonl"), "\"pass\"");
    expect_no_text(read_file("old.jsonl"), "\"unsupported\"");
}

Test(compatibility, example_built_against_the_frozen_header_passes) {
    expect_passes_when_frozen("example", "mode=rnn_tanh input=5 hidden=7,16 seq=4 batch=1,3");
}

Test(compatibility, naive_built_against_the_frozen_header_passes) {
    expect_passes_when_frozen("naive", "mode=lstm,gru layers=2 dir=bi hidden=7 proj=0,3 seq=4 "
                                       "batch=3 lengths=ragged pass=infer,train");
}

/* Moves to the next match; the first call starts the search. */
static bool next_match(const char *pattern, const char *text, GMatchInfo **match) {
    if (*match != NULL)
        return g_match_info_next(*match, NULL);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_DOTALL, 0, NULL);
    return g_regex_match(regex, text, 0, match);
}

static void show_constants(GString *program, const char *header) {
    g_autoptr(GMatchInfo) match = NULL;
    while (next_match("\\bRB_[A-Z0-9_]+", header, &match)) {
        g_autofree char *name = g_match_info_fetch(match, 0);
        g_string_append_printf(program, "SHOW(%s);\n", name);
    }
}

static void show_fields(GString *program, const char *type, const char *body) {
    g_autoptr(GMatchInfo) match = NULL;
    /* A hook with its parameters, or a plain field. */
    while (next_match("(?|\\(\\*(\\w+)\\)\\(.*?\\);|(\\w+)(?:\\[\\d+\\])?[,;])", body, &match)) {
        g_autofree char *field = g_match_info_fetch(match, 1);
        g_string_append_printf(program, "SHOW(offsetof(%s, %s)); SHOW(sizeof(((%s *)0)->%s));\n",
                               type, field, type, field);
    }
}

/* It prints every number that the frozen header defines. Structs may grow, so not their sizes. */
static void write_layout_printer(const char *path) {
    g_autoptr(GRegex) comment = g_regex_new("/\\*.*?\\*/", G_REGEX_DOTALL, 0, NULL);
    g_autofree char *header =
        g_regex_replace_literal(comment, read_file(FROZEN "/rnnbench.h"), -1, 0, "", 0, NULL);
    g_autoptr(GString) program =
        g_string_new("#include <rnnbench.h>\n"
                     "#define SHOW(x) printf(\"%s = %llu\\n\", #x, (unsigned long long)(x))\n"
                     "int main(void) {\n");
    show_constants(program, header);
    g_autoptr(GMatchInfo) match = NULL;
    while (next_match("(struct \\w+) \\{(.*?)\\};", header, &match)) {
        g_autofree char *type = g_match_info_fetch(match, 1);
        g_autofree char *body = g_match_info_fetch(match, 2);
        show_fields(program, type, body);
    }
    write_file(path, g_string_append(program, "}\n")->str);
}

static struct outcome compare_with_frozen(const char *folder) {
    write_layout_printer("layout.c");
    expect_exit(0, shell("cc -I'" FROZEN "' layout.c -o frozen && ./frozen >frozen.txt && "
                         "cc -I'%s' layout.c -o other",
                         folder));
    return shell("./other | diff frozen.txt -");
}

Test(compatibility, offsets_enums_and_feature_bits_are_as_released) {
    expect_exit(0, compare_with_frozen(CURRENT));
    const char *compared = read_file("frozen.txt");
    expect_text(compared, "RB_FEATURE_TRAIN = 131072\n");
    expect_text(compared, "RB_GRAD_WEIGHT_PEEPHOLE = 24\n");
    expect_text(compared, "offsetof(struct rb_problem, hidden) = ");
    expect_text(compared, "offsetof(struct rb_impl, close) = ");
}

Test(compatibility, a_moved_field_or_value_would_be_noticed) {
    expect_exit(0, shell("sed 's/input, hidden,/hidden, input,/; s/{ RB_FWD, RB_REV/{ RB_REV, "
                         "RB_FWD/' '" FROZEN "/rnnbench.h' >rnnbench.h"));
    const char *differences = expect_exit(1, compare_with_frozen(".")).out;
    expect_text(differences, "offsetof(struct rb_problem, hidden)");
    expect_text(differences, "RB_REV = 0");
}
