/* What blas and onednn both claim, and the structs that an older harness passes shorter. */
#ifndef COMMON_INTERFACE_H
#define COMMON_INTERFACE_H

#include <rnnbench.h>
#include <string.h>

#define SUPPORTED_FEATURES                                                                         \
    (RB_FEATURES_V1 | RB_FEATURE_AUGRU | RB_FEATURE_AUGRU_CLASSIC | RB_FEATURE_NTC |               \
     RB_FEATURE_PADDED | RB_FEATURE_NONFINITE | RB_FEATURE_CONCURRENT | RB_FEATURE_BF16 |          \
     RB_FEATURE_F16 | RB_FEATURE_INT8 | RB_FEATURE_FULL_WEIGHTS)

/* A copy whose every field can be read. */
static inline struct rb_problem whole_problem(const struct rb_problem *given) {
    struct rb_problem problem = {0};
    memcpy(&problem, given, given->size < sizeof problem ? given->size : sizeof problem);
    problem.size = sizeof problem;
    return problem;
}

static inline bool report_takes_warning(const struct rb_report *report) {
    return report->size >= offsetof(struct rb_report, warning) + sizeof report->warning;
}

static inline void report_missing_threads(struct rb_report *report, size_t granted, size_t wanted) {
    if (granted < wanted && report_takes_warning(report))
        (void)snprintf(report->warning, sizeof report->warning,
                       "OpenMP gave %zu of %zu threads; unset OMP_THREAD_LIMIT, "
                       "OMP_MAX_ACTIVE_LEVELS and OMP_DYNAMIC",
                       granted, wanted);
}

#endif
