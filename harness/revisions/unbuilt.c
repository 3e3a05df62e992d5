/* Finds what a build has left out, and whether something else has taken its place. */
#include "revisions/unbuilt.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "base/words.h"
#include "revisions/checkout.h"
#include "revisions/git.h"
#include "revisions/resemblance.h"

static const char *within(const rb_tree *tree, const char *path) {
    return rb_path_under(tree->root, path);
}

/* The product's sources in which the sides differ. */
static GPtrArray *changed_sources(const struct rb_origin *origin) {
    GPtrArray *sources = g_ptr_array_new();
    for (guint i = 0; i < origin->own->originals->len; i++) {
        const char *path = origin->own->originals->pdata[i];
        if ((rb_is_source(path) || rb_is_template(path)) &&
            !rb_is_beside_the_product(within(origin->own, path)) &&
            rb_differs_between(path, origin->own, origin->other))
            g_ptr_array_add(sources, (char *)path);
    }
    return sources;
}

/* What the side has used, and the other has just the same. */
static GPtrArray *used_and_unchanged(const struct rb_origin *origin) {
    GPtrArray *paths = g_ptr_array_new();
    for (guint i = 0; i < origin->own->files->len; i++) {
        const char *path = origin->own->files->pdata[i];
        if (rb_tree_has_used(origin->own, path) &&
            (rb_is_source(path) || rb_is_module(path) ||
             (rb_is_compiled(path) && g_ptr_array_find(origin->own->originals, path, NULL))) &&
            !rb_differs_between(path, origin->own, origin->other))
            g_ptr_array_add(paths, (char *)path);
    }
    return paths;
}

/* Shorter lines, such as a brace or `return 0;`, are in every file, and so may a few others be. */
enum { LEAST_TELLING_LENGTH = 12, LEAST_TELLING_LINES = 3 };

struct change {
    const char *source;
    size_t old_size;
    GPtrArray *old_lines; /* The telling ones, the longest first. */
};

static void clear_change(void *change) {
    g_ptr_array_unref(((struct change *)change)->old_lines);
}

static int longest_first(const void *a, const void *b) {
    return (int)strlen(*(char *const *)b) - (int)strlen(*(char *const *)a);
}

static struct change change_to(const char *source, const struct rb_origin *origin) {
    struct change change = {source, 0, g_ptr_array_new_with_free_func(g_free)};
    g_autofree char *text = NULL;
    if (!g_file_get_contents(rb_joined(origin->other->root, "/", within(origin->own, source)),
                             &text, &change.old_size, NULL))
        return change;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line != NULL; line++)
        if (strlen(g_strstrip(*line)) >= LEAST_TELLING_LENGTH && **line != '#')
            g_ptr_array_add(change.old_lines, g_strdup(*line));
    g_ptr_array_sort(change.old_lines, longest_first);
    return change;
}

/* Whether a file was made from the old source, as an amalgamation is, or Cython's output. It then
 * has nine in ten of its lines. Unlike a twin for another architecture, it also names the source or
 * is far longer. */
static bool is_made_from(const char *path, const GString *text, const struct change *change) {
    const GPtrArray *lines = change->old_lines;
    if (lines->len < LEAST_TELLING_LINES || strstr(text->str, lines->pdata[0]) == NULL)
        return false;
    guint found = 0;
    for (guint i = 0; i < lines->len; i++)
        found += strstr(text->str, lines->pdata[i]) != NULL;
    const char *name = rb_name_of(change->source);
    return 10 * found >= 9 * lines->len &&
           (text->len >= 2 * change->old_size ||
            (rb_name_of(path) != name && strstr(text->str, name) != NULL));
}

static bool is_downloaded_version(const char *path, const char *source, const rb_tree *tree) {
    return rb_name_of(path) == rb_name_of(source) &&
           !g_ptr_array_find(tree->originals, path, NULL) &&
           rb_code_digest(path, NULL) != rb_code_digest(source, NULL) &&
           rb_are_versions(path, source);
}

/* The first changed source that the file is an old product of; or NULL. */
static const char *replaced_by(const char *path, const GArray *changes, rb_tree *tree) {
    g_autoptr(GPtrArray) compiled_from = rb_is_compiled(path) ? rb_sources_of(path, tree) : NULL;
    const bool is_left_as_committed =
        compiled_from != NULL && rb_modified_us(path) < tree->copied_us;
    g_autofree char *content = NULL;
    if (compiled_from == NULL)
        (void)g_file_get_contents(path, &content, NULL, NULL);
    g_autoptr(GString) text = g_string_new(content);
    for (guint i = 0; i < changes->len; i++) {
        const struct change *change = &g_array_index(changes, struct change, i);
        /* A source that was read has gone into whatever the build made. */
        if (rb_tree_has_used(tree, change->source) && !is_left_as_committed)
            continue;
        if (compiled_from != NULL ? g_ptr_array_find(compiled_from, change->source, NULL)
                                  : is_downloaded_version(path, change->source, tree) ||
                                        is_made_from(path, text, change))
            return change->source;
    }
    return NULL;
}

/* A submodule that is not initialised, though the sides differ in its commit and the build looks
 * for it; or NULL. Such a build takes an installed copy in its place, or does without. */
static const char *missing_submodule(const struct rb_origin *origin) {
    const char *const *list = RB_WORDS("ls-files", "-z", "--stage");
    g_auto(GStrv) own = rb_git_list(origin->own->root, list, NULL);
    g_auto(GStrv) other = rb_git_list(origin->other->root, list, NULL);
    for (char **entry = own; own != NULL && other != NULL && *entry != NULL; entry++) {
        const char *path = strchr(*entry, '\t') + 1;
        if (g_str_has_prefix(*entry, RB_GITLINK) &&
            !g_strv_contains((const char *const *)other, *entry) &&
            !rb_holds(origin->own->root, rb_joined(path, "/", ".git")) &&
            !g_regex_match_simple("(?i)test|bench|catch|doc", path, G_REGEX_RAW, 0) &&
            rb_build_names(origin->own, rb_name_of(path)))
            return rb_intern(path);
    }
    return NULL;
}

bool rb_require_changes_built(const struct rb_plugin *plugin, GError **error) {
    const struct rb_origin *origin = &plugin->origin;
    const char *submodule =
        rb_holds(origin->own->root, ".gitmodules") ? missing_submodule(origin) : NULL;
    if (submodule != NULL)
        return rb_no_verdict(error,
                             "%s is built without the submodule %s, in which the sides differ; "
                             "run 'git submodule update --init'",
                             rb_printable(plugin->label), rb_printable(submodule));
    g_autoptr(GPtrArray) sources = changed_sources(origin);
    g_autoptr(GPtrArray) used = sources->len > 0 ? used_and_unchanged(origin) : g_ptr_array_new();
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(struct change));
    g_array_set_clear_func(changes, clear_change);
    for (guint i = 0; i < sources->len; i++) {
        const struct change change = change_to(sources->pdata[i], origin);
        g_array_append_val(changes, change);
    }
    for (guint i = 0; i < used->len; i++) {
        const char *source = replaced_by(used->pdata[i], changes, origin->own);
        if (source != NULL)
            return rb_no_verdict(error,
                                 "%s uses %s in place of its own %s, in which the sides differ; "
                                 "have --build make it from that file",
                                 rb_printable(plugin->label),
                                 rb_printable(within(origin->own, used->pdata[i])),
                                 rb_printable(within(origin->own, source)));
    }
    return true;
}

/* What precedes a module's name: a statement, whose list may span lines, or a call of importlib. */
#define IMPORT_OF "((^|try:)\\s*(from|import)\\b.*(\\([^)]*)?|import_module\\(.*)"

/* A module, compiled or not, is imported by its stem, and a library is opened by its name. */
static bool names_file(const char *module, const char *path) {
    g_autofree char *text = NULL;
    g_autofree char *stem = g_regex_escape_string(rb_stem_of(path), -1);
    const char *pattern = rb_is_library(path) && g_str_has_prefix(stem, "lib")
                              ? rb_intern_printf("[\"'/]%s\\b", stem)
                              : rb_intern_printf(IMPORT_OF "\\b%s\\b", stem);
    return g_file_get_contents(module, &text, NULL, NULL) &&
           (strstr(text, rb_name_of(path)) != NULL ||
            g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_MULTILINE, 0));
}

/* Whether the tree has that library of the checkout, if only of another version. */
static bool has_library(const rb_tree *tree, const char *relative) {
    const char *start = rb_intern_printf(
        "%s/%s.", rb_folder_of(rb_joined(tree->root, "/", relative)), rb_stem_of(relative));
    for (guint i = 0; i < tree->files->len; i++)
        if (g_str_has_prefix(tree->files->pdata[i], start) && rb_is_library(tree->files->pdata[i]))
            return true;
    return false;
}

/* Whether the module names that file of the checkout and the tree lacks it, where the file is a
 * library or a module that git ignores. A module with the package's version changes no kernel. */
static bool misses(const char *module, const char *relative, const struct rb_origin *origin) {
    if (rb_is_library(relative))
        return names_file(module, relative) && !has_library(origin->own, relative);
    return rb_is_module(relative) && !rb_holds(origin->own->root, relative) &&
           strstr(rb_name_of(relative), "version") == NULL && names_file(module, relative) &&
           rb_git(origin->checkout, RB_WORDS("check-ignore", "--", relative), NULL) != NULL;
}

/* A library or generated module of the checkout, beside the module or within its package, that the
 * module names and the tree lacks; or NULL. One in a further folder may be another build's, if the
 * tree has its name. */
static const char *missing_import(const char *module, const struct rb_origin *origin,
                                  const rb_tree *checkout) {
    const char *folder = rb_folder_of(rb_joined(checkout->root, "/", within(origin->own, module)));
    const bool is_package = rb_holds(folder, "__init__.py");
    for (guint i = 0; i < checkout->files->len; i++) {
        const char *path = checkout->files->pdata[i];
        if (rb_path_under(folder, path) != NULL &&
            (rb_folder_of(path) == folder ||
             (is_package && rb_tree_files_named(origin->own, path)->len == 0)) &&
            misses(module, within(checkout, path), origin))
            return within(checkout, path);
    }
    return NULL;
}

bool rb_require_imports_built(const struct rb_plugin *plugin, const GArray *files, GError **error) {
    const struct rb_origin *origin = &plugin->origin;
    g_autoptr(rb_tree) checkout = NULL;
    for (guint i = 0; i < files->len; i++) {
        const char *module = rb_real_path(g_array_index(files, struct rb_loaded_file, i).path);
        if (!rb_is_module(module) || within(origin->own, module) == NULL)
            continue;
        if (checkout == NULL)
            checkout = rb_tree_of_checkout(origin->checkout);
        const char *missing = missing_import(module, origin, checkout);
        if (missing != NULL)
            return rb_no_verdict(error,
                                 "%s lacks %s, which your checkout has and %s names; have --build "
                                 "make it there",
                                 rb_printable(plugin->label), rb_printable(missing),
                                 rb_printable(within(origin->own, module)));
    }
    return true;
}

const char *rb_caveat_on_unbuilt(const struct rb_plugin *plugin) {
    rb_tree_update_reads(plugin->origin.own);
    g_autoptr(GPtrArray) sources = changed_sources(&plugin->origin);
    for (guint i = sources->len; i-- > 0;)
        if (rb_tree_has_used(plugin->origin.own, sources->pdata[i]))
            g_ptr_array_remove_index(sources, i);
    if (sources->len == 0)
        return NULL;
    return rb_intern_printf(
        "a build that leaves out the changed %s%s", within(plugin->origin.own, sources->pdata[0]),
        sources->len > 1 ? rb_intern_printf(" and %u more", sources->len - 1) : "");
}
