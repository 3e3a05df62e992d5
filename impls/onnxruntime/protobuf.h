/* Writes the protocol buffer encoding that an ONNX model comes in. */
#ifndef ONNXRUNTIME_PROTOBUF_H
#define ONNXRUNTIME_PROTOBUF_H

#include <stddef.h>
#include <stdint.h>

/* Without `data` it only counts, so everything is written twice: first to learn its size. */
struct protobuf {
    uint8_t *data;
    size_t size;
};

void protobuf_integer(struct protobuf *out, unsigned field, int64_t value);
void protobuf_float(struct protobuf *out, unsigned field, float value);
void protobuf_text(struct protobuf *out, unsigned field, const char *text);

/* A field of bytes, or a message, holds all that is written between these two. */
size_t protobuf_begin(struct protobuf *out, unsigned field);
void protobuf_end(struct protobuf *out, size_t begun);

void protobuf_bytes(struct protobuf *out, const void *bytes, size_t size);

#endif
