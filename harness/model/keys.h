/* The keys of a case line. One table drives parsing, validation, help, the id, and the comparing
 * and copying of problems. */
#ifndef RB_MODEL_KEYS_H
#define RB_MODEL_KEYS_H

#include <glib.h>

#include "model/case_fields.h"

/* In the order of an id. */
enum rb_key_index {
    RB_KEY_MODE,
    RB_KEY_LAYERS,
    RB_KEY_DIR,
    RB_KEY_INPUT,
    RB_KEY_HIDDEN,
    RB_KEY_PROJ,
    RB_KEY_PEEPHOLE,
    RB_KEY_ACTIVATION,
    RB_KEY_GATE_ACTIVATION,
    RB_KEY_CLIP,
    RB_KEY_CELL_CLIP,
    RB_KEY_SEQ,
    RB_KEY_BATCH,
    RB_KEY_PASS,
    RB_KEY_DTYPE,
    RB_KEY_SCALING,
    RB_KEY_PROJ_SCALING,
    RB_KEY_WEIGHT_BITS,
    RB_KEY_BIAS,
    RB_KEY_STATE,
    RB_KEY_FINAL,
    RB_KEY_REQ,
    RB_KEY_LAYOUT,
    RB_KEY_LENGTHS,
    RB_KEY_DATA,
    RB_KEY_LIFETIME,
    RB_KEY_NAME, /* This one and those after it are not part of the id. */
    RB_KEY_THRESHOLD,
    RB_KEY_MEMORY_THRESHOLD,
    RB_KEY_COUNT,
};

/* One bit for each key. */
typedef uint64_t rb_keys;

#define RB_KEY_BIT(key) (UINT64_C(1) << (key))

/* What a key decides. */
enum rb_key_subject {
    RB_ABOUT_NETWORK,     /* Which parameters there are, and what they mean. */
    RB_ABOUT_TYPE,        /* How the parameters are stored. */
    RB_ABOUT_ACTIVATIONS, /* What a cell makes of its sums, with any parameters. */
    RB_ABOUT_CALL,        /* What a call takes and gives, with any parameters. */
    RB_ABOUT_DATA,        /* This one and the next are no part of the problem. */
    RB_ABOUT_RUN,
};

enum rb_key_type {
    RB_TYPE_SIZE,
    RB_TYPE_BOUND, /* A float above 0, or 0 for none. As a value, its bits are the number. */
    RB_TYPE_CHOICE,
    RB_TYPE_SWITCH,
    RB_TYPE_LENGTHS,
    RB_TYPE_LABEL,
    RB_TYPE_PERCENT,
};

/* Spreadsheets save truth values in their user's language. */
#define RB_NO_SPELLINGS "0 false no off f n falsch faux falso onwaar"
#define RB_YES_SPELLINGS "1 true yes on t y wahr vrai verdadero verdadeiro vero waar"

/* One key. A list of spellings is separated by spaces, with the canonical one first. */
struct rb_key {
    enum rb_key_index index;
    enum rb_key_subject subject;
    enum rb_key_type type;
    bool required;
    const char *spellings;
    const char *loose_spellings; /* Words that a table may also use for something else, or NULL. */
    size_t offset;               /* In struct rb_case. */
    const char *const *choices;  /* The spellings of value 0, 1, ...; then NULL. */
    const char *(*choice_from_table)(uint64_t number); /* In place of `choices`. */
    uint64_t least, most;                              /* Of a size. */
    uint64_t preset; /* The default. Ids omit it, so it must never change. */
    const char *help;
};

struct rb_value {
    uint64_t number;
    const char *text; /* Interned: a label or explicit lengths. */
    double fraction;
};

struct rb_word {
    char text[32];
};

const struct rb_key *rb_key_at(enum rb_key_index index);
struct rb_word rb_key_name(const struct rb_key *key);

/* Whether the word is in the list, in any letter case and with '-', ' ' or nothing for '_'. */
bool rb_spells(const char *spellings, const char *word);

/* NULL if no key is spelt so. */
const struct rb_key *rb_key_find(const char *word);
const struct rb_key *rb_key_find_loosely(const char *word);

/* The spellings of all keys, less the loose ones. Free them. */
GStrv rb_key_spellings(void);

/* 0 for a key that takes no named values. */
uint64_t rb_choice_count(const struct rb_key *key);
bool rb_choice_parse(const struct rb_key *key, const char *word, uint64_t *number, GError **error);
struct rb_word rb_choice_name(const struct rb_key *key, uint64_t number);

void rb_key_set(const struct rb_key *key, struct rb_case *c, struct rb_value value);
/* The key's value in the case. The key must be part of the id. */
struct rb_value rb_key_get(const struct rb_key *key, const struct rb_case *c);

rb_keys rb_keys_about(enum rb_key_subject subject);
/* Whether two problems agree in those keys. */
bool rb_problems_agree(const struct rb_problem *a, const struct rb_problem *b, rb_keys chosen);
void rb_copy_keys(struct rb_problem *to, const struct rb_problem *from, rb_keys chosen);

/* A line for each key, for --help. Free it. */
char *rb_keys_help(void);

#endif
