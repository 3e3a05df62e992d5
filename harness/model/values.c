/* Parses the value of a key: a size, a range, a choice, a bound, lengths or a label. */
#include "model/values.h"

#include <float.h>
#include <string.h>

#include "base/error.h"
#include "base/size.h"
#include "base/suggest.h"
#include "base/text.h"
#include "base/units.h"
#include "model/limits.h"

static bool append(GArray *values, const struct rb_key *key, struct rb_value value,
                   GError **error) {
    if (values->len == RB_MAX_CASES)
        return rb_bad_input(error, "too many values of %s: the limit is %d cases",
                            rb_key_name(key).text, RB_MAX_CASES);
    g_array_append_val(values, value);
    return true;
}

/* Both move the cursor past what they find. A number too large to hold is RB_TOO_LARGE. */
static bool take_number(const char **cursor, uint64_t *number) {
    if (!g_ascii_isdigit(**cursor))
        return false;
    char *end = NULL;
    *number = g_ascii_strtoull(*cursor, &end, 10);
    *cursor = end;
    return true;
}

static bool take_text(const char **cursor, const char *text) {
    if (strncmp(*cursor, text, strlen(text)) != 0)
        return false;
    *cursor += strlen(text);
    return true;
}

struct range {
    uint64_t first, last, step;
    bool multiplies;
};

static bool read_range(const char *text, struct range *range) {
    *range = (struct range){.step = 1};
    if (!take_number(&text, &range->first))
        return false;
    range->last = range->first;
    if (!take_text(&text, ".."))
        return *text == '\0';
    if (!take_number(&text, &range->last))
        return false;
    range->multiplies = take_text(&text, "*");
    if ((range->multiplies || take_text(&text, "+")) && !take_number(&text, &range->step))
        return false;
    return *text == '\0';
}

static uint64_t next_in(const struct range *range, uint64_t number) {
    return range->multiplies ? rb_size_product(number, range->step)
                             : rb_size_sum(number, range->step);
}

static bool append_sizes(GArray *values, const struct rb_key *key, const char *item,
                         GError **error) {
    const struct rb_word name = rb_key_name(key);
    struct range range;
    if (!read_range(item, &range))
        return rb_bad_input(error,
                            "%s cannot be '%s': it takes whole numbers and ranges such as 1..3, "
                            "8..64+8 or 64..1024*2",
                            name.text, rb_excerpt(item).text);
    /* A leading zero after a comma is refused, or 1,024 would run as 1 and 24. */
    if (values->len > 0 && item[0] == '0' && g_ascii_isdigit(item[1]))
        return rb_bad_input(error, "%s has ',%s': write numbers without thousands separators",
                            name.text, rb_excerpt(item).text);
    if (range.first < key->least || range.last > key->most)
        return rb_bad_input(
            error, "%s cannot be '%s': it goes from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT,
            name.text, rb_excerpt(item).text, key->least, key->most);
    if (range.last < range.first || next_in(&range, range.first) <= range.first)
        return rb_bad_input(error, "%s cannot be '%s': a range must rise", name.text,
                            rb_excerpt(item).text);
    for (uint64_t number = range.first; number <= range.last; number = next_in(&range, number))
        if (!append(values, key, (struct rb_value){.number = number}, error))
            return false;
    return true;
}

static bool append_bound(GArray *values, const struct rb_key *key, const char *item,
                         GError **error) {
    char *end = NULL;
    const double bound = g_ascii_strtod(item, &end);
    const bool is_none = item[strspn(item, "0.")] == '\0';
    if (*end != '\0' || !(is_none || (bound >= RB_LEAST_BOUND && bound <= RB_MOST_BOUND)))
        return rb_bad_input(
            error, "%s cannot be '%s': it takes a number from %g to %g, or 0 for none",
            rb_key_name(key).text, rb_excerpt(item).text, RB_LEAST_BOUND, RB_MOST_BOUND);
    return append(values, key, (struct rb_value){.number = rb_bits_of_float((float)bound)}, error);
}

struct rb_word rb_bound_text(float bound) {
    struct rb_word word;
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        char format[8];
        g_snprintf(format, sizeof format, "%%.%dg", digits);
        g_ascii_formatd(word.text, sizeof word.text, format, bound);
        if ((float)g_ascii_strtod(word.text, NULL) == bound)
            break;
    }
    return word;
}

/* Writes the numbers anew, so that 04:2 and 4:2 are one case. */
static bool append_row_lengths(GArray *values, const struct rb_key *key, const char *item,
                               GError **error) {
    g_autoptr(GString) rows = g_string_new(NULL);
    const char *cursor = item;
    uint64_t steps = 0;
    while (take_number(&cursor, &steps) && steps <= RB_MAX_SIZE) {
        g_string_append_printf(rows, "%" G_GUINT64_FORMAT, steps);
        if (*cursor == '\0')
            return append(values, key, (struct rb_value){.number = 1, .text = rb_intern(rows->str)},
                          error);
        if (!take_text(&cursor, ":"))
            break;
        g_string_append_c(rows, ':');
    }
    return rb_bad_input(error, "lengths cannot be '%s': give each row's steps, as in 4:2:0",
                        rb_excerpt(item).text);
}

static bool append_item(GArray *values, const struct rb_key *key, const char *item,
                        GError **error) {
    if (*item == '\0')
        return rb_bad_input(error, "%s lacks a value", rb_key_name(key).text);
    if (key->type == RB_TYPE_SIZE)
        return append_sizes(values, key, item, error);
    if (key->type == RB_TYPE_BOUND)
        return append_bound(values, key, item, error);
    if (key->type == RB_TYPE_LENGTHS && g_ascii_isdigit(*item))
        return append_row_lengths(values, key, item, error);
    if (key->type == RB_TYPE_SWITCH && strcmp(item, "0..1") == 0)
        return append(values, key, (struct rb_value){.number = 0}, error) &&
               append(values, key, (struct rb_value){.number = 1}, error);
    struct rb_value value = {0};
    return rb_choice_parse(key, item, &value.number, error) && append(values, key, value, error);
}

const char *rb_label_of(const char *text) {
    g_autoptr(GString) label = g_string_new(NULL);
    for (; *text != '\0'; text = g_utf8_next_char(text)) {
        const gunichar character = g_utf8_get_char(text);
        g_string_append_unichar(label, g_unichar_iscntrl(character) ? ' ' : character);
    }
    return label->len > 0 ? rb_intern(label->str) : NULL;
}

static bool append_all(GArray *values, const struct rb_key *key, const char *text, GError **error) {
    if (key->type == RB_TYPE_LABEL)
        return append(values, key, (struct rb_value){.text = rb_label_of(text)}, error);
    if (key->type == RB_TYPE_PERCENT) {
        struct rb_value value = {0};
        return rb_percent_parse(text, &value.fraction, error) && append(values, key, value, error);
    }
    do {
        g_autofree char *item = g_strndup(text, strcspn(text, ","));
        text += strlen(item);
        if (!append_item(values, key, g_strstrip(item), error))
            return false;
    } while (*text++ == ',');
    return true;
}

GArray *rb_values_parse(const struct rb_key *key, const char *text, GError **error) {
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(struct rb_value));
    return append_all(values, key, text, error) ? g_steal_pointer(&values) : NULL;
}
