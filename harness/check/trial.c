/* The steps that checks are made of: load the data, call the kernel, judge what it gave. */
#include "check/trial.h"

#include "arena/verify.h"
#include "base/units.h"
#include "check/slow_teams.h"
#include "model/sizes.h"

/* What a context may hold beyond what it declares: its own structs and its libraries' handles. */
#define BOOKKEEPING_BYTES (64 << 10)
#define BOOKKEEPING_BYTES_PER_LAYER (16 << 10)
#define BOOKKEEPING_SHARE 0.1

static bool watches(const struct rb_trial *trial, enum rb_check_id check) {
    return (trial->watched & rb_check_bit(check)) != 0;
}

struct rb_check_step rb_plain_step(const struct rb_trial *trial, const char *doing) {
    return (struct rb_check_step){.doing = doing, .c = trial->c};
}

bool rb_trial_claims(const struct rb_trial *trial, const struct rb_case *c) {
    return (rb_features_needed(&c->problem) & ~trial->plugin->features) == 0 &&
           rb_type_conflict(&c->problem) == NULL;
}

const struct rb_precision *rb_trial_precision(const struct rb_trial *trial) {
    const struct rb_tolerances tolerances =
        rb_tolerances_for(trial->plugin, &trial->settings.tolerances);
    return rb_precision_under(&tolerances, &trial->c.problem);
}

bool rb_trial_wants_teams(const struct rb_trial *trial) {
    return trial->settings.named || rb_has_work_for_teams(&trial->c.problem);
}

bool rb_trial_expect(struct rb_trial *trial, bool succeeded) {
    if (!succeeded)
        trial->failure = trial->session->failure;
    return succeeded;
}

void rb_trial_use_threads(struct rb_trial *trial, uint32_t threads) {
    trial->session = rb_workers_enter(trial->workers, trial->plugin, threads);
    trial->session->timeout = trial->timeout;
    trial->session->guards = (struct rb_guards){.inputs = watches(trial, RB_INPUTS),
                                                .bounds = watches(trial, RB_BOUNDS),
                                                .fp_mode = watches(trial, RB_FPMODE),
                                                .abi = watches(trial, RB_ABI)};
}

static bool is_trial_case(const struct rb_trial *trial, const struct rb_case *c) {
    const struct rb_case asked = rb_case_data_alone(*c), own = rb_case_data_alone(trial->c);
    return rb_same_problem(&asked.problem, &own.problem) && c->data == trial->c.data &&
           c->row_lengths == trial->c.row_lengths;
}

rb_dataset *rb_trial_data(struct rb_trial *trial, const struct rb_check_step *step) {
    struct rb_recipe recipe = step->recipe;
    recipe.seed = trial->settings.seed;
    recipe.exhaustive |= trial->settings.exhaustive;
    recipe.threads = trial->threads;
    recipe.most_c0 = rb_approximation_on(trial->plugin->approximation, &step->c.problem).cell_limit;
    struct rb_case c = step->c;
    recipe.balanced = trial->c.data == RB_DATA_BALANCED && c.data != RB_DATA_BALANCED;
    if (!step->own_file && !(is_trial_case(trial, &c) && rb_recipe_is_plain(&recipe)))
        c.file = NULL;

    g_autoptr(GError) error = NULL;
    rb_dataset *data = rb_datasets_get(trial->datasets, &c, &recipe, &error);
    if (data == NULL)
        rb_fail(&trial->failure, RB_CAUSE_HARNESS, "%s", error->message);
    return data;
}

bool rb_trial_prepare(struct rb_trial *trial, bool *declined) {
    rb_session *session = trial->session;
    *declined = false;
    const bool is_variation = trial->stands_in || session->threads != trial->threads ||
                              !rb_same_problem(&session->arena->problem, &trial->c.problem);
    if (rb_session_prepare(session)) {
        trial->has_planned_case |= !is_variation;
        return true;
    }
    *declined = is_variation && session->failure.cause == RB_CAUSE_DECLINED;
    return rb_trial_expect(trial, *declined);
}

bool rb_trial_load(struct rb_trial *trial, const struct rb_check_step *step, bool *declined) {
    /* Another checker may be waiting for this one's CPU. */
    rb_workers_hold_cpus(trial->workers, 1);
    rb_arena *arena = trial->session->arena;
    trial->doing = step->doing;
    trial->loaded = rb_trial_data(trial, step);
    if (trial->loaded == NULL ||
        !rb_arena_arrange(arena, &step->c.problem, step->arrangement, &trial->failure))
        return false;
    /* A kernel known to depend on what its outputs hold gets zeros, to show its other faults. */
    const bool forgiving = (trial->failed & rb_check_bit(RB_OUTPUTS)) != 0;
    const enum rb_fill fill = step->dirty ? RB_FILL_PATTERN : RB_FILL_NAN;
    rb_arena_load(arena, trial->loaded, forgiving ? RB_FILL_ZERO : fill);
    return rb_trial_prepare(trial, declined);
}

/* The CPUs to reserve. One is enough if the kernel has made as large a call without threads. */
static uint32_t cpus_for_call(rb_session *session) {
    const double flops = rb_most_flops(&session->arena->problem);
    const bool works_alone = !session->has_started_threads && flops <= session->most_flops;
    session->most_flops = fmax(session->most_flops, flops);
    return works_alone ? 1 : session->threads;
}

bool rb_trial_call(struct rb_trial *trial, enum rb_kind outputs) {
    rb_session *session = trial->session;
    trial->calls++;
    rb_workers_hold_cpus(trial->workers, cpus_for_call(session));
    const bool called =
        outputs == RB_KIND_OUTPUT ? rb_session_forward(session) : rb_session_backward(session);
    rb_workers_hold_cpus(trial->workers, 1);
    if (!rb_trial_expect(trial, called))
        return false;
    return !watches(trial, RB_BOUNDS) || rb_arena_check_slack(session->arena, &trial->failure);
}

bool rb_trial_judge(struct rb_trial *trial, enum rb_kind outputs) {
    const struct rb_tolerances tolerances =
        rb_tolerances_for(trial->plugin, &trial->settings.tolerances);
    return rb_verify(trial->session->arena, trial->loaded, outputs, &tolerances, &trial->judgement,
                     &trial->failure);
}

static bool call_and_judge(struct rb_trial *trial, const struct rb_check_step *step,
                           enum rb_kind outputs) {
    return rb_trial_call(trial, outputs) && (step->unjudged || rb_trial_judge(trial, outputs));
}

static bool take_step(struct rb_trial *trial, const struct rb_check_step *step) {
    if (!rb_trial_claims(trial, &step->c))
        return true;
    bool declined = false;
    if (!rb_trial_load(trial, step, &declined))
        return false;
    if (declined)
        return true;
    if (!call_and_judge(trial, step, RB_KIND_OUTPUT))
        return false;
    if (step->c.problem.pass == RB_INFER || step->backward == RB_BACKWARD_NEVER)
        return true;
    if (step->backward == RB_BACKWARD_UNMOVED &&
        !(rb_arena_move_back(trial->session->arena, &trial->failure) &&
          rb_trial_prepare(trial, &declined)))
        return false;
    return call_and_judge(trial, step, RB_KIND_BACKWARD_OUTPUT);
}

bool rb_trial_step(struct rb_trial *trial, const struct rb_check_step *step) {
    const bool passed = take_step(trial, step) || rb_passes_given_time(trial, step, take_step);
    if (trial->diagnosis != NULL) {
        trial->diagnosis->has_step = !passed && trial->failure.cause != RB_CAUSE_DECLINED;
        trial->diagnosis->step = *step;
    }
    return passed;
}

bool rb_trial_step_as(struct rb_trial *trial, struct rb_case c, const char *doing) {
    return rb_trial_step(trial, &(struct rb_check_step){.doing = doing, .c = c});
}

bool rb_trial_begin(struct rb_trial *trial) {
    const rb_session *session = trial->session;
    if (session->context.has_weights &&
        rb_same_problem(&session->context.problem, &trial->c.problem))
        return true;
    return rb_trial_step_as(trial, trial->c, NULL);
}

bool rb_trial_close(struct rb_trial *trial, int64_t *held) {
    const struct rb_case last = {.problem = trial->session->context.problem};
    struct rb_closing_report report;
    if (!rb_trial_expect(trial, rb_session_close(trial->session, &report)))
        return false;
    if (held != NULL)
        *held = report.freed_bytes;
    const double allowed = (1 + BOOKKEEPING_SHARE) * (double)report.declared_bytes +
                           BOOKKEEPING_BYTES +
                           BOOKKEEPING_BYTES_PER_LAYER * (double)last.problem.layers;
    if (!watches(trial, RB_MEMORY) || !trial->plugin->reports_memory ||
        (double)report.freed_bytes <= allowed)
        return true;
    g_autofree char *id = rb_case_id(&last);
    trial->doing = NULL;
    return rb_fail(&trial->failure, RB_CAUSE_UNDECLARED_MEMORY,
                   "it declares %s but held %s after %s",
                   rb_format_bytes(report.declared_bytes).text,
                   rb_format_bytes((uint64_t)report.freed_bytes).text, id);
}
