import subprocess
import sys

import pytest

from tests.models.fastlas.reference import Reference
from tests.models.fastlas.samples import EXPECTED, ORACLE
from tests.running import shoal


def learn(*arguments):
    done = shoal("learn", *arguments)
    return done.status, done.out.splitlines(), done.err


def test_it_prints_a_rule_a_line_and_then_the_score():
    path = ORACLE / "23_numeric_mixed.las"
    status, (*rules, last), errors = learn(path)
    assert (status, last, errors) == (0, "% score: 36", "")
    assert Reference(path.read_text()).score(rules) == 36


def test_an_unsatisfiable_task_has_status_1():
    assert learn(ORACLE / "40_unsat_contradiction.las") == (1, ["UNSATISFIABLE"], "")


def test_rules_cut_short_by_the_work_limit_are_marked():
    status, lines, _ = learn(ORACLE / "04_coalition_very_noisy.las", "--work-limit", 0)
    assert status == 0
    assert lines[-2].startswith("% not proved optimal; lower bound: ")
    bound, score = (int(line.rpartition(" ")[2]) for line in lines[-2:])
    assert lines[-1].startswith("% score: ")
    said = lines[-3].removeprefix("% the optimum may be up to ").removesuffix("% below the score")
    assert 0 <= float(said) - 100 * (1 - bound / score) < 0.01


@pytest.mark.parametrize("name", ["33_variables_force_safety.las", "46_quirk_shared_numeric_type.las"])
def test_it_takes_the_flags_that_shape_rules(name):
    assert learn(ORACLE / name, *EXPECTED[name]["flags"][1:])[1][-1] == f"% score: {EXPECTED[name]['optimal_score']}"


def test_several_files_are_one_task(tmp_path):
    (tmp_path / "modes.las").write_text("#modeh(go).")
    (tmp_path / "cases.las").write_text("#pos({go}, {}).")
    assert learn(tmp_path / "modes.las", tmp_path / "cases.las") == (0, ["go.", "% score: 0"], "")
    status, _, errors = learn(tmp_path / "cases.las")
    assert status == 2
    assert "no #modeh" in errors


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["43_quirk_neg_weighted.las"], 2, "#neg is not supported"),
        (["absent.las"], 2, "Cannot read"),
        (["34_recall_ignored.las", "--time-limit", "5"], 2, "--backend executable"),
        (["34_recall_ignored.las", "--backend", "executable", "--work-limit", "5"], 2, "--time-limit"),
        (["34_recall_ignored.las", "--backend", "executable", "--time-limit", "0"], 2, "above 0"),
        (["34_recall_ignored.las", "--backend", "executable", "--fastlas", "./absent"], 1, "Cannot find"),
    ],
)
def test_a_failure_is_one_message_and_a_status(arguments, status, message):
    code, lines, errors = learn(ORACLE / arguments[0], *arguments[1:])
    assert (code, lines, errors.count("\n")) == (status, [], 1)
    assert message in errors


def test_it_imports_no_simulator_numba_or_plotting():
    command = [sys.executable, "-X", "importtime", "-m", "sim", "learn", ORACLE / "01_coalition_binary.las"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert done.stdout.endswith("% score: 21\n")
    assert "clingo" in imported
    assert not imported & {"simpy", "numba", "plotly", "pandas", "numpy", "analysis"}


LENGTH = '#bias("penalty(1, head) :- in_head(X). penalty(1, body(X)) :- in_body(X).").\n'


@pytest.mark.parametrize(
    ("task", "rule", "score"),
    [
        (
            "#constant(boat, a). #constant(boat, b). #maxv(1). #modeh(stop(var(boat))). #modeb(fast(var(boat)))."
            "#pos(e@10, {stop(a)}, {stop(b)}, {fast(a).}). #pos(f@10, {stop(b)}, {stop(a)}, {fast(b).}).",
            "stop(V0) :- fast(V0).",
            2,
        ),
        (
            "#constant(knots, 3). #constant(knots, 9). #modeh(stop). #modeb(speed(num_var(knots)))."
            "#pos(e@10, {stop}, {}, {speed(9).}). #pos(f@10, {}, {stop}, {speed(3).}).",
            ">= 9",
            3,
        ),
        (
            "#constant(knots, 3). #constant(knots, 9). #modeh(stop). #modeb(speed(num_var(knots)))."
            '#bias("penalty(4, bound) :- in_body(binop(n_v_a_r_0_knots, _, _)).").'
            "#pos(e@10, {stop}, {}, {speed(9).}). #pos(f@10, {}, {stop}, {speed(3).}).",
            ">= 9",
            7,
        ),
        (
            "#constant(knots, 3). #constant(knots, 9). #modeh(stop). #modeb(knots(num_var(knots)))."
            "#pos(e@10, {stop}, {}, {knots(9).}). #pos(f@10, {}, {stop}, {knots(3).}).",
            "stop :- knots(V_0_knots), V_0_knots >= 9.",
            3,
        ),
        (
            "#constant(boat, a). boat(a). boat(b). #maxv(1). #modeh(stop(var(boat))). #modeb(fast(var(boat)))."
            "#pos(e@10, {stop(a)}, {stop(b), stop(car)}, {fast(a). fast(car).}).",
            "stop(V0) :- fast(V0), boat(V0).",
            2,
        ),
    ],
)
def test_constants_give_variables_their_values(tmp_path, task, rule, score):
    (tmp_path / "task.las").write_text(LENGTH + task)
    status, lines, errors = learn(tmp_path / "task.las")
    assert (status, lines[-1], errors) == (0, f"% score: {score}", "")
    assert rule in lines[0]


@pytest.mark.parametrize(
    ("right", "wrong", "line"),
    [("const(sky)", "const(skye)", 4), ("b(weather", "b(wether", 4), ("h(allow", "h(alow", 3)],
)
def test_a_misspelt_mode_is_named_with_its_line_and_the_cure(tmp_path, right, wrong, line):
    task = f"{LENGTH}sky(fog). sky(clear).\n#modeh(allow).\n#modeb(weather(const(sky))).\n"
    task += "#pos(a@8, {allow}, {}, {weather(clear).}). #pos(b@6, {}, {allow}, {weather(fog).})."
    (tmp_path / "right.las").write_text(task)
    (tmp_path / "wrong.las").write_text(task.replace(right, wrong))
    assert learn(tmp_path / "right.las") == (0, ["allow :- weather(clear).", "% score: 2"], "")
    errors = " ".join(learn(tmp_path / "wrong.las")[2].split())
    assert f"line {line}:" in errors
    assert f"Did you mean '{right.partition('(')[2].rstrip(')')}'?" in errors
