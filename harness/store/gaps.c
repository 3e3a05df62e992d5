/* Finds incomplete runs, missing shards, and shards that ran different builds. */
#include "store/gaps.h"

#include <inttypes.h>

#include "base/groups.h"
#include "base/text.h"
#include "store/code.h"
#include "store/identity.h"

static void count_record(GHashTable *done, const struct rb_run_record *run, const char *identity) {
    GPtrArray *identities = g_hash_table_lookup(done, run);
    if (identities == NULL) {
        identities = g_ptr_array_new();
        g_hash_table_insert(done, (void *)run, identities);
    }
    g_ptr_array_add(identities, (char *)identity);
}

/* For each run, the identities of its records of the kind that it planned. */
static GHashTable *count_records(const rb_results *results) {
    GHashTable *done = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < results->results->len; i++) {
        const struct rb_result_record *result =
            &g_array_index(results->results, struct rb_result_record, i);
        if (!rb_run_compares(result->run))
            count_record(done, result->run, rb_identity_key(rb_result_identity(result)));
    }
    for (guint i = 0; i < results->comparisons->len; i++) {
        const struct rb_comparison_record *comparison =
            &g_array_index(results->comparisons, struct rb_comparison_record, i);
        count_record(done, comparison->run, rb_identity_key(rb_comparison_identity(comparison)));
    }
    return done;
}

/* Counts those that no earlier attempt had, and adds them to `seen`. */
static size_t count_new(GHashTable *seen, const GPtrArray *identities) {
    size_t count = 0;
    for (guint i = 0; identities != NULL && i < identities->len; i++)
        count += !g_hash_table_contains(seen, identities->pdata[i]);
    for (guint i = 0; identities != NULL && i < identities->len; i++)
        g_hash_table_add(seen, identities->pdata[i]);
    return count;
}

static const void *same_work(const void *item) {
    const struct rb_run_record *run = item;
    if (run->sweep == NULL)
        return run;
    return rb_intern_printf("%s %u/%u", run->sweep, run->shard_index, run->shard_count);
}

/* A run and its resumptions share a file, if not always a machine. */
static const char *describe_if_incomplete(const struct rb_run_record *last,
                                          const GPtrArray *attempts, GHashTable *counts) {
    size_t done = 0;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < attempts->len; i++) {
        const struct rb_run_record *run = attempts->pdata[i];
        if (run->source == last->source || run->source == NULL || last->source == NULL)
            done += count_new(seen, g_hash_table_lookup(counts, run));
    }
    if (done >= last->planned)
        return NULL;
    const char *what = last->shard_count > 1
                           ? rb_intern_printf("shard %u/%u", last->shard_index, last->shard_count)
                           : "the run";
    return rb_intern_printf("%s is incomplete: it has %zu of %" PRIu64 " %s",
                            rb_joined(what, " in ", last->source), done, last->planned,
                            rb_run_compares(last) ? "comparisons"
                                                  : "results; --resume finishes it");
}

static const void *sharded_sweep(const void *item) {
    const struct rb_run_record *run = item;
    return run->shard_count > 1
               ? rb_joined(run->sweep, "/", rb_intern_printf("%u", run->shard_count))
               : NULL;
}

static const char *describe_missing_shards(const GPtrArray *runs) {
    enum { MOST_NAMED = 20 };
    const struct rb_run_record *first = runs->pdata[0];
    g_autoptr(GHashTable) present = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < runs->len; i++) {
        const uint32_t index = ((struct rb_run_record *)runs->pdata[i])->shard_index;
        if (index >= 1 && index <= first->shard_count)
            g_hash_table_add(present, GUINT_TO_POINTER(index));
    }
    const uint32_t missing = first->shard_count - g_hash_table_size(present);
    if (missing == 0)
        return NULL;
    const char *names = NULL;
    for (uint32_t index = 1, named = 0; named < MIN(missing, MOST_NAMED); index++) {
        if (!g_hash_table_contains(present, GUINT_TO_POINTER(index))) {
            names = rb_joined(names, ", ", rb_intern_printf("%u/%u", index, first->shard_count));
            named++;
        }
    }
    if (missing > MOST_NAMED)
        names = rb_intern_printf("%s and %u more", names, missing - MOST_NAMED);
    return rb_intern_printf(missing == 1 ? "shard %s is missing from %s"
                                         : "shards %s are missing from %s",
                            names, rb_joined("the sweep", " of ", first->source));
}

/* The shards' latest runs must be of one build. The runs are oldest first. */
static const char *describe_mixed_shards(const GPtrArray *runs) {
    const struct rb_run_record *last = runs->pdata[runs->len - 1];
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = runs->len; i-- > 0;) {
        const struct rb_run_record *run = runs->pdata[i];
        if (!g_hash_table_add(seen, GUINT_TO_POINTER(run->shard_index)))
            continue;
        for (size_t k = 0; k < MIN(rb_length(run->impls), rb_length(last->impls)); k++) {
            const char *path = rb_difference_of_shards(rb_impl_at(last, k), rb_impl_at(run, k));
            if (path != NULL)
                return rb_intern_printf("shards %u/%u and %u/%u ran other builds of %s, which "
                                        "differ in %s",
                                        run->shard_index, run->shard_count, last->shard_index,
                                        last->shard_count, rb_impl_at(run, k)->label, path);
        }
    }
    return NULL;
}

static void add_gap(GPtrArray *gaps, const char *gap) {
    if (gap != NULL && (gaps->len == 0 || gaps->pdata[gaps->len - 1] != gap))
        g_ptr_array_add(gaps, (char *)gap);
}

GPtrArray *rb_find_gaps(const rb_results *results, const GPtrArray *runs, bool missing_shards) {
    GPtrArray *gaps = g_ptr_array_new();
    g_autoptr(GPtrArray) in_order = rb_runs_oldest_first(runs);
    g_autoptr(GPtrArray) sweeps = rb_group_by(in_order, sharded_sweep);
    for (guint i = 0; missing_shards && i < sweeps->len; i++)
        add_gap(gaps, describe_missing_shards(sweeps->pdata[i]));
    for (guint i = 0; i < sweeps->len; i++)
        add_gap(gaps, describe_mixed_shards(sweeps->pdata[i]));

    /* Only a machine's last attempt at a piece of work counts: its records are the ones shown. */
    g_autoptr(GHashTable) counts = count_records(results);
    g_autoptr(GPtrArray) pieces = rb_group_by(in_order, same_work);
    for (guint i = 0; i < pieces->len; i++) {
        g_autoptr(GPtrArray) machines = rb_group_by(pieces->pdata[i], rb_run_machine);
        for (guint j = 0; j < machines->len; j++) {
            const GPtrArray *attempts = machines->pdata[j];
            add_gap(gaps, describe_if_incomplete(attempts->pdata[attempts->len - 1],
                                                 pieces->pdata[i], counts));
        }
    }
    return gaps;
}
