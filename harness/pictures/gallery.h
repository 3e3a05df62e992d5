/* Decides which pictures a set of records gets. */
#ifndef RB_PICTURES_GALLERY_H
#define RB_PICTURES_GALLERY_H

#include "pictures/picture.h"

/* All pictures of an overview, as struct rb_picture *, the most telling first. */
GPtrArray *rb_pictures_of(const rb_overview *overview);

#endif
