/* Reads a JSON Lines file that may have been cut short. */
#ifndef RB_STORE_JSONL_H
#define RB_STORE_JSONL_H

#include "store/mapping.h"

#define RB_MAX_RECORD_MIB 16

typedef bool rb_jsonl_visitor(const json_t *object, void *context, GError **error);

struct rb_jsonl_end {
    size_t torn_line;   /* The number of a last line that was cut short, or 0. */
    off_t intact_bytes; /* The length of everything before that line. */
    bool lacks_newline; /* The intact part stops right after a whole record. */
};

/* Hands each line's object to `visit`, unless that is NULL. An error names the file and line. */
bool rb_jsonl_read(const char *path, rb_jsonl_visitor *visit, void *context,
                   struct rb_jsonl_end *end, GError **error);

#endif
