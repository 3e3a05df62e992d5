/* What a timed worker counts of memory, and that its allocator is left as a user's process has it.
 */
#include "base/sanitizer.h"
#include "tests/support.h"

SCRATCH_SUITE(measured_memory);

#define HOARD "=$BUILT/tests/hoard.so "
#define SMALL " mode=gru hidden=4 seq=2 --checks values --budget 0.01 --out r.jsonl --overwrite "

static struct outcome gate(const char *manner, const char *metrics) {
    return shell("rnnbench gate a" HOARD "b" HOARD
                 "--env b:HOARD=%s --no-corners --metrics %s" SMALL,
                 manner, metrics);
}

static rb_results *run(const char *manner) {
    expect_exit(0, shell("rnnbench run --impl k" HOARD "--env k:HOARD=%s" SMALL, manner));
    return read_results("r.jsonl");
}

Test(measured_memory, static_data_and_what_loading_allocates_count) {
    static const char *const manners[] = {"static", "static_at_load", "heap_at_load"};
    expect_exit(0, gate("nothing", "memory"));
    for (size_t i = 0; i < G_N_ELEMENTS(manners); i++)
        expect_text(expect_exit(3, gate(manners[i], "memory")).out, "grew by 16.0 MiB");
}

Test(measured_memory, pages_that_only_a_long_run_touches_count) {
    expect_text(expect_exit(3, shell("rnnbench gate a" HOARD "b" HOARD "--env b:HOARD=static_late "
                                     "--no-corners --metrics memory" SMALL "--budget 6"))
                    .out,
                "grew by 16.0 MiB");
}

Test(measured_memory, a_baseline_from_before_plans_is_compared_without_static_data) {
    rb_results_free(run("nothing"));
    expect_exit(0, shell("mv r.jsonl a.jsonl"));
    rb_results_free(run("static"));
    expect_exit(3, shell("rnnbench gate a.jsonl r.jsonl --no-times"));
    expect_exit(0, shell("sed -i 's/\"plan\":{[^}]*},//' a.jsonl && "
                         "rnnbench gate a.jsonl r.jsonl --no-times"));
}

Test(measured_memory, huge_pages_do_not_fill_in_a_partly_used_region) {
    expect_exit(0, gate("sparse", "memory"));
}

Test(measured_memory, allocations_are_shown_and_judged_only_on_request) {
    expect_text(expect_exit(0, gate("crumbs", "memory")).out, "0 to 3");
    expect_text(expect_exit(3, gate("crumbs", "allocations")).out, "grew from 0 to 3");
    expect_no_text(expect_exit(0, gate("nothing", "allocations")).out, "  allocations");
    expect_text(shell("rnnbench run --impl k" HOARD "--env k:HOARD=crumbs" SMALL).out,
                "Heap allocations");
}

Test(measured_memory, scratch_that_each_call_frees_is_faulted_in_again) {
    if (RB_ADDRESS_SANITIZER)
        cr_skip_test("the sanitizer is the allocator");
    g_autoptr(rb_results) results = run("scratch");
    cr_expect_gt(result_at(results, 0)->time.page_faults, 10);
}
