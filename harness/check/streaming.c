/* Checks that feed a sequence in pieces, each starting from the state that the kernel itself gave
 * for the one before. */
#include <string.h>

#include "check/checks.h"
#include "oracle/generate.h"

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

static struct rb_check_step streaming_step(const struct rb_trial *trial) {
    struct rb_check_step step = rb_plain_step(trial, NULL);
    struct rb_problem *p = &step.c.problem;
    p->pass = RB_INFER;
    p->req = RB_WRITE;
    p->state = p->final = true;
    return step;
}

static struct stream stream_of(const rb_dataset *whole) {
    struct stream stream = {whole};
    for (size_t i = 0; i < whole->slots->len; i++) {
        const struct rb_slot *slot = rb_slot_at(whole->slots, i);
        if (slot->kind == RB_KIND_INPUT)
            stream.tensors[slot->role] = rb_dataset_input(whole, i);
        else if (slot->kind == RB_KIND_OUTPUT && rb_initial_role(slot->role) == slot->role)
            stream.tensors[slot->role] = g_new0(float, rb_slot_elements(slot));
    }
    return stream;
}

static bool check_chunks(struct rb_trial *trial) {
    const struct rb_check_step step = streaming_step(trial);
    if (!rb_trial_claims(trial, &step.c))
        return true;
    rb_dataset *whole = rb_trial_data(trial, &step);
    if (whole == NULL)
        return false;
    trial->doing = "with the sequence fed in chunks of 1, 1 and the rest";
    struct stream stream = stream_of(whole);
    const bool passed = feed_all(trial, whole, &stream);
    stream_clear(&stream);
    return passed;
}

static bool to_streams(const struct rb_trial *trial, const char **note) {
    (void)note;
    const struct rb_problem *p = &trial->c.problem;
    return p->seq > 1 && rb_directions(p) == 1 && !p->lengths;
}

const struct rb_check rb_chunks_check = {"chunks", "a sequence fed in chunks equals the whole",
                                         check_chunks, .applies = to_streams};

/* What went into each call of one step, and what came out. Each distinct row of each call is a row
 * of one wide call, which the oracle computes at once. */
struct calls {
    struct rb_case wide;
    size_t *batch_row; /* For each distinct row, the first batch row that repeats it. */
    float **tensors;   /* By slot. */
};

static void note_call(const struct calls *calls, const struct stream *stream, enum rb_kind kind,
                      size_t time) {
    const rb_dataset *whole = stream->whole;
    for (size_t i = 0; i < whole->slots->len; i++) {
        const struct rb_slot *slot = rb_slot_at(whole->slots, i);
        if (slot->kind != kind)
            continue;
        const bool of_steps = slot->axes == RB_AXES_STEPS;
        const size_t outers = of_steps ? 1 : slot->dims[0], width = slot->dims[2];
        const size_t rows = calls->wide.problem.batch;
        if (calls->tensors[i] == NULL)
            calls->tensors[i] = g_new(float, outers *rows *width);
        for (size_t outer = 0; outer < outers; outer++) {
            const float *from = stream->tensors[rb_initial_role(slot->role)] +
                                (of_steps ? time : outer) * slot->dims[1] * width;
            float *to = calls->tensors[i] + (outer * rows + time * whole->rows) * width;
            for (size_t row = 0; row < whole->rows; row++)
                memcpy(to + row * width, from + calls->batch_row[row] * width, width * sizeof *to);
        }
    }
}

static void name_the_call(struct rb_trial *trial, const struct calls *calls, size_t distinct_rows) {
    struct rb_error_record *error = &trial->failure.error;
    const size_t wide_row = (size_t)error->row;
    const char *const place =
        rb_intern_printf("%srow %zu,", error->step == 0 ? "step 0, " : "", wide_row);
    error->step = (int64_t)(wide_row / distinct_rows);
    error->row = (int64_t)calls->batch_row[wide_row % distinct_rows];
    g_autoptr(GString) message = g_string_new(error->message);
    g_string_replace(message, place,
                     rb_intern_printf("step %" G_GINT64_FORMAT ", row %" G_GINT64_FORMAT ",",
                                      error->step, error->row),
                     1);
    error->message = rb_intern(message->str);
}

/* Hands the calls' inputs over to the data set. */
static bool judge_calls(struct rb_trial *trial, const rb_dataset *whole,
                        const struct calls *calls) {
    const size_t slots = whole->slots->len;
    g_autofree float **inputs = g_new0(float *, slots);
    g_autofree double **expected = g_new0(double *, slots);
    for (size_t i = 0; i < slots; i++) {
        const enum rb_kind kind = rb_slot_at(whole->slots, i)->kind;
        if (kind == RB_KIND_PARAMETER)
            inputs[i] = rb_dataset_input(whole, i);
        else if (kind == RB_KIND_INPUT)
            inputs[i] = g_steal_pointer(&calls->tensors[i]);
    }
    trial->loaded = rb_dataset_adopt(&calls->wide, inputs, expected);
    rb_datasets_keep(trial->datasets, trial->loaded);

    rb_arena *arena = trial->session->arena;
    if (!rb_arena_arrange(arena, &calls->wide.problem, (struct rb_arrangement){0}, &trial->failure))
        return false;
    for (size_t i = 0; i < slots; i++) {
        const struct rb_tensor tensor = rb_arena_tensor(arena, i);
        if (calls->tensors[i] != NULL)
            rb_encode_values(&tensor, trial->loaded, calls->tensors[i]);
    }
    if (rb_trial_judge(trial, RB_KIND_OUTPUT))
        return true;
    name_the_call(trial, calls, whole->rows);
    return false;
}

static bool feed_steps(struct rb_trial *trial, const struct stream *stream,
                       const struct calls *calls) {
    const struct rb_problem *p = &stream->whole->c.problem;
    for (size_t done = 0; done < p->seq; done++) {
        const size_t time = p->direction == RB_REV ? p->seq - 1 - done : done;
        bool declined = false;
        note_call(calls, stream, RB_KIND_INPUT, time);
        if (!feed_chunk(trial, stream, time, 1, &declined))
            return false;
        if (declined)
            return true;
        note_call(calls, stream, RB_KIND_OUTPUT, time);
    }
    return judge_calls(trial, stream->whole, calls);
}

/* The allowance of a state that the kernel does not show, such as an LSTM's c, piles up over a
 * sequence until it hides real faults. From the kernel's own states, nothing piles up. */
static bool check_steps(struct rb_trial *trial) {
    struct rb_check_step step = streaming_step(trial);
    step.own_file = !step.c.problem.lengths;
    step.c.problem.lengths = false;
    step.c.row_lengths = NULL;
    if (!rb_trial_claims(trial, &step.c))
        return true;
    const rb_dataset *whole = rb_trial_data(trial, &step);
    if (whole == NULL)
        return false;
    trial->doing = "in calls of one step, each judged from the kernel's own states";

    const struct rb_problem *p = &whole->c.problem;
    g_autofree size_t *batch_row = g_new0(size_t, whole->rows);
    for (size_t row = p->batch; row-- > 0;)
        batch_row[whole->row_of[row]] = row;
    g_autoptr(GPtrArray) tensors = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(tensors, (gint)whole->slots->len);
    const struct calls calls = {rb_resized(whole->c, 1, p->seq * whole->rows), batch_row,
                                (float **)tensors->pdata};
    struct stream stream = stream_of(whole);
    const bool passed = feed_steps(trial, &stream, &calls);
    stream_clear(&stream);
    return passed;
}

static bool to_rounded_sequences(const struct rb_trial *trial, const char **note) {
    (void)note;
    return trial->c.problem.seq > 1 && rb_trial_precision(trial) != NULL;
}

const struct rb_check rb_steps_check = {
    "steps", "narrow or approximate: each step from the kernel's own states", check_steps,
    .applies = to_rounded_sequences};
