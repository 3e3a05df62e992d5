/* How verdicts and figures read in every document. All results are interned. */
#ifndef RB_REPORT_PHRASES_H
#define RB_REPORT_PHRASES_H

#include "overview/overview.h"
#include "report/document.h"
#include "wording/names.h"

enum rb_tone rb_verdict_tone(enum rb_verdict verdict);

/* "0.988 .. 1.008", or NULL if there is no interval. */
const char *rb_ratio_interval(struct rb_ratio ratio);

/* The same as "-1.2% .. +0.8%". */
const char *rb_change_interval(struct rb_ratio ratio);

/* "0.998 (0.988 .. 1.008)" */
const char *rb_ratio_text(struct rb_ratio ratio);

/* " in 2 of 3 cases", " in all 3 cases", or nothing if there is only one. */
const char *rb_in_cases(size_t count, size_t total);

/* Of one pair of sides: "b is 2.00x as fast as a; more memory". NULL without times. */
const char *rb_comparison_sentence(const GPtrArray *comparisons);

/* The mark before the fastest time in a row. */
#define RB_BEST_MARK "*"

/* "fail", or where another run found otherwise, "fail in run 2". */
const char *rb_status_words(const rb_overview *overview, const struct rb_result_record *result);

/* Equal for remarks that differ only in their figures. */
const char *rb_without_figures(const char *remark);

#endif
