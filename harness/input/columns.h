/* What the columns of a table set, going by their headers. */
#ifndef RB_INPUT_COLUMNS_H
#define RB_INPUT_COLUMNS_H

#include "model/sweep.h"

/* Cells that say that an option is absent. */
#define RB_NONE_SPELLINGS "na n/a #n/a nan none null -"

enum rb_column_use {
    RB_COLUMN_IGNORED,
    RB_COLUMN_KEY,
    RB_COLUMN_GUESSED,  /* Gives a key that no other column does, by a name such as 'N'. */
    RB_COLUMN_SUSPECT,  /* Ignored, unless its cells too look as if they gave the key. */
    RB_COLUMN_MODIFIER, /* Turns one value of a key into another, as reset_after does. */
    RB_COLUMN_FOREIGN,  /* Changes the network in a way that is not read, as layer_norm does. */
};

struct rb_column {
    char *header;
    char *name; /* The header's words in lower case, with '_' between them. */
    enum rb_column_use use;
    const struct rb_key *key;   /* For the three uses that concern a key. */
    bool has_rival;             /* Another column is guessed to give the same key. */
    bool was_read, passed_over; /* In any row so far. */
};

static inline struct rb_column *rb_column_at(const GArray *columns, size_t index) {
    return &g_array_index(columns, struct rb_column, index);
}

/* 'Hidden Size (H)', 'hiddenSize.h' and '--hidden-size h' are all hidden_size_h. */
char *rb_column_name(const char *header);

/* Whether a row's cell, or one in its list of cells, has that activation or clip. */
bool rb_some_mode_has(const rb_sweep *sweep, enum rb_key_index option);

/* Whether a row of cells names enough keys to be the header. */
bool rb_is_header(const GPtrArray *cells);

/* Gives struct rb_column. Fails on a misspelt key, and if a required one has no column. */
GArray *rb_columns_identify(const GPtrArray *headers, GError **error);

#endif
