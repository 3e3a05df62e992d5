/* Redirects paths in variables and commands from the checkout to a revision's tree. Those that only
 * Python's interpreter knows are redirected within it, by rnnbench_host/imports.py. */
#include "host/search_paths.h"

#include <stdlib.h>
#include <string.h>

#include "base/paths.h"
#include "base/text.h"
#include "host/code.h"

/* These name where tools keep their own files, even if that is within the checkout. */
#define NOT_OF_A_REVISION "CACHE|^(HOME|TMPDIR|TMP|TEMP)$"
/* The ways in which a shell spells the home folder. */
#define HOME "~|\\$HOME|\\$\\{HOME\\}"

static bool matches(const char *pattern, const char *text) {
    return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static bool exists(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

bool rb_is_in_environment(const char *path, const char *checkout) {
    for (const char *folder = path; rb_path_under(checkout, folder) != NULL;
         folder = rb_intern_taking(g_path_get_dirname(folder)))
        if (exists(folder, "pyvenv.cfg") || exists(folder, "conda-meta") ||
            g_str_has_suffix(folder, "/site-packages") ||
            (exists(folder, RB_WORKER_FILE) && exists(folder, "include/rnnbench.h")))
            return true;
    return false;
}

bool rb_is_in_download(const char *path, const char *checkout, const char *tree) {
    const char *missing = NULL;
    for (const char *folder = path;
         rb_path_under(checkout, folder) != NULL && !exists(tree, rb_path_under(checkout, folder));
         folder = rb_intern_taking(g_path_get_dirname(folder)))
        missing = folder;
    return missing != NULL && g_file_test(missing, G_FILE_TEST_IS_DIR) &&
           matches("(?i)(^|/)" RB_VENDORED_FOLDER "(/(?!build)[^/]+)?$",
                   rb_path_under(checkout, missing));
}

/* The same place in the tree, or NULL if it is no revision's. The path may enter the checkout by a
 * link, and its end need not exist, as before a first build. */
static const char *counterpart(const struct rb_origin *origin, const char *path) {
    g_autofree char *plain = g_canonicalize_filename(path, NULL);
    for (const char *rest = plain; *rest != '\0';) {
        rest = strchrnul(rest + 1, '/');
        g_autofree char *start = g_strndup(plain, (size_t)(rest - plain));
        g_autofree char *real = realpath(start, NULL);
        if (real == NULL)
            break;
        if (!g_str_equal(real, origin->checkout) && rb_path_under(origin->checkout, real) == NULL)
            continue;
        const char *place = rb_intern_printf("%s%s", real, rest);
        if (rb_is_in_environment(place, origin->checkout) ||
            rb_is_in_download(place, origin->checkout, origin->tree))
            break;
        return rb_intern_printf("%s%s%s", origin->tree, place + strlen(origin->checkout),
                                g_str_has_suffix(path, "/") ? "/" : "");
    }
    return NULL;
}

struct move {
    const struct rb_origin *origin;
    bool only_to_existing;
};

static gboolean move_path(const GMatchInfo *match, GString *moved, void *context) {
    const struct move *move = context;
    g_autofree char *flag = g_match_info_fetch(match, 1);
    g_autofree char *path = g_match_info_fetch(match, 2);
    const char *own = counterpart(
        move->origin, *path == '/' ? path : rb_joined(g_get_home_dir(), "", strchr(path, '/')));
    g_string_append(moved, flag);
    g_string_append(moved,
                    own != NULL && (!move->only_to_existing || exists(own, NULL)) ? own : path);
    return FALSE;
}

/* A path starts a word or follows a flag such as -I. Only the checkout's name may hold a space. */
static const char *move_paths(const char *text, struct move move) {
    if (strchr(text, '/') == NULL)
        return rb_intern(text);
    g_autofree char *checkout = g_regex_escape_string(move.origin->checkout, -1);
    const char *pattern = rb_intern_printf("(?<![\\w.~})])((?:-[A-Za-z]+)?)((?:%s|(?:" HOME
                                           ")?/(?!/))[^\\s:;,'\"`()&|<>]*)",
                                           checkout);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    return rb_intern_taking(g_regex_replace_eval(regex, text, -1, 0, 0, move_path, &move, NULL));
}

const char *rb_moved_to_tree(const char *text, const struct rb_origin *origin) {
    return move_paths(text, (struct move){.origin = origin});
}

typedef const char *value_mover(const char *name, const char *value,
                                const struct rb_origin *origin);

static GStrv move_variables(GStrv environment, const struct rb_origin *origin, value_mover *move) {
    for (char **variable = environment; *variable != NULL; variable++) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        if (g_strv_length(parts) < 2 || matches(NOT_OF_A_REVISION, parts[0]))
            continue;
        g_free(*variable);
        *variable = g_strconcat(parts[0], "=", move(parts[0], parts[1], origin), NULL);
    }
    return environment;
}

/* Tools that were downloaded into the checkout are still found, after the tree's. */
static const char *for_build(const char *name, const char *value, const struct rb_origin *origin) {
    const char *moved = rb_moved_to_tree(value, origin);
    if (!g_str_equal(name, "PATH") || g_str_equal(moved, value))
        return moved;
    g_auto(GStrv) entries = g_strsplit(value, ":", -1);
    const char *path = NULL;
    for (char **entry = entries; *entry != NULL; entry++) {
        const char *own = g_path_is_absolute(*entry) ? counterpart(origin, *entry) : NULL;
        path = rb_joined(path, ":", rb_joined(own, ":", *entry));
    }
    return path;
}

GStrv rb_environment_for_build(GStrv environment, const struct rb_origin *origin) {
    return move_variables(environment, origin, for_build);
}

/* With `keeps_originals` the checkout's entries stay behind the tree's. What only they have is then
 * still found, and is named as the reason why there is no verdict. */
static const char *move_entries(const char *value, const char *separators, bool keeps_originals,
                                const struct rb_origin *origin) {
    g_auto(GStrv) entries = g_strsplit_set(value, separators, -1);
    const char *moved = "";
    for (char **entry = entries; *entry != NULL; entry++) {
        /* An empty folder is the working directory, and a library's bare name is searched for. */
        const bool is_path = keeps_originals || strchr(*entry, '/') != NULL;
        const char *original =
            is_path ? rb_intern_taking(g_canonicalize_filename(*entry, NULL)) : *entry;
        const char *own = is_path ? counterpart(origin, original) : NULL;
        if (own != NULL && !exists(own, NULL))
            own = NULL;
        if (**entry == '$') /* An entry such as $ORIGIN, which the loader expands. */
            moved = rb_joined(moved, ":", *entry);
        else
            moved = rb_joined(
                moved, ":", rb_joined(own, ":", own == NULL || keeps_originals ? original : NULL));
    }
    return moved;
}

/* A bare word, such as "debug", may be a folder's name by chance. */
static bool is_relative_path(const char *value) {
    return !g_path_is_absolute(value) &&
           (g_str_has_prefix(value, "../") ||
            g_file_test(value,
                        strchr(value, '/') != NULL ? G_FILE_TEST_EXISTS : G_FILE_TEST_IS_REGULAR));
}

static const char *for_worker(const char *name, const char *value, const struct rb_origin *origin) {
    if (g_str_equal(name, "LD_PRELOAD"))
        return move_entries(value, ": ", false, origin);
    if (matches("^(LD_LIBRARY_|PYTHON)?PATH$", name))
        return move_entries(value, ":;", true, origin);
    if (is_relative_path(value) &&
        (g_str_has_prefix(value, "../") || !exists(origin->folder, value)))
        value = rb_intern_taking(g_canonicalize_filename(value, NULL));
    return move_paths(value, (struct move){origin, .only_to_existing = true});
}

GStrv rb_search_own_tree(GStrv environment, const struct rb_origin *origin) {
    if (origin->tree == NULL)
        return environment;
    environment = move_variables(environment, origin, for_worker);
    environment = g_environ_setenv(environment, "PWD", origin->folder, TRUE);
    environment = g_environ_setenv(environment, "RNNBENCH_CHECKOUT", origin->checkout, TRUE);
    return g_environ_setenv(environment, "RNNBENCH_TREE", origin->tree, TRUE);
}
