#include "pool/loading.h"

#include "base/error.h"
#include "pool/session.h"

void rb_take_declarations(struct rb_plugin *plugin, const struct rb_reply *hello) {
    plugin->features = hello->loaded.features | (plugin->math != NULL ? plugin->math->math : 0);
    plugin->conventions = hello->loaded.conventions;
    plugin->has_device = hello->loaded.has_device;
    plugin->version = rb_intern(hello->text);
    plugin->counts_memory = hello->loaded.counts_memory;
    plugin->reports_memory = hello->loaded.reports;
}

static bool load(struct rb_plugin *plugin, double timeout, GError **error) {
    g_autoptr(rb_arena) arena = rb_arena_new();
    g_auto(rb_session) session = rb_session_for(plugin, arena, RB_FOR_CHECKS, 1);
    session.timeout = timeout;
    if (rb_session_start(&session)) {
        rb_take_declarations(plugin, &session.hello);
        plugin->load_s = session.load_s;
        return true;
    }
    const char *message = session.failure.error.message;
    if (session.failure.cause == RB_CAUSE_NOT_A_PLUGIN)
        return rb_bad_input(error, "cannot use %s as a plugin: %s", plugin->source, message);
    if (session.failure.cause == RB_CAUSE_HARNESS)
        return rb_system_failure(error, "%s", message);
    plugin->crashes_on_load = true;
    plugin->features = rb_case_features();
    plugin->version = message;
    return true;
}

bool rb_plugins_load(GArray *plugins, double timeout, double load_timeout, GError **error) {
    for (size_t i = 0; i < plugins->len; i++)
        for (size_t k = 0; k < i; k++)
            if (rb_plugin_at(plugins, i)->label == rb_plugin_at(plugins, k)->label)
                return rb_bad_input(
                    error, "two implementations are labelled '%s'; write LABEL=%s for one",
                    rb_plugin_at(plugins, i)->label, rb_plugin_at(plugins, i)->source);

    for (size_t i = 0; i < plugins->len; i++) {
        rb_plugin_at(plugins, i)->load_timeout = load_timeout;
        if (!load(rb_plugin_at(plugins, i), timeout, error))
            return false;
    }
    return true;
}
