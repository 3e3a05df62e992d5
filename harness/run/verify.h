#ifndef RB_RUN_VERIFY_H
#define RB_RUN_VERIFY_H

#include "run/stage.h"

/* Judges the staged outputs of one kind, forward's or backward's. A failure names the worst
 * element. */
bool rb_verify(const rb_stage *stage, rb_dataset *data, enum rb_kind kind,
               const struct rb_tolerances *tolerances, struct rb_judgement *judgement,
               struct rb_trouble *trouble);

#endif
