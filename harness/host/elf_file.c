/* Reads ELF files, and archives of them, by their section headers. No offset in a file is trusted.
 */
#include "host/elf_file.h"

#include <ar.h>
#include <link.h>
#include <string.h>

#include "base/text.h"

/* Empty if it cannot be read. */
static GBytes *map_file(const char *path) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    return file != NULL ? g_mapped_file_get_bytes(file) : g_bytes_new(NULL, 0);
}

struct rb_elf_section rb_elf_section_at(GBytes *file, size_t index) {
    size_t size = 0;
    const char *bytes = g_bytes_get_data(file, &size);
    ElfW(Ehdr) header;
    ElfW(Shdr) section;
    if (size < sizeof header || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return (struct rb_elf_section){0};
    memcpy(&header, bytes, sizeof header);
    if (header.e_shentsize != sizeof section || index >= header.e_shnum || header.e_shoff > size ||
        index >= (size - header.e_shoff) / sizeof section)
        return (struct rb_elf_section){0};
    memcpy(&section, bytes + header.e_shoff + index * sizeof section, sizeof section);
    const bool is_in_file = section.sh_type != SHT_NOBITS && section.sh_offset <= size &&
                            section.sh_size <= size - section.sh_offset;
    return (struct rb_elf_section){is_in_file ? bytes + section.sh_offset : NULL, section.sh_size,
                                   section.sh_type, section.sh_link, section.sh_flags};
}

static struct rb_elf_section section_of_type(GBytes *file, ElfW(Word) type) {
    for (size_t i = 1;; i++) {
        const struct rb_elf_section section = rb_elf_section_at(file, i);
        if (section.type == type || section.type == SHT_NULL)
            return section;
    }
}

static bool read_entry(struct rb_elf_section table, size_t index, void *entry, size_t size) {
    if (table.bytes == NULL || index >= table.size / size)
        return false;
    memcpy(entry, table.bytes + index * size, size);
    return true;
}

static const char *string_of(GBytes *file, struct rb_elf_section table, size_t offset) {
    const struct rb_elf_section strings = rb_elf_section_at(file, table.link);
    if (strings.bytes == NULL || offset >= strings.size)
        return rb_intern("");
    const char *start = strings.bytes + offset;
    return rb_intern_taking(g_strndup(start, strnlen(start, strings.size - offset)));
}

static bool has_version(struct rb_elf_section versions, size_t symbol) {
    ElfW(Versym) version;
    return read_entry(versions, symbol, &version, sizeof version) && version > VER_NDX_GLOBAL;
}

/* The set of the names that `add` finds in the file or, if it is an archive, in its members. */
static GHashTable *names_in(const char *path, void (*add)(GHashTable *names, GBytes *file)) {
    GHashTable *names = g_hash_table_new(NULL, NULL);
    g_autoptr(GBytes) file = map_file(path);
    size_t size = 0;
    const char *bytes = g_bytes_get_data(file, &size);
    if (size < SARMAG || memcmp(bytes, ARMAG, SARMAG) != 0) {
        add(names, file);
        return names;
    }
    for (size_t at = SARMAG; at + sizeof(struct ar_hdr) <= size;) {
        struct ar_hdr header;
        memcpy(&header, bytes + at, sizeof header);
        at += sizeof header;
        g_autofree char *digits = g_strndup(header.ar_size, sizeof header.ar_size);
        const size_t length = MIN(g_ascii_strtoull(digits, NULL, 10), size - at);
        g_autoptr(GBytes) member = g_bytes_new_from_bytes(file, at, length);
        add(names, member);
        at += length + length % 2;
    }
    return names;
}

static void add_sources(GHashTable *sources, GBytes *file) {
    const struct rb_elf_section symbols = section_of_type(file, SHT_SYMTAB);
    ElfW(Sym) symbol;
    for (size_t i = 0; read_entry(symbols, i, &symbol, sizeof symbol); i++) {
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FILE)
            continue;
        const char *path = string_of(file, symbols, symbol.st_name);
        const char *name = rb_intern_taking(g_path_get_basename(path));
        if (*path != '\0' && !g_str_has_prefix(name, "crt") && !g_str_has_suffix(name, ".o"))
            g_hash_table_add(sources, (char *)name);
    }
}

GHashTable *rb_elf_sources(const char *path) {
    return names_in(path, add_sources);
}

static void add_exports(GHashTable *names, GBytes *file) {
    const bool is_linked = section_of_type(file, SHT_DYNSYM).type != SHT_NULL;
    const struct rb_elf_section symbols =
        section_of_type(file, is_linked ? SHT_DYNSYM : SHT_SYMTAB);
    const struct rb_elf_section versions = section_of_type(file, SHT_GNU_versym);
    ElfW(Sym) symbol;
    for (size_t i = 0; read_entry(symbols, i, &symbol, sizeof symbol); i++) {
        const int type = ELF64_ST_TYPE(symbol.st_info);
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_shndx != SHN_UNDEF &&
            ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL && !has_version(versions, i))
            g_hash_table_add(names, (char *)string_of(file, symbols, symbol.st_name));
    }
}

GHashTable *rb_elf_exports(const char *path) {
    return names_in(path, add_exports);
}

GHashTable *rb_elf_references(const char *library) {
    GHashTable *names = g_hash_table_new(NULL, NULL);
    g_autoptr(GBytes) file = map_file(library);
    const struct rb_elf_section symbols = section_of_type(file, SHT_DYNSYM);
    const struct rb_elf_section versions = section_of_type(file, SHT_GNU_versym);
    struct rb_elf_section table;
    for (size_t i = 1; (table = rb_elf_section_at(file, i)).type != SHT_NULL; i++) {
        if (table.type != SHT_RELA || rb_elf_section_at(file, table.link).type != SHT_DYNSYM)
            continue;
        ElfW(Rela) relocation;
        for (size_t k = 0; read_entry(table, k, &relocation, sizeof relocation); k++) {
            const size_t index = ELF64_R_SYM(relocation.r_info);
            ElfW(Sym) symbol;
            if (index != STN_UNDEF && read_entry(symbols, index, &symbol, sizeof symbol) &&
                ELF64_ST_VISIBILITY(symbol.st_other) == STV_DEFAULT &&
                !has_version(versions, index))
                g_hash_table_add(names, (char *)string_of(file, symbols, symbol.st_name));
        }
    }
    return names;
}

GPtrArray *rb_elf_run_path(const char *library) {
    GPtrArray *folders = g_ptr_array_new();
    g_autoptr(GBytes) file = map_file(library);
    g_autofree char *origin = g_path_get_dirname(library);
    const struct rb_elf_section dynamic = section_of_type(file, SHT_DYNAMIC);
    ElfW(Dyn) entry;
    for (size_t i = 0; read_entry(dynamic, i, &entry, sizeof entry); i++) {
        if (entry.d_tag != DT_RUNPATH && entry.d_tag != DT_RPATH)
            continue;
        g_autoptr(GString) path = g_string_new(string_of(file, dynamic, entry.d_un.d_val));
        g_string_replace(path, "${ORIGIN}", origin, 0);
        g_string_replace(path, "$ORIGIN", origin, 0);
        g_auto(GStrv) parts = g_strsplit(path->str, ":", -1);
        for (char **part = parts; *part != NULL; part++)
            if (**part != '\0')
                g_ptr_array_add(folders, (char *)rb_intern(*part));
    }
    return folders;
}
