/* The flags that check, run, compare and gate share. */
#ifndef RB_CLI_JOB_FLAGS_H
#define RB_CLI_JOB_FLAGS_H

#include "job/job.h"
#include "report/report.h"

/* As typed. */
typedef struct rb_job_flags {
    GStrv impls, env, benchdnn;
    char *threads, *seed, *timeout, *checks, *tolerance, *dump, *random, *shard, *budget;
    char *out, *format, *markdown, *junit;
    char *jobs; /* Of check alone. */
    gboolean exhaustive, force, resume, overwrite;
} rb_job_flags;

void rb_job_flags_clear(rb_job_flags *flags);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(rb_job_flags, rb_job_flags_clear)

/* Gives the words that are not flags. `own` holds the command's further flags, if any. */
GStrv rb_job_flags_parse(rb_job_flags *flags, char **words, const char *usage,
                         const GOptionEntry *own, GError **error);

/* Sets all of the job but its task, cases, plugins and gate. */
bool rb_job_configure(rb_job *job, const rb_job_flags *flags, char **words, GError **error);

/* From CASES, --benchdnn and --random, which keeps to what the loaded plugins claim. */
bool rb_job_load_cases(rb_job *job, const rb_job_flags *flags, char **case_words, GError **error);

/* Loads the job's plugins with their --env settings. */
bool rb_job_load_plugins(rb_job *job, const rb_job_flags *flags, GError **error);

/* The items of every --impl; NULL without one. */
GStrv rb_job_flags_impls(const rb_job_flags *flags);

/* To stdout, and to the files that --markdown and --junit name. */
bool rb_job_report(const rb_results *results, const rb_job_flags *flags, GError **error);

#endif
