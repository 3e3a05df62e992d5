/* A verdict says what it rests on, and no flag of the compiler's is among that. */
#include "tests/support.h"

SCRATCH_SUITE(caveats);

#define CASE " mode=gru seq=2 hidden=20 "
#define CHECK "rnnbench check --impl naive" CASE
#define LOOSE "--tolerance 0.5; --skip-checks scales"

static const char *second_line(const char *text) {
    g_auto(GStrv) lines = g_strsplit(text, "\n", 3);
    return rb_intern(lines[1]);
}

Test(caveats, they_stand_under_the_verdict_in_every_format) {
    const char *shown =
        expect_exit(0, shell(CHECK "--tolerance 0.5 --skip-checks scales --out r.jsonl")).out;
    cr_expect_str_eq(second_line(shown), "Rests on: " LOOSE);
    static const char *const patterns[][2] = {
        {"table --details", "^PASS.*\nRests on: " LOOSE "\n"},
        {"md", "^## rnnbench PASS.*\n\n\\*\\*Rests on: " LOOSE "\\*\\*\n"},
        {"html", "PASS.*</h1><p[^>]*>Rests on: " LOOSE "</p>"},
        {"csv", ",rests_on,.*\n.*,\"'" LOOSE "\","},
        {"junit", "<testsuite .*\n *<properties><property name=\"rests_on\" value=\"" LOOSE "\"/>"},
        {"gbench", "\"verdict\": \"PASS.*\n *\"rests_on\": \"" LOOSE "\""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
        const char *report = shell("rnnbench report r.jsonl --format %s", patterns[i][0]).out;
        cr_expect(g_regex_match_simple(patterns[i][1], report, 0, 0), "%.3000s", report);
    }
}

Test(caveats, a_released_file_has_them_from_its_command) {
    expect_exit(0, shell(CHECK "--tolerance 0.5 --skip-checks scales --out r.jsonl && "
                               "sed -i -E 's/\"caveats\":\"[^\"]*\",//' r.jsonl"));
    expect_no_text(read_file("r.jsonl"), "caveats");
    cr_expect_str_eq(second_line(shell("rnnbench report r.jsonl").out), "Rests on: " LOOSE);
}

Test(caveats, what_is_as_strict_as_the_default_is_none) {
    expect_no_text(expect_exit(0, shell(CHECK)).out, "Rests on");
    expect_no_text(expect_exit(0, shell(CHECK "--tolerance 4e-5 --checks all --seed 3")).out,
                   "Rests on");
}

#define GATE "rnnbench gate a=naive b=naive --checks values --metrics memory --budget 0.01" CASE

Test(caveats, each_way_to_loosen_or_narrow_is_named) {
    expect_exit(0,
                shell(GATE "--out g.jsonl && rnnbench run --impl naive --budget 0.01 --checks "
                           "values --out a.jsonl" CASE "&& rnnbench run --impl naive --budget 0.01 "
                           "--checks values --tolerance 0.1 --out b.jsonl" CASE));
    static const char *const ways[][2] = {
        {CHECK "--checks values", "--checks values"},
        {CHECK "--tolerance naive:0.1", "naive declares tolerance=0.1"},
        {CHECK "--checks values --math naive:bf16", "naive declares math=bf16"},
        {CHECK "batch=1,2 --shard 1/2", "only shard 1/2"},
        {GATE, "--metrics memory"},
        {GATE "--no-corners --allow-fixed --allow-inconclusive",
         "--no-corners; --metrics memory; --budget 0.01; --allow-inconclusive; --allow-fixed"},
        {GATE "--threshold 9 --memory-threshold 5%",
         "a threshold of up to 9%; a memory threshold of up to 5%"},
        {GATE "threshold=40%", "a threshold of up to 40%"},
        {"rnnbench gate g.jsonl --allow-fixed",
         "--checks values; --metrics memory; --budget 0.01; --allow-fixed"},
        {"rnnbench gate a.jsonl b.jsonl --no-times --any-machine", "--no-times; --any-machine"},
        {"rnnbench gate a.jsonl b.jsonl --no-times", "--tolerance 0.1"},
        {"rnnbench gate a.jsonl b.jsonl --no-times --impl naive" CASE,
         "--impl naive; only 1 named case"},
        {"rnnbench gate a.jsonl a.jsonl --no-times", "a run compared with itself"},
        {"rnnbench report g.jsonl a.jsonl impl=naive", "only impl=naive"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++)
        expect_text(second_line(expect_exit(0, shell("%s", ways[i][0])).out), ways[i][1]);
}

Test(caveats, the_corner_line_counts_failures_and_accepted_ones_are_a_caveat) {
    write_file("r.jsonl",
               "{\"type\":\"result\",\"case\":\"mode=gru hidden=1 seq=1\",\"impl\":\"k\","
               "\"status\":\"unsupported\",\"corner\":true}\n"
               "{\"type\":\"result\",\"case\":\"mode=gru hidden=2 seq=1\",\"impl\":\"k\","
               "\"status\":\"crash\",\"corner\":true}\n"
               "{\"type\":\"result\",\"case\":\"mode=gru hidden=3 seq=1\",\"impl\":\"k\","
               "\"status\":\"fail\",\"corner\":true,\"accepted\":\"known:1\"}\n");
    const char *report = shell("rnnbench report r.jsonl").out;
    expect_text(report, "on the corners: 2 failed (1 accepted), 1 unsupported.");
    expect_text(second_line(report), "--known");
}

/* The judge's object, linked as the harness is but for what it calls, and both forms of the worker.
 * Linking is where -ffast-math adds the code that turns on flush-to-zero. */
static void build_with(const char *folder, const char *flags) {
    expect_exit(
        0, shell("B=$PWD/%s; env -u MAKEFLAGS make -s -j2 -C $SOURCE BUILD=$B SANITIZE= "
                 "CC=cc CPPFLAGS= LDFLAGS= %s --eval \"$B/judge: $B/obj/harness/judge/compare.o; "
                 "\\$(LINK_HARNESS) -Wl,--unresolved-symbols=ignore-all\" "
                 "$B/judge $B/libexec/rnnbench/worker{,.so}",
                 folder, flags));
}

Test(caveats, the_user_s_flags_do_not_reach_the_harness_s_arithmetic) {
    build_with("plain", "CFLAGS=-O3");
    build_with("fast", "CC='cc -ffast-math' CPPFLAGS=-ffinite-math-only "
                       "CFLAGS='-Ofast -march=native -fsingle-precision-constant' "
                       "LDFLAGS='-Ofast -funsafe-math-optimizations'");
    expect_exit(0, shell("for file in judge libexec/rnnbench/worker{,.so}; do "
                         "cmp plain/$file fast/$file || exit; done"));
}
