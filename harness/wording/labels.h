/* Labels that show only what differs between cases. */
#ifndef RB_WORDING_LABELS_H
#define RB_WORDING_LABELS_H

#include "store/records.h"

struct rb_label {
    const char *name;           /* NULL without one. */
    const char *file, *content; /* Of a case that has a tensor file: its path, and its digest or
                                   else that path. */
    const char *words;          /* key=value, with spaces between. */
    const char *text;           /* Set by rb_tell_apart. */
};

/* The words are the id's with the thread count, and with the sizes that an id leaves out. */
struct rb_label rb_result_label(const struct rb_result_record *result);
struct rb_label rb_comparison_label(const struct rb_comparison_record *comparison);

/* The value of a key, interned; NULL without it. */
const char *rb_label_word(struct rb_label label, const char *key);

/* The number that a key has; 0 without it. */
double rb_label_value(struct rb_label label, const char *key);

struct rb_label rb_label_without(struct rb_label label, const char *key);

/* Interned; equal for equal labels. */
const char *rb_label_key(struct rb_label label);

/* Gives each struct rb_label its text, and returns what they all share. */
const char *rb_tell_apart(GArray *labels);

#endif
