/* Tells the harness of each file of code that this process loads, which together identify the
 * implementation. */
#ifndef RB_WORKER_LOADED_CODE_H
#define RB_WORKER_LOADED_CODE_H

/* Nothing is reported before this: a script that starts the interpreter has this code too. */
void rb_begin_reporting_code(void);

/* Reports the libraries that are new. It costs next to nothing if there are none. */
void rb_report_libraries(void);

/* For code that the dynamic loader does not see, such as a Python module. */
void rb_report_code_file(const char *path);

#endif
