/* What a thread was doing when a signal came, read from its saved registers and the instructions
 * around its program counter. This is all that sampling knows of an architecture. */
#ifndef RB_WORKER_INTERRUPTED_H
#define RB_WORKER_INTERRUPTED_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

struct rb_interrupted {
    uintptr_t address;
    bool at_system_call;
    bool spins;            /* It is at a spin-wait hint, such as pause. */
    bool may_have_faulted; /* Only x86 can tell. */
};

/* Whether the thread is about to run that instruction, as when a system call will be restarted, or
 * has just run it. Nothing beyond the counter's own page is read, since it may not be mapped. */
static inline bool rb_is_at(uintptr_t address, const char *instruction, size_t bytes) {
    enum { SMALLEST_PAGE = 4096 };
    const size_t in_page = address % SMALLEST_PAGE;
    const char *code = (const char *)address; /* NOLINT(performance-no-int-to-ptr) */
    return (in_page + bytes <= SMALLEST_PAGE && memcmp(code, instruction, bytes) == 0) ||
           (in_page >= bytes && memcmp(code - bytes, instruction, bytes) == 0);
}

#define RB_IS_AT(address, instruction) rb_is_at(address, instruction, sizeof(instruction) - 1)

static inline struct rb_interrupted rb_interrupted_at(const ucontext_t *saved) {
#if defined(__x86_64__)
    /* The processor sets this flag in an instruction that it has to resume: after a fault, and in
     * the middle of a string instruction. */
    enum { RESUME_FLAG = 1 << 16 };
    const uintptr_t address = (uintptr_t)saved->uc_mcontext.gregs[REG_RIP];
    return (struct rb_interrupted){address, RB_IS_AT(address, "\x0f\x05") /* syscall */,
                                   RB_IS_AT(address, "\xf3\x90") /* pause */,
                                   (saved->uc_mcontext.gregs[REG_EFL] & RESUME_FLAG) != 0};
#elif defined(__aarch64__)
    const uintptr_t address = saved->uc_mcontext.pc;
    return (struct rb_interrupted){address, RB_IS_AT(address, "\x01\x00\x00\xd4") /* svc */,
                                   RB_IS_AT(address, "\x3f\x20\x03\xd5") /* yield */};
#elif defined(__riscv)
    const uintptr_t address = saved->uc_mcontext.__gregs[REG_PC];
    return (struct rb_interrupted){address, RB_IS_AT(address, "\x73\x00\x00\x00") /* ecall */,
                                   RB_IS_AT(address, "\x0f\x00\x00\x01") /* pause */};
#else
    (void)saved;
    return (struct rb_interrupted){0};
#endif
}

#endif
