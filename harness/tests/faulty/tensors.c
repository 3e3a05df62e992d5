/* What faults use to reach and change the call in progress. */
#include <stdlib.h>
#include <string.h>

#include "kernel.h"

size_t elements_of(const struct rb_tensor *t) {
    size_t count = 1;
    for (size_t axis = 0; axis < t->rank; axis++)
        count *= t->dims[axis];
    return count;
}

struct rb_tensor *descriptor(struct kernel *k, enum rb_role role, size_t layer, size_t direction) {
    for (size_t i = 0; i < k->count; i++) {
        struct rb_tensor *t = &k->tensors[i];
        if (t->role == role && t->layer == layer && t->direction == direction)
            return t;
    }
    return NULL;
}

struct format data_format(struct kernel *k) {
    const float *quantization = tensor(k, RB_QUANTIZATION).data;
    if (quantization == NULL)
        return (struct format){k->problem.dtype};
    return (struct format){RB_U8, quantization[0], quantization[1]};
}

struct floats tensor_of(struct kernel *k, enum rb_role role, size_t layer, size_t direction) {
    const struct rb_tensor *t = descriptor(k, role, layer, direction);
    return t != NULL ? (struct floats){t->data, elements_of(t)} : (struct floats){0};
}

struct floats tensor(struct kernel *k, enum rb_role role) {
    return tensor_of(k, role, 0, 0);
}

float *given(const struct kernel *k, enum rb_role role) {
    return rb_find(k->given, role, 0, 0);
}

void redirect(struct kernel *k, enum rb_role role, void *data) {
    for (size_t i = 0; i < k->count; i++) {
        if (k->tensors[i].role == role) {
            k->tensors[i].data = data;
            return;
        }
    }
    k->tensors[k->count++] =
        (struct rb_tensor){.size = sizeof(struct rb_tensor), .role = role, .data = data};
}

struct floats editable(struct kernel *k, enum rb_role role) {
    const struct floats original = tensor(k, role);
    struct floats copy = {0};
    if (original.count > 0) {
        copy_floats(fit(&copy, original.count), original.data, original.count);
        k->copies[k->copy_count++] = copy.data;
        redirect(k, role, copy.data);
    }
    return copy;
}

float *fit(struct floats *buffer, size_t count) {
    if (count > buffer->count) {
        free(buffer->data);
        *buffer = (struct floats){malloc(count * sizeof(float)), count};
        if (buffer->data == NULL)
            abort();
    }
    return buffer->data;
}

void copy_floats(float *to, const float *from, size_t count) {
    if (count > 0)
        memmove(to, from, count * sizeof(float));
}

void swap_floats(float *a, float *b, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const float held = a[i];
        a[i] = b[i];
        b[i] = held;
    }
}

void clear_floats(struct floats floats) {
    for (size_t i = 0; i < floats.count; i++)
        floats.data[i] = 0;
}
