/* The oracle's walks over a network: for its values, and for its gradients. */
#ifndef RB_ORACLE_PASSES_H
#define RB_ORACLE_PASSES_H

#include "oracle/network.h"

/* Call it once for each network. In training it leaves the cells' tapes and kink margins. */
void rb_network_forward(struct rb_network *net);
void rb_network_backward(const struct rb_network *net, double **outputs);

#endif
