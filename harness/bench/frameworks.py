"""What Python plugins and the torch plugin cost: frameworks.py RNNBENCH"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch

TURNS = 8
CASES = [(256, 25, 1), (32, 5, 1), (512, 25, 16)]  # hidden, seq, batch

EMPTY_PLUGIN = """
class Plugin:
    features = "rnn_tanh"
    def forward(self, call):
        if self.fresh:
            self.fresh = False
            self.compute(call)
    def weights(self, call):
        self.fresh = True
    def compute(self, call):
        import numpy as np
        a = call.x[0] @ call.weight_ih[0][0].T + call.h0[0] @ call.weight_hh[0][0].T
        call.y[0] = call.hn[0] = np.tanh(a + call.bias_ih[0][0] + call.bias_hh[0][0])
"""


def show(title: str, figure: float, most: float) -> None:
    print(f"{title:62} {figure:7.2f}  at most {most} {'met' if figure <= most else 'MISSED'}")


def empty_hook_microseconds(rnnbench: str, folder: Path) -> float:
    """`exec` checks only the first call, so the others can be empty."""
    plugin = folder / "empty.py"
    plugin.write_text(EMPTY_PLUGIN)
    words = [rnnbench, "exec", str(plugin), "mode=rnn_tanh", "hidden=1", "seq=1"]
    figure, unit = subprocess.check_output(words, text=True).split()[-2:]
    return float(figure) * {"ns": 1e-3, "us": 1, "ms": 1e3}[unit]


def through_harness(rnnbench: str, folder: Path, hidden: int, seq: int, batch: int) -> float:
    out = folder / "run.jsonl"
    case = ["mode=lstm", f"hidden={hidden}", f"seq={seq}", f"batch={batch}"]
    flags = ["--impl", "torch", "--checks", "values", "--overwrite", "--out", str(out)]
    subprocess.run([rnnbench, "run", *flags, *case], check=True, capture_output=True)
    return float(json.loads(out.read_text().splitlines()[-1])["time"]["median_s"])


def plain_loop(hidden: int, seq: int, batch: int) -> float:
    module = torch.nn.LSTM(hidden, hidden).eval()
    x = torch.randn(seq, batch, hidden)
    state = (torch.randn(1, batch, hidden), torch.randn(1, batch, hidden))
    times = []
    end = time.perf_counter() + 0.5
    with torch.inference_mode():
        while (start := time.perf_counter()) < end:
            module(x, state)
            times.append(time.perf_counter() - start)
    return statistics.median(times)


def main(rnnbench: str) -> None:
    torch.set_num_threads(1)
    os.environ["RNNBENCH_PYTHON"] = sys.executable
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        show("microseconds for an empty Python hook", empty_hook_microseconds(rnnbench, folder), 1)
        for case in CASES:
            ratios = [
                through_harness(rnnbench, folder, *case) / plain_loop(*case) for _ in range(TURNS)
            ]
            title = "torch over a plain loop, LSTM {}, seq {}, batch {}".format(*case)
            show(title, statistics.median(ratios), 1.05)


if __name__ == "__main__":
    main(sys.argv[1])
