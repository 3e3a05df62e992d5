/* The arena as the harness sees it: one problem's tensors, each between unused pages. All workers
 * share it, so implementations that take turns get the very same bytes. */
#ifndef RB_RUN_STAGE_H
#define RB_RUN_STAGE_H

#include "oracle/judge.h"
#include "run/trouble.h"
#include "wire/protocol.h"

enum rb_placement {
    RB_PLACE_ALIGNED,    /* To 64 bytes. */
    RB_PLACE_MISALIGNED, /* One float past that. */
    RB_PLACE_AT_START,   /* Right after a guard page. */
    RB_PLACE_AT_END,     /* Right before one. */
};

/* What moves goes where no tensor of the unmoved layout lies. */
enum rb_move { RB_MOVE_NOTHING, RB_MOVE_DATA, RB_MOVE_ALL };

struct rb_layout {
    enum rb_placement placement;
    enum rb_move move;
};

typedef struct rb_stage {
    int segment;
    char *memory;
    size_t bytes;

    struct rb_problem problem;
    struct rb_layout layout;
    GArray *slots;
    struct rb_binding *bindings; /* By slot. */
    uint64_t serial;             /* Rises when any tensor moves, */
    uint64_t parameter_serial;   /* and this when a parameter does. */
    uint64_t weights_digest;     /* Of the parameters in place; 0 if there are none. */
} rb_stage;

rb_stage *rb_stage_new(void);
void rb_stage_free(rb_stage *stage);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_stage, rb_stage_free)

/* The room on either side of a tensor in which an access counts as that tensor's overrun. */
size_t rb_stage_margin(void);

bool rb_stage_arrange(rb_stage *stage, const struct rb_problem *problem, struct rb_layout layout,
                      struct rb_trouble *trouble);

/* Undoes RB_MOVE_DATA. The tensors keep their contents, and the parameters their places. */
bool rb_stage_move_back(rb_stage *stage, struct rb_trouble *trouble);

/* Trusts nothing that is in the arena any more, and gives a large one's memory back. */
void rb_stage_reset(rb_stage *stage);

/* Gets every tensor ready for a call. With RB_ADD, outputs get the pattern whatever `fill` is. */
void rb_stage_load(rb_stage *stage, const rb_dataset *data, enum rb_fill fill);

/* Only the parameters, from a data set of any seq and batch. */
void rb_stage_load_parameters(rb_stage *stage, const rb_dataset *data);

static inline float *rb_stage_tensor(const rb_stage *stage, size_t slot) {
    return (float *)(stage->memory + stage->bindings[slot].offset);
}

/* Says what a worker was doing when it touched that byte. */
void rb_stage_explain_fault(const rb_stage *stage, size_t offset, const char *hook,
                            struct rb_trouble *trouble);

/* Looks for writes to the rest of each output's first and last page. */
bool rb_stage_check_slack(const rb_stage *stage, struct rb_trouble *trouble);

#endif
