/* What the shipped plugins promise beyond right values. */
#include "base/paths.h"
#include "base/sanitizer.h"
#include "blas/cores.h"
#include "host/session.h"
#include "oracle/generate.h"
#include "store/code.h"
#include "tests/support.h"

SCRATCH_SUITE(plugins);

static const char *const names[] = {"naive", "blas", "onednn"};

static const char *path_of(const char *name) {
    return rb_intern_printf(RB_BUILD_DIR "/" RB_PLUGIN_FOLDER "/%s.so", name);
}

static void need_onednn(void) {
    if (!g_file_test(path_of("onednn"), G_FILE_TEST_EXISTS))
        cr_skip_test("built with ONEDNN=0");
}

/* Plans the case in the session's context and runs it to a steady state. */
static struct rb_report settle(rb_session *session, const char *line) {
    struct rb_case c;
    cr_assert(rb_case_parse(line, &c, NULL), "%s", line);
    g_autoptr(rb_dataset) data = rb_dataset_generate(&c, &(struct rb_recipe){0});
    struct rb_report report = {0};
    struct rb_usage usage;
    cr_assert(rb_arena_arrange(session->arena, &c.problem, (struct rb_arrangement){0},
                               &session->failure));
    rb_arena_load(session->arena, data, RB_FILL_NAN);
    cr_assert(rb_session_prepare(session) && rb_session_repeat(session, 1) &&
                  rb_session_repeat(session, 3) && rb_session_measure(session, &report, &usage),
              "%s", session->failure.error.message);
    return report;
}

static void for_each_plugin(void (*test)(rb_session *session)) {
    g_autoptr(rb_arena) arena = rb_arena_new();
    g_autoptr(GPtrArray) env = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const struct rb_plugin plugin = {
            .label = names[i], .source = names[i], .path = path_of(names[i]), .env = env};
        g_auto(rb_session) session = rb_session_for(&plugin, arena, RB_FOR_CHECKS, 1);
        session.timeout = 60;
        if (g_file_test(plugin.path, G_FILE_TEST_EXISTS))
            test(&session);
    }
}

static void expect_no_allocation(rb_session *session) {
    static const char *const lines[] = {
        "mode=lstm layers=2 dir=bi hidden=9 proj=4 seq=4 batch=3 pass=train req=add",
        "mode=gru layers=3 input=5 hidden=8 seq=5 batch=4 lengths=ragged pass=train",
        "mode=rnn_tanh hidden=8 seq=3 req=inplace",
        "mode=augru layers=2 dir=bi hidden=8 seq=3 batch=2 layout=ntc",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        settle(session, lines[i]);
        cr_expect_eq(session->own_allocations, 0, "%s: %s", session->plugin->label, lines[i]);
    }
}

Test(plugins, allocate_nothing_in_a_steady_call) {
    if (RB_ADDRESS_SANITIZER)
        cr_skip_test("AddressSanitizer's malloc does not count by caller");
    for_each_plugin(expect_no_allocation);
}

static void expect_growing_workspace(rb_session *session) {
    cr_expect_eq(settle(session, "mode=lstm hidden=16 seq=8 batch=8").workspace_bytes, 0);
    const struct rb_report large = settle(session, "mode=lstm hidden=16 seq=8 batch=8 pass=train");
    const struct rb_report small = settle(session, "mode=lstm hidden=16 seq=2 batch=2 pass=train");
    cr_expect_gt(large.workspace_bytes, 0, "%s", session->plugin->label);
    cr_expect_eq(small.workspace_bytes, large.workspace_bytes, "%s", session->plugin->label);
    cr_expect_geq(small.scratch_bytes, large.scratch_bytes, "%s", session->plugin->label);
}

Test(plugins, keep_a_workspace_only_for_training_and_never_shrink_it) {
    for_each_plugin(expect_growing_workspace);
}

/* Runs a command that writes r.jsonl, and counts its results of that status. */
static size_t count_results(const char *command, enum rb_outcome status) {
    expect_exit(0, shell("rnnbench %s --out r.jsonl --overwrite", command));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    size_t count = 0;
    for (size_t i = 0; i < results->results->len; i++)
        count += !result_at(results, i)->corner && result_at(results, i)->status == status;
    return count;
}

static void expect_passes(size_t count, const char *arguments) {
    cr_expect_eq(count_results(rb_intern_printf("check %s", arguments), RB_PASS), count, "%s",
                 arguments);
}

Test(plugins, blas_is_right_on_every_instruction_set) {
    expect_passes(20, "--impl blas --checks values,saturation,bounds "
                      "mode=rnn_tanh,rnn_relu,lstm,augru,augru_classic hidden=3,16,21,26 seq=3 "
                      "batch=2 pass=train");
    expect_text(read_file("r.jsonl"), "baseline activations");
    expect_text(shell("RNNBENCH_BLAS_ISA=baseline rnnbench impls blas").out,
                "paths     baseline\n");
    cr_expect_neq(
        shell("RNNBENCH_BLAS_ISA=mmx rnnbench check --impl blas mode=lstm hidden=2 seq=1").exit, 0);
}

/* A batch of 3 is divided by units, and one of 9 by rows. */
Test(plugins, blas_is_right_however_its_team_divides_a_layer) {
    expect_passes(2 * 24, "--impl blas --paths usual --threads 2,4 --checks values --exhaustive "
                          "mode=lstm,augru,augru_classic layers=2 dir=fwd,bi_sum hidden=100 seq=8 "
                          "batch=3,9 layout=ntc,padded pass=train");
}

Test(plugins, blas_is_right_however_it_slices_a_product) {
    const char *cores = "Haswell";
#ifdef __x86_64__
    cores = __builtin_cpu_supports("avx512vl") ? "Haswell SkylakeX"
            : __builtin_cpu_supports("avx2")   ? cores
                                               : "Prescott";
#endif
    expect_exit(
        0,
        shell(
            "for core in %s; do OPENBLAS_CORETYPE=$core rnnbench check --impl blas --checks values "
            "--exhaustive mode=gru input=401 hidden=131 seq=2 batch=2,7,8,11,12,32,33 pass=train "
            "|| exit; done",
            cores));
}

Test(plugins, blas_names_a_better_core_only_for_old_kernels) {
    cr_expect_str_eq(better_core("Prescott", LEVEL_AVX2), "Haswell");
    cr_expect_str_eq(better_core("PRESCOTT", LEVEL_AVX512), "SkylakeX");
    cr_expect_str_eq(better_core("Zen", LEVEL_AVX512), "SkylakeX");
    cr_expect_null(better_core("Zen", LEVEL_AVX2));
    cr_expect_null(better_core("Nehalem", BEFORE_AVX2));
    cr_expect_null(better_core("Cooperlake", LEVEL_AVX512));
    cr_expect_null(better_core("NotYetDesigned", LEVEL_AVX512));
}

static void expect_right_on_a_smaller_team(rb_session *session) {
    const char *name = session->plugin->label, *line = "mode=gru hidden=256 seq=8 batch=32";
    if (g_str_equal(name, "naive"))
        return;
    expect_passes(3, rb_intern_printf("--impl a=%s,b=%s,c=%s --env a:OMP_THREAD_LIMIT=1 "
                                      "--env b:OMP_MAX_ACTIVE_LEVELS=0 --env c:OMP_DYNAMIC=true "
                                      "--threads 4 --checks values %s",
                                      name, name, name, line));
    session->threads = 2;
    const struct rb_report whole = settle(session, line);
    rb_session_end(session);
    g_ptr_array_add(session->plugin->env, g_strdup("OMP_THREAD_LIMIT=1"));
    /* `whole` may warn too, of old OpenBLAS kernels. */
    cr_expect_str_neq(settle(session, line).warning, whole.warning, "%s", name);
    g_free(g_ptr_array_steal_index(session->plugin->env, 0));
}

Test(plugins, stay_right_and_warn_when_openmp_withholds_threads) {
    for_each_plugin(expect_right_on_a_smaller_team);
}

Test(plugins, onednn_works_round_the_faults_that_it_can) {
    need_onednn();
    expect_passes(4, "--impl onednn --checks values mode=lstm,rnn_tanh layers=1,2 hidden=4 seq=3 "
                     "batch=2 state=0 pass=train");
    expect_passes(4, "--impl onednn --checks values mode=lstm layers=1,2 input=3 hidden=4 seq=3 "
                     "batch=2 layout=ntc req=write,add pass=train");
    expect_passes(12, "--impl onednn --checks values --exhaustive mode=augru,augru_classic "
                      "layers=2 dir=fwd,rev,bi hidden=8 seq=3 batch=15,16");
    /* Only some CPUs have bf16. */
    cr_expect_eq(count_results("check --impl onednn --checks values mode=augru,augru_classic "
                               "hidden=7 seq=2 batch=16,260 dtype=f32,bf16",
                               RB_FAIL),
                 0);
}

Test(plugins, onednn_declines_what_its_version_gets_wrong) {
    need_onednn();
    write_file("faults.cases", "mode=lstm hidden=4 proj=16,17 seq=2 batch=2 pass=train\n"
                               "mode=gru_classic input=40 hidden=5 seq=2 batch=64 pass=train\n"
                               "mode=gru_classic,augru_classic hidden=1,2 seq=2 batch=9\n"
                               "mode=augru,augru_classic hidden=4 seq=2 batch=2 pass=train\n");
    const size_t declined =
        count_results("check --impl onednn --checks values faults.cases", RB_UNSUPPORTED);
    /* Both AUGRUs, and what the version adds: one case from 3.11 and before 3.6, else up to three.
     */
    cr_expect(declined >= 3 && declined <= 5, "%zu", declined);
}

Test(plugins, onednn_unguarded_shows_the_wrong_augru_gradients) {
    need_onednn();
    expect_exit(1, shell("RNNBENCH_ONEDNN_UNGUARDED=1 rnnbench check --impl onednn --checks values "
                         "--out r.jsonl "
                         "mode=augru hidden=4 seq=2 batch=2 pass=train"));
    cr_expect_str_eq(statuses_in("r.jsonl", NULL), "4:fail");
}

Test(plugins, onednn_records_its_kernel) {
    need_onednn();
    expect_exit(0, shell("rnnbench run --impl onednn --out r.jsonl mode=lstm hidden=8 seq=2"));
    expect_exit(0, shell("grep -E '\"kernel\":\"(ref|brgemm)' r.jsonl"));
}

#ifdef __x86_64__
Test(plugins, onednn_runs_each_path_on_that_instruction_set) {
    need_onednn();
    expect_passes(2, "--impl onednn --checks values mode=lstm,gru hidden=19 seq=3 batch=2");
    g_autoptr(rb_results) results = read_results("r.jsonl");
    for (size_t i = 0; i < results->results->len; i++) {
        const struct rb_result_record *result = result_at(results, i);
        const char *path = rb_impl_of(result->run, result->impl)->code_path;
        cr_expect(g_str_has_suffix(result->kernel, rb_joined(" on", " ", path)), "%s", path);
    }
    expect_text(result_at(results, results->results->len - 1)->kernel, "on sse41");
}
#endif
