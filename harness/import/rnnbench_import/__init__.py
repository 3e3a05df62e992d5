"""Turns the RNN layers of a model into tensor files. harness/docs/import.md is the manual."""
