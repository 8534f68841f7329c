#!/usr/bin/env python3
"""Write the Triton kernels' IR as it is before Triton links and optimises it.

Usage: triton_raw.py OUT CORPUS, where CORPUS is what triton_kernels.py wrote. Its launches hold here too.
"""

import os
import re
import shutil
import sys
from pathlib import Path
from unittest import mock

from triton_kernels import CASES, TARGETS


class Captured(Exception):
    """Holds the module's text, and stops the compile."""


def capture(module: object, *_: object) -> None:
    raise Captured(str(module))


def main(out: str, corpus: str) -> None:
    os.environ["TRITON_ALWAYS_COMPILE"] = "1"
    with mock.patch.multiple("triton._C.libtriton.llvm", link_extern_libs=capture, optimize_module=capture):
        for case in CASES:
            for folder, target in TARGETS.items():
                path = Path(out, folder, f"{case.name}.ll")
                path.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(Path(corpus, folder, f"{case.name}.json"), path.parent)
                try:
                    case.compile(target)
                    sys.exit(f"Triton neither linked nor optimised {path}")
                except Captured as captured:
                    path.write_text(re.sub(r'directory: "[^"]*"', 'directory: "."', str(captured)))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
