#include "tests/cases_support.h"

SCRATCH_SUITE(cases_logs);

/* As 2.6.3 and 3.13.4 print them, up to the time. */
#define V2_LSTM                                                                                    \
    "cpu,rnn,ref,backward,src_layer_f32::blocked:abc:f0 src_iter_f32::blocked:abcd:f0 "            \
    "wei_layer_f32::blocked:abdec:f0 wei_iter_f32::blocked:abdec:f0 "                              \
    "wei_peephole_f32::blocked:abcd:f0 wei_proj_f32::blocked:abdc:f0 bias_f32::blocked:abcd:f0 "   \
    "dst_layer_f32::blocked:abc:f0 dst_iter_f32::blocked:abcd:f0,attr-scratchpad:user ,"           \
    "alg:vanilla_lstm direction:unidirectional_left2right activation:undef,"                       \
    "l1t5mb3sic8slc7dhc16dic8"
#define V2_ID "mode=lstm input=7 hidden=16 proj=8 peephole=1 seq=5 batch=3 pass=train\n"
#define V3_RNN                                                                                     \
    "cpu,rnn,brgemm:avx512_core,forward_inference,src_layer:bf16::blocked:bac::f0 "                \
    "wei_layer:bf16:ap:blocked:abdEc32e::f0 wei_iter:bf16:ap:blocked:abdEc32e::f0 "                \
    "bias:f32::blocked:abcd::f0 dst_layer:bf16::blocked:bac::f0,attr-scratchpad:user,"             \
    "alg:vanilla_rnn direction:bidirectional_concat activation:eltwise_tanh flags:,"               \
    "l1t2mb2sic4slc4dhc4dic4"
#define V3_ID "mode=rnn_tanh dir=bi hidden=4 seq=2 batch=2 dtype=bf16 state=0 final=0 layout=ntc\n"

static const char *expect_log(const char *text, const char *ids) {
    write_file("log", text);
    return expect_ids("--benchdnn log", ids);
}

Test(cases_logs, verbose_lines_are_found_among_other_output) {
    expect_log("$ ONEDNN_VERBOSE=all python train.py --batch=32 --sic4\n"
               "  --prefix=/usr\n"
               "onednn_verbose,info,prim_template:timestamp,operation,engine,primitive\n"
               "onednn_verbose,exec,cpu,reorder,rnn_weights_reorder,undef,src_f32,,,1x4,0.1\n"
               "epoch 1: onednn_verbose,1798328744331.875977,exec," V2_LSTM ",0.27\r\n"
               "2026-01-02T03:04:05.6Z 7: dnnl_verbose,create:cache_miss," V2_LSTM ",1.5\n"
               "onednn_verbose,v1,primitive,create:check,rnn,bad dimensions,rnn.cpp:1\n"
               "#8 1.250 onednn_verbose,v1,primitive,exec," V3_RNN ",0.09\n"
               "it is l1t2mb2sic9 that fails\n",
               V2_ID V3_ID);
}

Test(cases_logs, a_problem_that_never_ran_counts) {
    expect_log("onednn_verbose,v1,primitive,create:start," V3_RNN "\n", V3_ID);
    expect_log("onednn_verbose,v1,primitive,create:dispatch,rnn," V3_RNN
               ",unsupported datatype,ref_rnn.cpp:348\n",
               V3_ID);
}

Test(cases_logs, lines_of_2019_are_read) {
    expect_log("mkldnn_verbose,exec,rnn,ref:any,forward_inference,fdata:tnc-ldsnc-tnc-ldsnc "
               "ddata:u8-u8-u8-u8 dwei:s8-s8-f32,alg:vanilla_lstm_bidirectional_concat,"
               "l1t3mb2sic4slc5dic4dlc8,0.5\n"
               "dnnl_verbose,exec,cpu,rnn,ref:any,forward_inference,src_layer_f32::blocked:abc:f0"
               "src_iter_undef::undef::f0wei_layer_f32::blocked:abcde:f0wei_iter_f32::blocked:"
               "abcde:f0bias_f32::blocked:abcd:f0dst_layer_f32::blocked:abc:f0dst_iter_f32::"
               "blocked:abcd:f0,alg:lbr_gru_unidirectional_right2left,l1t3mb1sic4slc4dic4dlc4,1\n",
               "mode=lstm dir=bi input=5 hidden=4 seq=3 batch=2 dtype=int8\n"
               "mode=gru dir=rev hidden=4 seq=3 state=0\n");
}

Test(cases_logs, a_line_that_is_cut_short_is_not_guessed_at) {
    expect_text(expect_log("onednn_verbose,exec," V2_LSTM ",1\nonednn_verbose,exec," V3_RNN, V2_ID),
                "left out 1 case: a verbose line that is cut short");
    write_file("log", "text\n1:FAILED __REPRO: --rnn --alg=LBR_GRU\nl1t1mb1sic4\n");
    expect_refusal("--benchdnn log", "log:2: __REPRO: has no descriptor");
}

Test(cases_logs, each_command_starts_from_the_defaults) {
    expect_log("> ./benchdnn --rnn --batch=inputs/rnn/gone\n"
               "run: --rnn --alg=LBR_GRU --direction=sum l1t5mb1sic3slc3dhc3dic3n\"a:b\"\n"
               "[   4][DST_LAYER][0:0:1] exp_f32: -25 exp: -25 got: nan\n"
               "0:FAILED (errors:9 total:64) __REPRO: --rnn --alg=LBR_GRU --direction=sum "
               "l1t5mb1sic3slc3dhc3dic3n\"a:b\"\n"
               "110: 1:PASSED (2 ms) __REPRO: --rnn --engine=gpu l1t1mb1sic4slc4dhc4dic4\n"
               "2:FAILED __REPRO: --conv --dir=FWD_D ic17ih8oc17oh4\n"
               "3:PASSED __REPRO: --prop=FWD_D --alg=VANILLA_LSTM --activation=LOGISTIC --cfg=f32 "
               "--scaling=none l1t1mb1sic5slc5dic5dlc5n\"\"old\"\"\n"
               "perf,cpu,ref,,--rnn --mode=P --activation=TANH l1t1mb1sic6slc6dhc6dic6,0.1,0.2\n"
               "Try `benchdnn --rnn --alg='VANILLA_GRU' \\\n  mb1sic7` and see.\n"
               "tests:4 passed:2 skipped:0\n",
               "mode=gru dir=bi_sum hidden=3 seq=5\n"
               "mode=rnn_relu hidden=4 seq=1\n"
               "mode=lstm hidden=5 seq=1 pass=train\n"
               "mode=rnn_tanh hidden=6 seq=1\n"
               "mode=gru_classic hidden=7 seq=1\n");
}

Test(cases_logs, a_batch_files_own_lines_keep_their_options_and_numbers) {
    expect_log("--alg=LBR_GRU --mb=1,\\\n2\n0:FAILED __REPRO: --rnn mb1sic3\nsic4\n",
               "mode=rnn_relu hidden=3 seq=1\n"
               "mode=gru hidden=4 seq=1\n"
               "mode=gru hidden=4 seq=1 batch=2\n");
    write_file("log", "a \\\nb\n0:FAILED __REPRO: --rnn sic3\n--directon=sum\nsic4\n");
    expect_refusal("--benchdnn log", "log:4: unknown option '--directon'");
}

Test(cases_logs, a_comment_does_not_make_a_log) {
    expect_log("# 0:FAILED __REPRO: --rnn sic3\nmb1sic4 # onednn_verbose,exec," V2_LSTM ",1\n",
               "mode=rnn_relu hidden=4 seq=1\n");
    write_file("log", "# __REPRO: --rnn sic3\nalg=LBR_GRU\nsic4\n");
    expect_refusal("--benchdnn log", "log:2: descriptor 'alg=LBR_GRU'");
}

Test(cases_logs, a_log_of_no_rnn_is_refused) {
    write_file("log", "onednn_verbose,exec,cpu,matmul,brg,undef,src_f32,,,2x1:1x1,0.5\n");
    expect_refusal("--benchdnn log", "log: holds no cases");
    expect_refusal("log", "put --benchdnn before it");
}
