#include "base/rng.h"
#include "base/suggest.h"
#include "base/units.h"
#include "model/case.h"
#include "model/cells.h"
#include "model/keys.h"
#include "model/sizes.h"
#include "model/slots.h"
#include "tests/support.h"

TestSuite(case_model, .timeout = TEST_SECONDS);

enum { RANDOM_CASES = 2000 };

static struct rb_case parsed(const char *line) {
    struct rb_case c;
    g_autoptr(GError) error = NULL;
    cr_assert(rb_case_parse(line, &c, &error), "%s: %s", line, error != NULL ? error->message : "");
    return c;
}

static void expect_id(const char *line, const char *expected) {
    const struct rb_case c = parsed(line);
    g_autofree char *id = rb_case_id(&c);
    cr_expect_str_eq(id, expected);
}

static struct rb_case random_case(struct rb_rng *rng) {
    struct rb_case c = rb_case_defaults();
    do {
        for (enum rb_key_index i = 0; i < RB_KEY_NAME; i++) {
            const struct rb_key *key = rb_key_at(i);
            const size_t count = rb_choice_count(key) > 0 ? rb_choice_count(key) : 4;
            uint64_t number = key->least + rb_rng_below(rng, count);
            if (key->type == RB_TYPE_BOUND && number != 0)
                number = rb_bits_of_float((float)pow(10, 30 - 36 * rb_rng_unit(rng)));
            rb_key_set(key, &c, (struct rb_value){.number = number});
        }
    } while (c.problem.dtype == RB_I32 || rb_case_conflict(&c) != NULL);
    return c;
}

Test(case_model, ids_have_a_fixed_order_and_no_defaults) {
    expect_id("seq=3 batch=1 input=8 layers=1 hidden=8 dir=fwd proj=0 mode=gru name=x threshold=5%",
              "mode=gru hidden=8 seq=3");
    expect_id("data=saturated lengths=03:0 req=add final=0 state=0 bias=0 pass=train seq=3 "
              "peephole=1 proj=2 hidden=5 input=4 dir=bi_sum layers=2 mode=lstm",
              "mode=lstm layers=2 dir=bi_sum input=4 hidden=5 proj=2 peephole=1 seq=3 batch=2 "
              "pass=train bias=0 state=0 final=0 req=add lengths=3:0 data=saturated");
    expect_id("mode=gru hidden=2 seq=4 lengths=3", "mode=gru hidden=2 seq=4 lengths=3");
    expect_id("mode=gru hidden=2 seq=4 lengths=varying", "mode=gru hidden=2 seq=4 lengths=varying");
}

Test(case_model, other_frameworks_names_are_understood) {
    expect_id("Mode=LSTM num_layers=2 bidirectional=True input_size=3 state_size=5 proj_size=4 "
              "seq-len=6 batchSize=7 bias=False",
              "mode=lstm layers=2 dir=bi input=3 hidden=5 proj=4 seq=6 batch=7 bias=0");
    expect_id("mode='GRU', units=4, T=2, bs=8, batch_first=True",
              "mode=gru hidden=4 seq=2 batch=8 layout=ntc");
    expect_id("mode = relu\u00a0hidden_size= 2 seq=1 num_directions=1#why",
              "mode=rnn_relu hidden=2 seq=1");
}

Test(case_model, keys_outside_the_id_are_kept) {
    const struct rb_case c =
        parsed("name=\"a #b\u00e9\" mode=gru hidden=1 seq=1 threshold=5% memory_threshold=12.5");
    cr_expect_str_eq(c.name, "a #b\u00e9");
    cr_expect_eq(c.threshold, 0.05);
    cr_expect_eq(c.memory_threshold, 0.125);
    const struct rb_case plain = parsed("name=run#2 mode=gru hidden=1 seq=1");
    cr_expect_str_eq(plain.name, "run#2");
    cr_expect(plain.threshold < 0 && plain.memory_threshold < 0);
}

Test(case_model, a_percentage_is_a_plain_number) {
    const char *const refused[] = {"", "%", "-1%", "nan", "inf", "1e3", "0x10", "5%%", "2,5%"};
    double fraction = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        cr_expect_not(rb_percent_parse(refused[i], &fraction, NULL), "%s", refused[i]);
}

Test(case_model, only_near_words_are_suggested) {
    const char *const words[] = {"batch", "hidden", "gru", "rnn_tanh", "rnn_relu", "0", NULL};
    const char *const meant[][2] = {
        {"BACTH", "batch"},   {"hiden", "hidden"}, {"gur", "gru"}, {"rnn", "rnn_tanh rnn_relu"},
        {"relu", "rnn_relu"}, {"WAHR", ""},        {"2", ""},      {"", ""},
        {"dropout", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(meant); i++)
        for (const char *const *word = words; *word != NULL; word++)
            cr_expect_eq(strstr(rb_suggest(meant[i][0], words).text, *word) != NULL,
                         strstr(meant[i][1], *word) != NULL, "%s, %s", meant[i][0], *word);
    cr_expect_eq(rb_edit_distance("kitten", "sitting"), 3);
    cr_expect_str_eq(rb_excerpt("a\033[2J").text, "a?[2J");
}

Test(case_model, mxnet_formulas_give_their_worked_values) {
    const struct {
        const char *line;
        uint64_t parameters;
        struct rb_mxnet_sizes mxnet;
    } rows[] = {
        {"mode=rnn_tanh seq=5 batch=2 input=3 hidden=4", 36, {112, 96, 344, 460, 164}},
        {"mode=gru layers=2 dir=bi seq=10 batch=4 input=16 hidden=32",
         28416,
         {11264, 11264, 65664, 121600, 62464}},
        {"mode=lstm layers=3 seq=35 batch=20 input=200 hidden=650",
         8985600,
         {2535000, 2535000, 9100000, 32267800, 19091800}},
        {"mode=lstm layers=4 dir=bi seq=2048 batch=512 input=1024 hidden=2048",
         352452608,
         {12924747776, 17219715072, 115964116992, 7508131840, 9344974848}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        const struct rb_case c = parsed(rows[i].line);
        const struct rb_mxnet_sizes mxnet = rb_mxnet_sizes(&c.problem);
        cr_expect_eq(rb_parameter_count(&c.problem), rows[i].parameters, "%s", rows[i].line);
        cr_expect_arr_eq(&mxnet, &rows[i].mxnet, sizeof mxnet, "%s", rows[i].line);
    }
}

Test(case_model, projection_counts_in_parameters_and_flops) {
    struct rb_case c = parsed("mode=lstm layers=2 dir=bi input=5 hidden=4 proj=3 seq=1");
    cr_expect_eq(rb_parameter_count(&c.problem), 720);
    /* benchdnn's count for l1t5mb3sic8slc7dhc16dic8. */
    c = parsed("mode=lstm input=7 hidden=16 proj=8 seq=5 batch=3");
    cr_expect_eq(rb_flops(&c.problem, 15), 32640);
    c.problem.pass = RB_TRAIN;
    cr_expect_eq(rb_flop_count(&c.problem, 15), 3 * 32640);
}

Test(case_model, features_are_named_as_case_words) {
    struct rb_case c = parsed("mode=gru hidden=4 seq=2 batch=3");
    cr_expect_eq(rb_features_needed(&c.problem), RB_FEATURE_GRU | RB_FEATURE_F32);
    c = parsed("mode=lstm layers=2 dir=bi hidden=4 proj=1 seq=2 pass=train state=0 lengths=1");
    g_autofree char *text = rb_features_text(rb_features_needed(&c.problem));
    cr_expect_str_eq(
        text, "mode=lstm layers>1 dir=bi proj>0 pass=train state=0 lengths=ragged dtype=f32");
}

Test(case_model, the_keys_hold_every_field_of_a_problem) {
    struct rb_rng rng = rb_rng_new(2, 0);
    for (int i = 0; i < RANDOM_CASES; i++) {
        const struct rb_problem one = random_case(&rng).problem;
        struct rb_problem other = random_case(&rng).problem;
        cr_assert_not(rb_same_problem(&one, &other));
        rb_copy_keys(&other, &one, ~(rb_keys)0);
        cr_assert(rb_same_problem(&one, &other));
        cr_assert_arr_eq(&one, &other, sizeof one);
    }
}

Test(case_model, each_description_has_the_gates_that_the_header_counts) {
    for (enum rb_mode mode = 0; mode < rb_mode_count(); mode++) {
        const struct rb_problem problem = {.mode = mode};
        const rb_graph graph = rb_cell_graph(&problem);
        cr_expect_eq(rb_graph_count(&graph, RB_NODE_INPUT), rb_gates(&problem));
        cr_expect_eq(rb_graph_count(&graph, RB_NODE_RECURRENT), rb_gates(&problem));
    }
}

Test(case_model, any_id_reads_back_as_its_case) {
    struct rb_rng rng = rb_rng_new(1, 0);
    uint64_t features = 0;
    for (int i = 0; i < RANDOM_CASES; i++) {
        const struct rb_case c = random_case(&rng);
        g_autofree char *id = rb_case_id(&c);
        const struct rb_case again = parsed(id);
        for (enum rb_key_index key = 0; key < RB_KEY_NAME; key++)
            cr_assert_eq(rb_key_get(rb_key_at(key), &again).number,
                         rb_key_get(rb_key_at(key), &c).number, "%s", id);
        features |= rb_features_needed(&c.problem);
    }
    cr_expect_eq(features, rb_case_features());
}

Test(case_model, size_formulas_agree_with_the_tensors) {
    struct rb_rng rng = rb_rng_new(2, 0);
    for (int i = 0; i < RANDOM_CASES; i++) {
        const struct rb_case c = random_case(&rng);
        g_autoptr(GArray) slots = rb_slots(&c.problem);
        uint64_t bytes = 0, parameters = 0;
        for (size_t s = 0; s < slots->len; s++) {
            const struct rb_slot *slot = rb_slot_at(slots, s);
            bytes += rb_slot_bytes(slot);
            parameters += slot->kind == RB_KIND_PARAMETER ? rb_slot_elements(slot) : 0;
        }
        cr_assert_eq(rb_tensor_bytes(&c.problem), bytes);
        cr_assert_eq(rb_parameter_count(&c.problem), parameters);
    }
}

Test(case_model, explicit_and_full_lengths) {
    struct rb_case c = parsed("mode=gru hidden=1 seq=12 lengths=12:0:3");
    g_autofree int32_t *given = rb_case_lengths(&c, 7);
    cr_expect(given[0] == 12 && given[1] == 0 && given[2] == 3);
    cr_expect_eq(rb_case_most_tokens(&c), 15);
    c = parsed("mode=gru hidden=1 seq=12 batch=2");
    g_autofree int32_t *full = rb_case_lengths(&c, 7);
    cr_expect(full[0] == 12 && full[1] == 12);
}

Test(case_model, varying_rows_start_as_the_ragged_ones) {
    const struct rb_case varying = parsed("mode=gru hidden=1 seq=9 batch=6 lengths=varying");
    const struct rb_case ragged = parsed("mode=gru hidden=1 seq=9 batch=6 lengths=ragged");
    cr_expect(varying.varying_lengths && !ragged.varying_lengths);
    cr_expect(rb_same_problem(&varying.problem, &ragged.problem));
    g_autofree int32_t *rows = rb_case_lengths(&varying, 3);
    g_autofree int32_t *ragged_rows = rb_case_lengths(&ragged, 3);
    cr_expect_arr_eq(rows, ragged_rows, 6 * sizeof *rows);
}

Test(case_model, ragged_rows_are_seeded_and_look_like_a_padded_batch) {
    const struct rb_case c = parsed("mode=gru hidden=1 seq=9 batch=6 lengths=ragged");
    const struct rb_case other = parsed("mode=lstm hidden=5 seq=9 batch=6 lengths=ragged");
    int with_empty_row = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        g_autofree int32_t *rows = rb_case_lengths(&c, seed);
        g_autofree int32_t *other_rows = rb_case_lengths(&other, seed);
        cr_assert_arr_eq(rows, other_rows, 6 * sizeof *rows);
        int32_t shortest = rows[0], longest = rows[0];
        for (size_t row = 1; row < 6; row++) {
            shortest = MIN(shortest, rows[row]);
            longest = MAX(longest, rows[row]);
        }
        cr_assert(longest == 9 && shortest >= 0 && shortest < 9);
        with_empty_row += shortest == 0;
    }
    cr_expect(with_empty_row > 25 && with_empty_row < 75, "%d of 100", with_empty_row);
}
