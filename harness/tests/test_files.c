/* No command writes over what it reads, or two things into one file. */
#include "tests/support.h"

SCRATCH_SUITE(files);

#define CHECK "rnnbench check --impl naive --checks values --overwrite "
#define SMALL " mode=gru hidden=4 seq=2 "

static void expect_refused_whole(const char *const *commands) {
    const char *listing = "find . -type f -exec cksum {} + | sort";
    const char *before = shell("%s", listing).out;
    for (; *commands != NULL; commands++) {
        const struct outcome outcome = shell("%s", *commands);
        cr_expect_eq(outcome.exit, 2, "%s", *commands);
        cr_assert_str_eq(shell("%s", listing).out, before, "%s", *commands);
    }
}

Test(files, an_input_is_spared_under_any_name) {
    write_file("c.cases", SMALL);
    expect_exit(0, shell("ln c.cases hard; ln -s c.cases soft; mkdir -p a/b; ln -s a/b down"));
    expect_refused_whole((const char *[]){
        CHECK "c.cases --out c.cases", CHECK "c.cases --out \"$PWD/./c.cases\"",
        CHECK "c.cases --out hard", CHECK "c.cases --out soft", CHECK "soft --out c.cases",
        CHECK "c.cases --out new/../c.cases", CHECK "c.cases --out down/new/../../../soft",
        CHECK "c.cases --markdown soft", CHECK "soft --junit hard", CHECK "c.cases >>c.cases",
        "rnnbench cases c.cases >>c.cases", NULL});
    expect_exit(0, shell(CHECK "c.cases --out a/c.cases"));
}

Test(files, every_kind_of_input_is_spared) {
    write_file("top", "--batch=shapes\n");
    write_file("shapes", "--alg=VANILLA_LSTM l1t2mb1sic4\n");
    write_file("known", "*\n");
    expect_exit(1, shell("cp $BUILT/lib/rnnbench/naive.so p.so; " CHECK SMALL
                         "--tolerance 1e-12 --dump ."));
    expect_exit(0,
                shell(CHECK "--benchdnn top --known known --impl ./p.so *.safetensors "
                            "--out runs/r.jsonl && cp runs/r.jsonl r.png && ln -s runs/r.jsonl l"));
    expect_refused_whole((const char *[]){
        CHECK "--benchdnn top --out top", CHECK "--benchdnn top --out shapes",
        CHECK SMALL "--known known --out known", CHECK SMALL "--impl ./p.so --out p.so",
        CHECK "*.safetensors --out *.safetensors",
        "rnnbench gate ./p.so naive --overwrite --out p.so" SMALL,
        "rnnbench gate r.png runs --overwrite --out r.png",
        "rnnbench gate r.png runs --overwrite --out l", "rnnbench report runs --format md --out l",
        "rnnbench report runs >>l", "rnnbench plot r.png --out .", NULL});
}

Test(files, two_outputs_are_never_one_file_unless_it_is_a_device) {
    expect_exit(0, shell("ln -s later dangling; ln -s . here; : >log"));
    expect_refused_whole((const char *[]){
        CHECK SMALL "--out r --markdown ./r", CHECK SMALL "--markdown new/r --junit here/new/r",
        CHECK SMALL "--out dangling --junit later", CHECK SMALL "--out r --dump r/",
        CHECK SMALL "--out log >log", NULL});
    expect_exit(0, shell(CHECK SMALL "--out /dev/null --junit /dev/null --markdown /dev/stdout"));
}

Test(files, a_bare_name_is_a_folder_of_results_unless_it_is_an_implementation) {
    expect_exit(0, shell(CHECK SMALL "--out base.jsonl && for name in runs old naive; do "
                                     "mkdir $name; cp base.jsonl $name; done"));
    static const char *const sides[] = {"base.jsonl runs", "old runs", "old naive", "naive runs/"};
    for (size_t i = 0; i < G_N_ELEMENTS(sides); i++)
        expect_exit(0, shell("rnnbench gate --no-times %s", sides[i]));
    expect_exit(1, shell("rnnbench gate naive naive --no-corners --tolerance 1e-12" SMALL));
    expect_exit(2, shell("rnnbench gate base.jsonl blas"));
}

Test(files, a_closed_stream_never_becomes_a_result_file_or_a_socket) {
    static const char *const closings[] = {"<&-", "2>&-", "<&- 2>&-", ">&- 2>&-"};
    for (size_t i = 0; i < G_N_ELEMENTS(closings); i++) {
        const bool can_print = closings[i][0] != '>';
        expect_exit(can_print ? 0 : 5,
                    shell("timeout 60 " CHECK SMALL "--overwrite --out r.jsonl %s", closings[i]));
        g_autoptr(rb_results) results = read_results("r.jsonl");
        cr_expect_eq(result_at(results, 0)->status, RB_PASS);
    }
}
