/* Runs nm, addr2line and c++filt, parses their output, and reads perf maps. */
#include "profile/symbols.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/words.h"

/* Without debug information, addr2line goes through all symbols for each address. So a file with
 * many is first asked about a few. */
enum { MANY_SYMBOLS = 20000, TRIAL_ADDRESSES = 4 };

/* Within what a command line may hold. */
enum { MOST_ADDRESSES = 4096, MOST_MANGLED_NAMES = 256, LONGEST_NAME = 400 };

struct file {
    const char *path, *name;
    GHashTable *places; /* struct rb_place, by address. */
    GArray *unnamed;    /* The uintptr_t addresses of those that are new. */
    char *listing;      /* What nm printed; NULL before it is asked. */
    GArray *symbols;    /* struct rb_symbol */
};

struct rb_symbols {
    GHashTable *files; /* struct file, by path. */
    GHashTable *named; /* struct rb_place, by name. */
};

static void free_place(void *place) {
    g_ptr_array_unref(((struct rb_place *)place)->functions);
    g_free(place);
}

static void free_file(void *pointer) {
    struct file *file = pointer;
    g_hash_table_unref(file->places);
    g_array_unref(file->unnamed);
    g_clear_pointer(&file->symbols, g_array_unref);
    g_free(file->listing);
    g_free(file);
}

rb_symbols *rb_symbols_new(void) {
    const rb_symbols symbols = {g_hash_table_new_full(NULL, NULL, NULL, free_file),
                                g_hash_table_new_full(NULL, NULL, NULL, free_place)};
    return g_memdup2(&symbols, sizeof symbols);
}

void rb_symbols_free(rb_symbols *symbols) {
    g_hash_table_unref(symbols->files);
    g_hash_table_unref(symbols->named);
    g_free(symbols);
}

enum rb_owner rb_owner_of_file(const char *path) {
    g_autofree char *name = g_path_get_basename(path);
    if (g_regex_match_simple("^lib(gomp|omp|iomp5)[.-]", name, G_REGEX_RAW, 0))
        return RB_OF_OPENMP;
    return g_regex_match_simple("^(lib(c|m|mvec|pthread|dl|gcc_s|stdc\\+\\+|c\\+\\+|asan)[.-]|"
                                "ld-linux|linux-vdso)",
                                name, G_REGEX_RAW, 0)
               ? RB_OF_SYSTEM
               : RB_OF_PLUGIN;
}

static struct file *file_at(rb_symbols *symbols, const char *path) {
    struct file *file = g_hash_table_lookup(symbols->files, path);
    if (file == NULL) {
        file = g_new(struct file, 1);
        *file = (struct file){path, rb_intern_taking(g_path_get_basename(path)),
                              g_hash_table_new_full(NULL, NULL, NULL, free_place),
                              g_array_new(FALSE, FALSE, sizeof(uintptr_t))};
        g_hash_table_insert(symbols->files, (void *)path, file);
    }
    return file;
}

void rb_symbols_alias(rb_symbols *symbols, const char *path, const char *other_path) {
    file_at(symbols, path)->name = file_at(symbols, other_path)->name;
}

static struct rb_place *new_place(GHashTable *places, const void *key, enum rb_owner owner) {
    struct rb_place *place = g_new(struct rb_place, 1);
    *place = (struct rb_place){owner, g_ptr_array_new()};
    g_hash_table_insert(places, (void *)key, place);
    return place;
}

static struct rb_place *place_at(const struct file *file, uintptr_t address) {
    return g_hash_table_lookup(file->places, GSIZE_TO_POINTER(address));
}

const struct rb_place *rb_place_in_file(rb_symbols *symbols, const char *path, uintptr_t address,
                                        enum rb_owner owner) {
    struct file *file = file_at(symbols, path);
    const struct rb_place *place = place_at(file, address);
    if (place != NULL)
        return place;
    g_array_append_val(file->unnamed, address);
    return new_place(file->places, GSIZE_TO_POINTER(address), owner);
}

/* Makes a name safe as a frame: folded stacks have ";" between their frames. */
static const char *as_frame(const char *name) {
    char *frame = g_strdup(rb_shortened(rb_printable(name), LONGEST_NAME));
    return rb_intern_taking(g_strdelimit(frame, ";", ','));
}

const struct rb_place *rb_place_named(rb_symbols *symbols, const char *name) {
    const char *key = rb_intern(name);
    struct rb_place *place = g_hash_table_lookup(symbols->named, key);
    if (place == NULL) {
        place = new_place(symbols->named, key, RB_OF_PLUGIN);
        g_ptr_array_add(place->functions, (void *)as_frame(name));
    }
    return place;
}

static int by_start(const void *a, const void *b) {
    const struct rb_symbol *left = a, *right = b;
    if (left->start != right->start)
        return left->start > right->start ? 1 : -1;
    return (left->bytes > right->bytes) - (left->bytes < right->bytes);
}

const char *rb_symbol_at(const GArray *symbols, uintptr_t address) {
    size_t low = 0, high = symbols->len;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (g_array_index(symbols, struct rb_symbol, middle).start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct rb_symbol *symbol =
        low > 0 ? &g_array_index(symbols, struct rb_symbol, low - 1) : NULL;
    return symbol != NULL && address - symbol->start < symbol->bytes ? symbol->name : NULL;
}

GArray *rb_read_perf_map(char *text) {
    GArray *symbols = g_array_new(FALSE, FALSE, sizeof(struct rb_symbol));
    for (char *line; (line = strsep(&text, "\n")) != NULL;) {
        struct rb_symbol symbol = {.start = g_ascii_strtoull(line, &line, 16)};
        symbol.bytes = g_ascii_strtoull(line, &line, 16);
        symbol.name = g_strstrip(line);
        /* A generator may number its kernels, and two sides' numbers need not agree. */
        char *number = strrchr(line, '.');
        if (number != NULL && number[1 + strspn(number + 1, G_CSET_DIGITS)] == '\0')
            *number = '\0';
        if (symbol.bytes > 0 && *symbol.name != '\0')
            g_array_append_val(symbols, symbol);
    }
    g_array_sort(symbols, by_start);
    return symbols;
}

/* What the tool prints; NULL if it is missing, fails, or is not done by the deadline. */
static char *output_of(const char *const *command, const char *const *more, size_t count,
                       double deadline) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    if (isfinite(deadline))
        rb_add_words(builder, RB_WORDS("timeout",
                                       rb_intern_printf("%.2f", fmax(deadline - rb_now(), 0.01))));
    rb_add_words(builder, command);
    for (size_t i = 0; i < count; i++)
        g_strv_builder_add(builder, more[i]);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autofree char *output = NULL;
    int status = -1;
    const GSpawnFlags flags =
        G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL | G_SPAWN_CLOEXEC_PIPES;
    g_spawn_sync(NULL, words, NULL, flags, NULL, NULL, &output, NULL, &status, NULL);
    return status == 0 ? g_steal_pointer(&output) : NULL;
}

/* Lines are "START SIZE TYPE NAME", or without the size. */
static GArray *read_listing(char *text) {
    GArray *symbols = g_array_new(FALSE, FALSE, sizeof(struct rb_symbol));
    for (char *line; (line = strsep(&text, "\n")) != NULL;) {
        struct rb_symbol symbol = {.start = g_ascii_strtoull(line, &line, 16)};
        if (strlen(line) > 3 && line[2] != ' ')
            symbol.bytes = g_ascii_strtoull(line, &line, 16);
        if (strlen(line) <= 3 || strchr("tTwWi", line[1]) == NULL)
            continue;
        symbol.name = line + 3;
        g_array_append_val(symbols, symbol);
    }
    g_array_sort(symbols, by_start);
    return symbols;
}

/* Assembly code often gives no sizes. _init has none either, and the linker's stubs follow it. */
static void extend_to_next(GArray *symbols) {
    for (size_t i = 1; i < symbols->len; i++) {
        struct rb_symbol *next = &g_array_index(symbols, struct rb_symbol, i), *symbol = next - 1;
        if (symbol->bytes == 0 && !g_str_equal(symbol->name, "_init"))
            symbol->bytes = next->start - symbol->start;
    }
}

/* A stripped file still has the functions that it exports. */
static void list_symbols(struct file *file) {
    const char *const *nm =
        RB_WORDS("nm", "--no-sort", "--print-size", "--defined-only", file->path);
    file->listing = output_of(nm, NULL, 0, INFINITY);
    const bool is_stripped = file->listing == NULL || *file->listing == '\0';
    if (is_stripped) {
        g_free(file->listing);
        file->listing = output_of(nm, RB_WORDS("--dynamic"), 1, INFINITY);
    }
    file->symbols = read_listing(file->listing);
    if (!is_stripped)
        extend_to_next(file->symbols);
}

/* The symbol without its version, or the suffix of a compiler's copy: .cold, .isra.0, .avx2. */
static const char *source_name(const char *symbol) {
    const size_t length = g_str_has_prefix(symbol, "_Z") && strstr(symbol, "..") != NULL
                              ? strlen(symbol) /* Rust's older mangling has dots within. */
                              : 1 + strcspn(symbol + 1, ".@");
    return rb_intern_printf("%.*s", (int)length, symbol);
}

/* An intrinsic, or a wrapper from the C or C++ library, is part of the function that uses it. */
static bool is_in_system_header(const char *location) {
    return g_str_has_prefix(location, "/usr/include/") || strstr(location, "/lib/gcc/") != NULL ||
           strstr(location, "/lib/clang/") != NULL || strstr(location, "/include/c++/") != NULL;
}

/* For each address, addr2line prints it, then two lines for each function: its name and the place
 * in its source. Without a line number the name is only that of the nearest symbol. */
static bool read_debug_names(const struct file *file, char *text) {
    bool has_lines = false;
    struct rb_place *place = NULL;
    for (const char *line; (line = strsep(&text, "\n")) != NULL && text != NULL;) {
        if (g_str_has_prefix(line, "0x")) {
            place = place_at(file, g_ascii_strtoull(line, NULL, 16));
            if (place != NULL)
                g_ptr_array_set_size(place->functions, 0);
            continue;
        }
        const char *location = strsep(&text, "\n"), *number = strrchr(location, ':');
        const bool is_inlined = text != NULL && *text != '\0' && !g_str_has_prefix(text, "0x");
        const bool is_known = number != NULL && number[1] >= '1' && number[1] <= '9';
        if (place == NULL || *line == '\0' || *line == '?' ||
            (is_inlined ? is_in_system_header(location) : !is_known && place->functions->len == 0))
            continue;
        has_lines = true;
        /* A compiler may inline a function into its own copy. */
        if (!g_ptr_array_find(place->functions, source_name(line), NULL))
            g_ptr_array_add(place->functions, (void *)source_name(line));
    }
    return has_lines;
}

enum debug_outcome { HAS_NO_LINES, HAS_LINES, OUT_OF_TIME };

static enum debug_outcome ask_addr2line(const struct file *file, size_t first, size_t count,
                                        double deadline) {
    g_autoptr(GPtrArray) addresses = g_ptr_array_new_with_free_func(g_free);
    /* Each address is asked twice: the first time that addr2line meets an inlined static function
     * of C++, it gives the name of the function around it. */
    for (size_t i = 2 * first; i < 2 * MIN(first + count, file->unnamed->len); i++)
        g_ptr_array_add(addresses, g_strdup_printf("%" PRIxPTR,
                                                   g_array_index(file->unnamed, uintptr_t, i / 2)));
    g_autofree char *text =
        output_of(RB_WORDS("addr2line", "-afi", "-e", file->path),
                  (const char *const *)addresses->pdata, addresses->len, deadline);
    if (text == NULL)
        return rb_now() >= deadline ? OUT_OF_TIME : HAS_NO_LINES;
    return read_debug_names(file, text) ? HAS_LINES : HAS_NO_LINES;
}

/* False if time ran out. */
static bool name_by_debug_information(const struct file *file, double deadline) {
    const enum debug_outcome trial = file->symbols->len > MANY_SYMBOLS
                                         ? ask_addr2line(file, 0, TRIAL_ADDRESSES, deadline)
                                         : HAS_LINES;
    for (size_t first = 0; trial == HAS_LINES && first < file->unnamed->len;
         first += MOST_ADDRESSES)
        if (ask_addr2line(file, first, MOST_ADDRESSES, deadline) == OUT_OF_TIME)
            return false;
    return trial != OUT_OF_TIME;
}

static void name_by_symbols(const struct file *file, bool keeps_debug_names, GPtrArray *places) {
    for (size_t i = 0; i < file->unnamed->len; i++) {
        const uintptr_t address = g_array_index(file->unnamed, uintptr_t, i);
        struct rb_place *place = place_at(file, address);
        const char *symbol = rb_symbol_at(file->symbols, address);
        if (!keeps_debug_names)
            g_ptr_array_set_size(place->functions, 0);
        place->is_nameless = place->functions->len == 0 && symbol == NULL;
        if (place->functions->len == 0)
            g_ptr_array_add(place->functions,
                            (void *)(symbol != NULL ? source_name(symbol) : file->name));
        g_ptr_array_add(places, place);
    }
}

/* Sets each mangled name's value in the table to its plain form, without parameters. */
static void demangle(GHashTable *names) {
    guint count = 0;
    g_autofree const char **mangled = (const char **)g_hash_table_get_keys_as_array(names, &count);
    for (size_t first = 0; first < count; first += MOST_MANGLED_NAMES) {
        const size_t some = MIN(count - first, MOST_MANGLED_NAMES);
        g_autofree char *text =
            output_of(RB_WORDS("c++filt", "--no-params"), mangled + first, some, INFINITY);
        char *rest = text;
        for (size_t i = first; i < first + some && rest != NULL; i++)
            g_hash_table_insert(names, (void *)mangled[i], (void *)rb_intern(strsep(&rest, "\n")));
    }
}

static void make_readable(const GPtrArray *places) {
    g_autoptr(GHashTable) plain = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < places->len; i++) {
        const GPtrArray *functions = ((const struct rb_place *)places->pdata[i])->functions;
        for (size_t k = 0; k < functions->len; k++)
            if (g_str_has_prefix(functions->pdata[k], "_Z") ||
                g_str_has_prefix(functions->pdata[k], "_R"))
                g_hash_table_add(plain, functions->pdata[k]);
    }
    demangle(plain);
    for (size_t i = 0; i < places->len; i++) {
        const GPtrArray *functions = ((const struct rb_place *)places->pdata[i])->functions;
        for (size_t k = 0; k < functions->len; k++) {
            const char *name = g_hash_table_lookup(plain, functions->pdata[k]);
            functions->pdata[k] = (void *)as_frame(name != NULL ? name : functions->pdata[k]);
        }
    }
}

void rb_symbols_resolve(rb_symbols *symbols, double deadline) {
    g_autoptr(GList) files = g_hash_table_get_values(symbols->files);
    bool is_in_time = true;
    for (const GList *item = files; item != NULL; item = item->next) {
        struct file *file = item->data;
        if (file->unnamed->len > 0 && file->symbols == NULL)
            list_symbols(file);
        if (file->unnamed->len > 0 && is_in_time)
            is_in_time = name_by_debug_information(file, deadline);
    }
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    for (const GList *item = files; item != NULL; item = item->next) {
        const struct file *file = item->data;
        name_by_symbols(file, is_in_time, places);
        g_array_set_size(file->unnamed, 0);
    }
    make_readable(places);
}
