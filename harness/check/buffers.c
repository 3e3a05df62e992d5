#include "check/buffers.h"

bool rb_check_outputs(struct rb_trial *trial) {
    struct rb_step step = rb_plain_step(trial, "into outputs that hold other numbers");
    step.c.problem.req = RB_WRITE;
    step.c.problem.final = step.dirty = true;
    for (int call = 0; call < (trial->brief ? 1 : 2); call++)
        if (!rb_trial_step(trial, &step))
            return false;
    /* The final states' old buffers are now unmapped, so any use of them faults. */
    step.doing = "with final=0 after final=1";
    step.c.problem.final = step.dirty = false;
    step.arrangement.move = RB_MOVE_DATA;
    return trial->brief || rb_trial_step(trial, &step);
}

/* With the req twice, then without it, since a plugin might remember it. */
static bool check_req(struct rb_trial *trial, struct rb_case c, enum rb_req req,
                      const char *doing) {
    c.problem.req = req;
    if (!rb_trial_step_as(trial, c, doing))
        return false;
    if (trial->brief || !rb_trial_claims(trial, &c))
        return true;
    if (!rb_trial_step_as(trial, c, doing))
        return false;
    c.problem.req = RB_WRITE;
    return rb_trial_step_as(trial, c, rb_intern_printf("with req=write after a call %s", doing));
}

bool rb_check_in_place(struct rb_trial *trial) {
    struct rb_case c = trial->c;
    c.problem.state = c.problem.final = true;
    return check_req(trial, c, RB_INPLACE, "with req=inplace");
}

bool rb_check_accumulate(struct rb_trial *trial) {
    return check_req(trial, trial->c, RB_ADD, "with req=add");
}

/* All in one context, since a plan's key may leave out the layout or the gap. */
bool rb_check_layouts(struct rb_trial *trial) {
    static const struct {
        enum rb_layout layout;
        uint32_t gap;
        const char *doing;
    } turns[] = {
        {RB_NTC, 16, "with layout=ntc"},
        {RB_PADDED, 3, "with layout=padded and a gap of 3"},
        {RB_PADDED, 16, "with layout=padded"},
        {RB_PADDED, 1, "with layout=padded and a gap of 1"},
        {RB_TNC, 16, "with layout=tnc after other layouts"},
    };
    const size_t calls_before = trial->calls;
    for (size_t i = 0; i < (trial->brief ? 2 : G_N_ELEMENTS(turns)); i++) {
        struct rb_case c = trial->c;
        c.problem.layout = turns[i].layout;
        c.problem.gap = turns[i].gap;
        const bool applies = turns[i].layout != RB_TNC || trial->calls > calls_before;
        if (applies && !rb_trial_step_as(trial, c, turns[i].doing))
            return false;
    }
    return true;
}

/* In a context of its own, where that is cheap: a kernel may look at addresses only once. */
static bool step_placed(struct rb_trial *trial, enum rb_placement placement, const char *doing) {
    struct rb_step step = rb_plain_step(trial, doing);
    step.arrangement.placement = placement;
    return rb_trial_step(trial, &step) && (trial->brief || rb_trial_close(trial, NULL));
}

bool rb_check_alignment(struct rb_trial *trial) {
    struct rb_step aligned = rb_plain_step(trial, NULL);
    const char *doing = "with every buffer one element off alignment";
    if (!step_placed(trial, RB_PLACE_MISALIGNED, doing))
        return false;
    return trial->brief || (rb_trial_step(trial, &aligned) &&
                            step_placed(trial, RB_PLACE_MISALIGNED,
                                        rb_intern_printf("%s, after aligned ones", doing)));
}

bool rb_check_bounds(struct rb_trial *trial) {
    const bool end_only = trial->brief && rb_call_cost(&trial->c.problem) > RB_SPARE_COST;
    return (end_only ||
            step_placed(trial, RB_PLACE_AT_START, "with a guard page before every buffer")) &&
           step_placed(trial, RB_PLACE_AT_END, "with a guard page after every buffer");
}
