/* How verdicts and ratios read in every document. */
#ifndef RB_REPORT_WORDING_H
#define RB_REPORT_WORDING_H

#include "report/document.h"
#include "store/records.h"

enum rb_tone rb_verdict_tone(enum rb_verdict verdict);

/* "0.988 .. 1.008", or NULL if there is no interval. */
const char *rb_ratio_interval(struct rb_ratio ratio);

/* "0.998 (0.988 .. 1.008)" */
const char *rb_ratio_text(struct rb_ratio ratio);

#endif
