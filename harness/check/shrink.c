/* Reduces a failing case one key at a time, for as long as the failure recurs. */
#include "check/shrink.h"

#include <math.h>

#include "base/clock.h"
#include "model/keys.h"
#include "model/sizes.h"

#define SHRINK_SECONDS 10

struct search {
    const struct rb_trial *failed;
    const struct rb_finding *finding;
    struct rb_case smallest;
    double deadline;
};

rb_check_set rb_checks_behind(const struct rb_finding *finding) {
    return rb_check_bit(RB_VALUES) | rb_check_bit(finding->check) | rb_check_bit(finding->during);
}

static bool recurs(const struct search *search, const struct rb_case *c) {
    const struct rb_trial *failed = search->failed;
    const struct rb_finding *finding = search->finding;
    /* The failed case's data sets stay for the implementations still to come. */
    g_autoptr(rb_datasets) datasets = rb_datasets_new();
    g_autoptr(GHashTable) passed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct rb_trial trial = {.settings = failed->settings,
                             .workers = failed->workers,
                             .datasets = datasets,
                             .passed = passed,
                             .plugin = failed->plugin,
                             .threads = failed->threads,
                             .c = *c,
                             .timeout = failed->timeout};
    trial.settings.checks = rb_checks_behind(finding);
    trial.settings.named = true;
    trial.settings.dump_folder = NULL;
    if (finding->failure.cause == RB_CAUSE_HANG && failed->plugin->runner == NULL)
        trial.timeout = fmin(trial.timeout, 1 + rb_most_flops(&c->problem) / 1e8);

    rb_workers_end_all(trial.workers);
    struct rb_verdicts verdicts = {0};
    const struct rb_finding *first = verdicts.findings;
    return rb_trial_claims(&trial, c) && rb_run_checks(&trial, &verdicts) &&
           verdicts.finding_count > 0 && first->check == finding->check &&
           rb_same_problem(&first->c.problem, &c->problem) &&
           rb_failure_outcome(&first->failure) == rb_failure_outcome(&finding->failure);
}

static bool try_case(struct search *search, struct rb_case c) {
    g_autofree char *id = rb_case_id(&c), *best = rb_case_id(&search->smallest);
    if (g_str_equal(id, best) || rb_now() > search->deadline || rb_case_conflict(&c) != NULL ||
        !recurs(search, &c))
        return false;
    search->smallest = c;
    return true;
}

/* Cuts explicit lengths down to the case's seq and batch, keeping the first or the last rows. */
static struct rb_case with_lengths_cut(struct rb_case c, bool keep_last) {
    if (c.row_lengths == NULL)
        return c;
    g_auto(GStrv) lengths = g_strsplit(c.row_lengths, ":", -1);
    char **kept = lengths + (keep_last ? g_strv_length(lengths) - c.problem.batch : 0);
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t n = 0; n < c.problem.batch; n++)
        g_string_append_printf(text, ":%zu",
                               MIN(c.problem.seq, (size_t)g_ascii_strtoull(kept[n], NULL, 10)));
    c.row_lengths = rb_intern(text->str + 1);
    return c;
}

static struct rb_case with_key(struct rb_case c, enum rb_key_index key, uint64_t number) {
    rb_key_set(rb_key_at(key), &c, (struct rb_value){.number = number});
    return c;
}

static uint64_t size_of(const struct search *search, enum rb_key_index key) {
    return rb_key_get(rb_key_at(key), &search->smallest).number;
}

static bool try_size(struct search *search, enum rb_key_index key, uint64_t size) {
    const struct rb_case c = with_key(search->smallest, key, size);
    return size < size_of(search, key) &&
           (try_case(search, with_lengths_cut(c, false)) ||
            (c.row_lengths != NULL && try_case(search, with_lengths_cut(c, true))));
}

/* Small values first, which are cheap to try, then steps down of falling length. */
static bool shrink_size(struct search *search, enum rb_key_index key) {
    const uint64_t before = size_of(search, key);
    for (uint64_t small = 1; small < before; small = small < 4 ? small + 1 : 2 * small)
        if (try_size(search, key, small) || (small >= 4 && try_size(search, key, small + 1)))
            break;
    for (uint64_t step = size_of(search, key) / 2; step > 0; step /= 2)
        while (size_of(search, key) > step && try_size(search, key, size_of(search, key) - step))
            continue;
    return size_of(search, key) < before;
}

static bool try_default(struct search *search, enum rb_key_index key) {
    const struct rb_key *facts = rb_key_at(key);
    if (facts->required || facts->least > 0) /* The mode and the sizes have no default. */
        return false;
    return try_case(search, with_key(search->smallest, key, facts->preset));
}

bool rb_shrink(const struct rb_trial *failed, const struct rb_finding *finding,
               struct rb_case *smallest) {
    static const enum rb_key_index sizes[] = {RB_KEY_SEQ,     RB_KEY_BATCH,  RB_KEY_LAYERS,
                                              RB_KEY_INPUT,   RB_KEY_HIDDEN, RB_KEY_PROJ,
                                              RB_KEY_LIFETIME};
    struct search search = {failed, finding, finding->c, rb_now() + SHRINK_SECONDS};
    search.smallest.file = NULL;
    bool shrunk = false;
    for (bool progress = true; progress; shrunk |= progress) {
        progress = false;
        for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
            progress |= shrink_size(&search, sizes[i]);
        for (enum rb_key_index key = 0; key < RB_KEY_NAME; key++)
            progress |= try_default(&search, key);
    }
    *smallest = search.smallest;
    return shrunk || recurs(&search, smallest);
}
