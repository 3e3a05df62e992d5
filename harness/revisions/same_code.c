#include "revisions/same_code.h"

#include <fts.h>
#include <link.h>
#include <string.h>

#include "base/text.h"

static int by_name(const FTSENT **a, const FTSENT **b) {
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

/* Their paths, in order. */
static GPtrArray *files_in(const char *tree) {
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    FTS *walk = fts_open((char *[]){(char *)tree, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, by_name);
    if (walk == NULL)
        return paths;
    for (const FTSENT *entry; (entry = fts_read(walk)) != NULL;)
        if (entry->fts_info == FTS_F)
            g_ptr_array_add(paths, g_strdup(entry->fts_path));
    fts_close(walk);
    return paths;
}

static bool is_inside(const char *path, const char *folder) {
    return g_str_has_prefix(path, rb_joined(folder, "", "/"));
}

static bool has_namesake(const GPtrArray *paths, const char *path) {
    for (guint i = 0; i < paths->len; i++)
        if (g_str_has_suffix(paths->pdata[i], strrchr(path, '/')))
            return true;
    return false;
}

static bool is_python(const rb_build *build) {
    return g_str_has_suffix(build->plugin, ".py");
}

const char *rb_shared_library_warning(const rb_project *project, struct rb_loaded_build a,
                                      struct rb_loaded_build b) {
    if (a.files == NULL || b.files == NULL || a.build->tree == b.build->tree)
        return NULL;
    g_auto(GStrv) of_a = g_strsplit(a.files, "\n", -1);
    g_auto(GStrv) of_b = g_strsplit(b.files, "\n", -1);
    g_autoptr(GPtrArray) built = files_in(b.build->tree);
    for (char **path = of_a; *path != NULL; path++) {
        if (!g_strv_contains((const char *const *)of_b, *path) ||
            !g_regex_match_simple("/[^/]*\\.so(\\.\\d+)*$", *path, G_REGEX_RAW, 0))
            continue;
        /* A checkout often holds its interpreter's environment. */
        if (has_namesake(built, *path) ||
            (is_inside(*path, project->repository.root) && !is_python(b.build)))
            return rb_intern_printf("both sides load the same code from %s, so no change to it is "
                                    "compared; link it statically, or by a run path of $ORIGIN",
                                    rb_printable(*path));
    }
    return NULL;
}

/* The trees' paths are equally long, and may be compiled in. */
static void add_without(GChecksum *digest, const char *bytes, size_t size, const char *tree) {
    for (const char *found;
         size > 0 && (found = memmem(bytes, size, tree, strlen(tree))) != NULL;) {
        g_checksum_update(digest, (const guchar *)bytes, found - bytes);
        size -= (size_t)(found - bytes) + strlen(tree);
        bytes = found + strlen(tree);
    }
    g_checksum_update(digest, (const guchar *)bytes, (gssize)size);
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
        if ((section.sh_flags & SHF_ALLOC) && section.sh_type != SHT_NOTE &&
            section.sh_type != SHT_NOBITS && section.sh_offset <= size &&
            section.sh_size <= size - section.sh_offset)
            add_without(digest, bytes + section.sh_offset, section.sh_size, tree);
    }
    return true;
}

static void add_file(GChecksum *digest, const char *path, const char *tree) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    const char *bytes = file != NULL ? g_mapped_file_get_contents(file) : NULL;
    if (bytes != NULL && !add_sections(digest, bytes, g_mapped_file_get_length(file), tree))
        add_without(digest, bytes, g_mapped_file_get_length(file), tree);
}

/* An interpreter maps no source, so any of the tree's may be loaded. */
static const char *digest_of(struct rb_loaded_build side) {
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_auto(GStrv) loaded = g_strsplit(side.files, "\n", -1);
    g_autoptr(GPtrArray) paths = files_in(side.build->tree);
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (g_strv_contains((const char *const *)loaded, path) ||
            (is_python(side.build) && g_str_has_suffix(path, ".py")))
            add_file(digest, path, side.build->tree);
    }
    return rb_intern(g_checksum_get_string(digest));
}

const char *rb_same_code_warning(struct rb_loaded_build a, struct rb_loaded_build b) {
    if (a.files == NULL || b.files == NULL || digest_of(a) != digest_of(b))
        return NULL;
    return rb_intern("both sides load the same code; if the kernel has changed, --build or "
                     "--plugin misses the change");
}
