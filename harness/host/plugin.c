/* Finds plugins by name or path, and gives each the settings that name its label. */
#include "host/plugin.h"

#include <string.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"
#include "base/words.h"
#include "host/code_paths.h"
#include "model/case.h"

static const char *const extensions[] = {".so", ".py", NULL};

static void clear_plugin(void *pointer) {
    struct rb_plugin *plugin = pointer;
    g_ptr_array_unref(plugin->env);
    g_clear_pointer(&plugin->code, rb_code_unref);
}

GArray *rb_plugins_new(void) {
    GArray *plugins = g_array_new(FALSE, FALSE, sizeof(struct rb_plugin));
    g_array_set_clear_func(plugins, clear_plugin);
    return plugins;
}

struct rb_plugin *rb_plugins_add_copy(GArray *plugins, const struct rb_plugin *plugin) {
    struct rb_plugin copy = *plugin;
    copy.env = g_ptr_array_ref(plugin->env);
    copy.code = NULL;
    copy.path_variables = NULL;
    copy.crashes_on_load = false;
    g_array_append_val(plugins, copy);
    return rb_plugin_at(plugins, plugins->len - 1);
}

bool rb_is_plugin_file(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot != NULL && g_strv_contains(extensions, dot);
}

const char *rb_installed_plugin(const char *name) {
    const char *const folders[] = {RB_PLUGIN_FOLDER, RB_FRAMEWORK_FOLDER};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        g_autofree char *folder = rb_tree_path(folders[i]);
        for (const char *const *extension = extensions; *extension != NULL; extension++) {
            const char *path = rb_intern_printf("%s/%s%s", folder, name, *extension);
            if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
                return path;
        }
    }
    return NULL;
}

static GStrv names_in(const char *relative) {
    g_autofree char *folder = rb_tree_path(relative);
    return rb_stems_in(folder, extensions, NULL);
}

GStrv rb_framework_names(void) {
    return names_in(RB_FRAMEWORK_FOLDER);
}

static bool refuse_name(const char *name, GError **error) {
    g_auto(GStrv) plugins = names_in(RB_PLUGIN_FOLDER), frameworks = rb_framework_names();
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    rb_add_words(all, (const char *const *)plugins);
    rb_add_words(all, (const char *const *)frameworks);
    g_auto(GStrv) names = g_strv_builder_end(all);
    g_autofree char *list = g_strjoinv(", ", names);
    return rb_bad_input(error,
                        "no implementation is called '%s'; give a PATH.so, a PATH.py or one of: %s",
                        name, list);
}

static bool add_plugin(GArray *plugins, const char *spec, GError **error) {
    const size_t label_length = strcspn(spec, "=");
    const bool labelled = spec[label_length] == '=' && !g_file_test(spec, G_FILE_TEST_EXISTS);
    const char *code_path = NULL;
    const char *source = rb_split_code_path(labelled ? spec + label_length + 1 : spec, &code_path);
    const bool is_path = strchr(source, '/') != NULL || rb_is_plugin_file(source);
    const char *path = is_path ? rb_intern_taking(g_canonicalize_filename(source, NULL))
                               : rb_installed_plugin(source);
    if (path == NULL)
        return refuse_name(source, error);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return rb_bad_input(error, "%s: no such plugin file", source);

    g_autofree char *label = labelled ? g_strndup(spec, label_length) : g_path_get_basename(path);
    if (!labelled && rb_is_plugin_file(label))
        *strrchr(label, '.') = '\0';
    if (*label == '\0')
        return rb_bad_input(error, "%s: the label is empty", spec);
    if (!g_utf8_validate(label, -1, NULL))
        return rb_bad_input(error, "%s: the label is not UTF-8; give another as LABEL=PATH.so",
                            spec);
    const struct rb_plugin plugin = {.label = rb_joined(label, "@", labelled ? NULL : code_path),
                                     .code_path = code_path,
                                     .names_code_path = code_path != NULL,
                                     .source = rb_intern(source),
                                     .path = path,
                                     .env = g_ptr_array_new()};
    g_array_append_val(plugins, plugin);
    return true;
}

GArray *rb_plugins_find(const char *const *specs, GError **error) {
    g_auto(GStrv) installed = names_in(RB_PLUGIN_FOLDER);
    g_autoptr(GArray) plugins = rb_plugins_new();
    for (specs = specs != NULL ? specs : (const char *const *)installed; *specs != NULL; specs++)
        if (!add_plugin(plugins, *specs, error))
            return NULL;
    if (plugins->len == 0) {
        g_autofree char *folder = rb_tree_path(RB_PLUGIN_FOLDER);
        (void)rb_bad_input(error, "no implementation was given or found in %s", folder);
        return NULL;
    }
    return g_steal_pointer(&plugins);
}

struct rb_tolerances rb_tolerances_for(const struct rb_plugin *plugin,
                                       const struct rb_tolerances *tolerances) {
    struct rb_tolerances own = *tolerances;
    if (plugin->tolerance != NULL)
        rb_tolerances_parse(plugin->tolerance, &own, NULL);
    own.math = plugin->features;
    own.declared = plugin->approximation;
    own.empty_rows_zero = (plugin->conventions & RB_CONVENTION_EMPTY_ROW_ZERO) != 0;
    return own;
}

static const char *conventions_text(const struct rb_plugin *plugin) {
    static const struct {
        uint64_t bit;
        const char *name;
    } conventions[] = {{RB_CONVENTION_EMPTY_ROW_ZERO, "empty_row_zero"},
                       {RB_CONVENTION_FLUSH_TO_ZERO, "flush_to_zero"},
                       {RB_CONVENTION_FIXED_BUFFERS, "fixed_buffers"}};
    const char *text = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(conventions); i++)
        if (plugin->conventions & conventions[i].bit)
            text = rb_joined(text, " ", conventions[i].name);
    const struct rb_precision *math = rb_precision_of(RB_F32, plugin->features);
    if (math != NULL)
        text = rb_joined(text, " ", rb_intern_printf("math=%s", math->name));
    if (rb_approximates(plugin->approximation))
        text = rb_joined(text, " ", rb_approximation_text(plugin->approximation, " "));
    if (plugin->tolerance != NULL)
        text = rb_joined(text, " ", rb_intern_printf("tolerance=%s", plugin->tolerance));
    return plugin->has_device ? rb_joined(text, " ", "untimed_transfers") : text;
}

struct rb_impl_record rb_plugin_record(const struct rb_plugin *plugin) {
    g_autoptr(GMappedFile) file =
        plugin->path != NULL ? g_mapped_file_new(plugin->path, FALSE, NULL) : NULL;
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
        .revision = plugin->revision,
        .version = plugin->version,
        .features = rb_intern(features),
        .conventions = conventions_text(plugin),
        .env = env->len > 0 ? rb_intern(env->str) : NULL,
        .code_path = plugin->code_path,
        .cpu = plugin->cpu,
        .runner = plugin->runner,
    };
}

static bool take_variable(struct rb_plugin *plugin, const char *value) {
    if (!g_regex_match_simple("^[A-Za-z_][A-Za-z0-9_]*=", value, G_REGEX_RAW, 0))
        return false;
    g_ptr_array_add(plugin->env, (char *)rb_intern(value));
    return true;
}

static bool take_math(struct rb_plugin *plugin, const char *value) {
    for (size_t i = 0; rb_math_at(i) != NULL; i++) {
        if (g_ascii_strcasecmp(value, rb_math_at(i)->name) == 0) {
            plugin->math = rb_math_at(i);
            return true;
        }
    }
    return false;
}

static bool take_declaration(struct rb_plugin *plugin, const char *value) {
    if (!rb_approximation_parse(value, &(struct rb_approximation){0}))
        return false;
    plugin->declare = rb_joined(plugin->declare, ",", rb_intern(value));
    return true;
}

static bool take_tolerance(struct rb_plugin *plugin, const char *value) {
    if (*value == '\0' || !rb_tolerances_parse(value, &(struct rb_tolerances){0}, NULL))
        return false;
    plugin->tolerance = rb_joined(plugin->tolerance, ",", rb_intern(value));
    return true;
}

/* A label may hold a colon itself, so each plugin's label is tried in turn. */
static bool give(GArray *plugins, const char *setting,
                 bool (*take)(struct rb_plugin *, const char *)) {
    for (size_t i = 0; i < plugins->len; i++) {
        struct rb_plugin *plugin = rb_plugin_at(plugins, i);
        const size_t length = strlen(plugin->label);
        if (g_str_has_prefix(setting, plugin->label) && setting[length] == ':' &&
            take(plugin, setting + length + 1))
            return true;
    }
    return false;
}

bool rb_plugins_take_settings(GArray *plugins, char *const *env, char *const *math,
                              char *const *declare, char *const *tolerances, GError **error) {
    const struct {
        const char *flag, *form;
        char *const *settings;
        bool (*take)(struct rb_plugin *, const char *);
    } kinds[] = {
        {"env", "LABEL:VAR=VALUE", env, take_variable},
        {"math", "LABEL:bf16, LABEL:f16 or LABEL:tf32", math, take_math},
        {"declare",
         "LABEL:WORD,... of activation_error=E, cell_limit=C, dynamic_int8 and fixed_point, for E "
         "and C above 0,",
         declare, take_declaration},
        {"tolerance", "LABEL:X or LABEL:y=X, for X above 0 and below 1,", tolerances,
         take_tolerance},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        for (char *const *setting = kinds[i].settings; setting != NULL && *setting != NULL;
             setting++)
            if (!give(plugins, *setting, kinds[i].take))
                return rb_bad_input(error,
                                    "--%s %s: expected %s with the label of an implementation in "
                                    "this run, such as '%s'",
                                    kinds[i].flag, *setting, kinds[i].form,
                                    rb_plugin_at(plugins, 0)->label);
    return true;
}
