/* A revision that was built aside: the files in its folder, and the files that its build and its
 * workers have read anywhere. Paths are interned, absolute, and hold no links. */
#ifndef RB_REVISIONS_TREE_H
#define RB_REVISIONS_TREE_H

#include <glib.h>
#include <stdbool.h>

#include "host/code.h"

typedef struct rb_tree {
    const char *root;
    gint64 began_us, built_us; /* Around its build, on the clock of g_get_real_time. */
    gint64 copied_us;          /* Between them, when its originals were all there. */
    GHashTable *by_name;  /* A GPtrArray of paths for each file name; see rb_tree_files_named. */
    GPtrArray *files;     /* What the build left, less .git and installed packages. */
    GPtrArray *originals; /* The same before the build. */
    GHashTable *reads;    /* For each path that was read, its digest then if it lies outside. */
    GPtrArray *outside_reads; /* Those that lie outside, in order. */
    GHashTable *loads;        /* The digest of each file that its workers have loaded as code. */
    long log_position;
    guint reads_judged;        /* How many of those revisions/same_code.c has passed, */
    const char *judged_beside; /* and with which tree as the other side. */
    GHashTable *definitions;   /* Kept by revisions/resemblance.c. */
} rb_tree;

/* Call it before anything is written to that folder, and the next two around the build. */
rb_tree *rb_tree_new(const char *root, GError **error);
void rb_tree_begin_build(rb_tree *tree);
void rb_tree_end_build(rb_tree *tree);
/* The sources, modules and libraries of a folder that the user builds, less other projects'. */
rb_tree *rb_tree_of_checkout(const char *root);
void rb_tree_free(rb_tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_tree, rb_tree_free)

/* Takes in what has been read since the last call. */
void rb_tree_update_reads(rb_tree *tree);

/* Whether its build or its workers have read or loaded the file. */
bool rb_tree_has_used(const rb_tree *tree, const char *path);

/* Whether a file that its build has read holds that name. Build tools test for an optional file in
 * too many ways to watch, but its name has to be written somewhere. */
bool rb_build_names(const rb_tree *tree, const char *name);

/* Its files with that path's name, where libk.so.2 and libk.a both go by libk. Borrowed. */
const GPtrArray *rb_tree_files_named(const rb_tree *tree, const char *path);

/* Whether a file of one tree has other content in the other tree, or is missing there. */
bool rb_differs_between(const char *path, const rb_tree *tree, const rb_tree *other);

/* NULL unless that code has loaded the file, by whatever name. Else its digest then. */
const char *rb_digest_as_loaded(rb_code *code, const char *path);

/* When the file was last written or replaced; 0 if there is none. */
gint64 rb_changed_us(const char *path);
/* The same by its mtime, which a copy may have kept. */
gint64 rb_modified_us(const char *path);

/* Kinds of file, by their names. */
bool rb_is_library(const char *path);
bool rb_is_module(const char *path);
bool rb_is_code(const char *path);     /* Either of those. */
bool rb_is_compiled(const char *path); /* A library, an archive or an object file. */
bool rb_is_source(const char *path);   /* For a compiler, headers included. */
bool rb_is_of_the_system(const char *path);
bool rb_is_in_conda(const char *path);    /* In the bin or lib of such an environment. */
bool rb_is_own_program(const char *path); /* Not the system's, nor from conda. */
bool rb_is_include_file(const char *path);
bool rb_is_document(const char *path);
bool rb_is_template(const char *path);      /* Of a source, as k.c.in is. */
bool rb_is_version_stamp(const char *path); /* A module that installers write anew. */
/* These two take a path from the project's root. */
bool rb_is_vendored(const char *path);
bool rb_is_beside_the_product(const char *path); /* Tests, examples, documents and dot files. */

const char *rb_name_of(const char *path);
const char *rb_stem_of(const char *path); /* The name up to its first dot. */
const char *rb_folder_of(const char *path);
const char *rb_real_path(const char *path); /* The path itself if there is no such file. */
/* The folder that a module is imported from: the one above its outermost package. */
const char *rb_import_root(const char *path);
/* Whether it holds the system's libraries or a conda environment's, which are no plugin's own. */
bool rb_is_shared_folder(const char *folder);
bool rb_holds(const char *folder, const char *name);

/* The paths of the files of that kind under a folder, in order. Free the array. */
GPtrArray *rb_files_in(const char *folder, bool (*is_wanted)(const char *name));

/* A digest of those files, with their names. */
const char *rb_digest_of_folder(const char *folder, bool (*is_wanted)(const char *name));

#endif
