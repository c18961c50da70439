"""What import-linter cannot hold."""

import ast
import logging
import pickle
from collections import Counter
from pathlib import Path

import sim
from tests.running import small


def test_no_two_classes_of_sim_share_a_name():
    trees = [ast.parse(path.read_bytes()) for path in Path(sim.__file__).parent.rglob("*.py")]
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and not name.startswith("_")] == []


def test_a_result_keeps_its_warnings_when_the_logger_is_silenced(caplog):
    scenario = small(faults=[{"kind": "blackout", "at": 99}])
    heard = sim.run(scenario).about["warnings"]
    caplog.clear()
    with caplog.at_level(logging.CRITICAL, "sim"):
        assert sim.run(scenario).about["warnings"] == heard != []
    assert caplog.records == []


def test_a_run_that_was_never_written_can_be_pickled_whole():
    run = sim.run(small())
    copy = pickle.loads(pickle.dumps(run))
    assert dict(copy.files) == dict(run.files)
    assert copy.series.equals(run.series)
