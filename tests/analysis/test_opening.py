"""The opening keeps to its limits, and to keep to them it never drops a failure."""

import re
import shutil
from functools import cache

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sim
from analysis import Run, closing_lines, words
from analysis.closing import run_opening
from analysis.faults import telling_recoveries
from analysis.network.map import map_chart
from analysis.opening import Check, Headline, Opening, Row
from analysis.page import Chart, Table
from analysis.privacy import without_paths
from analysis.report import page_of
from analysis.run_page import main_chart
from analysis.study.report import opening_in
from analysis.study.settings import differences
from tests.analysis.runs import SCENARIOS, files_of
from tests.analysis.study.made_up import METRICS, axis, farm, harvest, write_study
from tests.analysis.study.test_report import blocks
from tests.running import shoal, small
from tests.test_stored import STORED

SENTENCES = st.integers(1, 60).map(lambda length: "Word" + " word" * length + ".")
TEXTS = st.lists(SENTENCES, min_size=1, max_size=3).map("\n".join)


@given(
    st.lists(st.sampled_from(["pass", "fail", "unproven"]), max_size=9),
    st.lists(TEXTS, max_size=6),
    st.lists(st.booleans(), max_size=12),
    st.booleans(),
    TEXTS,
)
def test_whatever_it_is_given_fits_and_no_failure_is_lost(outcomes, warnings, bad, table, description):
    checks = [Check(outcome, f"r{n}", "found") for n, outcome in enumerate(outcomes)]
    headlines = [Headline(f"h{n}", "1", tone="bad" if failed else None) for n, failed in enumerate(bad)]
    rows = [Row([f"h{n}", "x"], [1] * failed) for n, failed in enumerate(bad)]
    evidence = {"columns": ["a", "b"], "rows": rows} if table else {"headlines": headlines}
    opening = Opening("Word " * 40 + "end.", None, checks, warnings, **evidence)
    printed = "\n".join(opening.lines())
    assert len(printed.splitlines()) <= 10
    assert len(" ".join([opening.lead(description), opening.verdict, *opening.shown_warnings]).split()) <= 80
    assert [word in printed for word in ("FAIL", "Warning")] == ["fail" in outcomes, bool(warnings)]
    assert ("unproven" in printed.lower()) == ("unproven" in outcomes)
    left = len(warnings) - len(opening.shown_warnings)
    assert (f"The report has {left} more." in printed) == bool(left)
    assert any(row.bad for row in opening.shown_rows) or not (table and any(bad))
    assert sum(each.tone == "bad" for each in opening.shown_headlines) == (0 if table else min(6, sum(bad)))


@cache
def plain():
    return files_of(SCENARIOS["plain"])


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({}, ""),
        ({"sensors.site_mse": 1.01}, "did no better than guessing"),
        ({"sensors.site_mse": 0.9}, "did little better than guessing"),
        ({"sensors.worst_site_mse": 5}, "but the worst site does no better than guessing"),
        ({"sensors.worst_site_mse": 0.9}, "but the worst site does little better than guessing"),
        ({"sensors.violation_recent": 1e-9}, "but the constraints are broken at the end"),
        ({"sensors.violation_max": 1}, "but the constraints are broken on average"),
        ({"sensors.unserved_sites": 2}, "but 2 of 6 sites ended unserved"),
        ({"network.delivered": 0, "network.lost": 9}, "but no packet arrived"),
        ({"network.delivered": 0, "network.lost": 0, "network.in_flight": 9}, "but no packet arrived"),
    ],
)
def test_each_failure_of_a_fleet_is_in_the_verdict(values, said):
    run = Run(plain())
    run.about["baselines"] = dict.fromkeys(run.about["baselines"], 1)
    run.values |= {"sensors.violation_max": -1, "sensors.violation_recent": -1} | values
    opening = run_opening(run)
    assert said in opening.verdict and closing_lines(run)[0] == opening.verdict
    assert (opening.tone, "the constraints held" in opening.verdict) == (("bad", False) if said else (None, True))


@pytest.mark.parametrize(
    ("scores", "said"),
    [
        ({-30: 1.5}, ""),
        ({-3: 1.5}, "fell back near guessing as late as 39 s"),
        ({-5: 1.5, -2: 0.8}, "fell back near guessing as late as 39.5 s"),
        (dict.fromkeys(range(-80, -2), 1.5), ""),
    ],
)
def test_a_lucky_last_measurement_is_not_learning(monkeypatch, scores, said):
    run, measured = Run(plain()), Run.measured
    run.about["baselines"] = dict.fromkeys(run.about["baselines"], 1)
    line = pd.Series([scores.get(n, 0.1) for n in range(-80, 0)], np.arange(1, 81) / 2)
    monkeypatch.setattr(Run, "measured", lambda run, name: line if name == "sensors.site_mse" else measured(run, name))
    verdict = run_opening(run).verdict
    assert (said in verdict, "learned" in verdict) == (True, not said)


def test_a_late_reboot_is_no_relapse_unless_it_loses_the_models_and_then_a_study_says_so_too(tmp_path):
    reboot = {"kind": "crash", "nodes": list(range(6)), "at": 370, "until": 373}
    scenario = small(duration=400, faults=[reboot], record={"every": 0.5})
    assert "fell back" not in run_opening(sim.run(scenario)).verdict
    sweep = {"variants": {"kept": {}, "lost": {"faults.0.state": "lost"}}, "replications": 1}
    sim.run_study(scenario | {"sweep": sweep}, out=tmp_path, report=False)
    assert "the score fell back near guessing in 1 of 2 runs" in opening_in(tmp_path).verdict
    for target, named in ((1e-9, False), (1e9, True)):  # a setting that did not converge is marked already
        sim.run_study(scenario | {"sweep": sweep | {"target": target}}, out=tmp_path / str(named), report=False)
        assert ("fell back" in opening_in(tmp_path / str(named)).verdict) == named


def test_the_slowest_recovery_names_the_metric_that_it_was_measured_by():
    run = Run(
        files_of(small(duration=400, faults=[{"kind": "crash", "node": 1, "at": 200, "until": 205, "state": "lost"}]))
    )
    (slowest,) = (each for each in run_opening(run).headlines if each.label == "Slowest recovery")
    found = telling_recoveries(run)
    assert slowest.beside.endswith(f"by “{run.metrics[found['metric'][found['at_most'].idxmax()]].label}”")


def test_with_roles_it_gives_the_honest_sensors_score_and_the_map_marks_them():
    roles = {"liars": {"nodes": ["1", "4"], "sends": {"kind": "noise", "size": 3}}}
    run = sim.run(small(sensors={"learner": {"kind": "dsgd", "model": {"kind": "linear"}}, "roles": roles}))
    opening = run_opening(run)
    assert opening.verdict.startswith("4 honest sensors of 6 ")
    honest, every = (words.number(run.values[f"sensors.{part}site_mse"]) for part in ("honest.", ""))
    assert opening.headlines[0].value == honest != every
    assert "Distance from consensus" in [each.label for each in opening.shown_headlines]
    assert "constraint" not in " ".join(opening.lines())
    [ring] = [trace for trace in map_chart(run).figure.data if trace.name == "liars (not honest)"]
    assert list(ring.meta["rings"]) == [1, 4]


def test_a_study_says_how_far_each_variant_converges(tmp_path):
    opening = opening_in(farm(tmp_path, target=0.66))
    assert [list(row.cells) for row in opening.rows] == [
        ["early", "up to 20%", "up to 20%", "90 → 40"],
        ["late", "only at 0%", "up to 20%", "84.9 → 34.9"],
    ]
    assert (
        opening.verdict == "Of 2 variants, 2 converged at some rain, and the constraints are broken in 2 of 6 settings."
    )


def test_one_run_that_falls_short_or_is_lost_keeps_a_setting_from_converging(tmp_path):
    def result(variant, rain, replication):
        return "diverged" if (variant, rain, replication) == ("late", 0, 2) else harvest(variant, rain, replication)

    opening = opening_in(farm(tmp_path, result, target=0.695))
    assert [row.cells[1] for row in opening.rows] == ["only at 0%", "never"]
    assert "runs came to no result in 1 of 6 settings" in opening.verdict


def test_a_study_gives_a_long_time_in_days_and_marks_or_drops_a_gap_that_misleads(tmp_path):
    like = METRICS["farm.excess"]
    metrics = {
        "s.violation_max": like,
        "s.optimality_gap": type(like)("Gap", "", "", "lower"),
        "s.life": type(like)("Life", "s", "", "higher"),
    }

    def result(variant, rain, n):
        return {
            "s.violation_max": [rain - 0.1] * 4,
            "s.optimality_gap": [9, 8, 7, 5 - rain],
            "s.life": [(30 + n) * 86400] * 4,
        }

    write_study(tmp_path, ["a"], [axis("rain", [0, 0.5])], 2, result, metrics)
    manifest = tmp_path / "study.json"
    manifest.write_text(manifest.read_text().replace('"metrics": []', '"metrics": ["s.life", "s.optimality_gap"]'))
    page = page_of([tmp_path])
    assert "30.5 days" in page.opening.verdict and "Gap" not in " ".join(page.opening.lines())
    assert blocks(page, Table)["Means"].frame["Gap"].isna().tolist() == [False, True]
    assert [fill == "white" for fill in blocks(page, Chart)["Gap"].figure.data[0].marker.color] == [False, True]
    assert [line.name for line in blocks(page, Chart)["Convergence by rain"].figure.data if line.yaxis == "y2"] == ["0"]
    assert "Gap: from 5 to 4.5 (constraints broken)" in " ".join(page.findings)


def test_comparing_prints_the_keys_that_differ_and_the_change(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    changes = {"network.link.loss": 1, "sensors.period": 2}
    before, after = (sim.run(small(), own, out=name, report=False) for name, own in (("a", {}), ("b", changes)))
    lines = shoal("report", "a", "b").out.splitlines()
    assert f">{lines[0]}<" in (tmp_path / "comparison.html").read_text("utf-8") and len(lines) <= 12
    assert "no packet arrived" in lines[0]
    cells = {line.split("  ")[1]: line.split()[-3:] for line in lines if line.startswith("  ")}
    assert cells["sensors.period"][1:] == ["1", "2"]
    assert any(key.startswith("network.link.loss") for key in cells)
    first, second = (run.values["sensors.site_mse"] for run in (before, after))
    assert cells["Mean squared error"] == [*map(words.number, (first, second)), words.number(second - first, True)]


def test_a_chosen_difference_comes_before_those_that_follow_from_it():
    first = {"learner": {"step": 1, "kind": "a", "own": 2}, "source": "/x/rows.csv", "faults": [], "old": None}
    second = {"learner": {"step": 1.0, "kind": "b"}, "source": "/y/rows.csv", "faults": [{"at": 5.0}], "new": True}
    assert [(each.key, *each.values, each.implied) for each in differences([first, second])] == [
        ("learner.kind", "a", "b", False),
        ("faults.0", "–", "{at: 5}", False),
        ("learner.own", "2", "–", True),
        ("source", "rows.csv", "rows.csv (in another folder)", True),
        ("new", "–", "true", True),
    ]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["run", "study"])
def test_a_folder_of_the_first_release_compares_with_a_new_one(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(STORED / "format-1" / name, "old")
    scenario = STORED / "format-1" / f"{name}.yaml"
    assert shoal("run", scenario, "--set", "seed=77", "--out", "new", "--workers", 0, "--no-report").status == 0
    for folders, seeds in ((["old", "new"], r"[01] +77"), (["new", "old"], r"77 +[01]")):
        result = shoal("report", *folders)
        assert result.status == 0 and re.match(rf"The .* goes from [\d.]+ in {folders[0]} to [\d.]+ in", result.out)
        assert re.search(rf"\n  seed +{seeds}\n", result.out) and "translate" not in result.out


@pytest.mark.parametrize(
    ("seconds", "duration", "text"),
    [
        (195.588, 86400, "196 s"),
        (2640, 86400, "44 min"),
        (5400, 86400, "1.5 h"),
        (12391, 86400, "3.44 h"),
        (7200, 3e6, "2 h"),
        (0, 86400, "0 h"),
        (10.25, 100, "10.25 s"),
        (0.003312, 100, "3.31 ms"),
        (1e8, None, "3.17 years"),
    ],
)
def test_a_time_is_in_a_unit_that_suits_it(seconds, duration, text):
    assert words.time(seconds, duration) == text


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("/home/jo/rows.csv, line 3: in m/s", "rows.csv, line 3: in m/s"),
        ("Read '/Users/Jo Smith/Jo's data/a.csv' and /b/c.csv.", "Read 'a.csv' and c.csv."),
        (r"kind=C:\Users\jo\mine.py:Mine", "kind=mine.py:Mine"),
        (r"[\\server\jo\a.csv, ~/jo/b.csv]", "[a.csv, b.csv]"),
        *((text, text) for text in ("data/a.csv", "1 / 2 / 3", "https://a.org/b/c", "</b> kg/m/s", "12/03/2020")),
    ],
)
def test_a_path_keeps_only_its_name_and_other_text_stays(text, shown):
    assert without_paths(text) == shown


def test_check_counts_one_of_a_thing_in_the_singular(tmp_path):
    assert (
        "6 nodes, 30 directed links, 1 fault."
        in shoal("check", "gulf-temperature", "--set", "data.stations=6", "--set", "faults=[{kind: blackout}]").out
    )


def test_a_zero_with_rounding_error_does_not_stretch_a_logarithmic_axis():
    def axis_for(least):
        def change(made):
            made.series["sensors.site_mse"][1][-1] = least

        return main_chart(Run(files_of(SCENARIOS["plain"], change))).figure.layout.yaxis.type

    assert (axis_for(1e-6), axis_for(1e-30)) == ("log", None)


def test_links_that_are_down_differ_in_grey_on_a_map_as_dense_as_the_papers():
    figure = map_chart(sim.run("gulf-temperature", {"duration": 2})).figure
    assert [shape.line.dash for shape in figure.layout.shapes] == ["solid", "dot"]
