/* Loops that only load, timed on buffers sized for each cache level and for main memory. */
#include "timing/bandwidth.h"

#include <string.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/statistics.h"
#include "timing/instruction_sets.h"

/* A loop reads this much between two branches: a cache line from each of its streams, or as many
 * lines in a row. Some prefetchers do best with one stream, and some with several, as in a GEMV. */
enum { LINE = 64, STREAMS = 8, BLOCK = LINE * STREAMS };

/* Attempts are short, so that some of them are not disturbed by other processes. */
enum { ATTEMPT_BYTES = 4 << 20, ATTEMPTS = 64 };

enum { LEAST_MEMORY_BYTES = 128 << 20, HUGE_PAGE = 2 << 20 };

/* Line `i` of a block lies `i * apart` from its first, and blocks lie `step` apart. */
struct walk {
    const char *start;
    size_t blocks, step, apart;
};

typedef void reading_loop(struct walk walk, size_t passes);

/* The loads are volatile, so the loop needs no arithmetic that could be its limit. */
#define DEFINE_READING_LOOP(name, bytes, attributes)                                               \
    attributes static void name(struct walk walk, size_t passes) {                                 \
        typedef float vector __attribute__((vector_size(bytes), may_alias));                       \
        const char *const end = walk.start + walk.blocks * walk.step;                              \
        while (passes-- > 0)                                                                       \
            for (const char *block = walk.start; block < end; block += walk.step)                  \
                _Pragma("GCC unroll 32") for (size_t i = 0; i < BLOCK; i += (bytes))(void) *       \
                    (const volatile vector *)(block + i / LINE * walk.apart + i % LINE);           \
    }                                                                                              \
    G_STATIC_ASSERT(LINE % (bytes) == 0)

DEFINE_READING_LOOP(read_128, 16, );
#ifdef __x86_64__
DEFINE_READING_LOOP(read_256, 32, __attribute__((target("avx"))));
DEFINE_READING_LOOP(read_512, 64, __attribute__((target("avx512f"))));
#endif

static reading_loop *widest_loop(void) {
#ifdef __x86_64__
    if (rb_instruction_sets(false) & RB_AVX512F)
        return read_512;
    if (rb_instruction_sets(false) & RB_FMA)
        return read_256;
#endif
    return read_128;
}

static double rate_of(reading_loop *loop, const char *start, size_t bytes, bool in_streams) {
    /* An odd number of lines between streams spreads them over a cache's sets. */
    const size_t blocks = (bytes / BLOCK - 1) | 1, passes = MAX(ATTEMPT_BYTES / bytes, 1);
    const struct walk walk = in_streams ? (struct walk){start, blocks, LINE, blocks * LINE}
                                        : (struct walk){start, blocks, BLOCK, LINE};
    const double began = rb_now();
    loop(walk, passes);
    return (double)(passes * blocks * BLOCK) / (rb_now() - began);
}

static double cache_rate(reading_loop *loop, const char *start, size_t bytes) {
    double best = 0;
    for (size_t attempt = 0; attempt < ATTEMPTS; attempt++)
        best = fmax(best, rate_of(loop, start, bytes, attempt >= ATTEMPTS / 2));
    return best;
}

/* Reads the buffer piece by piece, several times over. The very fastest piece is not trusted, since
 * it may have stayed in the last cache. */
static double memory_rate(reading_loop *loop, const char *start, size_t bytes, bool in_streams) {
    double rates[ATTEMPTS];
    for (size_t attempt = 0; attempt < ATTEMPTS; attempt++)
        rates[attempt] = rate_of(loop, start + attempt % (bytes / ATTEMPT_BYTES) * ATTEMPT_BYTES,
                                 ATTEMPT_BYTES, in_streams);
    return rb_quantile(rates, ATTEMPTS, 0.75);
}

struct rb_bandwidths rb_measure_bandwidths(const size_t room[RB_CACHE_LEVELS], uint32_t threads) {
    struct rb_bandwidths rates = {0};
    size_t bytes = MAX(LEAST_MEMORY_BYTES / threads, 2 * (size_t)ATTEMPT_BYTES);
    for (size_t level = 0; level < RB_CACHE_LEVELS; level++)
        bytes = MAX(bytes, 2 * room[level]);
    char *region =
        mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (region == MAP_FAILED)
        return rates;
    /* A kernel may have huge pages, so its limit is what they allow. */
    char *start = region + (HUGE_PAGE - (uintptr_t)region % HUGE_PAGE);
    madvise(start, bytes, MADV_HUGEPAGE);
    memset(start, 0x3c, bytes);

    reading_loop *const loop = widest_loop();
    size_t inner = 0;
    for (size_t level = 0; level < RB_CACHE_LEVELS; inner += room[level++]) {
        /* The buffer is much larger than the inner caches, so that reads come from this level. It
         * fills only half of this one, since other processes share the last. */
        const size_t roomy = room[level] / 2 + inner / 2, enough = inner > 0 ? 4 * inner : roomy;
        if (room[level] >= 2 * (size_t)BLOCK)
            rates.caches[level] = cache_rate(loop, start, MIN(roomy, enough));
    }
    rates.memory =
        fmax(memory_rate(loop, start, bytes, false), memory_rate(loop, start, bytes, true));
    munmap(region, bytes + HUGE_PAGE);
    return rates;
}
