/* Turns an overview into a document. */
#ifndef RB_REPORT_DESCRIBE_H
#define RB_REPORT_DESCRIBE_H

#include "report/sections.h"

/* All sections in detail. Past `most_in_full`, failures and remarks are cut to the essentials. */
rb_document *rb_describe(const rb_overview *overview, size_t most_in_full);

/* What can be read in a few seconds. */
rb_document *rb_describe_briefly(const rb_overview *overview, struct rb_brief_limits limits);

#endif
