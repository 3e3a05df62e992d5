/* What a case holds. The table of keys points into it, and model/case.h works on it. */
#ifndef RB_MODEL_CASE_FIELDS_H
#define RB_MODEL_CASE_FIELDS_H

#include <rnnbench.h>

/* The kinds of data. harness/docs/checks.md says what each holds. */
enum rb_data {
    RB_DATA_NORMAL,
    RB_DATA_SATURATED,
    RB_DATA_SUBNORMAL,
    RB_DATA_LARGE,
    RB_DATA_SMALL,
    RB_DATA_PRUNED,
    RB_DATA_SWEPT,
    RB_DATA_LASTING,
    RB_DATA_BALANCED,
};

/* A plain value: its strings are interned, so a copy needs no freeing. */
struct rb_case {
    struct rb_problem problem;
    enum rb_data data;
    bool varying_lengths; /* Ragged rows get other lengths in every timed call. */
    /* "4:2:0", or NULL: then the rows are full or, with problem.lengths, ragged by the seed. */
    const char *row_lengths;
    size_t lifetime; /* The calls that the `lifetime` check makes in one context. */

    /* The rest is not part of the id. */
    const char *name;        /* NULL without a label. */
    const char *file;        /* The tensor file that holds the data, or NULL for seeded data. */
    const char *file_digest; /* Of that file's bytes: SHA-256, in hexadecimal. */
    const char *file_words;  /* "seq=10", if words have swept the file to this case; else NULL. */
    double threshold, memory_threshold; /* Fractions that override the gate's; else negative. */
};

#endif
