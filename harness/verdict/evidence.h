/* What two sides' launches show about the ratio of one metric, as harness/docs/measuring.md says.
 */
#ifndef RB_VERDICT_EVIDENCE_H
#define RB_VERDICT_EVIDENCE_H

#include "base/statistics.h"
#include "verdict/metrics.h"

/* Logarithms of the candidate over the baseline. */
struct rb_evidence {
    double centre;
    /* Bounds for claiming a change. A false claim in any one case makes a gate red, so all cases
     * divide the chance of an error among them (Bonferroni). */
    double claim_low, claim_high;
    /* The bound for passing. A gate passes only if every case does, so this one needs no such
     * correction. */
    double pass_high;
    double baseline; /* The logarithm of the baseline's own figure. */
    size_t launches;
};

enum {
    RB_FIRST_LOOK = 6,         /* The launches before a live comparison's first look. */
    RB_FIRST_TRIMMED_LOOK = 8, /* A first look at this many launches can afford to trim them. */
};

/* The launches that both sides have of a metric. */
size_t rb_paired_launches(const struct rb_comparison_record *comparison,
                          const struct rb_metric *metric);

/* The number of launches at the next look (interim analysis), or with 0 at the first. */
size_t rb_look_after(const struct rb_comparison_record *comparison, size_t launches);

/* Whether the verdict may be looked at after that many launches. */
bool rb_is_look(const struct rb_comparison_record *comparison, size_t launches);

/* The evidence from the first so many launches. `share` is the metric's part, up to 1, of the
 * case's chance of a false alarm. Both sides need samples. */
struct rb_evidence rb_paired_evidence(const struct rb_comparison_record *comparison,
                                      const struct rb_metric *metric, size_t launches,
                                      double share);

/* The same for sides that were timed apart, widened by the record's drift. */
struct rb_evidence rb_unpaired_evidence(const struct rb_comparison_record *comparison,
                                        uint32_t candidate_rounds, const struct rb_metric *metric,
                                        double share);

/* The logarithm of a time, from samples laid out [launch][round]. */
struct rb_estimate rb_log_time(const GArray *samples_s, uint32_t rounds);

#endif
