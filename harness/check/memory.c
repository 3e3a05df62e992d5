/* Checks for leaks and undeclared memory. The worker counts every byte, so a leak of any size
 * shows. Growth is a leak only if it never stops: libraries may fill caches on first use. */
#include "base/size.h"
#include "base/units.h"
#include "check/checks.h"

/* Growth has to last through this many windows, each twice as long as the one before. */
enum { LEAK_WINDOWS = 6, CACHE_WINDOWS = 7 };
/* Shapes to fill a cache come from a square of seq by batch. The large one overflows the largest
 * cache that passes, which is the size of oneDNN's own. */
enum { SMALL_SQUARE = 16, LARGE_SQUARE = 34, LARGEST_CACHE = 1024 };
enum { REPEATED_CALLS = 8, AUDITED_SEQ = 8, AUDITED_BATCH = 512 };

static bool step_unjudged(struct rb_trial *trial, struct rb_case c, uint32_t weights_draw) {
    const struct rb_check_step step = {
        .c = c, .recipe = {.weights_draw = weights_draw, .inputs_only = true}, .unjudged = true};
    return rb_trial_step(trial, &step);
}

static bool repeat_calls(struct rb_trial *trial) {
    if (!step_unjudged(trial, trial->c, 0))
        return false;
    return !trial->session->context.planned ||
           rb_trial_expect(trial, rb_session_repeat(trial->session, REPEATED_CALLS));
}

/* Makes every buffer grow, since that is when a kernel may lose the old ones. */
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

/* A context that has seen its largest shape has no reason to grow with every smaller one. */
static bool cache_is_bounded(struct rb_trial *trial) {
    int64_t before = -1, held = 0;
    for (unsigned window = 1; window <= CACHE_WINDOWS; window++, before = held) {
        if (!held_after(trial, SMALL_SQUARE, (1U << window) - 1, &held))
            return false;
        if (held <= before)
            return true;
    }
    return large_cache_is_bounded(trial);
}

static bool check_growth(struct rb_trial *trial) {
    return stays_flat(trial, change_shapes_and_weights, "changing shapes and weights") &&
           rb_trial_close(trial, NULL) && stays_flat(trial, grow_and_close, "open and close");
}

/* Checks with several threads, since a thread pool and its buffers exist only then. */
static bool check_team(struct rb_trial *trial) {
    rb_trial_use_threads(trial, MAX(trial->threads, 2));
    return stays_flat(trial, repeat_calls, "repeated calls on several threads") &&
           rb_trial_close(trial, NULL) &&
           stays_flat(trial, change_weights_and_close,
                      "open, new weights and close on several threads");
}

static bool check_calls(struct rb_trial *trial) {
    return stays_flat(trial, repeat_calls, "repeated calls");
}

static bool check_whole_life(struct rb_trial *trial) {
    return stays_flat(trial, change_weights_and_close, "open, new weights and close");
}

static bool to_counted_memory(const struct rb_trial *trial, const char **note) {
    *note = "memory cannot be counted under a preloaded allocator";
    return trial->plugin->counts_memory;
}

static bool to_declared_memory(const struct rb_trial *trial, const char **note) {
    *note = "the plugin has no report hook";
    return trial->plugin->reports_memory && to_counted_memory(trial, note);
}

const struct rb_check rb_leaks_check = {"leaks",
                                        "flat memory over calls, plans and contexts",
                                        check_whole_life,
                                        {{check_calls, rb_small_form, true},
                                         {check_growth, rb_tiny_form},
                                         {cache_is_bounded, rb_bare_form},
                                         {check_team, rb_team_form, true}},
                                        .applies = to_counted_memory};

/* Memory is audited whenever a context closes, so a call is needed only if there has been none. */
static bool audit_case(struct rb_trial *trial) {
    return trial->calls > 0 || step_unjudged(trial, trial->c, 0);
}

/* A batch large enough for a small case's scratch to stand out from bookkeeping. */
static bool audit_large_batch(struct rb_trial *trial) {
    return step_unjudged(trial, rb_resized(trial->c, AUDITED_SEQ, AUDITED_BATCH), 0);
}

const struct rb_check rb_memory_check = {"memory",
                                         "declared memory against measured",
                                         audit_case,
                                         {{audit_large_batch, rb_tiny_form}},
                                         .watches = RB_CAUSE_UNDECLARED_MEMORY,
                                         .applies = to_declared_memory};
