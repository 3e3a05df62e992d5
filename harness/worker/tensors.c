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

static char *arena;
static size_t arena_bytes, margin;
static bool protect_inputs;

static struct buffer binding_buffer, list_buffer, saved;
static struct rb_binding *bindings;
static size_t binding_count, carried_bytes;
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

static bool protect(const struct rb_binding *binding, bool writable) {
    const size_t page = (size_t)getpagesize();
    const size_t start = binding->offset / page * page - margin;
    const size_t end = rb_round_up(binding->offset + binding->bytes, page) + margin;
    return mprotect(arena + start, end - start,
                    writable || !protect_inputs ? PROT_READ | PROT_WRITE : PROT_READ) == 0;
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
    return arena != MAP_FAILED && mprotect(arena, bytes, PROT_NONE) == 0;
}

static void unbind(void) {
    if (binding_count > 0)
        mprotect(arena, arena_bytes, PROT_NONE);
    binding_count = carried_bytes = 0;
}

bool rb_tensors_bind(const struct rb_request *request) {
    const size_t count = request->bind.count, hooks = RB_HOOK_BACKWARD + 1;
    unbind();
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

    /* Outputs come after inputs, so a state that is both ends up writable. */
    for (size_t i = 0; i < count; i++) {
        struct rb_binding *binding = &bindings[i];
        const bool given[] = {binding->for_weights, binding->for_forward, binding->for_backward};
        binding->tensor.data = arena + binding->offset;
        for (size_t hook = 0; hook < hooks; hook++)
            if (given[hook])
                lists[hook].tensors[lists[hook].count++] = &binding->tensor;
        carried_bytes += binding->carries_over ? binding->bytes : 0;
        if (!protect(binding, binding->forward_writes || binding->backward_writes))
            return false;
    }
    return true;
}

void rb_tensors_for(enum rb_hook hook, struct rb_call *call) {
    call->tensors = lists[hook].tensors;
    call->count = lists[hook].count;
}

void rb_tensors_lock_forward_outputs(bool locked) {
    for (size_t i = 0; i < binding_count; i++)
        if (bindings[i].forward_writes)
            protect(&bindings[i], !locked);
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
