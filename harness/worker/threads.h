/* Gives each of a plugin's threads a CPU of its own, whatever runtime made it, by standing in for
 * pthread_create. Threads that share a mask often wake on one CPU, and spin at each other there. */
#ifndef RB_WORKER_THREADS_H
#define RB_WORKER_THREADS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

enum { RB_MOST_THREADS = 4096 };

/* From now on threads go to these CPUs, given in decimal with spaces between; the calling one to
 * the first. With none, threads are left alone. */
void rb_threads_use_cpus(const char *list);

/* Threads that start from now on take other CPUs than the main one's first. */
void rb_threads_begin_hook(void);

/* Separates the threads that have worked most since the last call, and gives how many were busy. */
uint32_t rb_threads_spread(void);

double rb_cpu_seconds_of(pid_t thread);
bool rb_has_started_threads(void);
size_t rb_list_threads(pid_t threads[RB_MOST_THREADS]);

#endif
