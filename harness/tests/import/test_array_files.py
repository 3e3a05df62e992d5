"""JSON and .npz files, which hold little but arrays."""

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import torch
from import_support import ImportTest, assert_close, case_of, expect, tensors_of
from keras_support import keras_weights, keras_y
from torch import nn


def save_json(content: object, path: str = "m.json") -> str:
    Path(path).write_text(json.dumps(content, default=lambda array: array.tolist()))
    return path


@torch.no_grad()
def expect_outputs_of(module: Any, stem: str) -> None:
    tensors = {name: torch.tensor(values) for name, values in tensors_of(stem).items()}
    state = (tensors["h0"], tensors["c0"]) if "c0" in tensors else tensors["h0"]
    expect(stem, y=module(tensors["x"], state)[0])


class ArrayFiles(ImportTest):
    def test_rtneural(self) -> None:
        gru, lstm = keras_weights("GRU", 1, 3, reset_after=True), keras_weights("LSTM", 3, 2)
        layers = [{"type": "gru", "weights": gru}, {"type": "lstm", "weights": lstm}]
        self.run_import(save_json({"layers": [*layers, {"type": "dense", "weights": [[1], [1]]}]}))
        self.assert_written("layers.0.gru", "layers.1.lstm")
        expect("layers.0.gru", y=keras_y("layers.0.gru", gru))
        expect("layers.1.lstm", y=keras_y("layers.1.lstm", lstm))
        self.assert_oracle_agrees()

    def test_guitarml(self) -> None:
        lstm = nn.LSTM(1, 3)
        weights = {f"rec.{name}": values for name, values in lstm.state_dict().items()}
        path = save_json({"model_data": {"unit_type": "LSTM"}, "state_dict": weights})
        self.assertNotIn("assumed", self.run_import(path))
        expect_outputs_of(lstm, "state_dict.rec")
        self.assert_oracle_agrees()

    def test_neural_amp_modeler(self) -> None:
        lstm, h0, c0 = nn.LSTM(1, 3, 2), torch.randn(2, 1, 3), torch.randn(2, 1, 3)
        parts = []
        for (ih, hh, bias_ih, bias_hh), h, c in zip(lstm.all_weights, h0, c0, strict=True):
            parts += [torch.hstack([ih, hh]), bias_ih + bias_hh, h, c]
        weights = torch.cat([part.flatten() for part in parts]).tolist()
        config = {"input_size": 1, "hidden_size": 3, "num_layers": 2}
        model = {"architecture": "LSTM", "config": config, "weights": weights}
        self.assertIn("for its head", self.run_import(save_json(model, "m.nam"), code=2))
        weights += [0.5] * 4
        self.run_import(save_json(model, "m.nam"), "batch=2")
        assert_close(tensors_of("m")["h0"], h0.expand(2, 2, 3))
        assert_close(tensors_of("m")["c0"], c0.expand(2, 2, 3))
        expect_outputs_of(lstm, "m")
        self.assert_oracle_agrees()
        other = save_json(model | {"architecture": "WaveNet"}, "m.nam")
        self.assertIn("its architecture is WaveNet", self.run_import(other, code=2))

    def test_npz_with_pytorchs_names_or_in_kerass_order(self) -> None:
        gru, lstm = nn.GRU(2, 3), keras_weights("LSTM", 2, 3)
        names = ("enc_w_ih", "enc_w_hh", "enc_b_ih", "enc_b_hh")
        np.savez("a.npz", **dict(zip(names, gru.state_dict().values(), strict=True)))
        np.savez("b.npz", np.ones((5, 2)), *lstm, np.ones((3, 1)), np.ones(1))
        self.run_import("a.npz")
        self.run_import("b.npz")
        self.assert_written("enc", "arr_1")
        expect_outputs_of(gru, "enc")
        expect("arr_1", y=keras_y("arr_1", lstm))
        self.assert_oracle_agrees()

    def test_the_command_takes_keys_in_any_spelling(self) -> None:
        np.savez("m.npz", **nn.GRU(2, 3).state_dict())

        def command(*words: str) -> subprocess.CompletedProcess[str]:
            given = ["rnnbench", "import", "m.npz", "--out", "out", *words]
            return subprocess.run(given, capture_output=True, text=True, check=False)

        for word, error in (
            ("activaton=relu", "did you mean 'activation'"),
            ("hidden=3", "not this hidden"),
            ("seq=1,2", "one value each"),
            ("other.npz", "one model"),
        ):
            self.assertIn(error, command(word).stderr)
        command("cell=GRU_classic", "Recurrent_Activation=hard_sigmoid", "dir=rev", "seq_len=4")
        wanted = "mode=gru_classic gate_activation=hard_sigmoid dir=rev input=2 hidden=3 seq=4"
        self.assertIn(wanted, case_of("m"))

    def test_what_is_no_model_is_refused(self) -> None:
        weights = nn.GRU(2, 3).state_dict()
        np.savez("m.npz", **weights)
        self.assert_refuses_damage("m.npz")
        self.assert_refuses_damage(save_json(weights))
        self.assertIn("has no GRU or LSTM", self.run_import(save_json([1, {"a": None}]), code=2))
