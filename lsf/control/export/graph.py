"""Builds an ONNX graph from expressions that read like NumPy's. All tensors are float32, (batch, size)."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper

_OPSET, _IR_VERSION = 17, 8
"""Old enough for the runtimes that robots' computers have."""


class Tensor:
    __array_ufunc__ = None  # So that `array * tensor` comes here.

    def __init__(self, graph: Graph, name: str) -> None:
        self.graph, self.name = graph, name

    def op(self, kind: str, *others: Operand, **attributes: Any) -> Tensor:
        return self.graph.op(kind, self, *others, **attributes)

    def __add__(self, other: Operand) -> Tensor:
        return self.op("Add", other)

    def __sub__(self, other: Operand) -> Tensor:
        return self.op("Sub", other)

    def __rsub__(self, other: Operand) -> Tensor:
        return self.graph.op("Sub", other, self)

    def __mul__(self, other: Operand) -> Tensor:
        return self.op("Mul", other)

    def __truediv__(self, other: Operand) -> Tensor:
        return self.op("Div", other)

    def __matmul__(self, other: Operand) -> Tensor:
        return self.op("MatMul", other)

    __radd__, __rmul__ = __add__, __mul__

    def __lt__(self, other: Operand) -> Tensor:
        """1 where it holds, else 0."""
        return self.op("Less", other).op("Cast", to=TensorProto.FLOAT)

    def __ge__(self, other: Operand) -> Tensor:
        return 1.0 - (self < other)

    def __getitem__(self, columns: ArrayLike) -> Tensor:
        return self.op("Gather", self.graph.constant(np.atleast_1d(columns), np.int64), axis=1)

    def clip(self, low: Operand, high: Operand) -> Tensor:
        return self.op("Max", low).op("Min", high)

    def max(self) -> Tensor:
        return self.op("ReduceMax", axes=[1])

    def sum(self) -> Tensor:
        return self.op("ReduceSum", self.graph.constant([1], np.int64))

    def choose(self, one: Operand, other: Operand) -> Tensor:
        """`one` where this is 1, and `other` where it is 0."""
        return self.op("Cast", to=TensorProto.BOOL).op("Where", one, other)

    def times_one_of(self, matrices: ArrayLike, index: Tensor) -> Tensor:
        """Each row times `matrices[index]`, with its own index."""
        chosen = self.graph.op("Gather", matrices, index.op("Cast", to=TensorProto.INT64), axis=0)
        rows = self.op("Unsqueeze", self.graph.constant([1, 2], np.int64))
        return (rows @ chosen).op("Flatten")

    def join(self, *others: Tensor) -> Tensor:
        return self.op("Concat", *others, axis=1)


type Operand = Tensor | ArrayLike


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []

    def input(self, name: str, size: int) -> Tensor:
        self.inputs.append(_described(name, size))
        return Tensor(self, name)

    def constant(self, values: ArrayLike, kind: type = np.float32) -> Tensor:
        self.constants.append(numpy_helper.from_array(np.asarray(values, kind), f"c{len(self.constants)}"))
        return Tensor(self, self.constants[-1].name)

    def op(self, kind: str, *operands: Operand, **attributes: Any) -> Tensor:
        names = [(each if isinstance(each, Tensor) else self.constant(each)).name for each in operands]
        self.nodes.append(helper.make_node(kind, names, [f"t{len(self.nodes)}"], **attributes))
        return Tensor(self, self.nodes[-1].output[0])

    def model(self, outputs: dict[str, tuple[Tensor, int]], metadata: dict[str, str]) -> onnx.ModelProto:
        named = [helper.make_node("Identity", [tensor.name], [name]) for name, (tensor, _) in outputs.items()]
        described = [_described(name, size) for name, (_, size) in outputs.items()]
        graph = helper.make_graph([*self.nodes, *named], "controller", self.inputs, described, self.constants)
        opsets = [helper.make_opsetid("", _OPSET)]
        model = helper.make_model(graph, producer_name="lsf", opset_imports=opsets, ir_version=_IR_VERSION)
        helper.set_model_props(model, metadata)
        onnx.checker.check_model(model, full_check=True)
        return model


def _described(name: str, size: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", size])
