"""Keras's files, written here in the layouts of Keras 2 and 3."""

import json
import shutil
import zipfile
from typing import Any

import h5py
import numpy as np
from import_support import ImportTest, case_of, expect, tensors_of
from keras_support import keras_weights, keras_y, relu

WEIGHTS = {
    "lstm": keras_weights("LSTM", 3, 4),
    "forward": keras_weights("GRU", 4, 2, reset_after=True),
    "backward": keras_weights("GRU", 4, 2, reset_after=True),
    "classic": keras_weights("GRU", 2, 3),
    "plain": keras_weights("SimpleRNN", 3, 2),
}
# Where Keras 3 keeps each of them, and the layer and folder that Keras 2 does.
PLACES = {
    "lstm": ("lstm", "first", "first/lstm_cell"),
    "forward": ("bidirectional/forward_layer", "both", "both/forward_gru/gru_cell_1"),
    "backward": ("bidirectional/backward_layer", "both", "both/backward_gru/gru_cell_2"),
    "classic": ("sequential/layers/gru", "inner", "classic/gru_cell"),
    "plain": ("sequential/layers/simple_rnn", "inner", "plain/simple_rnn_cell"),
}


def layer(kind: str, name: str, **options: Any) -> dict[str, Any]:
    return {"class_name": kind, "config": {"name": name, **options}}


def model(activation: str = "relu") -> dict[str, Any]:
    inner = [
        layer("GRU", "classic", reset_after=False, go_backwards=True),
        layer("SimpleRNN", "plain", activation="relu"),
    ]
    layers = [
        layer("InputLayer", "x", batch_input_shape=[2, 13, 1]),
        layer("Conv1D", "conv", kernel_size=[3], strides=[2], padding="valid"),
        layer(
            "LSTM",
            "first",
            activation=activation,
            recurrent_activation="hard_sigmoid",
            stateful=True,
        ),
        layer(
            "Bidirectional", "both", merge_mode="sum", layer=layer("GRU", "gru", reset_after=True)
        ),
        layer("Sequential", "inner", layers=inner),
    ]
    return layer("Sequential", "model", layers=layers)


def save_keras_3(config: dict[str, Any]) -> str:
    with h5py.File("model.weights.h5", "w") as file:
        for key, arrays in WEIGHTS.items():
            for number, array in enumerate(arrays):
                file[f"layers/{PLACES[key][0]}/cell/vars/{number}"] = array
    with zipfile.ZipFile("m.keras", "w") as archive:
        archive.writestr("metadata.json", json.dumps({"keras_version": "3.1.0"}))
        archive.writestr("config.json", json.dumps(config))
        archive.write("model.weights.h5")
    return "m.keras"


def save_keras_2(config: dict[str, Any] | None, weights: dict[str, list[Any]] = WEIGHTS) -> str:
    with h5py.File("m.h5", "w") as file:
        file.attrs["keras_version"] = "2.4.0"
        root = file.create_group("model_weights") if config else file
        if config:
            file.attrs["model_config"] = json.dumps(config)
        for key, arrays in weights.items():
            group, folder = root.require_group(PLACES[key][1]), PLACES[key][2]
            names = [f"{folder}/{name}:0" for name in ("kernel", "recurrent_kernel", "bias")]
            group.attrs["weight_names"] = [*group.attrs.get("weight_names", []), *names]
            group.update(zip(names, arrays, strict=True))
        root.attrs["layer_names"] = list(root)
    return "m.h5"


class Keras(ImportTest):
    def assert_imports_whole(self, path: str, slope: float) -> None:
        self.assertNotIn("rnnbench:", self.run_import(path))
        self.assert_written("first", "both", "inner.classic", "inner.plain")
        self.assertIn("seq=6 batch=2", case_of("inner.plain"))
        self.assertTrue(tensors_of("first")["h0"].all())
        self.assertNotIn("h0", tensors_of("both"))

        def gate(x: Any) -> Any:
            return np.clip(slope * x + 0.5, 0, 1)

        expect("first", y=keras_y("first", WEIGHTS["lstm"], 0, relu, gate))
        expect(
            "both", y=keras_y("both", WEIGHTS["forward"]) + keras_y("both", WEIGHTS["backward"], 1)
        )
        expect("inner.classic", y=keras_y("inner.classic", WEIGHTS["classic"], 1))
        expect("inner.plain", y=keras_y("inner.plain", WEIGHTS["plain"], 0, relu))
        self.assert_oracle_agrees()

    def test_a_keras_3_archive(self) -> None:
        self.assert_imports_whole(save_keras_3(model()), 1 / 6)

    def test_a_keras_2_file(self) -> None:
        self.assert_imports_whole(save_keras_2(model()), 1 / 5)

    def test_weights_alone(self) -> None:
        save_keras_3(model())
        for path, both in ((save_keras_2(None), "both"), ("model.weights.h5", "bidirectional")):
            shutil.rmtree("out", ignore_errors=True)
            self.assertIn("Keras's default cell", self.run_import(path))
            sides = [keras_y(both, WEIGHTS["forward"]), keras_y(both, WEIGHTS["backward"], 1)]
            expect(both, y=np.dstack(sides))
            self.assert_oracle_agrees()

    def test_the_weights_of_cudnn(self) -> None:
        kernel, recurrent, bias = WEIGHTS["lstm"]
        stored = [
            np.hstack([gate.T.reshape(gate.shape) for gate in np.hsplit(kernel, 4)]),
            np.hstack([gate.T for gate in np.hsplit(recurrent, 4)]),
            np.concatenate([bias / 2, bias / 2]),
        ]
        self.run_import(save_keras_2(None, {"lstm": stored}))
        expect("first", y=keras_y("first", WEIGHTS["lstm"]))
        self.assert_oracle_agrees()

    def test_a_state_that_another_layer_gives_is_not_zero(self) -> None:
        config = model()
        calls = [[["first", 0, 0, {}], ["first", 0, 1, {}], ["first", 0, 2, {}]]]
        config["config"]["layers"][3]["inbound_nodes"] = calls
        self.run_import(save_keras_2(config))
        self.assertTrue(tensors_of("both")["h0"].all())

    def test_an_activation_without_an_equivalent_is_named(self) -> None:
        printed = self.run_import(save_keras_3(model("elu")))
        self.assertIn("'first': left out: its activation, elu, has no equivalent", printed)

    def test_what_is_no_model_is_refused(self) -> None:
        self.assert_refuses_damage(save_keras_2(model()))
        self.assert_refuses_damage(save_keras_3(model()))
