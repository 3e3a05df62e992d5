/* A plugin that does what a script says, for tests of scheduling. It claims plain GRUs alone, and
 * takes its answers from the naive plugin. $MOCK names a file of pairs such as "wrong 5": an
 * action, and the `hidden` of the cases that get it. */
#include <dlfcn.h>
#include <rnnbench.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct rb_impl *naive;
static size_t hidden;
static unsigned calls;

static bool is_told_to(const char *action) {
    const char *path = getenv("MOCK");
    FILE *script = path != NULL ? fopen(path, "re") : NULL;
    if (script == NULL)
        return false;
    char wanted[64], line[64];
    (void)snprintf(wanted, sizeof wanted, "%s %zu\n", action, hidden);
    bool found = false;
    while (!found && fgets(line, sizeof line, script) != NULL)
        found = strcmp(line, wanted) == 0;
    (void)fclose(script);
    return found;
}

/* Creates the file "seen-NUMBER", which says where this thread may run. */
static void leave_trace(size_t number) {
    char path[64];
    (void)snprintf(path, sizeof path, "seen-%zu", number);
    FILE *trace = fopen(path, "we");
    if (trace == NULL)
        return;
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        (void)fprintf(trace, "%d CPUs, on %d", CPU_COUNT(&cpus), sched_getcpu());
    (void)fclose(trace);
}

static void await_next_case(void) {
    char path[64];
    (void)snprintf(path, sizeof path, "seen-%zu", hidden + 1);
    while (access(path, F_OK) != 0)
        usleep(1000);
}

static enum rb_status plan(void *context, const struct rb_problem *problem, struct rb_reason *why) {
    hidden = problem->hidden;
    calls = 0;
    leave_trace(hidden);
    if (is_told_to("decline"))
        return RB_DECLINED;
    if (is_told_to("await"))
        await_next_case();
    if (is_told_to("crash"))
        abort();
    if (is_told_to("kill"))
        (void)raise(SIGKILL);
    return naive->plan(context, problem, why);
}

/* Maps 8 pages, cuts them in three, fills a gap again, and unmaps the first `pages` at once. */
static void cut_up_a_mapping(size_t pages) {
    const size_t page = (size_t)getpagesize();
    const int access = PROT_READ | PROT_WRITE, flags = MAP_PRIVATE | MAP_ANONYMOUS;
    char *start = mmap(NULL, 8 * page, access, flags, -1, 0);
    munmap(start + page, page);
    munmap(start + 4 * page, page);
    (void)mmap(start + page, 2 * page, access, flags | MAP_FIXED, -1, 0);
    munmap(start, pages * page);
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    if (is_told_to("unmap_all"))
        cut_up_a_mapping(8);
    if (is_told_to("unmap_most"))
        cut_up_a_mapping(7);
    const enum rb_status status = naive->forward(context, call, why);
    const bool wrong = is_told_to("wrong") || (++calls > 2 && is_told_to("tire"));
    for (size_t i = 0; wrong && i < call->count; i++)
        if (call->tensors[i]->role == RB_Y)
            *(float *)call->tensors[i]->data += 1;
    return status;
}

const struct rb_impl *rnnbench_impl(void) {
    void *library = dlopen(RB_BUILD_DIR "/lib/rnnbench/naive.so", RTLD_NOW);
    void *symbol = library != NULL ? dlsym(library, "rnnbench_impl") : NULL;
    if (symbol == NULL)
        return NULL;
    const struct rb_impl *(*entry)(void);
    memcpy(&entry, &symbol, sizeof entry);
    naive = entry();

    static struct rb_impl table;
    table = *naive;
    table.features = RB_FEATURE_GRU;
    table.plan = plan;
    table.forward = forward;
    return &table;
}
