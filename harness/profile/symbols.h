/* Names places in code, with binutils: nm for the functions of a file, addr2line for those that
 * were inlined or are only in its debug information, and c++filt for what C++ and Rust mangle. */
#ifndef RB_PROFILE_SYMBOLS_H
#define RB_PROFILE_SYMBOLS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Whose code it is. */
enum rb_owner {
    RB_OF_PLUGIN, /* The plugin's, or that of a library that does its work. */
    RB_OF_SYSTEM, /* The C and C++ runtimes. */
    RB_OF_OPENMP,
    RB_OF_WORKER,
};

struct rb_place {
    enum rb_owner owner;
    /* Interned, printable names without ";": the function, after those that were inlined into it
     * here, from the innermost. After rb_symbols_resolve it has at least one. */
    GPtrArray *functions;
    bool is_nameless; /* No symbol covers it, so its one name is its file's. */
};

typedef struct rb_symbols rb_symbols;

rb_symbols *rb_symbols_new(void);
void rb_symbols_free(rb_symbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_symbols, rb_symbols_free)

enum rb_owner rb_owner_of_file(const char *path);

/* Code without a symbol goes by its file's name. This gives a file another's, so that two builds of
 * a plugin compare. All paths are interned, and hold no links. */
void rb_symbols_alias(rb_symbols *symbols, const char *path, const char *other_path);

/* Both last as long as the symbols. The second is for code that lies in no file. */
const struct rb_place *rb_place_in_file(rb_symbols *symbols, const char *path, uintptr_t address,
                                        enum rb_owner owner);
const struct rb_place *rb_place_named(rb_symbols *symbols, const char *name);

/* Names the places that have been asked for. If the debug information cannot be read by `deadline`,
 * on the clock of rb_now, none of them gets its inlined functions. */
void rb_symbols_resolve(rb_symbols *symbols, double deadline);

/* A function's addresses, from a file's symbols or from a perf map. */
struct rb_symbol {
    uintptr_t start, bytes;
    const char *name;
};

/* Takes lines of "START SIZE NAME", in hexadecimal, and gives struct rb_symbol in order. They point
 * into the text, which it changes. */
GArray *rb_read_perf_map(char *text);

/* NULL if none of them holds the address. */
const char *rb_symbol_at(const GArray *symbols, uintptr_t address);

#endif
