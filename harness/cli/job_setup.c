/* Loads a job's plugins and cases from the settings, and writes its reports at the end. */
#include "cli/job_setup.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "check/random.h"
#include "cli/caveats.h"
#include "cli/cmd_report.h"
#include "cli/command_line.h"
#include "cli/files.h"
#include "cli/variants_setup.h"
#include "host/cpus.h"
#include "host/loading.h"
#include "host/plugin.h"
#include "input/cases.h"
#include "job/fitting.h"
#include "pictures/plot.h"
#include "store/identity.h"

static bool choose_checks(rb_settings *settings, GError **error) {
    struct rb_check_settings *checks = &settings->job.checks;
    checks->named = settings->named_checks != 0;
    if (checks->named)
        checks->checks = settings->named_checks;
    checks->checks &= ~settings->skipped_checks;
    if (settings->job.task != RB_TASK_CHECK) {
        if (settings->skipped_checks & RB_VALUES_ONLY)
            fputs("warning: values is checked all the same: a wrong result is never timed\n",
                  stderr);
        checks->checks |= RB_VALUES_ONLY;
    }
    return checks->checks != 0 || rb_bad_input(error, "--skip-checks leaves no check to run");
}

static bool is_named_like_input(const char *path) {
    return path != NULL && g_regex_match_simple("\\.(jsonl|cases|csv|tsv|safetensors|so|py)$", path,
                                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool choose_output(rb_settings *settings, GError **error) {
    if (settings->resume && (settings->job.out == NULL || settings->overwrite))
        return rb_bad_input(error, "--resume needs --out FILE, and no --overwrite");
    if (settings->resume)
        settings->job.out_mode = RB_OPEN_APPEND;
    else if (settings->overwrite)
        settings->job.out_mode = RB_OPEN_OVERWRITE;

    const char *const reports[] = {settings->markdown, settings->junit};
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++)
        if (is_named_like_input(reports[i]))
            return rb_bad_input(
                error, "%s: a report must not take the place of results, cases or a plugin",
                reports[i]);
    return true;
}

static bool read_known(rb_settings *settings, GError **error) {
    if (settings->known == NULL)
        return true;
    for (char **path = settings->known; *path != NULL; path++)
        g_ptr_array_add(settings->inputs, (void *)rb_intern(*path));
    settings->job.known = rb_known_read(settings->known, error);
    return settings->job.known != NULL;
}

bool rb_configure_job(rb_settings *settings, enum rb_task task, GError **error) {
    rb_job *job = &settings->job;
    job->task = task;
    job->caveats = rb_caveats_of(settings);
    job->defining_values = rb_defining_values(settings);
    job->checks.repeated_flags = rb_repeated_flags(settings, RB_FLAG_REPRODUCES_CHECK);
    job->checks.repeated_run_flags = rb_repeated_flags(settings, RB_FLAG_REPRODUCES_RUN);
    return rb_may_emulate(settings, error) && choose_checks(settings, error) &&
           choose_output(settings, error) && read_known(settings, error) &&
           (settings->cpus == NULL || rb_use_cpus(settings->cpus, error));
}

bool rb_give_plugins_settings(const rb_settings *settings, GError **error) {
    return rb_plugins_take_settings(settings->job.plugins, settings->env, settings->math,
                                    settings->declare, settings->own_tolerances, error);
}

bool rb_load_job_plugins(rb_settings *settings, GError **error) {
    const rb_job *job = &settings->job;
    for (size_t i = 0; i < job->plugins->len; i++)
        g_ptr_array_add(settings->inputs, (void *)rb_plugin_at(job->plugins, i)->path);
    if (!rb_give_plugins_settings(settings, error) || !rb_emulate_job_plugins(settings, error))
        return false;
    if (rb_plugins_load(job->plugins, job->checks.timeout, settings->load_timeout, error))
        return true;
    /* Outputs are normally emptied only once the cases are valid; a failure here empties them too.
     * Bisect and history have already begun to write theirs. */
    if (!(settings->verb & (RB_VERB_BISECT | RB_VERB_HISTORY)))
        (void)rb_withdraw_outputs(settings, NULL);
    return false;
}

static uint64_t claimed_features(const GArray *plugins) {
    if (plugins == NULL)
        return rb_case_features();
    uint64_t claimed = 0;
    for (size_t i = 0; i < plugins->len; i++)
        claimed |= rb_plugin_at(plugins, i)->features;
    return claimed;
}

/* Words that are no case by themselves, such as dtype=bf16, say which random cases to draw. */
static bool read_partial_case(char *const *words, rb_sweep *sweep) {
    g_autofree char *line = g_strjoinv(" ", (char **)words);
    if (g_utf8_validate(line, -1, NULL) && rb_sweep_read(sweep, line, NULL) &&
        !rb_sweep_is_complete(sweep, NULL))
        return true;
    rb_sweep_clear(sweep);
    *sweep = (rb_sweep){0};
    return false;
}

bool rb_load_job_cases(rb_settings *settings, char *const *case_words, GError **error) {
    rb_job *job = &settings->job;
    for (char *const *word = case_words; *word != NULL; word++)
        if (rb_is_plugin_file(*word) && strchr(*word, '=') == NULL)
            return rb_bad_input(error, "%s is no case; name a plugin with --impl", *word);
    g_auto(rb_sweep) given = {0};
    if (settings->random_cases > 0 && settings->benchdnn == NULL &&
        read_partial_case(case_words, &given))
        job->cases = g_array_new(FALSE, FALSE, sizeof(struct rb_case));
    else
        job->cases =
            rb_cases_load_listing((const char *const *)case_words,
                                  (const char *const *)settings->benchdnn, settings->inputs, error);
    return job->cases != NULL &&
           rb_add_random_cases(job->cases, settings->random_cases, job->checks.seed,
                               claimed_features(job->plugins), &given, error);
}

/* The installed suite, even if a file here has its name. */
static GArray *load_suite(rb_settings *settings, const char *name, GError **error) {
    g_autofree char *path = rb_suite_path(name);
    if (path == NULL) {
        (void)rb_system_failure(error, "the suite %s is not installed", name);
        return NULL;
    }
    return rb_cases_load_listing((const char *[]){path, NULL}, NULL, settings->inputs, error);
}

GArray *rb_load_corners(rb_settings *settings, GError **error) {
    return load_suite(settings, "corners", error);
}

static void *key_of_case(const GArray *cases, size_t index) {
    const struct rb_case *c = &g_array_index(cases, struct rb_case, index);
    return (void *)rb_identity_key(rb_case_identity(c, 0, NULL, 0));
}

/* Loads the corners that are not among the job's own cases. */
static GArray *load_further_corners(rb_settings *settings, GError **error) {
    g_autoptr(GHashTable) own = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < settings->job.cases->len; i++)
        g_hash_table_add(own, key_of_case(settings->job.cases, i));
    GArray *corners = load_suite(settings, "corners", error);
    for (size_t i = rb_length(corners); i-- > 0;)
        if (g_hash_table_contains(own, key_of_case(corners, i)))
            g_array_remove_index(corners, (guint)i);
    return corners;
}

/* The battery varies the steps, so case words need not give any. */
static bool load_fitted_battery(rb_settings *settings, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (char **word = settings->arguments; *word != NULL; word++)
        g_strv_builder_add(builder, *word);
    g_auto(rb_sweep) given = {0};
    if (settings->benchdnn == NULL && read_partial_case(settings->arguments, &given) &&
        given.values[RB_KEY_SEQ] == NULL)
        g_strv_builder_add(builder, "seq=5");
    g_auto(GStrv) words = g_strv_builder_end(builder);
    if (!rb_load_job_cases(settings, words, error))
        return false;
    rb_fit_battery(settings->job.cases);
    return true;
}

bool rb_load_job_battery(rb_settings *settings, GError **error) {
    if (settings->random_cases > 0)
        return rb_bad_input(error, "--battery cannot be combined with --random");
    if (settings->arguments[0] != NULL || settings->benchdnn != NULL)
        return load_fitted_battery(settings, error);
    settings->job.cases = load_suite(settings, "battery", error);
    if (settings->job.cases == NULL)
        return false;
    g_autoptr(GArray) corners = load_further_corners(settings, error);
    if (corners != NULL)
        g_array_prepend_vals(settings->job.cases, corners->data, corners->len);
    if (settings->job.fail_fast)
        rb_cases_interleave_groups(settings->job.cases);
    return corners != NULL;
}

bool rb_load_job_corners(rb_settings *settings, GError **error) {
    const bool names_checks =
        settings->named_checks != 0 && settings->named_checks != rb_default_check_settings().checks;
    if (!(settings->verb & (RB_VERB_GATE | RB_VERB_BISECT)) || settings->no_corners || names_checks)
        return true;
    settings->job.corners = load_further_corners(settings, error);
    return settings->job.corners != NULL;
}

/* The folder for profiles: beside the result file, or where `run` would put one. */
static const char *profile_folder(const rb_job *job) {
    if (job->out != NULL && g_file_test(job->out, G_FILE_TEST_IS_REGULAR)) {
        const size_t extension = g_str_has_suffix(job->out, ".jsonl") ? strlen(".jsonl") : 0;
        return rb_intern_printf("%.*s-profile", (int)(strlen(job->out) - extension), job->out);
    }
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    return rb_intern_taking(g_date_time_format(now, "results/%Y%m%d-%H%M%S-profile"));
}

/* A failure to write these files does not change the verdict. */
static void write_profiles(const rb_job *job, const rb_overview *overview) {
    const char *folder = profile_folder(job);
    g_autoptr(GError) error = NULL;
    (void)fflush(stdout);
    if (!rb_plot_profiles(overview, folder, &error))
        fprintf(stderr, "warning: %s\n", error->message);
    if (g_file_test(folder, G_FILE_TEST_IS_DIR))
        fprintf(stderr, "profiles are in %s\n", folder);
}

bool rb_write_job_reports(const rb_settings *settings, const rb_results *results, GError **error) {
    g_autoptr(rb_overview) overview =
        rb_overview_new(results, (struct rb_overview_options){.baseline = settings->baseline});
    if (!rb_write_report(settings, overview, settings->format, NULL, error))
        return false;
    if (settings->job.profiles)
        write_profiles(&settings->job, overview);
    return (settings->markdown == NULL ||
            rb_write_report(settings, overview, RB_FORMAT_MARKDOWN, settings->markdown, error)) &&
           (settings->junit == NULL ||
            rb_write_report(settings, overview, RB_FORMAT_JUNIT, settings->junit, error));
}
