/* Compares the code that two runs recorded. */
#include "store/code.h"

const struct rb_impl_record *rb_impl_of(const struct rb_run_record *run, const char *label) {
    for (size_t i = 0; i < rb_length(run->impls); i++)
        if (rb_impl_at(run, i)->label == label)
            return rb_impl_at(run, i);
    return NULL;
}

bool rb_has_code(const struct rb_impl_record *impl, const char *digest) {
    for (size_t i = 0; i < rb_length(impl->code); i++)
        if (rb_code_at(impl, i)->digest == digest)
            return true;
    return false;
}

/* Whether it loaded that path, but only ever with another content. */
static bool had_other_content(const struct rb_impl_record *impl, const struct rb_code_file *file) {
    bool has_path = false;
    for (size_t i = 0; i < rb_length(impl->code); i++) {
        const struct rb_code_file *own = rb_code_at(impl, i);
        if (own->path == file->path && own->digest == file->digest)
            return false;
        has_path |= own->path == file->path;
    }
    return has_path;
}

static bool is_system_file(const char *path) {
    return g_regex_match_simple("^(/usr)?/(bin|lib|lib64)/", path, G_REGEX_RAW, 0);
}

/* A file that `impl` loaded and `other` did not, or NULL. One that only a hook loaded counts only
 * if its content differs, since the other's cases may never have needed it. */
static const char *file_only_in(const struct rb_impl_record *impl,
                                const struct rb_impl_record *other, bool with_system) {
    for (size_t i = 0; i < impl->code->len; i++) {
        const struct rb_code_file *file = rb_code_at(impl, i);
        if ((had_other_content(other, file) ||
             (!file->late && !rb_has_code(other, file->digest))) &&
            (with_system || !is_system_file(file->path)))
            return file->path;
    }
    return NULL;
}

static const char *difference(const struct rb_impl_record *a, const struct rb_impl_record *b,
                              bool with_system) {
    if (a->code == NULL || b->code == NULL)
        return a->sha256 == b->sha256 ? NULL : a->path != NULL ? a->path : a->label;
    const char *path = file_only_in(a, b, with_system);
    return path != NULL ? path : file_only_in(b, a, with_system);
}

const char *rb_code_difference(const struct rb_impl_record *a, const struct rb_impl_record *b) {
    return difference(a, b, true);
}

const char *rb_difference_of_builds(const struct rb_impl_record *a,
                                    const struct rb_impl_record *b) {
    for (size_t i = 0; i < rb_length(a->code); i++)
        if (!g_path_is_absolute(rb_code_at(a, i)->path) && had_other_content(b, rb_code_at(a, i)))
            return rb_code_at(a, i)->path;
    return NULL;
}

const char *rb_difference_of_shards(const struct rb_impl_record *a,
                                    const struct rb_impl_record *b) {
    const bool one_commit = a->revision.commit != NULL &&
                            a->revision.commit == b->revision.commit && !a->revision.dirty &&
                            !b->revision.dirty;
    return one_commit ? NULL : difference(a, b, false);
}
