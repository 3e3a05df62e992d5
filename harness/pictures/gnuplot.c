#include "pictures/gnuplot.h"

#include <gio/gio.h>
#include <glib/gstdio.h>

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

/* The image comes through a pipe because gnuplot does not notice a full disk. */
GBytes *rb_draw_picture(const struct rb_picture *picture, const char *folder, const char *format,
                        GError **error) {
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
    g_subprocess_launcher_set_cwd(launcher, folder);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GSubprocess) gnuplot = g_subprocess_launcher_spawn(
        launcher, &cause, "gnuplot", "--default-settings", "-e",
        rb_intern_printf("format = '%s'", format), rb_intern_printf("%s.plt", picture->name), NULL);
    if (gnuplot == NULL) {
        (void)rb_system_failure(error, "pictures need gnuplot (Debian package gnuplot-nox): %s",
                                cause->message);
        return NULL;
    }
    g_autoptr(GBytes) image = NULL;
    g_autoptr(GBytes) complaints = NULL;
    if (!g_subprocess_communicate(gnuplot, NULL, NULL, &image, &complaints, error))
        return NULL;
    if (g_subprocess_get_successful(gnuplot) && g_bytes_get_size(image) > 0)
        return g_steal_pointer(&image);
    (void)rb_system_failure(error, "gnuplot could not draw %s:\n%.*s", picture->name,
                            (int)g_bytes_get_size(complaints),
                            (const char *)g_bytes_get_data(complaints, NULL));
    return NULL;
}
