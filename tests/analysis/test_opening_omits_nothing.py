"""An opening tells of each failure, and shortens no text into another meaning."""

import json
import re
import shutil

import pytest

import sim
from analysis.closing import run_opening
from analysis.opening import Opening
from analysis.page import Table
from analysis.privacy import without_folders, without_paths
from analysis.report import page_of
from analysis.study.design import design_of
from analysis.study.measures import Measures
from analysis.study.opening import failures_in
from analysis.study.outline import Outline
from analysis.study.report import opening_in
from sim.recording.record import Metric
from tests.analysis.study.made_up import farm, harvest, write_study
from tests.analysis.study.test_report import blocks
from tests.coalitions import coalition
from tests.running import small
from tests.test_stored import STORED

WELL = {
    "sensors.site_mse": 1,
    "sensors.violation_max": -1,
    "sensors.violation_recent": -1,
    "sensors.unserved_sites": 0,
    "network.sent": 10,
    "network.lost": 5,
    "network.delivered": 5,
    "traffic.missed": 0,
    "traffic.delivery": 0.5,
    "coalition.recovered": 1,
    "coalition.retrains": 0,
    "coalition.rules": 3,
}
FAILURES = [
    ({"sensors.site_mse": 10}, "guessing does as well"),
    ({"sensors.site_mse": 9}, "guessing does nearly as well"),
    ({"sensors.unserved_sites": 2}, "sites ended unserved"),
    ({"sensors.violation_recent": 1}, "the constraints are broken at the end"),
    ({"network.delivered": 0}, "no packet arrived"),
    ({"network.delivered": 0, "network.lost": 0}, "no packet arrived"),
    ({"traffic.delivery": 0}, "no message arrived"),
    ({"traffic.missed": 1}, "messages could not be sent"),
    ({"coalition.rules": 0}, "no policy was learned"),
    ({"coalition.recovered": 0}, "no policy recovered from the last drift"),
]


def study_with(folder, harm):
    """One run of the second variant comes to harm."""
    roles = {"site_mse": "error", "violation_max": "violation", "violation_recent": "violation"}
    metrics = {name: Metric(name, "", "", "lower", roles.get(name.partition(".")[2])) for name in WELL}

    def result(variant, replication):
        return {
            name: [value] * 4 for name, value in (WELL | (harm if (variant, replication) == ("b", 1) else {})).items()
        }

    return write_study(folder, ["a", "b"], [], 2, result, metrics, {"sensors.site_mse": 10})


@pytest.mark.parametrize(("harm", "said"), FAILURES)
def test_a_study_and_a_comparison_tell_of_what_fails_a_single_run(harm, said, tmp_path):
    well, harmed = study_with(tmp_path / "well", {}), study_with(tmp_path / "harmed", harm)
    assert opening_in(well).tone is None
    for opening, settings in ((opening_in(harmed), 2), (page_of([well, harmed]).opening, 4)):
        assert opening.tone == "bad" and opening.verdict.endswith(f"but {said} in 1 of {settings} settings.")


def test_failures_that_the_verdict_has_no_room_for_are_its_first_warning(tmp_path):
    every = {name: value for harm, _ in FAILURES for name, value in harm.items()} | {"traffic.delivery": 0.5}
    opening = opening_in(study_with(tmp_path, every))
    assert opening.verdict.count("settings") == 3 and opening.shown_warnings[0].count("settings") == 2
    assert any(warning.startswith("Sites ended unserved") for warning in opening.warnings)


@pytest.mark.parametrize("harsh_end", [None, {"to": 0.5}])
def test_constraints_are_not_said_to_hold_across_a_setting_whose_runs_were_lost(harsh_end, tmp_path):
    def result(variant, rain, replication):
        return "diverged" if rain == 0.2 else harvest(variant, rain, replication) | {"farm.excess": [-1] * 4}

    assert opening_in(farm(tmp_path, result, margin=harsh_end)).rows[0].cells[1] == "only at 0% and 50%"


def test_a_run_that_is_compared_with_a_study_still_tells_of_its_own_failures():
    opening = page_of([STORED / "format-1" / "study", STORED / "format-1" / "run"]).opening
    assert "in run the harm of 1 fault lasted" in opening.verdict


@pytest.mark.parametrize(("replications", "gap", "unclear"), [(1, 0.4, False), (1, 0, True), (2, 0.01, True)])
def test_a_lead_is_called_unclear_only_on_evidence(replications, gap, unclear, tmp_path):
    def result(variant, replication):
        return {"farm.yield": [0.5 + gap * (variant == "b") * (1 + 9 * replication)] * 4}

    write_study(tmp_path, ["a", "b"], [], replications, result)
    assert ("no clear lead" in opening_in(tmp_path).verdict) == unclear


def test_a_change_is_that_between_the_means_shown_even_if_the_runs_do_not_pair(tmp_path):
    def result(variant, replication):
        return {"farm.goats": [10 * replication] * 4}

    folders = [write_study(tmp_path / f"of{runs}", ["a"], [], runs, result) for runs in (2, 4)]
    opening = page_of(folders).opening
    assert opening.rows[-1].cells[-1] == "+10 goats"


def test_failures_are_counted_among_the_settings_that_were_looked_at(tmp_path):
    outline = Outline(Measures(design_of([farm(tmp_path, lambda *at: harvest(at[0], 0.5, 0))])))
    passes = {point: point[0] == 0 for point in outline.measures.members}
    assert failures_in(outline, passes) == ["the constraints are broken in 3 of those that passed"]


def test_constraints_that_break_only_at_the_end_are_counted_beside_the_rest(tmp_path):
    both = [{"sensors.violation_recent": 1}, {"sensors.violation_recent": 1, "sensors.violation_max": 1}]
    opening = page_of([study_with(tmp_path / str(n), harm) for n, harm in enumerate(both)]).opening
    assert opening.verdict.endswith("the constraints are broken in 1 of 4 settings (1 more at the end).")


def test_the_rows_left_over_are_all_counted(tmp_path):
    def result(variant, replication):
        return harvest(variant, 0.5, replication) if variant == "0" else "failed"

    write_study(tmp_path, list(map(str, range(210))), [], 1, result, target=0.9)
    *shown, rest = opening_in(tmp_path).shown_rows
    assert rest.cells == [f"and {210 - len(shown)} more, {210 - len(shown)} with a failure"]


def test_a_warning_after_the_first_is_whole_or_else_counted():
    second = "The policy could be trusted " + "when it was asked about this and that " * 3 + "but not otherwise."
    opening = Opening("Word " * 55 + "end.", warnings=["It is short.", second])
    assert opening.shown_warnings == ["It is short. The report has 1 more."]


@pytest.mark.parametrize(
    "text",
    [
        "Flux (/m2/s)",
        "/ha/year",
        "In /m2/s, from data/a.csv",
        f"/{'long' * 99}/s",
        "0.3 /day (at first 1 m/s)",
        "/day or km/h, by sensors.mse",
        "/hall/door",
    ],
)
def test_a_unit_or_a_label_is_no_path(text):
    assert without_paths(text) == text and without_folders(f"unit: {text}") == f"unit: {text}"


def test_a_folder_is_a_path_wherever_its_author_keeps_it(tmp_path):
    for path in (tmp_path / "first", "/Users/jo/first", "/lustre/jo/first.json"):
        name = str(path).rpartition("/")[2]
        assert without_paths(f"From `{path}` on") == f"From `{name}` on"
        assert without_folders(f"start_from: {path}\n") == f"start_from: {name}\n"


def test_a_table_does_not_say_outright_that_constraints_hold_which_are_broken_at_the_end(tmp_path):
    well, late = study_with(tmp_path / "well", {}), study_with(tmp_path / "late", {"sensors.violation_recent": 1})
    assert [opening_in(each).columns[1] for each in (well, late)] == ["Constraints hold", "Constraints hold on average"]


@pytest.mark.parametrize(("guess", "differs"), [(0.21, False), (0.6, True)])
def test_scores_on_other_data_are_not_compared_without_a_word(guess, differs, tmp_path):
    runs = farm(tmp_path, replications=1, baselines={"farm.yield": 0.2}) / "runs"
    for about in (runs / number / "about.json" for number in "345"):  # those of `late`
        about.write_text(json.dumps(json.loads(about.read_text()) | {"baselines": {"farm.yield": guess}}))
    study, compared = page_of([tmp_path]), page_of([runs / "0", runs / "3"])
    said = [
        next(finding for finding in study.findings if finding.startswith("With late")),
        blocks(study, Table)["Paired differences"].caption,
        "\n".join(compared.opening.lines()),
    ]
    assert [bool(re.search("data differ: guessing scores 20% with .* and 60% with", s)) for s in said] == [differs] * 3
    assert study.opening.columns[-1] == "Guessing (%)"
    assert [row.cells[-1] for row in study.opening.rows] == ["20", f"{100 * guess:.0f}"]


@pytest.mark.parametrize(("rows", "few"), [(2, True), (30, False)])
def test_a_comparison_warns_of_too_few_rows_as_its_runs_do(rows, few, tmp_path):
    scenario = small(duration=5, data={"synthetic": {"nodes": 3, "test_rows": rows}})
    runs = [sim.run(scenario, out=tmp_path / name, report=False) for name in "ab"]
    for opening in (run_opening(runs[0]), page_of([tmp_path / "a", tmp_path / "b"]).opening):
        assert any(re.match("The score rests on .*too few", warning) for warning in opening.shown_warnings) == few


def test_a_comparison_gives_the_score_of_each_part_that_learns(tmp_path):
    opening = page_of([shutil.copytree(STORED / "format-1" / "run", tmp_path / name) for name in "ab"]).opening
    assert [row.cells[0] for row in opening.rows[1:]] == ["Mean squared error", "Violation, whole run", "Accuracy"]


def test_a_comparison_of_like_results_speaks_of_no_change_and_no_chosen_setting(tmp_path):
    old, new = farm(tmp_path / "old"), farm(tmp_path / "new")
    (new / "runs/0/scenario.yaml").write_text("{plan: early, added: 1}")
    opening = page_of([old, new]).opening
    assert opening.verdict.startswith(
        "The harvest quality is the same in each, 90%, with early, rain = 0%, as in every"
    )
    assert opening.rows[0].cells == ["Only in another folder, or not recorded in each: added"]


def test_the_plot_of_an_opening_has_no_target_that_nobody_set(tmp_path):
    for target, drawn in ((None, []), (0.5, ["target"])):
        folder = write_study(tmp_path / str(target), ["a"], [], 2, lambda v, n: harvest(v, 0, n), target=target)
        assert [shape.name for shape in page_of([folder]).chart.figure.layout.shapes] == drawn


def test_a_search_warns_of_the_rows_that_its_scores_rest_on(tmp_path):
    threats, require = [{"kind": "blackout"}], [{"metric": "sensors.site_mse", "at_most": 1e4}]
    scenario = {"extends": "gulf-temperature", "duration": 5, "threats": threats, "require": require}
    sim.find_break(scenario, runs=3, out=tmp_path, workers=0)
    assert "The score is on the training rows: fit, not held-out error." in page_of([tmp_path]).opening.warnings


KRLS = {"learner": "krls", "measure_constraints": False}
STUCK = {"kind": "stuck", "node": "1", "value": 0.3, "at": 150}


@pytest.mark.parametrize(
    ("scenario", "harm", "of_a_run", "of_a_study"),
    [
        (
            small(duration=200, sensors=KRLS),
            {"faults": [STUCK]},
            "harm of 1 fault lasted",
            "the harm of a fault lasted",
        ),
        (small(sensors=KRLS), {"sensors.learner": "idle"}, "better than guessing", "the score is near guessing"),
        (coalition(), {"duration": 45}, "too few to judge by", "requests are too few to judge by"),
        (
            coalition(duration=200),
            {"coalition.drift": [{"kind": "labels", "at": 20, "change": {"upper": "surface", "middle": "deep"}}]},
            "not clearly better than guessing",
            "the score is near guessing",
        ),
    ],
)
def test_a_study_repeats_a_failure_of_its_runs_whatever_it_compares(scenario, harm, of_a_run, of_a_study, tmp_path):
    assert of_a_run in run_opening(sim.run(scenario, harm)).verdict
    sweep = {"variants": {"well": {}, "harmed": harm}, "replications": 1, "metrics": ["network.bytes"]}
    sim.run_study(scenario | {"sweep": sweep}, out=tmp_path, report=False)
    opening = opening_in(tmp_path)
    assert opening.tone == "bad" and f"{of_a_study} in 1 of 2 runs" in opening.verdict


def test_a_setting_that_fails_does_not_hide_that_one_which_passes_is_near_guessing(tmp_path):
    drift = {"kind": "labels", "at": 20, "change": {"upper": "surface", "middle": "deep"}}
    scenario, near = coalition(duration=200, drift=[drift]), {"coalition.drift.0.at": 45}
    assert "not clearly better than guessing" in run_opening(sim.run(scenario, near)).verdict
    scenario["require"] = [{"metric": "coalition.accuracy", "at_least": 0.55}]
    scenario["sweep"] = {"variants": {"below": {}, "near": near}, "replications": 1}
    sim.run_study(scenario, out=tmp_path, report=False)
    assert "the score is near guessing in 1 of 1 run of the settings that passed" in opening_in(tmp_path).verdict
