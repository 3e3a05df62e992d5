/* The messages of onnx.proto that the plugin's models are made of. */
#ifndef ONNXRUNTIME_ONNX_H
#define ONNXRUNTIME_ONNX_H

#include "onnxruntime/protobuf.h"

enum onnx_type { ONNX_FLOAT = 1, ONNX_INT32 = 6, ONNX_INT64 = 7 };

/* The rest follows, and then protobuf_end. Its operators are those of opset 12. */
size_t onnx_begin_model(struct protobuf *out);

/* Of any shape. */
void onnx_input(struct protobuf *out, const char *name, enum onnx_type type);
void onnx_output(struct protobuf *out, const char *name);

/* Its elements follow, through protobuf_bytes. */
struct onnx_initializer {
    size_t tensor, elements;
};

struct onnx_initializer onnx_begin_initializer(struct protobuf *out, const char *name,
                                               enum onnx_type type, size_t rank,
                                               const size_t dims[]);
void onnx_end_initializer(struct protobuf *out, struct onnx_initializer begun);

/* Its attributes follow, and then protobuf_end. The lists end with NULL; "" leaves an item out. */
size_t onnx_begin_node(struct protobuf *out, const char *kind, const char *const inputs[],
                       const char *const outputs[]);

void onnx_integer(struct protobuf *out, const char *name, int64_t value);
void onnx_integers(struct protobuf *out, const char *name, size_t count, const int64_t values[]);
void onnx_float(struct protobuf *out, const char *name, float value);
void onnx_floats(struct protobuf *out, const char *name, size_t count, const float values[]);
void onnx_text(struct protobuf *out, const char *name, const char *text);
void onnx_texts(struct protobuf *out, const char *name, size_t count, const char *const texts[]);

#endif
