#!/usr/bin/env python3
"""Run the Triton kernels that `benchmark/unseen.py` wrote, and compare what they leave with NumPy's results."""

import sys
from functools import partial

import harness
from triton_corpus import launches

if __name__ == "__main__":
    sys.exit(harness.check(__doc__, partial(launches, folder="unseen")))
