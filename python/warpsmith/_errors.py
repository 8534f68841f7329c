"""The exceptions. `str` of one is its message with its place, as the command prints them."""


class Error(Exception):
    """Any of warpsmith's errors. An attribute that does not apply is `None`."""

    __module__ = "warpsmith"

    message: str
    """What is wrong, without the place."""
    line: int | None = None
    column: int | None = None
    origin: tuple[str, int, int] | None = None
    """The path, line and column in the program's own source, if the code has them."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.message = text


class CompileError(Error):
    """The input or an option is wrong, or is not supported."""

    __module__ = "warpsmith"

    offset: int | None = None
    """In bytes. Bitcode has no lines."""
    library: str | None = None
    """The library that the place is in, if it is not in the module."""


class RunError(Error):
    """The code cannot be read, the launch does not fit the kernel, or the kernel commits a fault."""

    __module__ = "warpsmith"


class CheckError(Error, AssertionError):
    """The text does not match the directives, or those are malformed. The place is in the directives."""

    __module__ = "warpsmith"
