/* Applies a sweep to a tensor file's case, and refuses the keys that its weights fix. */
#include "input/file_sweep.h"

#include "base/error.h"

struct file_sweep {
    const struct rb_case *own;
    const rb_sweep *sweep;
};

/* The fewest words that sweep `own` to `c`; NULL if they are the same case. */
static const char *words_between(const struct rb_case *own, const struct rb_case *c) {
    g_autoptr(GString) words = g_string_new(NULL);
    for (enum rb_key_index i = 0; i < RB_KEY_NAME; i++) {
        const struct rb_value was = rb_key_get(rb_key_at(i), own), is = rb_key_get(rb_key_at(i), c);
        /* Unless they are named, the file's lengths do not outlast another seq. */
        const bool would_be_lost = is.text != NULL && c->problem.seq != own->problem.seq;
        if (was.number != is.number || was.text != is.text || would_be_lost)
            rb_append_case_word(words, c, i);
    }
    return words->len > 0 ? rb_intern(words->str) : NULL;
}

static struct rb_case swept_case(const void *source, uint64_t position) {
    const struct file_sweep *file = source;
    struct rb_case c = rb_sweep_over(*file->own, file->sweep, position);
    const struct rb_problem *own = &file->own->problem;
    if (file->sweep->values[RB_KEY_LENGTHS] == NULL &&
        (c.problem.seq != own->seq || c.problem.batch != own->batch))
        c.row_lengths = NULL;
    c.file_words = words_between(file->own, &c);
    return c;
}

bool rb_collector_add_file_sweep(rb_collector *collector, const struct rb_case *own,
                                 const rb_sweep *sweep, GError **error) {
    /* fp32 weights can still be rounded or quantised in any way. */
    rb_keys decided = rb_keys_about(RB_ABOUT_NETWORK) | rb_keys_about(RB_ABOUT_DATA) |
                      (own->problem.dtype != RB_F32 ? rb_keys_about(RB_ABOUT_TYPE) : 0);
    if (!own->problem.bias) /* Weights without biases can be given biases of zero. */
        decided &= ~RB_KEY_BIT(RB_KEY_BIAS);
    for (enum rb_key_index i = 0; i < RB_KEY_COUNT; i++)
        if (sweep->values[i] != NULL && (decided & RB_KEY_BIT(i)))
            return rb_bad_input(error,
                                "its weights decide %s, so that cannot be swept; words that are a "
                                "case of their own need mode, hidden and seq",
                                rb_key_name(rb_key_at(i)).text);
    const struct file_sweep file = {own, sweep};
    return rb_collector_add_each(collector, rb_sweep_count(sweep), swept_case, &file, error);
}
