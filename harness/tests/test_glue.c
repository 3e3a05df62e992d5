/* rnnbench_glue.h: its copies of the parameters, and the plugin that it makes of one step. */
#include <rnnbench_glue.h>

#include "tests/wrapped_support.h"

SCRATCH_SUITE(glue);

Test(glue, the_keras_example_passes_in_c_and_the_header_is_cxx_too) {
    expect_text(expect_exit(0, shell("cc -O2 -shared -fPIC -I$SOURCE/harness/include "
                                     "$SOURCE/impls/example/keras_lstm.c -o keras.so -lm && "
                                     "rnnbench check --impl ./keras.so mode=lstm layers=2 "
                                     "dir=fwd,bi input=5 hidden=7 seq=4 batch=3"))
                    .out,
                "PASS: 2 passed");
    if (shell("command -v c++").exit == 0)
        expect_exit(0, shell("c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -xc++ "
                             "$SOURCE/harness/include/rnnbench_glue.h"));
}

Test(glue, every_cell_and_option_is_right_in_every_form_of_the_parameters) {
    write_file("my.cases",
               "mode=rnn_tanh,lstm,gru,gru_classic,augru,augru_classic layers=3 "
               "dir=fwd,rev,bi,bi_sum input=3 hidden=5 seq=4 lengths=2:0:4\n"
               "mode=lstm layers=2 dir=bi input=3 hidden=5 proj=2 peephole=1 seq=3 batch=2\n"
               "mode=lstm,gru input=3 hidden=5 seq=3 batch=2 bias=0 state=0 final=0\n"
               "mode=lstm dir=bi_sum input=3 hidden=5 seq=3 batch=2 req=add,inplace "
               "layout=ntc,padded\n");
    for (int form = 0; form < 4; form++)
        expect_text(expect_exit(0, shell("TRANSPOSED=%d SUMMED=%d " CHECK_WRAPPED
                                         "my.cases --checks values",
                                         form % 2, form / 2))
                        .out,
                    "PASS: 31 passed");
}

Test(glue, an_order_that_does_not_name_each_gate_once_is_an_error) {
    static const char *const orders[] = {"ifg", "iffo", "ifxo", "igco", "ifgoi"};
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++)
        expect_text(
            expect_exit(1, shell("GATES=%s " CHECK_WRAPPED "mode=lstm hidden=2 seq=2 --no-shrink",
                                 orders[i]))
                .out,
            "lstm_gates must have each of");
}

Test(glue, matrices_of_any_type_are_copied_and_a_gru_keeps_its_last_bias_apart) {
    const struct rb_problem p = {
        .size = sizeof p, .mode = RB_GRU, .dtype = RB_I8, .layers = 1, .input = 2, .hidden = 1};
    int8_t weights[] = {1, 2, 3, 4, 5, 6}, copy[6] = {0};
    float bias_ih[] = {1, 2, 3}, bias_hh[] = {10, 20, 30}, sum[4] = {0};
    const struct rb_tensor *const tensors[] = {
        &(struct rb_tensor){.role = RB_WEIGHT_IH, .data = weights},
        &(struct rb_tensor){.role = RB_BIAS_IH, .data = bias_ih},
        &(struct rb_tensor){.role = RB_BIAS_HH, .data = bias_hh}};
    const struct rb_call call = {.problem = &p, .count = 3, .tensors = tensors};
    cr_assert(rb_copy_weights(&call, RB_WEIGHT_IH, 0, 0, "nrz", true, copy));
    cr_expect_arr_eq(copy, ((int8_t[]){5, 1, 3, 6, 2, 4}), sizeof copy);
    cr_assert(rb_sum_biases(&call, 0, 0, "nrz", sum));
    const float expected[] = {3, 11, 22, 30};
    for (size_t i = 0; i < G_N_ELEMENTS(expected); i++)
        cr_expect_eq(sum[i], expected[i]);
    cr_expect_not(rb_sum_biases(&call, 0, 0, "ifgo", sum));
}
