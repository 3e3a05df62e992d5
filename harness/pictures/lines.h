/* Pictures of lines: a panel for each case, a line for each implementation. */
#ifndef RB_PICTURES_LINES_H
#define RB_PICTURES_LINES_H

#include "pictures/quantities.h"

/* A timed result's place in such a picture. */
struct rb_point {
    const struct rb_result_record *result;
    struct rb_label panel;
    double x;
    const char *tick; /* What the axis shows for x; NULL for the number. */
};

struct rb_lines {
    const char *name, *title, *x_axis, *axis;
    const struct rb_quantity *quantity;
    /* Turns a figure into what is drawn, given the first of its line. NULL draws it as it is. */
    double (*relative)(double value, double first);
    bool from_zero, ideal; /* `ideal` adds a line proportional to x. */
};

/* Keys for rb_group_by: the implementation, and x as text. */
const void *rb_point_impl(const void *point);
const void *rb_point_x(const void *point);

/* The struct rb_points by panel, in the order of x, less the panels where x does not vary. */
GPtrArray *rb_panels_of(GArray *points);

void rb_add_lines(const struct rb_gallery *gallery, const GPtrArray *panels, struct rb_lines lines);

#endif
