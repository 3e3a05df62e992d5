/* The first load of each plugin, which tells what it can do and what code it is. */
#include "host/loading.h"

#include "base/error.h"
#include "host/code_paths.h"
#include "host/emulation.h"
#include "host/fork_servers.h"
#include "host/session.h"

void rb_take_declarations(struct rb_plugin *plugin, const struct rb_reply *hello) {
    plugin->features = hello->loaded.features | (plugin->math != NULL ? plugin->math->math : 0);
    if (!(plugin->features & RB_FEATURE_NO_F32))
        plugin->features |= RB_FEATURE_F32;
    plugin->conventions = hello->loaded.conventions;
    plugin->approximation =
        (struct rb_approximation){hello->loaded.activation_error, hello->loaded.cell_limit,
                                  (plugin->conventions & RB_CONVENTION_DYNAMIC_INT8) != 0,
                                  (plugin->conventions & RB_CONVENTION_FIXED_POINT) != 0};
    if (plugin->declare != NULL)
        rb_approximation_parse(plugin->declare, &plugin->approximation);
    plugin->has_device = hello->loaded.has_device;
    plugin->version = rb_intern(hello->text);
    plugin->counts_memory = hello->loaded.counts_memory;
    plugin->reports_memory = hello->loaded.reports;
    plugin->checks_abi = hello->loaded.checks_abi;
}

static bool load(struct rb_plugin *plugin, double timeout, GError **error) {
    g_autoptr(rb_arena) arena = rb_arena_new();
    g_auto(rb_session) session = rb_session_for(plugin, arena, RB_FOR_CHECKS, 1);
    session.timeout = timeout;
    if (rb_session_start(&session)) {
        rb_take_declarations(plugin, &session.hello);
        plugin->load_s = session.load_s;
        plugin->listed_paths = session.process.paths;
        const char *conflict = rb_approximation_conflict(plugin->approximation, plugin->features);
        return conflict == NULL ||
               rb_bad_input(error, "in what %s declares, %s", plugin->label, conflict);
    }
    const char *message = session.failure.error.message;
    if (session.failure.cause == RB_CAUSE_NOT_A_PLUGIN)
        return rb_bad_input(error, "cannot use %s as a plugin: %s%s", plugin->source, message,
                            rb_library_advice(plugin->foreign, message));
    if (session.failure.cause == RB_CAUSE_HARNESS)
        return rb_system_failure(error, "%s", message);
    plugin->crashes_on_load = true;
    plugin->features = rb_case_features();
    plugin->version = message;
    return true;
}

/* Under a path's variables the plugin may have another version, or other features. */
bool rb_enter_code_path(struct rb_plugin *plugin, double timeout, GError **error) {
    return plugin->crashes_on_load ||
           (rb_choose_code_path(plugin, error) &&
            (plugin->path_variables == NULL || load(plugin, timeout, error)));
}

static bool start_alike(const struct rb_plugin *a, const struct rb_plugin *b) {
    g_auto(rb_command) of_a = rb_worker_command(a, 1, true, "");
    g_auto(rb_command) of_b = rb_worker_command(b, 1, true, "");
    return a->path == b->path && g_strv_equal((const char *const *)of_a.environment,
                                              (const char *const *)of_b.environment);
}

/* Plugins with the same command and environment share a fork server. It reports its code only once,
 * so they share that record too. */
static rb_code *code_for(const GArray *plugins, size_t index) {
    const struct rb_plugin *plugin = rb_plugin_at(plugins, index);
    for (size_t i = 0; i < index; i++)
        if (start_alike(plugin, rb_plugin_at(plugins, i)))
            return rb_code_ref(rb_plugin_at(plugins, i)->code);
    rb_code *code = rb_code_new(plugin->origin.tree, rb_log_of_workers(plugin));
    rb_code_add(code, plugin->path);
    return code;
}

bool rb_plugins_load(GArray *plugins, double timeout, double load_timeout, GError **error) {
    for (size_t i = 0; i < plugins->len; i++)
        for (size_t k = 0; k < i; k++)
            if (rb_plugin_at(plugins, i)->label == rb_plugin_at(plugins, k)->label)
                return rb_bad_input(
                    error, "two implementations are labelled '%s'; write LABEL=%s for one",
                    rb_plugin_at(plugins, i)->label, rb_plugin_at(plugins, i)->source);

    /* The fork servers hold the code of earlier plugins, whose paths may have been used again. */
    rb_end_fork_servers();
    for (size_t i = 0; i < plugins->len; i++)
        rb_plugin_at(plugins, i)->code = code_for(plugins, i);
    for (size_t i = 0; plugins->len == 2 && i < 2; i++)
        rb_plugin_at(plugins, i)->other_path = rb_plugin_at(plugins, 1 - i)->path;
    for (size_t i = 0; i < plugins->len; i++) {
        rb_plugin_at(plugins, i)->load_timeout = load_timeout;
        if (!rb_find_worker(rb_plugin_at(plugins, i), error) ||
            !load(rb_plugin_at(plugins, i), timeout, error) ||
            !rb_enter_code_path(rb_plugin_at(plugins, i), timeout, error))
            return false;
        rb_code_end_loading(rb_plugin_at(plugins, i)->code);
    }
    return true;
}
