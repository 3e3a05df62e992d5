#include "onnxruntime/onnx.h"

/* The numbers of each message's fields. */
enum { MODEL_IR_VERSION = 1, MODEL_GRAPH = 7, MODEL_OPSET = 8, OPSET_VERSION = 2 };
enum { GRAPH_NODE = 1, GRAPH_NAME = 2, GRAPH_INITIALIZER = 5, GRAPH_INPUT = 11, GRAPH_OUTPUT = 12 };
enum { VALUE_NAME = 1, VALUE_TYPE = 2, TYPE_TENSOR = 1, TYPE_ELEMENT = 1 };
enum { TENSOR_DIMS = 1, TENSOR_TYPE = 2, TENSOR_NAME = 8, TENSOR_RAW_DATA = 9 };
enum { NODE_INPUT = 1, NODE_OUTPUT = 2, NODE_OPERATOR = 4, NODE_ATTRIBUTE = 5 };
enum { ATTRIBUTE_NAME = 1, ATTRIBUTE_TYPE = 20, ATTRIBUTE_FLOAT = 2, ATTRIBUTE_FLOATS = 7 };
enum { ATTRIBUTE_INT = 3, ATTRIBUTE_STRING = 4, ATTRIBUTE_INTS = 8, ATTRIBUTE_STRINGS = 9 };

enum attribute_type {
    IS_FLOAT = 1,
    IS_INT = 2,
    IS_STRING = 3,
    IS_FLOATS = 6,
    IS_INTS = 7,
    IS_STRINGS = 8
};

/* The last opset in which axes are attributes. Later ones have the same recurrent kernels. */
enum { IR_VERSION = 7, OPSET = 12 };

size_t onnx_begin_model(struct protobuf *out) {
    protobuf_integer(out, MODEL_IR_VERSION, IR_VERSION);
    const size_t opset = protobuf_begin(out, MODEL_OPSET);
    protobuf_integer(out, OPSET_VERSION, OPSET);
    protobuf_end(out, opset);
    const size_t graph = protobuf_begin(out, MODEL_GRAPH);
    protobuf_text(out, GRAPH_NAME, "rnn");
    return graph;
}

static void put_value(struct protobuf *out, unsigned field, const char *name, enum onnx_type type) {
    const size_t value = protobuf_begin(out, field);
    protobuf_text(out, VALUE_NAME, name);
    const size_t value_type = protobuf_begin(out, VALUE_TYPE);
    const size_t tensor_type = protobuf_begin(out, TYPE_TENSOR);
    protobuf_integer(out, TYPE_ELEMENT, type);
    protobuf_end(out, tensor_type);
    protobuf_end(out, value_type);
    protobuf_end(out, value);
}

void onnx_input(struct protobuf *out, const char *name, enum onnx_type type) {
    put_value(out, GRAPH_INPUT, name, type);
}

void onnx_output(struct protobuf *out, const char *name) {
    put_value(out, GRAPH_OUTPUT, name, ONNX_FLOAT);
}

struct onnx_initializer onnx_begin_initializer(struct protobuf *out, const char *name,
                                               enum onnx_type type, size_t rank,
                                               const size_t dims[]) {
    const size_t tensor = protobuf_begin(out, GRAPH_INITIALIZER);
    for (size_t i = 0; i < rank; i++)
        protobuf_integer(out, TENSOR_DIMS, (int64_t)dims[i]);
    protobuf_integer(out, TENSOR_TYPE, type);
    protobuf_text(out, TENSOR_NAME, name);
    return (struct onnx_initializer){tensor, protobuf_begin(out, TENSOR_RAW_DATA)};
}

void onnx_end_initializer(struct protobuf *out, struct onnx_initializer begun) {
    protobuf_end(out, begun.elements);
    protobuf_end(out, begun.tensor);
}

size_t onnx_begin_node(struct protobuf *out, const char *kind, const char *const inputs[],
                       const char *const outputs[]) {
    const size_t node = protobuf_begin(out, GRAPH_NODE);
    for (; *inputs; inputs++)
        protobuf_text(out, NODE_INPUT, *inputs);
    for (; *outputs; outputs++)
        protobuf_text(out, NODE_OUTPUT, *outputs);
    protobuf_text(out, NODE_OPERATOR, kind);
    return node;
}

static size_t begin_attribute(struct protobuf *out, const char *name, enum attribute_type type) {
    const size_t attribute = protobuf_begin(out, NODE_ATTRIBUTE);
    protobuf_text(out, ATTRIBUTE_NAME, name);
    protobuf_integer(out, ATTRIBUTE_TYPE, type);
    return attribute;
}

void onnx_integer(struct protobuf *out, const char *name, int64_t value) {
    const size_t attribute = begin_attribute(out, name, IS_INT);
    protobuf_integer(out, ATTRIBUTE_INT, value);
    protobuf_end(out, attribute);
}

void onnx_integers(struct protobuf *out, const char *name, size_t count, const int64_t values[]) {
    const size_t attribute = begin_attribute(out, name, IS_INTS);
    for (size_t i = 0; i < count; i++)
        protobuf_integer(out, ATTRIBUTE_INTS, values[i]);
    protobuf_end(out, attribute);
}

void onnx_float(struct protobuf *out, const char *name, float value) {
    const size_t attribute = begin_attribute(out, name, IS_FLOAT);
    protobuf_float(out, ATTRIBUTE_FLOAT, value);
    protobuf_end(out, attribute);
}

void onnx_floats(struct protobuf *out, const char *name, size_t count, const float values[]) {
    const size_t attribute = begin_attribute(out, name, IS_FLOATS);
    for (size_t i = 0; i < count; i++)
        protobuf_float(out, ATTRIBUTE_FLOATS, values[i]);
    protobuf_end(out, attribute);
}

void onnx_text(struct protobuf *out, const char *name, const char *text) {
    const size_t attribute = begin_attribute(out, name, IS_STRING);
    protobuf_text(out, ATTRIBUTE_STRING, text);
    protobuf_end(out, attribute);
}

void onnx_texts(struct protobuf *out, const char *name, size_t count, const char *const texts[]) {
    const size_t attribute = begin_attribute(out, name, IS_STRINGS);
    for (size_t i = 0; i < count; i++)
        protobuf_text(out, ATTRIBUTE_STRINGS, texts[i]);
    protobuf_end(out, attribute);
}
