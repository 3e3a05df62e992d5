/* A library that is preloaded into a revision's build and into the workers that check a plugin. It
 * appends the path of each file that they open for reading to the log that RNNBENCH_READS names,
 * each with a NUL after it. host/reads.c reads that log.
 *
 * Preloading needs no privilege, and unlike ptrace or seccomp it does no harm to a compile server
 * that outlives the build. It does not see statically linked programs. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static char log_path[PATH_MAX];

/* The log is opened each time, since programs close descriptors that they do not know. */
static void note_target_of(const char *link) {
    const int saved_errno = errno;
    char path[PATH_MAX];
    const ssize_t length = *log_path != '\0' ? readlink(link, path, sizeof path - 1) : 0;
    const long log =
        length > 0 ? syscall(SYS_openat, AT_FDCWD, log_path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (log >= 0) {
        path[length] = '\0';
        syscall(SYS_write, log, path, length + 1);
        syscall(SYS_close, log);
    }
    errno = saved_errno;
}

static void note(int file) {
    char link[sizeof "/proc/self/fd/2147483647"];
    (void)snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    note_target_of(link);
}

/* git reads every file to see whether it has changed, and builds nothing from them. A program
 * counts as read, since it may be an installed copy of the project's code generator. */
__attribute__((constructor)) static void find_log(void) {
    const char *path = getenv("RNNBENCH_READS");
    if (path != NULL && strcmp(program_invocation_short_name, "git") != 0)
        (void)snprintf(log_path, sizeof log_path, "%s", path);
    note_target_of("/proc/self/exe");
}

/* By the system call, because an allocator may open a file before dlsym can be used. */
static int open_and_note(int folder, const char *path, int flags, mode_t mode) {
    const int file = (int)syscall(SYS_openat, folder, path, flags | O_LARGEFILE, mode);
    if (file >= 0 && (flags & (O_ACCMODE | O_DIRECTORY | O_PATH)) == O_RDONLY)
        note(file);
    return file;
}

static mode_t mode_in(va_list rest, int flags) {
    return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name,*-reserved-identifier,cert-dcl*):
 * the names are the C library's. */
int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = mode_in(rest, flags);
    va_end(rest);
    return open_and_note(AT_FDCWD, path, flags, mode);
}

int openat(int folder, const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = mode_in(rest, flags);
    va_end(rest);
    return open_and_note(folder, path, flags, mode);
}

/* Programs that were compiled with _FORTIFY_SOURCE call these two. */
int __open_2(const char *path, int flags);
int __open_2(const char *path, int flags) {
    return open_and_note(AT_FDCWD, path, flags, 0);
}

int __openat_2(int folder, const char *path, int flags);
int __openat_2(int folder, const char *path, int flags) {
    return open_and_note(folder, path, flags, 0);
}

FILE *fopen(const char *path, const char *mode) {
    FILE *(*next)(const char *, const char *);
    void *symbol = dlsym(RTLD_NEXT, "fopen64");
    memcpy(&next, &symbol, sizeof symbol);
    FILE *file = next(path, mode);
    if (file != NULL && *mode == 'r')
        note(fileno(file));
    return file;
}

int open64(const char *path, int flags, ...) __attribute__((alias("open")));
int openat64(int folder, const char *path, int flags, ...) __attribute__((alias("openat")));
int __open64_2(const char *path, int flags) __attribute__((alias("__open_2")));
int __openat64_2(int folder, const char *path, int flags) __attribute__((alias("__openat_2")));
FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));
/* NOLINTEND(readability-inconsistent-declaration-parameter-name,*-reserved-identifier,cert-dcl*) */
