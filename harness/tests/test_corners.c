/* The suite `corners` covers every pair of traits that a case can have. */
#include <criterion/criterion.h>

#include "input/cases.h"
#include "model/keys.h"

enum { VECTOR = 16, BLOCK_OF_K = 512 };

/* Each key up to `lengths` is a trait, but for seq. A size has two levels, which these sizes show.
 */
static const uint64_t sizes[RB_KEY_DATA][2] = {
    [RB_KEY_LAYERS] = {1, 2},
    [RB_KEY_INPUT] = {1, BLOCK_OF_K + 1},
    [RB_KEY_HIDDEN] = {VECTOR, VECTOR + 1},
    [RB_KEY_PROJ] = {0, 1},
    [RB_KEY_BATCH] = {1, 2},
};

struct trait {
    enum rb_key_index key;
    uint64_t level;
};

static uint64_t levels_of(enum rb_key_index index) {
    const struct rb_key *key = rb_key_at(index);
    if (index == RB_KEY_SEQ)
        return 0;
    return key->type == RB_TYPE_CHOICE ? rb_choice_count(key) : 2;
}

static uint64_t level_in(const struct rb_case *c, enum rb_key_index index) {
    const struct rb_key *key = rb_key_at(index);
    const uint64_t number = rb_key_get(key, c).number;
    if (index == RB_KEY_HIDDEN)
        return number % VECTOR != 0;
    if (key->type == RB_TYPE_SIZE)
        return number >= sizes[index][1];
    return key->type == RB_TYPE_CHOICE ? number : number != 0;
}

static void give(struct rb_case *c, struct trait trait) {
    const struct rb_key *key = rb_key_at(trait.key);
    const uint64_t size = sizes[trait.key][trait.level != 0];
    const uint64_t number = key->type == RB_TYPE_SIZE ? size : trait.level;
    rb_key_set(key, c, (struct rb_value){.number = number});
}

/* A pair may need a mode, a type or a projection beside it. */
static bool is_possible(struct trait first, struct trait second) {
    const uint64_t modes = levels_of(RB_KEY_MODE), types = levels_of(RB_KEY_DTYPE);
    for (uint64_t rest = 0; rest < modes * types * 2; rest++) {
        struct rb_case c = rb_case_defaults();
        give(&c, (struct trait){RB_KEY_MODE, rest % modes});
        give(&c, (struct trait){RB_KEY_DTYPE, rest / modes % types});
        give(&c, (struct trait){RB_KEY_PROJ, rest / modes / types});
        give(&c, first);
        give(&c, second);
        if (rb_case_conflict(&c) == NULL)
            return true;
    }
    return false;
}

static bool is_covered(const GArray *cases, struct trait first, struct trait second) {
    for (size_t i = 0; i < cases->len; i++) {
        const struct rb_case *c = &g_array_index(cases, struct rb_case, i);
        if (level_in(c, first.key) == first.level && level_in(c, second.key) == second.level)
            return true;
    }
    return false;
}

static const char *words_of(struct trait first, struct trait second) {
    struct rb_case c = rb_case_defaults();
    give(&c, first);
    give(&c, second);
    GString *words = g_string_new(NULL);
    rb_append_case_word(words, &c, first.key);
    rb_append_case_word(words, &c, second.key);
    return rb_intern_taking(g_string_free(words, FALSE));
}

Test(corners, every_possible_pair_of_traits_is_in_some_case) {
    static const char *const suite[] = {RB_SOURCE_DIR "/cases/corners.cases", NULL};
    g_autoptr(GArray) cases = rb_cases_load(suite, NULL, NULL);
    g_autoptr(GArray) traits = g_array_new(FALSE, FALSE, sizeof(struct trait));
    for (struct trait trait = {0}; trait.key < RB_KEY_DATA; trait.key++)
        for (trait.level = 0; trait.level < levels_of(trait.key); trait.level++)
            if (trait.key != RB_KEY_DTYPE || trait.level != RB_I32)
                g_array_append_val(traits, trait);

    size_t pairs = 0;
    for (size_t i = 0; i < traits->len; i++) {
        for (size_t k = i + 1; k < traits->len; k++) {
            const struct trait first = g_array_index(traits, struct trait, i);
            const struct trait second = g_array_index(traits, struct trait, k);
            if (first.key == second.key || !is_possible(first, second))
                continue;
            pairs++;
            cr_expect(is_covered(cases, first, second), "no case like %s", words_of(first, second));
        }
    }
    cr_expect_geq(pairs, 1544);
}

Test(corners, interleaving_reaches_every_group_of_the_battery_before_any_second_case) {
    static const char *const suite[] = {RB_SOURCE_DIR "/cases/battery.cases", NULL};
    g_autoptr(GArray) cases = rb_cases_load(suite, NULL, NULL);
    rb_cases_interleave_groups(cases);
    g_autoptr(GHashTable) groups = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < cases->len; i++)
        if (g_hash_table_add(groups, (void *)g_array_index(cases, struct rb_case, i).name))
            cr_expect_eq(g_hash_table_size(groups), i + 1);
    cr_expect_gt(g_hash_table_size(groups), 10);
}

/* A gate gives no verdict on fewer than 8, and leaves out those that are its own cases. */
Test(corners, a_plugin_with_one_cell_and_no_option_gets_ten_cases) {
    static const char *const suite[] = {RB_SOURCE_DIR "/cases/corners.cases", NULL};
    g_autoptr(GArray) cases = rb_cases_load(suite, NULL, NULL);
    for (uint64_t mode = 0; mode < levels_of(RB_KEY_MODE); mode++) {
        struct rb_case plain = rb_case_defaults();
        plain.problem.layers = 1;
        give(&plain, (struct trait){RB_KEY_MODE, mode});
        size_t count = 0;
        for (size_t i = 0; i < cases->len; i++)
            count += rb_features_needed(&g_array_index(cases, struct rb_case, i).problem) ==
                     rb_features_needed(&plain.problem);
        cr_expect_geq(count, 10, "mode %zu has %zu", (size_t)mode, count);
    }
}
