/* A compiler leaves the name of each source file in the symbol table. */
#include "revisions/library_sources.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>

#include "base/text.h"
#include "pool/code_digest.h"

static bool read_section(const char *bytes, size_t size, size_t index, ElfW(Shdr) * section) {
    ElfW(Ehdr) header;
    if (size < sizeof header || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&header, bytes, sizeof header);
    if (index >= header.e_shnum || header.e_shoff > size ||
        index >= (size - header.e_shoff) / sizeof *section)
        return false;
    memcpy(section, bytes + header.e_shoff + index * sizeof *section, sizeof *section);
    if (section->sh_offset > size || section->sh_size > size - section->sh_offset)
        section->sh_size = 0;
    return true;
}

/* Their interned names without folders, less the compiler's own start-up files. */
static GHashTable *sources_of(const char *library) {
    GHashTable *sources = g_hash_table_new(NULL, NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(library, FALSE, NULL);
    const char *bytes = file != NULL ? g_mapped_file_get_contents(file) : NULL;
    const size_t size = file != NULL ? g_mapped_file_get_length(file) : 0;
    ElfW(Shdr) symbols, names;
    for (size_t i = 0; read_section(bytes, size, i, &symbols); i++) {
        if (symbols.sh_type != SHT_SYMTAB || !read_section(bytes, size, symbols.sh_link, &names))
            continue;
        for (size_t k = 0; k < symbols.sh_size / sizeof(ElfW(Sym)); k++) {
            ElfW(Sym) symbol;
            memcpy(&symbol, bytes + symbols.sh_offset + k * sizeof symbol, sizeof symbol);
            if (ELF64_ST_TYPE(symbol.st_info) != STT_FILE || symbol.st_name >= names.sh_size)
                continue;
            g_autofree char *path = g_strndup(
                bytes + names.sh_offset + symbol.st_name,
                strnlen(bytes + names.sh_offset + symbol.st_name, names.sh_size - symbol.st_name));
            const char *name = rb_intern_taking(g_path_get_basename(path));
            if (*path != '\0' && !g_str_has_prefix(name, "crt") && !g_str_has_suffix(name, ".o"))
                g_hash_table_add(sources, (char *)name);
        }
    }
    return sources;
}

static const char *name_of(const char *path) {
    return rb_intern(strrchr(path, '/') + 1);
}

/* Whether it is a header with one of the sources in or below its folder, or beside its include/. */
static bool is_header_of(const GPtrArray *sources, const char *path, const char *tree) {
    if (!g_regex_match_simple("\\.(h|hh|hpp|hxx|cuh|inc|inl)$", path, G_REGEX_RAW, 0))
        return false;
    const char *include = g_strrstr(path + strlen(tree), "/include/");
    g_autofree char *folder =
        g_strndup(path, (size_t)((include != NULL ? include : strrchr(path, '/')) - path));
    for (guint i = 0; i < sources->len; i++)
        if (rb_path_under(folder, sources->pdata[i]) != NULL)
            return true;
    return false;
}

const char *rb_changed_source_of(const char *library, const GPtrArray *files, const char *tree,
                                 const char *other_tree) {
    g_autoptr(GHashTable) names = sources_of(library);
    g_autoptr(GHashTable) found = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    for (guint i = 0; g_hash_table_size(names) > 0 && i < files->len; i++) {
        if (g_hash_table_contains(names, name_of(files->pdata[i]))) {
            g_hash_table_add(found, (char *)name_of(files->pdata[i]));
            g_ptr_array_add(sources, files->pdata[i]);
        }
    }
    /* A large library shares a few names, such as gemm.c, with any project. */
    if (sources->len == 0 || 2 * g_hash_table_size(found) < g_hash_table_size(names))
        return NULL;
    for (guint i = 0; i < files->len; i++) {
        const char *path = files->pdata[i], *within = rb_path_under(tree, path);
        if ((g_hash_table_contains(found, name_of(path)) || is_header_of(sources, path, tree)) &&
            rb_code_digest(path, tree) !=
                rb_code_digest(rb_joined(other_tree, "/", within), other_tree))
            return rb_intern(within);
    }
    return NULL;
}
