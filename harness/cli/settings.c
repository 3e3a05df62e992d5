/* The table of flags, with their help texts and defaults. */
#include "cli/settings.h"

enum { MOST_THREADS = 1024, MOST_RANDOM_CASES = 100000, MOST_CALLS = 100000000 };

enum {
    COMPARING = RB_VERB_COMPARE | RB_VERB_GATE,
    TIMING = RB_VERB_RUN | COMPARING,
    SWEEPING = RB_VERB_CHECK | TIMING,
    TRACKING = RB_VERB_BISECT | RB_VERB_HISTORY,
    CALLING = SWEEPING | TRACKING | RB_VERB_EXEC,
    EMULATING = RB_VERB_CHECK | RB_VERB_GATE | RB_VERB_IMPLS,
    /* These take the flags of emulation only to say why they refuse them. */
    ONLY_TIMING = RB_VERB_RUN | RB_VERB_COMPARE | TRACKING | RB_VERB_EXEC,
};

#define INTO(field, reader)                                                                        \
    .read = (reader), .offset = offsetof(rb_settings, field),                                      \
    .size = sizeof(__typeof__(((rb_settings *)NULL)->field))

/* Parsing, --help, the sweep's digest and reproducers read this table. The man page and the
 * completion read --help. */
const struct rb_flag rb_flags[] = {
    {"impl", "IMPL,...", "Each [LABEL=]NAME, PATH.so or PATH.py (default: all but frameworks)",
     RB_VERB_RUN | RB_VERB_CHECK | RB_VERB_IMPLS, INTO(impls, rb_read_items),
     .traits = RB_FLAG_ADDS_UP},
    {"impl", "LABEL,...", "Compare only these implementations of result files", COMPARING,
     INTO(impls, rb_read_items), .traits = RB_FLAG_ADDS_UP},
    {"base", "REV", "Compare the working tree with this git revision, in place of A and B",
     COMPARING, INTO(base, rb_read_text)},
    {"exact-base", NULL, "Take --base itself, not its merge base with the working tree",
     RB_VERB_GATE, .ignored_by = RB_VERB_COMPARE, INTO(exact_base, rb_read_switch)},
    {"build", "COMMAND", "Builds the plugin, in a copy of each revision", COMPARING | TRACKING,
     INTO(build, rb_read_text)},
    {"plugin", "[LABEL=]PATH", "The file that it builds, from this folder", COMPARING | TRACKING,
     INTO(plugin, rb_read_text)},
    {"env", "LABEL:VAR=VALUE", "Set for that implementation only", CALLING | RB_VERB_IMPLS,
     INTO(env, rb_read_texts), .traits = RB_FLAG_ADDS_UP | RB_FLAG_LIVE_ONLY},
    {"paths", "all|usual", "Check every code path that a plugin lists (default), or its first",
     RB_VERB_CHECK | RB_VERB_GATE, .ignored_by = RB_VERB_RUN | RB_VERB_COMPARE,
     INTO(usual_path_only, rb_read_either), .traits = RB_FLAG_DEFINES_RESULTS | RB_FLAG_LIVE_ONLY},
    {"emulate", "CPU,...",
     "Check under QEMU: nehalem, sandybridge, neon, sve128|256|512, rvv128|256", EMULATING,
     .ignored_by = ONLY_TIMING, INTO(emulate, rb_read_items),
     .traits = RB_FLAG_ADDS_UP | RB_FLAG_LIVE_ONLY},
    {"runner", "LABEL:COMMAND", "Check that implementation under this wrapper of its worker",
     EMULATING, .ignored_by = ONLY_TIMING, INTO(runners, rb_read_texts),
     .traits = RB_FLAG_ADDS_UP | RB_FLAG_LIVE_ONLY},
    {"cross-plugin", "FILE", "The candidate as built for another architecture, for --emulate",
     RB_VERB_GATE, .ignored_by = RB_VERB_COMPARE, INTO(cross_plugins, rb_read_texts),
     .traits = RB_FLAG_ADDS_UP | RB_FLAG_LIVE_ONLY},
    {"threads", "N,...", "Thread counts (default 1)", CALLING, INTO(job.threads, rb_read_counts),
     .most = MOST_THREADS},
    {"cpus", "LIST", "The CPUs to use, such as 0-3,8 (default: all that are allowed)",
     SWEEPING | TRACKING, INTO(cpus, rb_read_text),
     .traits = RB_FLAG_REPRODUCES_RUN | RB_FLAG_LIVE_ONLY},

    {"benchdnn", "FILE", "Add the cases of a benchdnn batch file",
     SWEEPING | TRACKING | RB_VERB_CASES, INTO(benchdnn, rb_read_texts), .traits = RB_FLAG_ADDS_UP},
    {"battery", NULL, "Fit the battery to the widths, type and options of CASES", RB_VERB_CHECK,
     INTO(job.battery, rb_read_switch)},
    {"random", "N", "Add N random cases", SWEEPING, INTO(random_cases, rb_read_count),
     .most = MOST_RANDOM_CASES},
    {"seed", "N", "Seeds data, ragged lengths and random cases (default 1)", CALLING,
     INTO(job.checks.seed, rb_read_seed),
     .traits = RB_FLAG_DEFINES_RESULTS | RB_FLAG_REPRODUCES_CHECK},
    {"shard", "K/N", "Take the Kth of N parts of about equal cost", SWEEPING | RB_VERB_CASES,
     INTO(job.shard, rb_read_shard), .traits = RB_FLAG_LIVE_ONLY},
    {"sizes", NULL, "Add FLOPs, parameters, tensor bytes and MXNet's formulas (in elements)",
     RB_VERB_CASES, INTO(with_sizes, rb_read_switch)},

    {"checks", "CHECK,...", "Run these checks, or all, in full on any size", SWEEPING | TRACKING,
     INTO(named_checks, rb_read_checks),
     .traits = RB_FLAG_DEFINES_RESULTS | RB_FLAG_REPRODUCES_RUN},
    {"skip-checks", "CHECK,...", "Leave these checks out", SWEEPING | TRACKING,
     INTO(skipped_checks, rb_read_checks),
     .traits =
         RB_FLAG_DEFINES_RESULTS | RB_FLAG_REPRODUCES_RUN | RB_FLAG_ADDS_UP | RB_FLAG_LIVE_ONLY},
    {"tolerance", "[LABEL:][TENSOR=]X,...", "Largest error over RMS (default 5e-5)", CALLING,
     INTO(job.checks.tolerances.of_role, rb_read_tolerances),
     .labelled_offset = offsetof(rb_settings, own_tolerances),
     .traits = RB_FLAG_DEFINES_RESULTS | RB_FLAG_REPRODUCES_CHECK},
    {"math", "LABEL:bf16|f16|tf32", "That implementation rounds inside, behind f32 tensors",
     CALLING, INTO(math, rb_read_texts), .traits = RB_FLAG_ADDS_UP | RB_FLAG_LIVE_ONLY},
    {"declare", "LABEL:WORD,...",
     "What it approximates: activation_error=E, cell_limit=C, dynamic_int8, fixed_point", CALLING,
     INTO(declare, rb_read_texts), .traits = RB_FLAG_ADDS_UP | RB_FLAG_LIVE_ONLY},
    {"exhaustive", NULL, "Make every batch row distinct", SWEEPING | TRACKING,
     INTO(job.checks.exhaustive, rb_read_switch),
     .traits = RB_FLAG_DEFINES_RESULTS | RB_FLAG_REPRODUCES_CHECK},
    {"timeout", "SECONDS", "For one call (default: by its size)", SWEEPING | TRACKING,
     INTO(job.checks.timeout, rb_read_seconds),
     .traits = RB_FLAG_DEFINES_RESULTS | RB_FLAG_REPRODUCES_CHECK},
    {"load-timeout", "SECONDS", "For loading a plugin (default: 60, or that of a call if longer)",
     SWEEPING | TRACKING | RB_VERB_IMPLS, INTO(load_timeout, rb_read_seconds),
     .traits = RB_FLAG_REPRODUCES_CHECK | RB_FLAG_LIVE_ONLY},
    {"force", NULL, "Run implementations that look too slow", SWEEPING | TRACKING,
     INTO(job.force, rb_read_switch), .traits = RB_FLAG_REPRODUCES_CHECK},
    {"dump", "DIR", "Write each failure there as a tensor file", SWEEPING,
     INTO(job.checks.dump_folder, rb_read_text), .traits = RB_FLAG_OUTPUT},
    {"fail-fast", NULL, "Stop at the first failure", SWEEPING, INTO(job.fail_fast, rb_read_switch),
     .traits = RB_FLAG_LIVE_ONLY},
    {"no-shrink", NULL, "Do not look for a failure's smallest case", SWEEPING,
     INTO(job.checks.no_shrinking, rb_read_switch), .traits = RB_FLAG_LIVE_ONLY},
    {"known", "FILE", "Accept the failures and regressions that this file lists",
     SWEEPING | RB_VERB_BISECT, INTO(known, rb_read_texts),
     .traits = RB_FLAG_ADDS_UP | RB_FLAG_LIVE_ONLY},
    {"no-corners", NULL, "Do not check the candidate on the corners suite first",
     RB_VERB_GATE | RB_VERB_BISECT, .ignored_by = RB_VERB_COMPARE,
     INTO(no_corners, rb_read_switch)},
    {"jobs", "N", "Cases to check at once (default: the CPUs, up to 8)",
     RB_VERB_CHECK | COMPARING | RB_VERB_BISECT, INTO(job.jobs, rb_read_count),
     .most = MOST_THREADS},

    {"budget", "SECONDS", "Timing for each case", TIMING | TRACKING, .ignored_by = RB_VERB_CHECK,
     INTO(job.timing.budget, rb_read_seconds), .traits = RB_FLAG_REPRODUCES_RUN},
    {"profile", NULL, "Also show the time by function, and write a picture and folded stacks",
     TIMING, INTO(job.profiles, rb_read_switch), .traits = RB_FLAG_LIVE_ONLY},
    {"calls", "N", "After the first (default: as many as take a second)", RB_VERB_EXEC,
     INTO(calls, rb_read_count), .most = MOST_CALLS},
    {"cache", "warm|cold", "Time the steady state (default), or evict the weights before each call",
     TIMING | TRACKING, INTO(job.timing.cold, rb_read_either),
     .traits = RB_FLAG_DEFINES_RESULTS | RB_FLAG_REPRODUCES_RUN | RB_FLAG_LIVE_ONLY},
    {"instances", "N", "Time N copies at once, each on its own CPUs (default 1)", TIMING | TRACKING,
     INTO(job.timing.instances, rb_read_count), .most = MOST_THREADS,
     .traits = RB_FLAG_DEFINES_RESULTS | RB_FLAG_REPRODUCES_RUN | RB_FLAG_LIVE_ONLY},

    {"metrics", "METRIC,...", "What to judge (default: all but allocations)", COMPARING | TRACKING,
     INTO(job.gate.metrics, rb_read_metrics), .traits = RB_FLAG_DEFINES_RESULTS},
    {"threshold", "PERCENT", "The slow-down allowed (default 3%)", COMPARING | TRACKING,
     INTO(job.gate.threshold, rb_read_percent), .traits = RB_FLAG_DEFINES_RESULTS},
    {"memory-threshold", "PERCENT|BYTES",
     "The growth in cache memory allowed, as 5% or 64KiB (default 0)", COMPARING | TRACKING,
     INTO(job.gate.memory_threshold, rb_read_growth), .traits = RB_FLAG_DEFINES_RESULTS},
    {"allow-inconclusive", NULL, "Let undecided cases pass the gate", RB_VERB_GATE,
     .ignored_by = RB_VERB_COMPARE, INTO(allow_inconclusive, rb_read_switch)},
    {"allow-fixed", NULL, "Pass a right candidate against a wrong baseline", COMPARING,
     INTO(job.gate.allow_fixed, rb_read_switch), .traits = RB_FLAG_DEFINES_RESULTS},
    {"strict", NULL, "Do not pass a case that was not compared", COMPARING,
     INTO(job.gate.strict, rb_read_switch), .traits = RB_FLAG_DEFINES_RESULTS},
    {"any-machine", NULL, "Compare stored times across CPUs or thread counts", COMPARING,
     INTO(job.gate.any_machine, rb_read_switch)},
    {"no-times", NULL, "Compare stored status and memory alone", COMPARING,
     INTO(job.gate.no_times, rb_read_switch)},

    {"out", "FILE", "Write the results there", SWEEPING | TRACKING, INTO(job.out, rb_read_text),
     .traits = RB_FLAG_OUTPUT},
    {"resume", NULL, "Finish what --out has begun", SWEEPING | RB_VERB_BISECT,
     INTO(resume, rb_read_switch), .traits = RB_FLAG_LIVE_ONLY},
    {"overwrite", NULL, "Replace an existing --out", SWEEPING | TRACKING,
     INTO(overwrite, rb_read_switch)},
    {"format", "FORMAT", "For stdout, as in report (default table)", SWEEPING | TRACKING,
     INTO(format, rb_read_format)},
    {"details", NULL, "Print every figure, failure and note, not just the summary",
     SWEEPING | TRACKING | RB_VERB_REPORT, INTO(details, rb_read_switch)},
    {"baseline", "LABEL", "The implementation that speed-ups refer to (default: the first)",
     RB_VERB_RUN | RB_VERB_REPORT | RB_VERB_PLOT, INTO(baseline, rb_read_text)},
    {"markdown", "FILE", "Also write a Markdown report", SWEEPING | TRACKING,
     INTO(markdown, rb_read_text), .traits = RB_FLAG_OUTPUT},
    {"junit", "FILE", "Also write a JUnit report", SWEEPING, INTO(junit, rb_read_text),
     .traits = RB_FLAG_OUTPUT},

    {"format", "FORMAT", RB_FORMAT_NAMES " (default: by the extension of --out, else table)",
     RB_VERB_REPORT, INTO(format, rb_read_format)},
    {"out", "FILE", "Write to this file, not to stdout", RB_VERB_REPORT, INTO(out, rb_read_text),
     .traits = RB_FLAG_OUTPUT},
    {"out", "DIR", "Draw into this folder (default: plots)", RB_VERB_PLOT, INTO(out, rb_read_text)},
    {"plots", "DIR", "Also draw it into this folder", RB_VERB_HISTORY, INTO(out, rb_read_text)},
    {"out", "DIR", "Write the tensor files there", RB_VERB_IMPORT, INTO(out, rb_read_text)},
    {"nonlinearity", "tanh|relu", "Of a checkpoint's plain RNNs, which it does not record",
     RB_VERB_IMPORT, INTO(relu, rb_read_either)},
    {0},
};

rb_settings rb_default_settings(enum rb_verb verb) {
    const uint32_t one_thread = 1;
    GArray *threads = g_array_new(FALSE, FALSE, sizeof one_thread);
    /* A reproducer always shows its seed. */
    GHashTable *typed = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(typed, (void *)"seed", (void *)"1");
    return (rb_settings){
        .verb = verb,
        .job = {.threads = g_array_append_val(threads, one_thread),
                .shard = {.index = 1, .count = 1},
                .checks = rb_default_check_settings(),
                .timing = {.instances = 1},
                .gate = {.threshold = -1, .memory_threshold.share = -1}},
        .format = RB_FORMAT_TABLE,
        .typed = typed,
        .inputs = g_ptr_array_new(),
    };
}

void rb_settings_clear(rb_settings *settings) {
    for (const struct rb_flag *flag = rb_flags; flag->name != NULL; flag++)
        if (flag->read == rb_read_texts || flag->read == rb_read_items)
            g_clear_pointer((GStrv *)G_STRUCT_MEMBER_P(settings, flag->offset), g_strfreev);
    g_strfreev(settings->arguments);
    g_strfreev(settings->own_tolerances);
    g_hash_table_unref(settings->typed);
    g_ptr_array_unref(settings->inputs);
    rb_job_clear(&settings->job);
}
