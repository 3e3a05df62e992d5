/* Creating the primitives of a group for one run. */
#ifndef ONEDNN_PIECE_H
#define ONEDNN_PIECE_H

#include "onednn/network.h"

/* Replaces what the piece held. */
dnnl_status_t piece_build(struct piece *piece, struct network *network, const struct group *group,
                          struct run run);

/* Claims the weights that such a piece would read, without creating its primitives. */
dnnl_status_t piece_claim_weights(struct weight_set claimed[PHASES], struct network *network,
                                  const struct group *group, struct run run);

void piece_destroy(struct piece *piece, struct device *device);

#endif
