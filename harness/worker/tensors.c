/* Maps the arena, and sets the protection of each tensor's pages. */
#include "worker/tensors.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "base/size.h"

/* The pages of one tensor. */
struct range {
    size_t start, end;
    int access;
};

static struct range range_of(const struct rb_tensors *tensors, size_t index, bool writable) {
    const struct rb_binding *binding = &tensors->bindings[index];
    if (binding->is_alias)
        return (struct range){0};
    const size_t page = (size_t)getpagesize();
    return (struct range){
        .start = binding->offset / page * page - tensors->margin,
        .end = rb_round_up(binding->offset + binding->bytes, page) + tensors->margin,
        .access = writable ? PROT_READ | PROT_WRITE : PROT_READ,
    };
}

static struct range wanted_range(const struct rb_tensors *tensors, size_t index) {
    const struct rb_binding *binding = &tensors->bindings[index];
    return range_of(tensors, index, binding->forward_writes || binding->backward_writes);
}

static bool protect(const struct rb_tensors *tensors, struct range range) {
    /* QEMU 7.2 refuses an empty range. */
    return range.start == range.end ||
           mprotect(tensors->arena + range.start, range.end - range.start, range.access) == 0;
}

static bool is_in_force(const struct rb_tensors *tensors, size_t index) {
    if (index >= tensors->granted_count || index >= tensors->count || tensors->wrote_inputs)
        return false;
    const struct range has = ((const struct range *)tensors->granted.memory)[index];
    const struct range wants = wanted_range(tensors, index);
    return has.start == wants.start && has.end == wants.end && has.access == wants.access;
}

/* Changes only what differs from the last binding: mprotect is most of what a small call costs. */
static bool update_protection(struct rb_tensors *tensors) {
    const struct range *old = tensors->granted.memory;
    for (size_t i = 0; i < tensors->granted_count; i++)
        if (!is_in_force(tensors, i) &&
            !protect(tensors, (struct range){old[i].start, old[i].end, PROT_NONE}))
            return false;
    for (size_t i = 0; i < tensors->count; i++)
        if (!is_in_force(tensors, i) && !protect(tensors, wanted_range(tensors, i)))
            return false;
    if (!rb_reserve(&tensors->granted, tensors->count * sizeof *old))
        return false;
    for (size_t i = 0; i < tensors->count; i++)
        ((struct range *)tensors->granted.memory)[i] = wanted_range(tensors, i);
    tensors->granted_count = tensors->count;
    tensors->wrote_inputs = false;
    return true;
}

static bool map_arena(struct rb_tensors *tensors, int segment, size_t bytes) {
    if (tensors->arena != NULL && segment == tensors->segment)
        return true;
    if (tensors->arena != NULL)
        shmdt(tensors->arena);
    if (tensors->writable != NULL)
        shmdt(tensors->writable);
    tensors->writable = NULL;
    tensors->arena = shmat(segment, NULL, 0);
    tensors->arena_bytes = bytes;
    tensors->segment = segment;
    tensors->granted_count = 0;
    return tensors->arena != MAP_FAILED && mprotect(tensors->arena, bytes, PROT_NONE) == 0;
}

bool rb_tensors_map_writable(struct rb_tensors *tensors) {
    if (tensors->writable == NULL)
        tensors->writable = shmat(tensors->segment, NULL, 0);
    return tensors->writable != MAP_FAILED;
}

static void list_for_hooks(struct rb_tensors *tensors) {
    for (size_t hook = 0; hook < RB_HOOK_COUNT; hook++) {
        const struct rb_tensor **list =
            (const struct rb_tensor **)tensors->list_buffer.memory + hook * tensors->count;
        size_t count = 0;
        for (size_t i = 0; i < tensors->count; i++) {
            const struct rb_binding *binding = &tensors->bindings[i];
            const bool given[] = {binding->for_weights, binding->for_forward,
                                  binding->for_backward};
            if (given[hook])
                list[count++] = &binding->tensor;
        }
        tensors->lists[hook].tensors = list;
        tensors->lists[hook].count = count;
    }
}

bool rb_tensors_bind(struct rb_tensors *tensors, const struct rb_request *request) {
    const size_t count = request->bind.count, bytes = count * sizeof(struct rb_binding);
    if (!rb_reserve(&tensors->binding_buffer, bytes) ||
        !rb_reserve(&tensors->list_buffer, RB_HOOK_COUNT * count * sizeof(struct rb_tensor *)) ||
        !rb_receive(RB_CHANNEL_FD, tensors->binding_buffer.memory, bytes) ||
        !map_arena(tensors, request->bind.segment, request->bind.arena_bytes))
        return false;
    tensors->bindings = tensors->binding_buffer.memory;
    tensors->count = count;
    tensors->margin = request->bind.margin;
    tensors->protect_inputs = request->bind.protect_inputs;
    tensors->carried_bytes = 0;
    for (size_t i = 0; i < count; i++) {
        struct rb_binding *binding = &tensors->bindings[i];
        binding->tensor.data = tensors->arena + binding->offset;
        tensors->carried_bytes += binding->carries_over ? binding->bytes : 0;
    }
    list_for_hooks(tensors);
    return update_protection(tensors);
}

bool rb_tensors_allow_write(struct rb_tensors *tensors, size_t offset) {
    for (size_t i = 0; !tensors->protect_inputs && i < tensors->count; i++) {
        const struct range range = range_of(tensors, i, true);
        if (range.start <= offset && offset < range.end) {
            tensors->wrote_inputs = true;
            return protect(tensors, range);
        }
    }
    return false;
}

void rb_tensors_lock_forward_outputs(const struct rb_tensors *tensors, bool locked) {
    for (size_t i = 0; tensors->protect_inputs && i < tensors->count; i++)
        if (tensors->bindings[i].forward_writes)
            protect(tensors, range_of(tensors, i, !locked));
}

static void copy_carried(const struct rb_tensors *tensors, bool saving) {
    char *copy = tensors->saved.memory;
    for (size_t i = 0; tensors->carried_bytes > 0 && i < tensors->count; i++) {
        const struct rb_binding *binding = &tensors->bindings[i];
        if (!binding->carries_over)
            continue;
        if (saving)
            memcpy(copy, binding->tensor.data, binding->bytes);
        else
            memcpy(binding->tensor.data, copy, binding->bytes);
        copy += binding->bytes;
    }
}

bool rb_tensors_save(struct rb_tensors *tensors) {
    if (!rb_reserve(&tensors->saved, tensors->carried_bytes))
        return false;
    copy_carried(tensors, true);
    return true;
}

void rb_tensors_restore(const struct rb_tensors *tensors) {
    copy_carried(tensors, false);
}
