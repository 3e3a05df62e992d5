/* Goes by the section headers, and trusts no offset in the file. */
#include "revisions/elf_file.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>

#include "base/text.h"

struct section {
    const char *bytes;
    size_t size, link;
    ElfW(Word) type;
};

/* Its type is SHT_NULL if there is no such section. */
static struct section section_at(GMappedFile *file, size_t index) {
    const char *bytes = file != NULL ? g_mapped_file_get_contents(file) : NULL;
    const size_t size = file != NULL ? g_mapped_file_get_length(file) : 0;
    ElfW(Ehdr) header;
    ElfW(Shdr) section;
    if (size < sizeof header || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return (struct section){0};
    memcpy(&header, bytes, sizeof header);
    if (index >= header.e_shnum || header.e_shoff > size ||
        index >= (size - header.e_shoff) / sizeof section)
        return (struct section){0};
    memcpy(&section, bytes + header.e_shoff + index * sizeof section, sizeof section);
    if (section.sh_offset > size || section.sh_size > size - section.sh_offset)
        return (struct section){.type = section.sh_type};
    return (struct section){bytes + section.sh_offset, section.sh_size, section.sh_link,
                            section.sh_type};
}

static struct section section_of_type(GMappedFile *file, ElfW(Word) type) {
    for (size_t i = 1;; i++) {
        const struct section section = section_at(file, i);
        if (section.type == type || section.type == SHT_NULL)
            return section;
    }
}

static bool read_entry(struct section table, size_t index, void *entry, size_t size) {
    if (table.bytes == NULL || index >= table.size / size)
        return false;
    memcpy(entry, table.bytes + index * size, size);
    return true;
}

static const char *string_of(GMappedFile *file, struct section table, size_t offset) {
    const struct section strings = section_at(file, table.link);
    if (strings.bytes == NULL || offset >= strings.size)
        return rb_intern("");
    const char *start = strings.bytes + offset;
    return rb_intern_taking(g_strndup(start, strnlen(start, strings.size - offset)));
}

static bool has_version(struct section versions, size_t symbol) {
    ElfW(Versym) version;
    return read_entry(versions, symbol, &version, sizeof version) && version > VER_NDX_GLOBAL;
}

GHashTable *rb_elf_sources(const char *library) {
    GHashTable *sources = g_hash_table_new(NULL, NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(library, FALSE, NULL);
    const struct section symbols = section_of_type(file, SHT_SYMTAB);
    ElfW(Sym) symbol;
    for (size_t i = 0; read_entry(symbols, i, &symbol, sizeof symbol); i++) {
        if (ELF64_ST_TYPE(symbol.st_info) != STT_FILE)
            continue;
        const char *path = string_of(file, symbols, symbol.st_name);
        const char *name = rb_intern_taking(g_path_get_basename(path));
        if (*path != '\0' && !g_str_has_prefix(name, "crt") && !g_str_has_suffix(name, ".o"))
            g_hash_table_add(sources, (char *)name);
    }
    return sources;
}

GHashTable *rb_elf_exports(const char *library) {
    GHashTable *names = g_hash_table_new(NULL, NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(library, FALSE, NULL);
    const struct section symbols = section_of_type(file, SHT_DYNSYM);
    const struct section versions = section_of_type(file, SHT_GNU_versym);
    ElfW(Sym) symbol;
    for (size_t i = 0; read_entry(symbols, i, &symbol, sizeof symbol); i++) {
        const int type = ELF64_ST_TYPE(symbol.st_info);
        if ((type == STT_FUNC || type == STT_GNU_IFUNC) && symbol.st_shndx != SHN_UNDEF &&
            ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL && !has_version(versions, i))
            g_hash_table_add(names, (char *)string_of(file, symbols, symbol.st_name));
    }
    return names;
}

GHashTable *rb_elf_references(const char *library) {
    GHashTable *names = g_hash_table_new(NULL, NULL);
    g_autoptr(GMappedFile) file = g_mapped_file_new(library, FALSE, NULL);
    const struct section symbols = section_of_type(file, SHT_DYNSYM);
    const struct section versions = section_of_type(file, SHT_GNU_versym);
    struct section table;
    for (size_t i = 1; (table = section_at(file, i)).type != SHT_NULL; i++) {
        if (table.type != SHT_RELA || section_at(file, table.link).type != SHT_DYNSYM)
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
    g_autoptr(GMappedFile) file = g_mapped_file_new(library, FALSE, NULL);
    g_autofree char *origin = g_path_get_dirname(library);
    const struct section dynamic = section_of_type(file, SHT_DYNAMIC);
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
