"""State dicts and checkpoints, against the outputs of the modules that they came from."""

import argparse
from pathlib import Path
from typing import Any

import torch
from import_support import ImportTest, assert_close, case_of, path_of, tensors_of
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


class Checkpoints(ImportTest):
    @torch.no_grad()
    def assert_imported(self, model: nn.ModuleDict, prefix: str = "") -> None:
        names = [name for name in model if name != "head"]
        self.assert_written(*(prefix + name for name in names))
        for name in names:
            tensors = tensors_of(prefix + name)
            x = torch.tensor(tensors["x"])
            if isinstance(model[name], nn.RNNBase):
                assert_close(tensors["y"], model[name](x)[0])
                continue
            state = None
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
        self.assertNotIn("rnnbench:", self.run_import("m.pt"))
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
            "'int': left out: its weight_ih_l0 is torch.int8",
            "'odd': left out: 10 rows of weights for 5 units",
            "'nan': left out: its bias_ih_l0 holds NaN",
            "'wide': left out: its bias_ih_l0 has shape [16], not [15]",
            "'good': it also has norm.weight",
        ):
            self.assertIn(line, printed)
        self.assert_written("good")

    def test_no_code_of_a_checkpoint_is_run(self) -> None:
        saved = {"hook": Touch(), "gru": nn.GRU(2, 3).state_dict()}
        torch.save(saved, "old.pt", _use_new_zipfile_serialization=False)
        self.assertIn("without running code", self.run_import("old.pt", code=2))
        torch.save(saved, "m.pt")
        self.run_import("m.pt")
        self.assert_written("gru")
        self.assertFalse(Path("touched").exists())

    def test_what_holds_no_layer_is_refused(self) -> None:
        torch.save(nn.Linear(2, 2).state_dict(), "m.pt")
        self.assertIn("has no weights named", self.run_import("m.pt", code=2))
        torch.jit.trace(nn.Linear(2, 2), torch.ones(2)).save("jit.pt")
        self.assertIn("is TorchScript", self.run_import("jit.pt", code=2))
        for name in ("cut.pt", "cut.safetensors"):
            Path(name).write_bytes(Path("m.pt").read_bytes()[:200])
            self.assertIn("cannot be read", self.run_import(name, code=2))
        self.assertFalse(Path("out").exists())
