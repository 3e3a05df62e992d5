/* Forks a process that sets a plugin up, and times its calls in a plain loop on request. */
#include "bench/bare.h"

#include <alloca.h>
#include <dlfcn.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "arena/codec.h"
#include "base/clock.h"
#include "base/size.h"
#include "base/statistics.h"
#include "host/cpus.h"

/* Short calls are timed in blocks this long, so that reading the clock costs them nothing. */
#define BLOCK_SECONDS 2e-4
enum { MOST_BLOCKS = 2048 };

struct loop {
    const struct rb_impl *impl;
    void *context;
    struct rb_call call;
};

static void require(bool condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "bare loop: %s\n", what);
        _exit(1);
    }
}

static struct rb_call make_call(const rb_dataset *data) {
    const struct rb_tensor **tensors = g_new(const struct rb_tensor *, data->slots->len);
    for (size_t i = 0; i < data->slots->len; i++) {
        const struct rb_slot *slot = rb_slot_at(data->slots, i);
        struct rb_tensor *tensor = g_new(struct rb_tensor, 1);
        *tensor = rb_describe_tensor(&data->c.problem, slot);
        tensor->data = aligned_alloc(64, rb_round_up(rb_tensor_span(tensor), 64));
        if (!rb_slot_is_output(slot))
            rb_encode_input(tensor, data, i);
        tensors[i] = tensor;
    }
    return (struct rb_call){sizeof(struct rb_call), &data->c.problem, 1, data->slots->len, tensors};
}

static void bind_threads(const size_t *cpus, uint32_t threads) {
    g_autoptr(GString) places = g_string_new(NULL);
    for (uint32_t i = 0; i < threads; i++)
        g_string_append_printf(places, "%s{%zu}", i > 0 ? "," : "", cpus[i]);
    g_setenv("OMP_PLACES", places->str, TRUE);
    g_setenv("OMP_PROC_BIND", "true", TRUE);
    if (threads == 1)
        rb_pin_to(cpus[0]);
}

static struct loop set_up(const char *path, const rb_dataset *data, uint32_t threads) {
    g_setenv("OMP_NUM_THREADS", rb_intern_printf("%u", threads), TRUE);
    void *library = dlopen(path, RTLD_NOW);
    require(library != NULL, path);
    void *symbol = dlsym(library, "rnnbench_impl");
    const struct rb_impl *(*entry)(void);
    memcpy(&entry, &symbol, sizeof entry);

    struct loop loop = {.impl = entry(), .call = make_call(data)};
    const struct rb_impl *impl = loop.impl;
    const struct rb_config config = {sizeof config, threads};
    struct rb_reason why = {""};
    require(
        impl->open(&config, &loop.context, &why) == RB_OK &&
            (impl->plan == NULL || impl->plan(loop.context, loop.call.problem, &why) == RB_OK) &&
            (impl->weights == NULL || impl->weights(loop.context, &loop.call, &why) == RB_OK),
        why.text);
    return loop;
}

static double time_calls(const struct loop *loop, size_t calls) {
    const bool training = loop->call.problem->pass == RB_TRAIN;
    struct rb_reason why = {""};
    const double start = rb_now();
    for (size_t i = 0; i < calls; i++)
        require(loop->impl->forward(loop->context, &loop->call, &why) == RB_OK &&
                    (!training || loop->impl->backward(loop->context, &loop->call, &why) == RB_OK),
                why.text);
    return (rb_now() - start) / (double)calls;
}

__attribute__((noinline)) static _Noreturn void serve(int channel, const struct loop *loop) {
    for (double seconds; rb_receive(channel, &seconds, sizeof seconds);) {
        for (const double warm = rb_now() + seconds; rb_now() < warm;)
            time_calls(loop, 1);
        const size_t block = 1 + (size_t)(BLOCK_SECONDS / time_calls(loop, 1));
        const double deadline = rb_now() + seconds;
        double times[MOST_BLOCKS];
        size_t count = 0;
        do
            times[count++] = time_calls(loop, block);
        while (rb_now() < deadline && count < MOST_BLOCKS);
        const double median = rb_median(times, count);
        rb_send(channel, &median, sizeof median);
    }
    _exit(0);
}

struct rb_process bare_start(const char *path, const rb_dataset *data, const size_t *cpus,
                             uint32_t threads) {
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0, "no socket");
    const size_t stack_shift = (size_t)g_random_int_range(1, getpagesize());
    const pid_t pid = fork();
    require(pid >= 0, "no process");
    if (pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        bind_threads(cpus, threads);
        const struct loop loop = set_up(path, data, threads);
        /* Shifts the stack, or every fork would inherit this process's stack alignment. */
        __attribute__((unused)) char *volatile gap = alloca(stack_shift);
        serve(ends[1], &loop);
    }
    setpgid(pid, pid);
    close(ends[1]);
    return (struct rb_process){pid, ends[0]};
}

double bare_round(const struct rb_process *process, double seconds) {
    require(rb_send(process->channel, &seconds, sizeof seconds) &&
                rb_receive(process->channel, &seconds, sizeof seconds),
            "it died");
    return seconds;
}
