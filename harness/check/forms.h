/* The small forms of a case, on which the checks of a kernel run. Many cases have the same ones,
 * and the form of a form is itself. */
#ifndef RB_CHECK_FORMS_H
#define RB_CHECK_FORMS_H

#include "model/case.h"

/* The case with another seq and batch, and ragged lengths if it had any. */
struct rb_case rb_resized(struct rb_case c, size_t seq, size_t batch);

/* Whether the case has rows and units enough for a large team of threads to share. */
bool rb_has_work_for_teams(const struct rb_problem *problem);

/* Every option of the case. Of its sizes, only whether each is 1, and whether it has a tail. */
struct rb_case rb_small_form(struct rb_case c);
/* The same for its cell alone: one direction, and no option that concerns only the call. */
struct rb_case rb_cell_form(struct rb_case c);
/* That again, but with work for every team if the case has work for teams. */
struct rb_case rb_team_form(struct rb_case c);
/* Its network with a few units, which leaves room for every size to grow. */
struct rb_case rb_tiny_form(struct rb_case c);
/* Its mode, pass and type alone, for checks that take very many calls. */
struct rb_case rb_bare_form(struct rb_case c);

#endif
