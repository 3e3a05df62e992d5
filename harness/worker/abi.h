/* Holds a plugin's hooks to the calling convention, which a kernel in assembly can break. */
#ifndef RB_WORKER_ABI_H
#define RB_WORKER_ABI_H

#include "wire/protocol.h"

/* As a library the worker serves only Python, where an interpreter stands before any kernel, and
 * `exec`. Static thread-local storage would there take room that a plugin's libraries may need. */
#if defined(RB_WORKER_IS_LIBRARY)
#define RB_KNOWS_ABI 0
#elif defined(__x86_64__) || defined(__aarch64__) || (defined(__riscv) && __riscv_flen == 64)
#define RB_KNOWS_ABI 1
#else
#define RB_KNOWS_ABI 0
#endif

/* A table whose hooks call those of `impl` with canaries in all that they must preserve, and then
 * undo any damage. A process has one such table. */
const struct rb_impl *rb_with_canaries(const struct rb_impl *impl);

/* Tells the reply what those hooks have done since the last call. */
void rb_check_abi(struct rb_reply *reply);

#endif
