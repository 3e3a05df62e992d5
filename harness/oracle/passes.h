/* The oracle's two walks over a network. */
#ifndef RB_ORACLE_PASSES_H
#define RB_ORACLE_PASSES_H

#include "oracle/network.h"

void rb_network_forward(struct rb_network *net);
void rb_network_backward(const struct rb_network *net, double **outputs);

#endif
