/* Stores a list of values for each key, and enumerates their combinations. */
#include "model/sweep.h"

#include "base/error.h"
#include "base/size.h"
#include "model/values.h"

void rb_sweep_clear(rb_sweep *sweep) {
    for (size_t i = 0; i < RB_KEY_COUNT; i++)
        g_clear_pointer(&sweep->values[i], g_array_unref);
}

bool rb_sweep_set(rb_sweep *sweep, const struct rb_key *key, const char *text, GError **error) {
    if (sweep->values[key->index] != NULL)
        return rb_bad_input(error, "%s is given twice; a list goes after one key, with commas",
                            rb_key_name(rb_key_at(key->index)).text);
    sweep->values[key->index] = rb_values_parse(key, text, error);
    return sweep->values[key->index] != NULL;
}

bool rb_sweep_is_empty(const rb_sweep *sweep) {
    for (size_t i = 0; i < RB_KEY_COUNT; i++)
        if (sweep->values[i] != NULL)
            return false;
    return true;
}

uint64_t rb_sweep_count(const rb_sweep *sweep) {
    uint64_t count = 1;
    for (size_t i = 0; i < RB_KEY_COUNT; i++)
        if (sweep->values[i] != NULL)
            count = rb_size_product(count, sweep->values[i]->len);
    return count;
}

bool rb_sweep_is_complete(const rb_sweep *sweep, GError **error) {
    g_autoptr(GString) missing = g_string_new(NULL);
    for (enum rb_key_index i = 0; i < RB_KEY_COUNT; i++)
        if (rb_key_at(i)->required && sweep->values[i] == NULL)
            g_string_append_printf(missing, "%s%s", missing->len > 0 ? ", " : "",
                                   rb_key_name(rb_key_at(i)).text);
    return missing->len == 0 || rb_bad_input(error, "the case lacks %s", missing->str);
}

guint rb_sweep_index(const rb_sweep *sweep, enum rb_key_index key, const struct rb_case *c) {
    const GArray *values = sweep->values[key];
    const struct rb_value value = rb_key_get(rb_key_at(key), c);
    guint index = 0;
    while (index < values->len &&
           (g_array_index(values, struct rb_value, index).number != value.number ||
            g_array_index(values, struct rb_value, index).text != value.text))
        index++;
    return index;
}

bool rb_sweep_allows(const rb_sweep *sweep, const struct rb_case *c) {
    for (enum rb_key_index key = 0; key < RB_KEY_NAME; key++)
        if (sweep->values[key] != NULL && rb_sweep_index(sweep, key, c) == sweep->values[key]->len)
            return false;
    return true;
}

struct rb_case rb_sweep_over(struct rb_case c, const rb_sweep *sweep, uint64_t position) {
    for (enum rb_key_index i = RB_KEY_COUNT; i-- > 0;) {
        const GArray *values = sweep->values[i];
        if (values == NULL)
            continue;
        rb_key_set(rb_key_at(i), &c,
                   g_array_index(values, struct rb_value, position % values->len));
        position /= values->len;
    }
    if (sweep->values[RB_KEY_BATCH] == NULL && c.row_lengths != NULL)
        c.problem.batch = rb_row_lengths_summary(c.row_lengths).rows;
    return c;
}

struct rb_case rb_sweep_case(const rb_sweep *sweep, uint64_t position) {
    struct rb_case c = rb_sweep_over(rb_case_defaults(), sweep, position);
    if (sweep->values[RB_KEY_INPUT] == NULL)
        c.problem.input = c.problem.hidden;
    return c;
}
