"""Vectors as the records that cross a link: in fewer bits, or with only their largest entries."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from models.arrays import Floats, Ints

Records = NDArray[Any]


class Packing:
    """Packs vectors of `size` numbers. A record's bytes are those of its packet's payload.

    `int8` takes 127ths of the largest entry, which is sent beside them. If fewer than all are `kept`, they are the
    largest, and each is sent with its index. `header` has the types of further fields, by name.
    """

    def __init__(self, size: int, precision: str, kept: int | None = None, **header: DTypeLike) -> None:
        self._size, self._kept = size, min(size, kept or size)
        fields: list[Any] = [("values", precision, (self._kept,)), *header.items()]
        if precision == "int8":
            fields.append(("unit", np.float32))
        if self._kept < size:
            fields.append(("indices", np.min_scalar_type(size - 1), (self._kept,)))
        self.dtype = np.dtype(fields)
        self._plain = len(fields) == 1 and precision == "float64"

    def pack(self, vectors: Floats, **header: Any) -> Records:
        """A record for each vector. With nothing to change or add, the vectors themselves."""
        if self._plain:
            return vectors
        records = np.empty(len(vectors), self.dtype)
        for name, values in header.items():
            records[name] = values
        if self._kept < self._size:
            records["indices"] = largest = np.argpartition(-np.abs(vectors), self._kept - 1)[:, : self._kept]
            vectors = np.take_along_axis(vectors, largest, axis=1)
        with np.errstate(over="ignore", invalid="ignore"):  # a diverging model is the recorder's to report
            if "unit" in (self.dtype.names or ()):
                records["unit"] = np.abs(vectors).max(axis=1) / 127
                units = np.where(records["unit"] > 0, records["unit"], 1)[:, None]
                vectors = np.clip(np.rint(vectors / units), -127, 127)
            records["values"] = vectors
        return records

    def reads(self, table: Records) -> bool:
        """Whether these are such records as it makes. Plain vectors may have any type that compiled code takes."""
        if self._plain:
            return table.shape[1:] == (self._size,) and table.dtype != np.float16
        return bool(table.dtype == self.dtype)

    def unpack(self, records: Records) -> Floats:
        """The vectors that records stand for."""
        if self._plain:
            return records
        values = records["values"].astype(float)
        if "unit" in (self.dtype.names or ()):
            values *= records["unit"][:, None]
        if self._kept == self._size:
            return values
        vectors = np.zeros((len(records), self._size))
        np.put_along_axis(vectors, records["indices"], values, axis=1)
        return vectors

    def unpack_rows(self, table: Records, rows: Ints) -> tuple[Floats, Ints]:
        """Vectors, and the place among them of each of these rows. A row is unpacked once, however often it comes."""
        if self._plain:
            return table, rows
        distinct, places = np.unique(rows, return_inverse=True)
        return self.unpack(table[distinct]), places
