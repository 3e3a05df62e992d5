/* One configuration to check or time. */
#ifndef RB_MODEL_CASE_H
#define RB_MODEL_CASE_H

#include <glib.h>
#include <rnnbench.h>

#include "base/intern.h"

/* harness/docs/checks.md says what each holds. */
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
    /* "4:2:0", or NULL: then the rows are full or, with problem.lengths, ragged by the seed. */
    const char *row_lengths;
    bool varying_lengths; /* Ragged rows get other lengths in every timed call. */
    size_t lifetime;      /* The calls that the check of that name makes in one context. */

    /* The rest is not part of the id. */
    const char *name;        /* NULL without a label. */
    const char *file;        /* The tensor file that holds the data, or NULL for seeded data. */
    const char *file_digest; /* Of that file's bytes: SHA-256, in hexadecimal. */
    double threshold, memory_threshold; /* Fractions that override the gate's; else negative. */
};

/* Every default, with the required keys still 0. */
struct rb_case rb_case_defaults(void);

bool rb_same_problem(const struct rb_problem *a, const struct rb_problem *b);

/* The case without what concerns only how tensors are handed over: req, layout and lifetime. */
struct rb_case rb_case_data_alone(struct rb_case c);

/* Why the combination cannot exist (proj with gru), or NULL if it can. */
const char *rb_case_conflict(const struct rb_case *c);

/* Fails on a conflict and on sizes that overflow 64 bits. */
bool rb_case_validate(const struct rb_case *c, GError **error);

/* The case line in fixed key order, without defaults. Free it. */
char *rb_case_id(const struct rb_case *c);

/* Reads a line that names exactly one case, such as an id. */
bool rb_case_parse(const char *line, struct rb_case *c, GError **error);

/* The steps of each row. Ragged rows depend on seed, seq and batch alone. Free it. */
int32_t *rb_case_lengths(const struct rb_case *c, uint64_t seed);

struct rb_row_lengths_summary {
    uint64_t rows, longest, tokens;
};

struct rb_row_lengths_summary rb_row_lengths_summary(const char *row_lengths);

/* Real steps as far as the case itself tells: ragged rows count as full. */
uint64_t rb_case_most_tokens(const struct rb_case *c);

/* The RB_FEATURE_ bits that a plugin must claim to be sent the problem. */
uint64_t rb_features_needed(const struct rb_problem *problem);

/* Every bit that some problem needs. */
uint64_t rb_case_features(void);

/* The bits as case words with spaces between: "mode=lstm dir=bi pass=train". Free it. */
char *rb_features_text(uint64_t features);

#endif
