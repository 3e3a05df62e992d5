/* The arena as the harness sees it: one problem's tensors, each between unused pages. All workers
 * share it, so implementations that take turns get the very same bytes. */
#ifndef RB_ARENA_ARENA_H
#define RB_ARENA_ARENA_H

#include "arena/codec.h"
#include "model/failure.h"
#include "wire/protocol.h"

enum rb_placement {
    RB_PLACE_ALIGNED,    /* Aligned to 64 bytes. */
    RB_PLACE_MISALIGNED, /* One element past such a boundary. */
    RB_PLACE_AT_START,   /* Right after a guard page. */
    RB_PLACE_AT_END,     /* Ending right before a guard page. */
};

/* Which tensors move. They go to addresses that the unmoved arrangement does not use. */
enum rb_move { RB_MOVE_NOTHING, RB_MOVE_DATA, RB_MOVE_ALL };

struct rb_arrangement {
    enum rb_placement placement;
    enum rb_move move;
};

typedef struct rb_arena {
    int segment;
    char *memory;
    size_t bytes;

    struct rb_problem problem;
    struct rb_arrangement arrangement;
    GArray *slots;
    struct rb_binding *bindings; /* By slot. */
    uint64_t serial;             /* Rises when any tensor moves. */
    uint64_t parameter_serial;   /* Rises when a parameter moves. */
    uint64_t weights_digest;     /* Of the parameters now in the arena; 0 if there are none. */
} rb_arena;

rb_arena *rb_arena_new(void);
void rb_arena_free(rb_arena *arena);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_arena, rb_arena_free)

/* The room on either side of a tensor in which an access counts as that tensor's overrun. */
size_t rb_arena_margin(void);

bool rb_arena_arrange(rb_arena *arena, const struct rb_problem *problem,
                      struct rb_arrangement arrangement, struct rb_failure *failure);

/* Undoes RB_MOVE_DATA. The tensors keep their contents, and the parameters their places. */
bool rb_arena_move_back(rb_arena *arena, struct rb_failure *failure);

/* Trusts nothing that is in the arena any more, and gives a large one's memory back. */
void rb_arena_reset(rb_arena *arena);

/* Makes the next load rewrite all inputs. Call it after a plugin has written to them. */
void rb_arena_distrust_inputs(rb_arena *arena);

/* Gets every tensor ready for a call. With RB_ADD, outputs get the pattern whatever `fill` is. */
void rb_arena_load(rb_arena *arena, const rb_dataset *data, enum rb_fill fill);

/* Loads only the parameters, from a data set of any seq and batch. */
void rb_arena_load_parameters(rb_arena *arena, const rb_dataset *data);

/* The slot's descriptor, with its address in this process. */
struct rb_tensor rb_arena_tensor(const rb_arena *arena, size_t slot);

/* Says what a worker was doing when it touched that byte. */
void rb_arena_explain_fault(const rb_arena *arena, size_t offset, const char *hook,
                            struct rb_failure *failure);

/* Looks for writes to the rest of each output's first and last page, and to its gaps. */
bool rb_arena_check_slack(const rb_arena *arena, struct rb_failure *failure);

#endif
