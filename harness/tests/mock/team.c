/* The naive plugin with a second thread, made as TEAM says: by `openmp`, in a `pool`, or
 * `each_call`. A timed call adds a line to the file "cpus": its own CPU, then the other thread's.
 */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#include "tests/mock/timed.h"

static int cpus[2];
static sem_t work, done;

static bool team_is(const char *kind) {
    const char *team = getenv("TEAM");
    return team != NULL && strcmp(team, kind) == 0;
}

static void *help(void *unused) {
    cpus[1] = sched_getcpu();
    return unused;
}

static void *serve(void *unused) {
    while (TEMP_FAILURE_RETRY(sem_wait(&work)) == 0) {
        help(NULL);
        sem_post(&done);
    }
    return unused;
}

static pthread_t start(void *(*routine)(void *)) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, routine, NULL) != 0)
        abort();
    return thread;
}

static void run_team(void) {
    cpus[0] = sched_getcpu();
    cpus[1] = -1;
    if (team_is("each_call")) {
        pthread_join(start(help), NULL);
    } else if (team_is("pool")) {
        sem_post(&work);
        TEMP_FAILURE_RETRY(sem_wait(&done));
    } else if (team_is("openmp")) {
#pragma omp parallel for schedule(static, 1)
        for (int member = 0; member < 2; member++)
            cpus[member] = sched_getcpu();
    }
}

static enum rb_status forward(void *context, const struct rb_call *call, struct rb_reason *why) {
    if (is_timed_worker()) {
        run_team();
        FILE *list = fopen("cpus", "ae");
        if (list == NULL || fprintf(list, "%d %d\n", cpus[0], cpus[1]) < 0 || fclose(list) != 0)
            abort();
    }
    return naive_impl()->forward(context, call, why);
}

const struct rb_impl *rnnbench_impl(void) {
    sem_init(&work, 0, 0);
    sem_init(&done, 0, 0);
    if (team_is("pool"))
        start(serve);
    static struct rb_impl table;
    table = *naive_impl();
    table.forward = forward;
    return &table;
}
