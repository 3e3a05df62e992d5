/* What the torch plugin declares on a device. No GPU is needed: mock_device.py stands in for one.
 */
#include "tests/support.h"

SCRATCH_SUITE(device_memory);

enum { HOARD = 1 << 20 };

Test(device_memory, it_is_the_weights_and_the_peak_beside_the_call_s_own_tensors) {
    expect_exit(0, shell("HOARD=%d rnnbench run --checks values,memory --budget 0.05 --out r.jsonl "
                         "--impl $SOURCE/harness/tests/frameworks/mock_device.py "
                         "mode=gru input=512 hidden=2 seq=2 batch=64 pass=infer,train",
                         HOARD));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    const struct rb_memory_record *inference = &result_at(results, 0)->memory;
    cr_expect(inference->declared);
    cr_expect_eq(inference->weights_bytes, inference->parameter_bytes);
    cr_expect_eq(inference->workspace_bytes, 0);
    /* x alone takes a quarter of the hoard. */
    cr_expect_geq(inference->scratch_bytes, HOARD);
    cr_expect_lt(inference->scratch_bytes, HOARD + HOARD / 8);
    cr_expect_gt(result_at(results, 1)->memory.workspace_bytes, 0);
}
