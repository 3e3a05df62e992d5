/* How verdicts and figures read in every document. All results are interned. */
#ifndef RB_REPORT_WORDING_H
#define RB_REPORT_WORDING_H

#include "analyze/overview.h"
#include "report/document.h"

enum rb_tone rb_verdict_tone(enum rb_verdict verdict);

/* "0.988 .. 1.008", or NULL if there is no interval. */
const char *rb_ratio_interval(struct rb_ratio ratio);

/* "0.998 (0.988 .. 1.008)" */
const char *rb_ratio_text(struct rb_ratio ratio);

/* " in 2 of 3 cases", " in all 3 cases", or nothing if there is only one. */
const char *rb_in_cases(size_t count, size_t total);

/* Of one pair of sides: "b is 2.00x as fast as a, but uses more memory". NULL without times. */
const char *rb_comparison_sentence(const GPtrArray *comparisons);

/* Equal for remarks that differ only in their figures. */
const char *rb_without_figures(const char *remark);

#endif
