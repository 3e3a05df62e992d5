/* One implementation on one case, and the steps that checks are made of. */
#ifndef RB_CHECK_TRIAL_H
#define RB_CHECK_TRIAL_H

#include "check/datasets.h"
#include "check/forms.h"
#include "check/settings.h"
#include "check/workers.h"
#include "judge/activation_errors.h"
#include "judge/compare.h"

struct rb_trial {
    struct rb_check_settings settings;
    rb_workers *workers;
    rb_datasets *datasets;
    GHashTable *passed; /* The verdict of each check of a kernel that has passed on a form. */
    const struct rb_plugin *plugin;
    uint32_t threads;

    struct rb_case c;
    bool stands_in;     /* `c` is a small form of the case that was asked for. */
    bool declines_form; /* The plugin has refused to plan that form. */
    double timeout;
    /* `watched` checks fail whichever check's call shows the fault. */
    rb_check_set failed, watched;
    size_t calls;
    bool has_planned_case;   /* The plugin has accepted the very case that was asked for. */
    struct rb_errors errors; /* The errors on the case's own data. */
    struct rb_activation_errors activations; /* If this trial has read them in full. */
    const char *kernel; /* That the plugin named for the case itself, or NULL. */

    struct rb_diagnosis *diagnosis; /* NULL where nobody reads why a check failed. */

    /* The session that the running check uses. */
    rb_session *session;
    struct rb_failure failure;
    struct rb_judgement judgement;
    const char *doing;  /* What the current step is, for messages; NULL for the plain case. */
    rb_dataset *loaded; /* The data behind the latest call. */
    const char *note;   /* A remark to record with a pass. */
};

enum rb_backward {
    RB_BACKWARD_NEXT,
    RB_BACKWARD_NEVER,
    RB_BACKWARD_UNMOVED, /* After the data has gone back to where the arrangement moved it from. */
};

/* One call, forward and in training backward, in the trial's open context. */
struct rb_check_step {
    const char *doing;
    struct rb_case c;
    struct rb_recipe recipe; /* The trial sets its seed. */
    struct rb_arrangement arrangement;
    enum rb_backward backward;
    bool own_file; /* The data is the tensor file's, although the case differs. */
    bool dirty;    /* Outputs start as plausible numbers instead of NaN. */
    bool unjudged; /* The outputs are not judged; only watched faults count. */
};

/* What check/diagnosis.h works from. */
struct rb_diagnosis {
    double slip_budget; /* Shared by all cases of a checker. */
    bool has_step;      /* The running check failed in that step. */
    struct rb_check_step step;
};

/* The step that runs the case as it is. */
struct rb_check_step rb_plain_step(const struct rb_trial *trial, const char *doing);

bool rb_trial_claims(const struct rb_trial *trial, const struct rb_case *c);

/* What the plugin may round to and approximate on this case; NULL for plain fp32. */
const struct rb_precision *rb_trial_precision(const struct rb_trial *trial);

/* Whether the case gets every team of threads: it has rows and units enough for all to share. */
bool rb_trial_wants_teams(const struct rb_trial *trial);

/* Later steps run in the worker with that many threads. No context may be open. */
void rb_trial_use_threads(struct rb_trial *trial, uint32_t threads);

rb_dataset *rb_trial_data(struct rb_trial *trial, const struct rb_check_step *step);

/* The functions below return false when the check has failed. */

/* A step that the plugin has not claimed, or declines, is passed over. */
bool rb_trial_step(struct rb_trial *trial, const struct rb_check_step *step);
bool rb_trial_step_as(struct rb_trial *trial, struct rb_case c, const char *doing);
/* Runs the plain step, unless the open context has just run the case. */
bool rb_trial_begin(struct rb_trial *trial);

/* The parts of a step, for checks that need them apart. Loading ends with rb_trial_prepare. */
bool rb_trial_load(struct rb_trial *trial, const struct rb_check_step *step, bool *declined);
bool rb_trial_prepare(struct rb_trial *trial, bool *declined);
bool rb_trial_call(struct rb_trial *trial, enum rb_kind outputs);
bool rb_trial_judge(struct rb_trial *trial, enum rb_kind outputs);

/* `held`, if given, gets the bytes that closing gave back. */
bool rb_trial_close(struct rb_trial *trial, int64_t *held);
/* Takes over the session's failure unless `succeeded`. */
bool rb_trial_expect(struct rb_trial *trial, bool succeeded);

#endif
