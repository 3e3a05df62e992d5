/* Reads the CPU's name, the free memory and the cgroup's limits from /proc and /sys. */
#include "host/machine.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/text.h"

static GStrv split_file(const char *folder, const char *name, const char *separator) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    return g_strsplit(g_file_get_contents(path, &text, NULL, NULL) ? text : "", separator, -1);
}

/* "max" and -1 are no limit. */
static double limit_in(const char *group, const char *name, size_t word) {
    g_auto(GStrv) words = split_file(group, name, " ");
    if (word >= g_strv_length(words) || !g_ascii_isdigit(*words[word]))
        return INFINITY;
    return g_ascii_strtod(words[word], NULL);
}

static void tighten(struct rb_cgroup_limits *limits, const char *group) {
    const double quota =
        fmin(limit_in(group, "cpu.max", 0), limit_in(group, "cpu.cfs_quota_us", 0));
    const double period =
        fmin(limit_in(group, "cpu.max", 1), limit_in(group, "cpu.cfs_period_us", 0));
    if (isfinite(quota) && isfinite(period))
        limits->cpus = fmin(limits->cpus, quota / period);
    limits->memory_bytes =
        fmin(limits->memory_bytes,
             fmin(limit_in(group, "memory.max", 0), limit_in(group, "memory.limit_in_bytes", 0)));
}

/* A line of mountinfo has the group at the mount's top in its fourth field, and the folder in its
 * fifth. A container's top is its own group. */
static void tighten_by_mount(struct rb_cgroup_limits *limits, const char *root, char **fields,
                             const char *own_group) {
    g_autofree char *top = g_strcompress(fields[3]);
    g_autofree char *folder = g_strcompress(fields[4]);
    g_autoptr(GString) group = g_string_new(root);
    g_string_append(group, folder);
    tighten(limits, group->str);
    if (!g_str_has_prefix(own_group, top))
        return;
    /* A limit on any enclosing group holds too. */
    g_auto(GStrv) names = g_strsplit(own_group + strlen(top), "/", -1);
    for (char **name = names; *name != NULL; name++) {
        g_string_append_printf(group, "/%s", *name);
        tighten(limits, group->str);
    }
}

/* The line ends in the type, the source and the options, which in version 1 name controllers. */
static bool mounts_hierarchy(char **fields, const char *controllers) {
    const size_t count = g_strv_length(fields);
    if (count < 8)
        return false;
    if (*controllers == '\0')
        return g_str_equal(fields[count - 3], "cgroup2");
    g_auto(GStrv) options = g_strsplit(fields[count - 1], ",", -1);
    g_autofree char *first = g_strndup(controllers, strcspn(controllers, ","));
    return g_str_equal(fields[count - 3], "cgroup") &&
           g_strv_contains((const char *const *)options, first);
}

struct rb_cgroup_limits rb_cgroup_limits(const char *root) {
    struct rb_cgroup_limits limits = {INFINITY, INFINITY};
    g_auto(GStrv) memberships = split_file(root, "proc/self/cgroup", "\n");
    g_auto(GStrv) mounts = split_file(root, "proc/self/mountinfo", "\n");
    for (char **mount = mounts; *mount != NULL; mount++) {
        g_auto(GStrv) fields = g_strsplit(*mount, " ", -1);
        for (char **membership = memberships; *membership != NULL; membership++) {
            g_auto(GStrv) parts = g_strsplit(*membership, ":", 3);
            if (g_strv_length(parts) == 3 && mounts_hierarchy(fields, parts[1]))
                tighten_by_mount(&limits, root, fields, parts[2]);
        }
    }
    return limits;
}

/* The first group of the pattern's first match in the file, or NULL. */
static char *find_in_file(const char *path, const char *pattern) {
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return NULL;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(regex, text, 0, &match) ? g_match_info_fetch(match, 1) : NULL;
}

/* Infinite if the number is not there, like a limit that is not set. */
static double number_in_file(const char *folder, const char *file, const char *pattern) {
    g_autofree char *path = g_build_filename(folder, file, NULL);
    g_autofree char *text = find_in_file(path, pattern);
    return text != NULL ? g_ascii_strtod(text, NULL) : INFINITY;
}

uint64_t rb_available_memory(void) {
    struct rlimit address_space = {RLIM_INFINITY, RLIM_INFINITY};
    getrlimit(RLIMIT_AS, &address_space);
    const double unused = 1024 * number_in_file("/proc", "meminfo", "^MemAvailable:\\s*(\\d+)");
    return (uint64_t)fmin(fmin(unused, rb_cgroup_limits("/").memory_bytes),
                          fmin((double)address_space.rlim_cur, 0x1p63));
}

bool rb_machine_has_room(size_t cpus) {
    const double runnable = number_in_file("/proc", "loadavg", " (\\d+)/");
    const size_t others = isfinite(runnable) && runnable > 1 ? (size_t)runnable - 1 : 0;
    return others == 0 || others + cpus <= (size_t)sysconf(_SC_NPROCESSORS_ONLN);
}

double rb_memory_kills(void) {
    return number_in_file("/proc", "vmstat", "^oom_kill (\\d+)");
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
