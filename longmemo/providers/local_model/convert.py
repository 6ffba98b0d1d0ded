"""Convert BERT or XLM-RoBERTa safetensors to an int8 ONNX graph, without torch."""

import json
import math
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from longmemo.core.errors import UnavailableError
from longmemo.providers.local_model.model_files import ONNX_DATA

Array = NDArray[Any]

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_WORDS = "embeddings.word_embeddings.weight"
# Processors without VNNI add pairs of products in 16 bits, which larger weights would overflow.
_WEIGHT_PEAK = 64
# onnxruntime maps aligned weights from the file, so only the rows of words in use take memory.
_ALIGNMENT = 1 << 16
_ROWS_AT_ONCE = 8192


def convert(safetensors: Path, config: dict[str, Any], target: Path) -> None:
    """Write a graph from `input_ids` and `attention_mask` to `last_hidden_state`, with its weights beside it."""
    with target.with_name(target.name + ONNX_DATA).open("wb") as data:
        graph = _Graph(_Weights(safetensors), config, data)
        hidden, mask = graph.embeddings(), graph.padding_mask()
        for layer in range(config["num_hidden_layers"]):
            hidden = graph.layer(hidden, mask, f"encoder.layer.{layer}")
    graph.nodes.append(helper.make_node("Identity", [hidden], ["last_hidden_state"]))
    shape = ["texts", "tokens"]
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, shape) for name in ("input_ids", "attention_mask")]
    output = helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, [*shape, config["hidden_size"]])
    model = helper.make_model(
        helper.make_graph(graph.nodes, "encoder", inputs, [output], graph.constants),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)],
        ir_version=8,
    )
    onnx.save(model, target)


def first_position(config: dict[str, Any]) -> int:
    """RoBERTa counts positions from just past its padding id."""
    return int(config.get("pad_token_id", 1)) + 1 if "roberta" in config.get("model_type", "") else 0


class _Weights:
    def __init__(self, path: Path) -> None:
        self._path = path
        with path.open("rb") as file:
            length = int.from_bytes(file.read(8), "little")
            if not 0 < length < path.stat().st_size:
                raise UnavailableError(f"{path.name} holds no weights; in a git clone, run `git lfs pull`.")
            self._header = json.loads(file.read(length))
        self._start = 8 + length
        self._prefix = next((name.removesuffix(_WORDS) for name in self._header if name.endswith(_WORDS)), "")

    def shape(self, name: str) -> list[int]:
        return list(self._entry(name)["shape"])

    def read(self, name: str, first: int = 0, rows: int | None = None) -> Array:
        entry = self._entry(name)
        length, *rest = entry["shape"]
        stored, width = np.dtype(_STORED_AS[entry["dtype"]]), math.prod(rest)
        rows = min(rows or length, length - first)
        offset = self._start + entry["data_offsets"][0] + first * width * stored.itemsize
        values = np.fromfile(self._path, stored, rows * width, offset=offset).reshape(rows, *rest)
        if entry["dtype"] == "BF16":  # the upper half of a float32
            return (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32)

    def _entry(self, name: str) -> Any:
        older = name.replace("LayerNorm.weight", "LayerNorm.gamma").replace("LayerNorm.bias", "LayerNorm.beta")
        if entry := self._header.get(self._prefix + name) or self._header.get(self._prefix + older):
            return entry
        raise UnavailableError(f"{self._path.name} has no {name}.")


def _quantise(rows: Array, peak: int) -> tuple[Array, Array]:
    """Whole numbers up to `peak`, and the scale of each row."""
    scales = np.maximum(np.abs(rows).max(axis=1), 1e-12).astype(np.float32) / np.float32(peak)
    return np.rint(rows / scales[:, None]).astype(np.int8), scales


class _Graph:
    """Each method adds nodes and returns the name of their result."""

    def __init__(self, weights: _Weights, config: dict[str, Any], data: BinaryIO) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self._weights, self._config, self._data = weights, config, data

    def embeddings(self) -> str:
        starts = range(0, self._weights.shape(_WORDS)[0], _ROWS_AT_ONCE)
        parts = [_quantise(self._weights.read(_WORDS, first, _ROWS_AT_ONCE), 127) for first in starts]
        table, scales = (np.concatenate(column) for column in zip(*parts, strict=True))
        words = self._op("Cast", self._op("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        words = self._op("Mul", words, self._op("Gather", scales[:, None], "input_ids"))
        positions = self._weights.read("embeddings.position_embeddings.weight", first_position(self._config))
        positions += self._weights.read("embeddings.token_type_embeddings.weight")[0]
        length = self._op("Shape", "input_ids", start=1)
        used = self._op("Slice", positions, np.array([0], np.int64), length)
        return self._normalise(self._op("Add", words, used), "embeddings")

    def padding_mask(self) -> str:
        padding = self._op("Sub", np.float32(1), self._op("Cast", "attention_mask", to=TensorProto.FLOAT))
        return self._op("Unsqueeze", self._op("Mul", padding, np.float32(-1e9)), np.array([1, 2], np.int64))

    def layer(self, hidden: str, mask: str, name: str) -> str:
        attended = self._dense(
            self._attention(hidden, mask, f"{name}.attention.self"), f"{name}.attention.output.dense"
        )
        hidden = self._normalise(self._op("Add", attended, hidden), f"{name}.attention.output")
        wide = self._op("Gelu", self._dense(hidden, f"{name}.intermediate.dense"), domain="com.microsoft")
        return self._normalise(self._op("Add", self._dense(wide, f"{name}.output.dense"), hidden), f"{name}.output")

    def _attention(self, hidden: str, mask: str, name: str) -> str:
        heads = self._config["num_attention_heads"]
        width = self._config["hidden_size"] // heads
        tokens = self._quantise_tokens(hidden)

        def by_head(part: str, order: list[int]) -> str:
            projected = self._project(*tokens, f"{name}.{part}")
            split = self._op("Reshape", projected, np.array([0, 0, heads, width], np.int64))
            return self._op("Transpose", split, perm=order)

        scores = self._op("MatMul", by_head("query", [0, 2, 1, 3]), by_head("key", [0, 2, 3, 1]))
        scores = self._op("Add", self._op("Mul", scores, np.float32(width**-0.5)), mask)
        mixed = self._op("MatMul", self._op("Softmax", scores, axis=-1), by_head("value", [0, 2, 1, 3]))
        return self._op("Reshape", self._op("Transpose", mixed, perm=[0, 2, 1, 3]), np.array([0, 0, -1], np.int64))

    def _dense(self, hidden: str, name: str) -> str:
        return self._project(*self._quantise_tokens(hidden), name)

    def _quantise_tokens(self, hidden: str) -> tuple[str, str]:
        # A scale for each token, where onnxruntime's own quantiser takes one for the whole batch:
        # that is less exact, and lets the texts of a batch change each other's vectors.
        peak = self._op("Max", self._op("ReduceMax", self._op("Abs", hidden), axes=[-1]), np.float32(1e-12))
        return self._op("QuantizeLinear", self._op("Div", hidden, peak), np.float32(1 / 127), np.uint8(128)), peak

    def _project(self, tokens: str, peak: str, name: str) -> str:
        weights, scales = _quantise(self._weights.read(f"{name}.weight"), _WEIGHT_PEAK)
        inputs = (tokens, weights.T, np.float32(1 / 127), scales, np.uint8(128))
        product = self._op("MatMulIntegerToFloat", *inputs, domain="com.microsoft")
        return self._op("Add", self._op("Mul", product, peak), self._weights.read(f"{name}.bias"))

    def _normalise(self, hidden: str, name: str) -> str:
        gain, bias = (self._weights.read(f"{name}.LayerNorm.{part}") for part in ("weight", "bias"))
        return self._op("LayerNormalization", hidden, gain, bias, epsilon=self._config.get("layer_norm_eps", 1e-12))

    def _op(self, kind: str, *inputs: str | Array | np.generic, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(np.asarray(value)) for value in inputs]
        result = f"{kind}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def _constant(self, values: Array) -> str:
        name = f"constant_{len(self.constants)}"
        if values.nbytes < _ALIGNMENT:
            self.constants.append(numpy_helper.from_array(values, name))
            return name
        self._data.write(bytes(-self._data.tell() % _ALIGNMENT))
        kind = helper.np_dtype_to_tensor_dtype(values.dtype)
        tensor = TensorProto(name=name, dims=values.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        place = {"location": Path(self._data.name).name, "offset": self._data.tell(), "length": values.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._data.write(np.ascontiguousarray(values).data)
        self.constants.append(tensor)
        return name
