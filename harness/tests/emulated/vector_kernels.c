/* A tanh RNN whose dot product is honest, or has the fault that KERNEL names. Each fault passes on
 * some CPU, and shows on another. It is compiled for each architecture. */
#include <math.h>
#include <pthread.h>
#include <rnnbench.h>
#include <semaphore.h>
#include <stdlib.h>
#include <unistd.h>

static const char *fault = "";

static bool has(const char *name) {
    return strcmp(fault, name) == 0;
}

static float scalar_dot(const float *a, const float *b, size_t count) {
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += a[i] * b[i];
    return sum;
}

#if defined(__x86_64__)

#include <immintrin.h>

static float total(const float *lanes, size_t count) {
    float sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += lanes[i];
    return sum;
}

static float sse_dot(const float *a, const float *b, size_t count) {
    __m128 sums = _mm_setzero_ps();
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        sums = _mm_add_ps(sums, _mm_mul_ps(_mm_loadu_ps(a + i), _mm_loadu_ps(b + i)));
    const float tail = has("wrong_fallback") ? 0 : scalar_dot(a + i, b + i, count - i);
    return total((const float *)&sums, 4) + tail;
}

/* The last lanes are masked, which QEMU reads all the same. */
__attribute__((target("avx"))) static float avx_dot(const float *a, const float *b, size_t count) {
    static const int32_t masks[16] = {-1, -1, -1, -1, -1, -1, -1, -1};
    __m256 sums = _mm256_setzero_ps();
    for (size_t i = 0; i < count; i += 8) {
        const size_t lanes = count - i < 8 ? count - i : 8;
        const __m256i mask = _mm256_loadu_si256((const __m256i *)(masks + 8 - lanes));
        const __m256 left = has("unmasked_load")
                                ? _mm256_and_ps(_mm256_loadu_ps(a + i), _mm256_castsi256_ps(mask))
                                : _mm256_maskload_ps(a + i, mask);
        sums = _mm256_add_ps(sums, _mm256_mul_ps(left, _mm256_maskload_ps(b + i, mask)));
    }
    return total((const float *)&sums, 8);
}

__attribute__((target("fma"))) static float fma_dot(const float *a, const float *b, size_t count) {
    __m128 sum = _mm_setzero_ps();
    for (size_t i = 0; i < count; i++)
        sum = _mm_fmadd_ss(_mm_load_ss(a + i), _mm_load_ss(b + i), sum);
    return _mm_cvtss_f32(sum);
}

static float dot(const float *a, const float *b, size_t count) {
    if (has("fma_behind_avx") ? __builtin_cpu_supports("avx") : __builtin_cpu_supports("fma"))
        return fma_dot(a, b, count);
    return __builtin_cpu_supports("avx") ? avx_dot(a, b, count) : sse_dot(a, b, count);
}

static void change_mode(void) {
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
}

#elif defined(__aarch64__)

#include <arm_sve.h>
#include <sys/auxv.h>

__attribute__((target("+sve"))) static float sve_dot(const float *a, const float *b, size_t count) {
    const size_t step = has("assumes_128_bits") ? 4 : svcntw();
    const bool loads_whole_vectors = has("unpredicated_load");
    svfloat32_t sums = svdup_f32(0);
    for (size_t i = 0; i < count; i += step) {
        const svbool_t active = svwhilelt_b32(i, count);
        const svbool_t loaded = loads_whole_vectors && count % 4 == 0 ? svptrue_b32() : active;
        svfloat32_t left;
        /* In assembly, or the compiler might narrow the load to the lanes that are used. */
        __asm__("ld1w %0.s, %1/z, [%2]" : "=w"(left) : "Upl"(loaded), "r"(a + i) : "memory");
        sums = svmla_m(active, sums, left, svld1(active, b + i));
    }
    return svaddv(svptrue_b32(), sums);
}

static float dot(const float *a, const float *b, size_t count) {
    return getauxval(AT_HWCAP) & HWCAP_SVE || has("no_test_for_sve") ? sve_dot(a, b, count)
                                                                     : scalar_dot(a, b, count);
}

static void change_mode(void) {
    __asm__ volatile("msr fpcr, %0" : : "r"(UINT64_C(1) << 24));
}

#else

/* GCC 12 has no intrinsics for RVV, and never uses its registers. */
#define RVV(code) ".option push\n .option arch, +v\n" code "\n .option pop"
#define ADD_PRODUCTS(policy)                                                                       \
    RVV("vsetvli %0, %1, e32, m1, " policy ", ma\n vle32.v v1, (%2)\n vle32.v v2, (%3)\n"          \
        "vfmacc.vv v8, v1, v2")

static float dot(const float *a, const float *b, size_t count) {
    const bool is_agnostic = has("tail_agnostic"), steps_by_four = has("assumes_128_bits");
    size_t lanes = 0;
    float sum = 0;
    if (count == 1)
        return scalar_dot(a, b, count);
    __asm__ volatile(RVV("vsetvli %0, zero, e32, m1, ta, ma\n vmv.v.i v8, 0\n vmv.v.i v9, 0")
                     : "=r"(lanes));
    for (size_t i = 0; i < count; i += steps_by_four ? 4 : lanes) {
        if (is_agnostic)
            __asm__ volatile(ADD_PRODUCTS("ta")
                             : "=&r"(lanes)
                             : "r"(count - i), "r"(a + i), "r"(b + i)
                             : "memory");
        else
            __asm__ volatile(ADD_PRODUCTS("tu")
                             : "=&r"(lanes)
                             : "r"(count - i), "r"(a + i), "r"(b + i)
                             : "memory");
    }
    __asm__ volatile(RVV("vsetvli %0, zero, e32, m1, ta, ma\n vfredusum.vs v1, v8, v9\n"
                         "vfmv.f.s %1, v1")
                     : "=&r"(lanes), "=f"(sum));
    return sum;
}

static void change_mode(void) {
    __asm__ volatile("fsrmi 1");
}

#endif

static void *change_mode_and_idle(void *done) {
    if (has("mode_of_a_thread"))
        change_mode();
    sem_post(done);
    for (;;)
        pause();
    return NULL;
}

static void start_idle_thread(void) {
    static sem_t done;
    pthread_t thread;
    sem_init(&done, 0, 0);
    if (pthread_create(&thread, NULL, change_mode_and_idle, &done) == 0)
        sem_wait(&done);
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    (void)context;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_idle_thread);
    const struct rb_problem *p = call->problem;
    const float *weight_ih = rb_find(call, RB_WEIGHT_IH, 0, 0);
    const float *weight_hh = rb_find(call, RB_WEIGHT_HH, 0, 0);
    const float *bias_ih = rb_find(call, RB_BIAS_IH, 0, 0);
    const float *bias_hh = rb_find(call, RB_BIAS_HH, 0, 0);
    const float *x = rb_find(call, RB_X, 0, 0), *h = rb_find(call, RB_H0, 0, 0);
    float *y = rb_find(call, RB_Y, 0, 0), *hn = rb_find(call, RB_HN, 0, 0);
    if (h == NULL || y == NULL || hn == NULL)
        return rb_explain(why, RB_FAILED, "a tensor is missing");
    for (size_t t = 0; t < p->seq; t++, h = y, y += p->batch * p->hidden)
        for (size_t row = 0; row < p->batch; row++, x += p->input)
            for (size_t unit = 0; unit < p->hidden; unit++)
                y[row * p->hidden + unit] =
                    tanhf(dot(weight_ih + unit * p->input, x, p->input) + bias_ih[unit] +
                          dot(weight_hh + unit * p->hidden, h + row * p->hidden, p->hidden) +
                          bias_hh[unit]);
    memcpy(hn, h, p->batch * p->hidden * sizeof *h);
    return RB_OK;
}

const struct rb_impl *rnnbench_impl(void) {
    static const struct rb_impl impl = {.size = sizeof impl,
                                        .abi_major = RB_ABI_MAJOR,
                                        .features = RB_FEATURE_RNN_TANH,
                                        .forward = forward};
    const char *named = getenv("KERNEL");
    fault = named != NULL ? named : "";
    return &impl;
}
