/* Faults that need history: the first call of a context is right. */
#include "kernel.h"

static bool always(const struct kernel *k, const struct rb_tensor *t, const float *old) {
    (void)k, (void)t, (void)old;
    return true;
}

static bool is_bias(const struct kernel *k, const struct rb_tensor *t, const float *old) {
    (void)k, (void)old;
    return t->role == RB_BIAS_IH || t->role == RB_BIAS_HH;
}

static bool starts_alike(const struct kernel *k, const struct rb_tensor *t, const float *old) {
    (void)k;
    return *(const float *)t->data == *old;
}

static bool is_lone_bias_change(const struct kernel *k, const struct rb_tensor *t,
                                const float *old) {
    return is_bias(k, t, old) && starts_alike(k, t, old);
}

static bool follows_a_plan(const struct kernel *k, const struct rb_tensor *t, const float *old) {
    (void)t, (void)old;
    return k->calls_in_plan == 0;
}

static bool has_threads(const struct kernel *k, const struct rb_tensor *t, const float *old) {
    (void)t, (void)old;
    return k->threads > 1;
}

static bool follows_training(const struct kernel *k, const struct rb_tensor *t, const float *old) {
    (void)t, (void)old;
    return k->problem.pass == RB_INFER && k->earlier_problem.pass == RB_TRAIN;
}

static void remember_pointer(struct kernel *k, enum rb_role role) {
    if (k->calls_in_plan == 0)
        k->pointer = given(k, role);
    redirect(k, role, k->pointer);
}

static void remember_output_pointer(struct kernel *k) {
    remember_pointer(k, RB_Y);
}

static void remember_weights_pointer(struct kernel *k) {
    remember_pointer(k, RB_WEIGHT_HH);
}

/* Gives the call the values that the tensor had when they were last fresh. */
static void use_saved(struct kernel *k, enum rb_role role, bool fresh) {
    const struct floats now = tensor(k, role);
    if (fresh || now.count > k->kept.count)
        copy_floats(fit(&k->kept, now.count), now.data, now.count);
    if (now.count > 0)
        redirect(k, role, k->kept.data);
}

static void reuse_input_at_same_address(struct kernel *k) {
    use_saved(k, RB_X, k->calls_in_plan == 0 || k->pointer != given(k, RB_X));
    k->pointer = given(k, RB_X);
}

static void load_streaming_state_once(struct kernel *k) {
    use_saved(k, RB_H0, k->problem.seq > 1 || k->calls_in_plan == 0);
}

static void spoil_third_call(struct kernel *k) {
    if (k->calls == 2)
        given(k, RB_Y)[0] += 1e-2F;
}

static void spoil_after_many_calls(struct kernel *k) {
    if (k->calls >= 200)
        given(k, RB_Y)[0] += 1e-2F;
}

static bool same_network(const struct rb_problem *a, const struct rb_problem *b) {
    return a->hidden == b->hidden && a->input == b->input;
}

static void keep_smaller_batch(struct kernel *k) {
    const struct rb_problem *old = &k->earlier_problem;
    if (same_network(old, &k->problem) && old->batch > 1 && k->problem.batch > 4 * old->batch)
        k->problem.batch = old->batch;
}

static void key_plan_by_tokens(struct kernel *k) {
    const struct rb_problem *old = &k->earlier_problem;
    struct rb_problem *p = &k->problem;
    /* Of two shapes with as many tokens, the one with fewer rows stays within the states. */
    if (same_network(old, p) && !p->lengths && old->seq * old->batch == p->seq * p->batch &&
        old->batch < p->batch) {
        p->seq = old->seq;
        p->batch = old->batch;
    }
}

static void key_plan_without_input(struct kernel *k) {
    const struct rb_problem *old = &k->earlier_problem;
    if (old->hidden == k->problem.hidden && old->input < k->problem.input)
        k->problem.input = old->input;
}

/* What was packed for one GRU serves the other, until the weights change. */
static void key_packing_without_mode(struct kernel *k) {
    if (k->given->weights_version == k->packed_version &&
        rb_gates(&k->earlier_problem) == rb_gates(&k->problem) &&
        k->earlier_problem.mode != k->problem.mode)
        clear_floats(tensor(k, RB_BIAS_HH));
    k->packed_version = k->given->weights_version;
}

static void keep_earlier_bias(struct kernel *k) {
    const struct rb_problem *p = &k->problem;
    if (p->bias)
        use_saved(k, RB_BIAS_IH, true);
    else if (k->kept.count >= rb_gates(p) * p->hidden)
        redirect(k, RB_BIAS_IH, k->kept.data);
}

/* The workspace's copy of x is renewed only by a shape that fills it. */
static void save_input_unless_smaller(struct kernel *k) {
    use_saved(k, RB_X, tensor(k, RB_X).count >= k->kept.count);
}

const struct fault cache_faults[] = {
    {"stale_weights", .skips_packing = always},
    {"stale_bias", .skips_packing = is_bias},
    {"weights_hashed_in_part", .skips_packing = starts_alike},
    {"bias_hashed_in_part", .skips_packing = is_lone_bias_change},
    {"stale_weights_after_plan", .skips_packing = follows_a_plan},
    {"stale_weights_after_training", .skips_packing = follows_training},
    {"stale_weights_on_threads", .skips_packing = has_threads},
    {"remembers_output_pointer", .before_forward = remember_output_pointer},
    {"remembers_weights_pointer", .before_forward = remember_weights_pointer},
    {"input_cached_by_address", .before_forward = reuse_input_at_same_address},
    {"streaming_state_not_carried", .before_forward = load_streaming_state_once},
    {"third_call", .after_forward = spoil_third_call},
    {"after_many_calls", .after_forward = spoil_after_many_calls},
    {"batch_cannot_grow", .after_plan = keep_smaller_batch},
    {"plan_keyed_by_tokens", .after_plan = key_plan_by_tokens},
    {"plan_keyed_without_input", .after_plan = key_plan_without_input},
    {"packing_keyed_without_mode", .after_packing = key_packing_without_mode},
    {"absent_bias_stale", .before_forward = keep_earlier_bias},
    {"stale_workspace", .before_backward = save_input_unless_smaller},
    {0},
};
