"""Models as torch.onnx.export(dynamo=False) writes them."""

import shutil
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import torch
from import_support import ImportTest, case_of, tensors_of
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


class Exports(ImportTest):
    def export(self, model: Tagger, sizes: str, **options: Any) -> str:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            x = torch.randn(2, 7, 5)
            torch.onnx.export(model.eval(), (x,), "m.onnx", dynamo=False, **options)
        shutil.rmtree("out", ignore_errors=True)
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
        axes = {"input_names": ["x"], "dynamic_axes": {"x": [0, 1]}}
        printed = self.export(Tagger(), "seq=25 batch=1", **axes)
        self.assertIn("its sizes are dynamic", printed)

    def test_a_cell_that_became_products_is_named(self) -> None:
        printed = self.export(WithCell(), "seq=7 batch=2")
        self.assertIn("'cell': left out: it was exported as separate products", printed)
