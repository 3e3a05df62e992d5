/* Right answers, at a cost to the process: leaks, hidden memory and the floating-point mode. */
#include <fcntl.h>
#include <fenv.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#include "kernel.h"

/* Volatile, or the compiler would drop the allocations. */
static void *volatile lost;

static void leak_bytes(struct kernel *k) {
    (void)k;
    lost = malloc(16);
}

static void leak_on_threads(struct kernel *k) {
    if (k->threads > 1)
        leak_bytes(k);
}

static void leak_if_wider(struct kernel *k) {
    if (k->earlier_problem.hidden != 0 && k->problem.hidden > k->earlier_problem.hidden)
        leak_bytes(k);
}

static void overrun_own_block(struct kernel *k) {
    lost = malloc(k->problem.hidden * sizeof(float));
    if (lost != NULL)
        ((volatile float *)lost)[k->problem.hidden] = 0;
    free(lost);
}

/* As with a C++ vector, a library allocates it. */
static void overrun_library_block(struct kernel *k) {
    lost = strndup("block", k->problem.seq);
    if (lost != NULL)
        ((volatile char *)lost)[strlen(lost) + 1] = 0;
    free(lost);
}

static void grow_mapping(struct kernel *k) {
    static size_t bytes = 4096;
    (void)k;
    if (lost == NULL)
        lost = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    lost = mremap(lost, bytes, bytes + 4096, MREMAP_MAYMOVE);
    bytes += 4096;
}

static void leak_mapping(struct kernel *k) {
    (void)k;
    lost = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void leak_file(struct kernel *k) {
    (void)k;
    (void)open("/dev/null", O_RDONLY);
}

static void drop_outgrown_buffer(struct kernel *k) {
    const size_t tokens = k->problem.seq * k->problem.batch;
    if (tokens > k->kept.count)
        k->kept = (struct floats){0};
    fit(&k->kept, tokens);
}

struct cached_shape {
    size_t seq, batch;
    struct cached_shape *next;
};

static void cache_every_shape(struct kernel *k) {
    for (const struct cached_shape *shape = k->pointer; shape != NULL; shape = shape->next)
        if (shape->seq == k->problem.seq && shape->batch == k->problem.batch)
            return;
    struct cached_shape *shape = malloc(sizeof *shape);
    if (shape == NULL)
        abort();
    *shape = (struct cached_shape){k->problem.seq, k->problem.batch, k->pointer};
    k->pointer = shape;
}

static void cache_first_shapes(struct kernel *k) {
    size_t count = 0;
    for (const struct cached_shape *shape = k->pointer; shape != NULL; shape = shape->next)
        count++;
    if (count < 1024)
        cache_every_shape(k);
}

static void free_shapes(struct kernel *k) {
    for (struct cached_shape *shape = k->pointer, *next; shape != NULL; shape = next) {
        next = shape->next;
        free(shape);
    }
}

static void hold_all_gates(struct kernel *k) {
    const struct rb_problem *p = &k->problem;
    fit(&k->kept, p->seq * p->batch * rb_gates(p) * p->hidden);
}

static void count_scratch_in_floats(struct rb_report *report) {
    report->scratch_bytes /= sizeof(float);
}

static void omit_workspace(struct rb_report *report) {
    report->workspace_bytes = 0;
}

void flush_to_zero(void) {
#ifdef __x86_64__
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
#else
    uint64_t control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(control));
    __asm__ volatile("msr fpcr, %0" : : "r"(control | 1U << 24));
#endif
}

static void flush_to_zero_in_hook(struct kernel *k) {
    (void)k;
    flush_to_zero();
}

static void round_toward_zero(struct kernel *k) {
    (void)k;
    (void)fesetround(FE_TOWARDZERO);
}

/* With a register that no C function between here and the worker saves for itself. */
static void break_calling_convention(struct kernel *k) {
    (void)k;
#ifdef __x86_64__
    __asm__ volatile("pxor %mm0, %mm0");
#else
    __asm__ volatile("movi d15, #0");
#endif
}

static bool pool_is_empty(const struct rb_problem *p) {
    static unsigned plans;
    return p->hidden == 7 && ++plans > 2;
}

/* The first context of a process sizes a table, which a later one's first plan overruns. */
static void overrun_table_of_process(struct kernel *k) {
    static size_t room;
    if (k->earlier_problem.hidden == 0 && k->threads == 1 && room != 0 && k->problem.hidden > room)
        abort();
    room = k->problem.hidden > room ? k->problem.hidden : room;
}

const struct fault resource_faults[] = {
    {"pool_of_plans_runs_out", .declines = pool_is_empty},
    {"table_sized_by_first_context", .after_plan = overrun_table_of_process},
    {"leak_per_call", .after_forward = leak_bytes},
    {"leak_per_plan", .after_plan = leak_bytes},
    {"leak_on_widening", .after_plan = leak_if_wider},
    {"overruns_own_block", .after_forward = overrun_own_block},
    {"overruns_library_block", .after_forward = overrun_library_block},
    {"leak_by_remapping", .after_plan = grow_mapping},
    {"leak_per_packing", .after_packing = leak_bytes},
    {"leak_per_open", .after_open = leak_bytes},
    {"leak_per_team", .after_open = leak_on_threads},
    {"leak_per_backward", .after_backward = leak_bytes},
    {"leak_of_mappings", .after_plan = leak_mapping},
    {"leak_of_files", .after_open = leak_file},
    {"leak_on_growth", .after_plan = drop_outgrown_buffer},
    {"unbounded_shape_cache", .after_plan = cache_every_shape, .before_close = free_shapes},
    {"honest_large_cache", .after_plan = cache_first_shapes, .before_close = free_shapes},
    {"scratch_under_declared", .after_plan = hold_all_gates,
     .edit_report = count_scratch_in_floats},
    {"workspace_undeclared", .edit_report = omit_workspace},
    {"flush_to_zero_on_load", .on_load = flush_to_zero},
    {"flush_to_zero_in_forward", .before_forward = flush_to_zero_in_hook},
    {"rounding_mode", .after_packing = round_toward_zero},
    {"breaks_calling_convention", .after_forward = break_calling_convention},
    {0},
};
