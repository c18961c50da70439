"""What a report says of radios, batteries and plain traffic."""

import pytest

from analysis import Run
from analysis.closing import findings
from analysis.page import Chart, Table
from analysis.page.blocks import every_block
from analysis.run_page import run_page
from tests.analysis.runs import HOSTILE, SCENARIOS, files_of
from tests.running import placed


def pair(folder, duration, **network):
    radio = {"retries": 0, "draw": {"send": 1, "receive": 0.05, "listen": 0.05}}
    network = {"radio": radio, "battery": "10 J"} | network
    scenario = {"duration": duration, "network": network, "traffic": {"to": 0, "every": 0.1, "size": 40}}
    return Run(files_of(placed(folder, [(0, 0), (10, 0)], scenario)))


def blocks(run):
    found = (block for section in run_page(run).sections for block in every_block(section.blocks))
    return {block.title: block for block in found if isinstance(block, Chart | Table)}


def test_it_names_who_died_first_and_the_messages_that_were_never_sent(tmp_path):
    run = pair(tmp_path, 180)
    said = " ".join(findings(run))
    assert "1 of 2 batteries ran out. The first was that of “1”, at 149 s" in said
    assert "Another 314 fell due at a node that was down" in said
    [life] = [headline for headline in run_page(run).opening.headlines if headline.label == "Shortest battery life"]
    assert life.tone == "bad"
    table = blocks(run)["Who runs empty first"].frame
    assert table["Node"].tolist() == ["1", "0"]
    assert table["Draw while running (mW)"].tolist() == pytest.approx([10_000 / 148.5, 50], rel=1e-3)


def test_a_life_past_the_run_is_given_as_foreseen(tmp_path):
    said = findings(pair(tmp_path, 10, battery={"capacity": "10 MJ", "harvest": 0.01}))
    assert (
        "No battery ran out. At its mean draw with no more harvest, that of “1” would be first, at 4.71 years." in said
    )


def test_the_maps_and_bars_hold_each_nodes_figures(tmp_path):
    shown = blocks(pair(tmp_path, 10))
    share = 10 * 57 * 32e-6
    assert list(shown["Air time"].figure.data[-1].marker.color) == pytest.approx([0, share])
    bars = {bar.name: list(bar.y) for bar in shown["Energy by node"].figure.data}
    assert bars["Sending"] == pytest.approx([10 * share, 0])
    assert bars["Receiving"] == pytest.approx([0, 0.5 * share])
    assert shown["Charge over time"].figure.data[1].y[-1] == pytest.approx(0.95)


def test_a_schedule_lists_every_node_once():
    senders = blocks(Run(files_of(SCENARIOS["radio"])))["Slots"].frame["Senders"]
    assert sorted(senders) == list("012345")


def test_a_backlog_is_not_passed_off_as_no_loss():
    link = {"bandwidth": 80, "queue": 100}
    scenario = SCENARIOS["traffic_alone"] | {
        "network": {"topology": {"kind": "edges", "links": [HOSTILE[:2]]}, "link": link}
    }
    assert "50% of them were still queued or on their way at the end." in findings(Run(files_of(scenario)))


def test_ideal_links_have_no_delay_to_speak_of():
    assert "Of 20 messages of plain traffic, 100% arrived." in findings(Run(files_of(SCENARIOS["traffic_alone"])))
