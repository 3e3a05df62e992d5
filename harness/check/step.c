#include "arena/verify.h"
#include "base/units.h"
#include "check/trial.h"

/* What a context may hold beyond what it declares: its own structs and its libraries' handles. */
#define BOOKKEEPING_BYTES (64 << 10)
#define BOOKKEEPING_BYTES_PER_LAYER (16 << 10)
#define BOOKKEEPING_SHARE 0.1

static bool watches(const struct rb_trial *trial, enum rb_check_id check) {
    return (trial->watched & rb_check_bit(check)) != 0;
}

struct rb_step rb_plain_step(const struct rb_trial *trial, const char *doing) {
    return (struct rb_step){.doing = doing, .c = trial->c};
}

struct rb_case rb_resized(struct rb_case c, size_t seq, size_t batch) {
    if (seq != c.problem.seq || batch != c.problem.batch)
        c.row_lengths = NULL;
    c.problem.seq = seq;
    c.problem.batch = batch;
    return c;
}

struct rb_case rb_in_miniature(struct rb_case c) {
    c.problem.lengths = false;
    c.row_lengths = NULL;
    return rb_resized(c, MIN(c.problem.seq, 2), MIN(c.problem.batch, 2));
}

bool rb_trial_claims(const struct rb_trial *trial, const struct rb_case *c) {
    return (rb_features_needed(&c->problem) & ~trial->plugin->features) == 0;
}

bool rb_trial_expect(struct rb_trial *trial, bool succeeded) {
    if (!succeeded)
        trial->failure = trial->session->failure;
    return succeeded;
}

void rb_trial_use_threads(struct rb_trial *trial, uint32_t threads) {
    trial->session = rb_checker_session(trial->checker, trial->plugin, threads);
    /* One thread and the harness never run at once, and waking each other across CPUs would take a
     * third of a small case's time. More threads must really run side by side. */
    rb_unpin(&trial->checker->cpus);
    const struct rb_cpu_share *share = trial->checker->share;
    if (threads == 1)
        rb_pin(share != NULL ? share->home : rb_current_cpu(), 1);
    rb_process_follow(&trial->session->process);
    trial->session->timeout = trial->timeout;
    trial->session->guards = (struct rb_guards){.inputs = watches(trial, RB_INPUTS),
                                                .bounds = watches(trial, RB_BOUNDS),
                                                .fp_mode = watches(trial, RB_FPMODE)};
}

static bool is_trial_case(const struct rb_trial *trial, const struct rb_case *c) {
    const struct rb_case asked = rb_case_data_alone(*c), own = rb_case_data_alone(trial->c);
    return rb_same_problem(&asked.problem, &own.problem) && c->data == trial->c.data &&
           c->row_lengths == trial->c.row_lengths;
}

rb_dataset *rb_trial_data(struct rb_trial *trial, const struct rb_step *step) {
    const struct rb_check_settings *settings = &trial->checker->settings;
    struct rb_recipe recipe = step->recipe;
    recipe.seed = settings->seed;
    recipe.exhaustive = settings->exhaustive;
    struct rb_case c = step->c;
    if (!step->own_file && (!is_trial_case(trial, &c) || recipe.weights_draw != 0 ||
                            recipe.inputs_draw != 0 || recipe.sparse))
        c.file = NULL;

    g_autoptr(GError) error = NULL;
    rb_dataset *data = rb_datasets_get(trial->checker->datasets, &c, &recipe, &error);
    if (data == NULL)
        rb_fail(&trial->failure, RB_CAUSE_HARNESS, "%s", error->message);
    return data;
}

bool rb_trial_prepare(struct rb_trial *trial, bool *declined) {
    *declined = false;
    if (rb_session_prepare(trial->session))
        return true;
    const bool is_variation = trial->session->threads != trial->threads ||
                              !rb_same_problem(&trial->checker->arena->problem, &trial->c.problem);
    *declined = is_variation && trial->session->failure.cause == RB_CAUSE_DECLINED;
    return rb_trial_expect(trial, *declined);
}

bool rb_trial_judge(struct rb_trial *trial, enum rb_kind kind) {
    return rb_verify(trial->checker->arena, trial->loaded, kind,
                     &trial->checker->settings.tolerances, &trial->judgement, &trial->failure);
}

static bool call_and_judge(struct rb_trial *trial, const struct rb_step *step, enum rb_kind kind) {
    rb_session *session = trial->session;
    if (!rb_trial_expect(trial, kind == RB_KIND_OUTPUT ? rb_session_forward(session)
                                                       : rb_session_backward(session)))
        return false;
    if (watches(trial, RB_BOUNDS) && !rb_arena_check_slack(session->arena, &trial->failure))
        return false;
    return step->unjudged || rb_trial_judge(trial, kind);
}

bool rb_trial_step(struct rb_trial *trial, const struct rb_step *step) {
    if (!rb_trial_claims(trial, &step->c))
        return true;
    /* Another checker may be waiting for this one's CPU. */
    if (trial->checker->share != NULL)
        rb_cpu_share_hold(trial->checker->share, trial->session->threads);
    rb_arena *arena = trial->checker->arena;
    trial->doing = step->doing;
    trial->loaded = rb_trial_data(trial, step);
    if (trial->loaded == NULL ||
        !rb_arena_arrange(arena, &step->c.problem, step->arrangement, &trial->failure))
        return false;
    /* A kernel known to depend on what its outputs hold gets zeros, to show its other faults. */
    const bool forgiving = (trial->failed & rb_check_bit(RB_OUTPUTS)) != 0;
    const enum rb_fill fill = step->dirty ? RB_FILL_PATTERN : RB_FILL_NAN;
    rb_arena_load(arena, trial->loaded, forgiving ? RB_FILL_ZERO : fill);

    bool declined;
    if (!rb_trial_prepare(trial, &declined))
        return false;
    if (declined)
        return true;
    trial->calls++;
    if (!call_and_judge(trial, step, RB_KIND_OUTPUT))
        return false;
    if (step->c.problem.pass == RB_INFER || step->backward == RB_BACKWARD_NEVER)
        return true;
    if (step->backward == RB_BACKWARD_UNMOVED &&
        !(rb_arena_move_back(arena, &trial->failure) && rb_trial_prepare(trial, &declined)))
        return false;
    return call_and_judge(trial, step, RB_KIND_BACKWARD_OUTPUT);
}

bool rb_trial_close(struct rb_trial *trial, int64_t *held) {
    const struct rb_case last = {.problem = trial->session->context.problem};
    struct rb_holdings holdings;
    if (!rb_trial_expect(trial, rb_session_close(trial->session, &holdings)))
        return false;
    if (held != NULL)
        *held = holdings.freed_bytes;
    const double allowed = (1 + BOOKKEEPING_SHARE) * (double)holdings.declared_bytes +
                           BOOKKEEPING_BYTES +
                           BOOKKEEPING_BYTES_PER_LAYER * (double)last.problem.layers;
    if (!watches(trial, RB_MEMORY) || !trial->plugin->reports_memory ||
        (double)holdings.freed_bytes <= allowed)
        return true;
    g_autofree char *id = rb_case_id(&last);
    trial->doing = NULL;
    return rb_fail(&trial->failure, RB_CAUSE_UNDECLARED_MEMORY,
                   "it declares %s but held %s after %s",
                   rb_format_bytes(holdings.declared_bytes).text,
                   rb_format_bytes((uint64_t)holdings.freed_bytes).text, id);
}
