/* Leaks and undeclared memory. The worker counts every byte, so a leak of any size shows. What
 * makes one is that it never stops: libraries fill caches on first use, and that is no fault. */
#include "check/memory.h"

#include <math.h>

#include "base/size.h"
#include "base/units.h"
#include "model/sizes.h"

/* Growth has to last through this many windows, each twice as long as the one before. */
enum { LEAK_WINDOWS = 6, CACHE_WINDOWS = 7 };
/* Shapes to fill a cache come from a square of seq by batch. The large one overflows the largest
 * cache that passes, which is the size of oneDNN's own. */
enum { CACHE_WIDTH = 2, SMALL_SQUARE = 16, LARGE_SQUARE = 34, LARGEST_CACHE = 1024 };
enum { MOST_LEAK_CALLS = 16, AUDITED_SEQ = 8, AUDITED_BATCH = 512 };
/* Larger weights take too long to pack again and again. */
enum { FEWEST_CYCLED_BYTES = 64 << 10, MOST_CYCLED_BYTES = 6 << 20 };

static bool step_unjudged(struct rb_trial *trial, struct rb_case c, uint32_t weights_draw) {
    const struct rb_step step = {
        .c = c, .recipe = {.weights_draw = weights_draw, .inputs_only = true}, .unjudged = true};
    return rb_trial_step(trial, &step);
}

static bool repeat_calls(struct rb_trial *trial) {
    const size_t calls =
        (size_t)CLAMP(RB_SPARE_COST / 4 / rb_call_cost(&trial->c.problem), 2, MOST_LEAK_CALLS);
    if (!step_unjudged(trial, trial->c, 0))
        return false;
    return !trial->session->context.planned ||
           rb_trial_expect(trial, rb_session_repeat(trial->session, calls));
}

/* Makes every buffer grow, which is where old ones get dropped. */
static bool grow(struct rb_trial *trial, uint32_t weights_draw) {
    const struct rb_case small = trial->c;
    struct rb_case large = rb_resized(small, small.problem.seq + 1, small.problem.batch + 1);
    large.problem.input *= 2;
    large.problem.hidden *= 2;
    return step_unjudged(trial, small, 0) &&
           (weights_draw == 0 || step_unjudged(trial, small, weights_draw)) &&
           step_unjudged(trial, large, 0);
}

static bool change_shapes_and_weights(struct rb_trial *trial) {
    return grow(trial, 1);
}

static bool grow_and_close(struct rb_trial *trial) {
    return grow(trial, 0) && rb_trial_close(trial, NULL);
}

static bool change_weights_and_close(struct rb_trial *trial) {
    return step_unjudged(trial, trial->c, 1) && step_unjudged(trial, trial->c, 0) &&
           rb_trial_close(trial, NULL);
}

static bool measure(struct rb_trial *trial, struct rb_usage *usage) {
    return rb_trial_expect(trial, rb_session_start(trial->session) &&
                                      rb_session_measure(trial->session, NULL, usage));
}

static int64_t bytes_of(const struct rb_usage *usage) {
    return usage->heap_bytes + usage->mapped_bytes;
}

static bool stays_flat(struct rb_trial *trial, bool (*cycle)(struct rb_trial *), const char *what) {
    struct rb_usage before, after = {0};
    if (!cycle(trial) || !measure(trial, &after))
        return false;
    for (unsigned window = 0; window < LEAK_WINDOWS; window++) {
        before = after;
        for (unsigned i = 0; i < 1U << window; i++)
            if (!cycle(trial))
                return false;
        if (!measure(trial, &after))
            return false;
        if (bytes_of(&after) <= bytes_of(&before) && after.handles <= before.handles)
            return true;
    }
    if (after.handles > before.handles)
        return rb_fail(&trial->failure, RB_CAUSE_WRONG,
                       "open files or threads keep growing with %s", what);
    return rb_fail(&trial->failure, RB_CAUSE_WRONG,
                   "memory keeps growing with %s: by %s in the last %u cycles", what,
                   rb_format_bytes((uint64_t)(bytes_of(&after) - bytes_of(&before))).text,
                   1U << (LEAK_WINDOWS - 1));
}

/* What a context gives back on closing after that many shapes, the first of them the largest. That
 * leaves out a library's own cache. */
static bool held_after(struct rb_trial *trial, size_t side, size_t shapes, int64_t *held) {
    for (size_t i = 0; i < shapes; i++)
        if (!step_unjudged(trial, rb_resized(trial->c, side - i % side, side - i / side), 0))
            return false;
    return rb_trial_close(trial, held);
}

static bool large_cache_is_bounded(struct rb_trial *trial) {
    int64_t full = 0, held = 0;
    if (!held_after(trial, LARGE_SQUARE, rb_round_up(LARGEST_CACHE, LARGE_SQUARE), &full) ||
        !held_after(trial, LARGE_SQUARE, LARGE_SQUARE * LARGE_SQUARE, &held))
        return false;
    return held <= full ||
           rb_fail(&trial->failure, RB_CAUSE_WRONG,
                   "the context still grows, by %s, with new shapes after the first %d, although "
                   "none is larger than the first",
                   rb_format_bytes((uint64_t)(held - full)).text, LARGEST_CACHE);
}

/* The case with every key at its default but the mode, the pass and the type. */
static struct rb_case plainest(struct rb_case c) {
    struct rb_case plain = rb_case_like(&c.problem, RB_KEY_BIT(RB_KEY_PASS));
    plain.problem.input = plain.problem.hidden = plain.problem.seq = CACHE_WIDTH;
    return plain;
}

/* A context that has seen its largest shape has no reason to grow with every smaller one. */
static bool cache_is_bounded(struct rb_trial *trial) {
    int64_t before = -1, held = 0;
    for (unsigned window = 1; window <= CACHE_WINDOWS; window++, before = held) {
        if (!held_after(trial, SMALL_SQUARE, (1U << window) - 1, &held))
            return false;
        if (held <= before)
            return true;
    }
    /* This takes thousands of plans, so one outcome stands for all cases of that mode and pass. */
    return rb_trial_once(trial, "large cache", plainest(trial->c), large_cache_is_bounded);
}

static bool check_growth(struct rb_trial *trial) {
    struct rb_case tiny = rb_resized(trial->c, 1, 1);
    tiny.problem.lengths = false;
    tiny.problem.input = tiny.problem.hidden = CACHE_WIDTH;
    tiny.problem.proj = MIN(tiny.problem.proj, CACHE_WIDTH);
    return stays_flat(trial, change_shapes_and_weights, "changing shapes and weights") &&
           rb_trial_close(trial, NULL) && stays_flat(trial, grow_and_close, "open and close") &&
           rb_trial_once(trial, "cache", tiny, cache_is_bounded);
}

/* A pool of threads, and what each of them holds, exist only here. */
static bool check_team(struct rb_trial *trial) {
    return stays_flat(trial, repeat_calls, "repeated calls on 2 threads") &&
           rb_trial_close(trial, NULL) &&
           stays_flat(trial, change_weights_and_close, "open, new weights and close on 2 threads");
}

bool rb_check_leaks(struct rb_trial *trial) {
    if (!stays_flat(trial, repeat_calls, "repeated calls"))
        return false;
    const uint64_t weight_bytes =
        rb_bytes_of(&trial->c.problem, rb_parameter_count(&trial->c.problem));
    /* Small weights are cycled where the check runs in full. */
    if (trial->brief && (weight_bytes < FEWEST_CYCLED_BYTES || weight_bytes > MOST_CYCLED_BYTES))
        return true;
    if (!rb_trial_close(trial, NULL) ||
        !stays_flat(trial, change_weights_and_close, "open, new weights and close") ||
        (!trial->brief && !rb_trial_once(trial, "growth", rb_typical(trial->c), check_growth)))
        return false;
    if (trial->threads > 1)
        return true;
    rb_trial_use_threads(trial, 2);
    const struct rb_case c = rb_trial_wants_teams(trial) ? trial->c : rb_typical(trial->c);
    return rb_trial_once(trial, "team", c, check_team);
}

/* A batch large enough for a small case's scratch to stand out from bookkeeping. */
static bool audit_large_batch(struct rb_trial *trial) {
    const struct rb_problem *p = &trial->c.problem;
    const double batch = fmin(RB_SPARE_COST / 2 / rb_flops(p, AUDITED_SEQ), AUDITED_BATCH);
    return step_unjudged(trial, rb_resized(trial->c, AUDITED_SEQ, (size_t)ceil(batch)), 0);
}

/* Every other check's closing is watched as well. */
bool rb_check_memory(struct rb_trial *trial) {
    if (trial->calls == 0 && !step_unjudged(trial, trial->c, 0))
        return false;
    return trial->brief || (rb_trial_close(trial, NULL) &&
                            rb_trial_once(trial, "audit", rb_typical(trial->c), audit_large_batch));
}
