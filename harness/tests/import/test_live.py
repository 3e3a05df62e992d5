"""Running modules, against the outputs that they really gave."""

import contextlib
import io
import sys
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
from export_pytorch import export
from import_support import ImportTest, assert_close, case_of, path_of, tensors_of
from rnnbench_import.live import capture
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

SCRIPT = """
import os, sys, torch
os.chdir("/")
model = torch.nn.ModuleDict({"rnn": torch.nn.GRU(2, 3)})
model.forward = lambda x: model["rnn"](x)
model(torch.ones(int(sys.argv[1]), 2))
sys.exit(int(sys.argv[2]))
"""


class Doubling(nn.GRU):
    def forward(self, x: Tensor) -> Any:  # type: ignore[override, unused-ignore]
        return super().forward(2 * x)


class HomemadeLSTM(nn.Module):
    pass


class Live(ImportTest):
    def test_a_packed_sequence_with_states(self) -> None:
        lstm = nn.LSTM(4, 6, 2, bidirectional=True, batch_first=True, proj_size=3)
        x = pack_padded_sequence(torch.randn(3, 5, 4), [2, 5, 3], True, False)
        state = torch.randn(4, 3, 3), torch.randn(4, 3, 6)
        random_state = torch.get_rng_state()
        with capture(nn.ModuleDict({"encoder": lstm}), "out") as files, torch.no_grad():
            y, (_, cn) = lstm(x, hx=state)
            lstm.weight_hh_l0.zero_()  # As a step of training would change it.
            lstm(x)
        self.assertEqual(files, [Path(path_of("encoder"))])
        tensors = tensors_of("encoder")
        self.assertEqual(tensors["lengths"].tolist(), [2, 5, 3])
        assert_close(tensors["y"], pad_packed_sequence(y)[0])
        assert_close(tensors["cn"], cn)
        self.assertTrue(torch.equal(random_state, torch.get_rng_state()))
        self.assertFalse(hasattr(nn.LSTM.forward, "__wrapped__"))
        self.assert_oracle_agrees()

    def test_the_steps_of_a_cell_make_a_sequence(self) -> None:
        model = nn.ModuleList([nn.LSTMCell(4, 3), nn.RNNCell(4, 3, False, "relu")])
        with capture(model, "out"), torch.inference_mode():
            for _ in range(2):
                pair, single = (torch.ones(2, 3), torch.ones(2, 3)), None
                for x in torch.arange(48.0).sin().view(6, 2, 4):
                    pair, single = model[0](x, pair), model[1](x[0], single)
        self.assertIn("seq=6 batch=2", case_of("0"))
        assert_close(tensors_of("0")["cn"][0], pair[1])
        assert_close(tensors_of("1")["hn"][0, 0], single)
        self.assert_oracle_agrees()

    def test_a_stream_is_not_kept_at_its_states_of_zeros(self) -> None:
        model = nn.ModuleDict({"stream": nn.GRU(2, 3), "once": nn.GRU(2, 3)})
        x, zeros = torch.ones(1, 1, 2), torch.zeros(1, 1, 3)
        with contextlib.redirect_stderr(io.StringIO()), capture(model, "out"), torch.no_grad():
            _, first = model["stream"](x, zeros)
            y, second = model["stream"](x, first)
            model["stream"](x, second)
            model["once"](x, zeros)
        assert_close(tensors_of("stream")["h0"], first)
        assert_close(tensors_of("stream")["y"], y)
        self.assertTrue(tensors_of("once")["h0"].all())
        self.assert_oracle_agrees()

    def test_subclasses_and_layers_that_are_not_seen(self) -> None:
        model = nn.ModuleDict({"sub": Doubling(2, 3), "idle": nn.GRU(2, 3), "own": HomemadeLSTM()})
        printed = io.StringIO()
        with contextlib.redirect_stderr(printed), capture(model, "out"):
            y, _ = model["sub"](torch.ones(4, 1, 2))
            nn.GRU(2, 3)(torch.ones(4, 1, 2))
        self.assert_written("sub")
        assert_close(tensors_of("sub")["y"], y.detach())
        self.assertIn("'idle': left out: torch.nn's own forward", printed.getvalue())
        self.assertIn("HomemadeLSTM is not one of", printed.getvalue())

    def test_a_script(self) -> None:
        Path("run.py").write_text(SCRIPT)
        with patch.object(sys, "argv", []), patch.object(sys, "path", sys.path[:]):
            with contextlib.chdir("."):
                printed = self.run_import("run.py", "7", "1", code=2)
            with contextlib.chdir("."):
                self.run_import("run.py", "7", "0")
        self.assertIn("the script failed", printed)
        self.assertIn("seq=7 batch=1", case_of("rnn"))

    def test_export_pytorch(self) -> None:
        Path("out").mkdir()
        gru, x = nn.GRU(4, 3, batch_first=True), torch.randn(2, 5, 4)
        export(gru, x, path_of("plain"))
        export(gru, x, path_of("rows"), state=torch.ones(1, 2, 3), lengths=[5, 2])
        assert_close(tensors_of("plain")["y"], gru(x)[0].detach().transpose(0, 1))
        self.assert_oracle_agrees()
