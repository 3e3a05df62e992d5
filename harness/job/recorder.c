/* Describes a run and its sweep, and appends records to memory and to the result file. */
#include "job/recorder.h"

#include "host/counters.h"
#include "host/machine.h"
#include "job/variables.h"
#include "store/identity.h"
#include "timing/roof.h"

bool rb_recorder_start(rb_recorder *recorder, const char *path, enum rb_open_mode mode,
                       struct rb_run_record *run, GError **error) {
    run->resumed = recorder->results->runs->len > 0;
    bool started = true;
    if (path != NULL) {
        recorder->writer = rb_writer_open(path, mode, error);
        started = recorder->writer != NULL && rb_write_run(recorder->writer, run, error);
    }
    rb_results_add_run(recorder->results, run);
    *run = (struct rb_run_record){0};
    return started;
}

void rb_recorder_clear(rb_recorder *recorder) {
    g_clear_pointer(&recorder->results, rb_results_free);
    g_clear_pointer(&recorder->writer, rb_writer_close);
}

bool rb_recorder_add_result(rb_recorder *recorder, struct rb_result_record *result,
                            GError **error) {
    const bool written =
        recorder->writer == NULL || rb_write_result(recorder->writer, result, error);
    rb_results_add_result(recorder->results, result);
    *result = (struct rb_result_record){0};
    return written;
}

bool rb_recorder_add_comparison(rb_recorder *recorder, struct rb_comparison_record *comparison,
                                GError **error) {
    const bool written =
        recorder->writer == NULL || rb_write_comparison(recorder->writer, comparison, error);
    rb_results_add_comparison(recorder->results, comparison);
    *comparison = (struct rb_comparison_record){0};
    return written;
}

bool rb_recorder_add_commit(rb_recorder *recorder, struct rb_commit_record *commit,
                            GError **error) {
    const bool written =
        recorder->writer == NULL || rb_write_commit(recorder->writer, commit, error);
    rb_results_add_commit(recorder->results, commit);
    *commit = (struct rb_commit_record){0};
    return written;
}

enum { SWEEP_DIGITS = 24 };

/* Its first line of output, or NULL if git fails or is not installed. */
static const char *ask_git(const char *command) {
    g_autofree char *out = NULL;
    g_autofree char *complaints = NULL;
    int status = 0;
    if (!g_spawn_command_line_sync(command, &out, &complaints, &status, NULL) || status != 0)
        return NULL;
    return rb_intern(g_strchomp(out));
}

struct rb_run_record rb_new_run_record(const rb_job *job) {
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    const char *changes =
        ask_git("git --no-optional-locks status --porcelain --untracked-files=no");
    return (struct rb_run_record){
        .id = rb_intern_taking(g_uuid_string_random()),
        .verb = job->verb,
        .started = rb_intern_taking(g_date_time_format(now, "%Y-%m-%dT%H:%M:%SZ")),
        .started_microsecond = (uint32_t)g_date_time_get_microsecond(now),
        .command = job->command,
        .caveats = job->caveats,
        .rnnbench_version = rb_intern(RB_VERSION),
        .git_commit = ask_git("git rev-parse HEAD"),
        .git_date = ask_git("git log -1 --no-show-signature --format=%cI"),
        .git_dirty = changes != NULL && *changes != '\0',
        .shard_index = 1,
        .shard_count = 1,
        .machine = rb_describe_machine(),
    };
}

static void add_line(GChecksum *digest, const char *text) {
    g_checksum_update(digest, (const guchar *)text, -1);
    g_checksum_update(digest, (const guchar *)"\n", 1);
}

static void add_cases(GChecksum *digest, const GArray *cases, uint64_t seed) {
    add_line(digest, "cases");
    for (size_t i = 0; i < rb_length(cases); i++) {
        const struct rb_case *c = &g_array_index(cases, struct rb_case, i);
        add_line(digest, rb_identity_key(rb_case_identity(c, seed, NULL, 0)));
        add_line(digest, rb_intern_printf("%g %g", c->threshold, c->memory_threshold));
    }
}

static void add_variation(GChecksum *digest, const struct rb_plugin *plugin) {
    if (plugin->names_code_path)
        add_line(digest, rb_intern_printf("path %s", plugin->code_path));
    if (plugin->runner != NULL)
        add_line(digest, rb_intern_printf("runner %s", plugin->runner));
}

/* Everything that decides which records a complete sweep has and what they mean. */
static const char *sweep_digest(const rb_job *job) {
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    add_line(digest, job->verb);
    add_line(digest, job->defining_values);
    add_cases(digest, job->cases, job->checks.seed);
    add_cases(digest, job->corners, job->checks.seed);
    for (size_t i = 0; i < job->threads->len; i++)
        add_line(digest, rb_intern_printf("threads %u", rb_job_threads(job, i)));
    for (size_t i = 0; i < job->plugins->len; i++) {
        const struct rb_plugin *plugin = rb_plugin_at(job->plugins, i);
        add_line(digest, rb_intern_printf("impl %s", plugin->label));
        add_variation(digest, plugin);
        for (size_t k = 0; k < plugin->env->len; k++)
            add_line(digest, plugin->env->pdata[k]);
        if (plugin->math != NULL)
            add_line(digest, plugin->math->name);
        if (plugin->declare != NULL)
            add_line(digest, plugin->declare);
        if (plugin->tolerance != NULL)
            add_line(digest, plugin->tolerance);
    }
    /* Which paths there are depends on the CPU, and shards may run on several. */
    for (size_t i = 0; i < rb_length(job->variants); i++)
        if (!rb_plugin_at(job->variants, i)->is_other_path)
            add_variation(digest, rb_plugin_at(job->variants, i));
    return rb_intern_printf("%.*s", SWEEP_DIGITS, g_checksum_get_string(digest));
}

static bool claims_any(const struct rb_plugin *plugin, const GArray *cases) {
    for (size_t i = 0; i < cases->len; i++) {
        const struct rb_case *c = &g_array_index(cases, struct rb_case, i);
        if ((rb_features_needed(&c->problem) & ~plugin->features) == 0)
            return true;
    }
    return false;
}

/* A named plugin may run nothing only where all the cases that it claims fell to other shards. */
static GArray *impl_records(const rb_job *job, const GArray *shard_cases) {
    GArray *impls = g_array_new(FALSE, FALSE, sizeof(struct rb_impl_record));
    g_array_set_clear_func(impls, rb_impl_record_clear);
    for (size_t i = 0; i < job->plugins->len; i++) {
        const struct rb_plugin *plugin = rb_plugin_at(job->plugins, i);
        struct rb_impl_record impl = rb_plugin_record(plugin);
        impl.required = job->plugins_were_named &&
                        (claims_any(plugin, shard_cases) || !claims_any(plugin, job->cases));
        g_array_append_val(impls, impl);
    }
    return impls;
}

/* An emulated CPU that the user named must run some case. A code path need not: one without bf16
 * rightly declines every bf16 case. */
static void add_variants(struct rb_run_record *run, const rb_job *job) {
    GArray *cases = job->variant_corners != NULL ? job->variant_corners : job->cases;
    g_autoptr(GArray) shard_cases = g_array_copy(cases);
    rb_cases_keep_shard(shard_cases, job->shard);
    for (size_t i = 0; i < job->variants->len; i++) {
        const struct rb_plugin *variant = rb_plugin_at(job->variants, i);
        struct rb_impl_record impl = rb_plugin_record(variant);
        impl.required = !variant->is_other_path &&
                        (claims_any(variant, shard_cases) || !claims_any(variant, cases));
        g_array_append_val(run->impls, impl);
    }
    if (job->task == RB_TASK_CHECK)
        run->planned += (uint64_t)shard_cases->len * job->threads->len * job->variants->len;
}

static const struct narrow_type {
    const char *name;
    enum rb_dtype dtype;
    uint64_t math; /* The feature that lets a plugin multiply fp32 tensors in the type. */
} narrow_types[] = {
    {"bf16", RB_BF16, RB_FEATURE_MATH_BF16}, {"f16", RB_F16, RB_FEATURE_MATH_F16}, {"int8", RB_I8}};

static bool multiplies_in(const rb_job *job, const struct narrow_type *type) {
    bool used = false;
    for (size_t i = 0; i < job->cases->len; i++)
        used |= rb_job_case(job, i)->problem.dtype == type->dtype;
    for (size_t i = 0; i < job->plugins->len; i++) {
        const struct rb_plugin *plugin = rb_plugin_at(job->plugins, i);
        used |= (plugin->features & type->math) != 0 ||
                (type->dtype == RB_I8 && plugin->approximation.dynamic_int8);
    }
    return used;
}

static GArray *measure_roofs(const rb_job *job) {
    GArray *roofs = g_array_new(FALSE, FALSE, sizeof(struct rb_roof));
    for (size_t i = 0; i < job->threads->len; i++) {
        const struct rb_roof roof = rb_measure_roof(rb_job_threads(job, i));
        g_array_append_val(roofs, roof);
        for (size_t type = 0; type < G_N_ELEMENTS(narrow_types); type++) {
            struct rb_roof narrow = roof;
            narrow.dtype = rb_intern(narrow_types[type].name);
            if (multiplies_in(job, &narrow_types[type]) &&
                rb_measure_narrow_roof(&narrow, narrow_types[type].dtype))
                g_array_append_val(roofs, narrow);
        }
    }
    return roofs;
}

struct rb_run_record rb_describe_sweep(const rb_job *job) {
    g_autoptr(GArray) shard_cases = g_array_copy(job->cases);
    rb_cases_keep_shard(shard_cases, job->shard);

    struct rb_run_record run = rb_new_run_record(job);
    run.seed = job->checks.seed;
    run.sweep = sweep_digest(job);
    run.battery = job->battery || job->corners != NULL;
    run.variables = rb_describe_variables();
    run.shard_index = job->shard.index;
    run.shard_count = job->shard.count;
    run.planned = (uint64_t)shard_cases->len * job->threads->len *
                  (job->task == RB_TASK_COMPARE ? 1 : job->plugins->len);
    run.impls = impl_records(job, shard_cases);
    if (job->variants != NULL)
        add_variants(&run, job);
    if (job->task == RB_TASK_RUN || job->profiles)
        run.machine.no_counters = rb_why_no_counters();
    if (job->task == RB_TASK_RUN)
        run.machine.roofs = measure_roofs(job);
    return run;
}
