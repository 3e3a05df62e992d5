#include "pool/plugin.h"

#include <string.h>

#include "base/error.h"
#include "base/paths.h"
#include "model/case.h"

static void clear_plugin(void *plugin) {
    g_ptr_array_unref(((struct rb_plugin *)plugin)->env);
}

static bool add_plugin(GArray *plugins, const char *spec, const char *folder, char **installed,
                       GError **error) {
    const size_t label_length = strcspn(spec, "=");
    const bool labelled = spec[label_length] == '=' && !g_file_test(spec, G_FILE_TEST_EXISTS);
    const char *source = labelled ? spec + label_length + 1 : spec;
    const bool is_path = strchr(source, '/') != NULL || g_str_has_suffix(source, ".so");
    if (!is_path && !g_strv_contains((const char *const *)installed, source)) {
        g_autofree char *names = g_strjoinv(", ", installed);
        return rb_bad_input(error, "no implementation is called '%s'; give a PATH.so or one of: %s",
                            source, names);
    }
    g_autofree char *path = is_path ? g_canonicalize_filename(source, NULL)
                                    : g_strconcat(folder, "/", source, ".so", NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return rb_bad_input(error, "%s: no such plugin file", source);

    g_autofree char *label = labelled ? g_strndup(spec, label_length) : g_path_get_basename(path);
    if (!labelled && g_str_has_suffix(label, ".so"))
        label[strlen(label) - strlen(".so")] = '\0';
    if (*label == '\0')
        return rb_bad_input(error, "%s: the label is empty", spec);
    if (!g_utf8_validate(label, -1, NULL))
        return rb_bad_input(error, "%s: the label is not UTF-8; give another as LABEL=PATH.so",
                            spec);
    const struct rb_plugin plugin = {.label = rb_intern(label),
                                     .source = rb_intern(source),
                                     .path = rb_intern(path),
                                     .env = g_ptr_array_new()};
    g_array_append_val(plugins, plugin);
    return true;
}

GArray *rb_plugins_find(const char *const *specs, GError **error) {
    g_autofree char *folder = rb_tree_path(RB_PLUGIN_FOLDER);
    g_auto(GStrv) installed = rb_stems_in(folder, (const char *[]){".so", NULL}, NULL);
    g_autoptr(GArray) plugins = g_array_new(FALSE, FALSE, sizeof(struct rb_plugin));
    g_array_set_clear_func(plugins, clear_plugin);
    for (specs = specs != NULL ? specs : (const char *const *)installed; *specs != NULL; specs++)
        if (!add_plugin(plugins, *specs, folder, installed, error))
            return NULL;
    if (plugins->len == 0) {
        (void)rb_bad_input(error, "no implementation was given or found in %s", folder);
        return NULL;
    }
    return g_steal_pointer(&plugins);
}

struct rb_impl_record rb_plugin_record(const struct rb_plugin *plugin) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(plugin->path, FALSE, NULL);
    g_autoptr(GBytes) bytes = file != NULL ? g_mapped_file_get_bytes(file) : NULL;
    g_autofree char *hash =
        bytes != NULL ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
    g_autofree char *features = rb_features_text(plugin->features);
    g_autoptr(GString) env = g_string_new(NULL);
    for (size_t i = 0; i < plugin->env->len; i++)
        g_string_append_printf(env, "%s%s", i > 0 ? " " : "", (const char *)plugin->env->pdata[i]);
    return (struct rb_impl_record){
        .label = plugin->label,
        .path = plugin->path,
        .sha256 = rb_intern(hash),
        .version = plugin->version,
        .features = rb_intern(features),
        .env = env->len > 0 ? rb_intern(env->str) : NULL,
    };
}
