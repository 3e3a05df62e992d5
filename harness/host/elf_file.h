/* Reads what an ELF file says of itself, without loading it. Names are interned, and a file of
 * another kind has none. Free each result. */
#ifndef RB_HOST_ELF_FILE_H
#define RB_HOST_ELF_FILE_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct rb_elf_section {
    const char *bytes; /* NULL if the file holds none, as for .bss. */
    size_t size;
    uint32_t type, link;
    uint64_t flags;
};

/* A section of a file in memory. The first has index 1, and past the last the type is SHT_NULL. */
struct rb_elf_section rb_elf_section_at(GBytes *file, size_t index);

/* The set of the source files of a library, an object file or an archive of those, without
 * folders, less the compiler's own start-up files. It is empty once the file is stripped. */
GHashTable *rb_elf_sources(const char *path);

/* The set of the functions that such a file exports, less the weak ones and those with a symbol
 * version. */
GHashTable *rb_elf_exports(const char *path);

/* The set of the symbols without a version that it has the loader look up, its own among them. */
GHashTable *rb_elf_references(const char *library);

/* The folders of its run path in order, with $ORIGIN expanded. */
GPtrArray *rb_elf_run_path(const char *library);

#endif
