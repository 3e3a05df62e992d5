/* What a worker does about the faults of an emulator that it runs under. */
#ifndef RB_WORKER_EMULATOR_H
#define RB_WORKER_EMULATOR_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* QEMU 7.2 enters an x86-64 signal handler with a misaligned stack. */
#ifdef __x86_64__
#define RB_SIGNAL_HANDLER __attribute__((force_align_arg_pointer))
#else
#define RB_SIGNAL_HANDLER
#endif

/* Whether a fault at that address may be QEMU's reading further than the instruction does on a real
 * CPU. This and the next are safe in a signal handler. */
bool rb_emulator_may_overread(const ucontext_t *saved, uintptr_t address);

/* Makes that guard page readable, so that the instruction can go on. */
bool rb_open_guard_page(uintptr_t address);

/* Closes those pages again, and says whether there were any. */
bool rb_close_guard_pages(void);

#endif
