#include "report/wording.h"

enum rb_tone rb_verdict_tone(enum rb_verdict verdict) {
    if (rb_verdict_is_red(verdict))
        return RB_TONE_BAD;
    if (verdict == RB_VERDICT_INCONCLUSIVE)
        return RB_TONE_DOUBT;
    return verdict == RB_VERDICT_FASTER ? RB_TONE_GOOD : RB_TONE_PLAIN;
}

const char *rb_ratio_interval(struct rb_ratio ratio) {
    return ratio.low > 0 && isfinite(ratio.high)
               ? rb_intern_printf("%.3f .. %.3f", ratio.low, ratio.high)
               : NULL;
}

const char *rb_ratio_text(struct rb_ratio ratio) {
    const char *interval = rb_ratio_interval(ratio);
    return rb_intern_printf("%.3f (%s)", ratio.value, interval != NULL ? interval : "no interval");
}
