/* Writes a picture's script and data to files, and runs gnuplot on them. */
#include "pictures/gnuplot.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/paths.h"
#include "base/text.h"

const char *rb_picture_path(const struct rb_picture *picture, const char *folder,
                            const char *extension) {
    g_autofree char *stem = g_build_filename(folder, picture->name, NULL);
    return rb_intern_printf("%s.%s", stem, extension);
}

static bool append_script(GString *whole, const char *name, GError **error) {
    g_autofree char *path = rb_tree_path(rb_intern_printf(RB_SCRIPT_FOLDER "/%s.gp", name));
    g_autofree char *script = NULL;
    if (!g_file_get_contents(path, &script, NULL, error))
        return false;
    g_string_append_printf(whole, "\n%s", script);
    return true;
}

bool rb_save_picture(const struct rb_picture *picture, const char *folder, GError **error) {
    g_autoptr(GString) script = g_string_new(NULL);
    g_string_printf(script, "# Written by rnnbench. Edit it, then run `gnuplot %s.plt` here.\n%s",
                    picture->name, picture->settings->str);
    return append_script(script, "style", error) &&
           (!picture->has_rows || append_script(script, "rows", error)) &&
           append_script(script, picture->script, error) &&
           g_file_set_contents(rb_picture_path(picture, folder, "plt"), script->str, -1, error) &&
           g_file_set_contents(rb_picture_path(picture, folder, "dat"), picture->data->str, -1,
                               error);
}

void rb_remove_picture(const struct rb_picture *picture, const char *folder) {
    g_unlink(rb_picture_path(picture, folder, "plt"));
    g_unlink(rb_picture_path(picture, folder, "dat"));
}

/* Takes over the descriptor. */
static GBytes *contents_of(int descriptor) {
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(descriptor, FALSE, NULL);
    close(descriptor);
    return file != NULL ? g_mapped_file_get_bytes(file) : g_bytes_new(NULL, 0);
}

/* The image goes into memory because gnuplot does not notice a full disk. */
GBytes *rb_draw_picture(const struct rb_picture *picture, const char *folder, const char *format,
                        GError **error) {
    const char *words[] = {"gnuplot",
                           "--default-settings",
                           "-e",
                           rb_intern_printf("format = '%s'", format),
                           rb_intern_printf("%s.plt", picture->name),
                           NULL};
    const int out = memfd_create("image", MFD_CLOEXEC), err = memfd_create("errors", MFD_CLOEXEC);
    g_autoptr(GError) cause = NULL;
    GPid child = 0;
    int status = -1;
    if (out >= 0 && err >= 0 &&
        g_spawn_async_with_fds(folder, (char **)words, NULL,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &child,
                               -1, out, err, &cause))
        (void)TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    g_autoptr(GBytes) image = contents_of(out);
    g_autoptr(GBytes) complaints = contents_of(err);
    if (status == 0 && g_bytes_get_size(image) > 0)
        return g_steal_pointer(&image);
    if (cause != NULL)
        (void)rb_system_failure(error, "pictures need gnuplot (Debian package gnuplot-nox): %s",
                                cause->message);
    else
        (void)rb_system_failure(error, "gnuplot could not draw %s:\n%.*s", picture->name,
                                (int)g_bytes_get_size(complaints),
                                (const char *)g_bytes_get_data(complaints, NULL));
    return NULL;
}
