/* Parses, validates and writes the safetensors container. */
#include "input/safetensors.h"

#include <errno.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/size.h"
#include "base/suggest.h"
#include "model/limits.h"

#define METADATA "__metadata__"

/* The format is little-endian, and the data are used as they lie. */
G_STATIC_ASSERT(G_BYTE_ORDER == G_LITTLE_ENDIAN);

static const struct {
    const char *name;
    size_t bytes;
} types[] = {
    [RB_STORED_F32] = {"F32", 4},   [RB_STORED_F64] = {"F64", 8}, [RB_STORED_F16] = {"F16", 2},
    [RB_STORED_BF16] = {"BF16", 2}, [RB_STORED_I8] = {"I8", 1},   [RB_STORED_U8] = {"U8", 1},
    [RB_STORED_I32] = {"I32", 4},   [RB_STORED_I64] = {"I64", 8},
};

const char *rb_stored_type_name(enum rb_stored_type type) {
    return types[type].name;
}

enum rb_stored_type rb_stored_type_named(const char *name) {
    enum rb_stored_type type = 0;
    while (type < G_N_ELEMENTS(types) && strcmp(name, types[type].name) != 0)
        type++;
    return type;
}

uint64_t rb_array_bytes(const struct rb_array *array) {
    return rb_size_product(types[array->type].bytes, array->dims[0], array->dims[1],
                           array->dims[2]);
}

static bool read_type(const char *name, struct rb_array *array, GError **error) {
    array->type = rb_stored_type_named(name);
    return array->type < G_N_ELEMENTS(types) ||
           rb_bad_input(error, "is %s, a type that no case has", rb_excerpt(name).text);
}

static bool read_shape(const json_t *shape, struct rb_array *array, GError **error) {
    if (!json_is_array(shape) || json_array_size(shape) > G_N_ELEMENTS(array->dims))
        return rb_bad_input(error, "needs a shape of at most three sizes");
    array->rank = (uint32_t)json_array_size(shape);
    for (size_t axis = 0; axis < array->rank; axis++) {
        const json_int_t size = json_integer_value(json_array_get(shape, axis));
        if (size <= 0)
            return rb_bad_input(error, "has a size that is not a positive whole number");
        array->dims[axis] = (size_t)size;
    }
    return true;
}

static bool read_array(json_t *entry, const char *data, size_t size, struct rb_array *array,
                       GError **error) {
    const char *type = NULL;
    json_t *shape = NULL;
    json_int_t begin = 0, end = 0;
    if (json_unpack(entry, "{s:s, s:o, s:[II!]}", "dtype", &type, "shape", &shape, "data_offsets",
                    &begin, &end) != 0)
        return rb_bad_input(error, "needs dtype, shape and two data_offsets");
    *array = (struct rb_array){.dims = {1, 1, 1}};
    if (!read_type(type, array, error) || !read_shape(shape, array, error))
        return false;
    if (begin < 0 || end < begin || (uint64_t)(end - begin) != rb_array_bytes(array))
        return rb_bad_input(error, "has data_offsets that do not fit its shape");
    if ((uint64_t)end > size)
        return rb_bad_input(error, "ends past the end of the file, which may be cut short");
    array->data = data + begin;
    return true;
}

static int by_position(const void *left, const void *right, void *arrays) {
    const struct rb_array *a = g_hash_table_lookup(arrays, *(const char *const *)left);
    const struct rb_array *b = g_hash_table_lookup(arrays, *(const char *const *)right);
    return (a->data > b->data) - (a->data < b->data);
}

/* Refuses arrays that overlap. The format also forbids unused bytes, but those do no harm. */
static bool check_overlaps(rb_safetensors *file, GError **error) {
    g_ptr_array_sort_with_data(file->names, by_position, file->arrays);
    for (size_t i = 1; i < file->names->len; i++) {
        const char *first = file->names->pdata[i - 1], *second = file->names->pdata[i];
        const struct rb_array *a = g_hash_table_lookup(file->arrays, first);
        const struct rb_array *b = g_hash_table_lookup(file->arrays, second);
        if ((const char *)a->data + rb_array_bytes(a) > (const char *)b->data)
            return rb_bad_input(error, "the tensors '%s' and '%s' overlap", rb_excerpt(first).text,
                                rb_excerpt(second).text);
    }
    return true;
}

static bool read_header(rb_safetensors *file, json_t *header, const char *data, size_t size,
                        GError **error) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json_object_get(header, METADATA), key, value) {
        if (json_is_string(value))
            g_hash_table_insert(file->metadata, g_strdup(key), g_strdup(json_string_value(value)));
    }
    json_object_foreach(header, key, value) {
        if (strcmp(key, METADATA) == 0)
            continue;
        struct rb_array array;
        if (!read_array(value, data, size, &array, error)) {
            g_prefix_error(error, "tensor '%s' ", rb_excerpt(key).text);
            return false;
        }
        char *name = g_strdup(key);
        g_ptr_array_add(file->names, name);
        g_hash_table_insert(file->arrays, name, g_memdup2(&array, sizeof array));
    }
    return check_overlaps(file, error);
}

static bool read_file(rb_safetensors *file, GError **error) {
    size_t size = 0;
    const char *bytes = g_bytes_get_data(file->bytes, &size);
    uint64_t header_size = 0;
    if (size < sizeof header_size)
        return rb_bad_input(error, "too short for a safetensors file");
    memcpy(&header_size, bytes, sizeof header_size);
    bytes += sizeof header_size;
    size -= sizeof header_size;
    if (header_size > size)
        return rb_bad_input(error, "not a safetensors file, or cut short: its header is longer "
                                   "than the file");
    if (header_size > RB_MAX_HEADER_BYTES)
        return rb_bad_input(error, "its header is too large: the limit is %d bytes",
                            RB_MAX_HEADER_BYTES);

    json_error_t cause;
    json_auto_t *header = json_loadb(bytes, header_size, JSON_REJECT_DUPLICATES, &cause);
    if (!json_is_object(header))
        return rb_bad_input(error, "not a safetensors file: bad header: %s",
                            header == NULL ? rb_excerpt(cause.text).text : "not an object");
    return read_header(file, header, bytes + header_size, size - header_size, error);
}

rb_safetensors *rb_safetensors_parse(GBytes *bytes, GError **error) {
    rb_safetensors *file = g_new(rb_safetensors, 1);
    *file = (rb_safetensors){
        .bytes = g_bytes_ref(bytes),
        .metadata = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .arrays = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .names = g_ptr_array_new_with_free_func(g_free),
    };
    if (read_file(file, error))
        return file;
    rb_safetensors_free(file);
    return NULL;
}

void rb_safetensors_free(rb_safetensors *file) {
    g_bytes_unref(file->bytes);
    g_hash_table_unref(file->metadata);
    g_hash_table_unref(file->arrays);
    g_ptr_array_unref(file->names);
    g_free(file);
}

/* The widest types go first, so that every array is aligned for readers that map the file. */
static GPtrArray *in_file_order(const struct rb_named_array *arrays, size_t count) {
    GPtrArray *order = g_ptr_array_new();
    for (size_t bytes = sizeof(double); bytes > 0; bytes /= 2)
        for (size_t i = 0; i < count; i++)
            if (types[arrays[i].array.type].bytes == bytes)
                g_ptr_array_add(order, (void *)&arrays[i]);
    return order;
}

static GString *header_text(const char *const *metadata, const GPtrArray *order) {
    json_t *texts = json_object();
    for (; *metadata != NULL; metadata += 2) {
        g_autofree char *value = g_utf8_make_valid(metadata[1], -1);
        json_object_set_new(texts, metadata[0], json_string(value));
    }
    json_auto_t *header = json_pack("{s:o}", METADATA, texts);
    json_int_t begin = 0;
    for (size_t i = 0; i < order->len; i++) {
        const struct rb_named_array *named = order->pdata[i];
        json_t *shape = json_array();
        for (size_t axis = 0; axis < named->array.rank; axis++)
            json_array_append_new(shape, json_integer((json_int_t)named->array.dims[axis]));
        const json_int_t end = begin + (json_int_t)rb_array_bytes(&named->array);
        json_object_set_new(header, named->name,
                            json_pack("{s:s, s:o, s:[II]}", "dtype", types[named->array.type].name,
                                      "shape", shape, "data_offsets", begin, end));
        begin = end;
    }
    g_autofree char *json = json_dumps(header, JSON_COMPACT);
    GString *text = g_string_new(json);
    while (text->len % sizeof(double) != 0)
        g_string_append_c(text, ' ');
    return text;
}

bool rb_safetensors_write(const char *path, const char *const *metadata,
                          const struct rb_named_array *arrays, size_t count, GError **error) {
    g_autoptr(GPtrArray) order = in_file_order(arrays, count);
    g_autoptr(GString) header = header_text(metadata, order);
    const uint64_t header_size = header->len;

    /* The file appears whole, and a mapping of the one it replaces stays valid. */
    g_autofree char *partial = g_strdup_printf("%s.%d.partial", path, getpid());
    FILE *stream = fopen(partial, "wbe");
    if (stream == NULL)
        return rb_system_failure(error, "cannot write %s: %s", path, g_strerror(errno));
    bool ok = fwrite(&header_size, sizeof header_size, 1, stream) == 1 &&
              fwrite(header->str, header->len, 1, stream) == 1;
    for (size_t i = 0; ok && i < order->len; i++) {
        const struct rb_named_array *named = order->pdata[i];
        ok = fwrite(named->array.data, rb_array_bytes(&named->array), 1, stream) == 1;
    }
    if (fclose(stream) == 0 && ok && rename(partial, path) == 0)
        return true;
    const int cause = errno;
    (void)remove(partial);
    return rb_system_failure(error, "cannot write %s: %s", path, g_strerror(cause));
}
