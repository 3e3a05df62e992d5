#include "base/error.h"
#include "input/cases.h"
#include "input/tensor_file.h"
#include "tests/cases_support.h"

SCRATCH_SUITE(tensor_file);

#define VECTORS RB_SOURCE_DIR "/harness/tests/vectors/"
#define FILE_NAME "t.safetensors"

static const float floats[16] = {0.5F, -1, 2, 3};
static const double doubles[16] = {0.1, 0.2};
static const int32_t row_lengths[2] = {3, 0};

/* Writes an LSTM of one unit, with its required tensors and one more. */
static void write_lstm(const char *more_keys, const char *name, struct rb_array array) {
    struct rb_named_array arrays[] = {
        {"x", {RB_STORED_F32, 3, {3, 2, 1}, floats}},
        {"weight_ih_l0", {RB_STORED_F32, 2, {4, 1, 1}, floats}},
        {"weight_hh_l0", {RB_STORED_F32, 2, {4, 1, 1}, floats}},
        {"", array},
    };
    g_strlcpy(arrays[3].name, name, sizeof arrays[3].name);
    g_autofree char *line = g_strconcat("mode=lstm hidden=1 seq=3 batch=2 ", more_keys, NULL);
    cr_assert(rb_safetensors_write(FILE_NAME, (const char *[]){"case", line, NULL}, arrays,
                                   G_N_ELEMENTS(arrays), NULL));
}

static const struct rb_array state = {RB_STORED_F32, 3, {1, 2, 1}, floats};

static const struct rb_slot *slot_of(const GArray *slots, enum rb_role role) {
    return rb_slot_at(slots, rb_slot_find(slots, role, 0, 0));
}

Test(tensor_file, the_tensors_present_decide_bias_state_and_lengths) {
    write_lstm("", "lengths", (struct rb_array){RB_STORED_I32, 1, {2, 1, 1}, row_lengths});
    expect_ids(FILE_NAME, "mode=lstm hidden=1 seq=3 batch=2 bias=0 state=0 lengths=3:0\n");
    write_lstm("state=0 final=0 lengths=varying", "h0", state);
    expect_ids(FILE_NAME, "mode=lstm hidden=1 seq=3 batch=2 bias=0 final=0\n");
    expect_ids(VECTORS "peephole-*",
               "mode=lstm layers=2 dir=bi input=8 hidden=3 peephole=1 seq=4 batch=4\n");
    expect_ids(VECTORS "*.safetensors | wc -l", "21\n");
}

Test(tensor_file, lengths_may_be_64_bits_wide) {
    const int64_t wide[] = {2, 3};
    write_lstm("", "lengths", (struct rb_array){RB_STORED_I64, 1, {2, 1, 1}, wide});
    expect_ids(FILE_NAME, "mode=lstm hidden=1 seq=3 batch=2 bias=0 state=0 lengths=2:3\n");
    expect_exit(0, shell("rnnbench check --impl naive --checks values " FILE_NAME));
}

Test(tensor_file, augru_needs_its_attention) {
    const struct rb_named_array arrays[] = {
        {"x", {RB_STORED_F32, 3, {3, 2, 1}, floats}},
        {"weight_ih_l0", {RB_STORED_F32, 2, {3, 1, 1}, floats}},
        {"weight_hh_l0", {RB_STORED_F32, 2, {3, 1, 1}, floats}},
        {"attention", {RB_STORED_F32, 3, {3, 2, 1}, floats}},
    };
    const char *const metadata[] = {"case", "mode=augru hidden=1 seq=3 batch=2 layout=ntc", NULL};
    cr_assert(rb_safetensors_write(FILE_NAME, metadata, arrays, 4, NULL));
    expect_ids(FILE_NAME, "mode=augru hidden=1 seq=3 batch=2 bias=0 state=0 layout=ntc\n");
    cr_assert(rb_safetensors_write(FILE_NAME, metadata, arrays, 3, NULL));
    expect_refusal(FILE_NAME, "'attention'");
}

Test(tensor_file, the_content_tells_files_of_one_id_apart) {
    write_lstm("", "h0", state);
    expect_exit(0, shell("mkdir a b; cp " FILE_NAME " a; cp " FILE_NAME " copy.safetensors"));
    write_lstm("", "c0", state);
    expect_exit(0, shell("cp " FILE_NAME " b"));
    const char *const files[] = {"a/" FILE_NAME, "b/" FILE_NAME, "copy.safetensors", NULL};
    g_autoptr(GArray) cases = rb_cases_load(files, NULL, NULL);
    cr_assert(cases != NULL && cases->len == 2);
    for (size_t i = 0; i < cases->len; i++)
        cr_expect_str_eq(g_array_index(cases, struct rb_case, i).file_digest,
                         shell("sha256sum %s | head -c 64", files[i]).out);
}

Test(tensor_file, a_file_that_changes_after_loading_is_refused) {
    write_lstm("", "h0", state);
    g_autoptr(GArray) cases = rb_cases_load((const char *[]){FILE_NAME, NULL}, NULL, NULL);
    const struct rb_case *c = &g_array_index(cases, struct rb_case, 0);
    g_autoptr(rb_tensor_file) unchanged = rb_tensor_file_reopen(c, NULL);
    cr_expect_not_null(unchanged);
    write_lstm("", "c0", state);
    cr_expect_null(rb_tensor_file_reopen(c, NULL));
}

Test(tensor_file, resume_refuses_a_changed_file) {
    const char *check = "rnnbench check --impl naive --checks values --out r.jsonl " FILE_NAME;
    write_lstm("", "h0", state);
    expect_exit(0, shell("%s && %s --resume", check, check));
    write_lstm("", "c0", state);
    expect_exit(2, shell("%s --resume", check));
}

Test(tensor_file, a_missing_state_is_zeros_and_other_tensors_are_optional) {
    write_lstm("pass=train", "h0", state);
    g_autoptr(rb_tensor_file) file = rb_tensor_file_open(FILE_NAME, NULL);
    cr_assert_not_null(file);
    const struct rb_case c = rb_tensor_file_case(file);
    g_autoptr(GArray) slots = rb_slots(&c.problem);
    g_autofree float *h0 = rb_tensor_file_input(file, slot_of(slots, RB_H0));
    g_autofree float *c0 = rb_tensor_file_input(file, slot_of(slots, RB_C0));
    cr_expect(h0[0] == 0.5F && h0[1] == -1 && c0[0] == 0 && c0[1] == 0);
    cr_expect_null(rb_tensor_file_input(file, slot_of(slots, RB_DY)));
    cr_expect_null(rb_tensor_file_expected(file, slot_of(slots, RB_Y)));
}

/* Without dy, every gradient is zero. */
Test(tensor_file, gradients_of_an_absent_state_are_checked) {
    static const float zeros[2];
    write_lstm("pass=train", "dh0", (struct rb_array){RB_STORED_F32, 3, {1, 2, 1}, zeros});
    expect_ids(FILE_NAME, "mode=lstm hidden=1 seq=3 batch=2 pass=train bias=0 state=0\n");
    expect_exit(0, shell("rnnbench check --impl naive --checks values " FILE_NAME));
    write_lstm("pass=train", "dh0", state);
    expect_text(expect_exit(1, shell("rnnbench check --impl naive " FILE_NAME)).out,
                "with initial states of zeros: dh0 at");
}

Test(tensor_file, what_is_written_reads_back) {
    struct rb_case c;
    cr_assert(rb_case_parse("mode=gru hidden=1 seq=3 bias=0 state=0 req=add", &c, NULL));
    g_autoptr(GArray) slots = rb_slots(&c.problem);
    const struct rb_stored_tensor tensors[] = {
        {*slot_of(slots, RB_X), "", RB_STORED_F32, floats},
        {*slot_of(slots, RB_WEIGHT_IH), "", RB_STORED_F32, floats},
        {*slot_of(slots, RB_WEIGHT_HH), "", RB_STORED_F32, floats},
        {*slot_of(slots, RB_Y), "actual.", RB_STORED_F32, floats},
        {*slot_of(slots, RB_Y), "", RB_STORED_F64, doubles},
        {*slot_of(slots, RB_HN), "", RB_STORED_F32, floats},
    };
    const char *const metadata[] = {"source", "a \"test\"", NULL};
    cr_assert(rb_tensor_file_write(FILE_NAME, &c, metadata, tensors, G_N_ELEMENTS(tensors), NULL));

    expect_ids(FILE_NAME, "mode=gru hidden=1 seq=3 bias=0 state=0 req=add\n");
    g_autoptr(rb_tensor_file) file = rb_tensor_file_open(FILE_NAME, NULL);
    cr_assert_not_null(file);
    cr_expect_str_eq(rb_tensor_file_metadata(file, "source"), "a \"test\"");
    g_autofree double *y = rb_tensor_file_expected(file, slot_of(slots, RB_Y));
    g_autofree double *hn = rb_tensor_file_expected(file, slot_of(slots, RB_HN));
    cr_expect(y[0] == 0.1 && y[1] == 0.2 && y[2] == 0 && hn[0] == 0.5);

    g_autoptr(GError) error = NULL;
    cr_expect_not(rb_tensor_file_write("gone/" FILE_NAME, &c, NULL, tensors, 1, &error));
    cr_expect(g_error_matches(error, RB_ERROR, RB_ERROR_SYSTEM));
}

Test(tensor_file, tensors_that_do_not_fit_the_case_are_refused) {
    const int32_t too_long[] = {1, 4};
    const int64_t past_32_bits[] = {1, (INT64_C(1) << 32) + 1};
    const struct {
        const char *keys, *name;
        struct rb_array array;
        const char *message;
    } mistakes[] = {
        {"", "hnn", state, "has no tensor 'hnn'; did you mean 'hn'?"},
        {"", "dhn", state, "has no tensor 'dhn'"},
        {"", "y", state, "tensor 'y' has shape [1,2,1], but the case needs [3,2,1]"},
        {"", "h0", {RB_STORED_F64, 3, {1, 2, 1}, doubles}, "tensor 'h0' is F64, not F32"},
        {"", "bias_ih_l0", {RB_STORED_F32, 1, {4, 1, 1}, floats}, "tensor 'bias_hh_l0' is missing"},
        {"", "lengths", {RB_STORED_I32, 1, {2, 1, 1}, too_long}, "lengths[1] is 4"},
        {"", "lengths", {RB_STORED_I64, 1, {2, 1, 1}, past_32_bits}, "is 4294967297"},
        {"layout=ntc", "y", {RB_STORED_F32, 3, {2, 3, 1}, floats}, "time-major"},
        {"", "attention", {RB_STORED_F32, 2, {3, 2, 1}, floats}, "has no tensor 'attention'"},
        {"layers=2", "hn", state, "tensor 'weight_ih_l1' is missing"},
        {"req=inplace", "hn", state, "req=inplace needs state=1"},
        {"layers=1,2", "hn", state, "is a sweep, not one case"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        write_lstm(mistakes[i].keys, mistakes[i].name, mistakes[i].array);
        expect_refusal(FILE_NAME, mistakes[i].message);
    }
}

Test(tensor_file, a_damaged_container_is_refused) {
    const char *const damages[][2] = {
        {"truncate -s -1", "may be cut short"},
        {"truncate -s 0", "too short"},
        {"sed -i s/F32/I32/", "tensor 'x' is I32"},
        {"sed -i s/F32/C64/", "tensor 'x' is C64"},
        {"sed -i s/case/cast/", "its metadata lack 'case'"},
        {"sed -i s/shape/shade/", "needs dtype, shape and two data_offsets"},
        {"sed -i s/0,24/0,20/", "data_offsets that do not fit its shape"},
        {"sed -i s/24,40/20,36/", "'x' and 'weight_ih_l0' overlap"},
        {"sed -i s/24,40/40,56/", "overlap"},
        {"sed -i s/_hh_/_ih_/", "duplicate"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        write_lstm("", "h0", state);
        expect_exit(0, shell("LC_ALL=C %s " FILE_NAME, damages[i][0]));
        expect_refusal(FILE_NAME, damages[i][1]);
    }
}

Test(tensor_file, unused_bytes_are_passed_over) {
    write_lstm("", "h0", state);
    expect_exit(0,
                shell("LC_ALL=C sed -i s/56,64/60,68/ " FILE_NAME "; truncate -s +9 " FILE_NAME));
    expect_ids(FILE_NAME, "mode=lstm hidden=1 seq=3 batch=2 bias=0\n");
}
