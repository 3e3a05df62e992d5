/* The naive plugin, with a hook that ends in some instructions which the compiler knows nothing of.
 * ENDING names them, and HOOK=weights or HOOK=close moves them from forward to that hook. */
#include "tests/mock/timed.h"

typedef enum rb_status hook(void *context, const struct rb_call *call, struct rb_reason *why);

/* Each ending is a function of its own that calls `inner`, and has its entry in `endings`. */
__attribute__((visibility("hidden"))) void (*inner)(void);
__attribute__((visibility("hidden"))) extern const struct ending {
    const char *name;
    void (*function)(void);
} endings[];

/* clang-format off */
#if defined(__x86_64__)
#define CALL_INNER "sub $8, %rsp\n call *inner(%rip)\n add $8, %rsp\n"
#define ENDINGS                                                                                    \
    ".irp r, rbx, rbp, r12, r13, r14, r15\n" ENDING("\\r", "xor %\\r, %\\r") ".endr\n"             \
    ENDING("low_half", "mov %ebx, %ebx")                                                           \
    ENDING("swapped", "xchg %r12, %r15")                                                           \
    ENDING("sp", "ret $16")                                                                        \
    ENDING("stack", "movq $0, 16(%rsp)")                                                           \
    ENDING("direction", "std")                                                                     \
    ENDING("mmx", "pxor %mm0, %mm0")                                                               \
    ENDING("precision", "movw $0x7f, -8(%rsp)\n fldcw -8(%rsp)")                                   \
    ENDING("upper", "vcmptrueps %ymm9, %ymm9, %ymm9")                                              \
    ENDING("zeroed_upper", "vcmptrueps %ymm9, %ymm9, %ymm9\n vzeroupper")                          \
    ENDING("allowed",                                                                              \
           ".irp r, rcx, rdx, rsi, rdi, r8, r9, r10, r11\n mov $-1, %\\r\n .endr\n"                \
           ".irp n, 0, 6, 7, 8, 15\n pcmpeqd %xmm\\n, %xmm\\n\n .endr\n"                           \
           "movq $0, -128(%rsp)\n divss %xmm0, %xmm0\n pxor %mm0, %mm0\n emms\n stc")
#elif defined(__aarch64__)
#define CALL_INNER                                                                                 \
    "str x30, [sp, #-16]!\n adrp x9, inner\n ldr x9, [x9, :lo12:inner]\n blr x9\n"                 \
    "ldr x30, [sp], #16\n"
#define ENDINGS                                                                                    \
    ".irp r, x19, x28, x29\n" ENDING("\\r", "mov \\r, #0") ".endr\n"                               \
    ".irp r, d8, d15\n" ENDING("\\r", "movi \\r, #0") ".endr\n"                                    \
    ENDING("sp", "sub sp, sp, #16")                                                                \
    ENDING("stack", "str xzr, [sp, #8]")                                                           \
    ENDING("allowed",                                                                              \
           ".irp n, 1, 8, 9, 10, 11, 15, 16, 17, 18\n mov x\\n, #-1\n .endr\n"                     \
           ".irp n, 0, 7, 16, 31\n movi v\\n\\().16b, #1\n .endr\n"                                \
           "mov v8.d[1], x1\n mov v15.d[1], x1")
#elif defined(__riscv)
#define CALL_INNER                                                                                 \
    "addi sp, sp, -16\n sd ra, 0(sp)\n lla t0, inner\n ld t0, 0(t0)\n jalr t0\n"                   \
    "ld ra, 0(sp)\n addi sp, sp, 16\n"
#define ENDINGS                                                                                    \
    ENDING("s11", "li s11, 0") ENDING("fs0", "fmv.d.x fs0, zero")                                  \
    ENDING("allowed", ".irp r, t0, t1, t2, t6, a1, a7\n li \\r, -1\n .endr\n fmv.d.x ft0, t0")
#else
#define ENDINGS ""
#endif

#define ENDING(name, code)                                                                         \
    ".pushsection .rodata\n 1: .string \"" name "\"\n .popsection\n"                               \
    ".pushsection .text\n .balign 16\n 2: " CALL_INNER code "\n ret\n .popsection\n"               \
    ".quad 1b, 2b\n"
__asm__(".pushsection .data\n .balign 8\n .globl endings\n .hidden endings\n endings:\n"
        ENDINGS ".quad 0, 0\n .popsection\n");
/* clang-format on */

static bool is(const char *variable, const char *value) {
    const char *given = getenv(variable);
    return given != NULL && strcmp(given, value) == 0;
}

static enum rb_status do_nothing(void) {
    return RB_OK;
}

const struct rb_impl *rnnbench_impl(void) {
    const struct ending *ending = endings;
    while (ending->name != NULL && !is("ENDING", ending->name))
        ending++;
    static struct rb_impl table;
    table = *naive_impl();
    if (is("HOOK", "close")) {
        inner = (void (*)(void))table.close;
        table.close = (void (*)(void *))ending->function;
    } else {
        hook **chosen = is("HOOK", "weights") ? &table.weights : &table.forward;
        inner = *chosen != NULL ? (void (*)(void))(*chosen) : (void (*)(void))do_nothing;
        *chosen = (hook *)ending->function;
    }
    return ending->name != NULL ? &table : NULL;
}
