/* The small forms of a case, on which the checks of a kernel run. Many cases have the same ones,
 * and the form of a form is itself. */
#ifndef RB_CHECK_FORMS_H
#define RB_CHECK_FORMS_H

#include "model/case.h"

/* The case with another seq and batch, and ragged lengths if it had any. */
struct rb_case rb_resized(struct rb_case c, size_t seq, size_t batch);

/* Whether the case has rows and units enough for a large team of threads to share. */
bool rb_has_work_for_teams(const struct rb_problem *problem);

/* Keeps every option of the case. Of each size it keeps only whether it is 1 or has a tail. */
struct rb_case rb_small_form(struct rb_case c);
/* The small form of the cell alone: one direction, and no option that concerns only the call. */
struct rb_case rb_cell_form(struct rb_case c);
/* The cell form, with enough work for every team of threads if the case itself has that. */
struct rb_case rb_team_form(struct rb_case c);
/* The case's network with a few units, which leaves room for every size to grow. */
struct rb_case rb_tiny_form(struct rb_case c);
/* Only the case's mode, pass and type, for checks that take very many calls. */
struct rb_case rb_bare_form(struct rb_case c);

#endif
