"""The trace of packets. The tests against the references hold it to theirs, packet by packet."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import sim
from analysis import Run
from tests.running import plan, record, shoal, small
from tests.sim.network.medium.test_stepped_links import LEARNERS

ALL = {"record.trace": True}
CHAIN = {"kind": "edges", "links": [[n, n + 1] for n in range(5)]}
MEDIA = {
    "links": {"link": {"latency": 0.3, "loss": 0.2, "bandwidth": 40_000, "retries": 1}},
    "batteries": {"link": {"latency": 0.3, "loss": 0.2, "retries": 1, "send_energy": 3e-5}, "battery": "0.5 J"},
    "radio": {"radio": {"preset": "lora"}},
}
KINDS = {"two_sided": {"query", "reply"}, "gossip": {"row"}, "central": {"message"}}


def assert_counts_are_the_ledgers(made):
    packets, times = made.tables["packets"], np.array(made.series["network.sent"][0])
    assert np.searchsorted(packets["sent"], times).tolist() == made.series["network.sent"][1]
    assert (packets["fate"] == "in_flight").sum() == made.summary["network.in_flight"]
    for name in made.series:
        if name == "network.delivered" or "lost_by_cause" in name:
            ended = np.sort(packets["ended"][packets["fate"] == name.rpartition(".")[2]])
            side = "left" if name.endswith("no_route") else "right"
            assert np.searchsorted(ended, times, side).tolist() == made.series[name][1], name


@pytest.mark.parametrize("medium", MEDIA)
@pytest.mark.parametrize("learner", KINDS)
def test_a_trace_changes_no_result_and_counts_as_the_ledger_does(learner, medium):
    faults = [{"kind": "crash", "node": 2, "at": 10, "until": 20}]
    scenario = small(sensors={"learner": learner}, network={"topology": CHAIN} | MEDIA[medium], faults=faults)
    plain, traced = record(scenario), record(scenario, ALL)
    np.testing.assert_equal(traced.series, plain.series)
    assert set(traced.tables) - set(plain.tables) == {"packets"}
    assert set(traced.tables["packets"]["kind"]) == KINDS[learner]
    assert_counts_are_the_ledgers(traced)


@pytest.mark.slow
def test_a_coalitions_messages_have_their_topics():
    made = record("offline-fallback", ALL | {"duration": 60, "require": [], "faults": []})
    assert_counts_are_the_ledgers(made)
    assert made.tables["packets"]["topic"].nunique(dropna=True) >= 2


@settings(max_examples=6)
@given(LEARNERS)
def test_stepped_links_give_the_trace_of_those_worked_out_ahead(scenario):
    ahead, stepped = (
        record(scenario, ALL | medium).tables["packets"].pipe(lambda table: table.sort_values(list(table)))
        for medium in ({}, {"network.battery": "unlimited"})
    )
    pd.testing.assert_frame_equal(stepped.reset_index(drop=True), ahead.reset_index(drop=True))


@pytest.mark.parametrize("medium", ["links", "batteries"])
@pytest.mark.parametrize("learner", ["two_sided", {"kind": "central", "sink": "0"}])
def test_chosen_nodes_and_times_are_that_part_of_the_whole(learner, medium):
    scenario = small(sensors={"learner": learner}, network={"topology": CHAIN} | MEDIA[medium])
    whole = record(scenario, ALL).tables["packets"]
    part = record(scenario, {"record.trace": {"nodes": 3, "at": "5 s", "until": 9}}).tables["packets"]
    ours = (whole[["source", "target", "origin", "destination"]] == "3").any(axis=1)
    pd.testing.assert_frame_equal(part, whole[ours & whole["sent"].between(5, 9, "left")].reset_index(drop=True))
    assert (len(part.query("source == '1' and origin == '3' and destination == '0'")) > 0) == (learner != "two_sided")


@pytest.mark.parametrize("medium", MEDIA)
def test_a_full_trace_says_so_and_is_whole_up_to_then(medium, monkeypatch):
    scenario = small(network={"topology": CHAIN} | MEDIA[medium], record={"trace": True})
    whole = record(scenario).tables["packets"]
    monkeypatch.setattr("sim.settings.limits.TRACED_PACKETS", 45)
    made = record(scenario)
    assert 20 < made.about["trace"]["packets"] <= 45
    pd.testing.assert_frame_equal(made.tables["packets"], whole[whole["sent"] < made.about["trace"]["end"]])
    assert "reached the limit of 45 packets" in " ".join(made.about["warnings"])


@pytest.mark.parametrize(
    ("trace", "message"),
    [({"nodes": "66"}, "record.trace.nodes: .*66"), ({"at": 40}, "No time is traced"), ({"at": 5, "until": 4}, "ends")],
)
def test_a_trace_of_nothing_is_refused(trace, message):
    with pytest.raises(sim.InputError, match=message):
        plan(small(record={"trace": trace}))


@pytest.mark.slow
def test_the_command_names_the_trace_and_the_report_shows_it(tmp_path):
    few = ["--set", "duration=3", "--set", "data.stations=6", "--set", "record.trace=true"]
    said, run = shoal("run", "gulf-temperature", *few, "--out", tmp_path), Run.load(tmp_path)
    assert f"{run.values['network.sent']} packets (from 0 s up to 3 s, in packets.parquet)" in said.out
    assert "By kind and fate" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert plan(tmp_path / "scenario.yaml").traced.nodes.all()
    assert sim.run(small(record={"trace": {"at": 0.7, "until": 0.8}})).table("packets", "fate").empty
