#include "pool/machine.h"

#include <math.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/intern.h"

/* The first group of the pattern's first match in the file, or NULL. */
static char *find_in_file(const char *path, const char *pattern) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* Infinite if it is not there, as limits that are not set are. */
static double number_in_file(const char *folder, const char *file, const char *pattern) {
    g_autofree char *path = g_build_filename(folder, file, NULL);
    g_autofree char *text = find_in_file(path, pattern);
    return text != NULL ? g_ascii_strtod(text, NULL) : INFINITY;
}

static double cpu_quota(const char *group) {
    const double quota = fmin(number_in_file(group, "cpu.max", "^(\\d+) "),
                              number_in_file(group, "cpu/cpu.cfs_quota_us", "^(\\d+)"));
    const double period = fmin(number_in_file(group, "cpu.max", " (\\d+)"),
                               number_in_file(group, "cpu/cpu.cfs_period_us", "^(\\d+)"));
    return isfinite(quota) ? quota / period : INFINITY;
}

static double memory_limit(const char *group) {
    return fmin(number_in_file(group, "memory.max", "^(\\d+)"),
                number_in_file(group, "memory/memory.limit_in_bytes", "^(\\d+)"));
}

/* A limit on any enclosing cgroup holds too. */
static double tightest(double (*limit_of)(const char *group)) {
    g_autofree char *own = find_in_file("/proc/self/cgroup", "^0::(.*)$");
    g_auto(GStrv) names = g_strsplit(own != NULL ? own : "", "/", -1);
    g_autoptr(GString) group = g_string_new("/sys/fs/cgroup");
    double limit = limit_of(group->str);
    for (char **name = names; *name != NULL; name++) {
        g_string_append_printf(group, "/%s", *name);
        limit = fmin(limit, limit_of(group->str));
    }
    return limit;
}

cpu_set_t rb_allowed_cpus(void) {
    cpu_set_t allowed;
    CPU_ZERO(&allowed);
    sched_getaffinity(0, sizeof allowed, &allowed);
    return allowed;
}

uint32_t rb_available_cpus(void) {
    const cpu_set_t allowed = rb_allowed_cpus();
    return (uint32_t)fmax(1, floor(fmin(CPU_COUNT(&allowed), tightest(cpu_quota))));
}

size_t rb_current_cpu(void) {
    const int cpu = sched_getcpu();
    return cpu > 0 ? (size_t)cpu : 0;
}

size_t rb_next_cpu(size_t cpu) {
    const cpu_set_t allowed = rb_allowed_cpus();
    for (size_t i = 1; i < CPU_SETSIZE; i++)
        if (CPU_ISSET((cpu + i) % CPU_SETSIZE, &allowed))
            return (cpu + i) % CPU_SETSIZE;
    return cpu;
}

cpu_set_t rb_pin(size_t first, uint32_t cpus) {
    const cpu_set_t allowed = rb_allowed_cpus();
    cpu_set_t chosen;
    CPU_ZERO(&chosen);
    CPU_SET(first, &chosen);
    for (uint32_t count = 1; count < cpus; count++) {
        first = rb_next_cpu(first);
        CPU_SET(first, &chosen);
    }
    sched_setaffinity(0, sizeof chosen, &chosen);
    return allowed;
}

void rb_unpin(const cpu_set_t *allowed) {
    sched_setaffinity(0, sizeof *allowed, allowed);
}

uint64_t rb_available_memory(void) {
    struct rlimit address_space = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &address_space);
    const double unused = 1024 * number_in_file("/proc", "meminfo", "^MemAvailable:\\s*(\\d+)");
    return (uint64_t)fmin(fmin(unused, tightest(memory_limit)),
                          fmin((double)address_space.rlim_cur, 0x1p63));
}

uint32_t rb_other_runnable_tasks(void) {
    const double runnable = number_in_file("/proc", "loadavg", " (\\d+)/");
    return isfinite(runnable) && runnable > 1 ? (uint32_t)runnable - 1 : 0;
}

/* Clouds give one name to several generations, so the numbers behind it are part of it. */
static const char *cpu_name(void) {
    g_autofree char *name =
        find_in_file("/proc/cpuinfo", "^(?:model name|CPU implementer)\\s*: (.*)$");
    g_autofree char *family = find_in_file("/proc/cpuinfo", "^cpu family\\s*: (.*)$");
    g_autofree char *model = find_in_file("/proc/cpuinfo", "^(?:model|CPU part)\\s*: (.*)$");
    return rb_intern_printf("%s (%s/%s)", name != NULL ? name : "unknown CPU",
                            family != NULL ? family : "-", model != NULL ? model : "-");
}

struct rb_machine rb_describe_machine(void) {
    struct utsname system = {0};
    uname(&system);
    return (struct rb_machine){
        .host = rb_intern(system.nodename),
        .cpu = cpu_name(),
        .arch = rb_intern(system.machine),
        .kernel = rb_intern_printf("%s %s", system.sysname, system.release),
        .cpus = rb_available_cpus(),
        .memory_bytes = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize(),
    };
}
