/* Which of a case's many possible data sets to draw. */
#ifndef RB_ORACLE_RECIPE_H
#define RB_ORACLE_RECIPE_H

#include <stdbool.h>
#include <stdint.h>

struct rb_recipe {
    uint64_t seed;
    bool exhaustive;  /* No repeated rows. */
    bool inputs_only; /* Nothing will be judged, so spare the oracle. */

    uint32_t weights_draw;
    uint32_t touch_ups; /* Redraws the last row of that many of the last parameters. */
    bool swapped;       /* Two weights of each matrix change places. */

    uint32_t inputs_draw;
    bool sparse; /* Zero states, and inputs with zeros and outliers. */
};

/* Whether it gives the case's own data. */
bool rb_recipe_is_plain(const struct rb_recipe *recipe);
bool rb_recipes_share_weights(const struct rb_recipe *a, const struct rb_recipe *b);
/* Differs whenever the recipes of one run do. Free it. */
char *rb_recipe_text(const struct rb_recipe *recipe);

#endif
