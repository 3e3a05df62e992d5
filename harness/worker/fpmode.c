/* Reads the floating-point mode from what arithmetic does, because fegetround() misses a change
 * made to SSE alone, and nothing standard reads flush-to-zero. */
#include "worker/fpmode.h"

#include <fenv.h>
#include <float.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "worker/emulator.h"
#include "worker/threads.h"

#ifdef __SSE__
#include <xmmintrin.h>
#endif

static bool may_flush;

void rb_allow_flush_to_zero(void) {
    may_flush = true;
}

static bool traps(void) {
#ifdef __SSE__
    if (_MM_GET_EXCEPTION_MASK() != _MM_MASK_MASK)
        return true;
#endif
#ifdef __riscv
    return false; /* It has none. */
#else
    return fegetexcept() > 0;
#endif
}

static bool flushes_to_zero(void) {
    volatile float smallest_normal = FLT_MIN;
    volatile float half = smallest_normal / 2;
    return half * 2 != smallest_normal;
}

static bool rounds_to_nearest(void) {
    volatile float one = 1;
    return fegetround() == FE_TONEAREST && one + FLT_EPSILON / 4 == 1 && one - FLT_EPSILON / 8 == 1;
}

void rb_check_fp_mode(struct rb_reply *reply) {
    const char *change = NULL;
    if (traps()) {
        change = "turned on floating-point traps";
    } else {
        reply->flush_to_zero |= flushes_to_zero();
        if (!may_flush && flushes_to_zero())
            change = "turned on flush-to-zero";
        else if (!rounds_to_nearest())
            change = "changed the rounding mode";
    }
    if (change != NULL) {
        fesetenv(FE_DFL_ENV);
        (void)snprintf(reply->fp_mode, sizeof reply->fp_mode, "%s", change);
    }
}

#if defined(__x86_64__) || defined(__aarch64__) || (defined(__riscv) && __riscv_flen == 64)

/* Another thread's mode can be read only from what a signal saves of it. Each architecture gives
 * the bits of its control register that differ from their defaults, and names those that flush. */
#if defined(__x86_64__)

enum { MXCSR_DEFAULT = 0x1f80, MXCSR_FLAGS = 0x3f, FLUSHING_BITS = 0x8040 };

static unsigned changed_bits_in(const ucontext_t *saved) {
    return (saved->uc_mcontext.fpregs->mxcsr ^ MXCSR_DEFAULT) & ~(unsigned)MXCSR_FLAGS;
}

#elif defined(__aarch64__)

/* FZ, FZ16 and FIZ; the rounding mode; the traps. */
enum { FLUSHING_BITS = 1 << 24 | 1 << 19 | 1, ROUNDING_BITS = 3 << 22, TRAP_BITS = 0x9f00 };

/* Linux saves these registers first. */
static unsigned changed_bits_in(const ucontext_t *saved) {
    unsigned control = 0;
    memcpy(&control, saved->uc_mcontext.__reserved + offsetof(struct fpsimd_context, fpcr),
           sizeof control);
    return control & (FLUSHING_BITS | ROUNDING_BITS | TRAP_BITS);
}

#else

enum { FLUSHING_BITS = 0, ROUNDING_BITS = 7 << 5 };

static unsigned changed_bits_in(const ucontext_t *saved) {
    return saved->uc_mcontext.__fpregs.__d.__fcsr & ROUNDING_BITS;
}

#endif

#define INQUIRY (SIGRTMAX - 3)
#define ANSWER_SECONDS 0.05
enum { SETTLING_MICROSECONDS = 20000 };

static _Atomic unsigned changed_bits, answers;

RB_SIGNAL_HANDLER static void answer_inquiry(int signal, siginfo_t *info, void *saved) {
    (void)signal;
    (void)info;
    changed_bits |= changed_bits_in(saved);
    answers++;
}

static unsigned changes_on_other_threads(void) {
    /* Threads that block the signal never answer, and are waited for only once. */
    static unsigned silent;
    const struct sigaction action = {.sa_sigaction = answer_inquiry,
                                     .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(INQUIRY, &action, NULL);
    changed_bits = answers = 0;
    pid_t threads[RB_MOST_THREADS];
    const size_t count = rb_list_threads(threads);
    unsigned asked = 0;
    for (size_t i = 0; i < count; i++)
        asked += threads[i] != getpid() && syscall(SYS_tgkill, getpid(), threads[i], INQUIRY) == 0;
    const double deadline = rb_now() + ANSWER_SECONDS;
    do
        sched_yield();
    while (answers + silent < asked && rb_now() < deadline);
    silent = answers < asked ? asked - answers : 0;
    return changed_bits;
}

void rb_check_other_threads_fp_mode(struct rb_reply *reply) {
    const unsigned forbidden = may_flush ? ~(unsigned)FLUSHING_BITS : ~0U;
    unsigned changes = rb_has_started_threads() ? changes_on_other_threads() : 0;
    if ((changes & forbidden) != 0) {
        /* A thread may still be on its way out of the last call. */
        usleep(SETTLING_MICROSECONDS);
        changes = changes_on_other_threads();
    }
    reply->flush_to_zero |= (changes & FLUSHING_BITS) != 0;
    changes &= forbidden;
    if (changes != 0)
        (void)snprintf(reply->fp_mode, sizeof reply->fp_mode, "found %s in the plugin's threads",
                       changes & FLUSHING_BITS ? "flush-to-zero left on"
                                               : "rounding or traps changed");
}

#else

void rb_check_other_threads_fp_mode(struct rb_reply *reply) {
    (void)reply;
}

#endif
