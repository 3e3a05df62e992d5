#include "cli/job_flags.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "check/random.h"
#include "check/reproduce.h"
#include "check/trial.h"
#include "cli/flags.h"

enum { MOST_THREADS = 1024, MOST_RANDOM_CASES = 100000 };
#define LOAD_TIMEOUT 60

void rb_job_flags_clear(rb_job_flags *flags) {
    g_strfreev(flags->impls);
    g_strfreev(flags->env);
    g_strfreev(flags->benchdnn);
    char *const texts[] = {flags->threads, flags->seed,      flags->timeout, flags->checks,
                           flags->dump,    flags->tolerance, flags->random,  flags->shard,
                           flags->budget,  flags->out,       flags->format,  flags->markdown,
                           flags->junit,   flags->jobs};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}

GStrv rb_job_flags_parse(rb_job_flags *flags, char **words, const char *usage,
                         const GOptionEntry *own, GError **error) {
    const GOptionEntry shared[] = {
        RB_LIST_FLAG("impl", &flags->impls, "A,B", "Each [LABEL=]NAME or [LABEL=]PATH.so"),
        RB_LIST_FLAG("env", &flags->env, "LABEL:VAR=VALUE", "Set for that implementation only"),
        RB_TEXT_FLAG("threads", &flags->threads, "1,2", "Thread counts (default 1)"),
        RB_LIST_FLAG("benchdnn", &flags->benchdnn, "FILE", "Add a benchdnn batch file's cases"),
        RB_TEXT_FLAG("random", &flags->random, "N", "Add N random cases"),
        RB_TEXT_FLAG("seed", &flags->seed, "N", "Seeds data and random cases (default 1)"),
        RB_TEXT_FLAG("shard", &flags->shard, "K/N", "Take the Kth of N equal shares"),
        RB_TEXT_FLAG("checks", &flags->checks, "A,B", "Run these checks, or all, on any size"),
        RB_TEXT_FLAG("tolerance", &flags->tolerance, "[TENSOR=]X,...",
                     "Largest error over RMS (default 5e-5)"),
        RB_SWITCH("exhaustive", &flags->exhaustive, "Make every batch row distinct"),
        RB_TEXT_FLAG("dump", &flags->dump, "DIR", "Write each failure there as a tensor file"),
        RB_TEXT_FLAG("timeout", &flags->timeout, "SECONDS", "For one call (default: by its size)"),
        RB_SWITCH("force", &flags->force, "Run implementations that look too slow"),
        RB_TEXT_FLAG("budget", &flags->budget, "SECONDS", "Timing for each case"),
        RB_TEXT_FLAG("out", &flags->out, "FILE", "Write the results there"),
        RB_SWITCH("resume", &flags->resume, "Finish what --out has begun"),
        RB_SWITCH("overwrite", &flags->overwrite, "Replace an existing --out"),
        RB_TEXT_FLAG("format", &flags->format, "NAME", "For stdout, as in report (default table)"),
        RB_TEXT_FLAG("markdown", &flags->markdown, "FILE", "Also write a Markdown report"),
        RB_TEXT_FLAG("junit", &flags->junit, "FILE", "Also write a JUnit report"),
        {0},
    };
    g_autofree char *checks = rb_checks_help();
    g_autofree char *help = g_strconcat(usage, "\n\n", checks, NULL);
    return rb_parse_flags(words, help, (const GOptionEntry *[]){shared, own, NULL}, error);
}

static bool parse_number(const char *flag, const char *text, uint64_t least, uint64_t most,
                         uint64_t *number, GError **error) {
    return text == NULL || g_ascii_string_to_unsigned(text, 10, least, most, number, NULL) ||
           rb_bad_input(error,
                        "--%s %s: give a whole number from %" G_GUINT64_FORMAT
                        " to %" G_GUINT64_FORMAT,
                        flag, text, least, most);
}

static bool parse_seconds(const char *flag, const char *text, double *seconds, GError **error) {
    if (text == NULL)
        return true;
    char *end = NULL;
    *seconds = g_ascii_strtod(text, &end);
    return (*seconds > 0 && isfinite(*seconds) && (*end == '\0' || g_str_equal(end, "s"))) ||
           rb_bad_input(error, "--%s %s: give a number of seconds above 0", flag, text);
}

static bool parse_threads(const char *text, GArray *counts, GError **error) {
    g_auto(GStrv) items = g_strsplit(text != NULL ? text : "1", ",", -1);
    bool listed[MOST_THREADS + 1] = {false};
    for (char **item = items; *item != NULL; item++) {
        uint64_t count = 1;
        if (!parse_number("threads", g_strstrip(*item), 1, MOST_THREADS, &count, error))
            return false;
        if (!listed[count])
            g_array_append_vals(counts, &(uint32_t){(uint32_t)count}, 1);
        listed[count] = true;
    }
    return counts->len > 0 || rb_bad_input(error, "--threads: give at least one count");
}

static bool parse_check_settings(struct rb_check_settings *settings, const rb_job_flags *flags,
                                 GError **error) {
    *settings = rb_default_check_settings();
    settings->insist = flags->checks != NULL;
    settings->exhaustive = flags->exhaustive;
    settings->repeated_flags = rb_intern_printf(
        "--seed %s%s%s%s%s%s", flags->seed != NULL ? flags->seed : "1",
        flags->timeout != NULL ? " --timeout " : "", flags->timeout != NULL ? flags->timeout : "",
        flags->tolerance != NULL ? " --tolerance " : "",
        flags->tolerance != NULL ? flags->tolerance : "", flags->exhaustive ? " --exhaustive" : "");
    settings->dump_folder = flags->dump;
    return parse_number("seed", flags->seed, 0, UINT64_MAX, &settings->seed, error) &&
           parse_seconds("timeout", flags->timeout, &settings->timeout, error) &&
           (flags->checks == NULL || rb_check_set_parse(flags->checks, &settings->checks, error)) &&
           (flags->tolerance == NULL ||
            rb_tolerances_parse(flags->tolerance, &settings->tolerances, error));
}

static bool is_named_like_input(const char *path) {
    return g_regex_match_simple("\\.(jsonl|cases|csv|tsv|safetensors|so)$", path,
                                G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static bool parse_output(rb_job *job, const rb_job_flags *flags, GError **error) {
    if (flags->resume && (flags->out == NULL || flags->overwrite))
        return rb_bad_input(error, "--resume needs --out FILE, and no --overwrite");
    const char *const reports[] = {flags->markdown, flags->junit};
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++)
        if (reports[i] != NULL &&
            (is_named_like_input(reports[i]) || g_strcmp0(reports[i], flags->out) == 0))
            return rb_bad_input(
                error, "%s: a report must not take the place of results, cases or a plugin",
                reports[i]);
    job->out = flags->out;
    if (flags->resume || flags->overwrite)
        job->out_mode = flags->resume ? RB_OPEN_APPEND : RB_OPEN_OVERWRITE;
    enum rb_format format;
    return flags->format == NULL || rb_format_parse(flags->format, &format, error);
}

bool rb_job_configure(rb_job *job, const rb_job_flags *flags, char **words, GError **error) {
    job->verb = words[0];
    job->command = rb_command_text(words);
    job->force = flags->force;
    job->shard = (struct rb_shard){1, 1};
    job->threads = g_array_new(FALSE, FALSE, sizeof(uint32_t));
    uint64_t jobs = 0;
    if (!parse_threads(flags->threads, job->threads, error) ||
        !parse_number("jobs", flags->jobs, 1, MOST_THREADS, &jobs, error) ||
        !parse_check_settings(&job->checks, flags, error) || !parse_output(job, flags, error) ||
        !parse_seconds("budget", flags->budget, &job->timing.budget, error) ||
        (flags->shard != NULL && !rb_shard_parse(flags->shard, &job->shard, error)))
        return false;
    job->jobs = (uint32_t)jobs;
    /* A wrong result is never timed. */
    if (job->task != RB_TASK_CHECK)
        job->checks.checks |= rb_check_bit(RB_VALUES);
    return true;
}

bool rb_job_load_cases(rb_job *job, const rb_job_flags *flags, char **case_words, GError **error) {
    uint64_t random = 0;
    if (!parse_number("random", flags->random, 1, MOST_RANDOM_CASES, &random, error))
        return false;
    for (char **word = case_words; *word != NULL; word++)
        if (g_str_has_suffix(*word, ".so") && strchr(*word, '=') == NULL)
            return rb_bad_input(error, "%s is no case; name a plugin with --impl", *word);
    job->cases = random > 0 && case_words[0] == NULL && flags->benchdnn == NULL
                     ? g_array_new(FALSE, FALSE, sizeof(struct rb_case))
                     : rb_cases_load((const char *const *)case_words,
                                     (const char *const *)flags->benchdnn, error);
    uint64_t claimed = job->plugins != NULL ? 0 : RB_FEATURES_V1;
    for (size_t i = 0; job->plugins != NULL && i < job->plugins->len; i++)
        claimed |= rb_plugin_at(job->plugins, i)->features;
    if (job->cases != NULL)
        rb_add_random_cases(job->cases, random, job->checks.seed, claimed);
    return job->cases != NULL;
}

bool rb_job_load_plugins(rb_job *job, const rb_job_flags *flags, GError **error) {
    return job->plugins != NULL &&
           rb_plugins_load(job->plugins, (const char *const *)flags->env,
                           job->checks.timeout > 0 ? job->checks.timeout : LOAD_TIMEOUT, error);
}

GStrv rb_job_flags_impls(const rb_job_flags *flags) {
    if (flags->impls == NULL)
        return NULL;
    g_autofree char *all = g_strjoinv(",", flags->impls);
    GStrv items = g_strsplit(all, ",", -1);
    for (char **item = items; *item != NULL; item++)
        g_strstrip(*item);
    return items;
}

bool rb_job_report(const rb_results *results, const rb_job_flags *flags, GError **error) {
    enum rb_format format = RB_FORMAT_TABLE;
    return (flags->format == NULL || rb_format_parse(flags->format, &format, error)) &&
           rb_report(results, format, NULL, error) &&
           (flags->markdown == NULL ||
            rb_report(results, RB_FORMAT_MARKDOWN, flags->markdown, error)) &&
           (flags->junit == NULL || rb_report(results, RB_FORMAT_JUNIT, flags->junit, error));
}
