/* The files of code that a worker has loaded, each known by a digest of its content. */
#ifndef RB_HOST_CODE_H
#define RB_HOST_CODE_H

#include <glib.h>
#include <stdbool.h>

/* Interned; NULL if the file cannot be read. Two builds of the same sources get the same digest:
 * it leaves out debugging information and, in a file under `tree`, that folder's path. `tree` may
 * be NULL. */
const char *rb_code_digest(const char *path, const char *tree);

/* The rest of the path after the folder and its slash; NULL if it lies elsewhere, or without a
 * folder. */
const char *rb_path_under(const char *folder, const char *path);

/* Workers report paths, and each file is read once here, however many workers load it. */

/* Its strings are interned. */
struct rb_loaded_file {
    const char *path; /* Absolute, as the worker named it: links are not resolved. */
    const char *digest;
    bool late;      /* Loading the plugin did not load it; a hook did. */
    bool generated; /* It was written while workers ran, as by a just-in-time compiler. */
};

/* Threads can share it. */
typedef struct rb_code rb_code;

/* `tree` is the folder that the implementation was built in, and `log` where its workers note what
 * they read (host/reads.h). Either may be NULL. */
rb_code *rb_code_new(const char *tree, const char *log);
rb_code *rb_code_ref(rb_code *code);
void rb_code_unref(rb_code *code);

void rb_code_add(rb_code *code, const char *path);
/* Takes the path that follows a worker's RB_NOTICE_CODE. Without `code` it is dropped. */
void rb_code_receive(rb_code *code, int channel);
/* Adds the files under that folder that the workers have read as data, such as a table of tile
 * sizes. Hidden files are left out, and those that have been written since the start. So call it
 * only after a case, by which time an autotuner has rewritten its own. */
void rb_code_add_data(rb_code *code, const char *folder);
bool rb_code_has_read(rb_code *code, const char *path);
/* Marks the end of loading: files that are reported from now on are `late`. */
void rb_code_end_loading(rb_code *code);

/* A copy of the struct rb_loaded_files, in the order of loading, so that a later call only appends.
 * Free it. There is no verdict, and this gives NULL, once a file has changed under the workers. */
GArray *rb_code_files(rb_code *code, GError **error);

#endif
