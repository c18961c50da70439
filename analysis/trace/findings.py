"""Where the trace is."""

from analysis import words
from analysis.results import Run


def findings(run: Run) -> list[str]:
    """How many packets it has, and of what time."""
    trace = run.about["trace"]
    start, end = (words.time(trace[key], run.about["duration"]) for key in ("start", "end"))
    return [f"The trace, packets.parquet, has {words.count(trace['packets'], 'packet')} from {start} up to {end}."]
