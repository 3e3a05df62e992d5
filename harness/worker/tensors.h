/* A context's arena as the worker maps it: the bound tensors, and nothing else, are accessible. */
#ifndef RB_WORKER_TENSORS_H
#define RB_WORKER_TENSORS_H

#include "wire/protocol.h"
#include "worker/mappings.h"

enum rb_hook { RB_HOOK_WEIGHTS, RB_HOOK_FORWARD, RB_HOOK_BACKWARD, RB_HOOK_COUNT };

/* Starts as {0}. */
struct rb_tensors {
    int segment;
    char *arena;
    char *writable; /* The same bytes for the worker's own use, once it needs them. */
    size_t arena_bytes, margin;
    bool protect_inputs;
    _Atomic bool wrote_inputs;

    struct rb_binding *bindings;
    size_t count, granted_count, carried_bytes;
    struct rb_buffer binding_buffer, list_buffer, granted, saved;
    struct {
        const struct rb_tensor **tensors;
        size_t count;
    } lists[RB_HOOK_COUNT];
};

/* Reads the bindings that follow the request. False, with errno set, if memory runs out. */
bool rb_tensors_bind(struct rb_tensors *tensors, const struct rb_request *request);
bool rb_tensors_map_writable(struct rb_tensors *tensors);

/* Inputs are read-only even where writing to them is no failure, so that the harness learns of a
 * write. If the byte is of such an input, this makes it writable. Safe in a signal handler. */
bool rb_tensors_allow_write(struct rb_tensors *tensors, size_t offset);

/* Makes forward's outputs read-only while they are backward's inputs. */
void rb_tensors_lock_forward_outputs(const struct rb_tensors *tensors, bool locked);

/* Keeps, and brings back, the tensors that a call reads and overwrites, so that every one of many
 * calls does the same work. */
bool rb_tensors_save(struct rb_tensors *tensors);
void rb_tensors_restore(const struct rb_tensors *tensors);

#endif
