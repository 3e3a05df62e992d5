/* The handler of fatal signals, which sends the faulting address and a backtrace. */
#include "worker/crash.h"
#include "worker/emulator.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <gnu/libc-version.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "worker/sampler.h"

/* The handler adds two frames: its own, and the kernel's return from it. */
enum { HANDLER_FRAMES = 2, STACK_BYTES = 256 << 10 };

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT};
static struct sigaction earlier_handlers[NSIG];
static struct rb_context *watched;
static bool has_runner;

static struct {
    struct rb_reply reply;
    struct rb_crash crash;
} notice = {.reply.kind = RB_NOTICE_CRASH};

static void locate(uintptr_t address, struct rb_crash *crash) {
    crash->touched = RB_TOUCHED_ADDRESS;
    crash->address = address;
    for (uint32_t i = 0; i < RB_MOST_CONTEXTS; i++) {
        const struct rb_tensors *tensors = &watched[i].tensors;
        if (address - (uintptr_t)tensors->arena < tensors->arena_bytes) {
            crash->touched = RB_TOUCHED_ARENA;
            crash->address = address - (uintptr_t)tensors->arena;
            crash->context = i;
        } else if (rb_is_expired_argument(&watched[i], address)) {
            crash->touched = RB_TOUCHED_OLD_ARGUMENT;
        }
    }
}

static bool allow_write(uintptr_t address) {
    for (size_t i = 0; i < RB_MOST_CONTEXTS; i++) {
        struct rb_tensors *tensors = &watched[i].tensors;
        if (rb_tensors_allow_write(tensors, address - (uintptr_t)tensors->arena))
            return true;
    }
    return false;
}

static bool is_in_an_arena(uintptr_t address) {
    struct rb_crash place = {0};
    locate(address, &place);
    return place.touched == RB_TOUCHED_ARENA;
}

/* Leaves out the frames of the worker and of an interpreter, and the C library's start-up that
 * called them. */
static void name_frames(void *const *addresses, int count, struct rb_crash *crash) {
    Dl_info libc = {0}, worker = {0};
    dladdr(&notice, &worker);
    dladdr(gnu_get_libc_version(), &libc);
    size_t up_to_plugin = 0;
    for (int i = 0; i < count; i++) {
        Dl_info info = {0};
        struct link_map *library = NULL;
        /* A return address lies after its call, and perhaps on the next line. */
        const char *address = (const char *)addresses[i] - (i > 0);
        const bool found = dladdr1(address, &info, (void **)&library, RTLD_DL_LINKMAP) != 0;
        if (found && (library->l_name[0] == '\0' || info.dli_fbase == worker.dli_fbase))
            continue;
        struct rb_frame *frame = &crash->frames[crash->frame_count++];
        frame->offset = (uintptr_t)address - (found ? library->l_addr : 0);
        (void)snprintf(frame->file, sizeof frame->file, "%s", found ? info.dli_fname : "");
        (void)snprintf(frame->symbol, sizeof frame->symbol, "%s",
                       info.dli_sname != NULL ? info.dli_sname : "");
        if (info.dli_fbase != libc.dli_fbase)
            up_to_plugin = crash->frame_count;
    }
    if (up_to_plugin > 0)
        crash->frame_count = up_to_plugin;
}

/* Not all of this is safe in a handler, but the process is lost anyway. */
RB_SIGNAL_HANDLER static void on_fatal_signal(int signal, siginfo_t *info, void *saved) {
    rb_sampler_abandon_unwinding();
    const bool has_address =
        (signal == SIGSEGV || signal == SIGBUS) && info->si_code > 0 && info->si_code != SI_KERNEL;
    if (has_address && allow_write((uintptr_t)info->si_addr))
        return;
    const bool may_be_emulators =
        has_address && has_runner && rb_emulator_may_overread(saved, (uintptr_t)info->si_addr);
    if (may_be_emulators && is_in_an_arena((uintptr_t)info->si_addr) &&
        rb_open_guard_page((uintptr_t)info->si_addr))
        return;
    static atomic_flag reporting = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&reporting)) {
        sleep(1); /* Another thread is reporting, and will end the process. */
    } else {
        notice.crash.signal = signal;
        notice.crash.may_be_emulators = may_be_emulators;
        if (has_address)
            locate((uintptr_t)info->si_addr, &notice.crash);
        void *addresses[HANDLER_FRAMES + RB_MOST_FRAMES];
        const int count = backtrace(addresses, HANDLER_FRAMES + RB_MOST_FRAMES);
        name_frames(addresses + HANDLER_FRAMES, count - HANDLER_FRAMES, &notice.crash);
        rb_send(RB_CHANNEL_FD, &notice, sizeof notice);
        /* A runner would add a complaint of its own for each death by a signal. */
        if (notice.crash.touched >= RB_TOUCHED_ARENA || has_runner)
            _exit(1);
    }
    sigaction(signal, &earlier_handlers[signal], NULL);
    if (info->si_code <= 0)
        (void)raise(signal); /* A real fault would recur by itself, but a sent signal would not. */
}

void rb_report_crashes(struct rb_context contexts[RB_MOST_CONTEXTS]) {
    watched = contexts;
    has_runner = getenv(RB_HAS_RUNNER) != NULL;
    /* The first backtrace loads the unwinder, which a broken heap would not allow. */
    backtrace(&(void *){NULL}, 1);
    /* An overflowing stack has no room for a handler. */
    static char stack[STACK_BYTES];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    const struct sigaction action = {.sa_sigaction = on_fatal_signal,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < sizeof fatal_signals / sizeof *fatal_signals; i++)
        sigaction(fatal_signals[i], &action, &earlier_handlers[fatal_signals[i]]);
}
