/* Holds a revision that was built aside to one rule: whatever its build or its workers take from
 * outside its tree must be another project's, or else equal to what the revision has itself.
 *
 * A file is the project's if it lies where the revision has one, if it is a version of one of the
 * revision's, if it was compiled from those, or if it is part of an installed copy of a package. */
#include "revisions/same_code.h"

#include <string.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "host/search_paths.h"
#include "revisions/given_plugins.h"
#include "revisions/resemblance.h"
#include "revisions/unbuilt.h"

/* A file from outside a side's tree. */
struct outside_file {
    const char *path, *digest;
    bool is_loaded; /* By a worker, as code. Else it was only read. */
    bool generated; /* While workers ran. */
};

struct side {
    const char *checkout, *plugin;
    rb_tree *own, *other;
    GHashTable *packages;  /* For each that was looked at, whether it is a copy of the project's. */
    GHashTable *installed; /* What pip has installed of the project, and the folders searched. */
};

/* Each objection says what is wrong with using the file, and what to do about it; or is NULL. */

static const char *within(const rb_tree *tree, const char *path) {
    return rb_path_under(tree->root, path);
}

static const char *own_digest(const struct side *side, const char *relative) {
    return rb_code_digest(rb_joined(side->own->root, "/", relative), side->own->root);
}

static bool is_changed(const struct side *side, const char *relative) {
    return rb_differs_between(rb_joined(side->own->root, "/", relative), side->own, side->other);
}

static const char *objection_to_place(const struct side *side, struct outside_file file) {
    const char *in_other = within(side->other, file.path);
    const char *relative = in_other != NULL ? in_other : rb_path_under(side->checkout, file.path);
    if (relative == NULL || own_digest(side, relative) == file.digest)
        return NULL;
    if (in_other != NULL)
        return "from the other side's build; --build must install nothing, and keep nothing "
               "outside its folder";
    if (file.generated || rb_is_in_environment(file.path, side->checkout) ||
        (rb_is_in_download(file.path, side->checkout, side->own->root) &&
         rb_is_in_download(file.path, side->checkout, side->other->root)))
        return NULL;
    if (file.is_loaded)
        return "from your checkout, not from its own revision; have --build make it, and find it "
               "from the plugin's folder ($ORIGIN) or by LD_LIBRARY_PATH. A library that no "
               "revision builds belongs in deps/ or outside the checkout";
    /* Data and tools that no revision has are the user's, and serve both sides. */
    const bool is_new_code =
        (rb_is_source(file.path) || rb_is_module(file.path)) && is_changed(side, relative);
    return own_digest(side, relative) != NULL || is_new_code
               ? "from your checkout, not from its own revision; name it by a relative path or, if "
                 "Python imports it, put its folder on PYTHONPATH"
               : NULL;
}

/* A dependency can resemble the project: in its Makefile or config.h, or because the project
 * carries a copy of it and yet uses the installed one. */
static bool may_be_a_dependency(const struct side *side, const char *relative,
                                struct outside_file file) {
    const bool is_system_file = rb_is_of_the_system(file.path);
    const bool is_program_text = rb_is_source(file.path) || rb_is_module(file.path);
    const bool is_used_too =
        g_hash_table_contains(file.is_loaded ? side->own->loads : side->own->reads,
                              rb_joined(side->own->root, "/", relative));
    if (is_changed(side, relative))
        return is_used_too && !rb_is_compiled(file.path) && (is_system_file || !is_program_text);
    if (rb_is_vendored(relative))
        return true;
    return !rb_is_compiled(file.path) && (is_used_too || is_system_file || !is_program_text);
}

/* Many Python packages have an extension module called _C or _core, with the same entry point. */
static bool are_extensions_of_two_packages(const char *a, const char *b) {
    return strstr(a, "-packages/") != NULL && !g_str_has_prefix(rb_name_of(a), "lib") &&
           rb_name_of(rb_folder_of(a)) != rb_name_of(rb_folder_of(b));
}

/* The path from the root of a file that this is a version of, and that it cannot stand for. One
 * equal version is enough only while the others are the same on both sides: a tree may hold a stale
 * copy of its own sources, as pip leaves in build/lib. */
static const char *passed_over_for(const struct side *side, struct outside_file file,
                                   bool by_name_alone, bool *has_equal) {
    const char *unequal = NULL;
    const rb_tree *const trees[] = {side->own, side->other};
    for (size_t t = 0; t < G_N_ELEMENTS(trees); t++) {
        const GPtrArray *namesakes = rb_tree_files_named(trees[t], file.path);
        for (guint i = 0; i < namesakes->len; i++) {
            const char *path = namesakes->pdata[i], *relative = within(trees[t], path);
            const char *digest = own_digest(side, relative);
            *has_equal |= digest == file.digest;
            if (digest == file.digest || (digest == NULL && *has_equal) ||
                g_str_equal(relative, side->plugin) ||
                (rb_is_library(file.path) && are_extensions_of_two_packages(file.path, path)) ||
                !(by_name_alone || rb_are_versions(file.path, path)) ||
                may_be_a_dependency(side, relative, file))
                continue;
            if (is_changed(side, relative) && (!by_name_alone || rb_are_versions(file.path, path)))
                return relative;
            unequal = relative;
        }
    }
    return *has_equal ? NULL : unequal;
}

static const char *in_place_of(const char *relative) {
    return rb_intern_printf("in place of its own %s; uninstall that copy, or have the search path "
                            "or an editable install point into your checkout first",
                            rb_printable(relative));
}

static const char *objection_to_version(const struct side *side, struct outside_file file) {
    bool has_equal = false;
    const char *own = passed_over_for(side, file, false, &has_equal);
    return own != NULL ? in_place_of(own) : NULL;
}

static bool holds_copy_of(const rb_tree *tree, struct outside_file file) {
    for (guint i = 0; i < tree->files->len; i++)
        if (rb_is_compiled(tree->files->pdata[i]) &&
            rb_code_digest(tree->files->pdata[i], tree->root) == file.digest)
            return true;
    return false;
}

/* A linker only looks at a shared library, which counts once it is loaded or copied. */
static bool is_only_looked_at(struct outside_file file) {
    return !file.is_loaded && rb_is_library(file.path);
}

/* Adds the files that the side has read in its tree and that are no code, as a Makefile. */
static void add_other_inputs(GPtrArray *paths, const rb_tree *tree) {
    for (guint i = 0; i < tree->files->len; i++) {
        const char *path = tree->files->pdata[i];
        if (g_hash_table_contains(tree->reads, path) && !rb_is_source(path) &&
            !rb_is_compiled(path) && !rb_is_document(path))
            g_ptr_array_add(paths, (char *)path);
    }
}

/* A library of the project's that the side does not build is of an unknown version, perhaps older
 * than either side. So it serves only sides that differ in no part of the product. */
static void add_whole_product(GPtrArray *paths, const struct side *side) {
    for (guint i = 0; i < side->own->originals->len; i++) {
        const char *path = side->own->originals->pdata[i], *relative = within(side->own, path);
        /* A new file that is no code may be a log or a result. */
        if (!rb_is_beside_the_product(relative) && !rb_is_compiled(path) &&
            (rb_is_source(path) || rb_is_module(path) || rb_holds(side->other->root, relative)))
            g_ptr_array_add(paths, (char *)path);
    }
}

static const char *first_changed(const struct side *side, const GPtrArray *paths) {
    for (guint i = 0; i < paths->len; i++)
        if (rb_differs_between(paths->pdata[i], side->own, side->other))
            return paths->pdata[i];
    return NULL;
}

static bool is_shared(const struct side *side, struct outside_file file) {
    GHashTable *of_other = file.is_loaded ? side->other->loads : side->other->reads;
    return g_hash_table_lookup(of_other, file.path) == file.digest;
}

static const char *change_to_product(const struct side *side) {
    g_autoptr(GPtrArray) product = g_ptr_array_new();
    add_whole_product(product, side);
    return first_changed(side, product);
}

#define OWN_CACHE "give each side a cache of its own with --env"

/* What one side's workers have generated can serve the other's if it is filed under a digest. */
static const char *objection_to_cached(const struct side *side, struct outside_file file) {
    if (!file.generated || !is_shared(side, file) ||
        g_regex_match_simple("[0-9a-f]{16}|(?=[A-Za-z]*\\d)[0-9A-Za-z]{24}", file.path, G_REGEX_RAW,
                             0))
        return NULL;
    const char *changed = change_to_product(side);
    return changed == NULL ? NULL
                           : rb_intern_printf("as the other side does, but one of them has "
                                              "generated it, and they differ in %s; " OWN_CACHE,
                                              rb_printable(within(side->own, changed)));
}

/* One compiled file cannot serve two sides whose sources for it differ. */
static const char *objection_to_sharing(const struct side *side, struct outside_file file) {
    if (!(rb_is_compiled(file.path) || rb_is_own_program(file.path)) || !is_shared(side, file))
        return NULL;
    g_autoptr(GPtrArray) sources = rb_sources_of(file.path, side->own);
    const bool is_own = !rb_is_of_the_system(file.path);
    /* A library of generated sources is known only by the rule that makes it. */
    const char *rule = sources->len == 0 && is_own && file.is_loaded
                           ? rb_file_with_rule_for(file.path, side->own)
                           : NULL;
    if (sources->len == 0 && rule == NULL)
        return NULL;
    const char *first = rule != NULL ? rule : sources->pdata[0];
    /* An object file in a shared build folder also depends on the flags in the build's files. */
    if (g_str_has_suffix(file.path, ".o"))
        add_other_inputs(sources, side->own);
    else if (rule != NULL || (is_own && !rb_tree_has_used(side->own, first) &&
                              !rb_is_vendored(within(side->own, first))))
        add_whole_product(sources, side);
    const char *changed = first_changed(side, sources);
    if (changed == NULL)
        return NULL;
    /* If the side has compiled those sources to the same code, the change has no effect. */
    const bool is_harmless = holds_copy_of(side->own, file)
                                 ? g_hash_table_contains(side->own->reads, first)
                                 : is_only_looked_at(file);
    if (is_harmless)
        return NULL;
    return rb_intern_printf("as the other side does, but it is compiled from your %s, and they "
                            "differ in %s; have --build make it in its own folder or, if the "
                            "plugin compiles it, " OWN_CACHE,
                            rb_printable(within(side->own, first)),
                            rb_printable(within(side->own, changed)));
}

static bool is_of_installed_copy(const struct side *side, const char *path) {
    const char *marker = g_strrstr(path, "-packages/");
    const char *packages =
        marker != NULL ? rb_intern_printf("%.*s-packages", (int)(marker - path), path) : NULL;
    if (packages != NULL && g_hash_table_add(side->installed, (char *)packages))
        rb_add_installed_files(side->installed, packages, side->own->root, side->checkout);
    if (g_hash_table_contains(side->installed, path))
        return true;
    char *package = (char *)rb_package_of(path);
    if (!g_hash_table_contains(side->packages, package))
        g_hash_table_insert(side->packages, package,
                            GINT_TO_POINTER(rb_is_copy_of_package(package, side->own) ||
                                            rb_is_copy_of_package(package, side->other)));
    return g_hash_table_lookup(side->packages, package) != NULL;
}

/* A changed file that the side has not read, and that may be what a missing file is made from. */
static const char *unread_change(const struct side *side) {
    for (guint i = 0; i < side->own->files->len; i++) {
        const char *path = side->own->files->pdata[i];
        if (!rb_is_module(path) && !g_hash_table_contains(side->own->reads, path) &&
            rb_differs_between(path, side->own, side->other) && !rb_is_document(path))
            return within(side->own, path);
    }
    return NULL;
}

/* One installed copy cannot stand for two packages that differ, even if only in a module that it
 * lacks. */
static const char *changed_package_of(const struct side *side, struct outside_file file) {
    const GPtrArray *namesakes = rb_tree_files_named(side->own, file.path);
    for (guint i = 0; i < namesakes->len; i++) {
        const char *package = rb_package_of(namesakes->pdata[i]);
        if (within(side->own, package) == NULL ||
            rb_code_digest(namesakes->pdata[i], side->own->root) != file.digest)
            continue;
        const char *twin = rb_joined(side->other->root, "/", within(side->own, package));
        if (rb_holds(twin, NULL) && rb_are_versions(file.path, namesakes->pdata[i]) &&
            rb_digest_of_folder(package, rb_is_module) != rb_digest_of_folder(twin, rb_is_module))
            return within(side->own, package);
    }
    return NULL;
}

static const char *objection_to_installed_copy(const struct side *side, struct outside_file file) {
    bool has_equal = false;
    const char *own =
        rb_is_version_stamp(file.path) ? NULL : passed_over_for(side, file, true, &has_equal);
    if (own == NULL && has_equal)
        own = changed_package_of(side, file);
    /* The installer has generated it, as it does a _version.py, or has compiled it. */
    if (own == NULL && rb_tree_files_named(side->own, file.path)->len == 0)
        own = rb_is_module(file.path) ? unread_change(side) : "build of it";
    return own != NULL ? in_place_of(own) : NULL;
}

static const char *objection_to(const struct side *side, struct outside_file file) {
    /* The harness's own files are no revision's, even if the project keeps a copy of the header. */
    if (within(side->own, file.path) != NULL || strstr(file.path, "/share/rnnbench/") != NULL ||
        g_str_has_suffix(file.path, "/include/rnnbench.h") ||
        g_str_has_suffix(file.path, RB_WORKER_FILE))
        return NULL;
    const char *objection = objection_to_place(side, file);
    if (objection == NULL)
        objection = objection_to_cached(side, file);
    if (objection != NULL)
        return objection;
    const gint64 changed_us = rb_changed_us(file.path);
    if (file.is_loaded && !file.generated && changed_us > side->own->built_us &&
        g_hash_table_lookup(side->own->reads, file.path) != file.digest)
        return "and the other side's build has written it; --build must write only within its own "
               "folder";
    /* What a side writes for itself comes from other reads, which are judged. */
    const gint64 until_us = file.is_loaded ? side->own->built_us : G_MAXINT64;
    if ((changed_us >= side->own->began_us && changed_us <= until_us) || rb_is_document(file.path))
        return NULL;
    if (is_only_looked_at(file))
        return objection_to_sharing(side, file);
    if (rb_is_code(file.path) && is_of_installed_copy(side, file.path))
        objection = objection_to_installed_copy(side, file);
    else if (!rb_is_module(file.path))
        objection = objection_to_version(side, file);
    return objection != NULL ? objection : objection_to_sharing(side, file);
}

static bool require_own(const struct rb_plugin *plugin, const struct side *side,
                        struct outside_file file, GError **error) {
    const char *objection = objection_to(side, file);
    return objection == NULL ||
           rb_no_verdict(error, "%s %s %s %s", rb_printable(plugin->label),
                         file.is_loaded ? "loads" : "reads", rb_printable(file.path), objection);
}

bool rb_require_own_code(const struct rb_plugin *plugin, const GArray *files, GError **error) {
    if (files->len > 0 && !rb_require_own_functions(plugin, error))
        return false;
    const struct rb_origin *origin = &plugin->origin;
    if (origin->tree == NULL)
        return files->len == 0 || rb_require_neighbours(plugin, files, error);

    g_autoptr(GHashTable) packages = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) installed = g_hash_table_new(NULL, NULL);
    const struct side side = {origin->checkout, within(origin->own, plugin->path),
                              origin->own,      origin->other,
                              packages,         installed};
    rb_tree_update_reads(side.own);
    for (guint i = 0; i < files->len; i++) {
        const struct rb_loaded_file *file = &g_array_index(files, struct rb_loaded_file, i);
        g_hash_table_insert(side.own->loads, (char *)rb_real_path(file->path),
                            (char *)file->digest);
    }
    for (guint i = 0; i < files->len; i++) {
        const struct rb_loaded_file *file = &g_array_index(files, struct rb_loaded_file, i);
        const struct outside_file loaded = {rb_real_path(file->path), file->digest, true,
                                            file->generated};
        if (!require_own(plugin, &side, loaded, error))
            return false;
    }
    if (!rb_require_imports_built(plugin, files, error))
        return false;
    /* A tree meets several others in a bisection, so its reads are judged again for each. */
    const GPtrArray *reads = side.own->outside_reads;
    if (side.own->judged_beside != side.other->root) {
        side.own->reads_judged = 0;
        if (!rb_require_changes_built(plugin, error))
            return false;
    }
    side.own->judged_beside = side.other->root;
    for (; side.own->reads_judged < reads->len; side.own->reads_judged++) {
        const char *path = reads->pdata[side.own->reads_judged];
        const struct outside_file read = {.path = path,
                                          .digest = g_hash_table_lookup(side.own->reads, path)};
        if (!require_own(plugin, &side, read, error))
            return false;
    }
    return true;
}

/* A Python plugin may yet import any module of its tree. */
const char *rb_digest_of_build(const struct rb_plugin *plugin) {
    const char *tree = plugin->origin.tree;
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GArray) files = rb_code_files(plugin->code, NULL);
    for (size_t i = 0; i < rb_length(files); i++) {
        const struct rb_loaded_file *file = &g_array_index(files, struct rb_loaded_file, i);
        if (!file->late && rb_path_under(tree, file->path) != NULL)
            g_checksum_update(digest, (const guchar *)file->digest, -1);
    }
    g_autoptr(GPtrArray) paths =
        rb_is_module(plugin->path) ? rb_files_in(tree, rb_is_code) : g_ptr_array_new();
    for (guint i = 0; i < paths->len; i++)
        g_checksum_update(digest,
                          (const guchar *)rb_printable(rb_code_digest(paths->pdata[i], tree)), -1);
    return rb_intern(g_checksum_get_string(digest));
}

const char *rb_same_code_warning(const struct rb_plugin *a, const struct rb_plugin *b) {
    if (a->crashes_on_load || b->crashes_on_load || rb_digest_of_build(a) != rb_digest_of_build(b))
        return NULL;
    return rb_intern("both sides load the same code; if the kernel has changed, --build or "
                     "--plugin misses the change");
}
