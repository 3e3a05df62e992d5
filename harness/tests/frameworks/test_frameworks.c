/* The torch and onnxruntime plugins. */
#include "tests/support.h"

SCRATCH_SUITE(frameworks);

static void need_onnxruntime(void) {
    if (shell("test -e $BUILT/lib/rnnbench/frameworks/onnxruntime.so").exit != 0)
        cr_skip_test("built without ONNXRUNTIME_PREFIX");
}

Test(frameworks, they_run_only_when_named) {
    expect_exit(0, shell("rnnbench check --checks values mode=gru hidden=2 seq=1 --out r.jsonl"));
    expect_no_text(read_file("r.jsonl"), "torch");
    expect_no_text(read_file("r.jsonl"), "onnxruntime");
}

Test(frameworks, torch_passes_every_check_in_each_of_its_modes) {
    write_file("t.cases", "mode=lstm,gru,rnn_tanh,rnn_relu dir=bi layers=2 input=3 hidden=5 seq=4 "
                          "batch=3 pass=infer,train\n"
                          "mode=lstm hidden=8 proj=3 seq=3 batch=3 pass=train lengths=2:0:3\n"
                          "mode=gru hidden=4 seq=3 batch=2 bias=0 state=0 final=0 layout=ntc\n");
    const struct outcome run = expect_exit(0, shell("rnnbench check --impl torch t.cases"));
    expect_text(run.out, "10 passed, 0 failed, 0 unsupported");
    expect_no_text(run.err, "UserWarning");
}

Test(frameworks, torch_is_right_on_the_corners) {
    expect_exit(0, shell("rnnbench check --impl torch --checks values corners"));
}

Test(frameworks, torch_s_f16_gradients_may_underflow_stall_and_overflow) {
    write_file("f16.cases",
               "mode=gru layers=128 hidden=1 seq=2\n"
               "mode=lstm layers=3 input=3 hidden=1 seq=65 batch=4 layout=padded data=large\n"
               "mode=lstm layers=4 hidden=5 proj=1 seq=1 layout=padded\n"
               "mode=gru hidden=64 seq=3 batch=4 lengths=0:2:0:0 data=large\n");
    expect_exit(0, shell("sed -i 's/$/ pass=train dtype=f16/' f16.cases && "
                         "rnnbench check --impl torch --checks values,sparse f16.cases"));
}

Test(frameworks, torch_s_narrow_gradients_may_hang_on_one_rounding) {
    write_file(
        "narrow.cases",
        "mode=lstm layers=3 input=22 hidden=65 proj=1 seq=2 dtype=bf16 final=0 pass=train\n"
        "mode=gru layers=3 input=15 hidden=1 seq=1 dtype=f16 bias=0 data=pruned pass=train\n");
    expect_exit(
        0,
        shell("rnnbench check --impl torch --checks values,scales,zeros --seed 2026 narrow.cases"));
}

Test(frameworks, torch_s_huge_bf16_sums_may_cancel_to_zero) {
    expect_exit(
        0,
        shell("rnnbench check --impl torch --checks values,scales --seed 77 mode=rnn_tanh input=9 "
              "hidden=33 seq=1 batch=12 pass=train dtype=bf16 final=0 layout=padded data=large"));
}

Test(frameworks, onnxruntime_passes_the_corners) {
    need_onnxruntime();
    expect_exit(0, shell("rnnbench check --impl onnxruntime corners"));
}

Test(frameworks, onnxruntime_agrees_on_clip_and_the_other_activations) {
    need_onnxruntime();
    write_file("t.cases", "mode=lstm peephole=1 activation=tanh,relu\n"
                          "mode=gru,gru_classic activation=tanh,relu\n");
    const struct outcome run = expect_exit(
        0, shell("sed -i 's/$/ gate_activation=sigmoid,hard_sigmoid,hard_sigmoid_6 clip=0,0.7,2.8 "
                 "dir=bi input=40 hidden=9 seq=4 batch=3/' t.cases && "
                 "rnnbench check --impl onnxruntime --checks values,saturation t.cases"));
    expect_text(run.out, "54 passed, 0 failed, 0 unsupported");
}

Test(frameworks, onnxruntime_may_flush_to_zero) {
    need_onnxruntime();
    expect_exit(0, shell("RNNBENCH_ONNXRUNTIME_FLUSH_TO_ZERO=1 rnnbench check --impl onnxruntime "
                         "mode=lstm hidden=8 seq=3 batch=2"));
}

Test(frameworks, onnxruntime_s_faulty_rnn_is_declined) {
    need_onnxruntime();
    const char *check = "rnnbench check --impl onnxruntime --no-shrink mode=rnn_tanh input=3 "
                        "hidden=6 seq=5 batch=4 state=0 lengths=2:0:5:1";
    expect_text(expect_exit(4, shell("%s", check)).out, "reads outside y");
    expect_exit(1, shell("RNNBENCH_ONNXRUNTIME_UNGUARDED=1 %s", check));
}

Test(frameworks, an_exported_model_gives_a_table_in_two_commands) {
    need_onnxruntime();
    write_file("export.py",
               "import torch\nfrom torch import nn\n"
               "class Model(nn.Module):\n"
               "    def __init__(self):\n"
               "        super().__init__()\n"
               "        self.linear = nn.Linear(5, 8)\n"
               "        self.lstm = nn.LSTM(8, 6, bidirectional=True)\n"
               "        self.gru = nn.GRU(12, 7)\n"
               "    def forward(self, x):\n"
               "        return self.gru(self.lstm(self.linear(x))[0])[0]\n"
               "torch.onnx.export(Model(), torch.randn(9, 1, 5), 'model.onnx', dynamo=False)\n");
    expect_exit(0, shell("\"$RNNBENCH_PYTHON\" export.py"));
    expect_exit(0, shell("rnnbench import model.onnx --out layers"));
    const struct outcome run = shell("rnnbench run layers/* --impl onednn,blas,torch,onnxruntime "
                                     "--checks values --budget 0.01");
    expect_text(expect_exit(0, run).out, "8 passed, 0 failed, 0 unsupported");
}
