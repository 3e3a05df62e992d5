"""Turns a model's RNN layers into tensor files. `rnnbench_import.live.capture` is for your own code."""
