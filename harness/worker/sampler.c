/* The timers and the signal handler that take stack samples, and the sending of those. */
#include "worker/sampler.h"

#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <link.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "wire/protocol.h"
#include "worker/interrupted.h"
#include "worker/mappings.h"
#include "worker/threads.h"

#define TICK_SIGNAL (SIGRTMAX - 4)
#define NANOSECONDS INT64_C(1000000000)

/* The handler's own frames are left out by looking for the interrupted one among this many. */
enum { MOST_HANDLER_FRAMES = 10 };

/* Each tick would wake an idle pool of threads, so one that keeps sleeping is asked less often. */
enum { IDLE_AFTER_TICKS = 64, IDLE_STRIDE = 32 };

/* What the kernel has counted for a thread. */
struct counts {
    int64_t cpu_ns;
    long sleeps, page_faults;
};

struct sampled_thread {
    _Atomic pid_t id; /* 0 in a free slot. */
    timer_t timer;
    int64_t due_tick, ticks_asleep;
    struct counts before; /* At the end of its last sample. */
    sigjmp_buf *_Atomic escape;
};

static struct {
    int64_t period_ns; /* 0 unless the worker is profiled. */
    enum rb_phase phase;
    _Atomic bool is_running;
    pid_t caller;
    struct rb_buffer samples;
    _Atomic uint32_t sample_count;

    pthread_mutex_t lock; /* For taking and freeing slots. */
    struct sampled_thread *threads;
    size_t slots_used;
} sampler = {.lock = PTHREAD_MUTEX_INITIALIZER};

_Atomic bool rb_sampler_in_hook;

static int64_t clock_ns(clockid_t clock) {
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * NANOSECONDS + now.tv_nsec;
}

/* Not rb_now: a test may replace that clock, while the timers follow the real one. */
static int64_t now_ns(void) {
    return clock_ns(CLOCK_BOOTTIME);
}

static struct counts own_counts(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return (struct counts){clock_ns(CLOCK_THREAD_CPUTIME_ID), usage.ru_nvcsw,
                           usage.ru_minflt + usage.ru_majflt};
}

/* Tick 0 stops the timer. */
static void set_timer(const struct sampled_thread *thread, int64_t tick) {
    const int64_t ns = tick * sampler.period_ns;
    const struct itimerspec once = {.it_value = {ns / NANOSECONDS, ns % NANOSECONDS}};
    timer_settime(thread->timer, TIMER_ABSTIME, &once, NULL);
}

static void schedule(struct sampled_thread *thread, int64_t tick) {
    thread->due_tick = tick + (thread->ticks_asleep > IDLE_AFTER_TICKS ? tick % IDLE_STRIDE : 0);
    set_timer(thread, thread->due_tick);
}

static void unwind(struct sampled_thread *thread, void **addresses, int most) {
    sigjmp_buf escape;
    if (sigsetjmp(escape, false) == 0) {
        thread->escape = &escape;
        backtrace(addresses, most);
    }
    thread->escape = NULL;
}

static void record_stack(struct sampled_thread *thread, uintptr_t place, struct rb_sample *sample) {
    void *addresses[MOST_HANDLER_FRAMES + RB_SAMPLE_DEPTH] = {NULL};
    unwind(thread, addresses, MOST_HANDLER_FRAMES + RB_SAMPLE_DEPTH);
    size_t first = 0;
    while (first < MOST_HANDLER_FRAMES && (uintptr_t)addresses[first] != place)
        first++;
    sample->frames[0] = place;
    sample->depth = 1;
    /* A return address lies after its call, and perhaps in the next function. */
    for (; first < MOST_HANDLER_FRAMES && sample->depth < RB_SAMPLE_DEPTH &&
           addresses[first + sample->depth] != NULL;
         sample->depth++)
        sample->frames[sample->depth] = (uintptr_t)addresses[first + sample->depth] - 1;
}

static enum rb_activity activity_of(struct rb_interrupted place, bool slept, bool faulted) {
    if (place.at_system_call)
        return slept ? RB_WAITING : RB_IN_SYSTEM_CALL;
    if (place.may_have_faulted && faulted)
        return RB_IN_PAGE_FAULT;
    return place.spins ? RB_WAITING : RB_RUNNING;
}

static struct rb_sample *next_sample(void) {
    const uint32_t index = sampler.sample_count++;
    return index < RB_MOST_SAMPLES ? (struct rb_sample *)sampler.samples.memory + index : NULL;
}

static void take_sample(struct sampled_thread *thread, const ucontext_t *saved) {
    const bool in_hook = rb_sampler_in_hook, is_caller = thread->id == sampler.caller;
    const int64_t period = sampler.period_ns, began_ns = now_ns(), tick = began_ns / period;
    const struct counts counts = own_counts(), before = thread->before;
    const struct rb_interrupted place = rb_interrupted_at(saved);
    const bool slept = place.at_system_call && counts.sleeps > before.sleeps;
    thread->ticks_asleep = slept && !is_caller ? thread->ticks_asleep + 1 : 0;

    /* Ticks at which another process had the CPU are not the plugin's. */
    const int64_t missed = tick - thread->due_tick;
    const int64_t worked = (counts.cpu_ns - before.cpu_ns) / period;
    const int64_t first_tick = tick - (slept || missed < worked ? missed : worked);

    const enum rb_activity activity =
        activity_of(place, slept, counts.page_faults > before.page_faults);
    const bool counts_for_call = in_hook && missed >= 0 && (is_caller || activity != RB_WAITING);
    struct rb_sample *sample = counts_for_call ? next_sample() : NULL;
    if (sample != NULL)
        record_stack(thread, place.address, sample);

    thread->before = own_counts();
    const int64_t ended_ns = now_ns(), overhead_ns = thread->before.cpu_ns - counts.cpu_ns;
    /* The next tick waits as long as this sample took, so that slow unwinding cannot starve the
     * plugin. */
    const int64_t next_tick = (ended_ns + overhead_ns) / period + 1;
    if (sample != NULL) {
        sample->first_tick = (uint64_t)first_tick;
        sample->overhead_s = 1e-9F * (float)overhead_ns;
        sample->activity = activity;
        sample->is_caller = is_caller;
        sample->ticks = (uint32_t)(tick - first_tick + 1 + 2 * overhead_ns / period);
    }
    schedule(thread, next_tick);
}

static void on_tick(int signal, siginfo_t *info, void *saved) {
    (void)signal;
    const int saved_errno = errno;
    if (info->si_code == SI_TIMER && sampler.is_running)
        take_sample(info->si_value.sival_ptr, saved);
    errno = saved_errno;
}

void rb_sampler_prepare(void) {
    sampler.phase = getenv(RB_SAMPLE_SETUP) != NULL ? RB_PHASE_SETUP : RB_PHASE_CALLS;
    const char *period =
        getenv(sampler.phase == RB_PHASE_SETUP ? RB_SAMPLE_SETUP : RB_SAMPLE_CALLS);
    struct rb_buffer threads = {0};
    if (period == NULL || !rb_reserve(&threads, RB_MOST_THREADS * sizeof *sampler.threads) ||
        !rb_reserve(&sampler.samples, RB_MOST_SAMPLES * sizeof(struct rb_sample)))
        return;
    sampler.threads = threads.memory;
    sampler.period_ns = strtoll(period, NULL, 10);
    const struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
    sigaction(TICK_SIGNAL, &action, NULL);
}

/* The thread's slot, or for id 0 a free one. NULL if there is none. */
static struct sampled_thread *slot_of(pid_t id) {
    for (size_t i = 0; i < sampler.slots_used; i++)
        if (sampler.threads[i].id == id)
            return &sampler.threads[i];
    return NULL;
}

static struct sampled_thread *take_slot(pid_t id) {
    struct sampled_thread *thread = slot_of(0);
    if (thread == NULL && sampler.slots_used < RB_MOST_THREADS)
        thread = &sampler.threads[sampler.slots_used++];
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = TICK_SIGNAL,
                             .sigev_value.sival_ptr = thread};
    event._sigev_un._tid = id;
    if (thread == NULL || timer_create(CLOCK_BOOTTIME, &event, &thread->timer) != 0)
        return NULL;
    thread->ticks_asleep = 0;
    thread->before = (struct counts){0};
    thread->id = id;
    return thread;
}

static void start_timer(pid_t id) {
    struct sampled_thread *thread = slot_of(id);
    if (thread == NULL && (thread = take_slot(id)) == NULL)
        return;
    if (id == gettid())
        thread->before = own_counts();
    else
        thread->before.cpu_ns = (int64_t)(1e9 * rb_cpu_seconds_of(id));
    schedule(thread, now_ns() / sampler.period_ns + 1);
}

static bool samples(enum rb_phase phase) {
    return sampler.period_ns > 0 && sampler.phase == phase;
}

void rb_sampler_start(enum rb_phase phase) {
    if (!samples(phase))
        return;
    static pid_t ids[RB_MOST_THREADS];
    pthread_mutex_lock(&sampler.lock);
    sampler.caller = gettid();
    sampler.is_running = true;
    for (size_t count = rb_list_threads(ids); count > 0; count--)
        start_timer(ids[count - 1]);
    pthread_mutex_unlock(&sampler.lock);
    rb_sampler_in_hook = phase == RB_PHASE_SETUP;
}

void rb_sampler_stop(enum rb_phase phase) {
    if (!samples(phase))
        return;
    rb_sampler_in_hook = false;
    pthread_mutex_lock(&sampler.lock);
    sampler.is_running = false;
    for (size_t i = 0; i < sampler.slots_used; i++)
        if (sampler.threads[i].id != 0)
            set_timer(&sampler.threads[i], 0);
    pthread_mutex_unlock(&sampler.lock);
}

void rb_sampler_add_thread(void) {
    if (sampler.period_ns == 0)
        return;
    pthread_mutex_lock(&sampler.lock);
    if (sampler.is_running)
        start_timer(gettid());
    pthread_mutex_unlock(&sampler.lock);
}

static sigset_t hold_ticks(void) {
    sigset_t tick, before;
    sigemptyset(&tick);
    sigaddset(&tick, TICK_SIGNAL);
    pthread_sigmask(SIG_BLOCK, &tick, &before);
    return before;
}

void rb_sampler_remove_thread(void) {
    if (sampler.period_ns == 0)
        return;
    (void)hold_ticks();
    pthread_mutex_lock(&sampler.lock);
    struct sampled_thread *thread = slot_of(gettid());
    if (thread != NULL) {
        timer_delete(thread->timer);
        thread->id = 0;
    }
    pthread_mutex_unlock(&sampler.lock);
}

void rb_sampler_abandon_unwinding(void) {
    const struct sampled_thread *thread = slot_of(gettid());
    if (thread != NULL && thread->escape != NULL)
        siglongjmp(*thread->escape, 1);
}

static int send_module(struct dl_phdr_info *info, size_t size, void *unused) {
    (void)size;
    (void)unused;
    struct rb_module module = {.bias = info->dlpi_addr, .start = UINTPTR_MAX};
    for (const ElfW(Phdr) *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum;
         part++) {
        const uintptr_t start = module.bias + part->p_vaddr, end = start + part->p_memsz;
        if (part->p_type == PT_LOAD) {
            module.start = start < module.start ? start : module.start;
            module.end = end > module.end ? end : module.end;
        }
    }
    module.is_worker = module.start <= (uintptr_t)&sampler && (uintptr_t)&sampler < module.end;
    const bool is_program = *info->dlpi_name == '\0';
    if ((is_program || !module.is_worker) &&
        realpath(is_program ? "/proc/self/exe" : info->dlpi_name, module.path) == NULL)
        (void)snprintf(module.path, sizeof module.path, "%s", info->dlpi_name);
    return module.end != 0 && !rb_send(RB_CHANNEL_FD, &module, sizeof module);
}

bool rb_sampler_send(void) {
    const uint32_t taken = sampler.sample_count;
    const uint32_t count = taken < RB_MOST_SAMPLES ? taken : RB_MOST_SAMPLES;
    return rb_send(RB_CHANNEL_FD, &count, sizeof count) &&
           rb_send(RB_CHANNEL_FD, sampler.samples.memory, count * sizeof(struct rb_sample)) &&
           dl_iterate_phdr(send_module, NULL) == 0 &&
           rb_send(RB_CHANNEL_FD, &(struct rb_module){0}, sizeof(struct rb_module));
}

/* A signal cuts a sleep short, even with SA_RESTART, and the profile would miss the rest of it. So
 * the worker stands in for the functions that sleep, and holds the tick back until they return. */

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

int clock_nanosleep(clockid_t clock, int flags, const struct timespec *time,
                    struct timespec *left) {
    static void *_Atomic next;
    void *symbol = next;
    if (symbol == NULL)
        next = symbol = dlsym(RTLD_NEXT, "clock_nanosleep");
    int (*sleep_on)(clockid_t, int, const struct timespec *, struct timespec *);
    memcpy(&sleep_on, &symbol, sizeof sleep_on);
    if (sampler.period_ns == 0)
        return sleep_on(clock, flags, time, left);
    const sigset_t before = hold_ticks();
    const int code = sleep_on(clock, flags, time, left);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code;
}

int nanosleep(const struct timespec *time, struct timespec *left) {
    const int code = clock_nanosleep(CLOCK_REALTIME, 0, time, left);
    if (code != 0)
        errno = code;
    return code != 0 ? -1 : 0;
}

int usleep(useconds_t microseconds) {
    const int64_t ns = microseconds * INT64_C(1000);
    return nanosleep(&(struct timespec){ns / NANOSECONDS, ns % NANOSECONDS}, NULL);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
