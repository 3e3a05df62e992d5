#include "input/cases.h"
#include "tests/cases_support.h"

SCRATCH_SUITE(cases_csv);

#define TWO_CASES "mode=lstm hidden=512 seq=25 batch=4\nmode=gru hidden=64 seq=3\n"

Test(cases_csv, a_table_reads_the_same_however_it_was_saved) {
    const char *const tables[] = {
        "mode,hidden,seq,batch\nlstm,512,25,4\ngru,64,3,1",
        "mode;hidden;seq;batch\nlstm;512;25;4\ngru;64;3;\n",
        "mode\thidden\tproj\tseq\tbatch\nlstm\t512\t\t25\t4\ngru\t64\t\t3\n",
        "\xef\xbb\xbf\"mode\",hidden,seq,batch\r\nlstm,512,25,4\r\ngru,64,3,1\r\n",
        "mode,hidden,seq,batch\rlstm,512,25,4\rgru,64,3,1\r",
        "Cell, Hidden Size ,SEQ_LEN,batchSize\nLSTM, 512 ,25,4.0\nGRU,64,3,1.0\n",
        "Shapes, 2024;;;\n;;;\nmode;hidden;seq;batch;\n\nlstm;512;25;4;\n;;;;\ngru;64;3;1;\n\n",
        "mode,hidden,seq,batch\nlstm,512,25,4\n#lstm,1,1,1\nmode,hidden,seq,batch\ngru,64,3,1\n",
        "mode,hidden,seq,batch\nlstm,5.12E+02,2.500000000000000000e+01,4E+00\ngru,64,3,1\n",
        ",mode,hidden,seq,batch,bidirectional\n0,lstm,512,25,4,FALSE\n1,gru,64,3,1,no\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        write_file("shapes.CSV", tables[i]);
        cr_expect_str_empty(expect_ids("shapes.CSV", TWO_CASES));
    }
}

Test(cases_csv, extra_columns_are_named_in_a_note) {
    write_file("t.csv", "model,mode,hidden,seq,batch,notes\n"
                        "a,lstm,512,25,4,\"two\nlines\"\n"
                        "b,gru,64,3,1,\n");
    expect_text(expect_ids("t.csv", TWO_CASES), "ignored the columns 'model', 'notes'");
}

Test(cases_csv, a_cell_may_hold_a_sweep_and_a_name_any_text) {
    write_file("t.csv", "name,mode,hidden,seq\n\"#1, \"\"caf\u00e9\"\"\",gru,\"128, 256\",1..2\n");
    g_autoptr(GArray) cases = rb_cases_load((const char *[]){"t.csv", NULL}, NULL, NULL);
    cr_assert(cases != NULL && cases->len == 4);
    const struct rb_case *last = &g_array_index(cases, struct rb_case, 3);
    cr_expect(last->problem.hidden == 256 && last->problem.seq == 2);
    cr_expect_str_eq(last->name, "#1, \"caf\u00e9\"");
}

Test(cases_csv, mistakes_and_ambiguous_cells_are_refused) {
    const char *const mistakes[][2] = {
        {"mode,hidden,seq,notes\ngru,1,1,\"a\nb\"\n\ngur,1,1\n",
         "t.csv:5: mode cannot be 'gur'; did you mean 'gru'?"},
        {"Title\nmode,hiden,seq\ngru,1,1\n",
         "t.csv:2: unknown column 'hiden'; did you mean 'hidden'?"},
        {"mode,hidden,seq,bacth\ngru,1,1,8\n",
         "t.csv:1: unknown column 'bacth'; did you mean 'batch'?"},
        {"mode,hidden,duration\ngru,1,1\n", "t.csv:1: no column for seq"},
        {"mode,hidden,seq,state_size\ngru,1,1,2\n", "gives hidden a second time"},
        {"mode,hidden,seq\ngru,,1\n", "t.csv:2: the case lacks hidden"},
        {"mode,hidden,seq\ngru,\"1,760\",1\n", "t.csv:2: hidden '1,760' is ambiguous"},
        {"mode;hidden;seq\ngru;1.000;1\n", "t.csv:2: hidden cannot be '1.000'"},
        {"mode,hidden,seq\ngru,1.02E+03,1\n", "t.csv:2: hidden cannot be '1.02E+03'"},
        {"mode,hidden,seq\ngru,1.25E+01,1\n", "t.csv:2: hidden cannot be '1.25E+01'"},
        {"mode,hidden,seq\ngru,1,760,50\n", "t.csv:2: '50' lies past the last column"},
        {"mode,hidden,seq,name\ngru,1,1,\"open\ngru,2,1,b\n", "t.csv:2: a stray or unclosed"},
        {"gru,1,1\n", "t.csv: no header row"},
        {"mode,hidden,seq\n", "t.csv: holds no cases"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        write_file("t.csv", mistakes[i][0]);
        expect_refusal("t.csv", mistakes[i][1]);
    }
}
