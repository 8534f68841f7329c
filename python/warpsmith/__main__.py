"""The `warpsmith` command."""

import signal
import sys

from . import _native


def main() -> int:
    # Python's handler would only run once the command is done.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.main(sys.argv)


if __name__ == "__main__":
    sys.argv[0] = "warpsmith"
    sys.exit(main())
