/* Judges the outputs that a call has left in the arena. */
#ifndef RB_ARENA_VERIFY_H
#define RB_ARENA_VERIFY_H

#include "arena/arena.h"
#include "judge/compare.h"

/* Judges the arena's outputs of one kind, forward's or backward's. A failure names the worst
 * element. */
bool rb_verify(const rb_arena *arena, rb_dataset *data, enum rb_kind kind,
               const struct rb_tolerances *tolerances, struct rb_judgement *judgement,
               struct rb_failure *failure);
/* Those of forward and, in training, of backward. */
bool rb_verify_call(const rb_arena *arena, rb_dataset *data, const struct rb_tolerances *tolerances,
                    struct rb_failure *failure);

/* Of an output of forward that the arena holds. */
struct rb_errors rb_arena_errors(const rb_arena *arena, const rb_dataset *data, enum rb_role role);

#endif
