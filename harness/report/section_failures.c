/* Each failure, with its messages and the commands that reproduce it. */
#include "base/groups.h"
#include "base/text.h"
#include "report/sections.h"

static const void *if_failed(const void *item) {
    const struct rb_result_record *result = item;
    return rb_outcome_is_wrong(result->status) && !rb_result_is_accepted(result) ? result : NULL;
}

static const char *failure_title(const rb_overview *overview,
                                 const struct rb_result_record *result) {
    g_autofree char *status = g_ascii_strup(rb_outcome_name(result->status), -1);
    const char *where = rb_joined(result->threads > 1 ? rb_counted(result->threads, "thread") : "",
                                  ", ", rb_overview_machine(overview, result->run));
    const struct rb_result_record *conflicting = rb_conflicting_result(overview, result);
    if (overview->runs->len > 1)
        where = rb_joined(where, ", ", rb_run_name(overview, result->run));
    if (conflicting != NULL)
        where = rb_joined(where, "; passed in ", rb_run_name(overview, conflicting->run));
    return rb_intern_printf("%s %s on %s", status,
                            *where != '\0' ? rb_intern_printf("%s (%s)", result->impl, where)
                                           : result->impl,
                            rb_result_title(result));
}

static const struct rb_error_record *error_at(const struct rb_result_record *result, size_t i) {
    return &g_array_index(result->errors, struct rb_error_record, i);
}

static bool has_error_from(const struct rb_result_record *result, const char *check) {
    for (size_t i = 0; i < rb_length(result->errors); i++) {
        if (g_strcmp0(error_at(result, i)->check, check) == 0)
            return true;
    }
    return false;
}

/* The reason is usually the first error over again. */
static bool reason_adds_something(const struct rb_result_record *result) {
    const char *message = rb_length(result->errors) > 0 ? error_at(result, 0)->message : NULL;
    return result->reason != NULL &&
           (message == NULL || !g_str_has_suffix(result->reason, message));
}

static void add_command(GArray *section, GHashTable *shown, const char *what, const char *command) {
    if (command != NULL && g_hash_table_add(shown, (char *)command))
        rb_add_block(section, RB_BLOCK_COMMAND, RB_TONE_PLAIN,
                     rb_intern_printf("%-10s %s", what, command));
}

static void add_backtrace(GArray *section, GHashTable *shown, const char *backtrace) {
    if (backtrace == NULL || !g_hash_table_add(shown, (char *)backtrace))
        return;
    g_auto(GStrv) frames = g_strsplit(backtrace, "\n", -1);
    for (char **frame = frames; *frame != NULL; frame++) {
        if (**frame != '\0')
            rb_add_block(section, RB_BLOCK_COMMAND, RB_TONE_PLAIN,
                         rb_intern_printf("%-10s %s", frame == frames ? "backtrace:" : "", *frame));
    }
}

void rb_describe_errors(GArray *section, const struct rb_result_record *result) {
    if (reason_adds_something(result))
        rb_add_block(section, RB_BLOCK_ITEM, RB_TONE_PLAIN, result->reason);
    for (size_t i = 0; i < rb_length(result->errors); i++)
        rb_add_block(section, RB_BLOCK_ITEM, RB_TONE_PLAIN,
                     rb_joined(error_at(result, i)->check, ": ", error_at(result, i)->message));
    for (size_t i = 0; i < rb_length(result->checks); i++) {
        const struct rb_check_record *check =
            &g_array_index(result->checks, struct rb_check_record, i);
        if (check->verdict == RB_CHECK_FAIL && !has_error_from(result, check->name))
            rb_add_block(
                section, RB_BLOCK_ITEM, RB_TONE_PLAIN,
                rb_joined(check->name, ": ", check->note != NULL ? check->note : "failed"));
    }
    g_autoptr(GHashTable) shown = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < rb_length(result->errors); i++)
        add_backtrace(section, shown, error_at(result, i)->backtrace);
    for (size_t i = 0; i < rb_length(result->errors); i++) {
        add_command(section, shown, "reproduce:", error_at(result, i)->reproduce);
        add_command(section, shown, "smallest:", error_at(result, i)->smallest);
        add_command(section, shown, "dump:", error_at(result, i)->dump);
    }
}

static const char *failed_checks(const struct rb_result_record *result) {
    const char *names = NULL;
    for (size_t i = 0; i < rb_length(result->checks); i++) {
        const struct rb_check_record *check =
            &g_array_index(result->checks, struct rb_check_record, i);
        if (check->verdict == RB_CHECK_FAIL)
            names = rb_joined(names, ", ", check->name);
    }
    return names != NULL ? names : result->reason;
}

void rb_describe_failures(GArray *section, const rb_overview *overview, size_t most_in_full) {
    g_autoptr(GPtrArray) failures = rb_distinct(overview->results, if_failed);
    if (failures->len > 0)
        rb_add_block(section, RB_BLOCK_HEADING, RB_TONE_PLAIN, "Failures");
    for (guint i = 0; i < failures->len; i++) {
        const struct rb_result_record *result = failures->pdata[i];
        if (i < most_in_full) {
            rb_add_block(section, RB_BLOCK_LINE, RB_TONE_BAD, failure_title(overview, result));
            rb_describe_errors(section, result);
            continue;
        }
        if (i == most_in_full)
            rb_add_block(
                section, RB_BLOCK_HEADING, RB_TONE_PLAIN,
                rb_intern_printf("%s, in brief", rb_counted(failures->len - i, "more failure")));
        rb_add_block(section, RB_BLOCK_COMMAND, RB_TONE_PLAIN,
                     rb_joined(failure_title(overview, result), " - ", failed_checks(result)));
    }
}

static const void *kind_of(const void *item) {
    const struct rb_result_record *result = item;
    const char *check = rb_length(result->errors) > 0 ? error_at(result, 0)->check : NULL;
    return rb_joined(result->impl, " in ", check);
}

/* One fault fails many cases, so the first of each implementation and check comes first. */
void rb_brief_failures(GArray *section, const rb_overview *overview, size_t most_in_full) {
    g_autoptr(GPtrArray) failures = rb_distinct(overview->results, if_failed);
    g_autoptr(GPtrArray) kinds = rb_group_by(failures, kind_of);
    g_autoptr(GPtrArray) shown =
        failures->len > most_in_full ? rb_distinct(failures, kind_of) : g_ptr_array_ref(failures);
    const size_t count = MIN(shown->len, most_in_full);
    for (size_t i = 0; i < count; i++) {
        rb_add_block(section, RB_BLOCK_LINE, RB_TONE_BAD, failure_title(overview, shown->pdata[i]));
        rb_describe_errors(section, shown->pdata[i]);
    }
    if (count == failures->len)
        return;
    const char *counts = NULL;
    for (guint i = 0; i < kinds->len; i++)
        counts = rb_joined(counts, ", ",
                           rb_intern_printf("%u of %s", ((GPtrArray *)kinds->pdata[i])->len,
                                            (const char *)kind_of(rb_first_of(kinds, i))));
    rb_add_block(section, RB_BLOCK_LINE, RB_TONE_BAD,
                 rb_intern_printf("All %u failures: %s", failures->len, counts));
}
