/* Writes the stored stacks of each profile, one line for each. */
#include "pictures/folded.h"

static const char *as_frame(const char *text) {
    return rb_intern_taking(g_strdelimit(g_strdup(rb_printable(text)), ";", ','));
}

static void append_stacks(GString *text, const struct rb_result_record *result) {
    for (size_t i = 0; i < rb_length(result->profile.stacks); i++) {
        const struct rb_time_spent *stack =
            &g_array_index(result->profile.stacks, struct rb_time_spent, i);
        /* Viewers take whole numbers. */
        const double nanoseconds = round(1e9 * stack->seconds);
        if (nanoseconds > 0)
            g_string_append_printf(text, "%s;%s threads=%u;%s %.0f\n", as_frame(result->impl),
                                   as_frame(rb_result_title(result)), result->threads,
                                   rb_printable(stack->name), nanoseconds);
    }
}

GString *rb_folded_stacks(const rb_overview *overview) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < overview->results->len; i++)
        append_stacks(text, overview->results->pdata[i]);
    return text;
}
