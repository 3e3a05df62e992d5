/* What check and gate run beside a plugin as this machine runs it: its other code paths, and the
 * plugin on emulated CPUs. */
#include "cli/variants_setup.h"

#include <string.h>

#include "base/error.h"
#include "base/text.h"
#include "cli/job_setup.h"
#include "host/code_paths.h"
#include "host/emulation.h"
#include "host/loading.h"
#include "store/scope.h"

bool rb_asks_for_emulation(const rb_settings *settings) {
    return settings->emulate != NULL || settings->runners != NULL ||
           settings->cross_plugins != NULL;
}

bool rb_may_emulate(const rb_settings *settings, GError **error) {
    return !rb_asks_for_emulation(settings) || (settings->verb & (RB_VERB_CHECK | RB_VERB_GATE)) ||
           rb_bad_input(error, "an emulated kernel is never timed, because its time would be the "
                               "emulator's; --emulate and --runner are for check and gate");
}

static GArray *emulated(const rb_settings *settings, GArray *plugins, GError **error) {
    if (!rb_plugins_take_runners(plugins, settings->runners, error))
        return NULL;
    return rb_plugins_on_cpus(plugins, settings->emulate, error);
}

bool rb_emulate_job_plugins(rb_settings *settings, GError **error) {
    if (!rb_asks_for_emulation(settings) || !(settings->verb & (RB_VERB_CHECK | RB_VERB_IMPLS)))
        return true;
    g_autoptr(GArray) named = g_steal_pointer(&settings->job.plugins);
    settings->job.plugins = emulated(settings, named, error);
    return settings->job.plugins != NULL;
}

static size_t count_claimed(const struct rb_plugin *plugin, const GArray *cases) {
    size_t count = 0;
    for (size_t i = 0; i < cases->len; i++)
        count += (rb_features_needed(&g_array_index(cases, struct rb_case, i).problem) &
                  ~plugin->features) == 0;
    return count;
}

bool rb_load_emulated_corners(rb_settings *settings, GError **error) {
    rb_job *job = &settings->job;
    job->cases = rb_load_corners(settings, error);
    /* As of a battery, a plugin has to take enough of them, unless it claims fewer than that. */
    job->battery = true;
    for (size_t i = 0; job->cases != NULL && i < job->plugins->len; i++)
        job->battery &= count_claimed(rb_plugin_at(job->plugins, i), job->cases) >= RB_LEAST_CASES;
    return job->cases != NULL;
}

/* It keeps the candidate's settings. With --base it comes from the candidate's build. */
static bool add_cross_plugin(rb_settings *settings, GArray *builds, const char *word,
                             GError **error) {
    const struct rb_plugin *candidate = rb_plugin_at(settings->job.plugins, 1);
    struct rb_plugin *cross = rb_plugins_add_copy(builds, candidate);
    const char *file = rb_split_code_path(word, &cross->code_path);
    cross->names_code_path = cross->code_path != NULL;
    cross->path = rb_intern_taking(g_canonicalize_filename(file, candidate->origin.folder));
    cross->source = rb_joined(strchr(file, '/') == NULL ? "./" : "", "", file);
    g_ptr_array_add(settings->inputs, (void *)cross->path);
    if (!g_file_test(cross->path, G_FILE_TEST_IS_REGULAR))
        return rb_bad_input(error, "--cross-plugin %s: no such plugin file%s", file,
                            candidate->origin.folder != NULL ? " after --build" : "");
    g_autofree char *name = g_path_get_basename(file);
    *strchrnul(name, '.') = '\0';
    cross->label = rb_printable(rb_joined(name, "@", cross->code_path));
    return true;
}

/* Whatever is not emulated is the candidate itself, which the gate checks anyway. */
static GArray *emulated_candidates(rb_settings *settings, GError **error) {
    const struct rb_plugin *candidate = rb_plugin_at(settings->job.plugins, 1);
    g_autoptr(GArray) builds = rb_plugins_new();
    rb_plugins_add_copy(builds, candidate);
    for (char **word = settings->cross_plugins; word != NULL && *word != NULL; word++)
        if (!add_cross_plugin(settings, builds, *word, error))
            return NULL;
    g_autoptr(GArray) all = emulated(settings, builds, error);
    if (all == NULL)
        return NULL;
    if (rb_plugin_at(all, 0)->runner == NULL)
        g_array_remove_index(all, 0);
    for (size_t i = 0; i < all->len; i++) {
        struct rb_plugin *plugin = rb_plugin_at(all, i);
        if (plugin->runner == NULL) {
            (void)rb_bad_input(error,
                               "--cross-plugin %s needs --emulate with a CPU of its "
                               "architecture, or --runner %s:COMMAND",
                               plugin->source, plugin->label);
            return NULL;
        }
        if (plugin->cpu == NULL)
            plugin->label = rb_joined(plugin->label, "-on-", "runner");
    }
    return rb_plugins_load(all, settings->job.checks.timeout, settings->load_timeout, error)
               ? g_steal_pointer(&all)
               : NULL;
}

static bool has_label(const GArray *plugins, const char *label) {
    for (size_t i = 0; i < plugins->len; i++)
        if (rb_plugin_at(plugins, i)->label == label)
            return true;
    return false;
}

/* A path that the user named stands alone, and is not checked twice. */
static bool add_other_paths(rb_job *job, struct rb_plugin plugin, GError **error) {
    if (plugin.names_code_path || plugin.path == NULL)
        return true;
    g_auto(GStrv) names = rb_code_path_names(&plugin);
    for (size_t i = 1; i < g_strv_length(names); i++) {
        const char *label = rb_joined(plugin.label, "@", names[i]);
        if (has_label(job->plugins, label))
            continue;
        struct rb_plugin *other = rb_plugins_add_copy(job->variants, &plugin);
        other->label = label;
        other->code_path = rb_intern(names[i]);
        other->names_code_path = other->is_other_path = true;
        other->code = rb_code_ref(plugin.code);
        if (!rb_enter_code_path(other, job->checks.timeout, error))
            return false;
    }
    return true;
}

static bool load_variants(rb_settings *settings, GError **error) {
    rb_job *job = &settings->job;
    const bool is_gate = job->task == RB_TASK_COMPARE;
    job->variants =
        is_gate && rb_asks_for_emulation(settings) && rb_plugin_at(job->plugins, 1)->path != NULL
            ? emulated_candidates(settings, error)
            : rb_plugins_new();
    if (job->variants == NULL)
        return false;
    if (settings->usual_path_only)
        return true;
    for (size_t i = 0, emulated_count = job->variants->len; i < emulated_count; i++)
        if (!add_other_paths(job, *rb_plugin_at(job->variants, i), error))
            return false;
    /* On this machine, a gate's other paths are part of its corners. */
    if (is_gate)
        return job->corners == NULL || add_other_paths(job, *rb_plugin_at(job->plugins, 1), error);
    for (size_t i = 0; i < job->plugins->len; i++)
        if (!add_other_paths(job, *rb_plugin_at(job->plugins, i), error))
            return false;
    return true;
}

bool rb_load_job_variants(rb_settings *settings, bool on_own_cases, GError **error) {
    rb_job *job = &settings->job;
    if (!load_variants(settings, error))
        return false;
    if (job->variants->len == 0) {
        g_clear_pointer(&job->variants, g_array_unref);
        return true;
    }
    job->variant_corners = on_own_cases ? NULL : rb_load_corners(settings, error);
    return on_own_cases || job->variant_corners != NULL;
}
