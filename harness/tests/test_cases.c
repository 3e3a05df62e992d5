#include "base/rng.h"
#include "input/cases.h"
#include "model/sizes.h"
#include "tests/cases_support.h"

SCRATCH_SUITE(cases);

static GArray *loaded(const char *word) {
    GArray *cases = rb_cases_load((const char *[]){word, NULL}, NULL, NULL);
    cr_assert_not_null(cases, "%s", word);
    return cases;
}

static double total_flops(const GArray *cases) {
    double flops = 0;
    for (size_t i = 0; i < cases->len; i++) {
        const struct rb_case *c = &g_array_index(cases, struct rb_case, i);
        flops += rb_flops(&c->problem, rb_case_most_tokens(c));
    }
    return flops;
}

Test(cases, lists_and_ranges_expand_to_their_product) {
    expect_ids("mode=gru 'hidden=3..13*2' seq=8..20+8", "mode=gru hidden=3 seq=8\n"
                                                        "mode=gru hidden=3 seq=16\n"
                                                        "mode=gru hidden=6 seq=8\n"
                                                        "mode=gru hidden=6 seq=16\n"
                                                        "mode=gru hidden=12 seq=8\n"
                                                        "mode=gru hidden=12 seq=16\n");
    expect_ids("'mode=gru hidden=1..2, 9' 'name=two words' seq=1", "mode=gru hidden=1 seq=1\n"
                                                                   "mode=gru hidden=2 seq=1\n"
                                                                   "mode=gru hidden=9 seq=1\n");
}

Test(cases, conflicts_and_repeats_are_left_out_and_counted) {
    const char *notes = expect_ids("mode=gru,rnn_tanh,lstm,LSTM hidden=4 proj=2 seq=1",
                                   "mode=lstm hidden=4 proj=2 seq=1\n");
    expect_text(notes, "left out 2 cases: proj needs mode=lstm");
    expect_text(notes, "left out 1 case: repeats");
    expect_ids("mode=gru hidden=4 seq=2,3 batch=1,2 state=0,1 req=inplace lengths=3:1",
               "mode=gru hidden=4 seq=3 batch=2 req=inplace lengths=3:1\n");
}

Test(cases, files_and_words_keep_their_order) {
    write_file("a.cases", "\xef\xbb\xbf# Mine\r\n\r\nmode=gru hidden=1 seq=1 # why\r\n");
    write_file("x=1.cases", "mode=gru hidden=3 seq=1");
    expect_ids("a.cases mode=gru x=1.cases hidden=2 seq=1", "mode=gru hidden=1 seq=1\n"
                                                            "mode=gru hidden=2 seq=1\n"
                                                            "mode=gru hidden=3 seq=1\n");
    expect_ids("<(echo mode=gru hidden=1 seq=1)", "mode=gru hidden=1 seq=1\n");
}

Test(cases, a_mistake_is_named_with_its_file_and_line) {
    const char *const mistakes[][2] = {
        {"mode=lstm hiden=4 seq=1", "unknown key 'hiden'; did you mean 'hidden'?"},
        {"mode=lsmt hidden=4 seq=1", "mode cannot be 'lsmt'; did you mean 'lstm'?"},
        {"mode=lstm hidden=4", "the case lacks seq"},
        {"lstm hidden=4 seq=1", "'lstm' is not a key=value word"},
        {"mode=gru hidden= seq=1", "hidden lacks a value"},
        {"mode=gru hidden=0 seq=1", "hidden cannot be '0'"},
        {"mode=gru hidden=-4 seq=1", "hidden cannot be '-4'"},
        {"mode=gru hidden=18446744073709551617 seq=1", "hidden cannot be '18446744073709551617'"},
        {"mode=gru hidden=8..4 seq=1", "hidden cannot be '8..4': a range must rise"},
        {"mode=gru hidden=1..4*1 seq=1", "hidden cannot be '1..4*1': a range must rise"},
        {"mode=gru hidden=1..4+0 seq=1", "hidden cannot be '1..4+0': a range must rise"},
        {"mode=gru hidden=1,024 seq=1", "hidden has ',024'"},
        {"mode=gru hidden=4 state_size=8 seq=1", "hidden is given twice"},
        {"mode=gru hidden=4 seq=2 lengths=2:", "lengths cannot be '2:'"},
        {"mode=gru hidden=4 seq=2 lengths=3", "no such case can exist: lengths cannot exceed seq"},
        {"mode=gru hidden=4 seq=2 peephole=1", "no such case can exist: peephole needs mode=lstm"},
        {"mode=gru hidden=4 seq=2 name=\"open", "no closing quote"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        g_autofree char *text = g_strconcat("mode=gru hidden=1 seq=1\n\n", mistakes[i][0], NULL);
        g_autofree char *message = g_strconcat("bad.cases:3: ", mistakes[i][1], NULL);
        write_file("bad.cases", text);
        expect_refusal("bad.cases", message);
    }
}

Test(cases, nothing_to_read_is_bad_input) {
    write_file("empty.cases", "# Nothing yet\n");
    expect_refusal("", "no cases");
    expect_refusal("smoke empty.cases", "empty.cases: holds no cases");
    expect_refusal("gone.cases", "gone.cases: No such file");
    expect_refusal("smok", "did you mean 'smoke'?");
    expect_refusal(".", "is a folder");
}

Test(cases, text_that_is_not_utf8_is_refused_by_name) {
    write_file("a.cases", "mode=gru hidden=1 seq=1\nname=caf\xe9 mode=gru hidden=2 seq=1\n");
    expect_refusal("a.cases", "a.cases:2:");
    write_file("a.csv", "name,mode,hidden,seq\ncaf\xe9,gru,1,1\n");
    expect_refusal("a.csv", "a.csv:2:");
    write_file("shapes", "sic4n\"caf\xe9\"");
    write_file("batch", "--batch=shapes");
    expect_refusal("--benchdnn batch", "shapes:1:");
    expect_exit(0, shell("echo mode=gru hidden=1 seq=1 | iconv -t UTF-16LE >wide.cases"));
    expect_refusal("wide.cases", "wide.cases:1:");
    expect_refusal("mode=gru hidden=1 seq=1 name=caf\xe9", "UTF-8");
    expect_exit(0, shell("cp \"$SOURCE\"/harness/tests/vectors/peephole-* caf\xe9.safetensors"));
    expect_refusal("caf\xe9.safetensors", "UTF-8");
}

Test(cases, other_formats_get_advice_of_their_own) {
    expect_exit(0, shell("printf 'PK\\3\\4\\0\\377' | tee a.XLSX a.pt a.onnx >a.gz"));
    expect_refusal("a.XLSX", "CSV");
    expect_refusal("a.pt", "export_pytorch.py");
    expect_refusal("a.onnx", ".safetensors");
    expect_refusal("a.gz", "unpack");
    write_file("batch", "# Mine\n--alg=LBR_GRU sic4\n");
    expect_refusal("batch", "--benchdnn");
    write_file("a.json", "mode=gru hidden=1 seq=1");
    expect_ids("a.json", "mode=gru hidden=1 seq=1\n");
}

Test(cases, a_table_may_have_any_name) {
    write_file("shapes.txt", "# Mine\nmode\thidden\tseq\ngru\t4\t2\n");
    expect_ids("shapes.txt", "mode=gru hidden=4 seq=2\n");
    expect_ids("<(tr '\\t' , <shapes.txt)", "mode=gru hidden=4 seq=2\n");
    write_file("lines.txt", "# mode,hidden,seq\nmode=gru hidden=4 seq=2\n");
    expect_ids("lines.txt", "mode=gru hidden=4 seq=2\n");
}

Test(cases, every_file_that_was_read_is_listed) {
    write_file("a.cases", "mode=gru hidden=1 seq=1");
    write_file("batch", "--batch=shapes");
    write_file("shapes", "sic4");
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    g_autoptr(GArray) cases = rb_cases_load_listing((const char *[]){"a.cases", NULL},
                                                    (const char *[]){"batch", NULL}, files, NULL);
    cr_assert(cases != NULL && files->len == 3);
    cr_expect_str_eq(files->pdata[2], "shapes");
}

Test(cases, sizes_are_exact_past_32_bits) {
    expect_ids("--sizes mode=lstm layers=4 dir=bi input=1024 hidden=2048 seq=2048 batch=512 | "
               "tail -n 1 | cut -f 2-",
               "738871813865472\t352452608\t23018864640\t12924747776\t17219715072\t115964116992\t"
               "7508131840\t9344974848\n");
}

Test(cases, every_suite_loads_by_name_without_notes) {
    const char *const counts[][2] = {
        {"smoke", "12\n"},
        {"deepbench_train", "106\n"},
        {"deepbench_server", "69\n"},
        {"deepbench_device", "3\n"},
        {"gnmt", "77\n"},
        {"deepspeech2", "36\n"},
        {"rnnt", "5\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        g_autofree char *arguments = g_strconcat(counts[i][0], " | wc -l", NULL);
        cr_expect_str_empty(expect_ids(arguments, counts[i][1]));
    }
}

Test(cases, corners_use_every_feature_and_smoke_stays_cheap) {
    g_autoptr(GArray) corners = loaded("corners");
    uint64_t features = 0;
    for (size_t i = 0; i < corners->len; i++)
        features |= rb_features_needed(&g_array_index(corners, struct rb_case, i).problem);
    cr_expect_eq(features, rb_case_features());
    g_autoptr(GArray) smoke = loaded("smoke");
    cr_expect_lt(total_flops(smoke), 30e9);
}

Test(cases, shards_hold_every_case_once) {
    expect_exit(0, shell("diff <(rnnbench cases gnmt | sort) "
                         "<(for k in 1 2 3; do rnnbench cases gnmt --shard $k/3; done | sort)"));
    expect_ids("mode=gru hidden=1 seq=1 --shard 2/2", "");
    expect_refusal("smoke --shard 0/2", "K from 1 to N");
    expect_refusal("smoke --shard 3/2", "K from 1 to N");
    expect_refusal("smoke --shard 2", "K from 1 to N");
}

Test(cases, shards_cost_about_the_same) {
    const char *sweep = "mode=lstm,gru hidden=256..2048+256 seq=50,100 batch=16,64";
    g_autoptr(GArray) all = loaded(sweep);
    for (uint32_t index = 1; index <= 4; index++) {
        g_autoptr(GArray) part = loaded(sweep);
        rb_cases_keep_shard(part, (struct rb_shard){index, 4});
        cr_expect_float_eq(total_flops(part) / total_flops(all), 0.25, 0.02);
    }
}

Test(cases, a_random_range_holds_exactly_its_steps) {
    struct rb_rng rng = rb_rng_new(3, 0);
    for (int round = 0; round < 200; round++) {
        const size_t first = 1 + rb_rng_below(&rng, 50), last = first + rb_rng_below(&rng, 200);
        const size_t step = 1 + rb_rng_below(&rng, 30);
        g_autofree char *line =
            g_strdup_printf("mode=gru seq=1 hidden=%zu..%zu+%zu", first, last, step);
        g_autoptr(GArray) cases = loaded(line);
        cr_assert_eq(cases->len, (last - first) / step + 1, "%s", line);
        for (size_t i = 0; i < cases->len; i++)
            cr_assert_eq(g_array_index(cases, struct rb_case, i).problem.hidden, first + i * step);
    }
}
