/* The mode is read from what arithmetic does: fegetround() misses a change made to SSE alone, and
 * nothing standard reads flush-to-zero. */
#include "worker/fpmode.h"

#include <fenv.h>
#include <float.h>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

static bool traps(void) {
#ifdef __SSE__
    if (_MM_GET_EXCEPTION_MASK() != _MM_MASK_MASK)
        return true;
#endif
    return fegetexcept() > 0;
}

static bool flushes_to_zero(void) {
    volatile float smallest_normal = FLT_MIN;
    volatile float half = smallest_normal / 2;
    return half * 2 != smallest_normal;
}

static bool rounds_to_nearest(void) {
    volatile float one = 1;
    return fegetround() == FE_TONEAREST && one + FLT_EPSILON / 4 == 1 && one - FLT_EPSILON / 8 == 1;
}

void rb_check_fp_mode(struct rb_reply *reply) {
    const char *change = NULL;
    if (traps()) {
        change = "turned on floating-point traps";
    } else if (flushes_to_zero()) {
        change = "turned on flush-to-zero";
        reply->flush_to_zero = true;
    } else if (!rounds_to_nearest()) {
        change = "changed the rounding mode";
    }
    if (change != NULL) {
        fesetenv(FE_DFL_ENV);
        (void)snprintf(reply->fp_mode, sizeof reply->fp_mode, "%s", change);
    }
}
