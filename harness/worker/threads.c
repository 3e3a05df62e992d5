/* Replacements for pthread_create and the affinity queries, and the assignment of CPUs. */
#include "worker/threads.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cpu_set.h"
#include "base/sanitizer.h"
#include "worker/limits.h"
#include "worker/sampler.h"

/* A thread is busy if it has worked this share of what the busiest has. */
#define BUSY_SHARE 0.25

/* Below, a CPU is known by its index here. */
static size_t cpus[RB_MOST_THREADS], cpu_count;
static _Atomic bool started_any;

/* The threads that have started during the current hook, and still run. */
static struct {
    pthread_mutex_t lock;
    uint64_t hook;
    uint32_t on_cpu[RB_MOST_THREADS];
    uint32_t count, most;
} new_threads = {.lock = PTHREAD_MUTEX_INITIALIZER};

struct known_thread {
    pid_t id;
    double cpu_s, recent_s;
    size_t cpu_index;
};

static struct known_thread known[RB_MOST_THREADS];
static size_t known_count, main_cpu;

void rb_threads_use_cpus(const char *list) {
    char *rest = NULL;
    for (cpu_count = 0; *list != '\0' && cpu_count < RB_MOST_THREADS; list = rest)
        cpus[cpu_count++] = strtoul(list, &rest, 10) % RB_MOST_CPUS;
    rb_threads_spread();
}

void rb_threads_begin_hook(void) {
    pthread_mutex_lock(&new_threads.lock);
    new_threads.hook++;
    new_threads.count = new_threads.most = 0;
    memset(new_threads.on_cpu, 0, cpu_count * sizeof *new_threads.on_cpu);
    pthread_mutex_unlock(&new_threads.lock);
}

bool rb_has_started_threads(void) {
    return started_any;
}

size_t rb_list_threads(pid_t threads[RB_MOST_THREADS]) {
    const int folder = started_any ? open("/proc/self/task", O_RDONLY | O_CLOEXEC) : -1;
    if (folder < 0) {
        threads[0] = getpid();
        return 1;
    }
    /* Lists them without opendir, whose buffer would count as the plugin's memory. */
    _Alignas(struct dirent64) char entries[4096];
    size_t count = 0;
    for (long bytes; (bytes = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < bytes && count < RB_MOST_THREADS;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            if (entry->d_name[0] != '.')
                threads[count++] = (pid_t)strtol(entry->d_name, NULL, 10);
            at += entry->d_reclen;
        }
    }
    close(folder);
    return count;
}

/* The clock that pthread_getcpuclockid would give, had we the thread's handle. */
double rb_cpu_seconds_of(pid_t thread) {
    return rb_clock_seconds((clockid_t)(~(unsigned)thread << 3 | 6));
}

static struct known_thread look_at(pid_t id) {
    struct known_thread thread = {.id = id, .cpu_s = rb_cpu_seconds_of(id), .cpu_index = cpu_count};
    thread.recent_s = thread.cpu_s;
    for (size_t i = 0; i < known_count; i++) {
        if (known[i].id == id) {
            thread.recent_s -= known[i].cpu_s;
            thread.cpu_index = known[i].cpu_index;
        }
    }
    return thread;
}

static int busiest_first(const void *a, const void *b) {
    const double first = ((const struct known_thread *)a)->recent_s;
    const double second = ((const struct known_thread *)b)->recent_s;
    return (first < second) - (first > second);
}

/* The busiest threads get a CPU each. Where they can, they keep the one that they have, and its
 * cache. */
static void assign_cpus(size_t usable) {
    bool taken[RB_MOST_THREADS + 1] = {false};
    taken[usable] = true;
    const size_t pinned = known_count < usable ? known_count : usable;
    for (size_t i = 0; i < pinned; i++) {
        if (taken[known[i].cpu_index])
            known[i].cpu_index = usable;
        taken[known[i].cpu_index] = true;
    }
    size_t vacant = 0;
    for (size_t i = 0; i < known_count; i++) {
        if (known[i].cpu_index < usable)
            continue;
        while (i < pinned && taken[vacant])
            vacant++;
        known[i].cpu_index = i < pinned ? vacant++ : i % usable;
    }
}

uint32_t rb_threads_spread(void) {
    const size_t usable = cpu_count;
    if (usable == 0)
        return 0;
    static struct known_thread now[RB_MOST_THREADS];
    pid_t ids[RB_MOST_THREADS];
    const size_t count = rb_list_threads(ids);
    for (size_t i = 0; i < count; i++)
        now[i] = look_at(ids[i]);
    qsort(now, count, sizeof *now, busiest_first);
    memcpy(known, now, count * sizeof *now);
    known_count = count;
    assign_cpus(usable);

    uint32_t busy = 0;
    for (size_t i = 0; i < known_count; i++) {
        const struct rb_cpu_set cpu = rb_one_cpu(cpus[known[i].cpu_index]);
        rb_set_affinity(known[i].id, &cpu);
        busy += known[i].recent_s >= BUSY_SHARE * known[0].recent_s;
        if (known[i].id == getpid())
            main_cpu = known[i].cpu_index;
    }
    /* Threads that last for one call have ended, and left no CPU time to look at. */
    pthread_mutex_lock(&new_threads.lock);
    const uint32_t passing = new_threads.most - new_threads.count;
    pthread_mutex_unlock(&new_threads.lock);
    return busy > passing ? busy : passing;
}

struct start {
    void *(*routine)(void *);
    void *argument;
    sem_t pinned;
    uint64_t hook;
    size_t cpu_index;
};

/* Gives a new thread the CPU with the fewest threads. Among equals, the main thread's comes
 * last. */
static void take_cpu(struct start *start) {
    pthread_mutex_lock(&new_threads.lock);
    start->hook = new_threads.hook;
    start->cpu_index = (main_cpu + 1) % cpu_count;
    for (size_t step = 2; step <= cpu_count; step++) {
        const size_t cpu_index = (main_cpu + step) % cpu_count;
        if (new_threads.on_cpu[cpu_index] < new_threads.on_cpu[start->cpu_index])
            start->cpu_index = cpu_index;
    }
    new_threads.on_cpu[start->cpu_index]++;
    if (++new_threads.count > new_threads.most)
        new_threads.most = new_threads.count;
    pthread_mutex_unlock(&new_threads.lock);
}

static void leave_cpu(void *pointer) {
    const struct start *start = pointer;
    pthread_mutex_lock(&new_threads.lock);
    if (start->hook == new_threads.hook) {
        new_threads.on_cpu[start->cpu_index]--;
        new_threads.count--;
    }
    pthread_mutex_unlock(&new_threads.lock);
    free(pointer);
}

static void end_thread(void *start) {
    rb_sampler_remove_thread();
    leave_cpu(start);
}

static void *run_pinned(void *pointer) {
    struct start *start = pointer;
    void *volatile result = NULL;
    TEMP_FAILURE_RETRY(sem_wait(&start->pinned));
    pthread_cleanup_push(end_thread, start);
    rb_sampler_add_thread();
    result = start->routine(start->argument);
    pthread_cleanup_pop(true);
    return result;
}

typedef int thread_creator(pthread_t *, const pthread_attr_t *, void *(*)(void *), void *);

static int create_plainly(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument) {
    void *symbol = RB_ADDRESS_SANITIZER ? dlsym(RTLD_DEFAULT, "__interceptor_pthread_create")
                                        : dlsym(RTLD_NEXT, "pthread_create");
    thread_creator *create;
    memcpy(&create, &symbol, sizeof create);
    const int code = create(thread, attributes, routine, argument);
    if (code == EAGAIN)
        rb_note_refused_thread();
    return code;
}

/* A runtime that sizes its team by the mask has to see all the CPUs, not its own thread's one. */
static int tell_affinity(pid_t thread, size_t bytes, cpu_set_t *set) {
    memset(set, 0, bytes);
    if (cpu_count == 0)
        return syscall(SYS_sched_getaffinity, thread, bytes, set) < 0 ? -1 : 0;
    for (size_t cpu_index = 0; cpu_index < cpu_count; cpu_index++)
        CPU_SET_S(cpus[cpu_index], bytes, set);
    return 0;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument) {
    started_any = true;
    if (cpu_count == 0)
        return create_plainly(thread, attributes, routine, argument);
    struct start *start = malloc(sizeof *start);
    if (start == NULL)
        return EAGAIN;
    *start = (struct start){.routine = routine, .argument = argument};
    sem_init(&start->pinned, 0, 0);
    take_cpu(start);
    const int code = create_plainly(thread, attributes, run_pinned, start);
    if (code != 0) {
        leave_cpu(start);
        return code;
    }
    /* The creator sets the affinity, because the new thread could not run on its busy CPU to do
     * so. */
    const struct rb_cpu_set cpu = rb_one_cpu(cpus[start->cpu_index]);
    pthread_setaffinity_np(*thread, sizeof cpu, cpu.blocks);
    sem_post(&start->pinned);
    return 0;
}

int sched_getaffinity(pid_t thread, size_t bytes, cpu_set_t *set) {
    return tell_affinity(thread, bytes, set);
}

int pthread_getaffinity_np(pthread_t thread, size_t bytes, cpu_set_t *set) {
    if (cpu_count > 0)
        return tell_affinity(0, bytes, set);
    void *symbol = dlsym(RTLD_NEXT, "pthread_getaffinity_np");
    int (*ask)(pthread_t, size_t, cpu_set_t *);
    memcpy(&ask, &symbol, sizeof ask);
    return ask(thread, bytes, set);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
