#include "input/cases.h"
#include "tests/cases_support.h"

SCRATCH_SUITE(cases_csv);

#define TWO_CASES "mode=lstm hidden=512 seq=25 batch=4\nmode=gru hidden=64 seq=3\n"

Test(cases_csv, a_table_reads_the_same_however_it_was_saved) {
    const char *const tables[] = {
        "mode,hidden,seq,batch\nlstm,512,25,4\ngru,64,3,1",
        "```csv\nmode,hidden,proj,seq,batch\nlstm,512,None,25,4\ngru,64,NA,3,1\n```\n",
        "mode;hidden;seq;batch\nlstm;512;25;4\ngru;64;3;\n",
        "mode\thidden\tproj\tseq\tbatch\nlstm\t512\t\t25\t4\ngru\t64\t\t3\n",
        "\xef\xbb\xbf\"mode\",hidden,seq,batch\r\nlstm,512,25,4\r\ngru,64,3,1\r\n",
        "mode,hidden,seq,batch\rlstm,512,25,4\rgru,64,3,1\r",
        "Cell, Hidden Size ,SEQ_LEN,batchSize\nLSTM, 512 ,25,4.0\nGRU,64,3,1.0\n",
        "Shapes, 2024;;;\n;;;\nmode;hidden;seq;batch;\n\nlstm;512;25;4;\n;;;;\ngru;64;3;1;\n\n",
        "mode,hidden,seq,batch\nlstm,512,25,4\n#lstm,1,1,1\nmode,hidden,seq,batch\ngru,64,3,1\n",
        "mode,hidden,seq,batch\nlstm,5.12E+02,2.500000000000000000e+01,4E+00\ngru,64,3,1\n",
        "mode,hidden,seq,batch,bs,bidirectional\nlstm,512,25,4,4,FALSCH\ngru,64,3,,1,no\n",
        "|mode|hidden|seq|batch|\n|---|--:|--:|:-:|\n| lstm | 512 | 25 | 4 |\n|gru|64|3||\n",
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

Test(cases_csv, the_usual_names_of_columns_are_read) {
    const char *const columns[][3] = {
        {"bs", "8", "hidden=4 seq=2 batch=8"},
        {"mb", "8", "hidden=4 seq=2 batch=8"},
        {"N", "8", "hidden=4 seq=2 batch=8"},
        {"Batch size (N)", "8", "hidden=4 seq=2 batch=8"},
        {"\"Batch\nsize\"", "8", "hidden=4 seq=2 batch=8"},
        {"# layers", "3", "layers=3 hidden=4 seq=2"},
        {"No. of Layers", "3", "layers=3 hidden=4 seq=2"},
        {"numLayers", "3", "layers=3 hidden=4 seq=2"},
        {"bidir", "WAHR", "dir=bi hidden=4 seq=2"},
        {"Bidirectional?", "Y", "dir=bi hidden=4 seq=2"},
        {"dirMode", "CUDNN_BIDIRECTIONAL", "dir=bi hidden=4 seq=2"},
        {"go_backwards", "True", "dir=rev hidden=4 seq=2"},
        {"bidirectional,merge_mode", "True,sum", "dir=bi_sum hidden=4 seq=2"},
        {"proj_dim", "3", "hidden=4 proj=3 seq=2"},
        {"embedding_dim", "3", "input=3 hidden=4 seq=2"},
        {"d_in,d_proj", "5,3", "input=5 hidden=4 proj=3 seq=2"},
        {"emsize", "3", "input=3 hidden=4 seq=2"},
        {"has_bias", "false", "hidden=4 seq=2 bias=0"},
        {"return_state", "False", "hidden=4 seq=2 final=0"},
        {"batch_first", "True", "hidden=4 seq=2 layout=ntc"},
        {"time_major", "False", "hidden=4 seq=2 layout=ntc"},
        {"prop", "BWD_DW", "hidden=4 seq=2 pass=train"},
        {"training,features,units", "12.5,mfcc,ms", "hidden=4 seq=2"},
        {"Input (MB),ms per batch,batch time,batch,N", "7,7,7,1,7", "hidden=4 seq=2"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(columns); i++) {
        g_autofree char *table =
            g_strdup_printf("mode,hidden,seq,%s\nlstm,4,2,%s\n", columns[i][0], columns[i][1]);
        g_autofree char *id = g_strdup_printf("mode=lstm %s\n", columns[i][2]);
        write_file("t.csv", table);
        expect_ids("t.csv", id);
    }
}

Test(cases_csv, other_frameworks_tables_are_read) {
    const char *const tables[][2] = {
        {"Model,Type,Hidden Units,N,Timesteps\nSpeech,LSTM,4,8,2",
         "mode=lstm hidden=4 seq=2 batch=8\n"},
        {"alg,l,t,mb,slc,dhc\nLBR_GRU,2,3,4,5,6",
         "mode=gru layers=2 input=5 hidden=6 seq=3 batch=4\n"},
        {"# mode,hidden,seq,nonlinearity\nRNN,4,2,relu", "mode=rnn_relu hidden=4 seq=2\n"},
        {"class_name,units,steps,activation,reset_after\nGRU,4,2,tanh,False\nGRU,4,2,tanh,True\n"
         "SimpleRNN,4,2,tanh,",
         "mode=gru_classic hidden=4 seq=2\nmode=gru hidden=4 seq=2\nmode=rnn_tanh hidden=4 "
         "seq=2\n"},
        {"op_type,hidden_size,seq_length,linear_before_reset,layout\nGRU,4,2,0,1",
         "mode=gru_classic hidden=4 seq=2 layout=ntc\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        write_file("t.csv", tables[i][0]);
        expect_ids("t.csv", tables[i][1]);
    }
}

Test(cases_csv, a_guess_and_a_cell_without_a_header_are_never_silent) {
    const char *const tables[] = {
        "mode,hidden,seq,N\nlstm,512,25,4\ngru,64,3,1\n",
        ",mode,hidden,seq,batch\n0,lstm,512,25,4\n1,gru,64,3,1\n",
        "mode,hidden,seq,batch,,\nlstm,512,25,4,measure again\ngru,64,3,1\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        write_file("t.csv", tables[i]);
        cr_expect_str_not_empty(expect_ids("t.csv", TWO_CASES));
    }
}

Test(cases_csv, numbers_may_be_written_as_in_france) {
    write_file("t.csv", "mode;hidden;seq;Threshold (%)\ngru;1\u202f760;2;2,5\n");
    g_autoptr(GArray) cases = rb_cases_load((const char *[]){"t.csv", NULL}, NULL, NULL);
    cr_assert(cases != NULL && cases->len == 1);
    const struct rb_case *c = &g_array_index(cases, struct rb_case, 0);
    cr_expect(c->problem.hidden == 1760 && c->threshold == 0.025);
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
        {"mode,hidden,seq,batch,,\nlstm,8,2,1,32\n", "t.csv:2: '32'"},
        {"mode,,hidden,seq\nlstm,bi,8,2\n", "t.csv:2: 'bi'"},
        {"mode,hidden,seq,enc_layers\nlstm,8,2,1\nlstm,8,2,3\n", "t.csv:3: column 'enc_layers'"},
        {"mode,hidden,seq,trainBatchSize\nlstm,8,2,3\n", "t.csv:2: column 'trainBatchSize'"},
        {"mode,hidden,seq,N\nlstm,8,2,32x\n", "t.csv:2: column 'N'"},
        {"mode,hidden,seq,N,B\nlstm,8,2,3,4\n", "t.csv:2: column 'B'"},
        {"mode,hidden,seq,dir,merge_mode\nlstm,8,2,bi,ave\n", "t.csv:2: merge_mode"},
        {"mode,hidden,seq,activation\nrnn,8,2,sigmoid\n", "t.csv:2: mode"},
        {"mode,hidden,seq,batch\nlstm,8,2,NA\n", "t.csv:2: batch"},
        {"gru,1,1\n", "t.csv: no header row"},
        {"mode,hidden,seq\n", "t.csv: holds no cases"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        write_file("t.csv", mistakes[i][0]);
        expect_refusal("t.csv", mistakes[i][1]);
    }
}
