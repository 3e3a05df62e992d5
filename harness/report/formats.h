/* Each format appends a whole report to `out`. */
#ifndef RB_REPORT_FORMATS_H
#define RB_REPORT_FORMATS_H

#include "report/view.h"

void rb_render_table(GString *out, const rb_view *view, bool colored);
bool rb_render_html(GString *out, const rb_view *view, GError **error);
void rb_render_markdown(GString *out, const rb_view *view);
void rb_render_csv(GString *out, const rb_view *view);
void rb_render_junit(GString *out, const rb_view *view);
void rb_render_gbench(GString *out, const rb_view *view);

#endif
