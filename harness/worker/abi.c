/* Holds a plugin's hooks to the calling convention, which a kernel in assembly can break. */
#include "worker/abi.h"

#if RB_KNOWS_ABI

/* No hook takes an argument on the stack, so all above its frame is the caller's. */
enum { STACK_WORDS = 8 };

#if defined(__x86_64__)
static const char *const register_names[] = {"rbx", "rbp", "r12", "r13", "r14", "r15"};
#elif defined(__aarch64__)
/* Of v8 to v15 only the low halves are preserved, and on Linux x18 is not. */
static const char *const register_names[] = {"x19", "x20", "x21", "x22", "x23", "x24", "x25",
                                             "x26", "x27", "x28", "x29", "d8",  "d9",  "d10",
                                             "d11", "d12", "d13", "d14", "d15"};
#else
static const char *const register_names[] = {
    "s0",  "s1",  "s2",  "s3",  "s4",  "s5",  "s6",  "s7",  "s8",  "s9",  "s10",  "s11",
    "fs0", "fs1", "fs2", "fs3", "fs4", "fs5", "fs6", "fs7", "fs8", "fs9", "fs10", "fs11"};
#endif
enum { REGISTERS = sizeof register_names / sizeof *register_names };

/* The assembly below knows these offsets. It exchanges the registers with `registers` before the
 * hook and again after it, so they go in as canaries and come out as the hook left them. */
struct machine_state {
    uint64_t stack[STACK_WORDS];   /* At 0; it is copied to the stack, and back. */
    uint64_t sp_before, sp_after;  /* At 64 and 72. */
    uint64_t flags;                /* At 80; x86-64's. */
    uint64_t registers[REGISTERS]; /* At 88. */
};

/* After the hook no register can be trusted to find it, except the thread pointer. */
#define HIDDEN __attribute__((visibility("hidden")))
HIDDEN __attribute__((tls_model("initial-exec"))) _Thread_local struct machine_state *rb_abi_state;

typedef void any_function(void);
HIDDEN enum rb_status rb_abi_call(const void *a, const void *b, const void *c, any_function *hook);

/* An unwinder finds no return address here, and so stops before it meets the canaries. */
#define FUNCTION(return_address, body)                                                             \
    __asm__(".pushsection .text\n.balign 16\n.globl rb_abi_call\n.hidden rb_abi_call\n"            \
            ".type rb_abi_call, %function\nrb_abi_call:\n.cfi_startproc\n"                         \
            ".cfi_undefined " return_address "\n" body                                             \
            ".cfi_endproc\n.size rb_abi_call, . - rb_abi_call\n.popsection\n")
#define EACH_STACK_WORD ".irp at, 0, 8, 16, 24, 32, 40, 48, 56\n"

/* clang-format off */
#if defined(__x86_64__)

#define FIND_STATE "mov rb_abi_state@gottpoff(%rip), %r8\n mov %fs:(%r8), %r8\n"
#define EXCHANGE                                                                                   \
    "lea 88(%r8), %r9\n"                                                                           \
    ".irp r, rbx, rbp, r12, r13, r14, r15\n"                                                       \
    "  mov (%r9), %r10\n mov %\\r, (%r9)\n mov %r10, %\\r\n add $8, %r9\n"                         \
    ".endr\n"
FUNCTION("rip",
    "sub $72, %rsp\n"
    FIND_STATE
    EACH_STACK_WORD "mov \\at(%r8), %r10\n mov %r10, \\at(%rsp)\n .endr\n"
    "mov %rsp, 64(%r8)\n"
    EXCHANGE
    "call *%rcx\n"
    FIND_STATE
    "mov %rsp, 72(%r8)\n mov 64(%r8), %rsp\n"
    "pushfq\n popq 80(%r8)\n cld\n"
    EXCHANGE
    EACH_STACK_WORD "mov \\at(%rsp), %r10\n mov %r10, \\at(%r8)\n .endr\n"
    "add $72, %rsp\n ret\n");

#elif defined(__aarch64__)

#define FIND_STATE                                                                                 \
    "adrp x9, :gottprel:rb_abi_state\n ldr x9, [x9, #:gottprel_lo12:rb_abi_state]\n"               \
    "mrs x10, tpidr_el0\n ldr x9, [x10, x9]\n"
#define EXCHANGE                                                                                   \
    "add x11, x9, #88\n"                                                                           \
    ".irp r, x19, x20, x21, x22, x23, x24, x25, x26, x27, x28, x29\n"                              \
    "  ldr x10, [x11]\n str \\r, [x11], #8\n mov \\r, x10\n"                                       \
    ".endr\n"                                                                                      \
    ".irp r, d8, d9, d10, d11, d12, d13, d14, d15\n"                                               \
    "  ldr x10, [x11]\n str \\r, [x11], #8\n fmov \\r, x10\n"                                      \
    ".endr\n"
FUNCTION("x30",
    "sub sp, sp, #80\n str x30, [sp, #72]\n"
    FIND_STATE
    EACH_STACK_WORD "ldr x10, [x9, #\\at]\n str x10, [sp, #\\at]\n .endr\n"
    "mov x10, sp\n str x10, [x9, #64]\n"
    EXCHANGE
    "blr x3\n"
    FIND_STATE
    "mov x10, sp\n str x10, [x9, #72]\n ldr x10, [x9, #64]\n mov sp, x10\n"
    EXCHANGE
    EACH_STACK_WORD "ldr x10, [sp, #\\at]\n str x10, [x9, #\\at]\n .endr\n"
    "ldr x30, [sp, #72]\n add sp, sp, #80\n ret\n");

#else

#define FIND_STATE "la.tls.ie t0, rb_abi_state\n add t0, t0, tp\n ld t0, 0(t0)\n"
#define EXCHANGE                                                                                   \
    "addi t2, t0, 88\n"                                                                            \
    ".irp r, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, s10, s11\n"                                   \
    "  ld t1, 0(t2)\n sd \\r, 0(t2)\n mv \\r, t1\n addi t2, t2, 8\n"                               \
    ".endr\n"                                                                                      \
    ".irp r, fs0, fs1, fs2, fs3, fs4, fs5, fs6, fs7, fs8, fs9, fs10, fs11\n"                       \
    "  ld t1, 0(t2)\n fsd \\r, 0(t2)\n fmv.d.x \\r, t1\n addi t2, t2, 8\n"                         \
    ".endr\n"
FUNCTION("ra",
    "addi sp, sp, -80\n sd ra, 72(sp)\n"
    FIND_STATE
    EACH_STACK_WORD "ld t1, \\at(t0)\n sd t1, \\at(sp)\n .endr\n"
    "sd sp, 64(t0)\n"
    EXCHANGE
    "jalr a3\n"
    FIND_STATE
    "sd sp, 72(t0)\n ld sp, 64(t0)\n"
    EXCHANGE
    EACH_STACK_WORD "ld t1, \\at(sp)\n sd t1, \\at(t0)\n .endr\n"
    "ld ra, 72(sp)\n addi sp, sp, 80\n ret\n");

#endif
/* clang-format on */

/* Of this thread's hooks since the last reply. */
static _Thread_local struct {
    char breach[sizeof((struct rb_reply *)NULL)->abi_breach];
    bool left_upper_halves;
} found;

/* Only the first hook to break the convention is named. */
static void note_breach(const char *hook, const char *what, const char *names) {
    if (found.breach[0] == '\0')
        (void)snprintf(found.breach, sizeof found.breach, "%s %s%s", hook, what, names);
}

#ifdef __x86_64__

enum { DIRECTION_FLAG = 1 << 10, X87_PRECISION = 0x300 };

/* The start of what fxsave writes. */
struct x87_state {
    _Alignas(16) uint16_t control;
    uint16_t status;
    uint8_t registers_in_use, rest[507];
};

static void prepare_vector_unit(void) {
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile("vzeroupper");
}

/* The worker is compiled without AVX, so the upper halves are still as the hook left them. */
static bool upper_halves_are_in_use(void) {
    bool all_zero = true;
    if (__builtin_cpu_supports("avx"))
        __asm__ volatile(".irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
                         "  vorps %%ymm\\n, %%ymm0, %%ymm0\n"
                         ".endr\n"
                         "vextractf128 $1, %%ymm0, %%xmm0\n vptest %%xmm0, %%xmm0\n vzeroupper"
                         : "=@ccz"(all_zero)
                         :
                         : "xmm0");
    return !all_zero;
}

/* Rounding and traps are left to worker/fpmode.c. */
static void inspect_control_state(const char *hook, const struct machine_state *state) {
    found.left_upper_halves |= upper_halves_are_in_use();
    if (state->flags & DIRECTION_FLAG)
        note_breach(hook, "left the direction flag set; end it with cld", "");
    struct x87_state x87;
    __asm__ volatile("fxsave %0" : "=m"(x87));
    if (x87.registers_in_use != 0) {
        note_breach(hook, "left x87 or MMX registers in use; end it with emms", "");
        __asm__ volatile("emms");
    }
    if ((x87.control & X87_PRECISION) != X87_PRECISION) {
        note_breach(hook, "did not restore the precision in the x87 control word", "");
        x87.control |= X87_PRECISION;
        __asm__ volatile("fldcw %0" : : "m"(x87.control));
    }
}

#else

static void prepare_vector_unit(void) {
}

static void inspect_control_state(const char *hook, const struct machine_state *state) {
    (void)hook;
    (void)state;
}

#endif

/* Each is different, no address, and changed by a write to any part of it. */
static uint64_t canary(size_t index) {
    return UINT64_C(0xc5a3e1d2b4f09687) + index * UINT64_C(0x0101010101010101);
}

static void inspect_canaries(const char *hook, const struct machine_state *state) {
    char names[REGISTERS * sizeof ", fs10" + sizeof ", the stack pointer"] = "";
    char *end = names;
    for (size_t i = 0; i < REGISTERS; i++)
        if (state->registers[i] != canary(i))
            end = stpcpy(stpcpy(end, end > names ? ", " : ""), register_names[i]);
    if (state->sp_after != state->sp_before)
        end = stpcpy(stpcpy(end, end > names ? ", " : ""), "the stack pointer");
    if (end > names)
        note_breach(hook, "broke the calling convention: it did not restore ", names);
    for (size_t i = 0; i < STACK_WORDS; i++)
        if (state->stack[i] != canary(REGISTERS + i))
            note_breach(hook, "wrote above its own stack frame, into its caller's", "");
}

static enum rb_status call_hook(const char *name, any_function *hook, const void *a, const void *b,
                                const void *c) {
    static _Thread_local struct machine_state state;
    for (size_t i = 0; i < REGISTERS; i++)
        state.registers[i] = canary(i);
    for (size_t i = 0; i < STACK_WORDS; i++)
        state.stack[i] = canary(REGISTERS + i);
    rb_abi_state = &state;
    prepare_vector_unit();
    const enum rb_status status = rb_abi_call(a, b, c, hook);
    inspect_control_state(name, &state);
    inspect_canaries(name, &state);
    return status;
}

static const struct rb_impl *plain;

#define CALL(hook, a, b, c) call_hook(#hook, (any_function *)plain->hook, a, b, c)
#define DEFINE_HOOK(hook, argument)                                                                \
    static enum rb_status guarded_##hook(void *context, const struct argument *given,              \
                                         struct rb_reason *why) {                                  \
        return CALL(hook, context, given, why);                                                    \
    }
DEFINE_HOOK(plan, rb_problem)
DEFINE_HOOK(weights, rb_call)
DEFINE_HOOK(forward, rb_call)
DEFINE_HOOK(backward, rb_call)
DEFINE_HOOK(upload, rb_call)
DEFINE_HOOK(download, rb_call)

static enum rb_status guarded_open(const struct rb_config *config, void **context,
                                   struct rb_reason *why) {
    return CALL(open, config, context, why);
}

static enum rb_status guarded_synchronise(void *context, struct rb_reason *why) {
    return CALL(synchronise, context, why, NULL);
}

static void guarded_report(const void *context, struct rb_report *report) {
    (void)CALL(report, context, report, NULL);
}

static void guarded_close(void *context) {
    (void)CALL(close, context, NULL, NULL);
}

const struct rb_impl *rb_with_canaries(const struct rb_impl *impl) {
    static struct rb_impl guarded;
    plain = impl;
    guarded = *impl;
#define GUARD(hook) guarded.hook = impl->hook != NULL ? guarded_##hook : NULL
    GUARD(open);
    GUARD(plan);
    GUARD(weights);
    GUARD(forward);
    GUARD(backward);
    GUARD(report);
    GUARD(close);
    GUARD(upload);
    GUARD(download);
    GUARD(synchronise);
    return &guarded;
}

void rb_check_abi(struct rb_reply *reply) {
    memcpy(reply->abi_breach, found.breach, sizeof found.breach);
    reply->left_upper_halves = found.left_upper_halves;
    memset(&found, 0, sizeof found);
}

#else

const struct rb_impl *rb_with_canaries(const struct rb_impl *impl) {
    return impl;
}

void rb_check_abi(struct rb_reply *reply) {
    (void)reply;
}

#endif
