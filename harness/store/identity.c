/* The keys that identify results, and the rules by which a later record replaces an earlier. */
#include "store/identity.h"

#include <inttypes.h>
#include <string.h>

#include "base/groups.h"
#include "base/text.h"

static uint64_t seed_of(const struct rb_run_record *run) {
    return run != NULL ? run->seed : 0;
}

struct rb_identity rb_result_identity(const struct rb_result_record *result) {
    return (struct rb_identity){result->case_id,      result->file, result->file_digest,
                                seed_of(result->run), result->impl, result->threads};
}

struct rb_identity rb_comparison_identity(const struct rb_comparison_record *comparison) {
    return (struct rb_identity){comparison->case_id,
                                comparison->file,
                                comparison->file_digest,
                                seed_of(comparison->run),
                                NULL,
                                comparison->threads};
}

struct rb_identity rb_case_identity(const struct rb_case *c, uint64_t seed, const char *impl,
                                    uint32_t threads) {
    return (struct rb_identity){
        rb_intern_taking(rb_case_id(c)), c->file, c->file_digest, seed, rb_intern(impl), threads};
}

static const char *data_key(struct rb_identity identity) {
    if (identity.file_digest != NULL)
        return rb_intern_printf("content %s", identity.file_digest);
    if (identity.file != NULL)
        return rb_intern_printf("path %s", identity.file);
    return rb_intern_printf("seed %" PRIu64, identity.seed);
}

const char *rb_identity_key(struct rb_identity identity) {
    return rb_intern_printf("%s\n%s\n%u\n%s", identity.case_id, data_key(identity),
                            identity.threads, identity.impl != NULL ? identity.impl : "");
}

/* An id holds every key that is not at its default, and spells each value in one way. */
static bool has_word(const char *case_id, const char *word) {
    g_auto(GStrv) words = g_strsplit(case_id, " ", -1);
    return g_strv_contains((const char *const *)words, word);
}

bool rb_seed_decides_work(struct rb_identity identity) {
    if (identity.file != NULL)
        return false;
    /* Ragged lengths vary with the seed only in a batch of several: one row is always full. */
    const bool has_short_rows = strstr(identity.case_id, " batch=") != NULL;
    return has_word(identity.case_id, "lengths=varying") ||
           (has_short_rows && has_word(identity.case_id, "lengths=ragged"));
}

const char *rb_work_key(struct rb_identity identity) {
    const bool by_data = identity.file != NULL || rb_seed_decides_work(identity);
    return rb_joined(identity.case_id, "\n", by_data ? data_key(identity) : NULL);
}

static bool same_data(struct rb_identity a, struct rb_identity b) {
    if (a.file_digest != NULL && b.file_digest != NULL)
        return a.file_digest == b.file_digest;
    return a.file == b.file && (a.file != NULL || a.seed == b.seed);
}

/* A pass is replaced by the same work on any data. A failure is replaced only on the same data,
 * since other data may not show the fault. */
static bool data_replaces(struct rb_identity later, struct rb_identity earlier, bool failed) {
    return same_data(later, earlier) || (!failed && rb_work_key(later) == rb_work_key(earlier));
}

const char *rb_machine_name(const struct rb_run_record *run) {
    const struct rb_machine *machine = &run->machine;
    return rb_joined(
        rb_joined(machine->cpu != NULL ? machine->cpu : "unknown CPU", ", ", machine->arch), ", ",
        machine->cpus > 0 ? rb_counted(machine->cpus, "CPU") : NULL);
}

const void *rb_run_machine(const void *run) {
    return rb_machine_name(run);
}

bool rb_same_cpu(const struct rb_run_record *a, const struct rb_run_record *b) {
    return a->machine.cpu == b->machine.cpu && a->machine.arch == b->machine.arch;
}

int rb_compare_starts(const struct rb_run_record *a, const struct rb_run_record *b) {
    const int by_second = g_strcmp0(a->started, b->started);
    if (by_second != 0)
        return by_second;
    return (a->started_microsecond > b->started_microsecond) -
           (a->started_microsecond < b->started_microsecond);
}

static int by_start_of_run(const void *a, const void *b) {
    return rb_compare_starts(rb_run_of(*(void *const *)a), rb_run_of(*(void *const *)b));
}

void rb_sort_oldest_first(GPtrArray *records) {
    g_ptr_array_sort(records, by_start_of_run);
}

GPtrArray *rb_oldest_first(GArray *records) {
    GPtrArray *sorted = rb_pointers_to(records);
    rb_sort_oldest_first(sorted);
    return sorted;
}

static int by_start(const void *a, const void *b) {
    return rb_compare_starts(*(struct rb_run_record *const *)a, *(struct rb_run_record *const *)b);
}

GPtrArray *rb_runs_oldest_first(const GPtrArray *runs) {
    GPtrArray *sorted = g_ptr_array_new();
    g_ptr_array_extend(sorted, (GPtrArray *)runs, NULL, NULL);
    g_ptr_array_sort(sorted, by_start);
    return sorted;
}

static const struct rb_check_record *check_at(const struct rb_result_record *result, size_t i) {
    return &g_array_index(result->checks, struct rb_check_record, i);
}

static bool went_through(const struct rb_result_record *result, const char *check) {
    for (size_t i = 0; i < rb_length(result->checks); i++) {
        if (g_strcmp0(check_at(result, i)->name, check) == 0)
            return check_at(result, i)->verdict == RB_CHECK_PASS ||
                   check_at(result, i)->verdict == RB_CHECK_NOT_APPLICABLE;
    }
    return false;
}

/* A pass with fewer checks says nothing about those that it left out. */
static bool shows_repair(const struct rb_result_record *pass,
                         const struct rb_result_record *failure) {
    for (size_t i = 0; i < rb_length(failure->checks); i++) {
        if (check_at(failure, i)->verdict == RB_CHECK_FAIL &&
            !went_through(pass, check_at(failure, i)->name))
            return false;
    }
    return true;
}

/* Whether `later` resumes `earlier`. It repeats only results that have to be replaced, so its own
 * replace them even from another machine. The run in progress has no `source` yet. */
static bool resumes(const struct rb_run_record *later, const struct rb_run_record *earlier) {
    return later->resumed && later->sweep == earlier->sweep &&
           later->shard_index == earlier->shard_index &&
           (later->source == NULL || later->source == earlier->source);
}

static bool result_replaces(const void *later_result, const void *earlier_result) {
    const struct rb_result_record *later = later_result, *earlier = earlier_result;
    const bool failed = rb_outcome_is_wrong(earlier->status);
    if (!data_replaces(rb_result_identity(later), rb_result_identity(earlier), failed))
        return false;
    if (resumes(later->run, earlier->run))
        return true;
    if (rb_machine_name(later->run) != rb_machine_name(earlier->run))
        return false;
    if (rb_result_is_timed(later) && rb_result_is_timed(earlier))
        return later->time.cold == earlier->time.cold &&
               rb_instances(later) == rb_instances(earlier);
    if (!failed || rb_outcome_is_wrong(later->status))
        return true;
    if (later->status == RB_SKIPPED || rb_compare_starts(later->run, earlier->run) == 0)
        return false;
    return later->status == RB_UNSUPPORTED || shows_repair(later, earlier);
}

static bool comparison_replaces(const void *later_comparison, const void *earlier_comparison) {
    const struct rb_comparison_record *later = later_comparison, *earlier = earlier_comparison;
    const bool failed = earlier->verdict == RB_VERDICT_WRONG;
    if (!data_replaces(rb_comparison_identity(later), rb_comparison_identity(earlier), failed))
        return false;
    if (resumes(later->run, earlier->run))
        return true;
    if (rb_machine_name(later->run) != rb_machine_name(earlier->run))
        return false;
    if (later->verdict > earlier->verdict && rb_compare_starts(later->run, earlier->run) == 0)
        return false;
    if (later->ratio.value > 0 && earlier->ratio.value > 0)
        return later->cold == earlier->cold &&
               MAX(later->instances, 1) == MAX(earlier->instances, 1);
    return !failed || later->candidate.status != RB_SKIPPED;
}

/* The key of results that can replace each other. A later `check` does not replace a timed result,
 * nor a `run` the finding of a `check`. */
static const void *result_key(const void *item) {
    const struct rb_result_record *result = item;
    return rb_intern_printf("%p %p %p %u %d", (const void *)result->run->verb,
                            (const void *)result->case_id, (const void *)result->impl,
                            result->threads, result->corner);
}

static const void *comparison_key(const void *item) {
    const struct rb_comparison_record *comparison = item;
    return rb_intern_printf("%p %p %p %u", (const void *)comparison->baseline.impl,
                            (const void *)comparison->candidate.impl,
                            (const void *)comparison->case_id, comparison->threads);
}

typedef bool replacement_rule(const void *later, const void *earlier);

/* Puts a record in the first of the places of those that it replaces, or else in a new one. `taken`
 * holds the places of the records with its key. Records of one run never replace each other. */
static void place_record(GPtrArray *places, GArray *taken, void *later,
                         replacement_rule *replaces) {
    guint place = places->len;
    for (guint i = taken->len; i-- > 0;) {
        const guint other = g_array_index(taken, guint, i);
        if (rb_run_of(later) != rb_run_of(places->pdata[other]) &&
            replaces(later, places->pdata[other])) {
            places->pdata[other] = NULL;
            place = MIN(place, other);
            g_array_remove_index_fast(taken, i);
        }
    }
    if (place == places->len)
        g_ptr_array_add(places, NULL);
    places->pdata[place] = later;
    g_array_append_val(taken, place);
}

static GPtrArray *latest_of(const GPtrArray *records, rb_group_key *key_of,
                            replacement_rule *replaces) {
    g_autoptr(GPtrArray) places = g_ptr_array_new();
    g_autoptr(GHashTable) taken =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < records->len; i++) {
        void *key = (void *)key_of(records->pdata[i]);
        if (!g_hash_table_contains(taken, key))
            g_hash_table_insert(taken, key, g_array_new(FALSE, FALSE, sizeof(guint)));
        place_record(places, g_hash_table_lookup(taken, key), records->pdata[i], replaces);
    }
    GPtrArray *latest = g_ptr_array_new();
    for (guint i = 0; i < places->len; i++) {
        if (places->pdata[i] != NULL)
            g_ptr_array_add(latest, places->pdata[i]);
    }
    return latest;
}

GPtrArray *rb_latest_results(const GPtrArray *oldest_first) {
    return latest_of(oldest_first, result_key, result_replaces);
}

GPtrArray *rb_latest_comparisons(const GPtrArray *oldest_first) {
    return latest_of(oldest_first, comparison_key, comparison_replaces);
}
