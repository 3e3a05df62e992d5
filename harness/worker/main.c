/* The process that loads a plugin and calls it on the harness's behalf.
 * Usage: worker PLUGIN 'CPU...', with the CPUs that its threads are to have one each of. */
#include <unistd.h>

#include "worker/lifecycle.h"

int main(int argc, char **argv) {
    (void)argc;
    _exit(rb_worker_main(argv + 1));
}
