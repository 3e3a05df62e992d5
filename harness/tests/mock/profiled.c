/* The scripted plugin, which must be preloaded, with real work for a profiler to find. The work is
 * done only in a profiled worker, so that the judged launches cost nothing. $WORK names it. */
#include <dlfcn.h>
#include <pthread.h>
#include <rnnbench.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "wire/samples.h"

#define APART __attribute__((noinline, used))

enum { STEPS = 200000, PAGES = 256, SLEEP_MICROSECONDS = 2000 };

static const struct rb_impl *scripted;

static bool wants(const char *work) {
    const char *wanted = getenv("WORK");
    return (getenv(RB_SAMPLE_CALLS) != NULL || getenv(RB_SAMPLE_SETUP) != NULL) && wanted != NULL &&
           strcmp(wanted, work) == 0;
}

/* A chain of products, so that it takes about as long on any processor. */
#define SPIN(steps)                                                                                \
    for (size_t step = 0, value = 3; step < (size_t)(steps); step++, value *= value)               \
    __asm__ volatile("" : "+r"(value))

APART static void steady(void) {
    SPIN(STEPS / 4);
}

__attribute__((always_inline)) static inline void inlined(void) {
    SPIN(STEPS * 4);
}

/* ns::mangled<int>() */
APART void mangled(void) __asm__("_ZN2ns7mangledIiEEvv");
APART void mangled(void) {
    SPIN(STEPS * 4 + 1);
}

APART static void *on_other_thread(void *unused) {
    SPIN(STEPS * 4 + 2);
    return unused;
}

APART static void fill_table(void) {
    SPIN(STEPS * 20);
}

APART static void doze(void) {
    if (usleep(SLEEP_MICROSECONDS) != 0)
        abort();
}

APART static void touch_pages(void) {
    const size_t page = (size_t)getpagesize();
    volatile char *pages =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; i < PAGES; i++)
        pages[i * page] = 1;
    munmap((void *)pages, PAGES * page);
}

#ifdef __x86_64__

/* Its unwind table puts the return address where nothing is mapped. */
void misleading(void);
__asm__(
    ".text\n.type misleading, @function\nmisleading:\n.cfi_startproc\n"
    "xor %eax, %eax\n.cfi_def_cfa %rax, 64\nmov $1000000, %ecx\n"
    "1: imul %edx, %edx\ndec %ecx\njnz 1b\nret\n.cfi_endproc\n.size misleading, . - misleading");

static void run_generated(void) {
    /* mov $1000000, %ecx; 1: imul %edx, %edx; dec %ecx; jnz 1b; ret */
    static const char code[] = "\xb9\x40\x42\x0f\x00\x0f\xaf\xd2\xff\xc9\x75\xf9\xc3";
    static void (*generated)(void);
    if (generated == NULL) {
        void *page = mmap(NULL, sizeof code, PROT_READ | PROT_WRITE | PROT_EXEC,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memcpy(page, code, sizeof code);
        memcpy(&generated, &page, sizeof page);
        char path[64];
        (void)snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
        FILE *map = fopen(path, "we"), *log = fopen("maps", "ae");
        (void)fprintf(map, "%zx %zx %s.7\n", (size_t)page, sizeof code, getenv("NAME"));
        (void)fprintf(log, "%s\n", path);
        (void)fclose(map);
        (void)fclose(log);
    }
    generated();
}

#endif

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    pthread_t thread;
    if (getenv(RB_SAMPLE_CALLS) != NULL)
        steady();
    if (wants("inlined"))
        inlined();
    if (wants("mangled"))
        mangled();
    if (wants("thread") && pthread_create(&thread, NULL, on_other_thread, NULL) == 0)
        pthread_join(thread, NULL);
    if (wants("sleep"))
        doze();
    if (wants("pages"))
        touch_pages();
    if (wants("crash"))
        abort();
#ifdef __x86_64__
    if (wants("misleading"))
        misleading();
    if (wants("generated"))
        run_generated();
#endif
    return scripted->forward(context, call, why);
}

const struct rb_impl *rnnbench_impl(void) {
    if (wants("loading"))
        fill_table();
    void *symbol = dlsym(dlopen(NULL, RTLD_NOW), "rnnbench_impl");
    const struct rb_impl *(*preloaded)(void);
    memcpy(&preloaded, &symbol, sizeof symbol);
    scripted = preloaded();
    static struct rb_impl table;
    table = *scripted;
    table.forward = forward;
    return &table;
}
