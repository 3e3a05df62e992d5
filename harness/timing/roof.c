/* A loop of multiply-adds for each instruction set, and the threads that measure the peaks. */
#include "timing/roof.h"

#include <glib.h>

#include "base/clock.h"
#include "host/cpus.h"
#include "host/topology.h"
#include "timing/bandwidth.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

/* Independent sums: more than any processor's latency times its multiply-add units, and few enough
 * for its registers. */
#ifdef __aarch64__
enum { CHAINS = 24, STEPS = 1 << 14 };
#else
enum { CHAINS = 12, STEPS = 1 << 15 };
#endif

/* As a float, as two bf16 and as four bytes, these bits are ordinary numbers. */
static const volatile float factor = 0.5F;
static _Thread_local volatile float sink;

/* Unless every loop over the sums is unrolled, they stay in memory. */
#define UNROLLED _Pragma("GCC unroll 24")

/* Defines a loop on vectors of that many bytes. `next` is an expression of `sum` and `step` that
 * makes `products` multiply-adds in each lane of 32 bits. */
#define DEFINE_PEAK_LOOP(name, bytes, products, attributes, next)                                  \
    attributes static double name(void) {                                                          \
        typedef float vector __attribute__((vector_size(bytes)));                                  \
        const vector step = (vector){0} + factor;                                                  \
        vector sums[CHAINS];                                                                       \
        UNROLLED for (size_t i = 0; i < CHAINS; i++) sums[i] = step + (float)i;                    \
        for (size_t done = 0; done < STEPS; done++) {                                              \
            UNROLLED for (size_t i = 0; i < CHAINS; i++) {                                         \
                const vector sum = sums[i];                                                        \
                sums[i] = (vector)(next);                                                          \
            }                                                                                      \
        }                                                                                          \
        UNROLLED for (size_t i = 1; i < CHAINS; i++) sums[0] += sums[i];                           \
        const size_t lanes = sizeof(vector) / sizeof step[0];                                      \
        for (size_t lane = 0; lane < lanes; lane++)                                                \
            sink = sums[0][lane];                                                                  \
        return 2.0 * (products)*CHAINS * STEPS * (double)lanes;                                    \
    }                                                                                              \
    G_STATIC_ASSERT((bytes) % 16 == 0)

#define MULTIPLY_ADD (sum * step + step)
DEFINE_PEAK_LOOP(f32_128, 16, 1, , MULTIPLY_ADD);

#define FOR(sets) __attribute__((target(sets)))

#ifdef __aarch64__

/* These add to their first operand, where MULTIPLY_ADD would cost a move as well. */
DEFINE_PEAK_LOOP(f32_neon, 16, 1, , vfmaq_f32(sum, step, step));
DEFINE_PEAK_LOOP(bf16_matrices, 16, 4, FOR("arch=armv8.2-a+bf16"),
                 vbfmmlaq_f32(sum, (bfloat16x8_t)step, (bfloat16x8_t)step));

/* In assembly, since casts between vector types would have GCC copy the sums. */
#define DEFINE_INT8_LOOP(name, products, attributes, instruction)                                  \
    attributes static inline float32x4_t name##_step(float32x4_t sum, float32x4_t step) {          \
        __asm__(instruction " %0.4s, %1.16b, %1.16b" : "+w"(sum) : "w"(step));                     \
        return sum;                                                                                \
    }                                                                                              \
    DEFINE_PEAK_LOOP(name, 16, products, attributes, name##_step(sum, step))
DEFINE_INT8_LOOP(int8_dots, 4, FOR("arch=armv8.2-a+dotprod"), "sdot");
DEFINE_INT8_LOOP(int8_matrices, 8, FOR("arch=armv8.2-a+i8mm"), "smmla");

#endif

#ifdef __x86_64__

DEFINE_PEAK_LOOP(f32_256, 32, 1, FOR("fma"), MULTIPLY_ADD);
DEFINE_PEAK_LOOP(f32_512, 64, 1, FOR("avx512f"), MULTIPLY_ADD);
DEFINE_PEAK_LOOP(bf16_512, 64, 2, FOR("avx512bf16"),
                 _mm512_dpbf16_ps(sum, (__m512bh)step, (__m512bh)step));
DEFINE_PEAK_LOOP(vnni_256, 32, 4, FOR("avxvnni"),
                 _mm256_dpbusd_avx_epi32((__m256i)sum, (__m256i)step, (__m256i)step));
DEFINE_PEAK_LOOP(vnni_512, 64, 4, FOR("avx512vnni"),
                 _mm512_dpbusd_epi32((__m512i)sum, (__m512i)step, (__m512i)step));

/* Before VNNI, four products take three instructions. Here the first reads the sum, so that the
 * compiler cannot move it out of the loop. */
#define IN_PAIRS(prefix, type)                                                                     \
    prefix##_add_epi32(                                                                            \
        (type)sum, prefix##_madd_epi16(prefix##_maddubs_epi16((type)sum, (type)step), (type)step))
DEFINE_PEAK_LOOP(pairs_128, 16, 4, FOR("ssse3"), IN_PAIRS(_mm, __m128i));
DEFINE_PEAK_LOOP(pairs_256, 32, 4, FOR("avx2"), IN_PAIRS(_mm256, __m256i));
DEFINE_PEAK_LOOP(pairs_512, 64, 4, FOR("avx512bw"), IN_PAIRS(_mm512, __m512i));

enum { TILE_ROWS = 16, TILE_ROW_BYTES = 64, TILE_SUMS = 4, TILE_STEPS = STEPS / 8 };

/* Palette 1, with four tiles of sums and two of factors. Loading it zeroes them. */
static const struct {
    uint8_t palette, reserved[15];
    uint16_t row_bytes[16];
    uint8_t rows[16];
} tiles = {
    .palette = 1,
    .row_bytes = {TILE_ROW_BYTES, TILE_ROW_BYTES, TILE_ROW_BYTES, TILE_ROW_BYTES, TILE_ROW_BYTES,
                  TILE_ROW_BYTES},
    .rows = {TILE_ROWS, TILE_ROWS, TILE_ROWS, TILE_ROWS, TILE_ROWS, TILE_ROWS},
};

#define DEFINE_TILE_LOOP(name, element_bytes, attributes, multiply_add)                            \
    attributes static double name(void) {                                                          \
        _tile_loadconfig(&tiles);                                                                  \
        for (size_t done = 0; done < TILE_STEPS; done++) {                                         \
            multiply_add(0, 4, 5);                                                                 \
            multiply_add(1, 4, 5);                                                                 \
            multiply_add(2, 4, 5);                                                                 \
            multiply_add(3, 4, 5);                                                                 \
        }                                                                                          \
        _tile_release();                                                                           \
        return 2.0 * TILE_STEPS * TILE_SUMS * TILE_ROWS * TILE_ROWS * TILE_ROW_BYTES /             \
               (element_bytes);                                                                    \
    }                                                                                              \
    G_STATIC_ASSERT(sizeof tiles == 64)

DEFINE_TILE_LOOP(tiles_of_16_bits, 2, FOR("amx-tile,amx-bf16"), _tile_dpbf16ps);
DEFINE_TILE_LOOP(tiles_of_8_bits, 1, FOR("amx-tile,amx-int8"), _tile_dpbusd);

#endif

/* Each type's fastest first. AVX512-FP16 is missing because it sums in f16. */
static const struct rb_peak_loop loops[] = {
#ifdef __x86_64__
    {"AMX-BF16", RB_BF16, RB_AMX_BF16, tiles_of_16_bits},
    {"AVX512-BF16", RB_BF16, RB_AVX512_BF16, bf16_512},
    /* GCC 12 lacks the instruction, so bf16's stands in, on tiles of the same shape. */
    {"AMX-FP16", RB_F16, RB_AMX_FP16 | RB_AMX_BF16, tiles_of_16_bits},
    {"AMX-INT8", RB_I8, RB_AMX_INT8, tiles_of_8_bits},
    {"AVX512-VNNI", RB_I8, RB_AVX512_VNNI, vnni_512},
    {"AVX-VNNI", RB_I8, RB_AVX_VNNI, vnni_256},
    {"AVX-512 on bytes", RB_I8, RB_AVX512BW, pairs_512},
    {"AVX2 on bytes", RB_I8, RB_AVX2, pairs_256},
    {"SSSE3 on bytes", RB_I8, RB_SSSE3, pairs_128},
    {"AVX-512 in f32", RB_F32, RB_AVX512F, f32_512},
    {"256-bit FMA in f32", RB_F32, RB_FMA, f32_256},
#elif defined(__aarch64__)
    {"NEON BFMMLA", RB_BF16, RB_NEON_BF16, bf16_matrices},
    {"NEON SMMLA", RB_I8, RB_NEON_I8MM, int8_matrices},
    {"NEON SDOT", RB_I8, RB_NEON_DOTPROD, int8_dots},
    {"NEON in f32", RB_F32, RB_NEON, f32_neon},
#endif
    {"128-bit vectors in f32", RB_F32, 0, f32_128},
};

const struct rb_peak_loop *rb_peak_loop_for(enum rb_dtype dtype, uint32_t instruction_sets) {
    if (dtype != RB_F32 && instruction_sets == 0)
        return NULL;
    const struct rb_peak_loop *loop = loops;
    while ((loop->dtype != dtype && loop->dtype != RB_F32) ||
           (loop->needs & ~instruction_sets) != 0)
        loop++;
    return loop;
}

/* Many short attempts, so that one of them meets the highest clock and no other load. */
enum { PEAK_ATTEMPTS = 300 };

/* One thread's part, and its best rates. */
struct share {
    size_t cpu;
    const struct rb_peak_loop *loop;
    const size_t *room; /* Its part of each cache; NULL leaves reading unmeasured. */
    uint32_t threads;
    double flops_per_s;
    struct rb_bandwidths reading;
};

static void *measure_share(void *pointer) {
    struct share *share = pointer;
    rb_pin_to(share->cpu);
    for (int attempt = 0; attempt < PEAK_ATTEMPTS; attempt++) {
        const double start = rb_now(), flops = share->loop->run();
        share->flops_per_s = fmax(share->flops_per_s, flops / (rb_now() - start));
    }
    if (share->room != NULL)
        share->reading = rb_measure_bandwidths(share->room, share->threads);
    return NULL;
}

static struct rb_roof measure(uint32_t threads, const struct rb_peak_loop *loop, bool reads) {
    const uint32_t count = MIN(threads, rb_available_cpus());
    g_autoptr(GArray) cpus = rb_cpus_for(1, count);
    struct rb_roof roof = {.threads = threads, .instructions = rb_intern(loop->name)};
    size_t room[RB_CACHE_LEVELS];
    for (unsigned level = 0; level < RB_CACHE_LEVELS; level++) {
        roof.caches[level].bytes = rb_cache_bytes("/sys", cpus, level + 1);
        room[level] = roof.caches[level].bytes / count;
    }
    g_autofree struct share *shares = g_new0(struct share, count);
    g_autofree GThread **team = g_new(GThread *, count);
    for (uint32_t i = 0; i < count; i++) {
        shares[i] =
            (struct share){g_array_index(cpus, size_t, i), loop, reads ? room : NULL, count};
        team[i] = g_thread_try_new(NULL, measure_share, &shares[i], NULL);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (team[i] != NULL)
            g_thread_join(team[i]);
        roof.gflops += 1e-9 * shares[i].flops_per_s;
        roof.gbytes_per_s += 1e-9 * shares[i].reading.memory;
        for (size_t level = 0; level < RB_CACHE_LEVELS; level++)
            roof.caches[level].gbytes_per_s += 1e-9 * shares[i].reading.caches[level];
    }
    return roof;
}

struct rb_roof rb_measure_roof(uint32_t threads) {
    return measure(threads, rb_peak_loop_for(RB_F32, rb_instruction_sets(false)), true);
}

bool rb_measure_narrow_roof(struct rb_roof *roof, enum rb_dtype dtype) {
    const struct rb_peak_loop *loop = rb_peak_loop_for(dtype, rb_instruction_sets(true));
    if (loop == NULL)
        return false;
    if (loop->dtype == RB_F32)
        return true;
    /* On some processors the type's own instruction is slower than widening. */
    const struct rb_roof own = measure(roof->threads, loop, false);
    if (own.gflops > roof->gflops) {
        roof->gflops = own.gflops;
        roof->instructions = own.instructions;
    }
    return true;
}
