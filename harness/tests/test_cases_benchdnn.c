#include "tests/cases_support.h"

SCRATCH_SUITE(cases_benchdnn);

static const char *expect_batch(const char *text, const char *ids) {
    write_file("batch", text);
    return expect_ids("--benchdnn batch", ids);
}

Test(cases_benchdnn, descriptors_take_benchdnns_defaults) {
    expect_batch("sic8 t9_l2t5mb3_sic4_slc0n\"a#b\"*2 mb1sic4slc6dhc",
                 "mode=rnn_relu hidden=8 seq=1 batch=2\n"
                 "mode=rnn_relu layers=2 hidden=4 seq=5 batch=3\n"
                 "mode=rnn_relu input=6 hidden=4 seq=1\n");
    expect_batch(
        "--alg=VANILLA_LSTM --with-projection=true --with-peephole=1 l1t5mb3sic8slc7dhc16dic8",
        "mode=lstm input=7 hidden=16 proj=8 peephole=1 seq=5 batch=3\n");
}

Test(cases_benchdnn, options_are_lists_that_hold_until_replaced) {
    const char *notes =
        expect_batch("--mb=1 --alg=vanilla_gru,LBR_GRU --activation=UNDEF sic2\n"
                     "--alg= --activation=tanh --t=0,7 --direction=sum t3sic2\n"
                     "--reset --rnn --flags=O --prop=BWD_DW --direction=right2left sic2\n",
                     "mode=gru_classic hidden=2 seq=1\n"
                     "mode=gru hidden=2 seq=1\n"
                     "mode=rnn_tanh dir=bi_sum hidden=2 seq=3\n"
                     "mode=rnn_tanh dir=bi_sum hidden=2 seq=7\n"
                     "mode=rnn_relu dir=rev hidden=2 seq=1 batch=2 pass=train\n");
    expect_text(notes, "ignored the options --flags");
    expect_text(notes, "BWD_DW run as pass=train");
}

Test(cases_benchdnn, augru_follows_the_tags_and_strides) {
    expect_batch("--mb=1 --alg=VANILLA_AUGRU,LBR_GRU --tag=bac:abcde:bac sic2\n"
                 "--alg=LBR_AUGRU --tag=tnc:any:tnc,ntc:any:ntc --trivial-strides=true,false sic3\n"
                 "--reset --mb=1 --alg=LBR_AUGRU sic4",
                 "mode=augru_classic hidden=2 seq=1 layout=ntc\n"
                 "mode=gru hidden=2 seq=1\n"
                 "mode=augru hidden=3 seq=1\n"
                 "mode=augru hidden=3 seq=1 layout=ntc\n"
                 "mode=augru hidden=3 seq=1 layout=padded\n"
                 "mode=augru hidden=4 seq=1\n");
}

Test(cases_benchdnn, the_inputs_type_is_the_dtype) {
    expect_batch("--mb=1 --alg=VANILLA_LSTM --scaling=per_oc\n"
                 "--cfg=f32,bf16f32,bf16,bf16f32bf16bf16bf16f32,f16f32,f16 sic2\n"
                 "--cfg=f32u8f32f32,s8s8s8s8 --scaling=common,per_oc sic3\n"
                 "--cfg=u8u8u8u8 --scaling= --with-projection=1 --scaling-proj=per_oc,common sic4",
                 "mode=lstm hidden=2 seq=1\n"
                 "mode=lstm hidden=2 seq=1 dtype=bf16\n"
                 "mode=lstm hidden=2 seq=1 dtype=f16\n"
                 "mode=lstm hidden=3 seq=1 dtype=int8 scaling=common\n"
                 "mode=lstm hidden=3 seq=1 dtype=int8\n"
                 "mode=lstm hidden=4 proj=4 seq=1 dtype=int8 scaling=common\n"
                 "mode=lstm hidden=4 proj=4 seq=1 dtype=int8 scaling=common proj_scaling=common\n");
}

Test(cases_benchdnn, fpmath_keeps_f32_tensors_and_names_the_flag_for_it) {
    expect_text(expect_batch("--attr-fpmath=tf32:true mb1sic4", "mode=rnn_relu hidden=4 seq=1\n"),
                "--math LABEL:tf32");
}

Test(cases_benchdnn, with_dlc_dic_is_the_hidden_size) {
    expect_batch("--scaling=none --mb=1 t3sic4slc5dic4dlc4n\"\"old\"\" sic6dhc6dlc6\n"
                 "--direction=concat sic7dic7dlc7 sic8dic8dlc16",
                 "mode=rnn_relu input=5 hidden=4 seq=3\n"
                 "mode=rnn_relu hidden=6 seq=1\n"
                 "mode=rnn_relu dir=bi hidden=7 seq=1\n"
                 "mode=rnn_relu dir=bi hidden=8 seq=1\n");
}

Test(cases_benchdnn, backslashes_glue_and_hashes_comment) {
    expect_batch("--mb=1,\\\r\n  3 # sic9\r\nt2 \\\n sic4 #sic9",
                 "mode=rnn_relu hidden=4 seq=2\nmode=rnn_relu hidden=4 seq=2 batch=3\n");
}

Test(cases_benchdnn, options_flow_into_an_include_and_back_out) {
    expect_exit(0, shell("mkdir inputs"));
    write_file("inputs/top", "--mb=1 --batch=shapes sic3");
    write_file("inputs/shapes", "sic2 --alg=LBR_GRU");
    expect_ids("--benchdnn inputs/top", "mode=rnn_relu hidden=2 seq=1\nmode=gru hidden=3 seq=1\n");
    write_file("inputs/shapes", "sic2\ndoc4");
    expect_refusal("--benchdnn inputs/top",
                   "inputs/shapes:2: descriptor 'doc4': unknown key 'doc'");
}

Test(cases_benchdnn, what_has_no_equivalent_is_counted_and_named) {
    const char *const left_out[][2] = {
        {"--cfg=u8u8u8u8 --prop=FWD_D sic4", "1 case: benchdnn skips them too: training in int8"},
        {"sic4dic4dlc8", "1 case: benchdnn skips them too: dic differs from dhc"},
        {"--direction=concat,sum l2sic4", "2 cases: independent bidirectional stacks"},
        {"--alg=LBR_AUGRU --tag=abc:any:bac sic4", "1 case: source and destination"},
        {"--alg=LBR_AUGRU --tag=ntc:any:ntc --trivial-strides=false sic4", "1 case: batch-first"},
        {"--activation=LOGISTIC sic4", "1 case: VANILLA_RNN with the activation LOGISTIC"},
        {"--skip-nonlinear=true sic4", "1 case: gates without their nonlinearity"},
        {"sic4dhc8", "1 case: a state of another width"},
        {"t2sic4dhc8", "1 case: benchdnn skips them too: sic differs from dic"},
        {"sic4dhc8dic4", "1 case: benchdnn skips them too: dic differs from dhc"},
        {"l2sic4slc8", "1 case: benchdnn skips them too: slc differs from dic"},
        {"--with-peephole=true sic4", "1 case: benchdnn skips them too: projection or peephole"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(left_out); i++) {
        write_file("batch", left_out[i][0]);
        expect_refusal("--benchdnn batch", left_out[i][1]);
    }
    expect_text(
        expect_batch("--activation=RELU,LOGISTIC mb1sic4", "mode=rnn_relu hidden=4 seq=1\n"),
        "left out 1 case");
}

Test(cases_benchdnn, a_typo_never_runs_something_else) {
    const char *const mistakes[][2] = {
        {"\n--alg=LSTM sic4", "batch:2: --alg cannot be 'LSTM'; did you mean 'VANILLA_LSTM'?"},
        {"--directon=sum sic4", "unknown option '--directon'; did you mean '--direction'?"},
        {"--with-peephole=ture sic4", "did you mean 'true'?"},
        {"--with-peephole sic4", "--with-peephole takes '=' and a value"},
        {"--cfg=fp32 sic4", "did you mean 'f32'?"},
        {"--scaling=per_ic sic4", "did you mean 'per_oc'?"},
        {"--attr-fpmath=bf61 sic4", "did you mean 'bf16'?"},
        {"sic4dhc4dic4dlc4", "dlc is the old name of dic"},
        {"--mb=-1 sic4", "--mb cannot be '-1'"},
        {"l2t3", "sic is required"},
        {"sic4__t2", "unexpected '_t2'"},
        {"sic4t-2", "unexpected '-2'"},
        {"sic99999999999999999999", "sic is too large"},
        {"--batch=gone", "batch:1: cannot find the batch file 'gone'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        write_file("batch", mistakes[i][0]);
        expect_refusal("--benchdnn batch", mistakes[i][1]);
    }
}
