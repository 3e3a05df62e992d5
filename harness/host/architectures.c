/* Which architecture a file of code is for, and what a worker for it needs on this machine. */
#include "host/architectures.h"

#include <link.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"

const struct rb_architecture rb_architectures[RB_ARCHITECTURE_COUNT] = {
    [RB_X86_64] = {"x86_64", "amd64", "/lib64/ld-linux-x86-64.so.2", EM_X86_64},
    [RB_AARCH64] = {"aarch64", "arm64", "/lib/ld-linux-aarch64.so.1", EM_AARCH64},
    [RB_RISCV64] = {"riscv64", "riscv64", "/lib/ld-linux-riscv64-lp64d.so.1", EM_RISCV},
};

/* The linker puts this program's own header here. */
extern const ElfW(Ehdr) __ehdr_start; /* NOLINT(bugprone-reserved-identifier) */

static const struct rb_architecture *architecture_of(const ElfW(Ehdr) * header) {
    for (size_t i = 0; i < RB_ARCHITECTURE_COUNT; i++)
        if (header->e_machine == rb_architectures[i].elf_machine)
            return &rb_architectures[i];
    return NULL;
}

const struct rb_architecture *rb_own_architecture(void) {
    return architecture_of(&__ehdr_start);
}

bool rb_read_architecture(const char *path, const struct rb_architecture **foreign,
                          GError **error) {
    *foreign = NULL;
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    ElfW(Ehdr) header;
    if (file == NULL || g_mapped_file_get_length(file) < sizeof header)
        return true;
    memcpy(&header, g_mapped_file_get_contents(file), sizeof header);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return true;
    if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS])
        return rb_bad_input(error,
                            "%s is %d-bit code; a plugin and its worker must be %zu-bit, as this "
                            "rnnbench is",
                            path, header.e_ident[EI_CLASS] == ELFCLASS32 ? 32 : 64,
                            8 * sizeof(void *));
    if (header.e_machine == __ehdr_start.e_machine)
        return true;
    *foreign = architecture_of(&header);
    return *foreign != NULL ||
           rb_bad_input(error,
                        "%s is for another architecture than this machine's, and there are "
                        "workers only for little-endian x86_64, aarch64 and riscv64",
                        path);
}

const char *rb_worker_file(const struct rb_architecture *foreign) {
    return rb_joined(rb_intern_taking(rb_tree_path(RB_WORKER_FILE)), "-",
                     foreign != NULL ? foreign->name : NULL);
}

const char *rb_worker_advice(const struct rb_architecture *foreign) {
    return rb_intern_printf(
        "in rnnbench's sources, run `%s`, and then `make install` if you use an installed copy",
        foreign != NULL ? rb_intern_printf("make setup worker CC=%s-linux-gnu-gcc", foreign->name)
                        : "make");
}

/* The cross packages' loader must not meet the C library of a multiarch installation. */
const char *rb_cross_root(const struct rb_architecture *foreign) {
    if (foreign == NULL || g_file_test(foreign->loader, G_FILE_TEST_EXISTS))
        return NULL;
    return rb_intern_printf("/usr/%s-linux-gnu", foreign->name);
}

const char *rb_library_advice(const struct rb_architecture *foreign, const char *complaint) {
    const char *end = strstr(complaint, ": cannot open shared object file");
    if (foreign == NULL || end == NULL)
        return "";
    return rb_intern_printf(
        "\nIt needs %.*s for %s. Name its folder with --env LABEL:LD_LIBRARY_PATH=DIR, or install "
        "its package:\n  dpkg --add-architecture %s && apt-get update && apt-get install "
        "PACKAGE:%s",
        (int)(end - complaint), complaint, foreign->name, foreign->debian, foreign->debian);
}
