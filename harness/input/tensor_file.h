/* Safetensors files that hold a case: its line, its inputs and what is expected of it. */
#ifndef RB_INPUT_TENSOR_FILE_H
#define RB_INPUT_TENSOR_FILE_H

#include "input/safetensors.h"
#include "model/case.h"
#include "model/slots.h"

typedef struct rb_tensor_file rb_tensor_file;

/* Maps the file and validates it against its case: names, types, shapes, offsets, lengths. */
rb_tensor_file *rb_tensor_file_open(const char *path, GError **error);
/* Opens a loaded case's file, and fails if it has changed since. */
rb_tensor_file *rb_tensor_file_reopen(const struct rb_case *c, GError **error);
/* For a file in memory, whose case has no `file`. */
rb_tensor_file *rb_tensor_file_parse(GBytes *bytes, GError **error);
void rb_tensor_file_close(rb_tensor_file *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_tensor_file, rb_tensor_file_close)

/* The file's case, with `file` set. Its bias, state and row_lengths follow from the tensors
 * present. */
struct rb_case rb_tensor_file_case(const rb_tensor_file *file);

/* For rb_case.file_digest. It reads the whole file, so opening does not do it. Interned. */
const char *rb_tensor_file_digest(const rb_tensor_file *file);

/* A metadata value, or NULL. */
const char *rb_tensor_file_metadata(const rb_tensor_file *file, const char *key);

/* Copies of a tensor of the case, or NULL if the file leaves it out; an absent h0 or c0 is zeros.
 * They are time-major and dense in every layout. The lengths are in the case instead. Free them. */
float *rb_tensor_file_input(const rb_tensor_file *file, const struct rb_slot *slot);
double *rb_tensor_file_expected(const rb_tensor_file *file, const struct rb_slot *slot);

struct rb_stored_tensor {
    struct rb_slot slot;
    const char *prefix; /* "" or, for what a plugin gave, "actual.", which readers pass over. */
    enum rb_stored_type type;
    const void *data;
};

/* `metadata` is key, value, key, value, NULL; the `case` key is added. */
bool rb_tensor_file_write(const char *path, const struct rb_case *c, const char *const *metadata,
                          const struct rb_stored_tensor *tensors, size_t count, GError **error);

#endif
