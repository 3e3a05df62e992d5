/* Places a problem's tensors in shared memory, fills them, and explains stray accesses. */
#include "arena/arena.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "base/size.h"

enum {
    MARGIN_PAGES = 16,
    CACHE_LINE = 64,
    KEPT_BYTES = 64 << 20,
};

static size_t page_size(void) {
    return (size_t)getpagesize();
}

size_t rb_arena_margin(void) {
    return MARGIN_PAGES * page_size();
}

rb_arena *rb_arena_new(void) {
    return g_new0(rb_arena, 1);
}

static void unmap(rb_arena *arena) {
    if (arena->bytes > 0)
        shmdt(arena->memory);
    arena->bytes = 0;
}

void rb_arena_reset(rb_arena *arena) {
    g_clear_pointer(&arena->slots, g_array_unref);
    g_clear_pointer(&arena->bindings, g_free);
    if (arena->bytes > KEPT_BYTES)
        unmap(arena);
}

void rb_arena_free(rb_arena *arena) {
    rb_arena_reset(arena);
    unmap(arena);
    g_free(arena);
}

/* A System V segment, since neither a small /dev/shm nor `ulimit -f` limits one. Marked for removal
 * at once, it goes with its last user, and Linux lets workers attach to it until then. */
static bool grow(rb_arena *arena, size_t bytes, struct rb_failure *failure) {
    unmap(arena);
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    arena->segment = shmget(IPC_PRIVATE, bytes, 0600);
    arena->memory = arena->segment >= 0 ? shmat(arena->segment, NULL, 0) : MAP_FAILED;
    const int cause = errno;
    shmctl(arena->segment, IPC_RMID, NULL);
    sigprocmask(SIG_SETMASK, &before, NULL);
    arena->bytes = arena->memory != MAP_FAILED ? bytes : 0;
    return arena->bytes > 0 ||
           rb_fail(failure, RB_CAUSE_HARNESS, "cannot get %zu bytes of shared memory: %s", bytes,
                   g_strerror(cause));
}

static bool is_overwritten_state(const struct rb_slot *slot, enum rb_req req) {
    return req == RB_INPLACE && slot->axes == RB_AXES_STATES && slot->kind == RB_KIND_INPUT;
}

static bool is_overwriting_state(const struct rb_slot *slot, enum rb_req req) {
    return req == RB_INPLACE && slot->axes == RB_AXES_STATES && slot->kind == RB_KIND_OUTPUT;
}

static struct rb_binding describe(const struct rb_slot *slot, const struct rb_problem *problem) {
    const enum rb_req req = problem->req;
    const struct rb_tensor tensor = rb_describe_tensor(problem, slot);
    const struct rb_element_type *type = rb_element_type(slot->dtype);
    const bool spoilt =
        is_overwritten_state(slot, req) || (req == RB_ADD && slot->kind == RB_KIND_OUTPUT);
    /* Only inputs with three axes vary, since the attention has to stay within its range. */
    const bool varies = slot->kind == RB_KIND_INPUT && slot->rank == 3;
    return (struct rb_binding){
        .tensor = tensor,
        .bytes = rb_tensor_span(&tensor),
        .element_bytes = type->bytes,
        .sign_mask = varies ? type->sign_mask : 0,
        .nudge_mask = varies ? type->nudge_mask : 0,
        .for_weights = slot->kind == RB_KIND_PARAMETER,
        .for_forward = slot->kind <= RB_KIND_OUTPUT,
        .for_backward = !spoilt,
        .forward_writes = slot->kind == RB_KIND_OUTPUT || is_overwritten_state(slot, req),
        .backward_writes = slot->kind == RB_KIND_BACKWARD_OUTPUT,
        .is_alias = is_overwriting_state(slot, req),
        .carries_over =
            is_overwriting_state(slot, req) || (req == RB_ADD && rb_slot_is_output(slot)),
    };
}

static size_t offset_in_page(enum rb_placement placement, size_t slot,
                             const struct rb_binding *binding) {
    /* Staggered, as an allocator would: tensors that all start a page compete for cache sets. */
    const size_t aligned = (1 + 5 * slot) * CACHE_LINE % page_size();
    switch (placement) {
    case RB_PLACE_MISALIGNED:
        return aligned + binding->element_bytes;
    case RB_PLACE_AT_START:
        return 0;
    case RB_PLACE_AT_END:
        return rb_round_up(binding->bytes, page_size()) - binding->bytes;
    default:
        return aligned;
    }
}

/* Returns the arena size that the arrangement needs. */
static size_t place(const GArray *slots, const struct rb_problem *problem,
                    struct rb_arrangement arrangement, struct rb_binding *bindings) {
    size_t end = 0;
    for (size_t i = 0; i < slots->len; i++) {
        const struct rb_slot *slot = rb_slot_at(slots, i);
        bindings[i] = describe(slot, problem);
        if (bindings[i].is_alias) {
            bindings[i].offset =
                bindings[rb_slot_find(slots, rb_initial_role(slot->role), 0, 0)].offset;
            continue;
        }
        bindings[i].offset =
            end + rb_arena_margin() + offset_in_page(arrangement.placement, i, &bindings[i]);
        /* Offsets advance in coarse steps, so that small tensors keep their pages across shapes. */
        end = rb_round_up(bindings[i].offset + bindings[i].bytes, rb_arena_margin()) +
              rb_arena_margin();
    }
    if (arrangement.move == RB_MOVE_NOTHING)
        return end;
    /* Twice as far, to clear the unmoved arrangement of a problem with a few more tensors too. */
    for (size_t i = 0; i < slots->len; i++)
        if (arrangement.move == RB_MOVE_ALL || !bindings[i].for_weights)
            bindings[i].offset += 2 * end;
    return 3 * end;
}

static bool keeps_parameters(const rb_arena *arena, const struct rb_binding *bindings) {
    if (arena->bindings == NULL)
        return false;
    const struct rb_binding *old = arena->bindings;
    for (; old->for_weights && bindings->for_weights; old++, bindings++)
        if (old->offset != bindings->offset || old->bytes != bindings->bytes)
            return false;
    return old->for_weights == bindings->for_weights;
}

struct slack {
    size_t start, end;
};

static struct slack slack_of(const struct rb_binding *binding, bool after) {
    const size_t end = binding->offset + binding->bytes;
    return after ? (struct slack){end, rb_round_up(end, page_size())}
                 : (struct slack){binding->offset / page_size() * page_size(), binding->offset};
}

static void mark_slack(const rb_arena *arena, size_t slot) {
    for (int after = 0; after <= 1; after++) {
        const struct slack slack = slack_of(&arena->bindings[slot], after);
        memset(arena->memory + slack.start, RB_UNUSED_BYTE, slack.end - slack.start);
    }
}

void rb_arena_distrust_inputs(rb_arena *arena) {
    arena->weights_digest = 0;
    for (size_t i = 0; arena->slots != NULL && i < arena->slots->len; i++)
        if (!rb_slot_is_output(rb_slot_at(arena->slots, i)))
            mark_slack(arena, i);
}

struct rb_tensor rb_arena_tensor(const rb_arena *arena, size_t slot) {
    struct rb_tensor tensor = arena->bindings[slot].tensor;
    tensor.data = arena->memory + arena->bindings[slot].offset;
    return tensor;
}

bool rb_arena_arrange(rb_arena *arena, const struct rb_problem *problem,
                      struct rb_arrangement arrangement, struct rb_failure *failure) {
    if (arena->slots != NULL && rb_same_problem(problem, &arena->problem) &&
        arrangement.placement == arena->arrangement.placement &&
        arrangement.move == arena->arrangement.move)
        return true;

    g_autoptr(GArray) slots = rb_slots(problem);
    g_autofree struct rb_binding *bindings = g_new0(struct rb_binding, slots->len);
    const size_t needed = place(slots, problem, arrangement, bindings);
    if (needed > arena->bytes || !keeps_parameters(arena, bindings)) {
        arena->parameter_serial++;
        arena->weights_digest = 0;
    }
    g_clear_pointer(&arena->slots, g_array_unref);
    g_clear_pointer(&arena->bindings, g_free);
    if (needed > arena->bytes && !grow(arena, MAX(needed, KEPT_BYTES), &(struct rb_failure){0}) &&
        !grow(arena, needed, failure))
        return false;

    arena->slots = g_steal_pointer(&slots);
    arena->bindings = g_steal_pointer(&bindings);
    arena->problem = *problem;
    arena->arrangement = arrangement;
    arena->serial++;
    for (size_t i = 0; i < arena->slots->len; i++)
        mark_slack(arena, i);
    return true;
}

bool rb_arena_move_back(rb_arena *arena, struct rb_failure *failure) {
    const struct rb_problem problem = arena->problem;
    g_autofree struct rb_binding *moved =
        g_memdup2(arena->bindings, arena->slots->len * sizeof *moved);
    if (!rb_arena_arrange(arena, &problem, (struct rb_arrangement){arena->arrangement.placement},
                          failure))
        return false;
    for (size_t i = 0; i < arena->slots->len; i++)
        memmove(rb_arena_tensor(arena, i).data, arena->memory + moved[i].offset, moved[i].bytes);
    return true;
}

void rb_arena_load_parameters(rb_arena *arena, const rb_dataset *data) {
    if (arena->weights_digest == data->weights_digest)
        return;
    for (size_t i = 0; arena->bindings[i].for_weights; i++) {
        const struct rb_tensor tensor = rb_arena_tensor(arena, i);
        rb_encode_input(&tensor, data, i);
    }
    arena->weights_digest = data->weights_digest;
}

void rb_arena_load(rb_arena *arena, const rb_dataset *data, enum rb_fill fill) {
    const enum rb_req req = arena->problem.req;
    rb_arena_load_parameters(arena, data);
    for (size_t i = 0; i < arena->slots->len; i++) {
        const struct rb_slot *slot = rb_slot_at(arena->slots, i);
        const struct rb_tensor tensor = rb_arena_tensor(arena, i);
        /* An earlier plugin's overrun must not count against this one. */
        if (rb_slot_is_output(slot))
            mark_slack(arena, i);
        if (slot->kind == RB_KIND_PARAMETER || arena->bindings[i].is_alias)
            continue;
        if (rb_slot_is_output(slot))
            rb_encode_fill(&tensor, data, i, req == RB_ADD ? RB_FILL_PATTERN : fill);
        else
            rb_encode_input(&tensor, data, i);
    }
}

/* Reports a write to the byte at `offset`, which lies within the tensor's span. */
static bool blame_write(const rb_arena *arena, size_t slot, size_t offset, const char *writer,
                        struct rb_failure *failure) {
    bool in_gap = false;
    const char *place = rb_name_byte(&arena->bindings[slot].tensor, offset, &in_gap);
    return rb_fail(failure, in_gap ? RB_CAUSE_OUT_OF_BOUNDS : RB_CAUSE_WROTE_INPUT,
                   "%s wrote to %s of %s%s", writer, place, in_gap ? "" : "its input ",
                   rb_slot_name(rb_slot_at(arena->slots, slot)).text);
}

static bool blame_overrun(const rb_arena *arena, size_t slot, size_t offset, const char *action,
                          struct rb_failure *failure) {
    const struct rb_binding *binding = &arena->bindings[slot];
    const bool before = offset < binding->offset;
    return rb_fail(failure, RB_CAUSE_OUT_OF_BOUNDS, "%s byte %zu %s %s", action,
                   before ? binding->offset - offset
                          : offset - binding->offset - binding->bytes + 1,
                   before ? "before the start of" : "past the end of",
                   rb_slot_name(rb_slot_at(arena->slots, slot)).text);
}

void rb_arena_explain_fault(const rb_arena *arena, size_t offset, const char *hook,
                            struct rb_failure *failure) {
    for (size_t i = 0; arena->slots != NULL && i < arena->slots->len; i++) {
        const struct rb_binding *binding = &arena->bindings[i];
        if (offset + rb_arena_margin() < slack_of(binding, false).start ||
            offset >= slack_of(binding, true).end + rb_arena_margin())
            continue;
        if (offset - binding->offset < binding->bytes)
            blame_write(arena, i, offset - binding->offset, hook, failure);
        else
            blame_overrun(arena, i, offset, rb_intern_printf("%s touched", hook), failure);
        return;
    }
    rb_fail(failure, RB_CAUSE_WRONG,
            "%s touched memory that it was not given, such as an earlier call's buffer", hook);
}

bool rb_arena_check_slack(const rb_arena *arena, struct rb_failure *failure) {
    for (size_t i = 0; i < arena->slots->len; i++) {
        if (!rb_slot_is_output(rb_slot_at(arena->slots, i)))
            continue;
        for (int after = 0; after <= 1; after++) {
            const struct slack slack = slack_of(&arena->bindings[i], after);
            const size_t used = slack.start + rb_first_used_byte(arena->memory + slack.start,
                                                                 slack.end - slack.start);
            if (used < slack.end)
                return blame_overrun(arena, i, used, "it wrote to", failure);
        }
        const struct rb_tensor tensor = rb_arena_tensor(arena, i);
        size_t offset = 0;
        if (rb_find_written_gap(&tensor, &offset))
            return blame_write(arena, i, offset, "it", failure);
    }
    return true;
}
