/* One implementation on one case, and the steps that checks are made of. */
#ifndef RB_CHECK_TRIAL_H
#define RB_CHECK_TRIAL_H

#include "check/checker.h"
#include "oracle/judge.h"

/* In running order. The first to fail names the fault, so a check comes before those that happen to
 * do what it does. */
enum rb_check_id {
    RB_VALUES,
    RB_INPUTS,
    RB_REPEAT,
    RB_WEIGHTS,
    RB_OUTPUTS,
    RB_SATURATION,
    RB_SPARSE,
    RB_SHAPES,
    RB_IN_PLACE,
    RB_ACCUMULATE,
    RB_CHUNKS,
    RB_PADDING,
    RB_ALTERNATE,
    RB_PASSES,
    RB_ALIGNMENT,
    RB_BOUNDS,
    RB_THREADS,
    RB_FPMODE,
    RB_MEMORY,
    RB_LEAKS,
    RB_CHECK_COUNT,
};

static inline rb_check_set rb_check_bit(enum rb_check_id check) {
    return UINT32_C(1) << check;
}

struct rb_finding {
    enum rb_check_id check;  /* The one that failed, */
    enum rb_check_id during; /* and the one whose calls showed it. */
    struct rb_failure failure;
};

struct rb_trial {
    rb_checker *checker;
    struct rb_case c;
    const struct rb_plugin *plugin;
    uint32_t threads;
    rb_check_set checks;
    bool insist;
    double timeout;
    const char *dump_folder;

    struct rb_check_record verdicts[RB_CHECK_COUNT];
    struct rb_finding findings[RB_CHECK_COUNT]; /* In the order found. */
    size_t finding_count;
    rb_check_set failed, watched; /* `watched` failures count whichever check's call shows them. */
    struct rb_judgement values;
    size_t calls;

    /* Of the running check. */
    rb_session *session;
    struct rb_failure failure;
    struct rb_judgement judgement;
    const char *doing;  /* What the current step is, for messages; NULL for the plain case. */
    rb_dataset *loaded; /* The data behind the latest call. */
};

enum rb_backward {
    RB_BACKWARD_NEXT,
    RB_BACKWARD_NEVER,
    RB_BACKWARD_UNMOVED, /* After the data has gone back to where the layout moved it from. */
};

/* One call, forward and in training backward, in the trial's open context. */
struct rb_step {
    const char *doing;
    struct rb_case c;
    struct rb_recipe recipe; /* The trial sets its seed. */
    struct rb_arrangement arrangement;
    enum rb_backward backward;
    bool own_file; /* The data is the tensor file's, although the case differs. */
    bool dirty;    /* Outputs start as plausible numbers instead of NaN. */
    bool unjudged; /* Only what is watched counts. */
};

struct rb_trial rb_trial_for(rb_checker *checker, const struct rb_case *c,
                             const struct rb_plugin *plugin, uint32_t threads);

/* Runs the checks. False if the case was declined or the harness failed: see `failure`. */
bool rb_trial_run(struct rb_trial *trial);

/* The step that runs the case as it is. */
struct rb_step rb_plain_step(const struct rb_trial *trial, const char *doing);

/* The case with another seq and batch, and ragged lengths if it had any. */
struct rb_case rb_resized(struct rb_case c, size_t seq, size_t batch);

/* The same network with at most two steps of two full rows. */
struct rb_case rb_in_miniature(struct rb_case c);

bool rb_trial_claims(const struct rb_trial *trial, const struct rb_case *c);

/* These are false when the check has failed. A step that the plugin has not claimed, or declines,
 * is passed over. */
bool rb_trial_step(struct rb_trial *trial, const struct rb_step *step);
bool rb_trial_prepare(struct rb_trial *trial, bool *declined);
bool rb_trial_judge(struct rb_trial *trial, enum rb_kind kind);
/* `held`, if given, gets the bytes that closing gave back. */
bool rb_trial_close(struct rb_trial *trial, int64_t *held);
/* Takes over the session's failure unless `succeeded`. */
bool rb_trial_expect(struct rb_trial *trial, bool succeeded);

/* Later steps run in the worker with that many threads. No context may be open. */
void rb_trial_use_threads(struct rb_trial *trial, uint32_t threads);

rb_dataset *rb_trial_data(struct rb_trial *trial, const struct rb_step *step);

#endif
