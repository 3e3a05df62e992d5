/* Which of a case's many possible data sets to draw. */
#ifndef RB_DATA_RECIPE_H
#define RB_DATA_RECIPE_H

#include <rnnbench.h>

/* One bit for each role. */
typedef uint64_t rb_role_set;

#define RB_ROLE_BIT(role) (UINT64_C(1) << (role))

enum rb_edit_kind {
    RB_EDIT_NOTHING,
    /* These multiply by 2^exponent. The first four divide the weights that come next by as much,
     * so that the gates see what they saw before. */
    RB_SCALE_INPUT,
    RB_SCALE_CHANNELS, /* Each channel of x by a power of its own, up to 2^exponent. */
    RB_SCALE_STATE,
    RB_SCALE_PROJECTION,
    RB_SCALE_ROLES,
    /* These put zeros into the roles' tensors. */
    RB_ZERO_ALL,
    RB_ZERO_ROWS,
    RB_ZERO_COLUMNS,
    RB_ZERO_BLOCKS,
    RB_ZERO_MOST,
    RB_ZERO_EARLY, /* All but the last step, state or row of weights. */
    RB_ZERO_LATE,  /* All but the first. */
    /* A third of x times 2^exponent, and again in the next third under negated weights. */
    RB_CANCEL_INPUTS,
    /* Zeros and one power of two in each of x, h0, W_ih and W_hh: dynamic int8 loses nothing. The
     * roles' tensors are all zeros. */
    RB_MAKE_LOSSLESS,
    /* In int8: weights, x and h0 hold nothing but their lowest and highest levels. */
    RB_EXTREME_LEVELS,
};

/* A change to tensors that have been drawn. */
struct rb_edit {
    enum rb_edit_kind kind;
    int exponent;
    rb_role_set roles;
};

enum rb_poison_place { RB_POISON_NOTHING, RB_POISON_ROW, RB_POISON_PADDING };

/* What a plugin gets in place of values that the oracle either ignores or is not asked about. */
struct rb_poison {
    enum rb_poison_place place;
    size_t row;
    bool infinite; /* The poison is infinity, and not NaN. */
};

struct rb_recipe {
    uint64_t seed;
    bool exhaustive;  /* No repeated rows. */
    uint32_t threads; /* The oracle's threads, which do not change its answers. 0 means 1. */
    bool inputs_only; /* Nothing will be judged, so spare the oracle. */

    uint32_t weights_draw;
    uint32_t touch_ups;    /* Redraws the last row of that many of the last parameters. */
    bool swapped;          /* Two weights of each matrix change places. */
    bool balanced;         /* The case's data is made from balanced data, not from normal. */
    bool clipping;         /* int8 gets a scale at which h clips. */
    enum rb_dtype held_by; /* The values of an fp32 case are such as this type holds exactly. */
    struct rb_edit edit;

    uint32_t inputs_draw;
    bool sparse; /* Zero states, and inputs with zeros and outliers. */
    struct rb_poison poison;
    float most_c0; /* c0 is clamped to this magnitude, unless it is 0. */
};

/* Whether it gives the case's own data. */
bool rb_recipe_is_plain(const struct rb_recipe *recipe);
bool rb_recipes_share_weights(const struct rb_recipe *a, const struct rb_recipe *b);
/* Differs whenever the recipes of one run do. Free it. */
char *rb_recipe_text(const struct rb_recipe *recipe);

#endif
