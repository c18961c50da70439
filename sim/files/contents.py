"""The bytes and the text of a file, unpacked and within the size limit."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType

from sim.files.compression import FAILURES, check_estimate, check_size, is_packed, unpacking
from sim.settings.errors import InputError, suggest

_PART, _MOST_PARTS = 1 << 19, 128  # bytes at a time; how many parts are kept before a file's size is known

Watch = Callable[[bytes], None]  # sees each part of a file as it is read, and then an empty one


def format_of(path: Path) -> str:
    """The extension in lower case, past that of any compression: `.csv` for `DATA.CSV.gz`."""
    return (path.with_suffix("") if is_packed(path) else path).suffix.lower()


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


def in_pieces(take: Watch, cuts: bytes, size: int = 0) -> Watch:
    """Hands a file on to `take` in pieces of `size` or more, which end after one of `cuts`, or with the file."""
    parts: list[bytes] = []

    def watch(part: bytes) -> None:
        cut = max(map(part.rfind, cuts)) + 1
        if not part or (cut and sum(map(len, parts)) + cut >= size):
            take(b"".join([*parts, memoryview(part)[:cut]]))
            parts[:] = [part[cut:]]
        else:
            parts.append(part)

    return watch


def read_bytes(path: Path, watch: Watch | None = None) -> bytes:
    """The file's contents, unpacked if its extension says that it is compressed."""
    check_file(path)
    packed = is_packed(path)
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
                if packed and len(parts) < _MOST_PARTS:
                    parts.append(part)
                elif path.suffix.lower() == ".gz":
                    # Past 4 GiB, the size that it states starts again from 0.
                    check_estimate(path, stream.tell() * path.stat().st_size / file.tell(), margin=2)
            if watch:
                watch(b"")
            if packed and len(parts) < _MOST_PARTS:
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
