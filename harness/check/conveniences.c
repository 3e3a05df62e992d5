/* Asks a plugin whether it would take a case with other conveniences: states, biases, a layout. */
#include "check/conveniences.h"

#include "host/cpus.h"

/* Limits the search, which is in vain if the plugin declines for another reason, such as a
 * width. */
enum { MOST_PLANS = 16 };

/* An option that a library may not offer. One that is `two_way` is tried with its other value, and
 * the rest with their defaults. */
static const struct convenience {
    enum rb_key_index key;
    bool two_way;
} conveniences[] = {
    {RB_KEY_STATE, true}, {RB_KEY_FINAL, true}, {RB_KEY_BIAS, true},    {RB_KEY_REQ},
    {RB_KEY_LAYOUT},      {RB_KEY_LENGTHS},     {RB_KEY_SCALING, true}, {RB_KEY_WEIGHT_BITS},
};

/* Changes the options in the mask `chosen`, and appends their words. False if one cannot change. */
static bool change(struct rb_case *c, unsigned chosen, GString *words) {
    for (size_t i = 0; i < G_N_ELEMENTS(conveniences); i++) {
        if ((chosen >> i & 1) == 0)
            continue;
        const struct rb_key *key = rb_key_at(conveniences[i].key);
        const uint64_t old = rb_key_get(key, c).number;
        const uint64_t number = conveniences[i].two_way ? !old : key->preset;
        /* A file's weights stay as they are, but can be given biases of zero. */
        const bool keeps_weights =
            key->subject == RB_ABOUT_CALL || (key->index == RB_KEY_BIAS && !old);
        if (number == old || (c->file != NULL && !keeps_weights))
            return false;
        rb_key_set(key, c, (struct rb_value){.number = number});
        rb_append_case_word(words, c, key->index);
    }
    return rb_case_conflict(c) == NULL;
}

static const char *search(rb_session *session, const struct rb_case *c) {
    size_t plans = 0;
    for (int count = 1; count <= (int)G_N_ELEMENTS(conveniences); count++) {
        for (unsigned chosen = 1; chosen < 1U << G_N_ELEMENTS(conveniences); chosen++) {
            if (__builtin_popcount(chosen) != count)
                continue;
            struct rb_case other = *c;
            g_autoptr(GString) words = g_string_new(NULL);
            if (!change(&other, chosen, words) ||
                (rb_features_needed(&other.problem) & ~session->plugin->features) != 0)
                continue;
            if (rb_session_plan(session, &other.problem))
                return rb_intern(words->str);
            if (session->failure.cause != RB_CAUSE_DECLINED || ++plans == MOST_PLANS)
                return NULL;
        }
    }
    return NULL;
}

const char *rb_words_that_run(rb_workers *workers, const struct rb_plugin *plugin, uint32_t threads,
                              double timeout, const struct rb_case *c) {
    rb_session *session = rb_workers_enter(workers, plugin, threads);
    session->timeout = timeout;
    const char *words = search(session, c);
    (void)rb_session_close(session, &(struct rb_closing_report){0});
    rb_unpin_all();
    return words;
}
