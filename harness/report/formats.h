/* The formats of a report. Each function appends a whole report to `out`. */
#ifndef RB_REPORT_FORMATS_H
#define RB_REPORT_FORMATS_H

#include "overview/overview.h"

void rb_render_table(GString *out, const rb_overview *overview, bool details, bool colored);
void rb_render_html(GString *out, const rb_overview *overview, const GArray *images);
void rb_render_markdown(GString *out, const rb_overview *overview);
void rb_render_csv(GString *out, const rb_overview *overview);
void rb_render_junit(GString *out, const rb_overview *overview);
void rb_render_gbench(GString *out, const rb_overview *overview);

#endif
