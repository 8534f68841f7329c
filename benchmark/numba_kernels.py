"""Kernels in Numba's CUDA dialect, each with a launch and NumPy's result."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numba
import numpy as np
from numba import cuda, float32

CAPABILITY = (8, 0)
TILE = 16


def without_gpu() -> AbstractContextManager[Any]:
    """Numba asks the current GPU for its capability whenever it compiles a device function."""
    device = SimpleNamespace(compute_capability=CAPABILITY, supports_float16=True)
    contexts = SimpleNamespace(get_or_create_context=lambda _: SimpleNamespace(device=device))
    return mock.patch("numba.cuda.cudadrv.devices._runtime", contexts)


def saxpy(out, a, x):
    i = cuda.grid(1)
    if i < out.size:
        out[i] += a * x[i]


def matmul(out, lhs, rhs):
    left, right = cuda.shared.array((TILE, TILE), float32), cuda.shared.array((TILE, TILE), float32)
    col, row = cuda.grid(2)
    x, y, total = cuda.threadIdx.x, cuda.threadIdx.y, float32(0)
    for start in range(0, lhs.shape[1], TILE):
        left[y, x], right[y, x] = lhs[row, start + x], rhs[start + y, col]
        cuda.syncthreads()
        for k in range(TILE):
            total += left[y, k] * right[k, x]
        cuda.syncthreads()
    out[row, col] = total


def warp_sum(out, x):
    total = 0
    for i in range(cuda.grid(1), x.size, cuda.gridsize(1)):
        total += x[i]
    for step in range(5):
        total += cuda.shfl_down_sync(0xFFFFFFFF, total, 16 >> step)
    if cuda.laneid == 0:
        cuda.atomic.add(out, 0, total)


def histogram(out, x):
    i = cuda.grid(1)
    if i < x.size:
        cuda.atomic.add(out, min(int(abs(x[i]) * 4), out.size - 1), 1.0)


def prefix_sum(out, x):
    sums, i = cuda.shared.array(128, numba.int32), cuda.threadIdx.x
    sums[i], step = x[i], 1
    while step < 128:
        cuda.syncthreads()
        before = sums[i - step] if i >= step else 0
        cuda.syncthreads()
        sums[i] += before
        step *= 2
    out[i] = sums[i]


def blur(out, image):
    x, y = cuda.grid(2)
    if 0 < y < image.shape[0] - 1 and 0 < x < image.shape[1] - 1:
        total = 0.0
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                total += image[y + dy, x + dx]
        out[y - 1, x - 1] = total / 9


@cuda.jit(device=True)
def normal_cdf(x):
    return (1 + math.erf(x / math.sqrt(2))) / 2


def black_scholes(out, price, years):
    i = cuda.grid(1)
    if i < out.size:
        spread = 0.3 * math.sqrt(years[i])
        d = (math.log(price[i]) + 0.02 * years[i]) / spread + spread / 2
        out[i] = price[i] * normal_cdf(d) - math.exp(-0.02 * years[i]) * normal_cdf(d - spread)


def waves(out, x):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = math.sin(x[i]) * math.tanh(x[i]) + math.atan2(x[i], float32(2)) + math.pow(abs(x[i]), float32(1.5))


@cuda.jit(device=True)
def escape_time(point):
    z = 0j
    for step in range(20):
        z = z * z + point
        if z.real * z.real + z.imag * z.imag > 4:
            return step
    return 20


def mandelbrot(out, points):
    i = cuda.grid(1)
    if i < out.size:
        out[i] = escape_time(points[i])


def median(out, x):
    row, values = cuda.grid(1), cuda.local.array(9, float32)
    if row < out.size:
        for count in range(9):
            at = count
            while at > 0 and values[at - 1] > x[row, count]:
                values[at] = values[at - 1]
                at -= 1
            values[at] = x[row, count]
        out[row] = values[4]


@dataclass(frozen=True)
class Case:
    """The first argument is the output."""

    kernel: Callable[..., None]
    grid: Sequence[int]
    block: Sequence[int]
    arguments: tuple[Any, ...]
    want: Any

    def compile(self, **options: Any) -> str:
        signature = tuple(map(numba.typeof, self.arguments))
        with without_gpu():
            return cuda.compile_ptx(self.kernel, signature, cc=CAPABILITY, **options)[0]


def cases() -> list[Case]:
    random = np.random.default_rng(0)
    x, lhs, rhs, rows = (random.normal(size=shape).astype(np.float32) for shape in (500, (32, 48), (48, 16), (100, 9)))
    counts, image = random.integers(-99, 99, 1000, np.int32), random.normal(size=(20, 30))
    price, years = random.uniform(0.5, 2, (2, 100))
    points = random.uniform(-1.5, 0.5, 200) + 1j * random.uniform(-1, 1, 200)

    cdf = np.vectorize(normal_cdf.py_func)
    spread = 0.3 * np.sqrt(years)
    d = (np.log(price) + 0.02 * years) / spread + spread / 2
    calls = price * cdf(d) - np.exp(-0.02 * years) * cdf(d - spread)
    bins = np.bincount(np.minimum(np.abs(x) * 4, 7).astype(int), minlength=8)
    means = np.lib.stride_tricks.sliding_window_view(image, (3, 3)).mean((2, 3))
    curve = np.sin(x) * np.tanh(x) + np.arctan2(x, 2) + np.abs(x) ** 1.5
    times = np.vectorize(escape_time.py_func)(points)
    return [
        Case(saxpy, [4], [128], (np.ones_like(x), np.float32(3), x), 1 + 3 * x),
        Case(matmul, [1, 2], [TILE, TILE], (np.zeros((32, 16), np.float32), lhs, rhs), lhs @ rhs),
        Case(warp_sum, [2], [64], (np.zeros(1, np.int64), counts), [counts.sum()]),
        Case(histogram, [4], [128], (np.zeros(8), x), bins),
        Case(prefix_sum, [1], [128], (np.zeros(128, np.int32), counts), counts[:128].cumsum()),
        Case(blur, [2, 2], [16, 16], (np.zeros((18, 28)), image), means),
        Case(black_scholes, [1], [128], (np.zeros(100), price, years), calls),
        Case(waves, [4], [128], (np.zeros_like(x), x), curve),
        Case(mandelbrot, [2], [128], (np.zeros(200, np.uint8), points), times),
        Case(median, [1], [128], (np.zeros(100, np.float32), rows), np.median(rows, 1)),
    ]
