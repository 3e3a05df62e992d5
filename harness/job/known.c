/* Reads the files of --known, and matches their entries against results. */
#include "job/known.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "input/text.h"
#include "job/known_entry.h"
#include "model/limits.h"
#include "store/identity.h"

/* A limit is needed because every entry is tried on every result. */
enum { MOST_ENTRIES = 10000 };

struct rb_known {
    GArray *entries; /* struct rb_known_entry */
};

static struct rb_known_entry *entry_at(const rb_known *known, size_t index) {
    return &g_array_index(known->entries, struct rb_known_entry, index);
}

static bool read_line(rb_known *known, const char *place, const char *line, GError **error) {
    if (strlen(line) > RB_MAX_LINE_BYTES)
        return rb_bad_input(error, RB_LINE_TOO_LONG, RB_MAX_LINE_BYTES);
    if (g_regex_match_simple("^\\s*(#|$)", line, 0, 0))
        return true;
    if (known->entries->len == MOST_ENTRIES)
        return rb_bad_input(error, "too many entries: the limit is %d", MOST_ENTRIES);
    g_array_set_size(known->entries, known->entries->len + 1);
    return rb_known_entry_parse(entry_at(known, known->entries->len - 1), place, line, error);
}

static bool read_file(rb_known *known, const char *path, GError **error) {
    g_autofree char *text = rb_text_read(path, error);
    if (text == NULL)
        return false;
    char *rest = text;
    for (size_t number = 1; rest != NULL; number++) {
        g_autofree char *place = g_strdup_printf("%s:%zu", rb_printable(path), number);
        if (!read_line(known, place, g_strchomp(strsep(&rest, "\n")), error)) {
            g_prefix_error(error, "%s: ", place);
            return false;
        }
    }
    return true;
}

rb_known *rb_known_read(char *const *paths, GError **error) {
    g_autoptr(rb_known) known = g_new(rb_known, 1);
    known->entries = g_array_new(FALSE, TRUE, sizeof(struct rb_known_entry));
    g_array_set_clear_func(known->entries, (GDestroyNotify)rb_known_entry_clear);
    for (; *paths != NULL; paths++)
        if (!read_file(known, *paths, error))
            return NULL;
    return g_steal_pointer(&known);
}

void rb_known_free(rb_known *known) {
    g_array_unref(known->entries);
    g_free(known);
}

static const struct rb_known_entry *entry_for(const rb_known *known, const struct rb_case *c,
                                              const struct rb_result_record *result,
                                              size_t error_index) {
    for (size_t i = 0; i < known->entries->len; i++)
        if (rb_known_entry_concerns(entry_at(known, i), c, result) &&
            rb_known_entry_describes(entry_at(known, i), result, error_index))
            return entry_at(known, i);
    return NULL;
}

const char *rb_known_accepts(const rb_known *known, const struct rb_result_record *result) {
    struct rb_case c;
    if (known == NULL || !rb_outcome_is_wrong(result->status) ||
        !rb_case_parse(result->case_id, &c, NULL))
        return NULL;
    const char *title = NULL;
    for (size_t i = rb_length(result->errors); i-- > 0;) {
        const struct rb_known_entry *entry = entry_for(known, &c, result, i);
        if (entry == NULL)
            return NULL;
        title = entry->title;
    }
    return title;
}

bool rb_known_growth(const rb_known *known, const struct rb_case *c,
                     const struct rb_result_record *result,
                     struct rb_accepted_growth *accepted_growth) {
    *accepted_growth = (struct rb_accepted_growth){0};
    for (size_t i = 0; known != NULL && i < known->entries->len; i++) {
        const struct rb_known_entry *entry = entry_at(known, i);
        if (!entry->is_regression || !rb_known_entry_concerns(entry, c, result))
            continue;
        accepted_growth->title = rb_joined(accepted_growth->title, "; ", entry->title);
        for (size_t id = 0; id < rb_metric_count; id++) {
            struct rb_growth *most = &accepted_growth->of_metric[id];
            most->share = fmax(most->share, entry->accepted_growth.of_metric[id].share);
            most->bytes = MAX(most->bytes, entry->accepted_growth.of_metric[id].bytes);
        }
    }
    return accepted_growth->title != NULL;
}

static void warn_of_regression(const struct rb_known_entry *entry, const rb_results *results) {
    bool tried = false;
    for (guint i = 0; i < results->comparisons->len; i++) {
        const struct rb_comparison_record *comparison = rb_comparison_at(results->comparisons, i);
        const struct rb_result_record candidate = {.case_id = comparison->case_id,
                                                   .file = comparison->file,
                                                   .impl = comparison->candidate.impl,
                                                   .threads = comparison->threads};
        struct rb_case c;
        if (!rb_case_parse(comparison->case_id, &c, NULL) ||
            !rb_known_entry_concerns(entry, &c, &candidate))
            continue;
        if (comparison->reason != NULL)
            return;
        tried = true;
    }
    if (tried)
        fprintf(stderr, "warning: no longer regresses in the cases that ran: %s\n",
                rb_printable(entry->title));
}

/* What the results say of one entry. */
struct evidence {
    bool needed, tried;
    const struct rb_result_record *other_failure;
};

static void weigh(struct evidence *evidence, const struct rb_known_entry *entry,
                  const struct rb_result_record *result) {
    for (size_t i = 0; i < rb_length(result->errors); i++)
        evidence->needed |= rb_known_entry_describes(entry, result, i);
    evidence->tried |= rb_known_entry_was_tried(entry, result);
    if (rb_length(result->errors) > 0 && result->accepted == NULL)
        evidence->other_failure = result;
}

static void warn_of(const struct rb_known_entry *entry, const struct evidence *evidence) {
    const struct rb_result_record *other = evidence->other_failure;
    if (other != NULL) {
        const char *checks = NULL;
        for (size_t i = 0; i < other->errors->len; i++)
            checks = rb_joined(checks, ",",
                               g_array_index(other->errors, struct rb_error_record, i).check);
        fprintf(stderr, "warning: %s fails with check=%s status=%s, which is not what %s accepts\n",
                rb_printable(other->impl), checks, rb_outcome_name(other->status),
                rb_printable(entry->title));
    } else if (evidence->tried && !evidence->needed) {
        fprintf(stderr, "warning: no longer fails in the cases that ran: %s\n",
                rb_printable(entry->title));
    }
}

void rb_known_warn_of_unneeded(const rb_known *known, const rb_results *results) {
    if (known == NULL)
        return;
    g_autofree struct evidence *evidence = g_new0(struct evidence, known->entries->len);
    g_autoptr(GPtrArray) all = rb_oldest_first(results->results);
    g_autoptr(GPtrArray) latest = rb_latest_results(all);
    for (size_t i = 0; i < latest->len; i++) {
        const struct rb_result_record *result = latest->pdata[i];
        struct rb_case c;
        if (!rb_case_parse(result->case_id, &c, NULL))
            continue;
        for (size_t k = 0; k < known->entries->len; k++)
            if (rb_known_entry_concerns(entry_at(known, k), &c, result))
                weigh(&evidence[k], entry_at(known, k), result);
    }
    for (size_t k = 0; k < known->entries->len; k++)
        if (entry_at(known, k)->is_regression)
            warn_of_regression(entry_at(known, k), results);
        else
            warn_of(entry_at(known, k), &evidence[k]);
}
