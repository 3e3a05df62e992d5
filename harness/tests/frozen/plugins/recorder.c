/* naive, which appends a digest of each call's parameters and inputs to the file $RECORD. */
#define rnnbench_impl naive_impl
#include "naive.c"
#undef rnnbench_impl

static uint64_t digest_of(const struct rb_tensor *tensor) {
    size_t count = 1;
    for (size_t axis = 0; axis < tensor->rank; axis++)
        count *= tensor->dims[axis];
    uint64_t digest = tensor->layer << 16 | tensor->direction << 8 | tensor->role;
    for (size_t i = 0; i < count; i++) {
        uint32_t bits;
        memcpy(&bits, (const uint32_t *)tensor->data + i, sizeof bits);
        digest = (digest ^ bits) * UINT64_C(0x100000001b3);
        digest ^= digest >> 32;
    }
    return digest;
}

static bool is_drawn(enum rb_role role) {
    return role <= RB_WEIGHT_PEEPHOLE || role == RB_DY || role == RB_DHN || role == RB_DCN;
}

static void record(const char *hook, const struct rb_call *call) {
    uint64_t digest = 0;
    for (size_t i = 0; i < call->count; i++)
        if (is_drawn(call->tensors[i]->role))
            digest += digest_of(call->tensors[i]);
    FILE *file = fopen(getenv("RECORD"), "a");
    fprintf(file, "%s hidden=%zu %016llx\n", hook, call->problem->hidden,
            (unsigned long long)digest);
    fclose(file);
}

static enum rb_status record_forward(void *context, const struct rb_call *call,
                                     struct rb_reason *why) {
    record("forward", call);
    return forward(context, call, why);
}

static enum rb_status record_backward(void *context, const struct rb_call *call,
                                      struct rb_reason *why) {
    record("backward", call);
    return backward(context, call, why);
}

__attribute__((visibility("default"))) const struct rb_impl *rnnbench_impl(void) {
    static struct rb_impl impl;
    impl = *naive_impl();
    impl.forward = record_forward;
    impl.backward = record_backward;
    return &impl;
}
