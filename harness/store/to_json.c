/* Turns a record into a JSON object, by its table of fields. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "store/mapping.h"

static json_t *text_json(const char *text) {
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

/* Most JSON readers round integers past 2^53, so those are strings. */
static json_t *count_json(uint64_t count) {
    return count <= UINT64_C(1) << 53 ? json_integer((json_int_t)count)
                                      : json_sprintf("%" PRIu64, count);
}

/* JSON has no NaN or infinity, and the very largest doubles overflow once rounded. */
static json_t *real_json(double value) {
    if (fabs(value) < 1e308)
        return json_real(value);
    return json_string(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

static json_t *samples_json(const GArray *samples, uint32_t rounds) {
    json_t *launches = json_array();
    json_t *launch = NULL;
    for (guint i = 0; i < samples->len; i++) {
        if (i % MAX(rounds, 1) == 0) {
            launch = json_array();
            json_array_append_new(launches, launch);
        }
        json_array_append_new(launch, real_json(g_array_index(samples, double, i)));
    }
    return launches;
}

static json_t *values_json(const struct rb_field *field, const GArray *array) {
    json_t *values = json_array();
    for (guint i = 0; i < array->len; i++)
        json_array_append_new(values, field->kind == RB_FIELD_TEXTS
                                          ? text_json(g_array_index(array, const char *, i))
                                          : real_json(g_array_index(array, double, i)));
    return values;
}

static bool says_nothing(const struct rb_field *field, const json_t *value) {
    if (json_is_number(value))
        return json_number_value(value) == 0 || json_number_value(value) == field->preset;
    return json_is_false(value);
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the tables nest, whatever the data. */
static json_t *elements_json(const struct rb_field *field, const GArray *array) {
    json_t *elements = field->kind == RB_FIELD_NAMED ? json_object() : json_array();
    for (guint i = 0; i < array->len; i++) {
        const void *element = array->data + i * field->element->size;
        json_t *value = rb_to_json(field->element, element);
        if (field->kind == RB_FIELD_NAMED)
            json_object_set_new(elements, *(const char *const *)element, value);
        else
            json_array_append_new(elements, value);
    }
    return elements;
}

/* NULL for a field that is left out. */
static json_t *field_json(const struct rb_field *field, const char *record) {
    const void *member = record + field->at;
    switch (field->kind) {
    case RB_FIELD_TEXT:
        return *(const char *const *)member != NULL ? text_json(*(const char *const *)member)
                                                    : NULL;
    case RB_FIELD_BOOL:
        return json_boolean(*(const bool *)member);
    case RB_FIELD_U32:
        return json_integer(*(const uint32_t *)member);
    case RB_FIELD_U64:
        return count_json(*(const uint64_t *)member);
    case RB_FIELD_INDEX:
        return *(const int64_t *)member >= 0 ? json_integer(*(const int64_t *)member) : NULL;
    case RB_FIELD_REAL:
        return real_json(*(const double *)member);
    case RB_FIELD_ENUM:
        return json_string(field->names[*(const unsigned *)member]);
    default:
        break;
    }
    const GArray *array = *(GArray *const *)member;
    if (array == NULL || array->len == 0)
        return NULL;
    if (field->kind == RB_FIELD_SAMPLES)
        return samples_json(array, *(const uint32_t *)(record + field->rounds_at));
    return field->element != NULL ? elements_json(field, array) : values_json(field, array);
}

static void set_at_path(json_t *object, const char *path, json_t *value) {
    const char *dot = strchr(path, '.');
    if (dot != NULL) {
        const size_t length = (size_t)(dot - path);
        if (json_object_getn(object, path, length) == NULL)
            json_object_setn_new(object, path, length, json_object());
        object = json_object_getn(object, path, length);
        path = dot + 1;
    }
    json_object_set_new(object, path, value);
}

json_t *rb_to_json(const struct rb_mapping *mapping, const void *record) {
    json_t *object = json_object();
    for (const struct rb_field *field = mapping->fields; field->path != NULL; field++) {
        if (field->written_if != NULL && !field->written_if(record))
            continue;
        json_t *value = field_json(field, record);
        if (field->sparse && says_nothing(field, value))
            json_decref(value);
        else if (value != NULL)
            set_at_path(object, field->path, value);
    }
    return object;
}
/* NOLINTEND(misc-no-recursion) */
