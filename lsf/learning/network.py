"""A small fully connected network, its gradient, and Adam."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lsf.compiling import helper, kernel

type Reals = NDArray[np.floating]

_FIRST_DECAY, _SECOND_DECAY, _LARGEST_GRADIENT = 0.9, 0.999, 1.0


@helper
def squash(z: float) -> float:
    """z / √(1 + z²). It has the shape of tanh, and unlike tanh it compiles to vector instructions."""
    return z / np.sqrt(np.float32(1.0) + z * z)


@kernel
def _activate(sums: Reals, biases: Reals) -> None:
    for row in range(len(sums)):
        for unit in range(len(biases)):
            sums[row, unit] = squash(sums[row, unit] + biases[unit])


@kernel
def _through_activation(gradient: Reals, outputs: Reals, total: Reals) -> None:
    """Multiplies `gradient` by the activation's slope, and sums its rows into `total`."""
    for unit in range(len(total)):
        total[unit] = 0.0
    for row in range(len(gradient)):
        for unit in range(len(total)):
            room = max(np.float32(1.0) - outputs[row, unit] * outputs[row, unit], np.float32(0.0))
            gradient[row, unit] *= room * np.sqrt(room)
            total[unit] += gradient[row, unit]


@helper
def _affine(layer: Reals, inputs: Reals, outputs: Reals) -> None:
    for unit in range(len(outputs)):
        outputs[unit] = layer[-1, unit]
    for i in range(0, len(inputs) - 3, 4):  # Four at a time, to spare loads and stores of the outputs.
        a, b, c, d = inputs[i], inputs[i + 1], inputs[i + 2], inputs[i + 3]
        for unit in range(len(outputs)):
            outputs[unit] += (
                a * layer[i, unit] + b * layer[i + 1, unit] + c * layer[i + 2, unit] + d * layer[i + 3, unit]
            )
    for i in range(len(inputs) - len(inputs) % 4, len(inputs)):
        for unit in range(len(outputs)):
            outputs[unit] += inputs[i] * layer[i, unit]


@helper
def evaluate_one(layers: tuple[Reals, ...], values: tuple[Reals, ...]) -> None:
    """For one input, in `values[0]`, writes each layer's outputs into the rest of `values`."""
    for index in range(len(layers)):
        outputs = values[index + 1]
        _affine(layers[index], values[index], outputs)
        if index < len(layers) - 1:
            for unit in range(len(outputs)):
                outputs[unit] = squash(outputs[unit])


class Network(NamedTuple):
    parameters: Reals
    layers: tuple[Reals, ...]
    """Views of `parameters`: (inputs + 1, outputs), with the biases as the last row."""

    @classmethod
    def over(cls, parameters: Reals, sizes: Sequence[int]) -> Network:
        shapes = [(inputs + 1, outputs) for inputs, outputs in itertools.pairwise(sizes)]
        parts = np.split(parameters, np.cumsum([math.prod(shape) for shape in shapes]))
        return cls(parameters, tuple(part.reshape(shape) for part, shape in zip(parts, shapes, strict=False)))

    @staticmethod
    def random_parameters(sizes: Sequence[int], last_gain: float, rng: np.random.Generator) -> Reals:
        layers = [
            np.vstack([rng.normal(0.0, inputs**-0.5, (inputs, outputs)), np.zeros(outputs)])
            for inputs, outputs in itertools.pairwise(sizes)
        ]
        layers[-1] *= last_gain
        return np.concatenate(layers, axis=None, dtype=np.float32)

    @property
    def sizes(self) -> list[int]:
        return [len(self.layers[0]) - 1, *(layer.shape[1] for layer in self.layers)]

    def forward(self, inputs: Reals) -> list[Reals]:
        """The inputs, (batch, size), and then each layer's outputs."""
        values = [inputs]
        for layer in self.layers[:-1]:
            values.append(values[-1] @ layer[:-1])
            _activate(values[-1], layer[-1])
        return [*values, values[-1] @ self.layers[-1][:-1] + self.layers[-1][-1]]

    def backward(self, values: list[Reals], gradient: Reals, out: Network) -> None:
        """Writes a loss's gradient into `out`, given what `forward` returned and that by the outputs."""
        out.layers[-1][-1] = gradient.sum(axis=0)
        for index in reversed(range(len(self.layers))):
            np.matmul(values[index].T, gradient, out=out.layers[index][:-1])
            if index:
                gradient = np.dot(gradient, np.ascontiguousarray(self.layers[index][:-1].T))
                _through_activation(gradient, values[index], out.layers[index - 1][-1])


@kernel
def adam(parameters: Reals, gradient: Reals, moments: Reals, step_size: float, count: int) -> None:
    """The `count`-th step, from 1, down a gradient whose norm is clipped. `moments` is (2, parameters)."""
    norm = 0.0
    for each in gradient:
        norm += each * each
    clipped = np.float32(min(1.0, _LARGEST_GRADIENT / (math.sqrt(norm) + 1e-12)))
    unbiased = np.float32(step_size * math.sqrt(1.0 - _SECOND_DECAY**count) / (1.0 - _FIRST_DECAY**count))
    first, second = moments[0], moments[1]
    for i in range(len(parameters)):
        slope = clipped * gradient[i]
        first[i] += np.float32(1.0 - _FIRST_DECAY) * (slope - first[i])
        # The tiny term keeps unused weights' moments from becoming denormal, which is very slow.
        second[i] += np.float32(1.0 - _SECOND_DECAY) * (slope * slope + np.float32(1e-20) - second[i])
        parameters[i] -= unbiased * first[i] / (np.sqrt(second[i]) + np.float32(1e-8))
