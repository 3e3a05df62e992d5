/* Checks of how a kernel treats its buffers: what they held, where they lie, and their strides. */
#include "base/text.h"
#include "check/checks.h"
#include "model/keys.h"
#include "model/layouts.h"

static bool write_over_numbers(struct rb_trial *trial) {
    struct rb_check_step step = rb_plain_step(trial, "into outputs that hold other numbers");
    step.c.problem.req = RB_WRITE;
    step.c.problem.final = step.dirty = true;
    return rb_trial_step(trial, &step);
}

static bool drop_final_states(struct rb_trial *trial) {
    for (int call = 0; call < 2; call++)
        if (!write_over_numbers(trial))
            return false;
    /* The final states' old buffers are now unmapped, so any use of them faults. */
    struct rb_check_step step = rb_plain_step(trial, "with final=0 after final=1");
    step.c.problem.req = RB_WRITE;
    step.c.problem.final = false;
    step.arrangement.move = RB_MOVE_DATA;
    return rb_trial_step(trial, &step);
}

const struct rb_check rb_outputs_check = {"outputs",
                                          "every output is written, and unwanted ones are not",
                                          write_over_numbers,
                                          {{drop_final_states, rb_small_form, true}},
                                          .watches = RB_CAUSE_UNWRITTEN};

/* Calls twice with the req and then without it, since a plugin might remember the req. */
static bool repeat_and_drop(struct rb_trial *trial, rb_check_function *call_with_req,
                            const char *doing) {
    const size_t calls_before = trial->calls;
    for (int call = 0; call < 2; call++)
        if (!call_with_req(trial))
            return false;
    struct rb_case c = trial->c;
    c.problem.req = RB_WRITE;
    return trial->calls == calls_before || rb_trial_step_as(trial, c, doing);
}

static bool call_in_place(struct rb_trial *trial) {
    struct rb_case c = trial->c;
    c.problem.state = c.problem.final = true;
    c.problem.req = RB_INPLACE;
    return rb_trial_step_as(trial, c, "with req=inplace");
}

static bool stop_calling_in_place(struct rb_trial *trial) {
    return repeat_and_drop(trial, call_in_place, "with req=write after a call with req=inplace");
}

const struct rb_check rb_in_place_check = {"inplace",
                                           "final states on top of the initial ones",
                                           call_in_place,
                                           {{stop_calling_in_place, rb_small_form, true}}};

static bool add(struct rb_trial *trial) {
    struct rb_case c = trial->c;
    c.problem.req = RB_ADD;
    return rb_trial_step_as(trial, c, "with req=add");
}

static bool stop_adding(struct rb_trial *trial) {
    return repeat_and_drop(trial, add, "with req=write after a call with req=add");
}

const struct rb_check rb_accumulate_check = {
    "accumulate", "req=add onto non-zero outputs", add, {{stop_adding, rb_small_form, true}}};

static bool step_laid_out(struct rb_trial *trial, enum rb_layout layout, uint32_t gap,
                          const char *doing) {
    struct rb_case c = trial->c;
    c.problem.layout = layout;
    c.problem.gap = gap != 0 ? gap : c.problem.gap;
    return rb_trial_step_as(trial, c, doing);
}

static bool try_each_layout(struct rb_trial *trial) {
    for (size_t layout = RB_TNC + 1; layout < rb_layout_count(); layout++) {
        const bool padded = layout == RB_PADDED;
        const char *doing = rb_intern_printf("with layout=%s%s",
                                             rb_choice_name(rb_key_at(RB_KEY_LAYOUT), layout).text,
                                             padded ? " and a gap of 3" : "");
        if (!step_laid_out(trial, (enum rb_layout)layout, padded ? 3 : 0, doing))
            return false;
    }
    return true;
}

/* All in one context, since a plan's key may leave out the layout or the gap. */
static bool change_layouts(struct rb_trial *trial) {
    const size_t calls_before = trial->calls;
    return try_each_layout(trial) && step_laid_out(trial, RB_PADDED, 0, "with layout=padded") &&
           step_laid_out(trial, RB_PADDED, 1, "with layout=padded and a gap of 1") &&
           (trial->calls == calls_before ||
            step_laid_out(trial, RB_TNC, 0, "with layout=tnc after other layouts"));
}

const struct rb_check rb_layouts_check = {"layouts",
                                          "batch-first tensors, and rows with gaps between them",
                                          try_each_layout,
                                          {{change_layouts, rb_small_form, true}}};

/* Closes the context after the step, since a kernel may look at addresses only once. */
static bool step_placed(struct rb_trial *trial, enum rb_placement placement, const char *doing) {
    struct rb_check_step step = rb_plain_step(trial, doing);
    step.arrangement.placement = placement;
    return rb_trial_step(trial, &step) && rb_trial_close(trial, NULL);
}

static bool misalign(struct rb_trial *trial) {
    return step_placed(trial, RB_PLACE_MISALIGNED, "with every buffer one element off alignment");
}

static bool misalign_later(struct rb_trial *trial) {
    return rb_trial_begin(trial) &&
           step_placed(trial, RB_PLACE_MISALIGNED,
                       "with every buffer one element off alignment, after aligned ones");
}

const struct rb_check rb_alignment_check = {"alignment",
                                            "buffers one element off alignment",
                                            misalign,
                                            {{misalign_later, rb_small_form, true}}};

static bool check_bounds(struct rb_trial *trial) {
    return step_placed(trial, RB_PLACE_AT_START, "with a guard page before every buffer") &&
           step_placed(trial, RB_PLACE_AT_END, "with a guard page after every buffer");
}

const struct rb_check rb_bounds_check = {"bounds",
                                         "guard pages on both sides of every buffer",
                                         check_bounds,
                                         {{check_bounds, rb_small_form}},
                                         .watches = RB_CAUSE_OUT_OF_BOUNDS};
