#include "check/shrink.h"

#include <math.h>

#include "base/clock.h"
#include "model/sizes.h"

#define SHRINK_SECONDS 10

struct search {
    const struct rb_trial *failed;
    struct rb_case smallest;
    double deadline;
};

rb_check_set rb_checks_behind(const struct rb_finding *finding) {
    return rb_check_bit(RB_VALUES) | rb_check_bit(finding->check) | rb_check_bit(finding->during);
}

static bool recurs(const struct search *search, const struct rb_case *c) {
    const struct rb_trial *failed = search->failed;
    const struct rb_finding *finding = &failed->findings[0];
    /* The failed case's data sets stay for the implementations still to come. */
    rb_checker checker = *failed->checker;
    checker.datasets =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)rb_dataset_free);
    rb_checker_dismiss(&checker);

    struct rb_trial trial = rb_trial_for(&checker, c, failed->plugin, failed->threads);
    trial.checks = rb_checks_behind(finding);
    trial.insist = true;
    trial.dump_folder = NULL;
    if (finding->trouble.cause == RB_CAUSE_HANG)
        trial.timeout = fmin(trial.timeout, 1 + rb_most_flops(&c->problem) / 1e8);
    const bool ran = rb_trial_claims(&trial, c) && rb_trial_run(&trial);
    g_hash_table_unref(checker.datasets);
    return ran && trial.finding_count > 0 && trial.findings[0].check == finding->check &&
           rb_trouble_outcome(&trial.findings[0].trouble) == rb_trouble_outcome(&finding->trouble);
}

static bool try_case(struct search *search, struct rb_case c) {
    const struct rb_case *best = &search->smallest;
    const bool differs = !rb_same_problem(&c.problem, &best->problem) || c.data != best->data;
    if (!differs || rb_now() > search->deadline || rb_case_conflict(&c) != NULL ||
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

static bool try_size(struct search *search, size_t field, size_t size) {
    struct rb_case c = search->smallest;
    *(size_t *)((char *)&c.problem + field) = size;
    return try_case(search, with_lengths_cut(c, false)) ||
           (c.row_lengths != NULL && try_case(search, with_lengths_cut(c, true)));
}

/* Small values first, which are cheap to try, then steps down of falling length. */
static bool shrink_size(struct search *search, size_t field) {
    const size_t *size = (const size_t *)((const char *)&search->smallest.problem + field);
    const size_t before = *size;
    for (size_t small = 1; small < *size; small = small < 4 ? small + 1 : 2 * small)
        if (try_size(search, field, small) ||
            (small >= 4 && small + 1 < *size && try_size(search, field, small + 1)))
            break;
    for (size_t step = *size / 2; step > 0; step /= 2)
        while (*size > step && try_size(search, field, *size - step))
            continue;
    return *size < before;
}

static bool simplify_options(struct search *search) {
    enum { OPTIONS = 10 };
    bool simplified = false;
    for (int option = 0; option < OPTIONS; option++) {
        struct rb_case c = search->smallest;
        struct rb_problem *p = &c.problem;
        p->pass = option == 0 ? RB_INFER : p->pass;
        p->direction = option == 1 ? RB_FWD : p->direction;
        p->req = option == 2 ? RB_WRITE : p->req;
        p->proj = option == 3 ? 0 : p->proj;
        p->peephole &= option != 4;
        p->bias |= option == 5;
        p->state |= option == 6;
        p->final |= option == 7;
        p->lengths &= option != 8;
        c.row_lengths = p->lengths ? c.row_lengths : NULL;
        c.data = option == 9 ? RB_DATA_NORMAL : c.data;
        simplified |= try_case(search, c);
    }
    return simplified;
}

bool rb_shrink(const struct rb_trial *failed, struct rb_case *smallest) {
    static const size_t fields[] = {
        offsetof(struct rb_problem, seq),    offsetof(struct rb_problem, batch),
        offsetof(struct rb_problem, layers), offsetof(struct rb_problem, input),
        offsetof(struct rb_problem, hidden), offsetof(struct rb_problem, proj),
    };
    struct search search = {failed, failed->c, rb_now() + SHRINK_SECONDS};
    search.smallest.file = NULL;
    bool shrunk = false;
    for (bool progress = true; progress; shrunk |= progress) {
        progress = false;
        for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
            progress |= shrink_size(&search, fields[i]);
        progress |= simplify_options(&search);
    }
    *smallest = search.smallest;
    return shrunk || recurs(&search, smallest);
}
