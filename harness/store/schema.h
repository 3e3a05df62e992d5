/* How each record is stored. The names are public: add to them, never change one. */
#ifndef RB_STORE_SCHEMA_H
#define RB_STORE_SCHEMA_H

#include "store/mapping.h"

extern const struct rb_mapping rb_run_mapping, rb_result_mapping, rb_comparison_mapping,
    rb_commit_mapping;

/* Of a struct rb_impl_record that has only its label, and code to add to the run's. */
extern const struct rb_mapping rb_code_mapping;

/* Of a struct rb_comparison_record that is stored already: its case, and what profiles then found.
 */
extern const struct rb_mapping rb_causes_mapping;

#endif
