/* The one place that knows how a tensor lies in a plugin's memory: its element type, its strides
 * and its gaps. Everything else sees dense, time-major floats. */
#ifndef RB_ARENA_CODEC_H
#define RB_ARENA_CODEC_H

#include "data/dataset.h"

/* NaN in every floating-point type, so that a value read from unused memory spoils the result. */
enum { RB_UNUSED_BYTE = 0xff };

/* What an output holds before a call. */
enum rb_fill {
    RB_FILL_NAN, /* In int8, a level that h seldom reaches. */
    RB_FILL_ZERO,
    RB_FILL_PATTERN, /* Non-zero, on the scale of the right answer. */
};

/* The descriptor that a plugin gets, without its data. */
struct rb_tensor rb_describe_tensor(const struct rb_problem *problem, const struct rb_slot *slot);
/* From the first element to the end of the last, gaps included. */
size_t rb_tensor_span(const struct rb_tensor *tensor);

/* These two write a slot of the data set, with every batch row, and mark its gaps as unused. */
void rb_encode_input(const struct rb_tensor *tensor, const rb_dataset *data, size_t slot);
void rb_encode_fill(const struct rb_tensor *tensor, const rb_dataset *data, size_t slot,
                    enum rb_fill fill);
/* These two take only the scales of int8 from the data set, whose seq and batch may differ. */
void rb_encode_values(const struct rb_tensor *tensor, const rb_dataset *data, const float *values);
/* Floats, which may be the tensor's own memory. */
GBytes *rb_decode(const struct rb_tensor *tensor, const rb_dataset *data);

/* Whether the element at that index of the decoded values still holds RB_FILL_NAN. */
bool rb_is_unwritten(const struct rb_tensor *tensor, size_t index);
/* The first byte that no longer reads as unused, or `count`. */
size_t rb_first_used_byte(const void *bytes, size_t count);
/* Finds a gap that has been written to, and gives the offset of the byte. */
bool rb_find_written_gap(const struct rb_tensor *tensor, size_t *offset);
/* "element 7" or "the gap after step 1, row 2", for a byte within the span. Interned. */
const char *rb_name_byte(const struct rb_tensor *tensor, size_t offset, bool *in_gap);

#endif
