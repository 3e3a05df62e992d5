#include "timing/roof.h"

#include <string.h>

#include "base/clock.h"
#include "pool/cpus.h"
#include "timing/calibration.h"

/* Independent sums: more than any processor's latency times its multiply-add units, and few enough
 * for 16 registers. */
enum { CHAINS = 12, STEPS = 1 << 15 };
/* Many short attempts, so that one of them meets the highest clock and no neighbour. */
enum { PEAK_ATTEMPTS = 300, STREAM_ATTEMPTS = 3, STREAM_BYTES = 128 << 20 };

static const volatile float factor = 0.5F;
static _Thread_local volatile float sink;

/* Defines a loop on vectors of that many bytes, which gives the operations that it made. */
#define DEFINE_PEAK_LOOP(name, bytes, attributes)                                                  \
    attributes static double name(void) {                                                          \
        typedef float vector __attribute__((vector_size(bytes)));                                  \
        const vector step = (vector){0} + factor;                                                  \
        vector sums[CHAINS];                                                                       \
        for (size_t i = 0; i < CHAINS; i++)                                                        \
            sums[i] = step + (float)i;                                                             \
        for (size_t done = 0; done < STEPS; done++) {                                              \
            _Pragma("GCC unroll 12") for (size_t i = 0; i < CHAINS; i++) sums[i] =                 \
                sums[i] * step + step;                                                             \
        }                                                                                          \
        for (size_t i = 1; i < CHAINS; i++)                                                        \
            sums[0] += sums[i];                                                                    \
        const size_t lanes = sizeof(vector) / sizeof step[0];                                      \
        for (size_t lane = 0; lane < lanes; lane++)                                                \
            sink = sums[0][lane];                                                                  \
        return 2.0 * CHAINS * STEPS * (double)lanes;                                               \
    }                                                                                              \
    G_STATIC_ASSERT((bytes) % 16 == 0)

DEFINE_PEAK_LOOP(peak_of_128_bits, 16, );
#ifdef __x86_64__
DEFINE_PEAK_LOOP(peak_of_256_bits, 32, __attribute__((target("fma"))));
DEFINE_PEAK_LOOP(peak_of_512_bits, 64, __attribute__((target("avx512f"))));
#endif

static double run_peak_loop(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return peak_of_512_bits();
    if (__builtin_cpu_supports("fma"))
        return peak_of_256_bits();
#endif
    return peak_of_128_bits();
}

/* One thread's part, and its best rates. */
struct share {
    size_t cpu, stream_bytes;
    double flops_per_s, bytes_per_s;
};

static void *measure_share(void *pointer) {
    struct share *share = pointer;
    rb_pin_to(share->cpu);
    for (int attempt = 0; attempt < PEAK_ATTEMPTS; attempt++) {
        const double start = rb_now(), flops = run_peak_loop();
        share->flops_per_s = fmax(share->flops_per_s, flops / (rb_now() - start));
    }
    g_autofree float *stream = g_try_malloc(share->stream_bytes);
    if (stream == NULL)
        return NULL;
    memset(stream, 0x3c, share->stream_bytes);
    for (int attempt = 0; attempt < STREAM_ATTEMPTS; attempt++) {
        const double seconds = rb_reading_seconds(stream, share->stream_bytes / sizeof *stream);
        share->bytes_per_s = fmax(share->bytes_per_s, (double)share->stream_bytes / seconds);
    }
    return NULL;
}

struct rb_roof rb_measure_roof(uint32_t threads) {
    const uint32_t count = MIN(threads, rb_available_cpus());
    g_autoptr(GArray) cpus = rb_cpus_for(1, count);
    g_autofree struct share *shares = g_new0(struct share, count);
    g_autofree GThread **team = g_new(GThread *, count);
    for (uint32_t i = 0; i < count; i++) {
        shares[i] = (struct share){g_array_index(cpus, size_t, i), STREAM_BYTES / count};
        team[i] = g_thread_try_new(NULL, measure_share, &shares[i], NULL);
    }
    struct rb_roof roof = {.threads = threads};
    for (uint32_t i = 0; i < count; i++) {
        if (team[i] != NULL)
            g_thread_join(team[i]);
        roof.gflops += 1e-9 * shares[i].flops_per_s;
        roof.gbytes_per_s += 1e-9 * shares[i].bytes_per_s;
    }
    return roof;
}
