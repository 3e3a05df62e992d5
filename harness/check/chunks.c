/* Streams a sequence through the plugin in pieces, each starting from the state that the plugin
 * itself gave for the one before, and judges the pieces together against the whole. */
#include "check/chunks.h"

#include <string.h>

/* By role; the states are carried over in place of h0 and c0. */
struct stream {
    const rb_dataset *whole;
    float *tensors[RB_ROLE_COUNT];
};

static void stream_clear(struct stream *stream) {
    for (size_t role = 0; role < G_N_ELEMENTS(stream->tensors); role++)
        g_free(stream->tensors[role]);
}

/* Copies the arena's tensors of one kind from or to the stream, the sequences from step `first`. */
static void exchange(const rb_arena *arena, const struct stream *stream, enum rb_kind kind,
                     size_t first, bool to_arena) {
    for (size_t i = 0; i < arena->slots->len; i++) {
        const struct rb_slot *slot = rb_slot_at(arena->slots, i);
        if (slot->kind != kind)
            continue;
        float *kept = stream->tensors[rb_initial_role(slot->role)];
        g_assert(kept != NULL);
        if (slot->axes == RB_AXES_STEPS)
            kept += first * slot->dims[1] * slot->dims[2];
        const struct rb_tensor tensor = rb_arena_tensor(arena, i);
        if (to_arena) {
            rb_encode_values(&tensor, stream->whole, kept);
        } else {
            g_autoptr(GBytes) values = rb_decode(&tensor, stream->whole);
            memcpy(kept, g_bytes_get_data(values, NULL), g_bytes_get_size(values));
        }
    }
}

static bool feed_chunk(struct rb_trial *trial, const struct stream *stream, size_t first,
                       size_t steps, bool *declined) {
    const rb_dataset *whole = stream->whole;
    rb_arena *arena = trial->session->arena;
    struct rb_problem chunk = whole->c.problem;
    chunk.seq = steps;
    chunk.layout = trial->c.problem.layout;
    if (!rb_arena_arrange(arena, &chunk, (struct rb_arrangement){0}, &trial->failure))
        return false;
    rb_arena_load_parameters(arena, whole);
    exchange(arena, stream, RB_KIND_INPUT, first, true);
    for (size_t i = 0; i < arena->slots->len; i++) {
        const struct rb_tensor tensor = rb_arena_tensor(arena, i);
        if (rb_slot_is_output(rb_slot_at(arena->slots, i)))
            rb_encode_fill(&tensor, whole, i,
                           trial->failed & rb_check_bit(RB_OUTPUTS) ? RB_FILL_ZERO : RB_FILL_NAN);
    }
    if (!rb_trial_prepare(trial, declined) || (!*declined && !rb_trial_call(trial, RB_KIND_OUTPUT)))
        return false;
    exchange(arena, stream, RB_KIND_OUTPUT, first, false);
    return true;
}

static bool feed_all(struct rb_trial *trial, rb_dataset *whole, const struct stream *stream) {
    const struct rb_problem *p = &whole->c.problem;
    const size_t calls_before = trial->calls;
    bool declined = false;
    /* Two single steps, which share a plan, and then the rest. */
    for (size_t done = 0; done < p->seq && !declined;) {
        const size_t steps = done < 2 ? 1 : p->seq - done;
        const size_t first = p->direction == RB_REV ? p->seq - done - steps : done;
        if (!feed_chunk(trial, stream, first, steps, &declined))
            return false;
        done += steps;
    }
    if (declined) {
        trial->calls = calls_before; /* Nothing will be judged. */
        return true;
    }

    rb_arena *arena = trial->session->arena;
    if (!rb_arena_arrange(arena, p, (struct rb_arrangement){0}, &trial->failure))
        return false;
    exchange(arena, stream, RB_KIND_OUTPUT, 0, true);
    trial->loaded = whole;
    return rb_trial_judge(trial, RB_KIND_OUTPUT);
}

bool rb_check_chunks(struct rb_trial *trial) {
    struct rb_step step = rb_plain_step(trial, NULL);
    struct rb_problem *p = &step.c.problem;
    p->pass = RB_INFER;
    p->req = RB_WRITE;
    p->state = p->final = true;
    rb_dataset *whole = rb_trial_data(trial, &step);
    if (whole == NULL)
        return false;
    trial->doing = "with the sequence fed in chunks of 1, 1 and the rest";

    struct stream stream = {whole};
    for (size_t i = 0; i < whole->slots->len; i++) {
        const struct rb_slot *slot = rb_slot_at(whole->slots, i);
        if (slot->kind == RB_KIND_INPUT)
            stream.tensors[slot->role] = rb_dataset_input(whole, i);
        else if (slot->kind == RB_KIND_OUTPUT && rb_initial_role(slot->role) == slot->role)
            stream.tensors[slot->role] = g_new0(float, rb_slot_elements(slot));
    }
    const bool passed = feed_all(trial, whole, &stream);
    stream_clear(&stream);
    return passed;
}
