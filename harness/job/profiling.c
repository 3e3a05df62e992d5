/* Sets the time budgets of profiles, and picks the slow-downs that a gate explains. */
#include "job/profiling.h"

#include <string.h>

#include "base/clock.h"
#include "job/timing.h"
#include "profile/profiler.h"
#include "verdict/metrics.h"

/* The seconds that a red gate spends on profiles: on their launches, and in all. The rest is for
 * looking up symbols. */
#define GATE_LAUNCH_SECONDS 6.5
#define GATE_SECONDS 9.0
enum { MOST_EXPLAINED = 3, MOST_STACK_BYTES = 1 << 20 };

/* With --profile, for each case: a comparison's launches, and those of one implementation. */
#define COMPARISON_SECONDS 5.0
#define RUN_SECONDS 1.0
/* The smallest change, as a share of the call, that a comparison's profiles try to resolve. It is
 * also their aim where timing showed no change. */
#define FINEST_RESOLUTION 0.03

static bool is_slower_in(const struct rb_comparison_record *comparison, enum rb_metric_id id) {
    return rb_is_red_in(comparison, &rb_metrics[id]);
}

/* A request that still lacks its data and deadlines. */
static struct rb_profile_request request_for(const rb_job *job, const struct rb_case *c,
                                             const struct rb_comparison_record *comparison,
                                             enum rb_phase phase) {
    const struct rb_side_record *a = &comparison->baseline, *b = &comparison->candidate;
    enum rb_metric_id id =
        is_slower_in(comparison, RB_METRIC_MEAN) ? RB_METRIC_MEAN : RB_METRIC_TIME;
    id = phase == RB_PHASE_SETUP ? RB_METRIC_SETUP : id;
    const double baseline_s = rb_metrics[id].read(a), candidate_s = rb_metrics[id].read(b);
    return (struct rb_profile_request){
        .workload = {.problem = c->problem},
        .conditions = rb_conditions_for(job, c, comparison->threads),
        .plugins = rb_plugin_at(job->plugins, 0),
        .plugin_count = 2,
        .phase = phase,
        .call_s =
            id == RB_METRIC_MEAN ? fmax(baseline_s, candidate_s) : fmax(a->median_s, b->median_s),
        .setup_s = fmax(a->setup_s, b->setup_s),
        .timed_s = baseline_s + candidate_s,
        .resolution =
            fmax(fabs(candidate_s - baseline_s) / fmax(baseline_s, candidate_s), FINEST_RESOLUTION),
    };
}

static struct rb_causes causes_in(const rb_profiles *profiles) {
    if (profiles->obstacle != NULL)
        return (struct rb_causes){.obstacle = rb_intern(profiles->obstacle)};
    return (struct rb_causes){
        .launches = (uint32_t)profiles->functions[0].launches,
        .functions = rb_function_changes(&profiles->functions[0], &profiles->functions[1])};
}

/* A framework's stacks are many and long, and a record must remain a line that can be read. */
static GArray *within_a_record(GArray *stacks) {
    struct rb_time_spent rest = {rb_intern("[rarer stacks]")};
    guint kept = 0;
    for (size_t i = 0, bytes = 0; i < stacks->len; i++) {
        const struct rb_time_spent *stack = &g_array_index(stacks, struct rb_time_spent, i);
        bytes += strlen(stack->name);
        kept += bytes <= MOST_STACK_BYTES;
        rest.seconds += bytes <= MOST_STACK_BYTES ? 0 : stack->seconds;
    }
    return kept == stacks->len ? stacks : g_array_append_val(g_array_set_size(stacks, kept), rest);
}

static struct rb_profile_record record_of(const rb_profiles *profiles, size_t side) {
    if (profiles->obstacle != NULL)
        return (struct rb_profile_record){.obstacle = rb_intern(profiles->obstacle)};
    return (struct rb_profile_record){.functions = rb_tally_means(&profiles->functions[side]),
                                      .stacks =
                                          within_a_record(rb_tally_means(&profiles->stacks[side]))};
}

static rb_profiles profile_for(double seconds, struct rb_profile_request request, rb_dataset *data,
                               rb_symbols *symbols) {
    request.workload.data = data;
    request.with_stacks = request.phase == RB_PHASE_CALLS;
    request.soft_deadline = rb_now() + seconds;
    request.deadline = INFINITY;
    return rb_profile(&request, symbols);
}

static void profile_pair(const rb_job *job, const struct rb_case *c, rb_dataset *data,
                         struct rb_result_record *results,
                         struct rb_comparison_record *comparison) {
    g_autoptr(rb_symbols) symbols = rb_symbols_new();
    g_auto(rb_profiles) calls = profile_for(
        COMPARISON_SECONDS, request_for(job, c, comparison, RB_PHASE_CALLS), data, symbols);
    comparison->causes = causes_in(&calls);
    results[0].profile = record_of(&calls, 0);
    results[1].profile = record_of(&calls, 1);
    if (!is_slower_in(comparison, RB_METRIC_SETUP))
        return;
    g_auto(rb_profiles) setup = profile_for(
        COMPARISON_SECONDS, request_for(job, c, comparison, RB_PHASE_SETUP), data, symbols);
    comparison->setup_causes = causes_in(&setup);
}

static void profile_each(const rb_job *job, const struct rb_case *c, rb_dataset *data,
                         struct rb_result_record *results) {
    g_autoptr(rb_symbols) symbols = rb_symbols_new();
    for (size_t i = 0; i < job->plugins->len; i++) {
        if (!rb_result_is_timed(&results[i]))
            continue;
        const struct rb_profile_request request = {
            .workload = {.problem = c->problem},
            .conditions = rb_conditions_for(job, c, results[i].threads),
            .plugins = rb_plugin_at(job->plugins, i),
            .plugin_count = 1,
            .call_s = results[i].time.median_s,
            .setup_s = results[i].time.setup_s,
            .timed_s = results[i].time.median_s,
            .resolution = FINEST_RESOLUTION,
        };
        g_auto(rb_profiles) profiles = profile_for(RUN_SECONDS, request, data, symbols);
        results[i].profile = record_of(&profiles, 0);
    }
}

bool rb_profile_case(const rb_job *job, rb_checker *checker, const struct rb_case *c,
                     struct rb_result_record *results, struct rb_comparison_record *comparison,
                     GError **error) {
    size_t timed = 0;
    for (size_t i = 0; i < job->plugins->len; i++)
        timed += rb_result_is_timed(&results[i]);
    if (timed < (comparison != NULL ? 2 : 1))
        return true;
    rb_dataset *data = rb_checker_data(checker, c, error);
    if (data != NULL && comparison != NULL)
        profile_pair(job, c, data, results, comparison);
    else if (data != NULL)
        profile_each(job, c, data, results);
    return data != NULL;
}

/* One phase of one comparison that a gate would like to explain. */
struct slowdown {
    struct rb_comparison_record *comparison;
    const struct rb_case *c;
    enum rb_phase phase;
    double growth;
};

static struct rb_causes *causes_of(const struct slowdown *slowdown) {
    struct rb_comparison_record *comparison = slowdown->comparison;
    return slowdown->phase == RB_PHASE_SETUP ? &comparison->setup_causes : &comparison->causes;
}

static const struct rb_case *case_of(const rb_job *job,
                                     const struct rb_comparison_record *comparison) {
    for (size_t i = 0; i < job->cases->len; i++) {
        const struct rb_case *c = rb_job_case(job, i);
        if (c->file_digest == comparison->file_digest &&
            rb_intern_taking(rb_case_id(c)) == comparison->case_id)
            return c;
    }
    return NULL;
}

/* Slower calls come before slower set-ups. */
static int worst_first(const void *a, const void *b) {
    const struct slowdown *left = a, *right = b;
    if (left->phase != right->phase)
        return left->phase == RB_PHASE_SETUP ? 1 : -1;
    return (left->growth < right->growth) - (left->growth > right->growth);
}

static GArray *slowdowns_in(const rb_job *job, GArray *comparisons) {
    GArray *slowdowns = g_array_new(FALSE, FALSE, sizeof(struct slowdown));
    for (size_t i = 0; i < comparisons->len; i++) {
        struct rb_comparison_record *comparison =
            &g_array_index(comparisons, struct rb_comparison_record, i);
        if (comparison->verdict != RB_VERDICT_SLOWER || !rb_comparison_is_fatal(comparison))
            continue;
        const struct rb_side_record *a = &comparison->baseline, *b = &comparison->candidate;
        const struct rb_case *c = case_of(job, comparison);
        const struct slowdown calls = {comparison, c, RB_PHASE_CALLS, b->median_s / a->median_s};
        const struct slowdown setup = {comparison, c, RB_PHASE_SETUP, b->setup_s / a->setup_s};
        if (c != NULL &&
            (is_slower_in(comparison, RB_METRIC_TIME) || is_slower_in(comparison, RB_METRIC_MEAN)))
            g_array_append_val(slowdowns, calls);
        if (c != NULL && is_slower_in(comparison, RB_METRIC_SETUP))
            g_array_append_val(slowdowns, setup);
    }
    g_array_sort(slowdowns, worst_first);
    return slowdowns;
}

static struct rb_profile_request request_for_slowdown(const rb_job *job,
                                                      const struct slowdown *slowdown) {
    return request_for(job, slowdown->c, slowdown->comparison, slowdown->phase);
}

/* Chooses the worst slow-downs that fit in the time together, and that have no profile yet. */
static GPtrArray *choose(const rb_job *job, GArray *slowdowns) {
    GPtrArray *chosen = g_ptr_array_new();
    size_t explained = 0;
    double spare_s = GATE_LAUNCH_SECONDS;
    for (size_t i = 0; i < slowdowns->len && explained + chosen->len < MOST_EXPLAINED; i++) {
        struct slowdown *slowdown = &g_array_index(slowdowns, struct slowdown, i);
        const struct rb_profile_request request = request_for_slowdown(job, slowdown);
        if (causes_of(slowdown)->launches > 0) {
            explained++;
        } else if (rb_least_profile_seconds(&request) <= spare_s) {
            spare_s -= rb_least_profile_seconds(&request);
            g_ptr_array_add(chosen, slowdown);
        }
    }
    /* If none fits, the report says so of the worst. */
    if (slowdowns->len > 0 && explained + chosen->len == 0)
        g_ptr_array_add(chosen, slowdowns->data);
    return chosen;
}

static struct rb_causes find_causes(struct rb_profile_request request, rb_checker *checker,
                                    const struct rb_case *c, rb_symbols *symbols) {
    if (rb_now() + rb_least_profile_seconds(&request) > request.deadline)
        return (struct rb_causes){.obstacle = rb_intern(RB_TOO_SLOW_TO_PROFILE)};
    g_autoptr(GError) error = NULL;
    request.workload.data = rb_checker_data(checker, c, &error);
    if (request.workload.data == NULL)
        return (struct rb_causes){.obstacle = rb_intern(error->message)};
    g_auto(rb_profiles) profiles = rb_profile(&request, symbols);
    rb_checker_finish_case(checker);
    return causes_in(&profiles);
}

bool rb_explain_slow_cases(const rb_job *job, rb_recorder *recorder, GError **error) {
    const double start = rb_now();
    g_autoptr(GArray) slowdowns = slowdowns_in(job, recorder->results->comparisons);
    if (slowdowns->len == 0)
        return true;
    g_autoptr(GPtrArray) chosen = choose(job, slowdowns);
    g_autoptr(rb_checker) checker = rb_checker_new(&job->checks);
    g_autoptr(rb_symbols) symbols = rb_symbols_new();
    for (size_t i = 0; i < chosen->len; i++) {
        const struct slowdown *slowdown = chosen->pdata[i];
        struct rb_profile_request request = request_for_slowdown(job, slowdown);
        const double now = rb_now();
        request.soft_deadline =
            now + (start + GATE_LAUNCH_SECONDS - now) / (double)(chosen->len - i);
        request.deadline = start + GATE_SECONDS;
        *causes_of(slowdown) = find_causes(request, checker, slowdown->c, symbols);
        if (recorder->writer != NULL &&
            !rb_write_causes(recorder->writer, slowdown->comparison, error))
            return false;
    }
    return true;
}
