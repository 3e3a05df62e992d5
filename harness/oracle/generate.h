/* Makes data sets: inputs, drawn or given, with the oracle's answers to them. */
#ifndef RB_ORACLE_GENERATE_H
#define RB_ORACLE_GENERATE_H

#include "data/dataset.h"

rb_dataset *rb_dataset_generate(const struct rb_case *c, const struct rb_recipe *recipe);

/* Whether that data set holds the very parameters that the case and recipe would draw. */
bool rb_dataset_has_parameters_of(const rb_dataset *data, const struct rb_case *c,
                                  const struct rb_recipe *recipe);
/* Uses the parameters of `source`, unless that is NULL, in place of drawing the same ones again.
 * `source` must outlive every use of the result.
 */
rb_dataset *rb_dataset_generate_sharing(const struct rb_case *c, const struct rb_recipe *recipe,
                                        const rb_dataset *source);

/* Takes over `inputs` and `expected`, which hold a tensor for each of the case's slots, or NULL.
 * An absent input is zeros, and the oracle gives the outputs that are not expected. */
rb_dataset *rb_dataset_adopt(const struct rb_case *c, float *const *inputs,
                             double *const *expected);

/* Takes over the parameters, by slot, and draws only the inputs. Those that need fitting are fp32
 * values, still to be rounded or quantised for the case's type. */
rb_dataset *rb_dataset_generate_for(const struct rb_case *c, const struct rb_recipe *recipe,
                                    float *const *parameters, bool needs_fitting);

/* Upper estimates of the memory that the case's data set keeps, and of all that making it takes. */
uint64_t rb_dataset_kept_bytes(const struct rb_case *c, bool exhaustive);
uint64_t rb_dataset_peak_bytes(const struct rb_case *c, bool exhaustive);

#endif
