/* Each format appends a whole report to `out`. */
#ifndef RB_REPORT_FORMATS_H
#define RB_REPORT_FORMATS_H

#include "report/view.h"

void rb_render_table(GString *out, const rb_view *view, bool colored);

#endif
