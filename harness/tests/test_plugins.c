/* What the shipped plugins promise beyond right values. */
#include "base/paths.h"
#include "oracle/generate.h"
#include "pool/session.h"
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
        const struct rb_plugin plugin = {.label = names[i], .path = path_of(names[i]), .env = env};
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
    };
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        settle(session, lines[i]);
        cr_expect_eq(session->own_allocations, 0, "%s: %s", session->plugin->label, lines[i]);
    }
}

Test(plugins, allocate_nothing_in_a_steady_call) {
#ifdef __SANITIZE_ADDRESS__
    cr_skip_test("AddressSanitizer's malloc does not count by caller");
#endif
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

Test(plugins, onednn_trains_without_an_initial_state) {
    need_onednn();
    expect_text(expect_exit(0, shell("rnnbench check --impl onednn mode=lstm,rnn_tanh layers=1,2 "
                                     "hidden=4 seq=3 batch=2 state=0 pass=train"))
                    .out,
                "4 passed");
}

Test(plugins, onednn_declines_what_its_version_gets_wrong) {
    need_onednn();
    const bool version_2 = strstr(shell("rnnbench impls onednn").out, "oneDNN 2.") != NULL;
    const char *check = "rnnbench check --impl onednn seq=2 pass=train";
    expect_exit(0, shell("%s mode=lstm hidden=4 proj=16 batch=2", check));
    const struct outcome wide = shell("%s mode=lstm hidden=4 proj=17 batch=2", check);
    const struct outcome gru = shell("%s mode=gru_classic input=40 hidden=5 batch=64", check);
    expect_text(expect_exit(4, version_2 ? wide : gru).out, "1 unsupported");
    if (version_2)
        expect_exit(0, gru);
    else
        expect_no_text(wide.out, "1 failed");
}

Test(plugins, onednn_records_its_kernel) {
    need_onednn();
    expect_exit(0, shell("rnnbench run --impl onednn --out r.jsonl mode=lstm hidden=8 seq=2"));
    expect_exit(0, shell("grep -E '\"kernel\":\"(ref|brgemm)' r.jsonl"));
}
