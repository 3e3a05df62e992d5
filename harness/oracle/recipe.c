#include "oracle/recipe.h"

#include <glib.h>

bool rb_recipe_is_plain(const struct rb_recipe *recipe) {
    return rb_recipes_share_weights(recipe, &(struct rb_recipe){.seed = recipe->seed}) &&
           recipe->inputs_draw == 0 && !recipe->sparse;
}

bool rb_recipes_share_weights(const struct rb_recipe *a, const struct rb_recipe *b) {
    return a->seed == b->seed && a->weights_draw == b->weights_draw &&
           a->touch_ups == b->touch_ups && a->swapped == b->swapped;
}

char *rb_recipe_text(const struct rb_recipe *recipe) {
    return g_strdup_printf("%d %u %u %d %u %d", recipe->inputs_only, recipe->weights_draw,
                           recipe->touch_ups, recipe->swapped, recipe->inputs_draw, recipe->sparse);
}
