"""A trace's share of the opening."""

from analysis import words
from analysis.opening import Headline
from analysis.parts import Contribution
from analysis.results import Run


def contribution(run: Run) -> Contribution:
    """How many packets it has, and where."""
    trace = run.about["trace"]
    start, end = (words.time(trace[key], run.about["duration"]) for key in ("start", "end"))
    beside = f"from {start} up to {end}, in packets.parquet"
    return Contribution(headlines=[Headline("Traced", words.count(trace["packets"], "packet"), beside)])
