/* Computes digests of libraries and modules, and collects the files that workers report. */
#include "host/code.h"

#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/rng.h"
#include "base/text.h"
#include "host/elf_file.h"
#include "host/reads.h"
#include "wire/protocol.h"

enum { LANES = 4, DIGITS = 24 };

const char *rb_path_under(const char *folder, const char *path) {
    if (folder == NULL || !g_str_has_prefix(path, folder) || path[strlen(folder)] != '/')
        return NULL;
    return path + strlen(folder) + 1;
}

/* GLib's SHA-256 would take seconds for a framework's libraries, so it gets them folded. Each step
 * of the fold is one-to-one, so a changed word always shows, and several cancel once in 2^64. */
static void add_bytes(GChecksum *digest, const char *bytes, size_t size) {
    uint64_t lanes[LANES] = {size};
    for (; size >= sizeof lanes; bytes += sizeof lanes, size -= sizeof lanes) {
        for (size_t lane = 0; lane < LANES; lane++) {
            uint64_t word;
            memcpy(&word, bytes + lane * sizeof word, sizeof word);
            lanes[lane] = rb_rng_next(&(struct rb_rng){lanes[lane] ^ word});
        }
    }
    g_checksum_update(digest, (const guchar *)lanes, sizeof lanes);
    g_checksum_update(digest, (const guchar *)bytes, (gssize)size);
}

/* Adds the bytes, less each occurrence of the tree's path. The paths of all trees are equally long,
 * so one that is compiled in shifts nothing else. */
static void add_without(GChecksum *digest, const char *bytes, size_t size, const char *tree) {
    for (const char *found;
         tree != NULL && size > 0 && (found = memmem(bytes, size, tree, strlen(tree))) != NULL;) {
        add_bytes(digest, bytes, (size_t)(found - bytes));
        size -= (size_t)(found - bytes) + strlen(tree);
        bytes = found + strlen(tree);
    }
    add_bytes(digest, bytes, size);
}

/* Adds the sections that are loaded, less the notes: debugging information, and so the build id,
 * differ from tree to tree. False unless the file is ELF with sections. */
static bool add_sections(GChecksum *digest, GBytes *file, const char *tree) {
    size_t index = 1;
    for (struct rb_elf_section section; (section = rb_elf_section_at(file, index)).type != SHT_NULL;
         index++) {
        if (!(section.flags & SHF_ALLOC) || section.type == SHT_NOTE)
            continue;
        if (section.bytes != NULL)
            add_without(digest, section.bytes, section.size, tree);
        else
            g_checksum_update(digest, (const guchar *)&section.size, sizeof section.size);
    }
    return index > 1;
}

const char *rb_code_digest(const char *path, const char *tree) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
    if (file == NULL)
        return NULL;
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    const char *bytes = g_mapped_file_get_contents(file);
    const size_t size = g_mapped_file_get_length(file);
    const char *own_tree = rb_path_under(tree, path) != NULL ? tree : NULL;
    g_autoptr(GBytes) content = g_mapped_file_get_bytes(file);
    if (size > 0 && !add_sections(digest, content, own_tree))
        add_without(digest, bytes, size, own_tree);
    return rb_intern_printf("%.*s", DIGITS, g_checksum_get_string(digest));
}

/* A file as it was when a worker reported it. Reading it then would add to the time of loading. */
struct sighting {
    struct rb_loaded_file file;
    const char *stamp;
    gint64 written_us;
};

struct rb_code {
    GMutex lock;
    const char *tree, *log;
    long log_position;
    GHashTable *reads;
    GPtrArray *new_reads; /* Since rb_code_add_data. */
    gint64 created_us;
    bool has_loaded;
    GHashTable *stamps; /* The latest, by path. */
    GArray *unread;     /* struct sighting */
    GArray *files;      /* struct rb_loaded_file */
    const char *changed_path;
};

rb_code *rb_code_new(const char *tree, const char *log) {
    rb_code *code = g_atomic_rc_box_new0(rb_code);
    g_mutex_init(&code->lock);
    code->tree = tree;
    code->log = log;
    /* What a build has read is in the log already. */
    struct stat status;
    code->log_position = log != NULL && stat(log, &status) == 0 ? status.st_size : 0;
    code->new_reads = g_ptr_array_new();
    code->reads = g_hash_table_new(NULL, NULL);
    code->created_us = g_get_real_time();
    code->stamps = g_hash_table_new(NULL, NULL);
    code->unread = g_array_new(FALSE, FALSE, sizeof(struct sighting));
    code->files = g_array_new(FALSE, FALSE, sizeof(struct rb_loaded_file));
    return code;
}

rb_code *rb_code_ref(rb_code *code) {
    return g_atomic_rc_box_acquire(code);
}

static void clear_code(void *pointer) {
    rb_code *code = pointer;
    g_mutex_clear(&code->lock);
    g_hash_table_unref(code->stamps);
    g_hash_table_unref(code->reads);
    g_ptr_array_unref(code->new_reads);
    g_array_unref(code->unread);
    g_array_unref(code->files);
}

void rb_code_unref(rb_code *code) {
    g_atomic_rc_box_release_full(code, clear_code);
}

static gint64 microseconds(struct timespec time) {
    return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

/* Its stamp changes whenever the file does, and is NULL if there is no such file. */
static struct sighting look_at(const char *path) {
    struct sighting sighting = {.file.path = rb_intern(path)};
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return sighting;
    sighting.written_us = microseconds(status.st_mtim);
    sighting.stamp =
        rb_intern_printf("%ju %ju %jd %jd", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino,
                         (intmax_t)status.st_size, (intmax_t)microseconds(status.st_ctim));
    return sighting;
}

void rb_code_add(rb_code *code, const char *path) {
    /* The harness preloads its observer by such a name. */
    if (g_str_has_prefix(path, "/proc/"))
        return;
    struct sighting sighting = look_at(path);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&code->lock);
    if (sighting.stamp == NULL ||
        g_hash_table_lookup(code->stamps, sighting.file.path) == sighting.stamp)
        return;
    g_hash_table_insert(code->stamps, (char *)sighting.file.path, (char *)sighting.stamp);
    sighting.file.late = code->has_loaded;
    g_array_append_val(code->unread, sighting);
}

void rb_code_receive(rb_code *code, int channel) {
    char path[PATH_MAX + 1] = {0};
    if (rb_receive(channel, path, PATH_MAX) && code != NULL)
        rb_code_add(code, path);
}

/* The log has the worker's own program too, and rnnbench may be built within the project. */
static bool is_data(const char *relative) {
    return relative != NULL && !g_str_has_suffix(relative, RB_WORKER_FILE) &&
           !g_regex_match_simple("(^|/)(\\.|site-packages/|__pycache__/)|\\.(py|so)(\\.\\d+)*$",
                                 relative, G_REGEX_RAW, 0);
}

static void update_reads(rb_code *code) {
    if (code->log == NULL)
        return;
    g_autoptr(GPtrArray) paths = rb_take_reads(code->log, &code->log_position);
    for (guint i = 0; i < paths->len; i++)
        if (g_hash_table_add(code->reads, paths->pdata[i]))
            g_ptr_array_add(code->new_reads, paths->pdata[i]);
}

void rb_code_add_data(rb_code *code, const char *folder) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&code->lock);
    update_reads(code);
    for (guint i = 0; i < code->new_reads->len; i++) {
        const char *path = code->new_reads->pdata[i];
        if (!is_data(rb_path_under(folder, path)) || g_hash_table_contains(code->stamps, path))
            continue;
        struct sighting sighting = look_at(path);
        sighting.file.late = true;
        if (sighting.stamp != NULL && sighting.written_us < code->created_us)
            g_array_append_val(code->unread, sighting);
    }
    g_ptr_array_set_size(code->new_reads, 0);
}

bool rb_code_has_read(rb_code *code, const char *path) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&code->lock);
    update_reads(code);
    return g_hash_table_contains(code->reads, path);
}

void rb_code_end_loading(rb_code *code) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&code->lock);
    code->has_loaded = true;
}

/* What is learnt of a file holds for the whole command: both sides of a comparison, and all the
 * commits of a history, load the same framework. */
static struct rb_loaded_file read_once(const rb_code *code, struct sighting sighting) {
    static GMutex lock;
    static GHashTable *by_stamp;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (by_stamp == NULL)
        by_stamp = g_hash_table_new(NULL, NULL);
    struct rb_loaded_file file = sighting.file;
    const struct rb_loaded_file *known = g_hash_table_lookup(by_stamp, sighting.stamp);
    file.digest = known != NULL ? known->digest : rb_code_digest(file.path, code->tree);
    file.generated = known != NULL ? known->generated : sighting.written_us >= code->created_us;
    if (known == NULL && look_at(file.path).stamp != sighting.stamp)
        file.digest = NULL;
    else if (known == NULL)
        g_hash_table_insert(by_stamp, (char *)sighting.stamp, g_memdup2(&file, sizeof file));
    return file;
}

/* A compiler within the plugin may replace or remove its own files. */
static void take_in(rb_code *code, struct rb_loaded_file file) {
    bool has_changed = file.digest == NULL && !file.generated;
    for (guint i = 0; i < code->files->len; i++) {
        const struct rb_loaded_file *earlier =
            &g_array_index(code->files, struct rb_loaded_file, i);
        if (earlier->path == file.path && earlier->digest == file.digest)
            return;
        has_changed |= earlier->path == file.path && !earlier->generated;
    }
    if (has_changed)
        code->changed_path = file.path;
    else if (file.digest != NULL)
        g_array_append_val(code->files, file);
}

GArray *rb_code_files(rb_code *code, GError **error) {
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&code->lock);
    for (guint i = 0; i < code->unread->len; i++)
        take_in(code, read_once(code, g_array_index(code->unread, struct sighting, i)));
    g_array_set_size(code->unread, 0);
    if (code->changed_path == NULL)
        return g_array_copy(code->files);
    (void)rb_no_verdict(error, "%s has changed while it was being run",
                        rb_printable(code->changed_path));
    return NULL;
}
