/* The naive plugin with bad manners, which the variable MANNER names. Those that concern a call
 * spare every case but hidden=3, so that a test can see the run go on. */
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "kernel.h"

enum { UNLUCKY_HIDDEN = 3 };

static bool has_manner(const char *name) {
    const char *manner = getenv("MANNER");
    return manner != NULL && strcmp(manner, name) == 0;
}

static bool is_set(const char *variable) {
    return variable != NULL && getenv(variable) != NULL;
}

static void sleep_forever(void) {
    for (;;)
        pause();
}

/* Lists the child in the file `children` of the working directory. */
static void fork_a_sleeper(void) {
    const pid_t child = fork();
    if (child == 0)
        sleep_forever();
    FILE *list = fopen("children", "a");
    if (list == NULL || fprintf(list, "%d\n", child) < 0 || fclose(list) != 0)
        abort();
}

/* As containers that size themselves by the allocator do. */
static void fill_usable_bytes(volatile char *block) {
    for (size_t i = malloc_usable_size((void *)block); i-- > 0;)
        block[i] = 1;
    free((void *)block);
}

static void allocate_or_abort(size_t bytes) {
    void *volatile block = malloc(bytes);
    if (block == NULL)
        abort();
    free(block);
}

/* After the arithmetic, so that its own first answer is right. */
static void spoil_bias(const struct rb_call *call) {
    float *bias = rb_find(call, RB_BIAS_IH, 0, 0);
    if (bias != NULL)
        *bias += 1;
}

static enum rb_status plan(void *context, const struct rb_problem *p, struct rb_reason *why) {
    if (has_manner("infers_only") && (p->pass == RB_TRAIN || p->lengths || p->peephole))
        abort();
    if (has_manner("claims_lstm_only") &&
        (p->mode != RB_LSTM || p->layers > 1 || p->direction != RB_FWD || p->proj != 0 ||
         p->req != RB_WRITE || p->pass != RB_INFER || p->lengths || p->peephole || !p->bias ||
         !p->state || !p->final))
        abort();
    if (has_manner("refuses_variable") && is_set(getenv("VARIABLE")))
        return rb_explain(why, RB_FAILED, "the variable is set");
    if (has_manner("declines") && p->hidden == UNLUCKY_HIDDEN)
        return rb_explain(why, RB_DECLINED, "three is unlucky");
    return naive_impl()->plan(context, p, why);
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    if (call->problem->hidden == UNLUCKY_HIDDEN) {
        if (has_manner("prints"))
            puts("chatter from forward");
        if (has_manner("fills_its_blocks")) {
            fill_usable_bytes(malloc(UNLUCKY_HIDDEN));
            fill_usable_bytes(pvalloc(UNLUCKY_HIDDEN));
        }
        if (has_manner("needs_a_gibibyte"))
            allocate_or_abort((size_t)1 << 30);
        if (has_manner("exits"))
            exit(0);
        if (has_manner("forks") || has_manner("forks_and_aborts"))
            fork_a_sleeper();
        if (has_manner("aborts") || has_manner("forks_and_aborts"))
            abort();
        if (has_manner("hangs"))
            sleep_forever();
        if (has_manner("fails"))
            return rb_explain(why, RB_FAILED, "three is unlucky");
    }
    const enum rb_status status = naive_impl()->forward(context, call, why);
    if (has_manner("writes_bias"))
        spoil_bias(call);
    return status;
}

const struct rb_impl *rnnbench_impl(void) {
    static struct {
        struct rb_impl impl;
        void (*future_hooks[8])(void);
    } table;
    struct rb_impl *impl = &table.impl;
    *impl = *naive_impl();
    impl->plan = plan;
    impl->forward = forward;

    if (has_manner("prints"))
        puts("chatter from loading");
    if (has_manner("crashes_on_load"))
        abort();
    if (has_manner("hangs_on_load"))
        sleep_forever();
    if (has_manner("wrong_abi"))
        impl->abi_major++;
    if (has_manner("short_table"))
        impl->size = offsetof(struct rb_impl, forward);
    if (has_manner("no_forward"))
        impl->forward = NULL;
    if (has_manner("no_backward") || has_manner("infers_only"))
        impl->backward = NULL;
    if (has_manner("infers_only"))
        impl->features &= ~(RB_FEATURE_TRAIN | RB_FEATURE_LENGTHS | RB_FEATURE_PEEPHOLE);
    if (has_manner("claims_lstm_only"))
        impl->features = RB_FEATURE_LSTM;
    if (has_manner("future_table")) {
        impl->size = sizeof table;
        impl->features |= UINT64_C(1) << 63;
        for (size_t i = 0; i < sizeof table.future_hooks / sizeof *table.future_hooks; i++)
            table.future_hooks[i] = abort;
    }
    return has_manner("no_table") ? NULL : impl;
}
