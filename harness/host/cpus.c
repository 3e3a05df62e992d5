/* Keeps the set of allowed CPUs, picks CPUs for teams of threads, and pins threads. */
#include "host/cpus.h"

#include <math.h>

#include "base/error.h"
#include "base/suggest.h"
#include "host/machine.h"
#include "host/topology.h"

static GArray *listed_by_user;

/* The affinity mask as it was before anything was pinned. */
static struct rb_cpu_set *allowed_cpus(void) {
    static struct rb_cpu_set allowed;
    static gsize known;
    if (g_once_init_enter(&known)) {
        allowed = rb_own_affinity();
        g_once_init_leave(&known, 1);
    }
    return &allowed;
}

static const GArray *topology(void) {
    static GArray *cpus;
    if (g_once_init_enter(&cpus))
        g_once_init_leave(&cpus, rb_topology_read("/sys", allowed_cpus()));
    return cpus;
}

bool rb_use_cpus(const char *list, GError **error) {
    g_autoptr(GArray) numbers = rb_cpu_list_parse(list);
    if (numbers == NULL)
        return rb_bad_input(error, "--cpus %s: give CPU numbers and ranges, as in 0-3,8",
                            rb_excerpt(list).text);
    struct rb_cpu_set wanted = {0};
    for (size_t i = 0; i < numbers->len; i++)
        rb_cpu_set_add(&wanted, g_array_index(numbers, size_t, i));
    /* The list may name isolated CPUs outside the inherited mask, so it is tried, and Linux decides
     * which of them are allowed. */
    rb_set_affinity(0, &wanted);
    const struct rb_cpu_set granted = rb_own_affinity();
    for (size_t i = 0; i < numbers->len; i++)
        if (!rb_cpu_set_has(&granted, g_array_index(numbers, size_t, i)))
            return rb_bad_input(error, "--cpus %s: this process cannot have CPU %zu",
                                rb_excerpt(list).text, g_array_index(numbers, size_t, i));
    *allowed_cpus() = granted;
    listed_by_user = g_steal_pointer(&numbers);
    return true;
}

uint32_t rb_available_cpus(void) {
    const struct rb_cpu_set *allowed = allowed_cpus();
    const int count = CPU_COUNT_S(sizeof *allowed, allowed->blocks);
    return (uint32_t)fmax(1, floor(fmin(count, rb_cgroup_limits("/").cpus)));
}

size_t rb_current_cpu(void) {
    const int cpu = sched_getcpu();
    return cpu > 0 ? (size_t)cpu : 0;
}

size_t rb_next_cpu(size_t cpu) {
    for (size_t i = 1; i < RB_MOST_CPUS; i++)
        if (rb_cpu_set_has(allowed_cpus(), (cpu + i) % RB_MOST_CPUS))
            return (cpu + i) % RB_MOST_CPUS;
    return cpu;
}

GArray *rb_cpus_for(size_t teams, size_t threads) {
    if (listed_by_user == NULL)
        return rb_choose_cpus(topology(), teams, threads, rb_current_cpu());
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < teams * threads; i++)
        g_array_append_val(numbers, g_array_index(listed_by_user, size_t, i % listed_by_user->len));
    return numbers;
}

static struct rb_cpu cpu_of(size_t number) {
    for (size_t i = 0; i < topology()->len; i++)
        if (g_array_index(topology(), struct rb_cpu, i).number == number)
            return g_array_index(topology(), struct rb_cpu, i);
    return (struct rb_cpu){0};
}

bool rb_share_a_node(size_t first_cpu, size_t second_cpu) {
    return cpu_of(first_cpu).node == cpu_of(second_cpu).node;
}

void rb_pin_to(size_t cpu) {
    (void)allowed_cpus();
    const struct rb_cpu_set one = rb_one_cpu(cpu);
    rb_set_affinity(0, &one);
}

void rb_unpin_all(void) {
    rb_set_affinity(0, allowed_cpus());
}
