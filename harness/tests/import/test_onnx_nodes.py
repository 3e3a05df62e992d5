"""Graphs as exporters other than PyTorch's write them, against ONNX Runtime's outputs."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from import_support import ImportTest, Tensors, case_of, path_of, tensors_of
from onnx import TensorProto, helper, numpy_helper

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
                y, hn = session.run(None, {"X": tensors["x"]})
                np.testing.assert_array_equal(tensors["hn"], hn)
                y = y.transpose(0, 2, 1, 3).reshape(SEQ, BATCH, -1)
                np.testing.assert_array_equal(tensors["y"], y)
        self.assert_oracle_agrees()

    def assert_same_as_plain(self, path: str) -> None:
        shutil.rmtree("out", ignore_errors=True)
        self.run_import(path)
        self.run_import(save(layer("LSTM", "plain"), "plain.onnx"))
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

    def test_external_data_behind_links(self) -> None:
        for folder in ("blobs", "snapshot"):
            Path(folder).mkdir()
        apart = {"save_as_external_data": True, "location": "data", "size_threshold": 0}
        save(layer("LSTM"), "blobs/m.onnx", **apart)
        Path("blobs/data").rename("blobs/0123")
        Path("snapshot/data").symlink_to("../blobs/0123")
        Path("snapshot/m.onnx").symlink_to("../blobs/m.onnx")
        self.assert_same_as_plain("snapshot/m.onnx")
        Path("blobs/m.onnx").rename("snapshot/m.onnx")
        self.assertIn("with 'cp -L'", self.run_import("snapshot/m.onnx", code=2))

    def test_states_that_are_inputs_are_not_zero(self) -> None:
        graph = layer("LSTM")
        graph.input.extend(value(name, list(take(graph, name).shape)) for name in "hc")
        self.run_import(save(graph))
        self.assertTrue(tensors_of("n")["h0"].all() and tensors_of("n")["c0"].all())
        self.assert_oracle_agrees()

    def test_inputs_with_their_values_beside_the_model(self) -> None:
        graph = layer("LSTM")
        given = {"X": np.ones((SEQ, BATCH, WIDTH), np.float32)}
        given |= {name: take(graph, name) for name in "WRhc"}
        given["c"] = np.zeros_like(given["c"])
        graph.input.extend(value(name, list(given[name].shape)) for name in "WRhc")
        self.assertIn("test_data_set_0", self.run_import(save(graph), code=2))
        Path("test_data_set_0").mkdir()
        for number, array in enumerate(given.values()):
            onnx.save_tensor(numpy_helper.from_array(array), f"test_data_set_0/input_{number}.pb")
        self.assertIn("its zeros are replaced", self.run_import("m.onnx"))
        tensors = tensors_of("n")
        np.testing.assert_array_equal(tensors["x"], given["X"])
        np.testing.assert_array_equal(tensors["h0"], given["h"])
        np.testing.assert_array_equal(tensors["weight_ih_l0"][:HIDDEN], given["W"][0, :HIDDEN])
        self.assertTrue(tensors["c0"].all())

    def test_a_loop_is_run_for_its_layers_sizes(self) -> None:
        outer = layer("GRU")
        outer.node[0].input[:] = ["turned", "W", "R"]
        nodes = [
            helper.make_node("Abs", ["sizes"], ["shape"]),
            helper.make_node("Reshape", ["X", "shape"], ["turned"]),
            outer.node[0],
            helper.make_node("Identity", ["go"], ["on"]),
        ]
        count, go, on = (
            helper.make_tensor_value_info(name, kind, [])
            for name, kind in (
                ("i", TensorProto.INT64),
                ("go", TensorProto.BOOL),
                ("on", TensorProto.BOOL),
            )
        )
        body = helper.make_graph(nodes, "body", [count, go], [on, value("Y")])
        constants = {
            "sizes": np.array([BATCH, SEQ, WIDTH]),
            "two": np.array(2),
            "yes": np.array(True),
        }
        outer.initializer.extend(
            numpy_helper.from_array(item, key) for key, item in constants.items()
        )
        loop = helper.make_node("Loop", ["two", "yes"], ["Z"], body=body)
        self.run_import(
            save(helper.make_graph([loop], "g", outer.input, [value("Z")], outer.initializer))
        )
        self.assertIn(f"seq={BATCH} batch={SEQ}", case_of("n"))

    def test_a_layer_in_both_branches_is_written_once(self) -> None:
        outer, other = layer("LSTM"), layer("LSTM", "again")
        branches = {
            f"{side}_branch": helper.make_graph(graph.node, side, [], [value("Y")])
            for side, graph in (("else", outer), ("then", other))
        }
        choice = helper.make_node("If", ["which"], ["Z"], **branches)
        inputs = [*outer.input, helper.make_tensor_value_info("which", TensorProto.BOOL, [])]
        graph = helper.make_graph([choice], "g", inputs, [value("Z")], outer.initializer)
        self.assertIn("'again': it repeats 'n'", self.run_import(save(graph)))
        self.assert_written("n")

    def test_quantised_weights(self) -> None:
        """As DequantizeLinear nodes, and in ONNX Runtime's own operator."""
        fused, apart, plain = layer("LSTM"), layer("LSTM"), layer("LSTM")
        fused.node[0].op_type, fused.node[0].domain = "DynamicQuantizeLSTM", "com.microsoft"
        scale = np.linspace(0.005, 0.01, 4 * HIDDEN, dtype=np.float32)
        zero = np.full(4 * HIDDEN, 128, np.uint8)
        for name in "WR":
            take(fused, name), take(apart, name)
            steps = np.round(take(plain, name) / scale[:, None])
            levels = (steps + 128).astype(np.uint8)
            plain.initializer.append(numpy_helper.from_array(steps * scale[:, None], name))
            names = [f"{name}_levels", f"{name}_scale", f"{name}_zero"]
            apart.initializer.extend(map(numpy_helper.from_array, (levels, scale, zero), names))
            apart.node.insert(0, helper.make_node("DequantizeLinear", names, [name], axis=1))
            arrays = (levels.swapaxes(1, 2), scale[None], zero[None])
            fused.initializer.extend(map(numpy_helper.from_array, arrays, [name, *names[1:]]))
            fused.node[0].input.extend(names[1:])
        self.run_import(save(plain))
        wanted = Path(path_of("n")).read_bytes()
        for graph in (apart, fused):
            shutil.rmtree("out")
            self.assertIn("dequantised", self.run_import(save(graph)))
            self.assertEqual(Path(path_of("n")).read_bytes(), wanted)
        tensors = tensors_of("n")
        _, hn = onnxruntime.InferenceSession("m.onnx").run(None, {"X": tensors["x"]})
        np.testing.assert_allclose(tensors["hn"], hn, atol=0.02)

    def test_rough_outputs_are_not_expected_of_a_kernel(self) -> None:
        """Behind closed output gates, ONNX Runtime's sigmoid has few digits left."""
        graph = layer("LSTM")
        bias = take(graph, "B").copy()
        bias[0, HIDDEN : 2 * HIDDEN] = -14
        graph.initializer.append(numpy_helper.from_array(bias, "B"))
        self.assertIn("the oracle gives its expected values", self.run_import(save(graph)))
        self.assert_oracle_agrees()

    def test_advice_fits_the_exporter(self) -> None:
        graph = layer("RNN")
        graph.node[0].CopyFrom(helper.make_node("Tanh", ["X"], ["Y"]))
        for producer, advice in (("tf2onnx", "Keras file"), ("pytorch", "PyTorch checkpoint")):
            onnx.save(helper.make_model(graph, producer_name=producer), "m.onnx")
            self.assertIn(advice, self.run_import("m.onnx", code=2))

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
            "com.microsoft.AttnLSTM is not": layer("LSTM", domain="com.microsoft"),
        }
        graph.node.extend(other.node[0] for other in reasons.values())
        graph.node[5].input[1], graph.node[6].op_type = "given", "AttnLSTM"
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
            graph.node.append(layer("RNN", name, clip=number + 1.0).node[0])
            graph.node[-1].output[:] = [f"Y{number}"]
        self.run_import(save(graph))
        self.assert_written("up", "a.b", "A.B-2", "x_1_y_2J", "layer", "é" * 56)

    def test_nothing_is_overwritten(self) -> None:
        Path("out").mkdir()
        Path(path_of("n")).symlink_to("../elsewhere")
        self.assertIn("exists", self.run_import(save(layer("RNN")), code=2))
        self.assertFalse(Path("elsewhere").exists())

    def test_what_is_no_model_is_refused(self) -> None:
        self.assert_refuses_damage(save(layer("LSTM")))
        Path("m.onnx").write_text("version https://git-lfs.github.com/spec/v1\n")
        self.assertIn("git lfs pull", self.run_import("m.onnx", code=2))
