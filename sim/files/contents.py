"""The bytes and the text of a file, unpacked and within the size limit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np

from sim.files.compression import FAILURES, SUFFIXES, check_estimate, check_size, unpacking
from sim.settings.errors import InputError, suggest

_PART, _MOST_PARTS = 1 << 19, 128  # bytes at a time; how many parts are kept before a file's size is known
_STARTS_VALUE = np.array([bytes([code]).isalnum() or code > 0xC2 for code in range(256)])
_MOST_INDENT = 24

Watch = Callable[[bytes], None]  # sees each part of a file as it is read, and then an empty one


def format_of(path: Path) -> str:
    """The extension in lower case, past that of any compression: `.csv` for `DATA.CSV.gz`."""
    return (path.with_suffix("") if path.suffix.lower() in SUFFIXES else path).suffix.lower()


def check_rows(path: Path, rows: int, most: int | None) -> None:
    """Refuse a file that has `rows`, if those are more than `most`."""
    if most is not None and rows > most:
        raise InputError(f"{path} has more than the limit of {most:,} rows. Use part of it.")


def check_file(path: Path) -> None:
    """Refuse a path that is not a file, or whose file is too large."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file in it.")
    if not path.is_file():
        beside = sorted(file.name for file in path.parent.glob("*"))
        raise InputError(f"There is no file {path}. {suggest(path.name, beside) if beside else ''}".strip())
    check_size(path, path.stat().st_size)


def lines_with_values(part: bytes) -> int:
    """How many lines, after the first, start with a letter or a digit, past any indent or quote."""
    characters = np.frombuffer(part + b"\0", np.uint8)
    starts, count = np.flatnonzero(characters == ord("\n" if b"\n" in part else "\r")) + 1, 0
    for _ in range(_MOST_INDENT):
        first = characters.take(starts)
        count += (found := int(np.count_nonzero(_STARTS_VALUE.take(first))))
        if found >= len(starts):
            break
        starts = starts[(first == ord(" ")) | (first == ord("\t")) | (first == ord('"'))] + 1
    return count


def line_limit(most: int, complaint: str) -> Watch:
    """Refuses a file as soon as over `most` of its lines hold values, before the rest is read."""
    count = 0

    def watch(part: bytes) -> None:
        nonlocal count
        if (count := count + lines_with_values(part)) > most:
            raise InputError(complaint)

    return watch


def read_bytes(path: Path, watch: Watch | None = None) -> bytes:
    """The file's contents, unpacked if its extension says that it is compressed."""
    check_file(path)
    packed = path.suffix.lower() in SUFFIXES
    try:
        if not (packed or watch):
            return path.read_bytes()
        with path.open("rb") as file, unpacking(path, file) if packed else file as stream:
            parts: list[bytes] = []
            while part := stream.read(_PART):
                check_size(path, stream.tell())
                if watch:
                    watch(part)
                # A large file is measured before it is kept, so that a refusal takes little memory.
                if len(parts) < _MOST_PARTS:
                    parts.append(part)
                elif path.suffix.lower() == ".gz":
                    # Past 4 GiB, the size that it states starts again from 0.
                    check_estimate(path, stream.tell() * path.stat().st_size / file.tell(), margin=2)
            if watch:
                watch(b"")
            if len(parts) < _MOST_PARTS:
                return b"".join(parts)
            parts.clear()
            stream.seek(0)
            return stream.read()
    except FAILURES as error:
        raise InputError(f"{path} cannot be read: {error}. Check that it is a whole, readable file.") from error


def read_text(path: Path, encoding: str | None = None, watch: Watch | None = None) -> str:
    """The file's text. `encoding` is the setting `data.encoding`; a file with no such setting is UTF-8."""
    try:
        return read_bytes(path, watch).decode(encoding or "utf-8-sig").removeprefix("\ufeff")
    except LookupError as error:
        raise InputError(f"data.encoding: '{encoding}' is unknown. Try utf-8, cp1252 or utf-16.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        cure = ", or set data.encoding to its encoding, such as cp1252 or utf-16" if encoding else ""
        raise InputError(
            f"{path}, line {line}: byte {error.object[error.start]:#04x} is not {error.encoding} text. "
            f"Save the file as UTF-8{cure}."
        ) from error


def import_extra(module: str, extra: str, path: Path) -> ModuleType:
    """An optional library that reading `path` needs."""
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(f"Reading {path} needs {module}: pip install 'shoalsim[{extra}]'") from error


@contextmanager
def reading(path: Path, format_name: str) -> Iterator[None]:
    """Turn a library's failure on a damaged file, which may be of any type, into an `InputError`."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(
            f"{path} cannot be read as {format_name}: {str(error)[:300].rstrip('.')}. "
            "Check that the file is whole, and that its extension tells its format."
        ) from error
