"""Launches of hashcat's kernels on seeded passwords.

A kernel writes nothing unless it finds a digest, so digests of some of its candidates are planted among decoys.
It must report exactly those.
"""

import hashlib
import struct
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from launches import Argument, Array, Buffer, Launch, Output, groups

WORD = 0xFFFFFFFF
PASSWORD_WORDS, SALT_WORDS, BCRYPT_WORDS = 65, 142, 18 + 18 + 4 * 256
PREFIXES = 4
"""Each thread tries this many first words with its password."""
BITMAP_WORDS = 16
MAX_PLANTED = 100

Digest = tuple[int, int, int, int]
"""The four words that a kernel compares, in its own order."""
Candidate = tuple[int, int]
"""A thread, and the index of a prefix."""


@dataclass(frozen=True)
class Mode:
    """A hash of one block, whose kernels get the block already padded."""

    number: str
    digest: Callable[[bytes], Digest]
    byte_order: str
    end_mark: bytes
    ends_with_length: bool
    kinds: str = "ms"
    """`m` kernels look for many digests, and `s` kernels for a single one."""

    def block(self, text: bytes) -> Array:
        length = struct.pack(f"{self.byte_order}Q", 8 * len(text) if self.ends_with_length else 0)
        return np.frombuffer((text + self.end_mark).ljust(56, b"\0") + length, f"{self.byte_order}u4")


def md5(text: bytes) -> Digest:
    return pick(hashlib.md5(text).digest(), "<", (0, 3, 2, 1), (0x67452301, 0x10325476, 0x98BADCFE, 0xEFCDAB89))


def sha256(text: bytes) -> Digest:
    return pick(hashlib.sha256(text).digest(), ">", (3, 7, 2, 6), (0xA54FF53A, 0x5BE0CD19, 0x3C6EF372, 0x1F83D9AB))


def sha3_256(text: bytes) -> Digest:
    return pick(hashlib.sha3_256(text).digest(), "<", (6, 7, 4, 5), (0, 0, 0, 0))


def pick(digest: bytes, order: str, indices: Digest, initial: Digest) -> Digest:
    """The kernels skip the final addition of the initial state."""
    words = np.frombuffer(digest, f"{order}u4")
    a, b, c, d = ((int(words[index]) - start) & WORD for index, start in zip(indices, initial, strict=True))
    return a, b, c, d


MODES = [
    Mode("00000", md5, "<", end_mark=b"\x80", ends_with_length=True),
    # The `s` kernels read eight words of a digest, and the corpus builds them with four.
    Mode("01400", sha256, ">", end_mark=b"\x80", ends_with_length=True, kinds="m"),
    Mode("17400", sha3_256, "<", end_mark=b"\x06", ends_with_length=False),
]


def words(random: np.random.Generator, *shape: int) -> Array:
    return random.integers(0, 1 << 32, shape, np.uint32)


def search(planted: dict[Digest, Candidate], decoys: Array) -> dict[int, Argument]:
    """The digests to look for, and the three buffers that report them."""
    digests = sorted([*planted, *map(tuple, decoys.tolist())], key=lambda digest: digest[::-1])
    reports = np.zeros((len(digests), 8), np.uint32)
    for index, digest in enumerate(digests):
        if digest in planted:
            thread, prefix = planted[digest]
            reports[index] = thread, 0, prefix, 0, index, index, 0, 0
    found = np.array([digest in planted for digest in digests], np.uint32)
    return {
        14: Output(np.zeros_like(reports), want=reports[np.lexsort(reports.T)], rows_are_unordered=True),
        15: Buffer(np.array(digests, np.uint32)[:, [0, 3, 2, 1]]),
        16: Output(np.zeros_like(found), want=found),
        19: Output(np.zeros(1, np.uint32), want=np.array([len(planted)])),
    }


def arguments(threads: int, chosen: dict[int, Argument]) -> list[Argument]:
    """Every kernel takes the same 25 buffers. The bitmaps, 6 to 13, let every digest through to the search."""
    digests = len(chosen[15].data) if 15 in chosen and isinstance(chosen[15], Buffer) else 0
    settings = struct.pack("<11I4x2Q", BITMAP_WORDS - 1, 5, 13, 0, 0, 1, PREFIXES, digests, 0, 0, 0, 0, threads)
    chosen = chosen | {24: Buffer(np.frombuffer(settings, np.uint8))}
    return [chosen.get(index, Buffer(np.full(BITMAP_WORDS, WORD, np.uint32))) for index in range(25)]


def brute_force(mode: Mode, many: bool, longest: int, threads: int, random: np.random.Generator) -> list[Argument]:
    prefixes = [random.bytes(4) for _ in range(PREFIXES)]
    tails = [random.bytes(length - 4) for length in random.integers(longest - 6, longest + 1, threads)]
    passwords = np.zeros((threads, PASSWORD_WORDS), np.uint32)
    for password, tail in zip(passwords, tails, strict=True):
        password[:16], password[-1] = mode.block(bytes(4) + tail), 4 + len(tail)
    lucky = random.choice(threads * PREFIXES, MAX_PLANTED if many else 1, replace=False)
    candidates = [divmod(int(number), PREFIXES) for number in lucky]
    planted = {mode.digest(prefixes[prefix] + tails[thread]): (thread, prefix) for thread, prefix in candidates}
    first_words = np.frombuffer(b"".join(prefixes), f"{mode.byte_order}u4").astype(np.uint32)
    report = search(planted, words(random, 50 if many else 0, 4))
    return arguments(threads, {0: Buffer(passwords), 3: Buffer(first_words)} | report)


def bcrypt_digest(state: Array) -> Digest:
    """The first four words of the magic text, each pair encrypted 64 times with an expanded Blowfish key."""
    subkeys, boxes = state[18:36].tolist(), state[36:].reshape(4, 256).tolist()

    def encrypted(left: int, right: int) -> tuple[int, int]:
        for _ in range(64):
            for subkey in subkeys[:16]:
                left ^= subkey
                a, b, c, d = (box[byte] for box, byte in zip(boxes, left.to_bytes(4, "big"), strict=True))
                left, right = right ^ ((((a + b) ^ c) + d) & WORD), left
            left, right = right ^ subkeys[17], left ^ subkeys[16]
        return left, right

    return *encrypted(*struct.unpack(">2I", b"OrpheanB")), *encrypted(*struct.unpack(">2I", b"eholderS"))


def bcrypt(threads: int, random: np.random.Generator) -> Iterator[tuple[str, list[Argument]]]:
    passwords, states = words(random, threads, PASSWORD_WORDS), words(random, threads, BCRYPT_WORDS)
    passwords[:, -1] = random.integers(1, 72, threads)
    expansion: dict[int, Argument] = {0: Buffer(passwords), 4: Output(states), 17: Buffer(words(random, SALT_WORDS))}
    yield "m03200_init", arguments(threads, expansion)
    yield "m03200_loop", arguments(threads, expansion)
    planted = {bcrypt_digest(states[thread]): (thread, 0) for thread in range(0, min(threads, MAX_PLANTED), 2)}
    yield "m03200_comp", arguments(threads, {4: Buffer(states)} | search(planted, words(random, 5, 4)))


def launches(corpus: Path, scale: int, target: str = "sm_90") -> Iterator[Launch]:
    def launch(source: str, kernel: str, threads: int, block: int, given: list[Argument]) -> Launch:
        ir = corpus / "applications" / target / f"hashcat-{source}.ll"
        return Launch(kernel, ir, target, kernel, [groups(threads, block)], [block], given)

    random, threads = np.random.default_rng(0), 100 * scale**2
    for mode in MODES:
        for kind in mode.kinds:
            for block_words, longest in (("04", 15), ("08", 31), ("16", 55)):
                given = brute_force(mode, kind == "m", longest, threads, random)
                yield launch(f"{mode.number}_a3-optimized", f"m{mode.number}_{kind}{block_words}", threads, 64, given)
    threads = 13 * scale
    for kernel, given in bcrypt(threads, random):
        yield launch("03200-pure", kernel, threads, 8, given)
