#!/usr/bin/env python3
"""Run the corpus's Triton kernels, and compare what they leave with NumPy's results."""

import json
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import harness
from launches import Argument, Array, Buffer, Launch, Output, Value, from_bfloat, groups, to_bfloat

DTYPES = {"fp16": np.float16, "fp32": np.float32, "i8": np.int8, "i32": np.int32, "i64": np.int64}
TOLERANCES = {"fp16": 2e-3, "bf16": 1e-2, "fp32": 1e-5}
"""Two or three units in the last place of the narrow types; room for long sums and fast exponentials in fp32."""

Setup = tuple[list[int], list[Argument]]
"""The grid and the arguments."""


@dataclass
class Inputs:
    """Seeded tensors in the types of one kernel's arguments. Values are handed out as doubles."""

    types: dict[str, str]
    constants: dict[str, int]
    scale: int
    random: np.random.Generator

    def kind(self, name: str) -> str:
        return self.types[name].removeprefix("*")

    def stored(self, name: str, values: Array) -> Array:
        return to_bfloat(values) if self.kind(name) == "bf16" else values.astype(DTYPES[self.kind(name)])

    def draw(self, name: str, *shape: int) -> Array:
        """Values that the argument's type holds exactly."""
        drawn = self.random.integers(-128, 128, shape) if self.kind(name) == "i8" else self.random.normal(size=shape)
        stored = self.stored(name, drawn)
        return (from_bfloat(stored) if self.kind(name) == "bf16" else stored).astype(np.float64)

    def given(self, name: str, values: Array) -> Buffer:
        return Buffer(self.stored(name, values))

    def wanted(self, name: str, want: Array, before: Array | None = None, slack: float = 1.0) -> Output:
        data = self.stored(name, np.full(want.shape, 77) if before is None else before)
        tolerance = slack * TOLERANCES.get(self.kind(name), 0.0)
        return Output(data, want=want, tolerance=tolerance, is_bfloat=self.kind(name) == "bf16")

    def tiles(self, tile: str = "TILE", whole: int = 2) -> int:
        """A length that ends inside a tile, so that masks matter. It is a multiple of 16, as the kernels assume."""
        return whole * self.constants[tile] + 48

    def flat(self) -> tuple[int, list[int]]:
        count = self.tiles(whole=3 * self.scale**2)
        return count, [groups(count, self.constants["TILE"])]

    @property
    def rows(self) -> int:
        return 5 * self.scale


def vector_add(t: Inputs) -> Setup:
    count, grid = t.flat()
    x, y = t.draw("lhs", count), t.draw("rhs", count)
    return grid, [t.given("lhs", x), t.given("rhs", y), t.wanted("dst", x + y), count]


def probabilities(x: Array) -> tuple[Array, Array]:
    """The softmax along the last axis, and the logarithm of its denominator."""
    log_sum = np.logaddexp.reduce(x, axis=-1)
    return np.exp(x - log_sum[..., None]), log_sum


def softmax(t: Inputs) -> Setup:
    width = t.constants["TILE"] - 80
    x = t.draw("src", t.rows, width)
    return [t.rows], [t.given("src", x), t.wanted("dst", probabilities(x)[0]), width]


def layer_norm(t: Inputs) -> Setup:
    width, eps = t.constants["TILE"] - 80, 0.25
    x, gain, shift = t.draw("src", t.rows, width), t.draw("gain", width), t.draw("shift", width)
    mean, scale = x.mean(1, keepdims=True), (x.var(1, keepdims=True) + eps) ** -0.5
    outputs = t.wanted("dst", (x - mean) * scale * gain + shift), t.wanted("stats", np.hstack([mean, scale]))
    return [t.rows], [t.given("src", x), t.given("gain", gain), t.given("shift", shift), *outputs, width, eps]


def rms_norm(t: Inputs) -> Setup:
    width, eps = t.tiles(), 0.25
    x, gain = t.draw("src", t.rows, width), t.draw("gain", width)
    want = x * gain / np.sqrt((x * x).mean(1, keepdims=True) + eps)
    return [t.rows], [t.given("src", x), t.given("gain", gain), t.wanted("dst", want), width, eps]


def gated(t: Inputs) -> Setup:
    count, grid = t.flat()
    gate, value = t.draw("gate", count), t.draw("value", count)
    opening = (1 + np.vectorize(math.erf)(gate / math.sqrt(2))) / 2 if t.constants["GELU"] else 1 / (1 + np.exp(-gate))
    return grid, [t.given("gate", gate), t.given("value", value), t.wanted("dst", gate * opening * value), count]


def philox(seed: int, counters: Array) -> Array:
    """The first word of Philox 4x32-10 (Salmon and others, 2011)."""
    word = 0xFFFFFFFF
    c0: Array = counters.astype(np.uint64)
    c1 = c2 = c3 = np.zeros_like(c0)
    for step in range(10):
        k0, k1 = (seed + step * 0x9E3779B9) & word, ((seed >> 32) + step * 0xBB67AE85) & word
        p0, p2 = c0 * 0xD2511F53, c2 * 0xCD9E8D57
        c0, c1, c2, c3 = (p2 >> 32) ^ c1 ^ k0, p2 & word, (p0 >> 32) ^ c3 ^ k1, p0 & word
    return c0.astype(np.uint32)


def dropout(t: Inputs) -> Setup:
    (count, grid), rate, seed = t.flat(), 0.25, 0x1234_5678_9ABC_DEF0
    x, bits = t.draw("src", count), philox(seed, np.arange(count)).view(np.int32)
    chance = np.where(bits < 0, ~bits, bits).astype(np.float32) * np.float32(4.6566127342e-10)
    want = t.wanted("dst", np.where(chance < rate, 0, x / (1 - rate)))
    return grid, [t.given("src", x), want, count, rate, Value(np.array(seed, np.int64))]


def matmul(t: Inputs) -> Setup:
    m, n, k = t.tiles("TM", t.scale), t.tiles("TN", t.scale), t.tiles("TK", 4 * t.scale)
    lhs, rhs = t.draw("lhs", m, k), t.draw("rhs", n, k)
    grid = [groups(m, t.constants["TM"]), groups(n, t.constants["TN"])]
    return grid, [t.given("lhs", lhs), t.given("rhs", rhs), t.wanted("dst", lhs @ rhs.T), m, n, k]


def attention(t: Inputs) -> Setup:
    heads, tiles, dim = 2, 1 + t.scale, t.constants["DIM"]
    length, scale = tiles * t.constants["TQ"], float(np.float32(dim**-0.5))
    q, k, v = (t.draw(name, heads, length, dim) for name in ("qs", "ks", "vs"))
    weights, log_sum = probabilities(np.where(np.tri(length), q @ k.transpose(0, 2, 1) * scale, -np.inf))
    # The kernel rounds the weights to fp16 on the way.
    outputs = t.wanted("dst", weights @ v, slack=3), t.wanted("lse", log_sum / math.log(2))
    return [tiles, heads], [t.given("qs", q), t.given("ks", k), t.given("vs", v), *outputs, length, scale]


def cumsum(t: Inputs) -> Setup:
    x = t.draw("src", t.rows, t.tiles())
    return [t.rows], [t.given("src", x), t.wanted("dst", x.cumsum(1)), t.tiles()]


def argmax(t: Inputs) -> Setup:
    width = t.constants["TILE"] - 80
    x = np.floor(t.draw("src", t.rows, width))  # with ties, of which the first wins
    return [t.rows], [t.given("src", x), t.wanted("dst", x.argmax(1)), width]


def histogram(t: Inputs) -> Setup:
    (count, grid), low, step, bins = t.flat(), -2.0, 0.25, 15
    # Eighths add up exactly in any order, and the odd sixteenth keeps them off the edges of the bins.
    x = np.round(t.draw("src", count) * 8) / 8 + 1 / 16
    slots, before = np.clip((x - low) // step, 0, bins - 1).astype(int), np.arange(bins)
    tallies = t.wanted("tallies", before + np.bincount(slots, minlength=bins), before)
    sums = t.wanted("sums", before + np.bincount(slots, x, bins), before)
    return grid, [t.given("src", x), tallies, sums, count, low, step, bins]


def rotary(t: Inputs) -> Setup:
    heads, half, log_base = t.constants["HEADS"] - 3, t.constants["HALF"], 9.25
    data, positions = t.draw("data", t.rows, heads, 2, half), t.random.integers(1, 500, t.rows)
    turn = np.exp(1j * positions[:, None, None] * np.exp(-log_base * np.arange(half) / half))
    turned = (data[:, :, 0] + 1j * data[:, :, 1]) * turn
    want = t.wanted("data", np.stack([turned.real, turned.imag], 2), data)
    return [t.rows], [want, t.given("positions", positions), heads, log_base]


def cross_entropy(t: Inputs) -> Setup:
    width = t.tiles()
    logits, labels = t.draw("logits", t.rows, width), t.random.integers(0, width, t.rows)
    gradient, log_sum = probabilities(logits)
    gradient[np.arange(t.rows), labels] -= 1
    losses = log_sum - logits[np.arange(t.rows), labels]
    # A row with a negative label is left alone. Its large values would loosen the tolerance for the gradients.
    logits[1] *= 2**-13
    labels[1], losses[1], gradient[1] = -1, 0, logits[1]
    return [t.rows], [
        t.wanted("logits", gradient, logits),
        t.given("labels", labels),
        t.wanted("losses", losses),
        width,
    ]


SETUPS: dict[str, Callable[[Inputs], Setup]] = {
    setup.__name__: setup
    for setup in (
        vector_add, softmax, layer_norm, rms_norm, gated, dropout, matmul,
        attention, cumsum, argmax, histogram, rotary, cross_entropy,
    )
}  # fmt: skip


def launches(corpus: Path, scale: int, target: str = "sm_80", folder: str = "triton") -> Iterator[Launch]:
    unused_scratch = [Value(np.zeros(1, np.uint64))] * 2
    for description in sorted((corpus / folder / target).glob("*.json")):
        ir, about = description.with_suffix(".ll"), json.loads(description.read_text())
        inputs = Inputs(about["arguments"], about["constants"], scale, np.random.default_rng(list(ir.stem.encode())))
        grid, arguments = SETUPS[about["kernel"]](inputs)
        gpu = "sm_90a" if "wgmma" in ir.read_text() else target
        shape = (grid, [about["block"]], [*arguments, *unused_scratch], about["shared_bytes"])
        yield Launch(f"{ir.stem} ({gpu})", ir, gpu, about["kernel"], *shape)


if __name__ == "__main__":
    sys.exit(harness.check(__doc__, launches))
