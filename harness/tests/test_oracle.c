#include <math.h>

#include "check/datasets.h"
#include "input/cases.h"
#include "judge/compare.h"
#include "oracle/generate.h"
#include "oracle/network.h"
#include "oracle/operations.h"
#include "oracle/oracle.h"
#include "tests/support.h"

TestSuite(oracle, .timeout = TEST_SECONDS);

static rb_dataset *generate(const char *line, bool exhaustive) {
    struct rb_case c;
    cr_assert(rb_case_parse(line, &c, NULL), "%s", line);
    return rb_dataset_generate(&c, &(struct rb_recipe){.seed = 7, .exhaustive = exhaustive});
}

static size_t slot_of(const rb_dataset *data, enum rb_role role) {
    return rb_slot_find(data->slots, role, 0, 0);
}

/* sum(y*dy) + sum(hn*dhn) + sum(cn*dcn), over the whole batch. */
static double loss(const rb_dataset *data) {
    g_autofree double **outputs = g_new0(double *, data->slots->len);
    rb_oracle_run(data, NULL, outputs);
    double sum = 0;
    for (size_t i = 0; i < data->slots->len; i++) {
        const struct rb_slot *slot = rb_slot_at(data->slots, i);
        if (slot->kind == RB_KIND_OUTPUT) {
            const float *weights = data->inputs[slot_of(data, rb_gradient_role(slot->role))];
            for (size_t at = 0; at < rb_dataset_count(data, i); at++)
                sum += outputs[i][at] * weights[at];
        }
        g_free(outputs[i]);
    }
    return sum;
}

static double slope(const rb_dataset *data, float *value) {
    const float original = *value, step = 4e-6F * fmaxf(1, fabsf(original));
    const float above = original + step, below = original - step;
    *value = above;
    const double high = loss(data);
    *value = below;
    const double low = loss(data);
    *value = original;
    return (high - low) / ((double)above - below);
}

Test(oracle, gradients_agree_with_finite_differences) {
    static const char *const networks[] = {
        "mode=rnn_tanh layers=3 dir=bi",
        "mode=rnn_relu layers=2 dir=bi_sum",
        "mode=gru layers=2 dir=bi lengths=3:0:2",
        "mode=gru_classic layers=2 dir=rev lengths=1:3:2",
        "mode=lstm layers=3 dir=bi proj=2 peephole=1 lengths=2:3:0",
        "mode=augru layers=2 dir=bi lengths=3:0:2",
        "mode=augru_classic layers=2 dir=bi_sum",
        "mode=lstm dir=bi_sum bias=0 state=0 final=0",
        "mode=rnn_tanh layers=2 clip=0.7",
        "mode=rnn_relu dir=bi clip=0.7",
        "mode=lstm layers=2 peephole=1 clip=0.7",
        "mode=lstm layers=2 proj=2 peephole=1 cell_clip=0.4 lengths=2:3:0",
        "mode=lstm dir=bi activation=relu",
        "mode=lstm peephole=1 gate_activation=hard_sigmoid data=saturated",
        "mode=lstm layers=2 activation=relu gate_activation=hard_sigmoid_6 clip=1 cell_clip=0.5",
        "mode=gru layers=2 activation=relu clip=0.7",
        "mode=gru_classic gate_activation=hard_sigmoid_6 data=saturated",
        "mode=augru dir=bi gate_activation=hard_sigmoid clip=0.7",
        "mode=augru_classic layers=2 activation=relu",
    };
    for (size_t n = 0; n < G_N_ELEMENTS(networks); n++) {
        g_autofree char *line =
            g_strconcat(networks[n], " input=2 hidden=3 seq=3 batch=3 pass=train", NULL);
        g_autoptr(rb_dataset) data = generate(line, true);
        for (size_t i = 0; i < data->slots->len; i++) {
            const struct rb_slot *slot = rb_slot_at(data->slots, i);
            if (slot->kind > RB_KIND_INPUT || slot->role == RB_LENGTHS)
                continue;
            const enum rb_role role = rb_gradient_role(slot->role);
            const double *gradient =
                data->expected[rb_slot_find(data->slots, role, slot->layer, slot->direction)];
            for (size_t at = 0; at < rb_dataset_count(data, i); at++)
                cr_assert_float_eq(slope(data, &data->inputs[i][at]), gradient[at], 1e-7,
                                   "%s: %s[%zu]", line, rb_slot_name(slot).text, at);
        }
    }
}

Test(oracle, agrees_with_the_stored_vectors) {
    g_autoptr(GDir) folder = g_dir_open(RB_SOURCE_DIR "/harness/tests/vectors", 0, NULL);
    size_t files = 0;
    for (const char *name; (name = g_dir_read_name(folder)) != NULL;) {
        if (!g_str_has_suffix(name, ".safetensors"))
            continue;
        g_autofree char *path =
            g_build_filename(RB_SOURCE_DIR "/harness/tests/vectors", name, NULL);
        g_autoptr(GArray) cases = rb_cases_load((const char *[]){path, NULL}, NULL, NULL);
        g_autoptr(rb_dataset) data =
            rb_dataset_load((struct rb_case *)cases->data, &(struct rb_recipe){0}, NULL);
        /* These were computed in fp32, the others in fp64. */
        const bool single = data->c.problem.peephole || data->c.problem.mode == RB_GRU_CLASSIC ||
                            g_str_has_prefix(name, "onnx-");
        g_autofree double **outputs = g_new0(double *, data->slots->len);
        rb_oracle_run(data, NULL, outputs);
        for (size_t i = 0; i < data->slots->len; i++) {
            for (size_t at = 0; outputs[i] != NULL && at < rb_dataset_count(data, i); at++)
                cr_assert_float_eq(outputs[i][at], data->expected[i][at], single ? 2e-6 : 1e-12,
                                   "%s", name);
            g_free(outputs[i]);
        }
        files++;
    }
    cr_assert_geq(files, 12);
}

/* The last layer's output, with two gates' weights in each other's places if they differ. */
static double *output_with_gates_swapped(const rb_dataset *data, size_t one, size_t other) {
    struct rb_network net = rb_network_new(data, NULL);
    for (struct rb_node *node = net.graph.nodes; node < net.graph.nodes + net.graph.count; node++)
        if ((node->operation == RB_NODE_INPUT || node->operation == RB_NODE_RECURRENT) &&
            (node->index == one || node->index == other))
            node->index = one + other - node->index;
    rb_network_forward(&net);
    double *y = g_steal_pointer(&net.sequences[net.problem->layers]);
    rb_network_free(&net);
    return y;
}

Test(oracle, a_description_with_another_gate_order_reads_weights_in_that_order) {
    static const char *const lines[] = {"mode=lstm hidden=3 seq=3 batch=2",
                                        "mode=gru_classic hidden=3 seq=3 batch=2"};
    for (size_t n = 0; n < G_N_ELEMENTS(lines); n++) {
        g_autoptr(rb_dataset) data = generate(lines[n], true);
        for (size_t i = 0; rb_slot_at(data->slots, i)->kind == RB_KIND_PARAMETER; i++) {
            const size_t block = rb_dataset_count(data, i) / rb_gates(&data->c.problem);
            for (float *second = data->inputs[i] + block, *at = second; at < second + block; at++) {
                const float held = at[0];
                at[0] = at[block];
                at[block] = held;
            }
        }
        g_autofree double *plain = output_with_gates_swapped(data, 1, 1);
        g_autofree double *swapped = output_with_gates_swapped(data, 1, 2);
        const double *expected = data->expected[slot_of(data, RB_Y)];
        cr_expect_gt(fabs(plain[0] - expected[0]), 1e-3, "%s", lines[n]);
        for (size_t at = 0; at < rb_dataset_count(data, slot_of(data, RB_Y)); at++)
            cr_expect_float_eq(swapped[at], expected[at], 1e-15, "%s", lines[n]);
    }
}

Test(oracle, repeated_rows_differ_from_their_neighbours) {
    g_autoptr(rb_dataset) data = generate("mode=lstm hidden=512 seq=16 batch=128", false);
    cr_assert_eq(data->rows, 8);
    for (size_t row = 0; row < 128; row++)
        for (size_t distance = 1; distance <= row; distance *= 2)
            cr_assert_neq(data->row_of[row], data->row_of[row - distance], "row %zu", row);
}

Test(oracle, exhaustive_repeats_no_row) {
    struct rb_case c;
    cr_assert(rb_case_parse("mode=lstm hidden=512 seq=16 batch=128", &c, NULL));
    g_autoptr(rb_dataset) data =
        rb_dataset_generate(&c, &(struct rb_recipe){.exhaustive = true, .inputs_only = true});
    cr_assert_eq(data->rows, 128);
}

static size_t count_kinks(const rb_dataset *data) {
    struct rb_network net = rb_network_new(data, NULL);
    rb_network_forward(&net);
    size_t kinks = 0;
    for (rb_term term = 0; term < net.graph.count; term++) {
        const struct rb_node *node = &net.graph.nodes[term];
        for (size_t i = 0; node->operation == RB_NODE_CLAMP && i < net.cell_count; i++)
            for (size_t at = 0; at < net.steps * net.problem->hidden; at++)
                kinks += rb_is_on_kink(node, net.cells[i].kink_margins[term],
                                       net.cells[i].tape[node->operands[0]][at]);
    }
    rb_network_free(&net);
    return kinks;
}

Test(oracle, relu_training_data_keeps_off_the_kink) {
    struct rb_case c;
    cr_assert(rb_case_parse("mode=rnn_relu layers=2 dir=bi hidden=96 seq=40 batch=16 pass=train "
                            "bias=0",
                            &c, NULL));
    g_autoptr(rb_dataset) raw = rb_dataset_generate(&c, &(struct rb_recipe){.inputs_only = true});
    g_autoptr(rb_dataset) nudged = rb_dataset_generate(&c, &(struct rb_recipe){0});
    cr_assert_gt(count_kinks(raw), 0);
    cr_assert_eq(count_kinks(nudged), 0);
}

Test(oracle, training_data_keeps_off_the_kinks_of_every_option) {
    static const char *const options[] = {"mode=lstm peephole=1 clip=0.7",
                                          "mode=lstm cell_clip=0.3", "mode=gru activation=relu",
                                          "mode=gru_classic gate_activation=hard_sigmoid"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        struct rb_case c;
        g_autofree char *line =
            g_strconcat(options[i], " input=200 hidden=64 seq=40 batch=16 pass=train", NULL);
        cr_assert(rb_case_parse(line, &c, NULL));
        g_autoptr(rb_dataset) raw =
            rb_dataset_generate(&c, &(struct rb_recipe){.inputs_only = true});
        g_autoptr(rb_dataset) nudged = rb_dataset_generate(&c, &(struct rb_recipe){0});
        cr_expect_gt(count_kinks(raw), 0, "%s", line);
        cr_expect_eq(count_kinks(nudged), 0, "%s", line);
    }
}

/* Judges the right answer, rounded to fp32, with one element moved by `error` times the RMS. */
static struct rb_judgement judge_with_error(rb_dataset *data, enum rb_role role, size_t at,
                                            double error) {
    const size_t slot = slot_of(data, role), count = rb_dataset_count(data, slot);
    const struct rb_extent extent = rb_dataset_extent(data, slot);
    g_assert(at < count && extent.rows > 0 && extent.width > 0);
    g_autofree float *actual = g_new0(float, count);
    for (size_t i = 0; i < count; i++)
        actual[i] = (float)data->expected[slot][i];
    actual[at] +=
        (float)(error * rb_dataset_part(data, slot, at / extent.rows / extent.width)->rms);
    const struct rb_tolerances tolerances = rb_default_tolerances();
    struct rb_judgement judgement = {0};
    rb_judge(data, slot, actual, false, &tolerances, &judgement);
    return judgement;
}

Test(oracle, the_limit_is_the_tolerance_times_the_rms_of_each_layer) {
    g_autoptr(rb_dataset) data = generate("mode=lstm layers=3 hidden=64 seq=9 batch=4", true);
    for (size_t layer = 0; layer < 3; layer++) {
        const size_t at = layer * 4 * 64 + 70;
        cr_expect_leq(judge_with_error(data, RB_HN, at, 4.9e-5).share, 1);
        const struct rb_judgement wrong = judge_with_error(data, RB_HN, at, 5.1e-5);
        cr_expect(rb_judgement_failed(&wrong));
        cr_expect_eq(wrong.worst.index, at);
        cr_expect_eq(wrong.wrong, 1);
    }
}

Test(oracle, a_wide_tolerance_does_not_make_data_ill_conditioned) {
    g_autoptr(rb_dataset) data = generate("mode=gru input=1 hidden=4 seq=600 data=lasting", true);
    /* Rounding is amplified here, though by far too little to hide a fault. */
    const struct rb_judgement near = judge_with_error(data, RB_HN, 0, 1e-4);
    cr_assert(!rb_judgement_failed(&near) && near.rounding_limited && !near.ill_conditioned);

    const size_t hn = rb_slot_find(data->slots, RB_HN, 0, 0);
    float actual[4];
    for (size_t unit = 0; unit < G_N_ELEMENTS(actual); unit++)
        actual[unit] = (float)(data->expected[hn][unit] + 1.1e-2 * data->parts[hn]->rms);
    struct rb_tolerances wide = rb_default_tolerances();
    wide.of_role[RB_HN] = 1e-2;
    struct rb_judgement far = {0};
    rb_judge(data, hn, actual, false, &wide, &far);
    cr_expect(rb_judgement_failed(&far));
}

Test(oracle, nan_and_infinity_fail) {
    g_autoptr(rb_dataset) data = generate("mode=gru hidden=5 seq=2", true);
    cr_expect_gt(judge_with_error(data, RB_Y, 3, NAN).share, 1);
    cr_expect_gt(judge_with_error(data, RB_Y, 9, -INFINITY).share, 1);
}

Test(oracle, padding_has_no_tolerance) {
    g_autoptr(rb_dataset) data = generate("mode=gru hidden=4 seq=2 lengths=2:1", true);
    cr_expect_gt(judge_with_error(data, RB_Y, 15, 1e-9).share, 1);
    cr_expect_leq(judge_with_error(data, RB_Y, 11, 1e-9).share, 1);
}

Test(oracle, tolerances_are_set_for_all_tensors_or_one) {
    struct rb_tolerances tolerances = rb_default_tolerances();
    cr_assert(rb_tolerances_parse("1e-3, grad=2e-3", &tolerances, NULL));
    cr_expect_eq(tolerances.of_role[RB_HN], 1e-3);
    cr_expect_eq(tolerances.of_role[RB_GRAD_BIAS_HH], 2e-3);
    static const char *const bad[] = {"0", "nan", "2", "z=1e-3", "y=", "1e-3x"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        cr_expect_not(rb_tolerances_parse(bad[i], &tolerances, NULL), "%s", bad[i]);
}
