/* A parser for each type of value that a flag can take. */
#include "cli/flag.h"

#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/suggest.h"
#include "base/units.h"
#include "check/checks.h"
#include "input/cases.h"
#include "report/report.h"
#include "verdict/metrics.h"

bool rb_read_switch(const struct rb_flag *flag G_GNUC_UNUSED, const char *text G_GNUC_UNUSED,
                    void *field, GError **error G_GNUC_UNUSED) {
    *(bool *)field = true;
    return true;
}

bool rb_read_either(const struct rb_flag *flag, const char *text, void *field, GError **error) {
    g_auto(GStrv) choices = g_strsplit(flag->value, "|", 2);
    *(bool *)field = g_str_equal(text, choices[1]);
    return g_strv_contains((const char *const *)choices, text) ||
           rb_bad_input(error, "give %s or %s, not '%s'", choices[0], choices[1],
                        rb_excerpt(text).text);
}

bool rb_read_text(const struct rb_flag *flag G_GNUC_UNUSED, const char *text, void *field,
                  GError **error G_GNUC_UNUSED) {
    *(const char **)field = rb_intern(text);
    return true;
}

bool rb_read_texts(const struct rb_flag *flag G_GNUC_UNUSED, const char *text, void *field,
                   GError **error G_GNUC_UNUSED) {
    GStrv *texts = field;
    const size_t count = *texts != NULL ? g_strv_length(*texts) : 0;
    *texts = g_renew(char *, *texts, count + 2);
    (*texts)[count] = g_strdup(text);
    (*texts)[count + 1] = NULL;
    return true;
}

bool rb_read_items(const struct rb_flag *flag, const char *text, void *field, GError **error) {
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item != NULL; item++)
        (void)rb_read_texts(flag, g_strstrip(*item), field, error);
    return items[0] != NULL || rb_bad_input(error, "the list is empty");
}

static bool read_number(const char *text, uint64_t least, uint64_t most, uint64_t *number,
                        GError **error) {
    return g_ascii_string_to_unsigned(text, 10, least, most, number, NULL) ||
           rb_bad_input(error, "give a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                        least, most, rb_excerpt(text).text);
}

bool rb_read_count(const struct rb_flag *flag, const char *text, void *field, GError **error) {
    uint64_t count = 0;
    const bool valid = read_number(text, 1, flag->most, &count, error);
    *(uint32_t *)field = (uint32_t)count;
    return valid;
}

bool rb_read_counts(const struct rb_flag *flag, const char *text, void *field, GError **error) {
    GArray *counts = g_array_set_size(*(GArray **)field, 0);
    g_autofree bool *listed = g_new0(bool, flag->most + 1);
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item != NULL; item++) {
        uint32_t count = 0;
        if (!rb_read_count(flag, g_strstrip(*item), &count, error))
            return false;
        if (!listed[count])
            g_array_append_val(counts, count);
        listed[count] = true;
    }
    return counts->len > 0 || rb_bad_input(error, "give at least one count");
}

bool rb_read_seed(const struct rb_flag *flag G_GNUC_UNUSED, const char *text, void *field,
                  GError **error) {
    return read_number(text, 0, UINT64_MAX, field, error);
}

bool rb_read_seconds(const struct rb_flag *flag G_GNUC_UNUSED, const char *text, void *field,
                     GError **error) {
    char *unit = NULL;
    const double seconds = g_ascii_strtod(text, &unit);
    *(double *)field = seconds;
    return (seconds > 0 && isfinite(seconds) && (*unit == '\0' || g_str_equal(unit, "s"))) ||
           rb_bad_input(error, "give a number of seconds above 0, not '%s'", rb_excerpt(text).text);
}

bool rb_read_percent(const struct rb_flag *flag G_GNUC_UNUSED, const char *text, void *field,
                     GError **error) {
    return rb_percent_parse(text, field, error);
}

bool rb_read_growth(const struct rb_flag *flag G_GNUC_UNUSED, const char *text, void *field,
                    GError **error) {
    return rb_growth_parse(text, field, error);
}

bool rb_read_shard(const struct rb_flag *flag G_GNUC_UNUSED, const char *text, void *field,
                   GError **error) {
    return rb_shard_parse(text, field, error);
}

bool rb_read_checks(const struct rb_flag *flag G_GNUC_UNUSED, const char *text, void *field,
                    GError **error) {
    rb_check_set checks = 0;
    const bool valid = rb_check_set_parse(text, &checks, error);
    *(rb_check_set *)field |= checks;
    return valid;
}

bool rb_read_tolerances(const struct rb_flag *flag G_GNUC_UNUSED, const char *text, void *field,
                        GError **error) {
    return rb_tolerances_parse(text, field, error);
}

bool rb_read_metrics(const struct rb_flag *flag G_GNUC_UNUSED, const char *text, void *field,
                     GError **error) {
    return rb_metrics_parse(text, field, error);
}

bool rb_read_format(const struct rb_flag *flag G_GNUC_UNUSED, const char *text, void *field,
                    GError **error) {
    return rb_format_parse(text, field, error);
}
