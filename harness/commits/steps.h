/* The live comparisons of two commits that bisect and history are made of. */
#ifndef RB_COMMITS_STEPS_H
#define RB_COMMITS_STEPS_H

#include "commits/built_sides.h"
#include "commits/wrong_corners.h"
#include "job/recorder.h"

typedef struct rb_stepper {
    rb_job *job; /* With its cases. */
    const rb_project *project;
    struct rb_plugin_loader loader;
    const rb_build *anchor; /* A build that has the plugin. */
    GPtrArray *builds;      /* rb_build *, of the other commits that were used last. */
} rb_stepper;

struct rb_commit_step {
    const GPtrArray *cases;          /* Comparisons whose cases to take; NULL takes all. */
    rb_metric_set metrics;           /* The empty set keeps the job's metrics. */
    size_t most_launches;            /* With 0, or with --budget, it goes on to a verdict. */
    bool values_only;                /* The other checks have been made, or are not the question. */
    bool explains;                   /* Cases that are slower get profiled. */
    const rb_wrong_corners *corners; /* Further cases, which are only checked; may be NULL. */
};

struct rb_step_outcome {
    GArray *comparisons; /* As a commit's record has them; NULL if there is an obstacle. */
    const char *obstacle;
    const char *build_digest; /* Of the candidate. */
};

/* Builds what is not built. A commit that does not build or load is an obstacle, not an error. */
bool rb_take_step(const rb_stepper *stepper, const char *baseline, const char *candidate,
                  struct rb_commit_step step, struct rb_step_outcome *outcome, GError **error);

/* Gives the digest that a step would give for that commit now; NULL if there is an obstacle. */
bool rb_find_build_digest(const rb_stepper *stepper, const char *commit, const char **digest,
                          GError **error);

/* Checks the commit on the job's corners, as a gate does. It finds none if there is an obstacle. */
bool rb_check_corners_at(const rb_stepper *stepper, const char *commit, rb_wrong_corners *wrong,
                         GError **error);

/* Starts the run that the commits' records belong to. Any that the recorder has read must have had
 * the same anchor, cases and flags. */
bool rb_start_steps(const rb_stepper *stepper, rb_recorder *recorder, GError **error);

/* Warns on stderr if the anchor and that commit load the same code. */
bool rb_warn_of_same_code(const rb_stepper *stepper, const char *commit, GError **error);

/* Tells stderr what became of the commit. */
void rb_show_step(const struct rb_commit_record *commit);

#endif
