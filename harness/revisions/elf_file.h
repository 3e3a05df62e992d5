/* Reads what a shared library's file says of itself. Names are interned, and a file that is no
 * library has none. Free each result. */
#ifndef RB_REVISIONS_ELF_FILE_H
#define RB_REVISIONS_ELF_FILE_H

#include <glib.h>

/* The set of its source files, without folders, less the compiler's own start-up files. */
GHashTable *rb_elf_sources(const char *library);

/* The set of the functions that it exports, less the weak ones and those with a symbol version. */
GHashTable *rb_elf_exports(const char *library);

/* The set of the symbols without a version that it has the loader look up, its own among them. */
GHashTable *rb_elf_references(const char *library);

/* The folders of its run path in order, with $ORIGIN expanded. */
GPtrArray *rb_elf_run_path(const char *library);

#endif
