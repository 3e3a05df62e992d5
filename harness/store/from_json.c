/* Fills a record from a JSON object, by its table of fields. */
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "store/mapping.h"

static bool read_count(const json_t *value, uint64_t most, uint64_t *count) {
    if (json_is_string(value))
        return g_ascii_string_to_unsigned(json_string_value(value), 10, 0, most, count, NULL);
    *count = (uint64_t)json_integer_value(value);
    return json_is_integer(value) && json_integer_value(value) >= 0 && *count <= most;
}

static bool read_real(const json_t *value, double *real) {
    const char *text = json_string_value(value);
    if (text == NULL) {
        *real = json_number_value(value);
        return json_is_number(value);
    }
    *real = g_ascii_strtod(text, NULL);
    return !isfinite(*real);
}

static bool read_enum(const json_t *value, const char *const *names, unsigned *index) {
    for (*index = 0; names[*index] != NULL; ++*index) {
        if (g_strcmp0(json_string_value(value), names[*index]) == 0)
            return true;
    }
    return false;
}

static bool read_texts(const json_t *values, GArray **texts) {
    if (json_array_size(values) > 0)
        *texts = g_array_new(FALSE, FALSE, sizeof(const char *));
    for (size_t i = 0; i < json_array_size(values); i++) {
        const char *text = rb_intern(json_string_value(json_array_get(values, i)));
        if (text == NULL)
            return false;
        g_array_append_val(*texts, text);
    }
    return json_is_array(values);
}

/* Appends to the array, which it creates for the first number. */
static bool read_reals(const json_t *values, GArray **reals) {
    for (size_t i = 0; i < json_array_size(values); i++) {
        double real = 0;
        if (!read_real(json_array_get(values, i), &real))
            return false;
        if (*reals == NULL)
            *reals = g_array_new(FALSE, FALSE, sizeof real);
        g_array_append_val(*reals, real);
    }
    return json_is_array(values);
}

static bool read_samples(const json_t *launches, GArray **samples, uint32_t *rounds) {
    if (json_array_size(launches) == 0)
        return json_is_array(launches);
    const size_t length = json_array_size(json_array_get(launches, 0));
    /* The two sides of a comparison share `rounds`, and must agree on it. */
    if (length == 0 || (*rounds != 0 && *rounds != length))
        return false;
    *rounds = (uint32_t)length;
    for (size_t i = 0; i < json_array_size(launches); i++) {
        const json_t *launch = json_array_get(launches, i);
        if (json_array_size(launch) != length || !read_reals(launch, samples))
            return false;
    }
    return true;
}

static bool read_plain(const struct rb_field *field, const json_t *value, char *record) {
    void *member = record + field->at;
    uint64_t count = 0;
    switch (field->kind) {
    case RB_FIELD_TEXT:
        *(const char **)member = rb_intern(json_string_value(value));
        return json_is_string(value);
    case RB_FIELD_BOOL:
        *(bool *)member = json_is_true(value);
        return json_is_boolean(value);
    case RB_FIELD_U32:
        if (!read_count(value, UINT32_MAX, &count))
            return false;
        *(uint32_t *)member = (uint32_t)count;
        return true;
    case RB_FIELD_U64:
        return read_count(value, UINT64_MAX, member);
    case RB_FIELD_INDEX:
        *(int64_t *)member = json_integer_value(value);
        return json_is_integer(value);
    case RB_FIELD_REAL:
        return read_real(value, member);
    case RB_FIELD_ENUM:
        return read_enum(value, field->names, member);
    case RB_FIELD_TEXTS:
        return read_texts(value, member);
    case RB_FIELD_REALS:
        return read_reals(value, member);
    default:
        return read_samples(value, member, (uint32_t *)(record + field->rounds_at));
    }
}

static void set_preset(const struct rb_field *field, void *member) {
    if (field->kind == RB_FIELD_INDEX)
        *(int64_t *)member = -1;
    else if (field->kind == RB_FIELD_REAL)
        *(double *)member = field->preset;
    else if (field->kind == RB_FIELD_U32)
        *(uint32_t *)member = (uint32_t)field->preset;
}

static bool refuse(const struct rb_field *field, GError **error) {
    static const char *const wanted[] = {
        [RB_FIELD_TEXT] = "a string",
        [RB_FIELD_BOOL] = "true or false",
        [RB_FIELD_U32] = "a whole number below 2^32",
        [RB_FIELD_U64] = "a whole number below 2^64",
        [RB_FIELD_INDEX] = "a whole number",
        [RB_FIELD_REAL] = "a number",
        [RB_FIELD_ENUM] = "one of ",
        [RB_FIELD_TEXTS] = "an array of strings",
        [RB_FIELD_REALS] = "an array of numbers",
        [RB_FIELD_SAMPLES] = "an array of numbers for each launch, all of one length",
        [RB_FIELD_LIST] = "an array of objects",
        [RB_FIELD_NAMED] = "an object of objects",
    };
    g_autofree char *names = field->names != NULL ? g_strjoinv(", ", (char **)field->names) : NULL;
    return rb_bad_input(error, "\"%s\" must be %s%s", field->path, wanted[field->kind],
                        names != NULL ? names : "");
}

/* NOLINTBEGIN(misc-no-recursion): as deep as the tables nest, whatever the data. */
static bool read_element(const struct rb_field *field, const char *name, const json_t *value,
                         GArray **array, GError **error) {
    if (!json_is_object(value))
        return refuse(field, error);
    if (*array == NULL) {
        *array = g_array_new(FALSE, TRUE, (guint)field->element->size);
        g_array_set_clear_func(*array, field->element->clear);
    }
    g_array_set_size(*array, (*array)->len + 1);
    void *element = (*array)->data + ((*array)->len - 1) * field->element->size;
    if (name != NULL)
        *(const char **)element = rb_intern(name);
    return rb_from_json(field->element, value, element, error);
}

static bool read_field(const struct rb_field *field, json_t *value, char *record, GError **error) {
    if (field->element == NULL)
        return read_plain(field, value, record) || refuse(field, error);
    if (json_typeof(value) != (field->kind == RB_FIELD_NAMED ? JSON_OBJECT : JSON_ARRAY))
        return refuse(field, error);

    GArray **array = (GArray **)(record + field->at);
    for (size_t i = 0; i < json_array_size(value); i++) {
        if (!read_element(field, NULL, json_array_get(value, i), array, error))
            return false;
    }
    const char *name = NULL;
    json_t *element = NULL;
    json_object_foreach(value, name, element) {
        if (!read_element(field, name, element, array, error))
            return false;
    }
    return true;
}

bool rb_from_json(const struct rb_mapping *mapping, const json_t *object, void *record,
                  GError **error) {
    for (const struct rb_field *field = mapping->fields; field->path != NULL; field++) {
        const char *dot = strchr(field->path, '.');
        const int prefix = dot != NULL ? (int)(dot - field->path) : 0;
        const json_t *parent =
            dot != NULL ? json_object_getn(object, field->path, (size_t)prefix) : object;
        if (parent != NULL && !json_is_object(parent) && !json_is_null(parent))
            return rb_bad_input(error, "\"%.*s\" must be an object", prefix, field->path);

        json_t *value = json_object_get(parent, dot != NULL ? dot + 1 : field->path);
        if (value != NULL && !json_is_null(value)) {
            if (!read_field(field, value, record, error))
                return false;
        } else if (field->required) {
            return rb_bad_input(error, "\"%s\" is missing", field->path);
        } else {
            set_preset(field, (char *)record + field->at);
        }
    }
    return true;
}
/* NOLINTEND(misc-no-recursion) */
