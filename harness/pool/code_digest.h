/* A digest of what a file of code does when it is loaded. */
#ifndef RB_POOL_CODE_DIGEST_H
#define RB_POOL_CODE_DIGEST_H

/* Interned; NULL if the file cannot be read. Two builds of the same sources get the same digest:
 * it leaves out debugging information and, in a file under `tree`, that folder's path. `tree` may
 * be NULL. */
const char *rb_code_digest(const char *path, const char *tree);

/* The rest of the path after the folder and its slash; NULL if it lies elsewhere, or without a
 * folder. */
const char *rb_path_under(const char *folder, const char *path);

#endif
