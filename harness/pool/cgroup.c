#include "pool/cgroup.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>
#include <string.h>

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
