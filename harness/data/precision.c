/* The table of precisions, and which of them applies to a problem and a plugin. */
#include "data/precision.h"

#include <float.h>

#include "base/text.h"

/* Where the range is that of fp32, subnormals may be flushed. */
static const struct rb_precision precisions[] = {
    {"tf32", RB_F16, G_MAXINT, RB_FEATURE_MATH_TF32, 0x1p-11, FLT_MIN, FLT_MAX, 0x1p-16},
    {"f16", RB_F16, 5, RB_FEATURE_MATH_F16, 0x1p-11, 0x1p-25, 65504, 0x1p-16},
    {"bf16", RB_BF16, G_MAXINT, RB_FEATURE_MATH_BF16, 0x1p-8, FLT_MIN, FLT_MAX, 0x1p-13},
    {"int8", RB_I8, 1, 0, 0x1p-22, FLT_MIN, FLT_MAX, 0x1p-13},
};

/* If several precisions apply, the coarsest wins. */
const struct rb_precision *rb_precision_of(enum rb_dtype dtype, uint64_t features) {
    for (size_t i = G_N_ELEMENTS(precisions); i-- > 0;)
        if (dtype == RB_F32 ? (features & precisions[i].math) != 0 : dtype == precisions[i].dtype)
            return &precisions[i];
    return NULL;
}

const struct rb_precision *rb_precision_declaring(const struct rb_precision *precision,
                                                  struct rb_approximation declared) {
    /* Its unit leaves room for the few roundings that a kernel has in place of each operation. */
    static const struct rb_precision fp32 = {"fp32",  RB_F32,  G_MAXINT, 0,
                                             0x1p-22, FLT_MIN, FLT_MAX,  0x1p-16};
    static GHashTable *by_name;
    static GMutex lock;
    if (!rb_approximates(declared))
        return precision;
    struct rb_precision wanted = precision != NULL ? *precision : fp32;
    wanted.name = rb_intern_printf("%s with %s", wanted.name, rb_approximation_text(declared, " "));
    wanted.activation = fmax(wanted.activation, declared.activation_error);
    wanted.declared = declared;

    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (by_name == NULL)
        by_name = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(by_name, wanted.name))
        g_hash_table_insert(by_name, (char *)wanted.name, g_memdup2(&wanted, sizeof wanted));
    return g_hash_table_lookup(by_name, wanted.name);
}

const struct rb_precision *rb_math_at(size_t index) {
    return precisions[index].math != 0 ? &precisions[index] : NULL;
}

int rb_fitting_exponent(const struct rb_precision *precision, int exponent) {
    return precision != NULL ? CLAMP(exponent, -precision->most_exponent, precision->most_exponent)
                             : exponent;
}
