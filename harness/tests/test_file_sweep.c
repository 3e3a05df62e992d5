#include "check/datasets.h"
#include "input/cases.h"
#include "tests/cases_support.h"

#define VECTORS "$SOURCE/harness/tests/vectors/"
#define GRU "mode=gru layers=2 dir=bi input=12 hidden=7 "
#define AUGRU "mode=augru layers=2 dir=rev input=5 hidden=7 "

static void copy_files(void) {
    enter_scratch();
    expect_exit(0, shell("cp " VECTORS "infer-gru-bi-l2-* g.safetensors && "
                         "cp " VECTORS "augru-rev-l2-* rows.safetensors"));
}

TestSuite(file_sweep, .init = copy_files, .fini = leave_scratch, .timeout = TEST_SECONDS);

Test(file_sweep, words_that_are_no_case_sweep_each_file) {
    expect_ids("g.safetensors seq=10,100 batch=1,16",
               GRU "seq=10 state=0\n" GRU "seq=10 batch=16 state=0\n" GRU "seq=100 state=0\n" GRU
                   "seq=100 batch=16 state=0\n");
    expect_ids("batch=2 g.safetensors rows.safetensors",
               GRU "seq=5 batch=2 state=0\n" AUGRU "seq=7 batch=2 lengths=ragged\n");
    expect_ids("rows.safetensors lengths=full,2:1",
               AUGRU "seq=7 batch=3\n" AUGRU "seq=7 batch=2 lengths=2:1\n");
    expect_text(shell("rnnbench cases smoke g.safetensors seq=2").err, "smoke: is not swept");
}

Test(file_sweep, a_whole_case_line_stays_a_case_of_its_own) {
    expect_ids("g.safetensors mode=lstm hidden=4 seq=2",
               GRU "seq=5 batch=3 state=0\nmode=lstm hidden=4 seq=2\n");
}

Test(file_sweep, what_cannot_be_swept_is_refused) {
    expect_refusal("g.safetensors hidden=8 seq=2", "g.safetensors: its weights decide hidden");
    expect_refusal("g.safetensors bias=0", "its weights decide bias");
    expect_refusal("g.safetensors req=inplace", "needs state=1");
    expect_refusal("g.safetensors seq=1..1000 batch=1..1000", "too many cases");
}

static rb_dataset *load(const char *word, uint64_t seed) {
    g_autoptr(GArray) cases =
        rb_cases_load((const char *[]){"g.safetensors", word, NULL}, NULL, NULL);
    const struct rb_case c = rb_case_data_alone(g_array_index(cases, struct rb_case, 0));
    return rb_dataset_load(&c, &(struct rb_recipe){.seed = seed}, NULL);
}

static bool have_same(enum rb_role role, const rb_dataset *a, const rb_dataset *b) {
    const size_t slot = rb_slot_find(a->slots, role, 0, 0);
    return memcmp(a->inputs[slot], b->inputs[slot], rb_dataset_count(a, slot) * sizeof(float)) == 0;
}

Test(file_sweep, the_file_and_the_id_decide_the_data) {
    g_autoptr(rb_dataset) own = load(NULL, 1), turned = load("layout=ntc", 1);
    g_autoptr(rb_dataset) longer = load("seq=9", 1), reseeded = load("seq=9", 2);
    cr_expect(have_same(RB_X, own, turned));
    cr_expect(have_same(RB_WEIGHT_HH, own, longer));
    cr_expect_eq(own->weights_digest, longer->weights_digest);
    cr_expect(have_same(RB_X, longer, reseeded));
}

Test(file_sweep, honest_kernels_pass_and_a_run_resumes) {
    const char *check = "rnnbench check --impl naive --checks values --out r.jsonl --resume "
                        "g.safetensors pass=infer,train lengths=full,varying";
    expect_exit(0, shell("%s seq=5,9", check));
    expect_exit(0, shell("%s seq=5,9", check));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    cr_assert_eq(results->results->len, 8);
    for (size_t i = 0; i < results->results->len; i++) {
        cr_expect_eq(result_at(results, i)->status, RB_PASS);
        cr_expect_eq(result_at(results, i)->file_digest, result_at(results, 0)->file_digest);
    }
    expect_text(expect_exit(2, shell("%s seq=5,8", check)).err, "cannot resume");
}

static const struct rb_error_record *first_error(const char *path) {
    static struct rb_error_record error;
    g_autoptr(rb_results) results = read_results(path);
    error = g_array_index(result_at(results, 0)->errors, struct rb_error_record, 0);
    return &error;
}

/* No kernel is right to within so small a tolerance. */
Test(file_sweep, the_reproducer_and_the_dump_show_the_same_failure) {
    const char *check = "rnnbench check --impl naive --checks values --tolerance 1e-12 --no-shrink";
    const char *lengths = shell("rnnbench cases rows.safetensors | grep -o 'lengths=.*'").out;
    expect_exit(1, shell("%s --dump d --out a.jsonl rows.safetensors seq=9 %s", check, lengths));
    const struct rb_error_record found = *first_error("a.jsonl");
    expect_text(found.reproduce, "rows.safetensors seq=9 lengths=");
    expect_exit(1, shell("%s --out b.jsonl", found.reproduce));
    cr_expect_str_eq(first_error("b.jsonl")->message, found.message);
    expect_exit(1, shell("%s --out c.jsonl %s", check, found.dump));
    cr_expect_str_eq(first_error("c.jsonl")->message, found.message);
}
