/* The safetensors container, whatever it holds: a 64-bit size, a JSON header, then the data. */
#ifndef RB_INPUT_SAFETENSORS_H
#define RB_INPUT_SAFETENSORS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum rb_stored_type {
    RB_STORED_F32,
    RB_STORED_F64,
    RB_STORED_F16,
    RB_STORED_BF16,
    RB_STORED_I8,
    RB_STORED_U8,
    RB_STORED_I32,
    RB_STORED_I64,
};

struct rb_array {
    enum rb_stored_type type;
    uint32_t rank;
    size_t dims[3];   /* The dimensions past the rank are 1. */
    const void *data; /* Not aligned when read from a file. */
};

struct rb_named_array {
    char name[96];
    struct rb_array array;
};

typedef struct rb_safetensors {
    GBytes *bytes;
    GHashTable *metadata; /* Text by key. */
    GHashTable *arrays;   /* struct rb_array by name. */
    GPtrArray *names;     /* In the order of their data. */
} rb_safetensors;

const char *rb_stored_type_name(enum rb_stored_type type);
/* Gives a value past the last type if none has that name. */
enum rb_stored_type rb_stored_type_named(const char *name);
uint64_t rb_array_bytes(const struct rb_array *array);

/* Every array of the result lies within the bytes, and apart from the others. */
rb_safetensors *rb_safetensors_parse(GBytes *bytes, GError **error);
void rb_safetensors_free(rb_safetensors *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_safetensors, rb_safetensors_free)

/* `metadata` is key, value, key, value, NULL. A failed write leaves no file. */
bool rb_safetensors_write(const char *path, const char *const *metadata,
                          const struct rb_named_array *arrays, size_t count, GError **error);

#endif
