/* Digests of libraries and modules. */
#include "pool/code_digest.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>

#include "base/intern.h"
#include "base/rng.h"

enum { LANES = 4, DIGITS = 24 };

const char *rb_path_under(const char *folder, const char *path) {
    if (folder == NULL || !g_str_has_prefix(path, folder) || path[strlen(folder)] != '/')
        return NULL;
    return path + strlen(folder) + 1;
}

/* GLib's SHA-256 would take seconds for a framework's libraries, so it gets them folded. Each step
 * of the fold is one-to-one, so a changed word always shows, and several cancel once in 2^64. */
static void add_bytes(GChecksum *digest, const char *bytes, size_t size) {
    uint64_t lanes[LANES] = {size};
    for (; size >= sizeof lanes; bytes += sizeof lanes, size -= sizeof lanes) {
        for (size_t lane = 0; lane < LANES; lane++) {
            uint64_t word;
            memcpy(&word, bytes + lane * sizeof word, sizeof word);
            lanes[lane] = rb_rng_next(&(struct rb_rng){lanes[lane] ^ word});
        }
    }
    g_checksum_update(digest, (const guchar *)lanes, sizeof lanes);
    g_checksum_update(digest, (const guchar *)bytes, (gssize)size);
}

/* The paths of all trees are equally long, so one that is compiled in moves nothing. */
static void add_without(GChecksum *digest, const char *bytes, size_t size, const char *tree) {
    for (const char *found;
         tree != NULL && size > 0 && (found = memmem(bytes, size, tree, strlen(tree))) != NULL;) {
        add_bytes(digest, bytes, (size_t)(found - bytes));
        size -= (size_t)(found - bytes) + strlen(tree);
        bytes = found + strlen(tree);
    }
    add_bytes(digest, bytes, size);
}

/* Those that are loaded, less the notes: debugging information, and so the build id, differ from
 * tree to tree. False unless the file is ELF with sections. */
static bool add_sections(GChecksum *digest, const char *bytes, size_t size, const char *tree) {
    ElfW(Ehdr) header;
    if (size < sizeof header || memcmp(bytes, ELFMAG, SELFMAG) != 0)
        return false;
    memcpy(&header, bytes, sizeof header);
    if (header.e_shnum == 0 || header.e_shoff > size ||
        header.e_shnum > (size - header.e_shoff) / sizeof(ElfW(Shdr)))
        return false;
    for (size_t i = 0; i < header.e_shnum; i++) {
        ElfW(Shdr) section;
        memcpy(&section, bytes + header.e_shoff + i * sizeof section, sizeof section);
        if (!(section.sh_flags & SHF_ALLOC) || section.sh_type == SHT_NOTE)
            continue;
        if (section.sh_type == SHT_NOBITS)
            g_checksum_update(digest, (const guchar *)&section.sh_size, sizeof section.sh_size);
        else if (section.sh_offset <= size && section.sh_size <= size - section.sh_offset)
            add_without(digest, bytes + section.sh_offset, section.sh_size, tree);
    }
    return true;
}

const char *rb_code_digest(const char *path, const char *tree) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (file == NULL)
        return NULL;
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    const char *bytes = g_mapped_file_get_contents(file);
    const size_t size = g_mapped_file_get_length(file);
    const char *own_tree = rb_path_under(tree, path) != NULL ? tree : NULL;
    if (size > 0 && !add_sections(digest, bytes, size, own_tree))
        add_without(digest, bytes, size, own_tree);
    return rb_intern_printf("%.*s", DIGITS, g_checksum_get_string(digest));
}
