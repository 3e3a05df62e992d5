/* Where a worker's threads run, and what of the user's machine must not count against a plugin. */
#include "base/sanitizer.h"
#include "host/cpus.h"
#include "tests/support.h"

SCRATCH_SUITE(workers);

#define UNRULY " --impl k=$BUILT/tests/unruly.so "
/* The size on which the plugin shows its manner. */
#define SMALL " mode=lstm hidden=3 seq=2 --checks values --out r.jsonl --overwrite "
#define BRIEFLY " --budget 0.001 "

static void need_two_cpus(void) {
    if (rb_available_cpus() < 2)
        cr_skip_test("this takes two CPUs");
}

/* The distinct lines that mock/team.c wrote. */
static const char *cpus_of_calls(const char *team, const char *arguments) {
    return expect_exit(
               0,
               shell("rnnbench run --impl k=$BUILT/tests/team.so --env k:TEAM=%s %s" SMALL BRIEFLY
                     ">&2 && sort -u cpus && rm cpus",
                     team, arguments))
        .out;
}

Test(workers, two_threads_never_share_a_cpu_in_a_timed_call) {
    need_two_cpus();
    static const char *const teams[] = {"openmp", "openmp --env k:OMP_PROC_BIND=true", "pool",
                                        "each_call"};
    for (size_t i = 0; i < G_N_ELEMENTS(teams); i++) {
        const char *calls = cpus_of_calls(teams[i], "--threads 2");
        cr_expect(g_regex_match_simple("^((\\d+) (?!\\2\n)\\d+\n)+$", calls, 0, 0), "%s:\n%s",
                  teams[i], calls);
    }
}

Test(workers, the_listed_cpus_are_taken_in_their_order) {
    need_two_cpus();
    const size_t first = rb_next_cpu(0), second = rb_next_cpu(first);
    cr_expect_str_eq(cpus_of_calls("none", rb_intern_printf("--cpus %zu,%zu", first, second)),
                     rb_intern_printf("%zu -1\n", first));
    cr_expect_str_eq(cpus_of_calls("each_call", rb_intern_printf("--cpus %zu", second)),
                     rb_intern_printf("%zu %zu\n", second, second));
    expect_exit(2, shell("rnnbench run --impl naive --cpus 8191" SMALL));
}

Test(workers, threading_variables_come_from_env_flags_alone) {
    static const char *const variables[] = {"OMP_THREAD_LIMIT=1", "OMP_MAX_ACTIVE_LEVELS=0",
                                            "OMP_DYNAMIC=true", "GOMP_CPU_AFFINITY=0"};
#define REFUSING UNRULY SMALL "--env k:MANNER=refuses_variable --env k:VARIABLE=${V%%%%=*} "
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++) {
        expect_exit(0, shell("V=%s; env $V rnnbench run" REFUSING BRIEFLY, variables[i]));
        expect_exit(1, shell("V=%s; rnnbench check" REFUSING "--env k:$V", variables[i]));
    }
}

Test(workers, a_write_to_the_bias_is_not_blamed_on_the_next_plugin) {
    static const char *const verbs[] = {"check", "run" BRIEFLY};
    for (size_t i = 0; i < G_N_ELEMENTS(verbs); i++) {
        shell("rnnbench %s" UNRULY "--impl naive --env k:MANNER=writes_bias" SMALL, verbs[i]);
        cr_expect_str_eq(statuses_in("r.jsonl", "naive"), "3:pass", "%s", verbs[i]);
    }
}

Test(workers, a_closed_pipe_is_no_crash) {
    shell("mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; rnnbench check" UNRULY SMALL
          "--env k:MANNER=prints >&4 2>&4");
    cr_expect_str_eq(statuses_in("r.jsonl", "k"), "3:pass");
}

Test(workers, a_crash_on_refused_memory_is_the_machines_fault) {
    if (RB_ADDRESS_SANITIZER)
        cr_skip_test("the sanitizer needs all the address space");
    expect_exit(0, shell("rnnbench check" UNRULY SMALL "--env k:MANNER=needs_a_gibibyte"));
    const struct outcome limited =
        shell("ulimit -v 1000000; rnnbench check" UNRULY SMALL "--env k:MANNER=needs_a_gibibyte");
    expect_text(expect_exit(5, limited).err, "ulimit -v");
    cr_expect_str_eq(statuses_in("r.jsonl", "k"), "");
}

Test(workers, a_crash_has_a_backtrace_that_ends_in_the_plugin) {
    expect_exit(1, shell("rnnbench check" UNRULY SMALL "--env k:MANNER=aborts"));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    const char *backtrace =
        g_array_index(result_at(results, 0)->errors, struct rb_error_record, 0).backtrace;
    cr_assert_not_null(backtrace);
    cr_expect(g_regex_match_simple("unruly\\.so[^\n]*$", backtrace, 0, 0), "%s", backtrace);
}

/* A worker that another thread starts meanwhile would hold the pipe open, and hang the run. */
Test(workers, no_worker_can_inherit_the_pipe_of_a_backtrace) {
    write_file("addr2line", "#!/bin/sh\n"
                            "for fd in /proc/$PPID/fd/*; do\n"
                            "  [ $fd -ef /proc/$$/fd/1 ] || continue\n"
                            "  flags=$(sed -n 's/^flags:.//p' /proc/$PPID/fdinfo/${fd##*/})\n"
                            "  [ -z \"$flags\" ] || echo $((flags / 02000000 % 2)) >>seen\n"
                            "done\n");
    expect_exit(1, shell("chmod +x addr2line && PATH=$PWD:$PATH rnnbench check" UNRULY SMALL
                         "--env k:MANNER=aborts"));
    cr_expect_str_eq(shell("sort -u seen").out, "1\n", "O_CLOEXEC is not set");
}

Test(workers, another_allocator_works_and_its_memory_is_not_measured) {
    if (RB_ADDRESS_SANITIZER)
        cr_skip_test("the sanitizer is the allocator");
    expect_exit(0, shell("rnnbench run --impl a=naive,b=naive "
                         "--env b:LD_PRELOAD=$BUILT/tests/allocator.so" SMALL BRIEFLY));
    g_autoptr(rb_results) results = read_results("r.jsonl");
    cr_expect_not(result_at(results, 0)->memory.unmeasured);
    cr_expect(result_at(results, 1)->memory.unmeasured);
    cr_expect_gt(rb_length(result_at(results, 1)->warnings), 0);
}

Test(workers, a_mapping_is_counted_through_its_cuts) {
    write_file("script", "unmap_all 4\nunmap_most 5\n");
    expect_exit(1, shell("rnnbench check --impl" MOCK
                         "--checks leaks --out r.jsonl mode=gru hidden=4,5 seq=2"));
    cr_expect_str_eq(statuses_in("r.jsonl", NULL), "4:pass 5:fail");
}
