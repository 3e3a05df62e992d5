/* The blas plugin's activations, in its baseline instruction set. */
#include <float.h>
#include <math.h>

#include "blas/activation.h"
#include "tests/support.h"

TestSuite(activation, .timeout = TEST_SECONDS);

static float tanh_of(float x) {
    return hyperbolic_tangent(broadcast(x))[0];
}

static float logistic_of(float x) {
    return logistic(broadcast(x))[0];
}

Test(activation, tanh_is_odd_and_right_to_a_few_ulp_at_every_scale) {
    for (int step = -100000; step < 5000; step++) {
        const float x = exp2f((float)step / 1000);
        const double exact = tanh((double)x);
        if (fabs((double)tanh_of(x) - exact) > 4 * (double)FLT_EPSILON * exact ||
            tanh_of(-x) != -tanh_of(x))
            cr_assert_fail("tanh(%a) is %a, not %a", (double)x, (double)tanh_of(x), exact);
    }
}

/* Backward multiplies what a saturated gate lacks by inputs of any size. */
Test(activation, limits_are_exact_and_nan_passes) {
    static const float large[] = {89, 1e4F, FLT_MAX, INFINITY};
    for (size_t i = 0; i < G_N_ELEMENTS(large); i++) {
        cr_expect(tanh_of(large[i]) == 1 && tanh_of(-large[i]) == -1);
        cr_expect(logistic_of(large[i]) == 1 && logistic_of(-large[i]) == 0);
    }
    cr_expect(isnan(tanh_of(NAN)) && isnan(logistic_of(NAN)));
}
