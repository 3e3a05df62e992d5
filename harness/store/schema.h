/* How each record is stored. The names are public: add to them, never change one. */
#ifndef RB_STORE_SCHEMA_H
#define RB_STORE_SCHEMA_H

#include "store/mapping.h"

extern const struct rb_mapping rb_run_mapping, rb_result_mapping, rb_comparison_mapping,
    rb_commit_mapping;

/* Stores a struct rb_impl_record that has only a label, and files of code to add to the run's. */
extern const struct rb_mapping rb_code_mapping;

/* Stores what profiles found for a struct rb_comparison_record that was written earlier. */
extern const struct rb_mapping rb_causes_mapping;

#endif
