/* The released plugins and files, in frozen/, must keep working. */
#include "tests/support.h"

#define FROZEN RB_SOURCE_DIR "/harness/tests/frozen"
#define FILES FROZEN "/files"
#define SECOND FROZEN "/ce488ab"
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

Test(compatibility, the_second_releases_example_passes_and_its_files_keep_their_ids) {
    expect_exit(0,
                shell("cc -O1 -shared -fPIC -I'" SECOND "' '" SECOND "/example.c' -o old.so -lm && "
                      "rnnbench check --impl ./old.so mode=rnn_tanh hidden=7 seq=4 batch=3"));
    expect_exit(0,
                shell("cd '" SECOND "' && rnnbench cases shapes.cases | diff - shapes.cases.ids && "
                      "rnnbench cases dump.safetensors | diff - dump.safetensors.ids"));
    expect_exit(0,
                shell("rnnbench check --impl naive --checks values '" SECOND "/dump.safetensors'"));
}

Test(compatibility, samples_from_a_shared_cpu_still_gate) {
    expect_text(expect_exit(3, shell("rnnbench gate '" SECOND "/gate.jsonl'")).out, "time +");
    expect_exit(0, shell("rnnbench gate '" SECOND "/gate.jsonl' --threshold 70%%"));
}

Test(compatibility, a_released_run_is_a_baseline_for_todays) {
    expect_exit(0, shell("rnnbench run --impl naive mode=gru hidden=16 seq=4 --checks values "
                         "--budget 0.05 --out today.jsonl && rnnbench gate '" SECOND
                         "/run.jsonl' today.jsonl --no-times"));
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

Test(compatibility, a_released_plugin_is_sent_no_clip_or_other_activation) {
    build_frozen("naive");
    expect_exit(0, shell("rnnbench check --impl ./old.so --out old.jsonl mode=lstm hidden=3 seq=2 "
                         "activation=tanh,relu gate_activation=sigmoid,hard_sigmoid,hard_sigmoid_6 "
                         "clip=0,0.5 cell_clip=0,0.5"));
    cr_expect_eq(results_with("pass"), 1);
    cr_expect_eq(results_with("unsupported"), 23);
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
    const char *const files[] = {FILES "/check", FILES "/run",   FILES "/gate",    SECOND "/check",
                                 SECOND "/run",  SECOND "/gate", SECOND "/history"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *report = g_strdup_printf("%s.jsonl.csv", files[i]);
        const struct outcome today =
            expect_exit(0, shell("rnnbench report --format csv '%s.jsonl'", files[i]));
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
static void write_layout_printer(const char *path, const char *release) {
    g_autoptr(GRegex) comment = g_regex_new("/\\*.*?\\*/", G_REGEX_DOTALL, 0, NULL);
    g_autofree char *header = g_regex_replace_literal(
        comment, read_file(rb_intern_printf("%s/rnnbench.h", release)), -1, 0, "", 0, NULL);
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

static struct outcome compare_with_frozen(const char *release, const char *folder) {
    write_layout_printer("layout.c", release);
    expect_exit(0, shell("cc -I'%s' layout.c -o frozen && ./frozen >frozen.txt && "
                         "cc -I'%s' layout.c -o other",
                         release, folder));
    return shell("./other | diff frozen.txt -");
}

Test(compatibility, offsets_enums_and_feature_bits_are_as_released) {
    expect_exit(0, compare_with_frozen(SECOND, CURRENT));
    expect_exit(0, compare_with_frozen(FROZEN, CURRENT));
    const char *compared = read_file("frozen.txt");
    expect_text(compared, "RB_FEATURE_TRAIN = 131072\n");
    expect_text(compared, "RB_GRAD_WEIGHT_PEEPHOLE = 24\n");
    expect_text(compared, "offsetof(struct rb_problem, hidden) = ");
    expect_text(compared, "offsetof(struct rb_impl, close) = ");
}

Test(compatibility, a_moved_field_or_value_would_be_noticed) {
    expect_exit(0, shell("sed 's/input, hidden,/hidden, input,/; s/{ RB_FWD, RB_REV/{ RB_REV, "
                         "RB_FWD/' '" FROZEN "/rnnbench.h' >rnnbench.h"));
    const char *differences = expect_exit(1, compare_with_frozen(FROZEN, ".")).out;
    expect_text(differences, "offsetof(struct rb_problem, hidden)");
    expect_text(differences, "RB_REV = 0");
}
