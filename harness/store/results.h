/* Records in memory, and the JSON Lines files that keep them. */
#ifndef RB_STORE_RESULTS_H
#define RB_STORE_RESULTS_H

#include "store/commit_record.h"

typedef struct rb_results {
    GPtrArray *runs;     /* struct rb_run_record * */
    GArray *results;     /* struct rb_result_record */
    GArray *comparisons; /* struct rb_comparison_record */
    GArray *commits;     /* struct rb_commit_record */
    GHashTable *known;   /* The reader's own: what it has of each run id. */
} rb_results;

rb_results *rb_results_new(void);
void rb_results_free(rb_results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_results, rb_results_free)

/* Each takes over the record's arrays. Records other than runs join the run added last. */
void rb_results_add_run(rb_results *results, const struct rb_run_record *run);
void rb_results_add_result(rb_results *results, const struct rb_result_record *result);
void rb_results_add_comparison(rb_results *results, const struct rb_comparison_record *comparison);
void rb_results_add_commit(rb_results *results, const struct rb_commit_record *commit);

/* Removes a run and its records. */
void rb_results_remove_run(rb_results *results, guint index);

/* Adds a file's records, or those of every .jsonl file in a folder. A torn last line is reported on
 * stderr and skipped; unknown fields and record types are passed over, and so are records that
 * were read before. */
bool rb_results_read(rb_results *results, const char *path, GError **error);

/* The records of a NULL-terminated list of paths, which must not be empty. */
rb_results *rb_results_read_all(char *const *paths, GError **error);

enum rb_open_mode {
    RB_OPEN_NEW, /* An existing file is bad input, unless it is empty. */
    RB_OPEN_OVERWRITE,
    RB_OPEN_APPEND, /* Drops a torn last line first; creates a missing file. */
};

typedef struct rb_writer rb_writer;

/* Creates missing folders. Refuses a file that another run is writing. */
rb_writer *rb_writer_open(const char *path, enum rb_open_mode mode, GError **error);
void rb_writer_close(rb_writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(rb_writer, rb_writer_close)

/* A record reaches the file whole or, when the disk is full, not at all. */
bool rb_write_run(rb_writer *writer, const struct rb_run_record *run, GError **error);
bool rb_write_result(rb_writer *writer, const struct rb_result_record *result, GError **error);
bool rb_write_comparison(rb_writer *writer, const struct rb_comparison_record *comparison,
                         GError **error);
bool rb_write_causes(rb_writer *writer, const struct rb_comparison_record *comparison,
                     GError **error);
bool rb_write_commit(rb_writer *writer, const struct rb_commit_record *commit, GError **error);
/* Writes the implementation's files of code from index `first` on, which the run's record lacks. */
bool rb_write_code(rb_writer *writer, const struct rb_impl_record *impl, size_t first,
                   GError **error);

#endif
