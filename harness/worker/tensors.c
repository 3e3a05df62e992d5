#include "worker/tensors.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <unistd.h>

#include "base/size.h"
#include "worker/heap.h"

/* A buffer of the worker's own that only grows. */
struct buffer {
    void *memory;
    size_t bytes;
};

/* The pages of one tensor. */
struct range {
    size_t start, end;
    int access;
};

static char *arena;
static size_t arena_bytes, margin;
static bool protect_inputs;

static struct buffer binding_buffer, list_buffer, granted, saved;
static struct rb_binding *bindings;
static size_t binding_count, granted_count, carried_bytes;
static struct {
    const struct rb_tensor **tensors;
    size_t count;
} lists[RB_HOOK_BACKWARD + 1];

static struct sigaction earlier_handler;

static void on_fault(int signal, siginfo_t *info, void *context) {
    (void)context;
    const size_t offset = (uintptr_t)info->si_addr - (uintptr_t)arena;
    if (info->si_code > 0 && offset < arena_bytes) {
        const struct rb_reply reply = {.kind = RB_REPLY_FAULT, .fault_offset = offset};
        rb_send(RB_CHANNEL_FD, &reply, sizeof reply);
        _exit(1);
    }
    sigaction(signal, &earlier_handler, NULL);
    if (info->si_code <= 0)
        (void)raise(signal); /* A real fault comes again by itself. */
}

void rb_tensors_report_faults(void) {
    const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, &earlier_handler);
}

static bool reserve(struct buffer *buffer, size_t bytes) {
    if (bytes <= buffer->bytes)
        return true;
    rb_uncounted_free(buffer->memory, buffer->bytes);
    buffer->memory = rb_uncounted_alloc(bytes);
    buffer->bytes = buffer->memory != NULL ? bytes : 0;
    return buffer->memory != NULL;
}

static struct range range_of(const struct rb_binding *binding, bool writable) {
    if (binding->is_alias)
        return (struct range){0};
    const size_t page = (size_t)getpagesize();
    return (struct range){
        .start = binding->offset / page * page - margin,
        .end = rb_round_up(binding->offset + binding->bytes, page) + margin,
        .access = writable || !protect_inputs ? PROT_READ | PROT_WRITE : PROT_READ,
    };
}

static struct range wanted_range(size_t index) {
    const struct rb_binding *binding = &bindings[index];
    return range_of(binding, binding->forward_writes || binding->backward_writes);
}

static bool protect(struct range range) {
    return mprotect(arena + range.start, range.end - range.start, range.access) == 0;
}

static bool is_in_force(size_t index) {
    if (index >= granted_count || index >= binding_count)
        return false;
    const struct range has = ((struct range *)granted.memory)[index], wants = wanted_range(index);
    return has.start == wants.start && has.end == wants.end && has.access == wants.access;
}

/* Only what differs from the last binding, since mprotect is most of what a small call costs. */
static bool update_protection(void) {
    const struct range *old = granted.memory;
    for (size_t i = 0; i < granted_count; i++)
        if (!is_in_force(i) && !protect((struct range){old[i].start, old[i].end, PROT_NONE}))
            return false;
    for (size_t i = 0; i < binding_count; i++)
        if (!is_in_force(i) && !protect(wanted_range(i)))
            return false;
    if (!reserve(&granted, binding_count * sizeof *old))
        return false;
    for (granted_count = 0; granted_count < binding_count; granted_count++)
        ((struct range *)granted.memory)[granted_count] = wanted_range(granted_count);
    return true;
}

static bool map_arena(int segment, size_t bytes) {
    static int attached = -1;
    if (segment == attached)
        return true;
    if (arena != NULL)
        shmdt(arena);
    arena = shmat(segment, NULL, 0);
    arena_bytes = bytes;
    attached = segment;
    granted_count = 0;
    return arena != MAP_FAILED && mprotect(arena, bytes, PROT_NONE) == 0;
}

bool rb_tensors_bind(const struct rb_request *request) {
    const size_t count = request->bind.count, hooks = RB_HOOK_BACKWARD + 1;
    carried_bytes = 0;
    if (!reserve(&binding_buffer, count * sizeof *bindings) ||
        !reserve(&list_buffer, hooks * count * sizeof(struct rb_tensor *)) ||
        !rb_receive(RB_CHANNEL_FD, binding_buffer.memory, count * sizeof *bindings) ||
        !map_arena(request->bind.segment, request->bind.arena_bytes))
        return false;
    bindings = binding_buffer.memory;
    binding_count = count;
    margin = request->bind.margin;
    protect_inputs = request->bind.protect_inputs;
    for (size_t hook = 0; hook < hooks; hook++) {
        lists[hook].tensors = (const struct rb_tensor **)list_buffer.memory + hook * count;
        lists[hook].count = 0;
    }

    for (size_t i = 0; i < count; i++) {
        struct rb_binding *binding = &bindings[i];
        const bool given[] = {binding->for_weights, binding->for_forward, binding->for_backward};
        binding->tensor.data = arena + binding->offset;
        for (size_t hook = 0; hook < hooks; hook++)
            if (given[hook])
                lists[hook].tensors[lists[hook].count++] = &binding->tensor;
        carried_bytes += binding->carries_over ? binding->bytes : 0;
    }
    return update_protection();
}

void rb_tensors_for(enum rb_hook hook, struct rb_call *call) {
    call->tensors = lists[hook].tensors;
    call->count = lists[hook].count;
}

void rb_tensors_lock_forward_outputs(bool locked) {
    for (size_t i = 0; i < binding_count; i++)
        if (bindings[i].forward_writes)
            protect(range_of(&bindings[i], !locked));
}

static void copy_carried(bool saving) {
    char *copy = saved.memory;
    for (size_t i = 0; i < binding_count; i++) {
        if (!bindings[i].carries_over)
            continue;
        char *tensor = bindings[i].tensor.data;
        memcpy(saving ? copy : tensor, saving ? tensor : copy, bindings[i].bytes);
        copy += bindings[i].bytes;
    }
}

bool rb_tensors_save(void) {
    if (!reserve(&saved, carried_bytes))
        return false;
    copy_carried(true);
    return true;
}

void rb_tensors_restore(void) {
    copy_carried(false);
}

bool rb_tensors_carry_over(void) {
    return carried_bytes > 0;
}
