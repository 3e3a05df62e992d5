/* A group's parameter gradients, between oneDNN's layout and the caller's. */
#ifndef ONEDNN_GRADIENTS_H
#define ONEDNN_GRADIENTS_H

#include "onednn/network.h"

/* oneDNN's backward pass adds to them. */
void gradients_clear(const struct group *group);

/* Writes or adds them to the bound tensors. */
dnnl_status_t gradients_export(const struct network *network, const struct group *group);

#endif
