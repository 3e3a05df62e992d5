/* What the control groups of this process allow it, in version 1 or 2. */
#ifndef RB_POOL_CGROUP_H
#define RB_POOL_CGROUP_H

/* Infinite where nothing is set. */
struct rb_cgroup_limits {
    double cpus, memory_bytes;
};

/* `root` stands for "/", so that a test can describe a machine. */
struct rb_cgroup_limits rb_cgroup_limits(const char *root);

#endif
