"""Compressed files. Unpacking as much as the limit takes long, so their size is found without that where it can be."""

import bz2
import gzip
import io
import lzma
import mmap
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO

from sim.settings import limits
from sim.settings.errors import InputError

_MOST_PACKED = 1032  # the most bytes that DEFLATE makes of one
# With its flags, its level and its system, so that packed data pass for one only once in 100 GB.
_GZIP_HEADER = re.compile(rb"\x1f\x8b\x08[\x00-\x1f].{4}[\x00\x02\x04][\x00-\x0d\x13\xff]", re.DOTALL)
# A block of bzip2 starts with six fixed bytes, at any bit. These are the five whole ones that each shift leaves.
_BZ2_MARKS = [(0x314159265359 << shift).to_bytes(7, "big")[1:6] for shift in range(8)]
_BZ2_MOST, _BZ2_SAMPLE = 46_000_000, 8  # the bytes that a block can hold; how many blocks are unpacked
_WINDOW, _WINDOWS = 1 << 22, 8

Stream = IO[bytes] | io.BufferedIOBase


def check_size(path: Path, size: int) -> None:
    """Refuse a file that takes `size` bytes, unpacked, if that is past the limit."""
    if size > limits.FILE_BYTES:
        raise InputError(
            f"{path} holds more than the limit of {limits.FILE_BYTES:,} bytes, unpacked. "
            "Cut it down to the part that you need."
        )


def check_estimate(path: Path, size: float, margin: float = 1) -> None:
    """The same for a size that is judged from part of the file, if it is `margin` times the limit."""
    if size > margin * limits.FILE_BYTES:
        raise InputError(
            f"{path} would unpack to about {size / 1e9:,.1f} GB, past the limit of {limits.FILE_BYTES:,} bytes. Cut it "
            "down to the part that you need or, if it is smaller, unpack it yourself."
        )


def _check_stated(path: Path, sizes: Iterator[int]) -> None:
    total = 0
    for size in sizes:
        if (total := total + size) > limits.FILE_BYTES:
            raise InputError(
                f"{path} states a size past the limit of {limits.FILE_BYTES:,} bytes, unpacked. Cut it down to "
                "the part that you need or, if it should be smaller, check that it is whole."
            )


def _gzip_sizes(packed: mmap.mmap) -> Iterator[int]:
    """Each member ends in its size, less any multiple of 4 GiB. In a file that is cut short, the last is noise."""
    if _MOST_PACKED * len(packed) <= limits.FILE_BYTES:
        return
    if limits.FILE_BYTES < (last := int.from_bytes(packed[-4:], "little")) <= _MOST_PACKED * len(packed):
        yield last
    start = 0
    for end in chain((header.start() for header in _GZIP_HEADER.finditer(packed, 1)), [len(packed)]):
        size = int.from_bytes(packed[max(0, end - 4) : end], "little")
        yield size if size <= _MOST_PACKED * (end - start) else 0
        start = end


def _xz_sizes(packed: mmap.mmap) -> Iterator[int]:
    """Each stream ends in an index of its blocks, with their packed and unpacked sizes in digits of seven bits."""
    end = len(packed)
    while end >= 32 and packed[end - 2 : end] == b"YZ":
        start = end - 12 - 4 * (int.from_bytes(packed[end - 8 : end - 4], "little") + 1)
        index = packed[max(0, start) : end - 16]
        if start < 12 or zlib.crc32(index).to_bytes(4, "little") != packed[end - 16 : end - 12]:
            return
        spelt = re.findall(rb"[\x80-\xff]*[\x00-\x7f]", index[1:])
        count, *sizes = (sum((byte & 127) << 7 * at for at, byte in enumerate(number)) for number in spelt)
        yield sum(sizes[1 : 2 * count : 2])
        end = start - 12 - sum(size + -size % 4 for size in sizes[: 2 * count : 2])


def _bz2_size(packed: mmap.mmap) -> float:
    """It states no size. But its blocks hold about the same, however well they pack, and can be counted."""
    step = max(_WINDOW, -(-len(packed) // _WINDOWS))
    windows = [packed[start : start + _WINDOW] for start in range(0, len(packed), step)]
    blocks = sum(window.count(mark) for window in windows for mark in _BZ2_MARKS) * len(packed) / sum(map(len, windows))
    if blocks * _BZ2_MOST <= limits.FILE_BYTES:
        return 0
    starts = sorted(found.start() for mark in _BZ2_MARKS for found in re.finditer(re.escape(mark), windows[0]))
    if not (count := max(0, min(_BZ2_SAMPLE, len(starts) - 1))):
        return 0
    with bz2.BZ2File(io.BytesIO(windows[0][: starts[count] + 1])) as sample:
        size = 0
        with suppress(EOFError):
            while part := sample.read1(_WINDOW):
                size += len(part)
    return size / count * (blocks - 1)


def _only_member(path: Path, file: IO[bytes]) -> Stream:
    with zipfile.ZipFile(file) as archive:
        names = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(names) != 1:
            raise InputError(f"{path} holds {len(names)} files. Unpack it, and name the one to read.")
        check_size(path, archive.getinfo(names[0]).file_size)
        return archive.open(names[0])


_FORMATS: dict[str, tuple[Callable[[IO[bytes]], Stream], Callable[[Path, mmap.mmap], None]]] = {
    ".gz": (lambda file: gzip.GzipFile(fileobj=file), lambda path, packed: _check_stated(path, _gzip_sizes(packed))),
    ".xz": (lzma.LZMAFile, lambda path, packed: _check_stated(path, _xz_sizes(packed))),
    ".bz2": (bz2.BZ2File, lambda path, packed: check_estimate(path, _bz2_size(packed))),
}
SLOW = (".xz", ".bz2")  # to unpack
FAILURES = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def is_packed(path: Path) -> bool:
    """Whether its extension says that a file is compressed."""
    return path.suffix.lower() in (*_FORMATS, ".zip")


def unpacking(path: Path, file: IO[bytes]) -> Stream:
    """The contents of an open file that `is_packed`."""
    if path.suffix.lower() == ".zip":
        return _only_member(path, file)
    opener, check = _FORMATS[path.suffix.lower()]
    if path.stat().st_size:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as packed:
            check(path, packed)
    return opener(file)
