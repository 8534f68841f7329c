"""Launches of darktable's filters on seeded images. The corpus builds them with images as plain buffers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from launches import Argument, Array, Buffer, Launch, Output, Shared, Value, groups

CHANNELS = 4
HEADER_BYTES = 16
TILE, ROW, COLUMN = (16, 6), (40, 1), (1, 40)
"""Work-groups that end in a partial warp, and that overhang the image."""

Filter = tuple[str, Sequence[int], list[Argument]]
"""A kernel, its work-group and its arguments."""


@dataclass
class Canvas:
    width: int
    height: int
    random: np.random.Generator

    def floats(self, *shape: int) -> Array:
        """Mostly between 0 and 1, with a few beyond either end."""
        return self.random.uniform(-0.1, 1.1, shape).astype(np.float32)

    def image(self) -> Buffer:
        """A pointer to the pixels, the width and the height, and then the pixels."""
        header = np.array([0, 0, self.width, self.height], np.int32).view(np.float32)
        return Buffer(np.vstack([header, self.floats(self.height * self.width, CHANNELS)]), HEADER_BYTES)

    def result(self) -> Output:
        return Output(self.image().data, HEADER_BYTES)

    def plane(self, channels: int = 1) -> Array:
        return self.floats(self.height, self.width, channels)

    @property
    def size(self) -> list[Argument]:
        return [self.width, self.height]


def ints(*values: int) -> Array:
    return np.array(values, np.int32)


def blurs(c: Canvas) -> Iterator[Filter]:
    yield "convolve", TILE, [c.image(), c.image(), c.result(), *c.size, 2]


def demosaic_other(c: Canvas) -> Iterator[Filter]:
    bayer, x_trans = 0x16161616, 9
    grey = replace(c.result(), defined=np.arange(CHANNELS) < 3)  # the kernel leaves alpha undefined
    yield "passthrough_monochrome", TILE, [c.image(), grey, *c.size]
    for filters in (bayer, x_trans):
        pattern = Buffer(c.random.integers(0, 3, (6, 6), np.uint8))
        yield "passthrough_color", TILE, [c.image(), c.result(), *c.size, 3, 5, filters, pattern]
    zoom: list[Argument] = [c.image(), c.result(), *c.size, 1, 2, *c.size, 0.7, bayer]
    yield "clip_and_zoom_demosaic_passthrough_monochrome", TILE, zoom


def hazeremoval(c: Canvas) -> Iterator[Filter]:
    for box in ("min_x", "min_y", "max_x", "max_y"):
        yield f"hazeremoval_box_{box}", TILE, [*c.size, c.image(), c.result(), 3]
    yield "hazeremoval_transision_map", TILE, [*c.size, c.image(), c.result(), 0.6, 0.9, 0.8, 0.7]
    yield "hazeremoval_dehaze", TILE, [*c.size, c.image(), c.image(), c.result(), 0.2, 0.9, 0.8, 0.7]


def liquify(c: Canvas) -> Iterator[Filter]:
    reach, resolution = 3, 20
    region = Buffer(ints(0, 0, c.width, c.height, 0))
    shifts = np.where(c.plane() < 0.2, 0, 6 * c.plane(2) - 3)
    weights = [Buffer(ints(reach, resolution)), Buffer(c.floats(reach * resolution + 2) + 0.2)]
    extent = Buffer(ints(2, 1, c.width, c.height))
    yield "warp_kernel", TILE, [c.image(), c.result(), region, region, Buffer(shifts), extent, *weights]


def lut3d(c: Canvas) -> Iterator[Filter]:
    level = 5
    for method in ("tetrahedral", "trilinear", "pyramid"):
        yield f"lut3d_{method}", TILE, [c.image(), c.result(), *c.size, Buffer(c.floats(level**3, 3)), level]
    yield "lut3d_none", TILE, [c.image(), c.result(), *c.size]


def nlmeans(c: Canvas) -> Iterator[Filter]:
    shift, patch = Value(ints(2, -3)), 4
    line = Shared(4 * (max(ROW) + 2 * patch))
    yield "nlmeans_init", TILE, [Output(c.plane(CHANNELS)), *c.size]
    yield "nlmeans_dist", TILE, [c.image(), Output(c.plane()), *c.size, shift, 0.7, 1.3]
    yield "nlmeans_horiz", ROW, [Buffer(c.plane()), Output(c.plane()), *c.size, shift, patch, line]
    yield "nlmeans_vert", COLUMN, [Buffer(c.plane()), Output(c.plane()), *c.size, shift, patch, 0.4, line]
    yield "nlmeans_accu", TILE, [c.image(), Output(c.plane(CHANNELS)), Buffer(c.plane()), *c.size, shift]
    sums, weight = Buffer(c.plane(CHANNELS) + 0.5), Value(c.floats(CHANNELS))
    yield "nlmeans_finish", TILE, [c.image(), sums, c.result(), *c.size, weight]


def sharpen(c: Canvas) -> Iterator[Filter]:
    radius = 5
    for kernel, block in (("sharpen_hblur", ROW), ("sharpen_vblur", COLUMN)):
        weights, line = Buffer(c.floats(2 * radius + 1)), Shared(4 * (max(block) + 2 * radius))
        yield kernel, block, [c.image(), c.result(), weights, radius, *c.size, max(block), line]
    yield "sharpen_mix", TILE, [c.image(), c.image(), c.result(), *c.size, 1.5, 0.1]


def launches(corpus: Path, scale: int, target: str = "sm_90") -> Iterator[Launch]:
    """The corpus's other files use `llvm.exp` or `llvm.log2`, which llc 22 cannot compile for NVIDIA."""
    for source in (blurs, demosaic_other, hazeremoval, liquify, lut3d, nlmeans, sharpen):
        ir = corpus / "applications" / target / f"darktable-{source.__name__}.ll"
        canvas = Canvas(53 * scale, 45 * scale, np.random.default_rng(list(ir.stem.encode())))
        for kernel, block, arguments in source(canvas):
            grid = [groups(canvas.width, block[0]), groups(canvas.height, block[1])]
            yield Launch(kernel, ir, target, kernel, grid, block, arguments)
