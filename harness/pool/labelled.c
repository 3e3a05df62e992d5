#include "pool/labelled.h"

#include "base/error.h"
#include "base/text.h"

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

static bool take_tolerance(struct rb_plugin *plugin, const char *value) {
    if (*value == '\0' || !rb_tolerances_parse(value, &(struct rb_tolerances){0}, NULL))
        return false;
    plugin->tolerance = rb_joined(plugin->tolerance, ",", rb_intern(value));
    return true;
}

/* A label may hold a colon itself, so each is tried in turn. */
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
                              char *const *tolerances, GError **error) {
    const struct {
        const char *flag, *form;
        char *const *settings;
        bool (*take)(struct rb_plugin *, const char *);
    } kinds[] = {
        {"env", "LABEL:VAR=VALUE", env, take_variable},
        {"math", "LABEL:bf16, LABEL:f16 or LABEL:tf32", math, take_math},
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
