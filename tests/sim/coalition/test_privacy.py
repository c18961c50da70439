"""Who can know what."""

import numpy as np
import pandas as pd
import pytest

from sim.coalition.responders import ModelResponder
from sim.network.transport import Transport
from sim.running.simulation import simulate
from tests.coalitions import ZONES, coalition, party, requests_of
from tests.running import plan, record


@pytest.fixture
def sent(monkeypatch):
    """Each message of the runs in a test, as (source, destination, payload, numbers)."""
    messages, send = [], Transport.send

    def tapped(self, source, destination, topic, payload, numbers, **options):
        messages.append((self.wiring.names[source], self.wiring.names[destination], payload, numbers))
        send(self, source, destination, topic, payload, numbers, **options)

    monkeypatch.setattr(Transport, "send", tapped)
    return messages


def test_nothing_but_confidences_leaves_a_party(sent):
    fleet = {"name": "b", "fleet": {"sensors": 3}, "features": ["temperature", "lat"]}
    run = record(coalition(parties=[party("a", labels=["middle", "deep"]), fleet], duration=40))
    for source, destination, (number, *rest), numbers in sent:
        assert numbers == 1 + len(rest)
        assert number in range(40)
        if source == "agent":
            assert len(rest) == 1 + {"a": 1, "b": 2}[destination]  # the deadline, and that party's features
        else:
            assert (destination, len(rest)) == ("agent", {"a": 2, "b": 4}[source])
            assert all(type(confidence) is float and confidence >= 0 for confidence in rest)
            assert sum(rest) == pytest.approx(1)
    # Those messages are all the traffic that crosses between parties, or reaches the agent.
    links, groups = run.tables["links"], run.tables["nodes"]["group"].to_numpy()
    crossing = links[groups[links["source"]] != groups[links["target"]]]
    assert crossing["bytes_sent"].sum() == sum(16 + 8 * numbers for *_, numbers in sent)


def test_true_labels_reach_no_agent(sent, tmp_path):
    """With the requests' labels shuffled, every packet, answer and policy is the same, and only the score differs."""
    rows, runs = pd.read_csv(ZONES).iloc[::7], []
    for labels in (rows["zone"], np.random.default_rng(0).permutation(rows["zone"])):
        rows.assign(zone=labels).to_csv(tmp_path / "requests.csv", index=False)
        retrain = {"batch": 120, "disagreement": {"window": 10, "above": 0.1}}
        runs.append(record(coalition(policy={"retrain": retrain}), {"data.test": tmp_path / "requests.csv"}))
    honest, shuffled = runs
    assert sent[: len(sent) // 2] == sent[len(sent) // 2 :]
    assert requests_of(honest)["answer"].equals(requests_of(shuffled)["answer"])
    assert len(honest.files) > 4
    assert honest.files == shuffled.files
    assert honest.summary["coalition.accuracy"] > 0.8 > 0.4 > shuffled.summary["coalition.accuracy"]


def test_a_reply_is_what_the_model_of_that_moment_makes_of_the_query(sent, monkeypatch):
    expected, confidences = [], ModelResponder.confidences

    def checked(self, number):
        features = sent[-1][2][2:]
        expected.append(self._fit().confidences(np.array([features]))[0])
        return confidences(self, number)

    monkeypatch.setattr(ModelResponder, "confidences", checked)
    updates = {"every": 1, "start_with": 10, "retrain_after": 7}
    record(coalition(parties=[party("a", features=["salinity", "lat"], updates=updates)], duration=30))
    np.testing.assert_allclose([payload[1:] for source, _, payload, _ in sent if source == "a"], expected)


def test_parties_share_no_row_with_each_other_or_with_requests():
    parties = [party("a"), party("b", labels=["deep", "middle"], examples=700), party("c", where={"lat": {"min": 27}})]
    planned = plan(coalition(parties=parties))
    part, table = planned.parts[0], pd.read_csv(ZONES)
    shares = [party.rows for party in part.parties]
    assert sorted(np.concatenate([*shares, part.pool])) == list(range(len(table)))
    assert set(table["zone"][shares[1]]) == {"deep", "middle"}
    assert table["lat"][shares[2]].min() >= 27
    requests = simulate(planned).tables["coalition.requests"]
    assert requests["row"].isin(part.pool).all()
    assert requests["truth"].tolist() == table["zone"][requests["row"]].tolist()
