/* From two sides' rounds, memory and status to a verdict, as harness/docs/measuring.md says. */
#ifndef RB_ANALYZE_VERDICT_H
#define RB_ANALYZE_VERDICT_H

#include "base/statistics.h"
#include "store/records.h"

#define RB_DEFAULT_THRESHOLD 0.03

/* Whether the verdict may be looked at after that many launches. */
bool rb_is_look(size_t launches);

/* Sets ratio, verdict and reason from the record alone, whose rounds were taken in pairs. */
void rb_judge_paired(struct rb_comparison_record *comparison);

/* By time alone: growth in memory is no reason to leave the ratio vague. */
bool rb_needs_more_launches(const struct rb_comparison_record *comparison);

/* As rb_judge_paired, for sides that were timed apart, with an interval widened by the record's
 * drift. */
void rb_judge_unpaired(struct rb_comparison_record *comparison, uint32_t candidate_rounds);

/* The same from status and memory alone. */
void rb_judge_untimed(struct rb_comparison_record *comparison);

/* The logarithm of a time, from samples laid out [launch][round]. */
struct rb_estimate rb_log_time(const GArray *samples_s, uint32_t rounds);

/* A side as a result has it. The samples are shared. */
struct rb_side_record rb_side_of(const struct rb_result_record *result);

/* Where a side's own reason explains the verdict, makes it the comparison's. */
void rb_explain_sides(struct rb_comparison_record *comparison, const char *baseline_reason,
                      const char *candidate_reason);

#endif
