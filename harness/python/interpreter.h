/* The few functions of CPython's stable ABI that are used, so that building needs no Python and one
 * build serves every version. They are weak, since a script that starts the interpreter gets the
 * preloaded library too. */
#ifndef RB_PYTHON_INTERPRETER_H
#define RB_PYTHON_INTERPRETER_H

#include <rnnbench.h>

typedef struct PyObject PyObject;

#define FROM_INTERPRETER __attribute__((weak))

FROM_INTERPRETER int PyGILState_Ensure(void);
FROM_INTERPRETER void PyGILState_Release(int state);
FROM_INTERPRETER PyObject *PyObject_CallMethod(PyObject *self, const char *name, const char *format,
                                               ...);
FROM_INTERPRETER PyObject *PyObject_CallFunctionObjArgs(PyObject *function, ...);
FROM_INTERPRETER int PyObject_IsTrue(PyObject *object);
FROM_INTERPRETER long PyLong_AsLong(PyObject *number);
FROM_INTERPRETER void PyErr_PrintEx(int keeps_exception);
FROM_INTERPRETER void Py_DecRef(PyObject *object);

#endif
