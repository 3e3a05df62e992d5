/* Compares recipes, and spells one as the key of a cached data set. */
#include "data/recipe.h"

#include <glib.h>

bool rb_recipe_is_plain(const struct rb_recipe *recipe) {
    return rb_recipes_share_weights(recipe, &(struct rb_recipe){.seed = recipe->seed}) &&
           recipe->inputs_draw == 0 && !recipe->sparse && recipe->poison.place == RB_POISON_NOTHING;
}

bool rb_recipes_share_weights(const struct rb_recipe *a, const struct rb_recipe *b) {
    return a->seed == b->seed && a->weights_draw == b->weights_draw &&
           a->touch_ups == b->touch_ups && a->swapped == b->swapped && a->balanced == b->balanced &&
           a->clipping == b->clipping && a->held_by == b->held_by &&
           a->edit.kind == RB_EDIT_NOTHING && b->edit.kind == RB_EDIT_NOTHING;
}

char *rb_recipe_text(const struct rb_recipe *r) {
    return g_strdup_printf("%d %u %u %d %d %u %d %" G_GUINT64_FORMAT " %u %d %u %zu %d %d %u %d %a",
                           r->inputs_only, r->weights_draw, r->touch_ups, r->swapped, r->balanced,
                           r->edit.kind, r->edit.exponent, r->edit.roles, r->inputs_draw, r->sparse,
                           r->poison.place, r->poison.row, r->poison.infinite, r->clipping,
                           r->held_by, r->exhaustive, r->most_c0);
}
