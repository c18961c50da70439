"""The manual's notebook, in a real IPython kernel."""

import ast
import json
import os
from contextlib import contextmanager
from html import escape
from types import SimpleNamespace

import pytest
from jupyter_client.manager import KernelManager

from analysis.study import Study
from tests.manual import ROOT, blocks
from tests.running import shoal

pytestmark = pytest.mark.slow

FIRST, SECOND = (text for _, _, text in blocks(ROOT / "docs/notebooks.md"))
QUIETLY = SECOND.replace("workers=2)", "report=False);")
PLOTLY = "application/vnd.plotly.v1+json"
KINDS = ("display_data", "execute_result", "stream")
MORE = """\
SCALE, CALLS = 2, []

class Größe(sim.CustomMetric):
    def measure(self, snapshot):
        CALLS.append(1)
        return SCALE * len(CALLS)

class Nap(sim.Fault):
    def schedule(self, timetable):
        timetable.stop(0, *self.span)

more = {"duration": 4, "metrics": {"size": Größe}, "faults": [Nap(at=1)], "sweep": {"replications": 2}}
"""


@contextmanager
def kernel(folder):
    """Gives a function that runs a cell, and returns its `.shown` bundles, `.value`, `.said` and `.error`."""
    manager = KernelManager(transport="ipc", ip=str(folder / "k"), connection_file=str(folder / "k.json"))
    manager.start_kernel(cwd=folder, env=os.environ | {"PYTHONPATH": str(ROOT), "IPYTHONDIR": str(folder / "ipython")})
    client = manager.client()

    def run(cell, fails=False):
        messages = []
        reply = client.execute_interactive(cell, timeout=300, output_hook=messages.append)["content"]
        assert (reply["status"] == "error") == fails, "\n".join(reply.get("traceback", []))
        kinds = {kind: [each["content"] for each in messages if each["msg_type"] == kind] for kind in KINDS}
        return SimpleNamespace(
            shown=[each["data"] for each in kinds["display_data"]],
            value=next((ast.literal_eval(each["data"]["text/plain"]) for each in kinds["execute_result"]), None),
            said="".join(each["text"] for each in kinds["stream"]),
            error=reply.get("evalue"),
        )

    try:
        client.start_channels()
        client.wait_for_ready(60)
        yield run
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("runs/*/summary.json")}


def test_the_manuals_notebook(tmp_path):
    with kernel(tmp_path) as run:
        words, figure = run(FIRST).shown
        assert "on 120 held-out rows shared by all" in words["text/html"]
        assert (len(figure[PLOTLY]["data"][0]["x"]) > 0, len(json.dumps(figure)) < 100_000) == (True, True)
        assert escape("Plotly.newPlot") in figure["text/html"]
        words, figure = (made := run(SECOND)).shown
        assert (made.said, "12 runs of 4 settings" in words["text/plain"]) == ("", True)
        assert [trace["name"] for trace in figure[PLOTLY]["data"] if trace.get("showlegend")] == ["0.02", "0.1"]
        on_workers, stored = Study.load(tmp_path / "averaging").runs, stamps(tmp_path / "averaging")
        run(QUIETLY.replace('"averaging"', '"here"'))
        assert Study.load(tmp_path / "here").runs.equals(on_workers)

    with kernel(tmp_path) as run:
        run("unrelated = 1\n\n" + FIRST)
        run(QUIETLY)
        assert stamps(tmp_path / "averaging") == stored
        run(FIRST.replace("/ 4", "/ 5"))
        assert "held other results" in run(QUIETLY).said
        assert (Study.load(tmp_path / "averaging").runs["sensors.site_mse"] != on_workers["sensors.site_mse"]).all()

        run(MORE)
        run("from distributed import LocalCluster\nlocal = '127.0.0.1'")
        run("cluster = LocalCluster(n_workers=1, threads_per_worker=1, host=local, dashboard_address=local + ':0')")
        study = "sim.run_study(scenario, more, out='more', scheduler=cluster.scheduler_address, report=False).runs"
        values = f"{study}[['metrics.size', 'sensors.running']].values.tolist()"
        assert run(values).value == [[10, 9]] * 2
        assert run(f"SCALE = 3\n{values}").value == [[15, 9]] * 2
        run("SCALE = None")
        assert "Größe.measure, line 6 of its cell: TypeError" in run(values, fails=True).said
        assert "cannot be sent to a worker" in run(f"import threading\nSCALE = threading.Lock()\n{values}", True).error
        run("cluster.close()")

    saved = next(tmp_path.glob("averaging.1/runs/*/scenario.yaml"))
    assert "defined in a notebook or a script" in shoal("check", saved).err
    (tmp_path / "mine.py").write_text(FIRST.partition("scenario = ")[0])
    again = shoal("run", saved, "--set", f"sensors.learner.kind={tmp_path}/mine.py:Averaging", "--out", tmp_path / "a")
    assert (tmp_path / "a/summary.json").read_bytes() == (saved.parent / "summary.json").read_bytes(), again.err
