#include "report/plot.h"

#include <errno.h>
#include <stdio.h>

#include "base/error.h"
#include "report/gnuplot.h"
#include "report/pictures.h"

static bool write_image(const struct rb_picture *picture, const char *folder, const char *format,
                        GError **error) {
    const char *path = rb_picture_path(picture, folder, format);
    g_autoptr(GBytes) image = rb_draw_picture(picture, folder, format, error);
    return image != NULL && g_file_set_contents(path, g_bytes_get_data(image, NULL),
                                                (gssize)g_bytes_get_size(image), error);
}

bool rb_plot(const rb_results *results, const char *folder, size_t *pictures_drawn,
             GError **error) {
    g_autoptr(rb_view) view = rb_view_new(results, true);
    g_autoptr(GPtrArray) pictures = rb_pictures_of(view);
    *pictures_drawn = pictures->len;
    if (pictures->len > 0 && g_mkdir_with_parents(folder, 0777) != 0)
        return rb_system_failure(error, "cannot create %s: %s", folder, g_strerror(errno));
    for (guint i = 0; i < pictures->len; i++) {
        const struct rb_picture *picture = pictures->pdata[i];
        if (!rb_save_picture(picture, folder, error) ||
            !write_image(picture, folder, "svg", error) ||
            !write_image(picture, folder, "png", error))
            return false;
        puts(rb_picture_path(picture, folder, "png"));
    }
    return true;
}
