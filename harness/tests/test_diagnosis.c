/* What a failure says of its cause: the usual slips, where errors lie, and earlier calls. */
#include "tests/wrapped_support.h"

#define SIZES " input=5 hidden=11 seq=6 batch=3"
#define LSTM "mode=lstm" SIZES
#define GRU "mode=gru" SIZES
#define CHECK_FAULTY "rnnbench check --impl k=$BUILT/tests/faulty.so "
#define CAUSE "Likely cause: "

SCRATCH_SUITE(diagnosis);

struct example {
    const char *variables, *words, *said;
};

static struct rb_error_record first_error_of(const char *variables, const char *command,
                                             const char *words) {
    expect_exit(1, shell("%s %s %s --out r.jsonl --overwrite", variables, command, words));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    cr_assert_gt(rb_length(result_at(results, 0)->errors), 0, "%s", variables);
    return g_array_index(result_at(results, 0)->errors, struct rb_error_record, 0);
}

static void expect_endings(const char *command, const char *start, const struct example *examples,
                           size_t count) {
    for (const struct example *example = examples; example < examples + count; example++) {
        const char *message = first_error_of(example->variables, command, example->words).message;
        cr_expect(g_str_has_suffix(message, rb_joined(start, "", example->said)), "%s on %s: %s",
                  example->variables, example->words, message);
    }
}

Test(diagnosis, the_usual_slips_are_named) {
    /* The library reads i, o, f, g, so it takes the gates of a glue that gives another order so. */
    static const struct example slips[] = {
        {"GATES=ifgo", LSTM,
         "it reads the gates in the order i, o, f, g, and they are given as i, f, g, o"},
        {"GATES=rzn", GRU,
         "it reads the gates in the order z, r, n, and they are given as r, z, n"},
        {"FAULT=transposed", LSTM,
         "it transposes the matrices, and then reads that as untransposed"},
        {"FAULT=transposed TRANSPOSED=1", GRU, "it reads the matrices as transposed"},
        {"FAULT=other_gru", GRU, "it computes the other GRU, mode=gru_classic"},
        {"FAULT=other_gru", "mode=augru_classic" SIZES, "it computes the other GRU, mode=augru"},
        {"FAULT=bias_lost", LSTM, "it loses b_hh"},
        {"FAULT=bias_doubled", LSTM, "it adds b_hh twice"},
        {"FAULT=bias_doubled", GRU, "it adds b_hh twice: summed into b_ih, and by itself"},
        {"FAULT=biases_summed", GRU,
         "it sums b_ih and b_hh for gate n too, where r must multiply b_hh"},
        {"FAULT=forget_bias", LSTM " bias=0", "it adds a forget bias of 1"},
        {"FAULT=states_ignored", LSTM, "it ignores h0 and c0, and starts from zeros"},
        {"FAULT=cell_ignored", LSTM, "it ignores c0, and starts from zeros"},
        {"FAULT=states_swapped", LSTM, "it exchanges h0 and c0"},
        {"FAULT=finals_swapped", LSTM, "it exchanges hn and cn"},
        {"FAULT=batch_first", GRU, "it takes x and y to be batch-first"},
        {"FAULT=reverse_ignored", GRU " dir=rev lengths=6:0:3", "it walks forward, not in reverse"},
        {"FAULT=cell_clamped", LSTM " data=saturated",
         "it clamps the cell state to +-10. It clamps c at 10. If it is meant to, give --declare "
         "w:cell_limit=10, with which this case passes"},
        {"FAULT=update_inverted", GRU, "it exchanges z and 1 - z"},
        {"FAULT=hard_sigmoid", LSTM, "it computes gate_activation=hard_sigmoid"},
        {"GATES=rzn FAULT=other_gru", GRU,
         "it reads the gates in the order z, r, n, and they are given as r, z, n; it computes the "
         "other GRU, mode=gru_classic"},
        {"GATES=ifgo FAULT=transposed TRANSPOSED=1", LSTM,
         "it reads the gates in the order i, o, f, g, and they are given as i, f, g, o; it reads "
         "the "
         "matrices as transposed"},
        /* With options, and where the oracle computes only a few distinct rows. */
        {"FAULT=bias_lost", LSTM " layers=2 dir=bi proj=4 peephole=1 req=add lengths=ragged",
         "it loses b_hh"},
        {"FAULT=batch_first", "mode=rnn_tanh hidden=64 seq=100 batch=200",
         "it takes x and y to be batch-first"},
    };
    expect_endings(CHECK_WRAPPED "--checks values --no-shrink", CAUSE, slips, G_N_ELEMENTS(slips));
}

Test(diagnosis, every_order_of_gates_is_named) {
    for (unsigned number = 0; number < 256; number++) {
        char order[5] = {0}, read[] = "?, ?, ?, ?";
        unsigned used = 0;
        for (unsigned place = 0; place < 4; place++) {
            const unsigned gate = number >> 2 * place & 3;
            used |= 1U << gate;
            order[place] = "ifgo"[gate];
            read[3 * gate] = "iofg"[place];
        }
        if (used == 15 && !g_str_equal(order, "iofg"))
            expect_text(first_error_of(rb_joined("GATES", "=", order), CHECK_WRAPPED,
                                       "--checks values --no-shrink " LSTM)
                            .message,
                        rb_intern_printf(CAUSE "it reads the gates in the order %s,", read));
    }
}

Test(diagnosis, a_slip_is_named_in_a_narrow_type_and_in_a_variation) {
    static const struct example slips[] = {
        {"FAULT=clip_ignored_in_int8", LSTM " clip=0.7 dtype=int8", "it ignores clip"},
        {"FAULT=cell_clip_ignored_in_bf16", LSTM " cell_clip=0.6 dtype=bf16",
         "it ignores cell_clip"},
        {"FAULT=batch_first_ignored", GRU, "it takes x and y to be time-major"},
    };
    expect_endings(CHECK_FAULTY "--checks values,layouts --no-shrink", CAUSE, slips,
                   G_N_ELEMENTS(slips));
}

Test(diagnosis, other_faults_get_the_pattern_of_their_errors) {
    static const struct example faults[] = {
        {"FAULT=tail", GRU, "from the first step, there only in units 8 to 10 (a vector tail)"},
        {"FAULT=from_step_3", GRU, "first at step 3"},
        {"FAULT=from_step_3", GRU " dir=rev", "first at step 2"},
        {"FAULT=last_row", GRU, "only in y; only in row 2; from the first step"},
        {"FAULT=upper_layers", GRU " layers=3", "only in layers 1 to 2; from the first step"},
        {"FAULT=second_direction", GRU " dir=bi",
         "only in y; only in direction 1; from the first step"},
        {"FAULT=last_column", LSTM, "from the first step"},
        {"FAULT=one_bias_lost", LSTM, "from the first step"},
    };
    expect_endings(CHECK_WRAPPED "--checks values --no-shrink", "Errors: ", faults,
                   G_N_ELEMENTS(faults));
    expect_text(first_error_of("FAULT=bias_gradients_shared",
                               CHECK_FAULTY "--checks values --no-shrink", GRU " pass=train")
                    .message,
                "Errors: only in grad.bias_hh");
}

Test(diagnosis, faults_that_are_near_a_slip_get_no_name_at_any_small_size) {
    static const char *const faults[] = {"last_column", "one_bias_lost", "mistyped_tanh",
                                         "last_row"};
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++) {
        expect_exit(1, shell("FAULT=%s " CHECK_WRAPPED "--checks values --no-shrink mode=lstm,gru "
                             "input=1,4 hidden=1,2,9 seq=1..3 batch=1,2 --out r.jsonl --overwrite",
                             faults[i]));
        expect_no_text(read_file("r.jsonl"), CAUSE);
    }
}

Test(diagnosis, a_failed_variation_says_whether_earlier_calls_mattered) {
    expect_text(
        first_error_of("FAULT=remembers_weights_pointer",
                       CHECK_FAULTY "--checks values,weights --no-shrink", GRU)
            .message,
        "The same call is right in a fresh process, so this is left over from earlier calls");
    expect_text(first_error_of("FAULT=aligned_loads_shift",
                               CHECK_FAULTY "--checks values,alignment --no-shrink",
                               "mode=gru hidden=8 seq=2")
                    .message,
                "It fails in a fresh process too");
}

Test(diagnosis, a_fault_of_one_row_gets_commands_that_have_one_row) {
    const struct rb_error_record error =
        first_error_of("FAULT=single_row", CHECK_WRAPPED "--checks values,shapes", GRU);
    cr_expect_str_eq(error.check, "shapes");
    expect_text(error.message, "on mode=gru input=5 hidden=11 seq=6, in a fresh process too");
    expect_no_text(error.message, "used context");
    cr_expect(g_str_has_suffix(error.reproduce, " mode=gru input=5 hidden=11 seq=6"), "%s",
              error.reproduce);
    cr_assert_not_null(error.smallest);
    expect_exit(1, shell("FAULT=single_row %s", error.reproduce));
    expect_exit(1, shell("FAULT=single_row %s", error.smallest));
}
