/* Reads cores, caches and NUMA nodes from sysfs, and picks each team's CPUs greedily. */
#include "host/topology.h"

#include <stdint.h>
#include <string.h>

/* Large cores differ a little among themselves, by how far each can boost. */
#define SMALL_CORE_SHARE 0.8

GArray *rb_cpu_list_parse(const char *text) {
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(size_t));
    struct rb_cpu_set seen = {0};
    g_auto(GStrv) items = g_strsplit(text, ",", -1);
    for (char **item = items; *item != NULL; item++) {
        g_auto(GStrv) ends = g_strsplit(g_strstrip(*item), "-", 2);
        guint64 first = 0, last = 0;
        if (ends[0] == NULL ||
            !g_ascii_string_to_unsigned(ends[0], 10, 0, RB_MOST_CPUS - 1, &first, NULL) ||
            !g_ascii_string_to_unsigned(ends[ends[1] != NULL], 10, first, RB_MOST_CPUS - 1, &last,
                                        NULL))
            return NULL;
        for (size_t cpu = first; cpu <= last; cpu++) {
            if (!rb_cpu_set_has(&seen, cpu))
                g_array_append_val(numbers, cpu);
            rb_cpu_set_add(&seen, cpu);
        }
    }
    return numbers->len > 0 ? g_steal_pointer(&numbers) : NULL;
}

/* Empty if the file is not there. */
static char *read_text(const char *folder, const char *name) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

static size_t first_number(const char *folder, const char *name, size_t otherwise) {
    g_autofree char *text = read_text(folder, name);
    return g_ascii_isdigit(*text) ? g_ascii_strtoull(text, NULL, 10) : otherwise;
}

static size_t last_level_cache(const char *cpu_folder) {
    size_t cache = 0, highest = 0;
    for (unsigned index = 0;; index++) {
        g_autofree char *folder = g_strdup_printf("%s/cache/index%u", cpu_folder, index);
        const size_t level = first_number(folder, "level", 0);
        if (level == 0)
            return cache;
        if (level > highest)
            cache = first_number(folder, "shared_cpu_list", 0);
        highest = MAX(highest, level);
    }
}

size_t rb_cache_bytes(const char *sysfs, const GArray *cpus, unsigned level) {
    struct rb_cpu_set counted = {0}; /* A cache is counted at the first CPU that has it. */
    size_t bytes = 0;
    for (size_t i = 0; i < cpus->len; i++) {
        const size_t cpu = g_array_index(cpus, size_t, i);
        for (unsigned index = 0;; index++) {
            g_autofree char *folder =
                g_strdup_printf("%s/devices/system/cpu/cpu%zu/cache/index%u", sysfs, cpu, index);
            g_autofree char *type = read_text(folder, "type");
            const size_t owner = first_number(folder, "shared_cpu_list", cpu) % RB_MOST_CPUS;
            if (*type == '\0')
                break;
            if (first_number(folder, "level", 0) != level ||
                g_str_has_prefix(type, "Instruction") || rb_cpu_set_has(&counted, owner))
                continue;
            rb_cpu_set_add(&counted, owner);
            bytes += first_number(folder, "size", 0) << 10; /* The size is in KiB, as in "48K". */
        }
    }
    return bytes;
}

static size_t node_of(const char *cpu_folder) {
    g_autoptr(GDir) entries = g_dir_open(cpu_folder, 0, NULL);
    for (const char *name; entries != NULL && (name = g_dir_read_name(entries)) != NULL;)
        if (g_str_has_prefix(name, "node"))
            return g_ascii_strtoull(name + strlen("node"), NULL, 10);
    return 0;
}

/* Intel lists its small cores. Others give each CPU a capacity. */
static void mark_small_cores(const char *sysfs, GArray *topology, const size_t *capacities) {
    g_autofree char *text = read_text(sysfs, "devices/cpu_atom/cpus");
    g_autoptr(GArray) listed = rb_cpu_list_parse(text);
    struct rb_cpu_set small = {0};
    for (size_t i = 0; listed != NULL && i < listed->len; i++)
        rb_cpu_set_add(&small, g_array_index(listed, size_t, i));
    size_t largest = 0;
    for (size_t i = 0; i < topology->len; i++)
        largest = MAX(largest, capacities[i]);
    for (size_t i = 0; i < topology->len; i++) {
        struct rb_cpu *cpu = &g_array_index(topology, struct rb_cpu, i);
        cpu->is_small = rb_cpu_set_has(&small, cpu->number) ||
                        (double)capacities[i] < SMALL_CORE_SHARE * (double)largest;
    }
}

GArray *rb_topology_read(const char *sysfs, const struct rb_cpu_set *allowed) {
    GArray *topology = g_array_new(FALSE, FALSE, sizeof(struct rb_cpu));
    g_autofree size_t *capacities = g_new0(size_t, RB_MOST_CPUS);
    for (size_t number = 0; number < RB_MOST_CPUS; number++) {
        if (!rb_cpu_set_has(allowed, number))
            continue;
        g_autofree char *folder = g_strdup_printf("%s/devices/system/cpu/cpu%zu", sysfs, number);
        const struct rb_cpu cpu = {
            .number = number,
            .core = first_number(folder, "topology/thread_siblings_list", number),
            .cache = last_level_cache(folder),
            .node = node_of(folder),
        };
        capacities[topology->len] = first_number(folder, "cpu_capacity", 0);
        g_array_append_val(topology, cpu);
    }
    mark_small_cores(sysfs, topology, capacities);
    return topology;
}

/* What a team has so far, and what all teams have. */
struct choice {
    uint16_t on_cpu[RB_MOST_CPUS], on_core[RB_MOST_CPUS];
    struct rb_cpu_set caches, nodes;
};

/* The costs of taking a CPU, compared in this order. Less is better. */
enum { SHARED_CPU, SHARED_CORE, SMALL_CORE, NEW_NODE, NEW_CACHE, DISTANCE, COST_COUNT };

struct cost {
    size_t of[COST_COUNT];
};

static bool is_less(const struct cost *a, const struct cost *b) {
    for (size_t i = 0; i < COST_COUNT; i++)
        if (a->of[i] != b->of[i])
            return a->of[i] < b->of[i];
    return false;
}

static struct cost cost_of(const struct choice *choice, const struct rb_cpu *cpu, size_t start) {
    return (struct cost){{
        [SHARED_CPU] = choice->on_cpu[cpu->number],
        [SHARED_CORE] = choice->on_core[cpu->core % RB_MOST_CPUS],
        [SMALL_CORE] = cpu->is_small,
        [NEW_NODE] = !rb_cpu_set_has(&choice->nodes, cpu->node % RB_MOST_CPUS),
        [NEW_CACHE] = !rb_cpu_set_has(&choice->caches, cpu->cache % RB_MOST_CPUS),
        [DISTANCE] = (cpu->number + RB_MOST_CPUS - start) % RB_MOST_CPUS,
    }};
}

/* Takes the cheapest CPU again and again, and gives what the team costs in all. */
static struct cost grow_team(const GArray *topology, struct choice *choice, size_t start,
                             size_t threads, GArray *numbers) {
    struct cost total = {0};
    choice->caches = choice->nodes = (struct rb_cpu_set){0};
    for (size_t thread = 0; thread < threads; thread++) {
        const struct rb_cpu *best = &g_array_index(topology, struct rb_cpu, 0);
        struct cost least = cost_of(choice, best, start);
        for (size_t i = 1; i < topology->len; i++) {
            const struct rb_cpu *cpu = &g_array_index(topology, struct rb_cpu, i);
            const struct cost cost = cost_of(choice, cpu, start);
            if (is_less(&cost, &least)) {
                best = cpu;
                least = cost;
            }
        }
        for (size_t i = 0; i < DISTANCE; i++)
            total.of[i] += least.of[i];
        choice->on_cpu[best->number]++;
        choice->on_core[best->core % RB_MOST_CPUS]++;
        rb_cpu_set_add(&choice->caches, best->cache % RB_MOST_CPUS);
        rb_cpu_set_add(&choice->nodes, best->node % RB_MOST_CPUS);
        if (numbers != NULL)
            g_array_append_val(numbers, best->number);
    }
    return total;
}

static struct cost try_team(const GArray *topology, const struct choice *choice, size_t start,
                            size_t threads) {
    g_autofree struct choice *copy = g_memdup2(choice, sizeof *choice);
    return grow_team(topology, copy, start, threads, NULL);
}

/* Tries the preferred CPU, then the first of each cache. */
static size_t best_start(const GArray *topology, const struct choice *choice, size_t threads,
                         size_t preferred) {
    static const struct cost ideal = {{[NEW_NODE] = 1, [NEW_CACHE] = 1}};
    size_t best = preferred;
    struct cost least = try_team(topology, choice, preferred, threads);
    struct rb_cpu_set tried = {0};
    for (size_t i = 0; i < topology->len && is_less(&ideal, &least); i++) {
        const struct rb_cpu *cpu = &g_array_index(topology, struct rb_cpu, i);
        if (rb_cpu_set_has(&tried, cpu->cache % RB_MOST_CPUS))
            continue;
        rb_cpu_set_add(&tried, cpu->cache % RB_MOST_CPUS);
        const struct cost cost = try_team(topology, choice, cpu->number, threads);
        if (is_less(&cost, &least)) {
            best = cpu->number;
            least = cost;
        }
    }
    return best;
}

GArray *rb_choose_cpus(const GArray *topology, size_t teams, size_t threads, size_t preferred) {
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_autofree struct choice *choice = g_new0(struct choice, 1);
    for (size_t team = 0; team < teams; team++)
        grow_team(topology, choice, best_start(topology, choice, threads, preferred), threads,
                  numbers);
    return numbers;
}
