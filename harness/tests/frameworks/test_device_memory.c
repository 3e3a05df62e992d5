/* What the torch plugin declares on a device. No GPU is needed: mock_device.py stands in for one. */
#include "tests/support.h"

SCRATCH_SUITE(device_memory);

#define DEVICE "$SOURCE/harness/tests/frameworks/mock_device.py"

enum { HOARD = 4096 };

Test(device_memory, it_is_the_weights_and_the_peak_beside_the_call_s_own_tensors) {
    expect_exit(0, shell("rnnbench run --impl a=" DEVICE ",b=" DEVICE " --env b:HOARD=%d --checks "
                         "values --budget 0.05 --out r.jsonl mode=gru hidden=8 seq=3 batch=2 "
                         "pass=infer,train",
                         HOARD));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    const struct rb_memory_record *plain = &result_at(results, 0)->memory;
    const struct rb_memory_record *hoarding = &result_at(results, 1)->memory;
    cr_expect(plain->declared);
    cr_expect_eq(plain->weights_bytes, plain->parameter_bytes);
    cr_expect_eq(plain->workspace_bytes, 0);
    cr_expect_gt(plain->scratch_bytes, 0);
    cr_expect_eq(hoarding->scratch_bytes, plain->scratch_bytes + HOARD);

    const struct rb_memory_record *training = &result_at(results, 2)->memory;
    cr_expect_gt(training->workspace_bytes, 0);
    cr_expect_eq(result_at(results, 3)->memory.workspace_bytes, training->workspace_bytes);
}
