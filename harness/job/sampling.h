/* When a comparison takes another sample, and when it stops. */
#ifndef RB_JOB_SAMPLING_H
#define RB_JOB_SAMPLING_H

#include "verdict/metrics.h"

/* A source of samples: real workers, or a simulation. */
struct rb_sampling_hooks {
    /* One launch or one long run of both sides. False if there can be no more. */
    bool (*take)(void *context, enum rb_source source);
    /* Judges the comparison from all samples so far. */
    void (*judge)(void *context, struct rb_comparison_record *comparison);
    double (*now)(void *context);
    void *context;
};

/* All zeros are the default. */
struct rb_budget {
    double seconds;
    size_t launches; /* If not 0, a limit in place of the default's seconds. */
};

/* False if `take` gave up, which leaves the comparison to be judged. */
bool rb_sample_to_verdict(const struct rb_sampling_hooks *hooks, struct rb_budget budget,
                          struct rb_comparison_record *comparison);

#endif
