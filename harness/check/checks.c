#include "check/checks.h"

#include <string.h>

#include "base/error.h"
#include "model/cells.h"
#include "model/sizes.h"

/* Runs the step with another case. */
static bool step_as(struct rb_trial *trial, struct rb_case c, const char *doing) {
    return rb_trial_step(trial, &(struct rb_step){.doing = doing, .c = c});
}

static bool check_values(struct rb_trial *trial) {
    if (!step_as(trial, trial->c, NULL))
        return false;
    /* A file may expect dh0 and dc0 without giving a state, and only a state has gradients. */
    const struct rb_problem *p = &trial->c.problem;
    struct rb_step zeros = rb_plain_step(trial, "with initial states of zeros");
    zeros.own_file = zeros.c.problem.state = true;
    return trial->c.file == NULL || p->pass == RB_INFER || p->state || rb_trial_step(trial, &zeros);
}

/* For checks that watch the others' calls: there has to be one. */
static bool check_by_watching(struct rb_trial *trial) {
    return trial->calls > 0 ||
           rb_trial_step(trial, &(struct rb_step){.c = trial->c, .unjudged = true});
}

static bool check_outputs(struct rb_trial *trial) {
    struct rb_step step = rb_plain_step(trial, "into outputs that hold other numbers");
    step.c.problem.req = RB_WRITE;
    step.c.problem.final = step.dirty = true;
    for (int call = 0; call < 2; call++)
        if (!rb_trial_step(trial, &step))
            return false;
    /* The final states' old buffers are now unmapped, so any use of them faults. */
    step.doing = "with final=0 after final=1";
    step.c.problem.final = step.dirty = false;
    step.arrangement.move = RB_MOVE_DATA;
    return rb_trial_step(trial, &step);
}

static bool check_saturation(struct rb_trial *trial) {
    struct rb_step step = rb_plain_step(trial, "with data=saturated");
    step.c.data = RB_DATA_SATURATED;
    step.c.problem.bias = true;
    /* A narrow case has too few units to meet every offset in one draw. */
    for (; step.recipe.weights_draw < (trial->c.problem.hidden < 16 ? 3 : 1);
         step.recipe.weights_draw++)
        if (!rb_trial_step(trial, &step))
            return false;
    return true;
}

static bool check_sparse(struct rb_trial *trial) {
    struct rb_step step = rb_plain_step(trial, "with zero states, and zeros and outliers in x");
    step.recipe.sparse = true;
    /* After dense data, since a shortcut for zeros may leave old values behind. */
    return step_as(trial, trial->c, NULL) && rb_trial_step(trial, &step);
}

static bool check_repeat(struct rb_trial *trial) {
    const unsigned calls =
        (unsigned)CLAMP(RB_SPARE_FLOPS / rb_most_flops(&trial->c.problem), 5, 20);
    for (unsigned call = 1; call <= calls; call++) {
        const bool other = call > 3 && call % 2 == 0;
        struct rb_step step = rb_plain_step(
            trial, rb_intern_printf("in call %u of one context%s", call,
                                    other ? ", on new inputs at the same address" : ""));
        step.recipe.inputs_draw = other;
        if (!rb_trial_step(trial, &step))
            return false;
    }
    struct rb_step moved = rb_plain_step(trial, "after the buffers moved");
    moved.arrangement.move = RB_MOVE_DATA;
    return rb_trial_step(trial, &moved);
}

static bool check_weights(struct rb_trial *trial) {
    struct rb_step step = rb_plain_step(trial, NULL);
    if (!rb_trial_step(trial, &step))
        return false;
    step.doing = "with new weights at the same address";
    step.recipe.weights_draw = 1;
    if (!rb_trial_step(trial, &step))
        return false;
    step.doing = "with one row of one parameter changed";
    const struct rb_problem *p = &trial->c.problem;
    while (step.recipe.touch_ups < 2U + 2 * p->bias + (p->proj != 0) + p->peephole) {
        step.recipe.touch_ups++;
        if (!rb_trial_step(trial, &step))
            return false;
    }
    step.doing = "with the same weights at a new address";
    step.arrangement.move = RB_MOVE_ALL;
    if (!rb_trial_step(trial, &step))
        return false;
    step.doing = "with new weights and a new plan at once";
    step.recipe = (struct rb_recipe){0};
    step.c = rb_resized(step.c, step.c.problem.seq, step.c.problem.batch + 1);
    return rb_trial_step(trial, &step);
}

static bool step_reshaped(struct rb_trial *trial, struct rb_case c) {
    g_autofree char *id = rb_case_id(&c);
    return step_as(trial, c, rb_intern_printf("after planning %s in a used context", id));
}

static struct rb_case with_options_flipped(const struct rb_trial *trial) {
    struct rb_case c = trial->c;
    c.problem.req = RB_WRITE;
    bool *const options[] = {&c.problem.bias, &c.problem.state, &c.problem.final};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        *options[i] = !*options[i];
        if (!rb_trial_claims(trial, &c))
            *options[i] = !*options[i];
    }
    return c;
}

/* One thing at a time, since a cache's key may leave out any one. Widths double, so that a kernel
 * that takes only multiples of its vector takes them. */
static bool change_network(struct rb_trial *trial) {
    enum change { NOTHING, INPUT, HIDDEN, PROJ, PEEPHOLE, DIRECTION, LAYERS, MODE, CHANGES };
    struct rb_case c = rb_in_miniature(trial->c);
    for (enum change change = NOTHING; change < CHANGES; change++) {
        struct rb_case next = c;
        struct rb_problem *p = &next.problem;
        p->input *= change == INPUT ? 2 : 1;
        p->hidden *= change == HIDDEN ? 2 : 1;
        p->layers += change == LAYERS;
        p->peephole ^= change == PEEPHOLE;
        if (change == PROJ)
            p->proj = p->proj != 0 ? 2 * p->proj : trial->c.problem.hidden;
        if (change == DIRECTION)
            p->direction = (enum rb_direction)((p->direction + 1) % (RB_BI_SUM + 1));
        if (change == MODE) {
            p->mode = (enum rb_mode)((p->mode + 1) % rb_mode_count());
            p->proj = p->peephole = 0;
        }
        if (rb_case_conflict(&next) != NULL || !rb_trial_claims(trial, &next))
            continue;
        c = next;
        if (!step_reshaped(trial, c))
            return false;
    }
    return true;
}

static bool check_shapes(struct rb_trial *trial) {
    const struct rb_case c = trial->c;
    const size_t seq = c.problem.seq, batch = c.problem.batch;
    const struct rb_case crowd = rb_resized(c, MIN(seq, 2), 260);
    const struct rb_case shapes[] = {
        rb_resized(c, seq, 1),
        c,
        rb_resized(c, batch, seq), /* The same number of tokens, there and back. */
        c,
        rb_most_flops(&crowd.problem) < RB_SPARE_FLOPS ? crowd
                                                       : rb_resized(c, MIN(seq, 2), batch + 16),
        rb_resized(c, 2 * seq + 1, batch),
        rb_resized(c, 1, batch),
        c,
        with_options_flipped(trial),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++)
        if (!step_reshaped(trial, shapes[i]))
            return false;
    return change_network(trial) && step_reshaped(trial, c);
}

/* With the req twice, then without it, since a plugin might remember it. */
static bool check_req(struct rb_trial *trial, struct rb_case c, enum rb_req req,
                      const char *doing) {
    c.problem.req = req;
    if (!rb_trial_claims(trial, &c))
        return true;
    for (int call = 0; call < 2; call++)
        if (!step_as(trial, c, doing))
            return false;
    c.problem.req = RB_WRITE;
    return step_as(trial, c, rb_intern_printf("with req=write after a call %s", doing));
}

static bool check_in_place(struct rb_trial *trial) {
    struct rb_case c = trial->c;
    c.problem.state = c.problem.final = true;
    return check_req(trial, c, RB_INPLACE, "with req=inplace");
}

static bool check_accumulate(struct rb_trial *trial) {
    return check_req(trial, trial->c, RB_ADD, "with req=add");
}

static bool can_be_streamed(const struct rb_problem *problem) {
    return problem->seq > 1 && rb_directions(problem) == 1 && !problem->lengths;
}

static bool check_padding(struct rb_trial *trial) {
    const size_t seq = trial->c.problem.seq;
    struct rb_step step = {.c = rb_resized(trial->c, seq + 2, 4)};
    step.c.problem.lengths = true;
    /* Unsorted, with no full row; then other lengths under the same plan. */
    const char *const lengths[] = {rb_intern_printf("1:%zu:0:%zu", seq + 1, seq),
                                   rb_intern_printf("%zu:0:%zu:1", seq + 2, seq + 2)};
    for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++) {
        step.c.row_lengths = lengths[i];
        step.doing = rb_intern_printf("with seq=%zu lengths=%s", seq + 2, lengths[i]);
        if (!rb_trial_step(trial, &step))
            return false;
    }
    return true;
}

static bool is_training(const struct rb_problem *problem) {
    return problem->pass == RB_TRAIN;
}

static bool check_passes(struct rb_trial *trial) {
    struct rb_step step = rb_plain_step(trial, "in a forward pass that no backward pass follows");
    step.recipe.inputs_draw = 1;
    step.backward = RB_BACKWARD_NEVER;
    if (!rb_trial_step(trial, &step) ||
        !step_as(trial, trial->c, "after two forward passes in a row"))
        return false;
    step = rb_plain_step(trial, "with the buffers moved between forward and backward");
    step.arrangement.move = RB_MOVE_DATA;
    step.backward = RB_BACKWARD_UNMOVED;
    return rb_trial_step(trial, &step);
}

static bool check_alternate(struct rb_trial *trial) {
    static const struct {
        enum rb_pass pass;
        uint32_t weights_draw;
        const char *doing;
    } turns[] = {
        {RB_INFER, 0, "with pass=infer"},
        {RB_TRAIN, 0, "training after inference"},
        {RB_INFER, 1, "inferring with new weights after training"},
        {RB_TRAIN, 1, "training with weights that changed during inference"},
        {RB_TRAIN, 0, "training with new weights"},
        {RB_INFER, 0, "inferring with weights that changed during training"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(turns); i++) {
        struct rb_step step = rb_plain_step(trial, turns[i].doing);
        step.c.problem.pass = turns[i].pass;
        step.recipe.weights_draw = turns[i].weights_draw;
        if (!rb_trial_step(trial, &step))
            return false;
    }
    return true;
}

static bool step_placed(struct rb_trial *trial, enum rb_placement placement, const char *doing) {
    struct rb_step step = rb_plain_step(trial, doing);
    step.arrangement.placement = placement;
    return rb_trial_step(trial, &step) && rb_trial_close(trial, NULL);
}

static bool check_alignment(struct rb_trial *trial) {
    return step_placed(trial, RB_PLACE_MISALIGNED, "with every buffer one float off alignment");
}

static bool check_bounds(struct rb_trial *trial) {
    return step_placed(trial, RB_PLACE_AT_START, "with a guard page before every buffer") &&
           step_placed(trial, RB_PLACE_AT_END, "with a guard page after every buffer");
}

static bool check_threads(struct rb_trial *trial) {
    for (uint32_t threads = 1; threads <= 3; threads++) {
        rb_trial_use_threads(trial, threads);
        const char *doing = rb_intern_printf("on %u thread%s", threads, threads > 1 ? "s" : "");
        /* A race needs more than one chance, and a threaded path may have caches of its own. */
        for (uint32_t call = 0; call < 2 * threads - 1; call++) {
            struct rb_step step = rb_plain_step(trial, doing);
            if (call == 1) {
                step.doing = rb_intern_printf("%s, with new weights", doing);
                step.recipe.weights_draw = 1;
            } else if (call == 2) {
                step.doing = rb_intern_printf("%s, with one more row", doing);
                step.c = rb_resized(step.c, step.c.problem.seq, step.c.problem.batch + 1);
            }
            if (!rb_trial_step(trial, &step))
                return false;
        }
        if (!rb_trial_close(trial, NULL))
            return false;
    }
    return true;
}

const struct rb_named_check rb_checks[RB_CHECK_COUNT] = {
    [RB_VALUES] = {"values", "every output element against the oracle", check_values, 0},
    [RB_INPUTS] = {"inputs", "inputs and parameters are never written", check_by_watching, 0,
                   RB_CAUSE_WROTE_INPUT},
    [RB_REPEAT] = {"repeat", "repeated calls, new inputs, moved buffers", check_repeat, 6},
    [RB_WEIGHTS] = {"weights", "a new weights version at the same address", check_weights, 8},
    [RB_OUTPUTS] = {"outputs", "every output is written, and unwanted ones are not", check_outputs,
                    3, RB_CAUSE_UNWRITTEN},
    [RB_SATURATION] = {"saturation", "pre-activations of up to 1e4", check_saturation, 2},
    [RB_SPARSE] = {"sparse", "zero states; zeros and outliers in the inputs", check_sparse, 2},
    [RB_SHAPES] = {"shapes", "growing and shrinking shapes in one context", check_shapes, 16},
    [RB_IN_PLACE] = {"inplace", "final states on top of the initial ones", check_in_place, 3},
    [RB_ACCUMULATE] = {"accumulate", "req=add onto non-zero outputs", check_accumulate, 3},
    [RB_CHUNKS] = {"chunks", "a sequence fed in chunks equals the whole", rb_check_chunks, 2,
                   .applies = can_be_streamed},
    [RB_PADDING] = {"padding", "short and empty rows, with noise past their ends", check_padding,
                    8},
    [RB_ALTERNATE] = {"alternate", "training and inference by turns in one context",
                      check_alternate, 4, .applies = is_training},
    [RB_PASSES] = {"passes", "forward twice; buffers that move before backward", check_passes, 3,
                   .applies = is_training},
    [RB_ALIGNMENT] = {"alignment", "buffers one float off alignment", check_alignment, 1},
    [RB_BOUNDS] = {"bounds", "guard pages on both sides of every buffer", check_bounds, 2,
                   RB_CAUSE_OUT_OF_BOUNDS},
    [RB_THREADS] = {"threads", "1, 2 and 3 threads", check_threads, 9},
    [RB_FPMODE] = {"fpmode", "the floating-point mode is left alone", check_by_watching, 0,
                   RB_CAUSE_FP_MODE},
    [RB_MEMORY] = {"memory", "declared memory against measured", rb_check_memory, 0,
                   RB_CAUSE_UNDECLARED_MEMORY},
    [RB_LEAKS] = {"leaks", "flat memory over calls, plans and contexts", rb_check_leaks, 12},
};

bool rb_check_set_parse(const char *text, rb_check_set *checks, GError **error) {
    const char *names[RB_CHECK_COUNT + 2] = {[RB_CHECK_COUNT] = "all"};
    for (size_t i = 0; i < RB_CHECK_COUNT; i++)
        names[i] = rb_checks[i].name;
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    *checks = 0;
    for (char **word = words; *word != NULL; word++) {
        enum rb_check_id check = 0;
        while (names[check] != NULL && strcmp(names[check], g_strstrip(*word)) != 0)
            check++;
        if (names[check] == NULL) {
            g_autofree char *known = g_strjoinv(", ", (char **)names);
            return rb_bad_input(error, "--checks: no check is called '%s'; the checks are %s",
                                *word, known);
        }
        *checks |= check == RB_CHECK_COUNT ? rb_check_bit(check) - 1 : rb_check_bit(check);
    }
    return *checks != 0 || rb_bad_input(error, "--checks: name at least one check");
}

char *rb_checks_help(void) {
    GString *help = g_string_new("Checks:");
    for (size_t i = 0; i < RB_CHECK_COUNT; i++)
        g_string_append_printf(help, "\n  %-12s %s", rb_checks[i].name, rb_checks[i].help);
    return g_string_free(help, FALSE);
}
