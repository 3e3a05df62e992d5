/* The choice of CPUs and the limits of control groups, on machines that the tests describe. */
#include "base/text.h"
#include "host/machine.h"
#include "host/topology.h"
#include "tests/support.h"

SCRATCH_SUITE(topology);

static void put(const char *path, const char *text) {
    g_autofree char *folder = g_path_get_dirname(path);
    cr_assert_eq(g_mkdir_with_parents(folder, 0700), 0);
    cr_assert(g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static void put_for_cpu(size_t cpu, const char *name, const char *text) {
    put(rb_intern_printf("sys/devices/system/cpu/cpu%zu/%s", cpu, name), text);
}

static void describe_cpu(size_t cpu, const char *siblings, const char *sharing_cache, size_t node) {
    put_for_cpu(cpu, "topology/thread_siblings_list", siblings);
    put_for_cpu(cpu, "cache/index0/level", "2\n");
    put_for_cpu(cpu, "cache/index0/shared_cpu_list", siblings);
    put_for_cpu(cpu, "cache/index1/level", "3\n");
    put_for_cpu(cpu, "cache/index1/shared_cpu_list", sharing_cache);
    put_for_cpu(cpu, rb_intern_printf("node%zu", node), "");
}

/* As x86 numbers them: every core once, and then its sibling. */
static void describe_server(size_t cores, size_t cores_per_node, size_t cores_per_cache) {
    for (size_t cpu = 0; cpu < 2 * cores; cpu++) {
        const size_t core = cpu % cores, first = core - core % cores_per_cache;
        const size_t last = first + cores_per_cache - 1;
        describe_cpu(
            cpu, rb_intern_printf("%zu,%zu\n", core, core + cores),
            rb_intern_printf("%zu-%zu,%zu-%zu\n", first, last, first + cores, last + cores),
            core / cores_per_node);
    }
}

static int ascending(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* `wanted` has a list of CPUs for each team, with spaces between. */
static void expect_choice(const char *allowed, size_t preferred, const char *wanted) {
    g_autoptr(GArray) numbers = rb_cpu_list_parse(allowed);
    struct rb_cpu_set mask = {0};
    for (size_t i = 0; i < numbers->len; i++)
        rb_cpu_set_add(&mask, g_array_index(numbers, size_t, i));
    g_autoptr(GArray) topology = rb_topology_read("sys", &mask);
    g_auto(GStrv) teams = g_strsplit(wanted, " ", -1);
    for (size_t i = 0; teams[i] != NULL; i++) {
        g_autoptr(GArray) team = rb_cpu_list_parse(teams[i]);
        g_autoptr(GArray) all =
            rb_choose_cpus(topology, g_strv_length(teams), team->len, preferred);
        size_t *chosen = &g_array_index(all, size_t, i * team->len);
        qsort(chosen, team->len, sizeof *chosen, ascending);
        for (size_t j = 0; j < team->len; j++)
            cr_assert_eq(chosen[j], g_array_index(team, size_t, j), "of %s, CPU %zu is not in %s",
                         allowed, chosen[j], teams[i]);
    }
}

Test(topology, two_sockets_with_smt) {
    describe_server(16, 8, 8);
    expect_choice("0-31", 11, "11");
    expect_choice("0-31", 0, "0-7");
    expect_choice("0-31", 8, "8-15");
    expect_choice("0-31", 0, "0-11");
    expect_choice("0-31", 0, "0-19");
    /* From the end of a socket, a team goes to the siblings of its other cores. */
    expect_choice("0-31", 6, "6-7,16-17");
}

Test(topology, a_restricted_mask_is_kept_to_and_the_roomier_socket_is_taken) {
    describe_server(16, 8, 8);
    expect_choice("6-11", 6, "8-11");
    expect_choice("2-3,18-19", 2, "2-3");
    expect_choice("2-3,18-19", 2, "2-3,18");
    expect_choice("4-5", 0, "4-5");
}

Test(topology, a_team_stays_in_one_cache_and_then_in_one_node) {
    describe_server(32, 16, 4);
    expect_choice("0-31", 6, "4-7");
    expect_choice("2-31", 2, "4-7");
    expect_choice("0-31", 14, "0-15");
    expect_choice("12-31", 12, "16-23");
}

Test(topology, instances_get_cores_and_caches_of_their_own) {
    describe_server(16, 8, 4);
    expect_choice("0-31", 0, "0-3 4-7 8-11 12-15 16-19");
    expect_choice("0-31", 0, "0-2 4-6 8-10 12-14");
    expect_choice("0-31", 0, "0-5 8-13");
    expect_choice("0-1", 0, "0 1 0");
}

Test(topology, large_cores_come_before_small_ones_and_those_before_siblings) {
    for (size_t cpu = 0; cpu < 16; cpu++)
        describe_cpu(cpu,
                     cpu < 8 ? rb_intern_printf("%zu-%zu\n", cpu / 2 * 2, cpu / 2 * 2 + 1)
                             : rb_intern_printf("%zu\n", cpu),
                     "0-15\n", 0);
    put("sys/devices/cpu_atom/cpus", "8-15\n");
    expect_choice("0-15", 12, "0,2,4,6");
    expect_choice("0-15", 0, "0,2,4,6,8-9");
}

Test(topology, capacities_tell_small_cores_but_not_a_favoured_large_one) {
    static const char *const capacities[] = {"446\n", "446\n", "990\n", "1024\n"};
    for (size_t cpu = 0; cpu < 4; cpu++)
        put_for_cpu(cpu, "cpu_capacity", capacities[cpu]);
    expect_choice("0-3", 0, "2");
    expect_choice("0-3", 0, "2-3");
}

Test(topology, over_1024_cpus) {
    describe_server(576, 96, 8);
    expect_choice("0-1151", 1144, "1144-1151");
    expect_choice("1020-1151", 1020, "1056-1151");
    expect_choice("0-1151", 0, "0-1099");
}

Test(topology, without_sysfs_each_cpu_is_a_core) {
    expect_choice("0-3,5000", 3, "0,3,5000");
}

Test(topology, bad_lists_are_refused) {
    static const char *const lists[] = {"", "a", "1,", "-1", "3-1", "1-", "1-2-3", "8192", "0 1"};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        cr_expect_null(rb_cpu_list_parse(lists[i]), "'%s'", lists[i]);
}

static void expect_limits(double cpus, double memory_bytes) {
    const struct rb_cgroup_limits limits = rb_cgroup_limits(".");
    cr_expect(limits.cpus == cpus && limits.memory_bytes == memory_bytes, "%g CPUs and %g bytes",
              limits.cpus, limits.memory_bytes);
}

#define ROOT_MOUNT "22 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n"

Test(topology, cgroup_v2_takes_the_tightest_enclosing_limit) {
    expect_limits(INFINITY, INFINITY);
    put("proc/self/cgroup", "0::/jobs/7/step\n");
    put("proc/self/mountinfo",
        ROOT_MOUNT "30 22 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
    put("sys/fs/cgroup/jobs/7/step/cpu.max", "max 100000\n");
    put("sys/fs/cgroup/jobs/7/step/memory.max", "max\n");
    put("sys/fs/cgroup/jobs/8/cpu.max", "10000 100000\n");
    expect_limits(INFINITY, INFINITY);
    put("sys/fs/cgroup/jobs/7/cpu.max", "800000 100000\n");
    put("sys/fs/cgroup/jobs/cpu.max", "125000 50000\n");
    put("sys/fs/cgroup/jobs/7/memory.max", "8589934592\n");
    expect_limits(2.5, 0x1p33);
}

Test(topology, cgroup_v2_in_a_container) {
    put("proc/self/cgroup", "0::/\n");
    put("proc/self/mountinfo", "30 22 0:26 / /sys/fs/cgroup ro - cgroup2 cgroup rw\n");
    put("sys/fs/cgroup/cpu.max", "200000 100000\n");
    expect_limits(2, INFINITY);
}

Test(topology, cgroup_v1_beside_an_empty_v2) {
    put("proc/self/cgroup", "5:cpuset:/other\n4:memory:/big\n3:cpu,cpuacct:/a:b\n0::/user\n");
    put("proc/self/mountinfo",
        ROOT_MOUNT "30 22 0:26 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
                   "31 22 0:27 / /sys/fs/cgroup/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
                   "32 22 0:28 / /my\\040groups rw shared:9 - cgroup cgroup rw,memory\n");
    put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    put("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/cpu,cpuacct/a:b/cpu.cfs_quota_us", "300000\n");
    put("sys/fs/cgroup/cpu,cpuacct/a:b/cpu.cfs_period_us", "100000\n");
    put("sys/fs/cgroup/cpu,cpuacct/other/cpu.cfs_quota_us", "1000\n");
    put("sys/fs/cgroup/cpu,cpuacct/other/cpu.cfs_period_us", "100000\n");
    put("my groups/memory.limit_in_bytes", "9223372036854771712\n");
    put("my groups/big/memory.limit_in_bytes", "1073741824\n");
    expect_limits(3, 0x1p30);
}

Test(topology, cgroup_v1_in_a_container_whose_group_is_the_top) {
    put("proc/self/cgroup", "3:cpu,cpuacct:/docker/abc/inner\n");
    put("proc/self/mountinfo",
        "31 22 0:27 /docker/abc /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu,cpuacct\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "400000\n");
    put("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
    expect_limits(4, INFINITY);
    put("sys/fs/cgroup/cpu/inner/cpu.cfs_quota_us", "50000\n");
    put("sys/fs/cgroup/cpu/inner/cpu.cfs_period_us", "100000\n");
    expect_limits(0.5, INFINITY);
}
