"""A whole plugin: one layer of tanh RNN. Try `rnnbench check --impl example.py`."""

from types import SimpleNamespace

import numpy as np


class Plugin:
    features = "rnn_tanh"

    def forward(self, call: SimpleNamespace) -> None:
        w_ih, w_hh = call.weight_ih[0][0], call.weight_hh[0][0]
        bias = call.bias_ih[0][0] + call.bias_hh[0][0]
        h = call.h0[0]
        for step, x in enumerate(call.x):
            h = np.tanh(x @ w_ih.T + h @ w_hh.T + bias)
            call.y[step] = h
        call.hn[0] = h
