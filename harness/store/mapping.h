/* Turns structs into JSON objects and back, by tables of fields. */
#ifndef RB_STORE_MAPPING_H
#define RB_STORE_MAPPING_H

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

enum rb_field_kind {
    RB_FIELD_TEXT, /* Left out when NULL, like every empty array. */
    RB_FIELD_BOOL,
    RB_FIELD_U32,
    RB_FIELD_U64,
    RB_FIELD_INDEX, /* int64_t; left out when negative. */
    RB_FIELD_REAL,
    RB_FIELD_ENUM,
    RB_FIELD_TEXTS,   /* A GArray of interned strings. */
    RB_FIELD_REALS,   /* A GArray of double. */
    RB_FIELD_SAMPLES, /* A flat GArray of double, stored as one array per launch. */
    RB_FIELD_LIST,    /* A GArray of structs. */
    RB_FIELD_NAMED,   /* The same, stored as an object. A struct's first member is its key. */
};

struct rb_field {
    const char *path; /* "status", or "time.min_s" in a nested object. */
    size_t at;
    enum rb_field_kind kind;
    bool required;
    bool sparse;                            /* Left out when it is false, 0 or its preset. */
    bool (*written_if)(const void *record); /* NULL: always. */
    double preset;                          /* The value of a U32 or REAL that a file leaves out. */
    const char *const *names;               /* ENUM; ends with NULL. */
    size_t rounds_at;                 /* SAMPLES: the uint32_t that holds a launch's length. */
    const struct rb_mapping *element; /* LIST and NAMED */
};

struct rb_mapping {
    const char *type; /* Of a record; NULL for a part of one. */
    size_t size;
    const struct rb_field *fields; /* Ends with a NULL path. */
    GDestroyNotify clear;          /* Of a part that owns an array; else NULL. */
};

json_t *rb_to_json(const struct rb_mapping *mapping, const void *record);

/* Fills a zeroed record, which needs clearing even after an error. */
bool rb_from_json(const struct rb_mapping *mapping, const json_t *object, void *record,
                  GError **error);

#endif
