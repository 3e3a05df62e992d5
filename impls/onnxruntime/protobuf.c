#include "onnxruntime/protobuf.h"

#include <string.h>

enum wire_type { VARINT = 0, LENGTH_DELIMITED = 2, FOUR_BYTES = 5 };
enum { TYPE_BITS = 3, DIGIT_BITS = 7, MORE_DIGITS = 1 << DIGIT_BITS };
/* Every length is padded to this, so that it can be filled in after what it measures. */
enum { LENGTH_DIGITS = 5 };

void protobuf_bytes(struct protobuf *out, const void *bytes, size_t size) {
    if (out->data)
        memcpy(out->data + out->size, bytes, size);
    out->size += size;
}

static void put_varint(struct protobuf *out, uint64_t value, size_t fewest_digits) {
    for (size_t digits = 1; value >= MORE_DIGITS || digits < fewest_digits; digits++) {
        protobuf_bytes(out, &(uint8_t){(uint8_t)(value | MORE_DIGITS)}, 1);
        value >>= DIGIT_BITS;
    }
    protobuf_bytes(out, &(uint8_t){(uint8_t)value}, 1);
}

static void put_key(struct protobuf *out, unsigned field, enum wire_type type) {
    put_varint(out, field << TYPE_BITS | type, 1);
}

void protobuf_integer(struct protobuf *out, unsigned field, int64_t value) {
    put_key(out, field, VARINT);
    put_varint(out, (uint64_t)value, 1);
}

void protobuf_float(struct protobuf *out, unsigned field, float value) {
    put_key(out, field, FOUR_BYTES);
    protobuf_bytes(out, &value, sizeof value);
}

size_t protobuf_begin(struct protobuf *out, unsigned field) {
    put_key(out, field, LENGTH_DELIMITED);
    out->size += LENGTH_DIGITS;
    return out->size;
}

void protobuf_end(struct protobuf *out, size_t begun) {
    put_varint(&(struct protobuf){out->data, begun - LENGTH_DIGITS}, out->size - begun,
               LENGTH_DIGITS);
}

void protobuf_text(struct protobuf *out, unsigned field, const char *text) {
    const size_t begun = protobuf_begin(out, field);
    protobuf_bytes(out, text, strlen(text));
    protobuf_end(out, begun);
}
