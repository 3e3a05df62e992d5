#include "timing/roof.h"

#include <string.h>

#include "base/clock.h"
#include "pool/cpus.h"
#include "timing/calibration.h"
#include "timing/peak.h"

/* Many short attempts, so that one of them meets the highest clock and no neighbour. */
enum { PEAK_ATTEMPTS = 300, STREAM_ATTEMPTS = 3, STREAM_BYTES = 128 << 20 };

/* One thread's part, and its best rates. */
struct share {
    size_t cpu, stream_bytes;
    const struct rb_peak_loop *loop;
    double flops_per_s, bytes_per_s;
};

static void *measure_share(void *pointer) {
    struct share *share = pointer;
    rb_pin_to(share->cpu);
    for (int attempt = 0; attempt < PEAK_ATTEMPTS; attempt++) {
        const double start = rb_now(), flops = share->loop->run();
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

/* A stream of no bytes leaves the memory unmeasured. */
static struct rb_roof measure(uint32_t threads, const struct rb_peak_loop *loop,
                              size_t stream_bytes) {
    const uint32_t count = MIN(threads, rb_available_cpus());
    g_autoptr(GArray) cpus = rb_cpus_for(1, count);
    g_autofree struct share *shares = g_new0(struct share, count);
    g_autofree GThread **team = g_new(GThread *, count);
    for (uint32_t i = 0; i < count; i++) {
        shares[i] = (struct share){g_array_index(cpus, size_t, i), stream_bytes / count, loop};
        team[i] = g_thread_try_new(NULL, measure_share, &shares[i], NULL);
    }
    struct rb_roof roof = {.threads = threads, .instructions = rb_intern(loop->name)};
    for (uint32_t i = 0; i < count; i++) {
        if (team[i] != NULL)
            g_thread_join(team[i]);
        roof.gflops += 1e-9 * shares[i].flops_per_s;
        roof.gbytes_per_s += 1e-9 * shares[i].bytes_per_s;
    }
    return roof;
}

struct rb_roof rb_measure_roof(uint32_t threads) {
    return measure(threads, rb_peak_loop_for(RB_F32, rb_instruction_sets(false)), STREAM_BYTES);
}

bool rb_measure_narrow_roof(struct rb_roof *roof, enum rb_dtype dtype) {
    const struct rb_peak_loop *loop = rb_peak_loop_for(dtype, rb_instruction_sets(true));
    if (loop == NULL)
        return false;
    if (loop->dtype == RB_F32)
        return true;
    /* On some processors the type's own instruction is slower than widening. */
    const struct rb_roof own = measure(roof->threads, loop, 0);
    if (own.gflops > roof->gflops) {
        roof->gflops = own.gflops;
        roof->instructions = own.instructions;
    }
    return true;
}
