/* One configuration to check or time. */
#ifndef RB_MODEL_CASE_H
#define RB_MODEL_CASE_H

#include <glib.h>

#include "base/text.h"
#include "model/case_fields.h"
#include "model/keys.h"

/* A case with every default, and with the required keys still 0. */
struct rb_case rb_case_defaults(void);

/* The same, but with that problem's mode, activations and type, and its values of `more` keys. */
struct rb_case rb_case_like(const struct rb_problem *problem, rb_keys more);

bool rb_same_problem(const struct rb_problem *a, const struct rb_problem *b);

/* The case without what concerns only how tensors are handed over: req, layout and lifetime. */
struct rb_case rb_case_data_alone(struct rb_case c);

/* Why the combination cannot exist (proj with gru), or NULL if it can. */
const char *rb_case_conflict(const struct rb_case *c);
/* Why the mode can have no value of that key but 0, or NULL if it can. */
const char *rb_mode_lacks(enum rb_mode mode, enum rb_key_index option);
/* As rb_case_conflict, but only for conflicts between the type and the other keys. */
const char *rb_type_conflict(const struct rb_problem *p);

/* Fails on a conflict and on sizes that overflow 64 bits. */
bool rb_case_validate(const struct rb_case *c, GError **error);

/* The case line in fixed key order, without defaults. Free it. */
char *rb_case_id(const struct rb_case *c);

/* Adds key=value, for a key of the id. */
void rb_append_case_word(GString *line, const struct rb_case *c, enum rb_key_index index);

/* Reads a line that names exactly one case, such as an id. */
bool rb_case_parse(const char *line, struct rb_case *c, GError **error);

/* The steps of each row. Ragged rows depend on seed, seq and batch alone. Free it. */
int32_t *rb_case_lengths(const struct rb_case *c, uint64_t seed);

struct rb_row_lengths_summary {
    uint64_t rows, longest, tokens;
};

struct rb_row_lengths_summary rb_row_lengths_summary(const char *row_lengths);

/* The number of steps in all rows, as far as the case itself tells: ragged rows count as full. */
uint64_t rb_case_most_tokens(const struct rb_case *c);

/* Inside the harness, f32 is a feature like any type. A plugin has it unless it claims
 * RB_FEATURE_NO_F32. The header keeps this bit free. */
#define RB_FEATURE_F32 (UINT64_C(1) << 63)

/* The RB_FEATURE_ bits that a plugin must claim to be sent the problem. */
uint64_t rb_features_needed(const struct rb_problem *problem);

/* Every bit that some problem needs. */
uint64_t rb_case_features(void);

/* The bits as case words with spaces between: "mode=lstm dir=bi pass=train". Free it. */
char *rb_features_text(uint64_t features);

#endif
