/* How a machine's CPUs share cores, caches and memory, and which of them a team should get. */
#ifndef RB_HOST_TOPOLOGY_H
#define RB_HOST_TOPOLOGY_H

#include <glib.h>

#include "base/cpu_set.h"

/* A core or a cache is identified by the first CPU that has it. */
struct rb_cpu {
    size_t number;
    size_t core, cache, node;
    bool is_small; /* One of a hybrid processor's slower cores. */
};

/* Reads a list such as "0-3,8" into size_t numbers, in its order and without repeats. NULL if it is
 * none, or names a CPU past RB_MOST_CPUS. */
GArray *rb_cpu_list_parse(const char *text);

/* A struct rb_cpu for each of `allowed`, from the tree at `sysfs`. A CPU that it says nothing of
 * has a core of its own. */
GArray *rb_topology_read(const char *sysfs, const struct rb_cpu_set *allowed);

/* The size_t numbers of CPUs for `teams` teams of `threads` each, one team after the other: whole
 * cores before SMT siblings, large cores before small ones, and each team in as few nodes, then
 * caches, as it can be. Of equal choices it takes the one at `preferred`. CPUs come again once all
 * are taken. */
GArray *rb_choose_cpus(const GArray *topology, size_t teams, size_t threads, size_t preferred);

/* The bytes of all the data caches of that level, from 1, that those size_t CPUs have. */
size_t rb_cache_bytes(const char *sysfs, const GArray *cpus, unsigned level);

#endif
