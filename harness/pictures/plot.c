/* Draws each picture of the gallery, as files in a folder or as images in memory, and writes
 * profiles as the folded stacks that flame-graph viewers read. */
#include "pictures/plot.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdio.h>

#include "base/error.h"
#include "pictures/gallery.h"
#include "pictures/gnuplot.h"

static const char *as_frame(const char *text) {
    return rb_intern_taking(g_strdelimit(g_strdup(rb_printable(text)), ";", ','));
}

static void append_stacks(GString *text, const struct rb_result_record *result) {
    for (size_t i = 0; i < rb_length(result->profile.stacks); i++) {
        const struct rb_time_spent *stack =
            &g_array_index(result->profile.stacks, struct rb_time_spent, i);
        /* Viewers take whole numbers. */
        const double nanoseconds = round(1e9 * stack->seconds);
        if (nanoseconds > 0)
            g_string_append_printf(text, "%s;%s threads=%u;%s %.0f\n", as_frame(result->impl),
                                   as_frame(rb_result_title(result)), result->threads,
                                   rb_printable(stack->name), nanoseconds);
    }
}

/* A line for each stack: the implementation, the case, the frames, and the nanoseconds in a call.
 * Empty if nothing was profiled. Free it. */
static GString *folded_stacks(const rb_overview *overview) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < overview->results->len; i++)
        append_stacks(text, overview->results->pdata[i]);
    return text;
}

static bool write_image(const struct rb_picture *picture, const char *folder, const char *format,
                        GError **error) {
    const char *path = rb_picture_path(picture, folder, format);
    g_autoptr(GBytes) image = rb_draw_picture(picture, folder, format, error);
    return image != NULL && g_file_set_contents(path, g_bytes_get_data(image, NULL),
                                                (gssize)g_bytes_get_size(image), error);
}

/* A character that no installed font has comes out of gnuplot's PNG terminal as large as the whole
 * picture. So a PNG keeps to Latin, Greek, Cyrillic and punctuation, and shows a box for others. */
static GString *with_common_characters(const GString *data) {
    GString *common = g_string_sized_new(data->len);
    for (const char *at = data->str; *at != '\0'; at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);
        g_string_append_unichar(common, c < 0x500 || (c >= 0x2000 && c <= 0x2064) ? c : 0x25A1);
    }
    return common;
}

static bool write_picture(const struct rb_picture *picture, const char *folder, GError **error) {
    g_autoptr(GString) common = with_common_characters(picture->data);
    struct rb_picture for_png = *picture;
    for_png.data = common;
    return rb_save_picture(&for_png, folder, error) && write_image(picture, folder, "png", error) &&
           (g_string_equal(common, picture->data) || rb_save_picture(picture, folder, error)) &&
           write_image(picture, folder, "svg", error);
}

static bool make_folder(const char *folder, GError **error) {
    return g_mkdir_with_parents(folder, 0777) == 0 ||
           rb_system_failure(error, "cannot create %s: %s", folder, g_strerror(errno));
}

static bool write_stacks(const rb_overview *overview, const char *folder, GError **error) {
    g_autoptr(GString) text = folded_stacks(overview);
    return text->len == 0 || (make_folder(folder, error) &&
                              g_file_set_contents(rb_joined(folder, "/", "profile.folded"),
                                                  text->str, (gssize)text->len, error));
}

bool rb_plot_profiles(const rb_overview *overview, const char *folder, GError **error) {
    if (!write_stacks(overview, folder, error))
        return false;
    g_autoptr(GPtrArray) pictures = rb_pictures_of(overview);
    for (guint i = 0; i < pictures->len; i++) {
        const struct rb_picture *picture = pictures->pdata[i];
        if (g_str_has_prefix(picture->name, "profile") &&
            !(make_folder(folder, error) && write_picture(picture, folder, error)))
            return false;
    }
    return true;
}

bool rb_plot(const rb_overview *overview, const char *folder, size_t *pictures_drawn,
             GError **error) {
    g_autoptr(GPtrArray) pictures = rb_pictures_of(overview);
    *pictures_drawn = pictures->len;
    if (pictures->len > 0 && !make_folder(folder, error))
        return false;
    for (guint i = 0; i < pictures->len; i++) {
        const struct rb_picture *picture = pictures->pdata[i];
        if (!write_picture(picture, folder, error))
            return false;
        puts(rb_picture_path(picture, folder, "png"));
    }
    return write_stacks(overview, folder, error);
}

static void clear_image(void *image) {
    g_bytes_unref(((struct rb_image *)image)->svg);
    g_bytes_unref(((struct rb_image *)image)->phone_svg);
}

static bool add_image(GArray *images, const struct rb_picture *picture, const char *folder,
                      GError **error) {
    struct rb_image image = {picture->title};
    if (rb_save_picture(picture, folder, error))
        image.svg = rb_draw_picture(picture, folder, "svg", error);
    const bool leads = images->len == 0 && image.svg != NULL;
    if (leads)
        image.phone_svg = rb_draw_picture(picture, folder, "narrow", error);
    rb_remove_picture(picture, folder);
    g_array_append_val(images, image);
    return (leads ? image.phone_svg : image.svg) != NULL;
}

GArray *rb_draw_images(const rb_overview *overview, GError **error) {
    g_autoptr(GArray) images = g_array_new(FALSE, FALSE, sizeof(struct rb_image));
    g_array_set_clear_func(images, clear_image);
    g_autoptr(GPtrArray) pictures = rb_pictures_of(overview);
    if (pictures->len == 0)
        return g_steal_pointer(&images);
    g_autofree char *folder = g_dir_make_tmp("rnnbench-XXXXXX", error);
    if (folder == NULL)
        return NULL;
    bool drawn = true;
    for (guint i = 0; drawn && i < pictures->len; i++)
        drawn = add_image(images, pictures->pdata[i], folder, error);
    g_rmdir(folder);
    return drawn ? g_steal_pointer(&images) : NULL;
}
