#!/usr/bin/env python3
"""Run darktable's and hashcat's kernels on seeded inputs, and compare their buffers with those of llc's code.

llc's own code is compared with the interpreted IR. In the simulator, not a bit may differ.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import darktable
import harness
import hashcat
from launches import Launch


def launches(corpus: Path, scale: int, target: str = "sm_90") -> Iterator[Launch]:
    yield from darktable.launches(corpus, scale, target)
    yield from hashcat.launches(corpus, scale, target)


if __name__ == "__main__":
    sys.exit(harness.check(__doc__, launches))
