"""Graphs as exporters other than PyTorch's write them, against ONNX Runtime's outputs."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from import_support import ImportTest, Tensors, case_of, path_of, tensors_of
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import save_file

SEQ, BATCH, WIDTH, HIDDEN = 5, 3, 4, 6
GATES = {"RNN": 1, "GRU": 3, "LSTM": 4}
OPSETS = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]


def value(name: str, shape: list[int | str] | None = None) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def layer(operator: str, name: str = "n", **attributes: Any) -> onnx.GraphProto:
    """A graph of one node, with every optional input."""
    both = 2 if attributes.get("direction") == "bidirectional" else 1
    rows, state = GATES[operator] * HIDDEN, (both, BATCH, HIDDEN)
    shapes = {
        "W": (both, rows, WIDTH),
        "R": (both, rows, HIDDEN),
        "B": (both, 2 * rows),
        "h": state,
    }
    if operator == "LSTM":
        shapes |= {"c": state, "P": (both, 3 * HIDDEN)}
    random = np.random.default_rng(1)
    values: Tensors = {
        key: random.uniform(-0.6, 0.6, shape).astype(np.float32) for key, shape in shapes.items()
    }
    values["lens"] = np.array([2, SEQ, 1], np.int32)
    inputs = [key for key in ("W", "R", "B", "lens", "h", "c", "P") if key in values]
    node = helper.make_node(
        operator, ["X", *inputs], ["Y", "Y_h"], name, hidden_size=HIDDEN, **attributes
    )
    return helper.make_graph(
        [node],
        "graph",
        [value("X", [SEQ, BATCH, WIDTH])],
        [value("Y"), value("Y_h")],
        [numpy_helper.from_array(array, key) for key, array in values.items()],
    )


def save(graph: onnx.GraphProto, path: str = "m.onnx", **options: Any) -> str:
    onnx.save(helper.make_model(graph, opset_imports=OPSETS, ir_version=8), path, **options)
    return path


def take(graph: onnx.GraphProto, name: str) -> Any:
    tensor = next(tensor for tensor in graph.initializer if tensor.name == name)
    array = numpy_helper.to_array(tensor)
    graph.initializer.remove(tensor)
    return array


class Nodes(ImportTest):
    def test_every_operator_gives_what_onnx_runtime_gives(self) -> None:
        kinds: list[tuple[str, str, dict[str, Any]]] = [
            ("lstm", "LSTM", {}),
            ("gru", "GRU", {"linear_before_reset": 1}),
            ("gru_classic", "GRU", {}),
            ("rnn_tanh", "RNN", {}),
            ("rnn_relu", "RNN", {"activations": ["Relu"]}),
            ("rnn_tanh clip=0.7", "RNN", {"clip": 0.7}),
            ("lstm clip=0.7", "LSTM", {"clip": 0.7}),
            ("lstm activation=relu", "LSTM", {"activations": ["Sigmoid", "Relu", "Relu"]}),
            (
                "lstm gate_activation=hard_sigmoid",
                "LSTM",
                {"activations": ["HardSigmoid", "Tanh", "Tanh"]},
            ),
            (
                "gru_classic activation=relu gate_activation=hard_sigmoid_6",
                "GRU",
                {"activations": ["HardSigmoid", "Relu"], "activation_alpha": [1 / 6]},
            ),
        ]
        for number, (mode, operator, attributes) in enumerate(kinds):
            for direction, count in (
                ("forward", 1),
                ("reverse", 1),
                ("bidirectional", 2),
            ):
                name = f"{operator}{number}-{direction}"
                given = {
                    key: item * count if isinstance(item, list) else item
                    for key, item in attributes.items()
                }
                self.run_import(save(layer(operator, name, direction=direction, **given)))
                tensors, case = tensors_of(name), case_of(name)
                self.assertIn(f"mode={mode} ", case)
                session = onnxruntime.InferenceSession("m.onnx")
                y, tensors["hn"] = session.run(None, {"X": tensors["x"]})
                tensors["y"] = y.transpose(0, 2, 1, 3).reshape(SEQ, BATCH, -1)
                save_file(tensors, path_of(name), {"case": case})
        self.assert_oracle_agrees()

    def assert_same_as_plain(self, path: str) -> None:
        self.run_import(path)
        self.run_import(save(layer("LSTM", "plain")))
        self.assertEqual(Path(path_of("n")).read_bytes(), Path(path_of("plain")).read_bytes())

    def test_weights_that_other_nodes_compute(self) -> None:
        graph = layer("LSTM")
        turned = numpy_helper.from_array(take(graph, "W").transpose(0, 2, 1))
        graph.node.insert(0, helper.make_node("Transpose", ["T"], ["W"], perm=[0, 2, 1]))
        graph.node.insert(0, helper.make_node("Constant", [], ["T"], value=turned))
        self.assert_same_as_plain(save(graph))

    def test_a_subgraph_sees_the_weights_around_it(self) -> None:
        outer = layer("LSTM")
        inner = helper.make_graph(outer.node, "then", [], [value("Y")])
        other = helper.make_node("Identity", ["X"], ["same"])
        otherwise = helper.make_graph([other], "else", [], [value("same")])
        choice = helper.make_node("If", ["which"], ["Z"], then_branch=inner, else_branch=otherwise)
        which = helper.make_tensor_value_info("which", TensorProto.BOOL, [])
        inputs = [*outer.input, which]
        graph = helper.make_graph([choice], "g", inputs, [value("Z")], outer.initializer)
        self.assert_same_as_plain(save(graph))

    def test_external_data_beside_the_model(self) -> None:
        Path("far").mkdir()
        apart = {"save_as_external_data": True, "location": "data", "size_threshold": 0}
        path = save(layer("LSTM"), "far/m.onnx", **apart)
        self.assert_same_as_plain(path)
        Path("far/data").unlink()
        self.assertIn("'n': left out: cannot read", self.run_import(path, code=2))

    def test_batch_first(self) -> None:
        graph = layer("LSTM", layout=1)
        graph.input[0].CopyFrom(value("X", [BATCH, SEQ, WIDTH]))
        for name in "hc":
            turned = take(graph, name).swapaxes(0, 1)
            graph.initializer.append(numpy_helper.from_array(turned, name))
        self.assert_same_as_plain(save(graph))

    def test_dynamic_sizes_follow_from_the_constants(self) -> None:
        graph = layer("LSTM")
        graph.input[0].CopyFrom(value("X", ["time", "rows", WIDTH]))
        self.assert_same_as_plain(save(graph))

    def test_half_weights_are_widened(self) -> None:
        graph = layer("GRU")
        half = take(graph, "R").astype(np.float16)
        graph.initializer.append(numpy_helper.from_array(half, "R"))
        self.assertIn("float16 weights are widened", self.run_import(save(graph)))
        np.testing.assert_array_equal(tensors_of("n")["weight_hh_l0"][-HIDDEN:], half[0, -HIDDEN:])

    def test_each_layer_without_an_equivalent_is_named(self) -> None:
        graph = layer("LSTM", "good")
        graph.input.append(value("given"))
        reasons = {
            "its HardSigmoid is neither": layer(
                "LSTM", activations=["HardSigmoid", "Tanh", "Tanh"], activation_alpha=[0.25]
            ),
            "input_forget has": layer("LSTM", input_forget=1),
            "the activations Sigmoid, Relu, Tanh": layer(
                "LSTM", activations=["Sigmoid", "Relu", "Tanh"]
            ),
            "its W has shape [1, 24, 4], not [1, 18, any]": layer("GRU"),
            "its W is not known until": layer("LSTM"),
            "com.microsoft.DynamicQuantizeLSTM is not": layer("LSTM", domain="com.microsoft"),
        }
        graph.node.extend(other.node[0] for other in reasons.values())
        graph.node[5].input[1], graph.node[6].op_type = "given", "DynamicQuantizeLSTM"
        for number, node in enumerate(graph.node[1:]):
            node.name = f"bad{number}"
            node.output[:] = [f"Y{number}"]
        printed = self.run_import(save(graph))
        for number, reason in enumerate(reasons):
            self.assertIn(f"'bad{number}': left out: {reason}", printed)
        self.assert_written("good")

    def test_names_stay_in_the_folder_and_apart(self) -> None:
        names = ["../../up", "/a/b", "A.B", "-x=1 $(y)\x1b[2J", "..", "é" * 300]
        graph = layer("RNN", names[0])
        for number, name in enumerate(names[1:]):
            graph.node.append(layer("RNN", name).node[0])
            graph.node[-1].output[:] = [f"Y{number}"]
        self.run_import(save(graph))
        self.assert_written("up", "a.b", "A.B-2", "x_1_y_2J", "layer", "é" * 56)

    def test_nothing_is_overwritten(self) -> None:
        Path("out").mkdir()
        Path(path_of("n")).symlink_to("../elsewhere")
        self.assertIn("exists", self.run_import(save(layer("RNN")), code=2))
        self.assertFalse(Path("elsewhere").exists())

    def test_what_is_no_model_is_refused(self) -> None:
        for content in (b"", b"version https://git-lfs\n"):
            Path("m.onnx").write_bytes(content)
            self.assertIn("cannot be read as ONNX", self.run_import("m.onnx", code=2))
        self.assertFalse(Path("out").exists())
