"""Models as torch.onnx.export(dynamo=False) writes them."""

import shutil
import sys
import warnings
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from import_support import ImportTest, assert_close, case_of, tensors_of
from torch import Tensor, nn


class Tagger(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.linear = nn.Linear(5, 4)
        self.lstm = nn.LSTM(4, 6, bidirectional=True, batch_first=True)
        self.gru = nn.GRU(12, 3, batch_first=True)

    def forward(self, x: Tensor) -> Any:
        return self.gru(self.lstm(self.linear(x))[0])[0]


class WithCell(Tagger):
    def __init__(self) -> None:
        super().__init__()
        self.cell = nn.GRUCell(3, 2)

    def forward(self, x: Tensor) -> Any:
        return self.cell(super().forward(x)[:, -1], x[:, 0, :2])


class DualPath(nn.Module):
    """It starts from a learned state, and its layers get sizes that the model computes."""

    def __init__(self) -> None:
        super().__init__()
        self.across, self.along = nn.GRU(2, 3), nn.GRU(3, 4)
        self.start = nn.Parameter(torch.randn(1, 1, 3))

    def forward(self, x: Tensor) -> Any:
        batch, frames, _ = x.shape
        bands = x.reshape(batch * frames, -1, 2).transpose(0, 1)
        y, _ = self.across(bands, self.start.expand(-1, batch * frames, -1).contiguous())
        return self.along(y.reshape(-1, frames, 3).transpose(0, 1))[0]


def export(model: nn.Module, x: Tensor, **options: Any) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(model.eval(), (x,), "m.onnx", dynamo=False, input_names=["x"], **options)
    shutil.rmtree("out", ignore_errors=True)


class Exports(ImportTest):
    def export(self, model: Tagger, sizes: str, **options: Any) -> str:
        export(model, torch.randn(2, 7, 5), **options)
        printed = self.run_import("m.onnx")
        stems = {case_of(path.stem): path.stem for path in Path("out").glob("*")}
        modules = {
            f"mode=lstm dir=bi input=4 hidden=6 {sizes}": model.lstm,
            f"mode=gru dir=fwd input=12 hidden=3 {sizes}": model.gru,
        }
        self.assertCountEqual(stems, modules)
        for case, module in modules.items():
            for name, weights in module.state_dict().items():
                np.testing.assert_array_equal(tensors_of(stems[case])[name], weights)
        return printed

    def test_the_tracing_exporter(self) -> None:
        self.export(Tagger(), "seq=7 batch=2")
        self.export(Tagger(), "seq=7 batch=2", do_constant_folding=False)
        self.export(Tagger(), "seq=7 batch=2", do_constant_folding=False, opset_version=11)
        printed = self.export(Tagger(), "seq=25 batch=1", dynamic_axes={"x": [0, 1]})
        self.assertIn("seq=25 batch=1 stands in", printed)

    def test_a_run_gives_sizes_and_a_learned_state(self) -> None:
        model = DualPath()
        for axes, across, along in (
            ([], "seq=6 batch=10", "seq=5 batch=12"),
            ([0], "seq=6 batch=5", "seq=5 batch=6"),
            ([0, 1], "seq=6 batch=25", "seq=25 batch=6"),
        ):
            export(model, torch.randn(2, 5, 12), dynamic_axes={"x": axes})
            self.run_import("m.onnx")
            self.assertIn(across, case_of("across.GRU"))
            self.assertIn(along, case_of("along.GRU"))
            tensors = tensors_of("across.GRU")
            start = model.start.detach().expand(tensors["h0"].shape).contiguous()
            np.testing.assert_array_equal(tensors["h0"], start)
            assert_close(tensors["y"], model.across(torch.tensor(tensors["x"]), start)[0].detach())
        self.assert_oracle_agrees()

    def test_without_onnx_runtime_it_says_what_it_could_not_learn(self) -> None:
        export(DualPath(), torch.randn(2, 5, 12), dynamic_axes={"x": [0]})
        with patch.dict(sys.modules, onnxruntime=None):
            printed = self.run_import("m.onnx")
        self.assertIn("install onnxruntime", printed)
        self.assertIn("its initial state, which is made up", printed)
        self.assertTrue(tensors_of("across.GRU")["h0"].all())

    def test_a_cell_that_became_products_is_named(self) -> None:
        printed = self.export(WithCell(), "seq=7 batch=2")
        self.assertIn("'cell': left out: it was exported as separate products", printed)
