/* Pairs the baseline's stored results with the candidate's, by case, data and conditions. */
#include "store/matching.h"

#include <inttypes.h>
#include <string.h>

#include "store/identity.h"

/* One side's results for a case, implementation and thread count. They may differ in seed, machine,
 * command, cache state and instances. */
struct subject {
    const char *key;
    GPtrArray *results; /* Oldest first. */
    const struct rb_result_record *first;
    struct subject *counterpart;
};

struct distinctions {
    bool impl, threads;
};

static void subject_free(void *subject) {
    g_ptr_array_unref(((struct subject *)subject)->results);
    g_free(subject);
}

static void find_distinctions(const GPtrArray *results, struct distinctions *distinctions) {
    for (guint i = 1; i < results->len; i++) {
        const struct rb_result_record *first = results->pdata[0], *result = results->pdata[i];
        distinctions->impl |= result->impl != first->impl;
        distinctions->threads |= result->threads != first->threads;
    }
}

static struct rb_identity subject_identity(const struct rb_result_record *result,
                                           struct distinctions distinctions) {
    struct rb_identity identity = rb_result_identity(result);
    identity.seed = 0;
    identity.impl = distinctions.impl ? identity.impl : NULL;
    identity.threads = distinctions.threads ? identity.threads : 0;
    return identity;
}

static GPtrArray *subjects_of(const GPtrArray *results, struct distinctions distinctions) {
    GPtrArray *subjects = g_ptr_array_new_with_free_func(subject_free);
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < results->len; i++) {
        const char *key = rb_identity_key(subject_identity(results->pdata[i], distinctions));
        struct subject *subject = g_hash_table_lookup(by_key, key);
        if (subject == NULL) {
            subject = g_new(struct subject, 1);
            *subject = (struct subject){key, g_ptr_array_new(), results->pdata[i], NULL};
            g_ptr_array_add(subjects, subject);
            g_hash_table_insert(by_key, (char *)key, subject);
        }
        g_ptr_array_add(subject->results, results->pdata[i]);
    }
    for (guint i = 0; i < subjects->len; i++)
        rb_sort_oldest_first(((struct subject *)subjects->pdata[i])->results);
    return subjects;
}

static void join(struct subject *a, struct subject *b) {
    a->counterpart = b;
    b->counterpart = a;
}

static void join_by_identity(const GPtrArray *baseline, const GPtrArray *candidate) {
    g_autoptr(GHashTable) by_key = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < candidate->len; i++)
        g_hash_table_insert(by_key, (char *)((struct subject *)candidate->pdata[i])->key,
                            candidate->pdata[i]);
    for (guint i = 0; i < baseline->len; i++) {
        struct subject *a = baseline->pdata[i], *b = g_hash_table_lookup(by_key, a->key);
        if (b != NULL)
            join(a, b);
    }
}

size_t rb_shared_path_ending(const char *a, const char *b) {
    size_t shared = 0;
    const char *in_a = strchr(a, '\0'), *in_b = strchr(b, '\0');
    while (in_a > a && in_b > b && in_a[-1] == in_b[-1]) {
        in_a--;
        in_b--;
        shared += *in_a == '/';
    }
    const bool whole_in_a = in_a == a || in_a[-1] == '/', whole_in_b = in_b == b || in_b[-1] == '/';
    return shared + (whole_in_a && whole_in_b && *in_a != '/' && *in_a != '\0');
}

/* How alike two subjects' paths are. 0 unless they may be one file in two checkouts, which a record
 * without a digest cannot confirm. */
static size_t likeness(const struct subject *a, const struct subject *b,
                       struct distinctions distinctions) {
    const struct rb_identity left = subject_identity(a->first, distinctions);
    const struct rb_identity right = subject_identity(b->first, distinctions);
    if (left.case_id != right.case_id || left.impl != right.impl || left.threads != right.threads ||
        (left.file_digest != NULL && right.file_digest != NULL))
        return 0;
    return rb_shared_path_ending(left.file, right.file);
}

static GPtrArray *single_files(const GPtrArray *subjects) {
    GPtrArray *single = g_ptr_array_new();
    for (guint i = 0; i < subjects->len; i++) {
        struct subject *subject = subjects->pdata[i];
        if (subject->counterpart == NULL && subject->first->file != NULL)
            g_ptr_array_add(single, subject);
    }
    return single;
}

/* Joins those that are that much alike, and returns the greatest likeness below that. */
static size_t join_alike(const GPtrArray *baseline, const GPtrArray *candidate,
                         struct distinctions distinctions, size_t wanted) {
    size_t next = 0;
    for (guint i = 0; i < baseline->len; i++) {
        struct subject *a = baseline->pdata[i];
        for (guint j = 0; a->counterpart == NULL && j < candidate->len; j++) {
            struct subject *b = candidate->pdata[j];
            const size_t alike = b->counterpart == NULL ? likeness(a, b, distinctions) : 0;
            if (alike == wanted)
                join(a, b);
            else
                next = MAX(next, alike);
        }
    }
    return next;
}

static void join_by_path(const GPtrArray *baseline, const GPtrArray *candidate,
                         struct distinctions distinctions) {
    g_autoptr(GPtrArray) left = single_files(baseline);
    g_autoptr(GPtrArray) right = single_files(candidate);
    for (size_t wanted = SIZE_MAX; wanted > 0;)
        wanted = join_alike(left, right, distinctions, wanted);
}

const char *rb_why_incomparable(const struct rb_result_record *a,
                                const struct rb_result_record *b) {
    if (a->time.cold != b->time.cold)
        return "one side was timed with --cache cold, and the other was not";
    if (rb_instances(a) != rb_instances(b))
        return rb_intern_printf("the sides were timed with --instances %u and %u", rb_instances(a),
                                rb_instances(b));
    if (rb_seed_decides_work(rb_result_identity(a)) && a->run->seed != b->run->seed)
        return rb_intern_printf("--seed %" PRIu64 " and %" PRIu64 " draw different lengths, which "
                                "are different work",
                                a->run->seed, b->run->seed);
    return NULL;
}

/* From worst to best. */
enum fit { NOT_RUN, NOT_TIMED, OTHER_WORK, OTHER_CPU, COMPARABLE };

static enum fit fit_of(const struct rb_result_record *a, const struct rb_result_record *b) {
    if (a->status != RB_PASS)
        return NOT_RUN;
    if (!rb_result_is_timed(a))
        return NOT_TIMED;
    if (rb_why_incomparable(a, b) != NULL)
        return OTHER_WORK;
    return rb_same_cpu(a->run, b->run) ? COMPARABLE : OTHER_CPU;
}

/* The latest of those that fit `other` best. */
static const struct rb_result_record *best_fit(const struct subject *subject,
                                               const struct rb_result_record *other) {
    const struct rb_result_record *best = NULL;
    for (guint i = 0; subject != NULL && i < subject->results->len; i++) {
        const struct rb_result_record *result = subject->results->pdata[i];
        if (best == NULL || fit_of(result, other) >= fit_of(best, other))
            best = result;
    }
    return best;
}

/* The latest failure, or rather one that --known does not accept; or NULL. */
static const struct rb_result_record *failure_of(const struct subject *subject) {
    const struct rb_result_record *failure = NULL;
    for (guint i = 0; subject != NULL && i < subject->results->len; i++) {
        const struct rb_result_record *result = subject->results->pdata[i];
        if (rb_outcome_is_wrong(result->status) &&
            (failure == NULL || failure->accepted != NULL || result->accepted == NULL))
            failure = result;
    }
    return failure;
}

static const struct rb_result_record *latest_of(const struct subject *subject) {
    return subject->results->pdata[subject->results->len - 1];
}

static void add_pair(GArray *pairs, const struct rb_result_record *baseline,
                     const struct rb_result_record *candidate) {
    const struct rb_pair pair = {baseline, candidate};
    g_array_append_val(pairs, pair);
}

/* The candidate's latest time always gets a pair, so that an older one never passes in its place.
 * Those under other conditions get one if the baseline has the like. */
static void add_timed_pairs(GArray *pairs, const struct subject *a, const struct subject *b) {
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    const guint before = pairs->len;
    for (guint i = b->results->len; i-- > 0;) {
        const struct rb_result_record *candidate = b->results->pdata[i];
        if (!rb_result_is_timed(candidate))
            continue;
        const struct rb_result_record *baseline = best_fit(a, candidate);
        const bool new_conditions =
            fit_of(baseline, candidate) == COMPARABLE && g_hash_table_add(used, (void *)baseline);
        if (pairs->len == before || new_conditions)
            add_pair(pairs, baseline, candidate);
    }
}

static void add_pairs(GArray *pairs, const struct subject *a, const struct subject *b) {
    const struct rb_result_record *baseline = failure_of(a), *candidate = failure_of(b);
    const guint before = pairs->len;
    if (baseline == NULL && candidate == NULL && a != NULL && b != NULL &&
        latest_of(b)->status == RB_PASS)
        add_timed_pairs(pairs, a, b);
    if (pairs->len > before)
        return;
    if (candidate == NULL && b != NULL)
        candidate = latest_of(b);
    if (baseline == NULL && a != NULL)
        baseline = best_fit(a, candidate != NULL ? candidate : latest_of(a));
    add_pair(pairs, baseline, candidate);
}

GArray *rb_match_results(const GPtrArray *baseline, const GPtrArray *candidate) {
    struct distinctions distinctions = {0};
    find_distinctions(baseline, &distinctions);
    find_distinctions(candidate, &distinctions);
    g_autoptr(GPtrArray) left = subjects_of(baseline, distinctions);
    g_autoptr(GPtrArray) right = subjects_of(candidate, distinctions);
    join_by_identity(left, right);
    join_by_path(left, right, distinctions);

    GArray *pairs = g_array_new(FALSE, FALSE, sizeof(struct rb_pair));
    for (guint i = 0; i < left->len; i++)
        add_pairs(pairs, left->pdata[i], ((const struct subject *)left->pdata[i])->counterpart);
    for (guint i = 0; i < right->len; i++) {
        if (((const struct subject *)right->pdata[i])->counterpart == NULL)
            add_pairs(pairs, NULL, right->pdata[i]);
    }
    return pairs;
}
