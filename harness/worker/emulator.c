/* What a worker does about the faults of an emulator that it runs under. */
#include "worker/emulator.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__

#include <cpuid.h>

static bool is_qemu(void) {
    unsigned leaves = 0, vendor[3] = {0};
    __cpuid(0x40000000, leaves, vendor[0], vendor[1], vendor[2]);
    (void)leaves;
    return memcmp(vendor, "TCGTCGTCGTCG", sizeof vendor) == 0;
}

enum { VEX_2 = 0xc5, VEX_3 = 0xc4, MAP_0F = 1, MAP_0F38 = 2, PREFIX_F3 = 2, CVTDQ2PD = 0xe6 };

/* QEMU loads a whole vector for masked loads, for scalar FMA and for cvtdq2pd. */
static bool loads_too_much(const uint8_t *code) {
    if (code[0] == 0xf3) {
        const uint8_t *opcode = code + ((code[1] & 0xf0) == 0x40 ? 2 : 1); /* After any REX. */
        return opcode[0] == 0x0f && opcode[1] == CVTDQ2PD;
    }
    if (code[0] == VEX_2)
        return (code[1] & 3) == PREFIX_F3 && code[2] == CVTDQ2PD;
    if (code[0] != VEX_3)
        return false;
    const int map = code[1] & 0x1f, opcode = code[3];
    if (map == MAP_0F)
        return (code[2] & 3) == PREFIX_F3 && opcode == CVTDQ2PD;
    const bool is_masked_load = opcode == 0x2c || opcode == 0x2d || opcode == 0x8c;
    const bool is_scalar_fma = opcode >= 0x99 && opcode <= 0xbf && (opcode & 9) == 9;
    return map == MAP_0F38 && (is_masked_load || is_scalar_fma);
}

bool rb_emulator_may_overread(const ucontext_t *saved, uintptr_t address) {
    /* The excess is less than a vector, so it ends near the start of the next page. */
    enum { VECTOR_BYTES = 32 };
    const uintptr_t page = (uintptr_t)getpagesize();
    const uintptr_t instruction = (uintptr_t)saved->uc_mcontext.gregs[REG_RIP];
    return address >= page && address % page < VECTOR_BYTES && address != instruction &&
           is_qemu() && loads_too_much((const uint8_t *)instruction);
}

#else

bool rb_emulator_may_overread(const ucontext_t *saved, uintptr_t address) {
    (void)saved;
    (void)address;
    return false;
}

#endif

enum { MOST_OPEN_PAGES = 4096 };

static void *open_pages[MOST_OPEN_PAGES];
static _Atomic size_t open_count;

bool rb_open_guard_page(uintptr_t address) {
    const size_t page = (size_t)getpagesize(), index = open_count++;
    if (index >= MOST_OPEN_PAGES)
        return false;
    open_pages[index] = (void *)(address / page * page);
    return mprotect(open_pages[index], page, PROT_READ) == 0;
}

bool rb_close_guard_pages(void) {
    const size_t count = atomic_exchange(&open_count, 0);
    for (size_t i = 0; i < count && i < MOST_OPEN_PAGES; i++)
        mprotect(open_pages[i], (size_t)getpagesize(), PROT_NONE);
    return count > 0;
}
