/* Renders records. Nothing here runs a kernel. */
#ifndef RB_REPORT_REPORT_H
#define RB_REPORT_REPORT_H

#include "overview/overview.h"

enum rb_format {
    RB_FORMAT_TABLE, /* For a terminal. */
    RB_FORMAT_HTML,
    RB_FORMAT_MARKDOWN,
    RB_FORMAT_CSV,
    RB_FORMAT_JUNIT,
    RB_FORMAT_GBENCH,
};

#define RB_FORMAT_NAMES "table, html, md, csv, junit or gbench"

bool rb_format_parse(const char *name, enum rb_format *format, GError **error);

/* The format that a file name's extension stands for. */
bool rb_format_of_path(const char *path, enum rb_format *format, GError **error);

struct rb_report_style {
    enum rb_format format;
    bool details;         /* The table shows every figure, not just what fits a screen. */
    const GArray *images; /* For HTML: struct rb_image, the most telling first. */
};

/* Writes to `path` in one step, or to stdout if it is NULL. Never replaces a result file. */
bool rb_report(const rb_overview *overview, struct rb_report_style style, const char *path,
               GError **error);

#endif
