"""Computations for tinygrad, each with NumPy's result, and a device that runs their kernels in the simulator."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from unittest import mock

import numpy as np
from tinygrad import Context, Tensor, dtypes
from tinygrad.device import Allocator, Program
from tinygrad.runtime import ops_null

import warpsmith


class HostMemory(Allocator):  # type: ignore[misc]
    def _alloc(self, size: int, options: object) -> Any:
        return np.zeros(size, np.uint8)

    def _offset(self, buffer: Any, size: int, offset: int) -> Any:
        return buffer[offset : offset + size]

    def _copyin(self, buffer: Any, source: memoryview) -> None:
        buffer[:] = np.frombuffer(source, np.uint8)

    def _copyout(self, target: memoryview, buffer: Any) -> None:
        target[:] = buffer.tobytes()


class Simulated(Program):  # type: ignore[misc]
    def __init__(self, device: object, program: Any) -> None:
        self.program = program

    def __call__(self, *buffers: Any, global_size: Any, local_size: Any, vals: Any = (), **_: object) -> None:
        values = [struct.pack("<i", value) for value in vals]
        warpsmith.run(self.program.lib, self.program.name, global_size, local_size, *buffers, *values)


@contextmanager
def simulating(gpu: str) -> Iterator[None]:
    """tinygrad's device that computes nothing then renders for `gpu`, and does compute."""
    device = mock.patch.multiple(ops_null, NullAllocator=HostMemory, NullProgram=Simulated)
    with device, Context(DEV=f"NULL:AMDLLVM:{gpu}", CACHELEVEL=0):
        yield


@dataclass(frozen=True)
class Case:
    name: str
    inputs: tuple[Any, ...]
    compute: Callable[..., Tensor]
    want: Any
    tolerance: float = 1e-5

    def run(self) -> Any:
        return self.compute(*map(Tensor, self.inputs)).numpy()


def cases() -> list[Case]:
    random = np.random.default_rng(0)
    x, y, image, filters = (
        random.normal(size=shape).astype(np.float32) for shape in ((64, 96), (96, 32), (1, 4, 18, 18), (8, 4, 3, 3))
    )
    half_x, half_y, numbers = x.astype(np.float16), y.astype(np.float16), random.integers(-999, 999, 512, np.int32)
    windows = np.lib.stride_tricks.sliding_window_view(image[0], (3, 3), (1, 2))
    gelu = 0.5 * x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
    normalized = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)
    exact_product = half_x.astype(np.float64) @ half_y.astype(np.float64)
    return [
        Case("gelu", (x,), Tensor.gelu, gelu),
        Case("sum", (x,), Tensor.sum, x.sum(dtype=np.float64), 1e-4),
        Case("matmul", (x, y), Tensor.matmul, x.astype(np.float64) @ y),
        Case("matmul_f16", (half_x, half_y), lambda a, b: a.matmul(b, dtype=dtypes.float), exact_product, 1e-2),
        Case("softmax", (x,), Tensor.softmax, np.exp(x) / np.exp(x).sum(1, keepdims=True)),
        Case("layer_norm", (x,), Tensor.layernorm, normalized),
        Case("convolution", (image, filters), Tensor.conv2d, np.einsum("cyxij,fcij->fyx", windows, filters)[None]),
        Case("argmax", (x,), lambda a: a.argmax(1), x.argmax(1), 0),
        Case("cumsum", (numbers,), lambda a: (a // 7).cumsum(), (numbers // 7).cumsum(), 0),
        Case("sine", (x,), lambda a: a.sin() * (a.abs() + 1).log(), np.sin(x) * np.log(np.abs(x) + 1)),
    ]
