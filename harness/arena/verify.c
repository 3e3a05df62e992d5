/* Decodes the outputs in the arena, has them judged, and words the failure. */
#include "arena/verify.h"

#include "judge/rounded.h"

static void locate(const rb_dataset *data, const struct rb_element *element,
                   struct rb_error_record *error) {
    const struct rb_slot *slot = rb_slot_at(data->slots, element->slot);
    const int64_t index = (int64_t)element->index;
    const int64_t rows = (int64_t)slot->dims[1], width = (int64_t)slot->dims[2];
    const int64_t directions = (int64_t)rb_directions(&data->c.problem);
    const int64_t outer = index / width / rows;
    *error = (struct rb_error_record){
        .tensor = rb_intern(rb_slot_name(slot).text),
        .layer = -1,
        .direction = -1,
        .step = -1,
        .row = index / width % rows,
        .unit = index % width,
        .expected = element->expected,
        .actual = element->actual,
        .limit = element->limit,
    };
    if (slot->axes == RB_AXES_STEPS) {
        error->step = outer;
    } else if (slot->axes == RB_AXES_STATES) {
        error->layer = outer / directions;
        error->direction = outer % directions;
    } else {
        error->layer = (int64_t)slot->layer;
        error->direction = (int64_t)slot->direction;
        error->row = slot->rank == 2 ? outer : -1;
        error->unit = slot->rank == 2 ? index % rows : index;
    }
}

static void append_axis(GString *text, const char *name, int64_t value) {
    if (value >= 0)
        g_string_append_printf(text, "%s %" G_GINT64_FORMAT ", ", name, value);
}

static void describe(const rb_arena *arena, const rb_dataset *data,
                     const struct rb_judgement *judgement, struct rb_failure *failure) {
    const struct rb_element *worst = &judgement->worst;
    struct rb_error_record *error = &failure->error;
    const struct rb_tensor tensor = rb_arena_tensor(arena, worst->slot);
    const bool unwritten = rb_is_unwritten(&tensor, worst->index);
    failure->cause = unwritten ? RB_CAUSE_UNWRITTEN : RB_CAUSE_WRONG;
    locate(data, worst, error);

    g_autoptr(GString) text = g_string_new(error->tensor);
    g_string_append(text, " at ");
    if (rb_slot_at(data->slots, worst->slot)->axes == RB_AXES_STATES) {
        append_axis(text, "layer", error->layer);
        append_axis(text, "direction", error->direction);
    }
    append_axis(text, "step", error->step);
    append_axis(text, "row", error->row);
    g_string_append_printf(text, "unit %" G_GINT64_FORMAT "%s: expected %.9g, ", error->unit,
                           worst->padding ? " (padding)" : "", worst->expected);
    if (unwritten)
        g_string_append_printf(text, "got the %s that the buffer held before the call",
                               tensor.dtype == RB_U8 ? "byte" : "NaN");
    else
        g_string_append_printf(text, "got %.9g", worst->actual);
    if (judgement->wrong > 0)
        g_string_append_printf(text, ", limit %.3g; %zu of %zu elements are wrong", worst->limit,
                               judgement->wrong, judgement->elements);
    else
        g_string_append_printf(text, "; the RMS error of all %zu elements is %.3g times its limit",
                               judgement->elements, judgement->share);
    error->message = rb_intern(text->str);
}

static void judge_outputs(const rb_arena *arena, rb_dataset *data, enum rb_kind kind,
                          const struct rb_tolerances *tolerances, struct rb_judgement *judgement) {
    const struct rb_precision *precision = rb_precision_under(tolerances, &arena->problem);
    const bool accumulated = arena->problem.req == RB_ADD;
    const bool together = precision != NULL && kind == RB_KIND_OUTPUT;
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    g_autofree const float **actual = g_new0(const float *, arena->slots->len);
    for (size_t i = 0; i < arena->slots->len; i++) {
        if (rb_slot_at(arena->slots, i)->kind != kind)
            continue;
        const struct rb_tensor tensor = rb_arena_tensor(arena, i);
        GBytes *values = rb_decode(&tensor, data);
        g_ptr_array_add(held, values);
        actual[i] = g_bytes_get_data(values, NULL);
        if (!together)
            rb_judge(data, i, actual[i], accumulated, tolerances, judgement);
    }
    if (together)
        rb_judge_rounded(data, precision, actual, accumulated, tolerances, judgement);
}

bool rb_verify(const rb_arena *arena, rb_dataset *data, enum rb_kind kind,
               const struct rb_tolerances *tolerances, struct rb_judgement *judgement,
               struct rb_failure *failure) {
    if (rb_dataset_overflows(data, rb_precision_under(tolerances, &arena->problem))) {
        judgement->parts++;
        judgement->ill_conditioned++;
        judgement->vacuous++;
        return true;
    }
    judge_outputs(arena, data, kind, tolerances, judgement);
    if (!rb_judgement_failed(judgement))
        return true;
    describe(arena, data, judgement, failure);
    return false;
}

bool rb_verify_call(const rb_arena *arena, rb_dataset *data, const struct rb_tolerances *tolerances,
                    struct rb_failure *failure) {
    struct rb_judgement judgement = {0};
    return rb_verify(arena, data, RB_KIND_OUTPUT, tolerances, &judgement, failure) &&
           rb_verify(arena, data, RB_KIND_BACKWARD_OUTPUT, tolerances, &judgement, failure);
}

struct rb_errors rb_arena_errors(const rb_arena *arena, const rb_dataset *data, enum rb_role role) {
    const size_t slot = rb_slot_find(arena->slots, role, 0, 0);
    const struct rb_tensor tensor = rb_arena_tensor(arena, slot);
    g_autoptr(GBytes) values = rb_decode(&tensor, data);
    return rb_errors_of(data, slot, g_bytes_get_data(values, NULL), arena->problem.req == RB_ADD);
}
