"""The traced packets by kind and fate, and the first of them."""

from analysis.page import Details, Section, Table
from analysis.results import Run

_SHOWN = 500


def sections(run: Run) -> list[Section]:
    """One, unless no packet was traced."""
    packets = run.table("packets", "sent", "ended", "kind", "fate")
    if packets.empty:
        return []
    counts = packets.groupby(["kind", "fate"])["sent"].agg(["size", "min", "max"]).reset_index()
    counts.columns = ["Kind", "Fate", "Packets", "First sent (s)", "Last sent (s)"]
    exact = dict.fromkeys(["sent", "ended", *counts.columns[3:]], "{:.6f}".format)
    units = {"sent": "s", "ended": "s"}
    first = Table("Packets", packets.head(_SHOWN), "Times are in seconds. All are in packets.parquet.", exact, units)
    listed = Details(f"The first {_SHOWN}" if len(packets) > _SHOWN else "Every one", [first])
    return [Section("Traced packets", [Table("By kind and fate", counts, formats=exact), listed], late=True)]
