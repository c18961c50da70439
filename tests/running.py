"""Helpers for tests that run scenarios."""

import io
import json
from collections import Counter
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from types import SimpleNamespace

from sim.cli.app import start
from sim.running.folder import claimed
from sim.running.plan import plan_document
from sim.running.scenario import open_document
from sim.running.simulation import simulate

ACCEPTANCE = Path(__file__).parent / "acceptance"


def plan(source, overrides=None):
    """The plan of a file, a shipped scenario or a dict, with dotted overrides."""
    return plan_document(open_document(source, overrides or {}))


def record(source, overrides=None):
    """Its record: `.summary` by dotted name, `.series`, `.tables`. Nothing is written."""
    planned = plan(source, overrides)
    made = simulate(planned)
    # Requirements are checked before a run against what its parts announce, so every test holds them to it.
    assert set(made.summary) == set(planned.metrics)
    assert set(made.series) == {name for name, metric in planned.metrics.items() if not metric.final}
    totals = [made.series[name][1] for name, metric in planned.metrics.items() if metric.total]
    assert all(values == sorted(values) for values in totals)
    return made


def small(**sections):
    """A quick scenario of six sensors on a synthetic field."""
    return {"seed": 1, "duration": 40, "data": {"synthetic": {"nodes": 6}}, "sensors": {}} | sections


def placed(folder, positions, scenario):
    """The scenario with nodes 0, 1, … at these positions, in metres."""
    path = Path(folder) / "positions.csv"
    path.write_text("node,x,y\n" + "".join(f"{n},{x},{y}\n" for n, (x, y) in enumerate(positions)))
    return scenario | {"network": scenario["network"] | {"positions": path}}


def network_counts(made):
    """A record's packets by fate, and its bytes and retries, where they are not 0."""
    names = {name.split(".")[-1]: value for name, value in made.summary.items() if name.startswith("network.")}
    return +Counter({name: value for name, value in names.items() if name not in ("lost", "nodes_up", "energy")})


def assert_traced(made, packets):
    """A record's trace has a reference's packets: each with its time, ends and fate, and any time of delivery."""

    def key(sent, source, target, size, fate, ended):
        return round(sent), source, target, fate, (size, round(ended)) if fate == "delivered" else None

    table = made.tables["packets"].eval("sent = sent * 1e9\nended = ended * 1e9")
    ours = table[["sent", "source", "target", "bytes", "fate", "ended"]].itertuples(index=False)
    assert Counter(key(*row) for row in ours) == Counter(key(*row) for row in packets.values())


def shoal(*arguments):
    """Run the command line in this process. Returns `.status`, `.out` and `.err`."""
    out, err = io.StringIO(), io.StringIO()
    with redirect_stdout(out), redirect_stderr(err):
        try:
            start([str(argument) for argument in arguments])
        except SystemExit as exit:
            status = exit.code or 0
    return SimpleNamespace(status=status, out=out.getvalue(), err=err.getvalue())


def write_folder(path, files):
    with claimed(path) as folder:
        folder.put(files)


def summary_of(folder):
    return json.loads((Path(folder) / "summary.json").read_text())
