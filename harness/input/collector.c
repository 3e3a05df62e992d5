/* Adds cases without duplicates, limits their number, and notes what was left out. */
#include "input/collector.h"

#include <string.h>

#include "base/error.h"
#include "base/size.h"
#include "model/limits.h"

/* Explicit lengths can make one id as long as many, so every so many bytes count as a case. */
enum { LENGTHS_BYTES_PER_CASE = 256 };

struct tally {
    const char *reason;
    size_t count;
};

rb_collector *rb_collector_new(void) {
    rb_collector *collector = g_new0(rb_collector, 1);
    collector->cases = g_array_new(FALSE, FALSE, sizeof(struct rb_case));
    collector->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    collector->left_out = g_array_new(FALSE, FALSE, sizeof(struct tally));
    collector->notes = g_string_new(NULL);
    collector->files_read = g_ptr_array_new();
    return collector;
}

void rb_collector_free(rb_collector *collector) {
    g_array_unref(collector->cases);
    g_hash_table_unref(collector->seen);
    g_array_unref(collector->left_out);
    g_string_free(collector->notes, TRUE);
    g_ptr_array_unref(collector->files_read);
    g_free(collector);
}

bool rb_collector_spend(rb_collector *collector, uint64_t combinations, GError **error) {
    collector->spent = rb_size_sum(collector->spent, combinations);
    return collector->spent <= RB_MAX_CASES ||
           rb_bad_input(error, "too many cases: the limit is %d for one command", RB_MAX_CASES);
}

void rb_collector_add(rb_collector *collector, const struct rb_case *c) {
    g_autofree char *id = rb_case_id(c);
    if (g_hash_table_add(collector->seen, g_strconcat(id, "\n", c->file_digest, NULL)))
        g_array_append_vals(collector->cases, c, 1);
    else
        rb_collector_leave_out(collector, "repeats of an earlier case");
}

bool rb_collector_add_each(rb_collector *collector, uint64_t count, rb_case_maker *make_case,
                           const void *source, GError **error) {
    if (!rb_collector_spend(collector, count, error))
        return false;
    const char *conflict = NULL;
    bool any_exists = false;
    for (uint64_t position = 0; position < count; position++) {
        const struct rb_case c = make_case(source, position);
        if (c.row_lengths != NULL &&
            !rb_collector_spend(collector, strlen(c.row_lengths) / LENGTHS_BYTES_PER_CASE, error))
            return false;
        conflict = rb_case_conflict(&c);
        if (conflict != NULL) {
            rb_collector_leave_out(collector, conflict);
            continue;
        }
        if (!rb_case_validate(&c, error))
            return false;
        rb_collector_add(collector, &c);
        any_exists = true;
    }
    return any_exists || rb_bad_input(error, "no such case can exist: %s", conflict);
}

static struct rb_case case_of_sweep(const void *sweep, uint64_t position) {
    return rb_sweep_case(sweep, position);
}

bool rb_collector_add_sweep(rb_collector *collector, const rb_sweep *sweep, GError **error) {
    return rb_sweep_is_complete(sweep, error) &&
           rb_collector_add_each(collector, rb_sweep_count(sweep), case_of_sweep, sweep, error);
}

void rb_collector_leave_out(rb_collector *collector, const char *reason) {
    for (size_t i = 0; i < collector->left_out->len; i++) {
        struct tally *tally = &g_array_index(collector->left_out, struct tally, i);
        if (strcmp(tally->reason, reason) == 0) {
            tally->count++;
            return;
        }
    }
    const struct tally first = {reason, 1};
    g_array_append_val(collector->left_out, first);
}

void rb_collector_reads_file(rb_collector *collector, const char *path) {
    g_ptr_array_add(collector->files_read, (void *)rb_intern(path));
}

void rb_collector_note(rb_collector *collector, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_string_append(collector->notes, "rnnbench: ");
    g_string_append_vprintf(collector->notes, format, arguments);
    g_string_append_c(collector->notes, '\n');
    va_end(arguments);
}

void rb_collector_end_source(rb_collector *collector, const char *source) {
    for (size_t i = 0; i < collector->left_out->len; i++) {
        const struct tally *tally = &g_array_index(collector->left_out, struct tally, i);
        rb_collector_note(collector, "%s: left out %zu case%s: %s", source, tally->count,
                          tally->count == 1 ? "" : "s", tally->reason);
    }
    g_array_set_size(collector->left_out, 0);
}
