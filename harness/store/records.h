/* The records of a result file, as plain values. Strings are interned (rb_intern) and NULL
 * when absent; arrays are GArrays that the record owns, and NULL when empty. */
#ifndef RB_STORE_RECORDS_H
#define RB_STORE_RECORDS_H

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/text.h"
#include "model/failure.h"
#include "model/sizes.h"
#include "store/profile_records.h"

#define RB_SCHEMA 1

enum { RB_CACHE_LEVELS = 3 };

/* All 0 for a level that the machine lacks, or that was not measured. */
struct rb_cache_level {
    uint64_t bytes; /* Of all the threads' caches together. */
    double gbytes_per_s;
};

/* What the machine reached on plain loops with that many threads. */
struct rb_roof {
    uint32_t threads;
    double gflops, gbytes_per_s;
    const char *dtype;        /* As in a case; NULL for f32. */
    const char *instructions; /* The instructions that reached `gflops`. */
    struct rb_cache_level caches[RB_CACHE_LEVELS];
};

struct rb_machine {
    const char *host, *cpu, *arch, *kernel;
    uint32_t cpus; /* Within the affinity mask and the cgroup's quota. */
    uint64_t memory_bytes;
    GArray *roofs;           /* struct rb_roof */
    const char *no_counters; /* Why hardware counters, which were wanted, cannot be read. */
};

/* What a plugin was built from. All 0 if the user gave it already built. */
struct rb_revision {
    const char *commit, *subject;
    bool dirty;                  /* It is the working tree, with changes on top of that commit. */
    const char *merge_base_with; /* What --base named, if this commit was taken in its place. */
};

/* A library or module that an implementation's workers loaded. */
struct rb_code_file {
    const char *path; /* Absolute, or from the root of the revision that was built. */
    const char *digest;
    bool late; /* Loading the plugin did not load it; a hook did. */
};

struct rb_impl_record {
    const char *label, *path, *sha256, *version, *features;
    const char *conventions; /* What it declared, with spaces between. */
    const char *env;         /* Its --env settings, with spaces between. */
    const char *code_path;   /* The one that it was opened on, if it lists any. */
    const char *cpu,
        *runner;   /* The name from --emulate, and the command that wrapped its worker. */
    bool required; /* The user named it, and it should have run a case here. */
    struct rb_revision revision;
    GArray *code; /* struct rb_code_file: its identity. NULL if that is unknown. */
};

void rb_impl_add_code(struct rb_impl_record *impl, struct rb_code_file file);
void rb_impl_record_clear(void *impl);

static inline const struct rb_code_file *rb_code_at(const struct rb_impl_record *impl,
                                                    size_t index) {
    return &g_array_index(impl->code, struct rb_code_file, index);
}

/* Opens a run; the records up to the next one belong to it. --resume appends another. */
struct rb_run_record {
    const char *id;               /* Unique. */
    const char *verb;             /* The command's name. */
    const char *started;          /* ISO 8601, UTC, to the second. */
    uint32_t started_microsecond; /* Within that second. */
    const char *command, *rnnbench_version;
    const char *git_commit, *git_date; /* Of the working directory. */
    bool git_dirty;
    uint64_t seed;
    const char *sweep; /* The same for all shards of one sweep. */
    uint32_t shard_index, shard_count;
    uint64_t planned; /* Results that this shard has when it is complete, or comparisons. */
    bool battery;     /* It checks a battery or corners, of which a plugin must take enough. */
    bool resumed;     /* It goes on from the runs before it in its file. */
    struct rb_machine machine;
    GArray *impls;         /* struct rb_impl_record */
    const char *caveats;   /* The flags that loosened or narrowed its verdict, with "; " between. */
    const char *variables; /* "NAME:DIGEST" for each environment variable, with spaces between. */
    const char *source;    /* The file that it was read from; not stored. */
};

static inline struct rb_impl_record *rb_impl_at(const struct rb_run_record *run, size_t index) {
    return &g_array_index(run->impls, struct rb_impl_record, index);
}

enum rb_check_verdict {
    RB_CHECK_PASS,
    RB_CHECK_FAIL,
    RB_CHECK_VACUOUS,  /* Its comparison could not have failed. */
    RB_CHECK_LEFT_OUT, /* Too costly for this case, or pointless after another's failure. */
    RB_CHECK_NOT_APPLICABLE,
};

struct rb_check_record {
    const char *name;
    enum rb_check_verdict verdict;
    const char *note;
};

/* What each launch, or each long run, gave for one metric. */
struct rb_launches {
    const char *metric;
    GArray *samples; /* double, [launch] */
};

void rb_launches_clear(void *launches);

/* Adds to a list of them, which it creates if need be. The samples are shared. */
void rb_launches_add(GArray **list, const char *metric, GArray *samples);

/* NULL if the list, which may be NULL, has none for that metric. */
GArray *rb_launches_of(const GArray *list, const char *metric);

/* The calls that an implementation makes, as the pilot run fixed them. */
struct rb_plan {
    uint32_t rounds;               /* In a launch. */
    uint32_t warm_up_calls, calls; /* In a round. */
    uint32_t long_turns;           /* In a long run, which warms up once. */
    uint32_t long_calls;           /* In all its turns together. */
};

/* What an implementation's long runs show together. All 0 if it had none. */
struct rb_long_run_record {
    uint32_t calls;        /* The calls that every run made: a rarer stall may have been missed. */
    double worst_s;        /* The most that one call took in every run. */
    uint32_t worst_call;   /* Which call that was, counted from the process's first. */
    uint32_t worst_count;  /* How many calls were about as slow, that one included. */
    uint32_t worst_period; /* How far apart they came; 0 unless that was regular. */
    uint32_t last_call;    /* The last call that every run made, counted like `worst_call`. */
    double ageing;         /* The median call of a run's last quarter over that of its first. */
    double allocations;    /* Heap allocations per call. */
};

struct rb_time_record {
    double median_s, low_s, high_s; /* With its 95% interval. */
    double min_s, p95_s, mean_s;
    double forward_s, backward_s; /* Training only. */
    double transfer_s; /* A call's upload and download, which are not part of its time. */
    double load_s, open_s, plan_s, weights_s, first_call_s;
    double setup_s;                       /* From loading a library to the first call. */
    double page_faults, context_switches; /* Per timed call. */
    double cpus_used;                     /* CPU time over wall time of the timed calls. */
    bool cold;                            /* The weights were evicted before each call. */
    uint32_t instances;   /* Copies run at once, whose rates add up. 0 stands for 1. */
    double calibration_s; /* A fixed loop, timed between the same rounds. */
    uint32_t rounds;      /* Per launch. */
    GArray *samples_s;    /* double, [launch][round]. NULL if the result was not timed. */
    GArray *launches;     /* struct rb_launches */
    struct rb_long_run_record long_run;
    struct rb_counters counters;
};

static inline void rb_time_record_clear(struct rb_time_record *time) {
    g_clear_pointer(&time->samples_s, g_array_unref);
    g_clear_pointer(&time->launches, g_array_unref);
}

struct rb_memory_record {
    bool declared;   /* If not, the three parts are 0 and cache_bytes is what was measured. */
    bool unmeasured; /* The worker could not count memory, so what was measured means nothing. */
    uint64_t cache_bytes, weights_bytes, scratch_bytes, workspace_bytes;
    uint64_t measured_bytes, parameter_bytes;
    uint64_t static_bytes; /* The part of what was measured that is static data. */
    uint64_t mxnet_cache_bytes, mxnet_cache_rewrite_bytes;
    uint64_t mxnet_workspace_bytes, mxnet_reserve_bytes;
};

/* The error of y against fp64 on the case's own data, as shares of the RMS of the right y. */
struct rb_accuracy {
    bool measured;
    double max_error, rms_error; /* NaN if y held one. */
};

/* How far the kernel's own tanh or sigmoid is from the true one, over its inputs. */
struct rb_curve_record {
    const char *name;
    double declared;         /* Its activation_error, or 0. */
    GArray *inputs, *errors; /* double, in step. */
};

void rb_curve_record_clear(void *curve);

struct rb_result_record {
    const struct rb_run_record *run; /* Set when read. */
    const char *case_id, *name, *file, *file_digest;
    const char *impl;
    uint32_t threads;
    enum rb_outcome status;
    const char *reason;   /* Always there unless it passed. */
    const char *accepted; /* The entry of --known that accepts its failure. */
    bool corner;    /* Checked beside the command's own work: a gate's corner, or another path. */
    GArray *checks; /* struct rb_check_record */
    GArray *errors; /* struct rb_error_record, the most telling first. */
    double error_share; /* The values check's worst error over its limit; negative if unknown. */
    struct rb_accuracy accuracy;
    GArray *activations; /* struct rb_curve_record, where this case has had them read. */
    GArray *warnings;    /* const char *; see rb_result_warn. */
    const char *kernel;  /* As the plugin named it. */

    /* The next two are set only if the case is unsupported. */
    const char *unclaimed; /* The first feature that the plugin lacks; NULL if it declined. */
    const char *runs_with; /* The case words that would make it run, or NULL. */

    /* The rest is there only when timed. */
    struct rb_plan plan;
    struct rb_time_record time;
    double flops, gflops, tokens_per_s;
    uint64_t tokens, tensor_bytes;
    struct rb_least_work least_work;
    struct rb_profile_record profile;
    struct rb_memory_record memory;
    bool flush_to_zero;
    bool excess_cpus; /* It used more CPUs than it was given threads. */
};

/* Worst first. */
enum rb_verdict {
    RB_VERDICT_WRONG,   /* Either side failed, crashed or hung. */
    RB_VERDICT_MISSING, /* The baseline ran it and the candidate did not. */
    RB_VERDICT_SLOWER,
    RB_VERDICT_MORE_MEMORY, /* It takes more memory, and is not slower. */
    RB_VERDICT_INCONCLUSIVE,
    RB_VERDICT_SAME,
    RB_VERDICT_FASTER,
    RB_VERDICT_FIXED,        /* By --allow-fixed: only the baseline is wrong. */
    RB_VERDICT_NOT_COMPARED, /* The baseline did not run it. */
};

/* Candidate over baseline. All 0 if unmeasured; low is 0 and high infinite if there is no
 * interval. */
struct rb_ratio {
    double value, low, high;
};

struct rb_side_record {
    const char *impl;
    enum rb_outcome status;
    double median_s, mean_s, setup_s;
    struct rb_long_run_record long_run;
    bool declared, unmeasured, excess_cpus;
    uint64_t cache_bytes, measured_bytes;
    struct rb_accuracy accuracy;
    GArray *samples_s; /* double, [launch][round]; a round pairs with the other side's. */
    GArray *launches;  /* struct rb_launches; paired likewise. */
};

static inline void rb_side_record_clear(struct rb_side_record *side) {
    g_clear_pointer(&side->samples_s, g_array_unref);
    g_clear_pointer(&side->launches, g_array_unref);
}

/* What one metric came to in a comparison. */
struct rb_metric_record {
    const char *name;
    enum rb_verdict verdict;
    const char *reason;
    struct rb_ratio ratio;
    double limit;   /* The largest ratio that passes. */
    bool unsettled; /* More samples could change the verdict; not stored. */
};

/* A bit for each row of the table of metrics. The empty set means the usual metrics, as far as the
 * records have them. */
typedef uint32_t rb_metric_set;

struct rb_comparison_record {
    const struct rb_run_record *run; /* Set when read. */
    const char *case_id, *name, *file, *file_digest;
    uint32_t threads;
    bool cold;
    uint32_t instances; /* 0 stands for 1. */
    enum rb_verdict verdict;
    const char *reason;
    const char *accepted;               /* The entry of --known that accepts a red verdict. */
    struct rb_ratio ratio;              /* Of the median times. */
    rb_metric_set to_judge;             /* Not stored. */
    GArray *metrics;                    /* struct rb_metric_record, for each that was judged. */
    double threshold, memory_threshold; /* Fractions. */
    uint64_t memory_threshold_bytes;
    const struct rb_accepted_growth
        *accepted_growth; /* What --known allows, while it is judged; not stored. */
    bool required;        /* By --strict: it must be compared. */
    bool own_threshold, own_memory_threshold; /* Set by the case, so no flag overrides it. */
    double drift;        /* The allowance in the interval for times taken apart; 0 when live. */
    uint64_t family;     /* How many comparisons share the chance of a false alarm. */
    uint32_t first_look; /* The launches before the first verdict. */
    uint32_t rounds;     /* Per launch. */
    struct rb_side_record baseline, candidate;
    struct rb_causes causes, setup_causes;
};

/* In the order of their enums, ending with NULL. */
extern const char *const rb_outcome_names[];
extern const char *const rb_check_verdict_names[];
extern const char *const rb_verdict_names[];

/* As stored: "pass", "left_out", "more_memory". */
const char *rb_outcome_name(enum rb_outcome outcome);
const char *rb_check_verdict_name(enum rb_check_verdict verdict);
const char *rb_verdict_name(enum rb_verdict verdict);

static inline bool rb_outcome_is_wrong(enum rb_outcome outcome) {
    return outcome == RB_FAIL || outcome == RB_CRASH || outcome == RB_TIMEOUT;
}

static inline bool rb_verdict_is_red(enum rb_verdict verdict) {
    return verdict <= RB_VERDICT_MORE_MEMORY;
}

static inline bool rb_result_ran(const struct rb_result_record *result) {
    return result->status == RB_PASS || rb_outcome_is_wrong(result->status);
}

static inline bool rb_result_is_accepted(const struct rb_result_record *result) {
    return rb_outcome_is_wrong(result->status) && result->accepted != NULL;
}

static inline bool rb_comparison_is_accepted(const struct rb_comparison_record *comparison) {
    return rb_verdict_is_red(comparison->verdict) && comparison->accepted != NULL;
}

static inline bool rb_result_is_timed(const struct rb_result_record *result) {
    return result->time.median_s > 0 && isfinite(result->time.median_s);
}

static inline bool rb_result_is_training(const struct rb_result_record *result) {
    return result->time.backward_s > 0;
}

static inline uint32_t rb_instances(const struct rb_result_record *result) {
    return MAX(result->time.instances, 1);
}

static inline uint64_t rb_measured_bytes(const struct rb_memory_record *memory) {
    return memory->declared ? memory->measured_bytes : memory->cache_bytes;
}

/* The length of one of a record's arrays, which may be NULL. */
static inline size_t rb_length(const GArray *array) {
    return array != NULL ? array->len : 0;
}

/* Pointers to the elements of such an array. Free it. */
GPtrArray *rb_pointers_to(GArray *array);

/* Results and comparisons both start with their run. */
static inline const struct rb_run_record *rb_run_of(const void *record) {
    return *(const struct rb_run_record *const *)record;
}

/* The distinct runs of some results or comparisons. Free the array. */
GPtrArray *rb_runs_of(const GPtrArray *records);

/* Adds a warning, unless the result has it already. */
void rb_result_warn(struct rb_result_record *result, const char *warning);

/* Whether it is a run of compare or gate. */
bool rb_run_compares(const struct rb_run_record *run);

void rb_run_record_clear(struct rb_run_record *run);
void rb_result_record_clear(struct rb_result_record *result);
void rb_comparison_record_clear(struct rb_comparison_record *comparison);

#endif
