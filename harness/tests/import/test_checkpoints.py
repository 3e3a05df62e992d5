"""State dicts and checkpoints, against the outputs of the modules that they came from."""

import argparse
import collections
import shutil
import warnings
from pathlib import Path
from typing import Any

import torch
from import_support import ImportTest, assert_close, case_of, expect, path_of, tensors_of
from safetensors.torch import save_file
from torch import nn
from torch.nn.utils import parametrizations, prune


def layers() -> nn.ModuleDict:
    torch.manual_seed(0)
    return nn.ModuleDict(
        {
            "deep": nn.LSTM(4, 6, 3, bidirectional=True, proj_size=2),
            "bare": nn.GRU(4, 5, bias=False),
            "relu": nn.RNN(4, 3, nonlinearity="relu"),
            "lstm_cell": nn.LSTMCell(4, 3),
            "gru_cell": nn.GRUCell(4, 3),
            "head": nn.Linear(3, 2),
        }
    )


class Touch:
    """Creates a file when it is unpickled."""

    def __reduce__(self) -> Any:
        return open, ("touched", "w")


class AttributeDict(dict[str, Any]):
    """As Lightning keeps its hyperparameters."""


class HardCell(nn.LSTMCell):
    def forward(self, x: torch.Tensor, state: Any = None) -> Any:  # type: ignore[override]
        h, c = state
        total = x @ self.weight_ih.T + self.bias_ih + h @ self.weight_hh.T + self.bias_hh
        i, f, _, o = (total / 5 + 0.5).clamp(0, 1).chunk(4, 1)
        c = f * c + i * total.chunk(4, 1)[2].tanh()
        return o * c.tanh(), c


def initial_state(stem: str) -> Any:
    tensors = {name: torch.tensor(values) for name, values in tensors_of(stem).items()}
    return (tensors["h0"], tensors["c0"]) if "c0" in tensors else tensors["h0"]


class Checkpoints(ImportTest):
    @torch.no_grad()
    def assert_imported(self, model: nn.ModuleDict, prefix: str = "") -> None:
        names = [name for name in model if name != "head"]
        self.assert_written(*(prefix + name for name in names))
        for name in names:
            tensors = tensors_of(prefix + name)
            x, state = torch.tensor(tensors["x"]), initial_state(prefix + name)
            self.assertTrue(tensors["h0"].all())
            if isinstance(model[name], nn.RNNBase):
                assert_close(tensors["y"], model[name](x, state)[0])
                continue
            state = (state[0][0], state[1][0]) if name == "lstm_cell" else state[0]
            for step in x:
                state = model[name](step, state)
            assert_close(tensors["hn"][0], state[0] if name == "lstm_cell" else state)
        self.assert_oracle_agrees()

    def test_a_training_checkpoint(self) -> None:
        model = layers()
        weights = {f"module.{key}": item for key, item in model.state_dict().items()}
        args = argparse.Namespace(rate=0.1)
        torch.save({"epoch": 3, "args": args, "nets": [weights]}, "m.pth")
        self.run_import("m.pth", nonlinearity="relu")
        self.assert_imported(model, "nets.0.module.")

    def test_a_pickled_module_says_its_nonlinearity(self) -> None:
        model = layers()
        torch.save(model, "m.pt")
        self.assertNotIn("assumed", self.run_import("m.pt"))
        self.assert_imported(model)

    def test_half_precision_in_safetensors(self) -> None:
        model = layers().bfloat16()
        save_file(model.state_dict(), "m.safetensors")
        printed = self.run_import("m.safetensors", nonlinearity="relu")
        self.assertIn("bfloat16 weights are widened exactly", printed)
        self.assert_imported(model.float())
        self.assertIn("a tensor file already", self.run_import(path_of("bare"), code=2))

    def test_the_old_format_and_an_unknown_nonlinearity(self) -> None:
        weights = nn.RNN(2, 3).state_dict()
        torch.save(weights, "m.pt", _use_new_zipfile_serialization=False)
        self.assertIn("tanh is assumed", self.run_import("m.pt"))
        self.assertIn("mode=rnn_tanh", case_of("m"))

    def test_pruned_weights(self) -> None:
        model = nn.ModuleDict({"gru": nn.GRU(4, 5)})
        prune.l1_unstructured(model["gru"], "weight_hh_l0", 0.5)
        torch.save(model.state_dict(), "m.pt")
        self.run_import("m.pt")
        self.assert_imported(model)

    def test_each_layer_without_an_equivalent_is_named(self) -> None:
        names = ("good", "normed", "cut", "int", "odd", "nan", "wide")
        model = nn.ModuleDict({name + "_": nn.GRU(4, 5) for name in names})
        parametrizations.weight_norm(model["normed_"], "weight_hh_l0")
        weights = model.state_dict()
        del weights["cut_.bias_hh_l0"]
        weights["int_.weight_ih_l0"] = torch.zeros(15, 4, dtype=torch.int8)
        weights["odd_.weight_hh_l0"] = torch.zeros(10, 5)
        weights["nan_.bias_ih_l0"][0] = torch.nan
        weights["wide_.bias_ih_l0"] = torch.zeros(16)
        weights["good_.norm.weight"] = torch.ones(5)
        torch.save(weights, "m.pt")
        printed = self.run_import("m.pt")
        for line in (
            "'normed': left out: the model's code computes its weights",
            "'cut': left out: its bias_hh_l0 is missing",
            "'int': left out: its weight_ih_l0 is int8",
            "'odd': left out: 10 rows of weights for 5 units",
            "'nan': left out: its bias_ih_l0 holds NaN",
            "'wide': left out: its bias_ih_l0 has shape [16], not [15]",
            "'good': it also has norm.weight",
        ):
            self.assertIn(line, printed)
        self.assert_written("good")

    def test_no_code_of_a_checkpoint_is_run(self) -> None:
        saved = {"hook": Touch(), "gru": nn.GRU(2, 3).state_dict()}
        for is_zip in (True, False):
            torch.save(saved, "m.pt", _use_new_zipfile_serialization=is_zip)
            self.run_import("m.pt")
            self.assert_written("gru")
            shutil.rmtree("out")
        self.assertFalse(Path("touched").exists())

    def test_whatever_lies_beside_the_weights_in_every_protocol(self) -> None:
        model = nn.ModuleDict({"lstm": nn.LSTM(2, 3)})
        optimizer = torch.optim.Adam(model.parameters())
        model["lstm"](torch.ones(1, 2))[0].sum().backward()
        optimizer.step()
        saved = AttributeDict(
            optimizer=optimizer,
            history=collections.defaultdict(list, loss=[1.0]),
            others=[collections.deque([1]), {1}, b"x", Path("x"), torch.ones(2).numpy(), 1j],
            state_dict=AttributeDict(model.state_dict()),
        )
        saved["itself"] = saved
        for protocol, is_zip in ((2, True), (4, True), (5, True), (4, False)):
            shutil.rmtree("out", ignore_errors=True)
            torch.save(
                saved, "m.ckpt", pickle_protocol=protocol, _use_new_zipfile_serialization=is_zip
            )
            self.run_import("m.ckpt")
            self.assert_imported(model, "state_dict.")

    def test_weights_that_are_views_of_one_storage(self) -> None:
        model = nn.ModuleDict({"gru": nn.GRU(2, 3, bias=False)})
        flat = torch.randn(50)
        weights = {
            "gru.weight_ih_l0": flat[2:20].view(2, 9).T,
            "gru.weight_hh_l0": flat[20:47].view(9, 3),
        }
        model.load_state_dict(weights)
        torch.save(weights, "m.pt")
        self.run_import("m.pt")
        self.assert_imported(model)

    def test_torchscript(self) -> None:
        model = layers()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            torch.jit.script(model).save("m.jit")
        self.assertNotIn("assumed", self.run_import("m.jit"))
        self.assert_imported(model)

    @torch.no_grad()
    def test_keys_describe_a_cell_of_ones_own(self) -> None:
        cell = HardCell(2, 3)
        for saved in (cell.state_dict(), cell):
            torch.save(saved, "m.pt")
            self.assertIn("torch.nn's own cell is assumed", self.run_import("m.pt"))
            shutil.rmtree("out")
        self.assertIn("fits none", self.run_import("m.pt", "mode=gru_classic", code=2))
        printed = self.run_import("m.pt", "gate_activation=hard_sigmoid", "seq=1", "batch=2")
        self.assertNotIn("rnnbench:", printed)
        h0, c0 = initial_state("m")
        h, c = cell(torch.tensor(tensors_of("m")["x"][0]), (h0[0], c0[0]))
        expect("m", y=h[None], cn=c[None])
        self.assert_oracle_agrees()

    def test_a_model_that_describes_its_cells_takes_no_keys_for_them(self) -> None:
        torch.save(nn.GRU(2, 3), "m.pt")
        self.assertIn("leave clip=3 out", self.run_import("m.pt", "clip=3", code=2))
        self.assertFalse(Path("out").exists())

    def test_what_holds_no_layer_is_refused(self) -> None:
        torch.save(nn.Linear(2, 2).state_dict(), "m.pt")
        self.assertIn("has no weights named", self.run_import("m.pt", code=2))
        weights = nn.GRU(8, 16).state_dict()
        torch.save(weights, "m.pt")
        torch.save(weights, "old.pt", _use_new_zipfile_serialization=False)
        save_file(weights, "m.safetensors")
        for name in ("m.pt", "old.pt", "m.safetensors"):
            self.assert_refuses_damage(name)
