/* What --build and --plugin say about the repository in the working directory. */
#ifndef RB_REVISIONS_PROJECT_H
#define RB_REVISIONS_PROJECT_H

#include "revisions/repository.h"

/* Its text is interned. */
typedef struct rb_project {
    struct rb_repository repository;
    const char *command;    /* For sh, in the working directory's counterpart; NULL for none. */
    const char *label;      /* Of the plugin. */
    const char *plugin;     /* From the root. */
    const char *own_plugin; /* The same in the user's checkout, from the working directory. */
    const char *code_path;  /* Of the plugin, for every revision; NULL for its usual one. */
    GHashTable *left_out;   /* Untracked files and folders that are not copied, from the root. */
    /* From the root, as revisions/local_setup.c learns of them. */
    GPtrArray *settings_files, *import_roots;
} rb_project;

/* `plugin` is [LABEL=]PATH, from the working directory. A command opens one project, before it
 * starts any worker. */
rb_project *rb_project_open(const char *command, const char *plugin, GError **error);
void rb_project_free(rb_project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_project, rb_project_free)

/* For a file that this command writes: it must not change what is built. */
void rb_project_leave_out(rb_project *project, const char *path);

#endif
