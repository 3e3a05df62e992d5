/* Draws pictures with gnuplot. */
#ifndef RB_PICTURES_GNUPLOT_H
#define RB_PICTURES_GNUPLOT_H

#include "pictures/picture.h"

/* Writes NAME.dat and NAME.plt, a whole script that draws it. */
bool rb_save_picture(const struct rb_picture *picture, const char *folder, GError **error);

/* Runs a saved picture's script for "svg" or "png", and gives the image. */
GBytes *rb_draw_picture(const struct rb_picture *picture, const char *folder, const char *format,
                        GError **error);

/* Removes what rb_save_picture wrote. */
void rb_remove_picture(const struct rb_picture *picture, const char *folder);

/* FOLDER/NAME.EXTENSION. Interned. */
const char *rb_picture_path(const struct rb_picture *picture, const char *folder,
                            const char *extension);

#endif
