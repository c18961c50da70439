"""DataFrames and NetworkX graphs in a scenario. Each becomes a file, named for its content.

So they are read, fingerprinted and sent to workers as any file is. The files last as long as this process, and a result
keeps a copy of those that it came from.
"""

import hashlib
import io
import numbers
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from sim.settings.errors import InputError

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

INPUTS = "inputs"  # the folder of a result that holds the copies
_NAME = r"(?:DataFrame|Graph)-[0-9a-f]{12}\.(?:parquet|graphml)"
_TEMPORARY = re.compile(rf"(?:[A-Za-z]:)?[/\\][^\s'\"]*shoal-objects-\w+[/\\](?={_NAME})")


def as_file(value: object) -> Path | None:
    """The file that stands for a DataFrame or a graph; None for anything else."""
    if (pandas := sys.modules.get("pandas")) and isinstance(value, pandas.DataFrame):
        return _stored("DataFrame", "parquet", _parquet(value))
    if (networkx := sys.modules.get("networkx")) and isinstance(value, networkx.Graph):
        return _stored("Graph", "graphml", _graphml(value))
    return None


def is_object(path: str | Path) -> bool:
    """Whether a path is that of such a file, or of a copy."""
    return re.search(rf"(^|[/\\]){_NAME}$", str(path)) is not None


def briefly(text: str) -> str:
    """A message that names such files without their temporary folder."""
    return _TEMPORARY.sub("", text)


class Copies:
    """Names the files of a scenario that is written into a result, `depth` folders below the one with the copies."""

    def __init__(self, depth: int = 0) -> None:
        self.paths: dict[str, Path] = {}  # the files to copy, by their place in the result
        self._up = "../" * depth

    def __call__(self, path: Path) -> str:
        if not is_object(path):
            return str(path)
        self.paths[name := f"{INPUTS}/{path.name}"] = path
        return self._up + name


@cache
def _folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="shoal-objects-")


def _stored(kind: str, extension: str, content: bytes) -> Path:
    path = Path(_folder().name) / f"{kind}-{hashlib.sha256(content).hexdigest()[:12]}.{extension}"
    if not (path.is_file() and path.stat().st_size == len(content)):
        path.parent.mkdir(mode=0o700, exist_ok=True)  # a kernel may outlive the system's cleaning of such folders
        path.write_bytes(content)
    return path


def _parquet(frame: "pd.DataFrame") -> bytes:
    """Its columns, and the levels of its index that have a name or hold dates."""
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    names = ["_".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name in frame.columns]
    if len(set(names)) < len(names):
        raise InputError(f"A DataFrame has two columns called '{max(names, key=names.count)}'. Rename one.")
    columns: dict[str, Any] = {}
    for level in map(frame.index.get_level_values, range(frame.index.nlevels)):
        name = "time" if level.name is None and isinstance(level, pd.DatetimeIndex) else level.name
        if name is not None and str(name) not in names:
            columns[str(name)] = level.to_series()
    columns |= {name: frame.iloc[:, place] for place, name in enumerate(names)}

    def array(values: "pd.Series[Any]") -> Any:
        if isinstance(values.dtype, pd.CategoricalDtype | pd.SparseDtype):
            values = values.astype(object)
        with suppress(pa.ArrowException, TypeError, OverflowError):
            if not isinstance((converted := pa.array(values, from_pandas=True)).type, pa.ExtensionType):
                return converted
        return pa.array(values.astype("string"))  # of mixed types, as a column of a text file may be

    stream = io.BytesIO()
    pq.write_table(pa.table({name: array(values) for name, values in columns.items()}), stream)
    return stream.getvalue()


def _graphml(graph: "nx.Graph[Any]") -> bytes:
    """Its nodes by name, and its edges, with their plain attributes. `pos` gives x and y."""
    import networkx as nx

    def plain(attributes: dict[Any, Any]) -> dict[str, Any]:
        kept = {str(key): value for key, value in attributes.items() if isinstance(value, str | numbers.Real)}
        return {key: str(value) if isinstance(value, str) else float(value) for key, value in kept.items()}

    copy: nx.Graph[str] = nx.MultiDiGraph() if graph.is_directed() else nx.MultiGraph()
    for node, attributes in graph.nodes.items():
        if str(node) in copy:
            raise InputError(f"Two nodes of a graph are both spelt '{node}'. Rename one.")
        place = attributes.get("pos", ())
        placed = dict(zip("xy", place, strict=True)) if hasattr(place, "__len__") and len(place) == 2 else {}
        # In a file, a label takes the place of a node's name.
        copy.add_nodes_from(
            [(str(node), {k: v for k, v in plain(placed | attributes).items() if k.lower() != "label"})]
        )
    copy.add_edges_from((str(a), str(b), plain(attributes)) for a, b, attributes in graph.edges(data=True))
    stream = io.BytesIO()
    nx.write_graphml_xml(copy, stream)
    return stream.getvalue()
