/* A plugin's code paths, one for each instruction set: naming one, and choosing from its list. */
#include "host/code_paths.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "wire/protocol.h"

#define NAME "[A-Za-z0-9][A-Za-z0-9_.+-]{0,30}"
G_STATIC_ASSERT(RB_PATH_NAME_BYTES == 32);

/* A folder or a file may have an @ in its name too. */
const char *rb_split_code_path(const char *word, const char **code_path) {
    const char *at = strrchr(word, '@');
    const bool has_path = at != NULL && at > word && !rb_is_plugin_file(word) &&
                          strchr(at, '/') == NULL && !g_file_test(word, G_FILE_TEST_IS_REGULAR);
    *code_path = has_path ? rb_intern(at + 1) : NULL;
    return has_path ? rb_intern_printf("%.*s", (int)(at - word), word) : rb_intern(word);
}

static GStrv entries_of(const struct rb_plugin *plugin) {
    return g_strsplit(plugin->listed_paths != NULL ? plugin->listed_paths : "", "\n", -1);
}

GStrv rb_code_path_names(const struct rb_plugin *plugin) {
    GStrv names = entries_of(plugin);
    for (char **name = names; *name != NULL; name++)
        *strchrnul(*name, ' ') = '\0';
    return names;
}

static bool has_valid_list(const struct rb_plugin *plugin, GError **error) {
    g_auto(GStrv) entries = entries_of(plugin), names = rb_code_path_names(plugin);
    for (size_t i = 0; entries[i] != NULL; i++) {
        if (!g_regex_match_simple("^" NAME "( [A-Za-z_]\\w*=[!-~]*)*$", entries[i], G_REGEX_RAW,
                                  0) ||
            rb_is_plugin_file(names[i]))
            return rb_bad_input(error,
                                "cannot use %s as a plugin: its path '%s' is not a name of up to "
                                "31 letters, digits and _.+-, followed by any VAR=VALUE words",
                                plugin->source, rb_printable(entries[i]));
        if (g_strv_contains((const char *const *)names + i + 1, names[i]))
            return rb_bad_input(error, "cannot use %s as a plugin: it lists the path %s twice",
                                plugin->source, names[i]);
    }
    return true;
}

/* A missing path is bad input, except in a revision that rnnbench built: that may be older than the
 * path, and then claims no case. */
static bool do_without_path(struct rb_plugin *plugin, GStrv names, GError **error) {
    g_autofree char *list = g_strjoinv(", ", names);
    const char *text = rb_intern_printf(
        "%s has no path '%s' on this CPU; it lists %s", rb_printable(plugin->label),
        rb_printable(plugin->code_path), *list != '\0' ? list : "none");
    if (plugin->origin.tree == NULL || plugin->runner != NULL)
        return rb_bad_input(error, "%s", text);
    fprintf(stderr, "warning: %s\n", text);
    plugin->features = 0;
    return true;
}

bool rb_choose_code_path(struct rb_plugin *plugin, GError **error) {
    if (!has_valid_list(plugin, error))
        return false;
    g_auto(GStrv) entries = entries_of(plugin), names = rb_code_path_names(plugin);
    if (!plugin->names_code_path)
        plugin->code_path = rb_intern(names[0]);
    plugin->path_variables = NULL;
    for (size_t i = 0; names[i] != NULL; i++) {
        if (plugin->code_path != rb_intern(names[i]))
            continue;
        const char *space = strchr(entries[i], ' ');
        plugin->path_variables = space != NULL ? rb_intern(space + 1) : NULL;
        return true;
    }
    return !plugin->names_code_path || do_without_path(plugin, names, error);
}

GStrv rb_set_path_variables(const struct rb_plugin *plugin, GStrv environment) {
    g_auto(GStrv) settings =
        g_strsplit(plugin->path_variables != NULL ? plugin->path_variables : "", " ", -1);
    for (char **setting = settings; *setting != NULL; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
    }
    return environment;
}
