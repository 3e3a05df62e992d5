#ifndef RB_BASE_CLONES_H
#define RB_BASE_CLONES_H

/* Compiles a function for each of these x86 extensions too. The loader picks the best. */
#ifdef __x86_64__
#define RB_CLONED_FOR(...) __attribute__((target_clones(__VA_ARGS__, "default")))
#else
#define RB_CLONED_FOR(...)
#endif

#endif
