/* Turns what a command was given as CASES into a list. */
#ifndef RB_INPUT_CASES_H
#define RB_INPUT_CASES_H

#include "base/units.h"
#include "model/case.h"

/* Both lists end with NULL and may be NULL. `words` are files, suite names and key=value words.
 * Gives struct rb_case in input order, each once; what was left out is noted on stderr. */
GArray *rb_cases_load(const char *const *words, const char *const *benchdnn_files, GError **error);

/* As rb_cases_load, and adds the interned path of each file read, includes too, to `files_read`. */
GArray *rb_cases_load_listing(const char *const *words, const char *const *benchdnn_files,
                              GPtrArray *files_read, GError **error);

/* One of the parts that a sweep is split into. `index` counts from 1. */
struct rb_shard {
    uint32_t index, count;
};

bool rb_shard_parse(const char *text, struct rb_shard *shard, GError **error);

/* Keeps this shard's share of the estimated cost, in order. The same on every machine. */
void rb_cases_keep_shard(GArray *cases, struct rb_shard shard);

/* Reorders the cases so that the first few have some of each name, and each name keeps its order.
 */
void rb_cases_interleave_groups(GArray *cases);

/* The suites are the case files that come with rnnbench. Sorted; free them. */
GStrv rb_suite_names(void);

/* NULL if there is no such suite. Free it. */
char *rb_suite_path(const char *name);

#endif
