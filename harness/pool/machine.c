#include "pool/machine.h"

#include <math.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/intern.h"
#include "pool/cgroup.h"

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
