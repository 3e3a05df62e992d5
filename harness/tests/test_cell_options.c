/* The keys activation, gate_activation, clip and cell_clip, from a case line to a verdict. */
#include "check/random.h"
#include "model/sweep.h"
#include "tests/cases_support.h"

SCRATCH_SUITE(cell_options);

#define SIZES " hidden=4 seq=2"

Test(cell_options, ids_have_them_in_one_spelling) {
    expect_ids("cell_clip=10.0 clip=.10 recurrent_activation=HardSigmoid activation=ReLU "
               "mode=lstm" SIZES,
               "mode=lstm hidden=4 activation=relu gate_activation=hard_sigmoid clip=0.1 "
               "cell_clip=10 seq=2\n");
    expect_ids("mode=gru clip=0,0.0,1e-6,3.14159274,1e30 activation=tanh" SIZES,
               "mode=gru hidden=4 seq=2\nmode=gru hidden=4 clip=1e-06 seq=2\n"
               "mode=gru hidden=4 clip=3.1415927 seq=2\nmode=gru hidden=4 clip=1e+30 seq=2\n");
}

Test(cell_options, mistakes_are_refused_with_their_cause) {
    static const char *const bounds[] = {"-1", "-0", "nan", "inf", "1e-400", "1e31", "1..3", "."};
    for (size_t i = 0; i < G_N_ELEMENTS(bounds); i++) {
        g_autofree char *line = g_strconcat("mode=lstm" SIZES " clip=", bounds[i], NULL);
        expect_refusal(line, "it takes a number from 1e-06 to 1e+30, or 0 for none");
    }
    expect_refusal("mode=gru cell_clip=10" SIZES, "cell_clip needs mode=lstm");
    expect_refusal("mode=rnn_tanh activation=relu" SIZES, "mode=rnn_relu");
    expect_refusal("mode=rnn_relu gate_activation=hard_sigmoid" SIZES, "needs a cell with gates");
}

Test(cell_options, a_table_gives_them_to_the_cells_that_have_them) {
    write_file("t.csv", "class_name,units,steps,activation,recurrent_activation,cell_clip\n"
                        "SimpleRNN,4,2,relu,hard_sigmoid,10\n"
                        "GRU,4,2,relu,hard_sigmoid,10\n"
                        "LSTM,4,2,tanh,sigmoid,\"2.5, 10\"\n"
                        "LSTM,4,2,,NA,None\n");
    expect_ids("t.csv", "mode=rnn_relu hidden=4 seq=2\n"
                        "mode=gru hidden=4 activation=relu gate_activation=hard_sigmoid seq=2\n"
                        "mode=lstm hidden=4 cell_clip=2.5 seq=2\n"
                        "mode=lstm hidden=4 cell_clip=10 seq=2\nmode=lstm hidden=4 seq=2\n");
    write_file("t.csv", "mode;hidden;seq;clip\nlstm;4;2;0,5\n");
    expect_refusal("t.csv", "clip '0,5' is ambiguous");
    write_file("t.csv", "mode,hidden,seq,activation\nlstm,4,2,elu\n");
    expect_refusal("t.csv", "activation cannot be 'elu'");
}

Test(cell_options, columns_that_only_look_like_them_are_ignored) {
    write_file("t.csv", "mode,hidden,seq,grad_clip,Clip (s),output_activation,nonlinearity\n"
                        "lstm,4,2,0.25,30,relu,relu\n");
    expect_ids("t.csv", "mode=lstm hidden=4 seq=2\n");
}

Test(cell_options, a_column_that_describes_another_network_is_an_error) {
    static const char *const columns[][3] = {
        {"layer_norm", "true", "FALSE"},
        {"LayerNorm", "x", "-"},
        {"use_cifg", "1", "0"},
        {"input_forget", "yes", "no"},
        {"proj_clip", "3", "0.0"},
        {"zoneout", "0.1", "None"},
        {"Residual connections", "WAHR", "FALSCH"},
        {"activations", "\"Sigmoid, Relu, Relu\"", "\"Sigmoid, Tanh, Tanh\""},
        {"fused_activation_function", "RELU", "TANH"},
        {"inner_activation", "hard_sigmoid", "sigmoid"},
        {"lstm_state_clip_max", "10", "NA"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        const char *header = columns[i][0], *other = columns[i][1], *usual = columns[i][2];
        write_file("t.csv", rb_intern_printf("mode,hidden,seq,%s\nlstm,4,2,%s\n", header, other));
        expect_refusal("t.csv", rb_intern_printf("column '%s' is", header));
        write_file("t.csv", rb_intern_printf("mode,hidden,seq,%s\nlstm,4,2,%s\n", header, usual));
        expect_ids("t.csv", "mode=lstm hidden=4 seq=2\n");
    }
    write_file("t.csv", "mode,hidden,seq,activations,layer_norm_ms,residual\n"
                        "RNN,4,2,Relu,1,1e-7\nLSTM,4,2,4096,1,0.5\n");
    expect_ids("t.csv", "mode=rnn_relu hidden=4 seq=2\nmode=lstm hidden=4 seq=2\n");
}

static GArray *drawn_for(uint64_t features) {
    GArray *cases = g_array_new(FALSE, FALSE, sizeof(struct rb_case));
    cr_assert(rb_add_random_cases(cases, 500, 7, features, &(rb_sweep){0}, NULL));
    return cases;
}

Test(cell_options, random_cases_have_them_if_claimed_and_are_the_same_in_all_else) {
    const uint64_t options = RB_FEATURE_ACTIVATION_RELU | RB_FEATURE_HARD_SIGMOID |
                             RB_FEATURE_HARD_SIGMOID_6 | RB_FEATURE_CLIP | RB_FEATURE_CELL_CLIP;
    g_autoptr(GArray) with = drawn_for(rb_case_features());
    g_autoptr(GArray) without = drawn_for(rb_case_features() & ~options);
    uint64_t needed = 0;
    for (size_t i = 0; i < with->len; i++) {
        const struct rb_problem *varied = &g_array_index(with, struct rb_case, i).problem;
        const struct rb_problem *plain = &g_array_index(without, struct rb_case, i).problem;
        needed |= rb_features_needed(varied);
        cr_assert_eq(rb_features_needed(plain) & options, 0);
        cr_assert(rb_problems_agree(varied, plain, ~rb_keys_about(RB_ABOUT_ACTIVATIONS)));
    }
    cr_expect_eq(needed & options, options);
}

Test(cell_options, honest_plugins_pass_random_cases_that_have_them) {
    static const char *const given[] = {"activation=relu", "clip=0.3,1,3", "cell_clip=0.3,1,10",
                                        "gate_activation=hard_sigmoid,hard_sigmoid_6"};
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++)
        expect_text(expect_exit(0, shell("rnnbench check --impl naive,blas --random 30 --checks "
                                         "values,saturation,sparse %s",
                                         given[i]))
                        .out,
                    "0 failed, 0 unsupported");
}

Test(cell_options, a_cell_state_behind_shut_gates_may_be_zero_or_not) {
    expect_exit(0, shell("rnnbench check --impl naive,k=$BUILT/tests/faulty.so --env "
                         "k:FAULT=honest_gates_never_shut --checks values,sparse mode=lstm "
                         "layers=3 dir=bi input=8 hidden=1..8 activation=relu cell_clip=0,0.3 "
                         "seq=1,7 pass=train data=saturated"));
}

Test(cell_options, a_cell_state_that_may_have_overflowed_is_not_held_to_the_least_limit) {
    expect_exit(0, shell("rnnbench check --impl naive --checks values,saturation --seed 4 "
                         "mode=lstm layers=2 input=1 hidden=7 activation=relu "
                         "gate_activation=hard_sigmoid_6 seq=22 batch=11 dtype=f16 state=0"));
}

Test(cell_options, a_wide_open_update_gate_may_meet_a_rounded_attention) {
    expect_exit(0, shell("rnnbench check --impl k=$BUILT/tests/faulty.so --checks scales --seed 8 "
                         "--env k:FAULT=honest_inattention_in_bf16 mode=augru dir=bi_sum input=41 "
                         "hidden=1 activation=relu gate_activation=hard_sigmoid seq=1 batch=6 "
                         "pass=train dtype=bf16 data=balanced"));
}

Test(cell_options, a_dump_keeps_them) {
    const char *faulty =
        "--impl k=$BUILT/tests/faulty.so --env k:FAULT=cell_clip_ignored --no-shrink";
    expect_exit(1, shell("rnnbench check %s --dump d mode=lstm hidden=9 activation=relu "
                         "cell_clip=0.3 seq=3 pass=train",
                         faulty));
    expect_text(shell("rnnbench cases d/*").out, "activation=relu cell_clip=0.3");
    expect_exit(1, shell("rnnbench check %s --checks values d/*", faulty));
    expect_exit(0, shell("rnnbench check --impl naive,blas d/*"));
}

Test(cell_options, they_can_be_swept_over_the_weights_of_a_file) {
    const struct outcome run =
        expect_exit(0, shell("rnnbench check --impl naive --checks values cell_clip=0,0.3 "
                             "\"$SOURCE\"/harness/tests/vectors/peephole-*"));
    expect_text(run.out, "2 passed");
}
