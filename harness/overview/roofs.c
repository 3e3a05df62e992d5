/* Computes a result's roofline bound from its FLOPs, its bytes and the machine's peaks. */
#include "overview/roofs.h"

#include <string.h>

#include "overview/accuracy.h"

/* A thread's vector registers can keep about this much of the weights. */
enum { REGISTER_BYTES = 2048 };

static const struct rb_impl_record *impl_of(const struct rb_result_record *result) {
    for (size_t i = 0; i < rb_length(result->run->impls); i++)
        if (rb_impl_at(result->run, i)->label == result->impl)
            return rb_impl_at(result->run, i);
    return NULL;
}

static bool mentions(const char *list, const char *word) {
    return list != NULL && strstr(list, word) != NULL;
}

/* Behind f32 tensors, an implementation may keep its weights and multiply in a narrow type. */
static const struct narrow_type {
    const char *name, *declaration;
    double bytes_share;
} narrow_types[] = {
    {"int8", "dynamic_int8", 0.25}, {"bf16", "math=bf16", 0.5}, {"f16", "math=f16", 0.5}};

static const struct narrow_type *narrowed_to(const struct rb_result_record *result) {
    const struct rb_impl_record *impl = impl_of(result);
    for (size_t i = 0; impl != NULL && i < G_N_ELEMENTS(narrow_types); i++)
        if (g_str_equal(rb_result_dtype(result), "f32") &&
            (mentions(impl->features, narrow_types[i].declaration) ||
             mentions(impl->conventions, narrow_types[i].declaration)))
            return &narrow_types[i];
    return NULL;
}

const struct rb_roof *rb_roof_of(const struct rb_result_record *result) {
    const GArray *roofs = result->run->machine.roofs;
    const struct narrow_type *narrow = narrowed_to(result);
    const char *dtype = narrow != NULL ? narrow->name : rb_result_dtype(result);
    for (size_t i = 0; i < rb_length(roofs); i++) {
        const struct rb_roof *roof = &g_array_index(roofs, struct rb_roof, i);
        if (g_str_equal(roof->dtype != NULL ? roof->dtype : "f32", dtype) &&
            roof->threads == result->threads && isnormal(roof->gflops / roof->gbytes_per_s) &&
            roof->gflops > 0)
            return roof;
    }
    return NULL;
}

double rb_bandwidth_of(const struct rb_roof *roof, size_t level) {
    return level < RB_CACHE_LEVELS ? roof->caches[level].gbytes_per_s : roof->gbytes_per_s;
}

const char *rb_level_name(size_t level) {
    static const char *const names[RB_CACHE_LEVELS + 1] = {"L1 cache", "L2 cache", "L3 cache",
                                                           "memory"};
    return names[level];
}

/* What must come from a level, or from beyond it, when the levels before it hold `nearer` bytes.
 * They keep that much at best, as when every other step reads the weights backwards. */
static double bytes_from(const struct rb_result_record *result, double nearer) {
    const struct rb_least_work *work = &result->least_work;
    const struct narrow_type *narrow = narrowed_to(result);
    const double share = narrow != NULL ? narrow->bytes_share : 1;
    return fmax(share * work->weight_bytes - (result->time.cold ? 0 : nearer), 0) +
           work->further_steps * fmax(share * work->step_bytes - nearer, 0);
}

/* Arithmetic and the levels can all work at once, so the slowest of them sets the roof. */
struct rb_own_roof rb_own_roof(const struct rb_result_record *result) {
    const struct rb_roof *roof =
        rb_result_is_timed(result) && !result->excess_cpus ? rb_roof_of(result) : NULL;
    if (roof == NULL || !(roof->caches[0].gbytes_per_s > 0))
        return (struct rb_own_roof){0};
    struct rb_own_roof own = {0};
    double reading_s = 0, nearer = (double)REGISTER_BYTES * result->threads;
    for (size_t level = 0; level <= RB_CACHE_LEVELS; level++) {
        /* Weights that fit in the registers still need a place in a picture. */
        const double bytes =
            fmax(bytes_from(result, nearer), level == 0 ? result->least_work.step_bytes : 0);
        const double bandwidth = 1e9 * rb_bandwidth_of(roof, level);
        if (bandwidth > 0 && bytes / bandwidth > reading_s) {
            reading_s = bytes / bandwidth;
            own =
                (struct rb_own_roof){rb_level_name(level), .flops_per_byte = result->flops / bytes};
        }
        nearer += level < RB_CACHE_LEVELS ? (double)roof->caches[level].bytes : 0;
    }
    const double arithmetic_s = result->least_work.flops / (1e9 * roof->gflops);
    if (arithmetic_s >= reading_s)
        own.bound = "arithmetic";
    const double least_s = fmax(arithmetic_s, reading_s);
    own.gflops = 1e-9 * result->flops / least_s;
    own.share = least_s / result->time.median_s;
    return isnormal(own.share) && isnormal(own.gflops) ? own : (struct rb_own_roof){0};
}

const char *rb_share_text(double share) {
    return rb_intern_printf("%.*f%%", share < 0.0995, 100 * share);
}
