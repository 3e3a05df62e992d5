#ifndef RB_REPORT_DESCRIBE_H
#define RB_REPORT_DESCRIBE_H

#include "analyze/overview.h"
#include "report/document.h"

/* All sections. Past `most_in_full`, failures and remarks are cut to the essentials. */
rb_document *rb_describe(const rb_overview *overview, size_t most_in_full);

#endif
