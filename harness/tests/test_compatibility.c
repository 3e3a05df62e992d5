/* The released plugins and files, in frozen/, must keep working. */
#include "tests/support.h"

#define FROZEN RB_SOURCE_DIR "/harness/tests/frozen"
#define FILES FROZEN "/files"
#define CURRENT RB_SOURCE_DIR "/harness/include"

SCRATCH_SUITE(compatibility);

static void build_frozen(const char *plugin) {
    expect_exit(0, shell("cc -O1 -shared -fPIC -I'" FROZEN "' '" FROZEN "/plugins/%s.c' "
                         "-o old.so -lm",
                         plugin));
}

static uint64_t results_with(const char *status) {
    return g_ascii_strtoull(shell("grep -c '\"status\":\"%s\"' old.jsonl", status).out, NULL, 10);
}

Test(compatibility, the_released_example_passes) {
    build_frozen("example");
    expect_exit(0, shell("rnnbench check --impl ./old.so --out old.jsonl mode=rnn_tanh input=5 "
                         "hidden=7,16 seq=4 batch=1,3"));
    cr_expect_eq(results_with("pass"), 4);
}

Test(compatibility, the_released_naive_passes_and_replays_its_dumps) {
    build_frozen("naive");
    expect_exit(0, shell("rnnbench check --impl ./old.so --out old.jsonl mode=lstm,gru layers=2 "
                         "dir=bi hidden=7 proj=0,3 seq=4 batch=3 lengths=ragged pass=infer,train "
                         "'" FILES "'/dump-*.safetensors"));
    cr_expect_eq(results_with("pass"), 8);
}

Test(compatibility, a_released_plugin_is_sent_no_later_cell_or_layout) {
    build_frozen("naive");
    expect_exit(0,
                shell("rnnbench check --impl ./old.so --checks values --out old.jsonl "
                      "mode=gru,augru,augru_classic layout=tnc,ntc,padded hidden=3 seq=2 batch=2"));
    cr_expect_eq(results_with("pass"), 1);
    cr_expect_eq(results_with("unsupported"), 8);
}

Test(compatibility, seeds_give_the_released_data) {
    build_frozen("recorder");
    const char *const seeds[] = {"1", "7", "18446744073709551615"};
    for (size_t i = 0; i < G_N_ELEMENTS(seeds); i++)
        expect_exit(0, shell("RECORD=$PWD/sent rnnbench check --impl ./old.so --checks values "
                             "--seed %s '" FILES "/seeded.cases'",
                             seeds[i]));
    /* Checks may add calls of their own. */
    const struct outcome not_sent = shell("grep -vxFf sent '" FILES "/seeded.digests'");
    cr_expect_eq(not_sent.exit, 1, "%s%s", not_sent.out, not_sent.err);
}

Test(compatibility, released_case_files_and_dumps_keep_their_ids) {
    const char *const inputs[] = {"shapes.cases", "shapes.csv", "--benchdnn shapes.benchdnn",
                                  "dump-infer.safetensors", "dump-train.safetensors"};
    for (size_t i = 0; i < G_N_ELEMENTS(inputs); i++)
        expect_exit(0, shell("cd '" FILES "' && set -- %s && rnnbench cases $@ | diff - ${!#}.ids",
                             inputs[i]));
}

static bool starts_with_cells(const char *row, const char *cells) {
    const size_t length = strcspn(cells, "\r");
    return strncmp(row, cells, length) == 0 && strchr(",\r", row[length]) != NULL;
}

/* Columns may be added on the right, and the rows under the header may come in any order. */
static void expect_released_columns(const char *today, const char *released) {
    g_auto(GStrv) rows = g_strsplit(today, "\n", -1);
    g_auto(GStrv) released_rows = g_strsplit(released, "\n", -1);
    cr_assert_eq(g_strv_length(rows), g_strv_length(released_rows), "%s", today);
    cr_expect(starts_with_cells(rows[0], released_rows[0]), "%s", rows[0]);
    for (size_t i = 1; released_rows[i] != NULL; i++) {
        bool found = false;
        for (size_t k = 1; rows[k] != NULL; k++)
            found |= starts_with_cells(rows[k], released_rows[i]);
        cr_expect(found, "%s\nis not in\n%s", released_rows[i], today);
    }
}

Test(compatibility, released_results_give_the_released_csv_report) {
    const char *const verbs[] = {"check", "run", "gate"};
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        g_autofree char *report = g_strdup_printf(FILES "/%s.jsonl.csv", verbs[i]);
        const struct outcome today =
            expect_exit(0, shell("rnnbench report --format csv '" FILES "/%s.jsonl'", verbs[i]));
        cr_expect_str_empty(today.err);
        expect_released_columns(today.out, read_file(report));
    }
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
