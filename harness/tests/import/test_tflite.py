"""TFLite's files, built here field by field after its schema."""

import shutil
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from import_support import ImportTest, case_of, expect, tensors_of
from keras_support import keras_weights, keras_y, relu

LSTM, SEQUENCE_LSTM, BIDIRECTIONAL_LSTM, WHILE = 16, 44, 52, 119
RELU, TANH = np.int8(1), np.int8(4)
TYPES = {"float32": 0, "int32": 2, "int8": 9}
SCALE = np.float32(1 / 128)
WEIGHTS = [np.round(array * 127) * SCALE for array in keras_weights("LSTM", 3, 4)]
Table = dict[int, Any]  # By the numbers of its fields.


def build(builder: Any, value: Any) -> int:
    """A table from a dict, and a vector from an array or from a list of tables."""
    if isinstance(value, np.ndarray):
        return int(builder.CreateNumpyVector(value))
    if isinstance(value, list):
        items = [build(builder, item) for item in value]
        builder.StartVector(4, len(items), 4)
        for item in reversed(items):
            builder.PrependUOffsetTRelative(item)
        return int(builder.EndVector())
    offsets = {
        field: build(builder, item) for field, item in value.items() if not np.isscalar(item)
    }
    builder.StartObject(max(value, default=0) + 1)
    for field, item in value.items():
        if field in offsets:
            builder.PrependUOffsetTRelativeSlot(field, offsets[field], 0)
        else:
            getattr(builder, f"Prepend{item.dtype.name.title()}Slot")(field, item.item(), None)
    return int(builder.EndObject())


def direction(weights: list[Any], start: int = 0) -> Table:
    """The operator's inputs, by their positions."""
    return {
        start + first + gate: part
        for first, array in zip((1, 5, 12), weights, strict=True)
        for gate, part in enumerate(np.split(array.T, 4))
    }


def save(code: int, x_shape: list[int], inputs: Table, options: Table) -> str:
    name = np.frombuffer(b"lstm;fused", np.uint8)
    tensors: list[Table] = [{0: np.array(x_shape, np.int32)}, {3: name}]
    buffers: list[Table] = [{}]
    places = np.array([0] + [-1] * 47, np.int32)
    for place, array in inputs.items():
        places[place] = len(tensors)
        kind, buffer = np.int8(TYPES[array.dtype.name]), np.uint32(len(buffers))
        scales = {2: np.array([SCALE]), 3: np.zeros(1, np.int64)}
        tensors.append({0: np.array(array.shape, np.int32), 1: kind, 2: buffer, 4: scales})
        buffers.append({0: np.frombuffer(array.tobytes(), np.uint8)})
    operator = {1: places, 2: np.array([1], np.int32), 4: options}
    builder = flatbuffers.Builder()
    model = {1: [{3: np.int32(code)}], 2: [{0: tensors, 3: [operator]}], 4: buffers}
    builder.Finish(build(builder, model), b"TFL3")
    Path("m.tflite").write_bytes(builder.Output())
    shutil.rmtree("out", ignore_errors=True)
    return "m.tflite"


class TFLite(ImportTest):
    def test_each_operator(self) -> None:
        backward = keras_weights("LSTM", 3, 4)
        one, both = direction(WEIGHTS), direction(WEIGHTS) | direction(backward, 17)
        for code, shape, inputs, options, sizes in (
            (LSTM, [2, 3], one, {}, "seq=1 batch=2"),
            (SEQUENCE_LSTM, [2, 5, 3], one, {}, "seq=5 batch=2"),
            (SEQUENCE_LSTM, [2, 5, 3], one, {3: np.int8(1)}, "seq=2 batch=5"),
            (BIDIRECTIONAL_LSTM, [2, 5, 3], both, {}, "seq=2 batch=5"),
        ):
            self.run_import(save(code, shape, inputs, {0: RELU} | options))
            self.assertIn(sizes, case_of("lstm"))
            self.assertTrue(tensors_of("lstm")["h0"].all())
            sides = enumerate([WEIGHTS, backward] if inputs is both else [WEIGHTS])
            expect("lstm", y=np.dstack([keras_y("lstm", item, side, relu) for side, item in sides]))
            self.assert_oracle_agrees()

    def test_int8_weights_are_dequantised(self) -> None:
        kinds = (np.int8, np.int8, np.int32)
        levels = [(array / SCALE).astype(kind) for array, kind in zip(WEIGHTS, kinds, strict=True)]
        printed = self.run_import(save(SEQUENCE_LSTM, [1, 5, 3], direction(levels), {0: TANH}))
        self.assertIn("dequantised", printed)
        expect("lstm", y=keras_y("lstm", WEIGHTS))
        self.assert_oracle_agrees()

    def test_peepholes_a_projection_and_a_clip(self) -> None:
        peepholes, projection = WEIGHTS[1][:3, :4], WEIGHTS[1][:2, 4:8]
        inputs = direction([WEIGHTS[0], WEIGHTS[1][:2], WEIGHTS[2]])
        inputs |= dict(enumerate(peepholes, 9)) | {16: projection}
        self.run_import(save(SEQUENCE_LSTM, [1, 5, 3], inputs, {0: TANH, 1: np.float32(10)}))
        self.assertRegex(case_of("lstm"), "cell_clip=10.* proj=2 peephole=1")
        np.testing.assert_array_equal(tensors_of("lstm")["weight_peephole_l0"], peepholes)
        np.testing.assert_array_equal(tensors_of("lstm")["weight_hr_l0"], projection)
        self.assert_oracle_agrees()

    def test_what_has_no_equivalent_is_named(self) -> None:
        plain, vector = direction(WEIGHTS), WEIGHTS[2][:4]
        coupled = {place: item for place, item in plain.items() if place not in (1, 5, 12)}
        projected = plain | {16: WEIGHTS[1][:, :4]}
        for code, inputs, options, reason in (
            (SEQUENCE_LSTM, coupled, {}, "CIFG"),
            (SEQUENCE_LSTM, plain | {21: vector}, {}, "layer normalisation"),
            (SEQUENCE_LSTM, projected | {17: vector}, {}, "the bias of its projection"),
            (SEQUENCE_LSTM, projected, {2: np.float32(3)}, "proj_clip"),
            (SEQUENCE_LSTM, plain, {0: np.int8(3)}, "relu6"),
            (WHILE, plain, {}, "import the Keras file"),
        ):
            path = save(code, [1, 5, 3], inputs, {0: TANH} | options)
            self.assertIn(reason, self.run_import(path, code=2))

    def test_what_is_no_model_is_refused(self) -> None:
        self.assert_refuses_damage(save(SEQUENCE_LSTM, [1, 5, 3], direction(WEIGHTS), {0: TANH}))
