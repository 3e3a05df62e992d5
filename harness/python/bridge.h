/* A plugin whose hooks call Python. rnnbench_host calls these through ctypes, after
 * rb_worker_begin and without the interpreter's lock. */
#ifndef RB_PYTHON_BRIDGE_H
#define RB_PYTHON_BRIDGE_H

#include "python/interpreter.h"

/* Both give the exit code. The second tells the harness of the exception that loading raised. */
int rb_python_serve(PyObject *loaded, uint64_t features, uint64_t conventions,
                    float activation_error, float cell_limit, const char *version,
                    const char *const *paths);
int rb_python_refuse(void);

/* The exception behind the failure that is about to be reported on this thread. */
void rb_python_explain(const char *summary, const char *traceback);

#endif
