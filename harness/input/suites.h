/* The case files that come with rnnbench. */
#ifndef RB_INPUT_SUITES_H
#define RB_INPUT_SUITES_H

#include <glib.h>

/* Sorted. Free them. */
GStrv rb_suite_names(void);

/* NULL if there is no such suite. Free it. */
char *rb_suite_path(const char *name);

#endif
