/* The data sets of one case and its variations, made once and shared by all implementations. */
#ifndef RB_CHECK_DATASETS_H
#define RB_CHECK_DATASETS_H

#include "data/dataset.h"

typedef struct rb_datasets rb_datasets;

rb_datasets *rb_datasets_new(void);
void rb_datasets_free(rb_datasets *datasets);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_datasets, rb_datasets_free)
void rb_datasets_forget(rb_datasets *datasets);
/* If the data sets have grown large, forgets all but the first, usually the case's own. */
void rb_datasets_trim(rb_datasets *datasets);

/* From the case's tensor file if it has one, else drawn by the recipe. Valid until forgotten. */
rb_dataset *rb_datasets_get(rb_datasets *datasets, const struct rb_case *c,
                            const struct rb_recipe *recipe, GError **error);

/* Takes over a data set that no recipe draws, and keeps it like the others. */
void rb_datasets_keep(rb_datasets *datasets, rb_dataset *data);

/* Reads the case's tensor file. The recipe counts only where a sweep needs other inputs. */
rb_dataset *rb_dataset_load(const struct rb_case *c, const struct rb_recipe *recipe,
                            GError **error);

#endif
