/* GLib's locks are futexes in a library that is not instrumented, so ThreadSanitizer cannot see
 * what they order. harness/make/races.mk sends the harness's calls here, to tell it. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

__typeof__(g_mutex_lock) seen_g_mutex_lock;
__typeof__(g_mutex_unlock) seen_g_mutex_unlock;
__typeof__(g_cond_wait) seen_g_cond_wait;
__typeof__(g_async_queue_push) seen_g_async_queue_push;
__typeof__(g_async_queue_pop) seen_g_async_queue_pop;

void seen_g_mutex_lock(GMutex *mutex) {
    g_mutex_lock(mutex);
    __tsan_acquire(mutex);
}

void seen_g_mutex_unlock(GMutex *mutex) {
    __tsan_release(mutex);
    g_mutex_unlock(mutex);
}

void seen_g_cond_wait(GCond *condition, GMutex *mutex) {
    __tsan_release(mutex);
    g_cond_wait(condition, mutex);
    __tsan_acquire(mutex);
}

void seen_g_async_queue_push(GAsyncQueue *queue, void *item) {
    __tsan_release(item);
    g_async_queue_push(queue, item);
}

void *seen_g_async_queue_pop(GAsyncQueue *queue) {
    void *item = g_async_queue_pop(queue);
    __tsan_acquire(item);
    return item;
}
