/* Which architecture a file of code is for, and what a worker for it needs on this machine. */
#ifndef RB_HOST_ARCHITECTURES_H
#define RB_HOST_ARCHITECTURES_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct rb_architecture {
    const char *name;   /* As in `uname -m`, the compiler's name and QEMU's. */
    const char *debian; /* As in the names of packages. */
    const char *loader; /* That its programs ask for. */
    uint16_t elf_machine;
};

enum rb_architecture_id { RB_X86_64, RB_AARCH64, RB_RISCV64, RB_ARCHITECTURE_COUNT };
extern const struct rb_architecture rb_architectures[RB_ARCHITECTURE_COUNT];

/* NULL on a machine that is none of them. */
const struct rb_architecture *rb_own_architecture(void);

/* Sets `foreign` by the file's ELF header: to NULL if it is for this machine, or no ELF file. Code
 * that no worker could load, such as 32-bit code, is an error. */
bool rb_read_architecture(const char *path, const struct rb_architecture **foreign, GError **error);

/* These take NULL for this machine's architecture. Their texts are interned. */

const char *rb_worker_file(const struct rb_architecture *foreign);
/* How to build that file. */
const char *rb_worker_advice(const struct rb_architecture *foreign);

/* Where Debian's cross packages put its loader and C library; NULL if the system has its own. */
const char *rb_cross_root(const struct rb_architecture *foreign);

/* What to add to the loader's complaint; "" unless a foreign library is missing. */
const char *rb_library_advice(const struct rb_architecture *foreign, const char *complaint);

#endif
