"""Turns the RNN layers of a model into tensor files. harness/docs/import.md is the manual.

The reader of a format describes each layer as a `Layer` (layers.py) and adds it to the `Findings`
(findings.py), which check and complete it. files.py writes them.
"""
