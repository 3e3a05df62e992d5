#include "onednn/threads.h"

#include <dnnl.h>
#include <omp.h>

const char *threads_refusal(uint32_t wanted) {
    switch (dnnl_version()->cpu_runtime) {
    case DNNL_RUNTIME_OMP:
        return NULL;
    case DNNL_RUNTIME_SEQ:
        return wanted == 1 ? NULL
                           : "a sequential build of oneDNN has one thread; use an OpenMP build";
    case DNNL_RUNTIME_THREADPOOL:
        return "a threadpool build of oneDNN runs no RNN without a pool, which only C++ can "
               "supply; use an OpenMP build";
    default:
        return "a TBB or SYCL build of oneDNN cannot be held to a number of threads; use an OpenMP "
               "build";
    }
}

uint32_t threads_granted(uint32_t wanted) {
    int granted = 1;
    if (wanted == 1 || dnnl_version()->cpu_runtime != DNNL_RUNTIME_OMP)
        return 1;
    threads_use(wanted);
#pragma omp parallel
    if (omp_get_thread_num() == 0)
        granted = omp_get_num_threads();
    return (uint32_t)granted;
}

void threads_use(uint32_t count) {
    omp_set_dynamic(0);
    omp_set_num_threads((int)count);
}
