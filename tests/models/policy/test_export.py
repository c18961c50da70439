"""Each export, really run, decides as the policy does."""

import ctypes
import math
import os
import runpy
import subprocess
from dataclasses import replace
from decimal import Decimal

import clingo
import numpy as np
import pytest

from models.policy import Policy, Rule
from models.policy.conditions import Concept, Condition, Feature
from models.policy.export import asp, c
from models.policy.rows import Rows
from tests.running import shoal

AWKWARD = ['a "b" \\', "*/ int /*", "%* x *% % y", "'''\"\"\"#", "é??/\nz", "coding: latin-1", "1", "int"]
CUTS = [-1e-7, -2.5, -1.0, 0.0, 0.1 + 0.2, 3.0, 17.05, 1e-12, 123456.789]


def random_policy(seed):
    draws = np.random.default_rng(seed)

    def one(choices):
        return choices[draws.integers(len(choices))]

    kinds = [("Fog", "fog", "SUN"), (*AWKWARD[:5], "Rain")]
    features = [Feature(name, "category", categories=own) for name, own in zip(AWKWARD, kinds, strict=False)]
    features += [Feature(name, one(["number", "date"]), one(AWKWARD)) for name in AWKWARD[2:6]]
    concepts = []

    def condition(chance=0.3):
        if concepts and draws.random() < chance:
            return Condition(one(concepts).name, one(["holds", "fails"]))
        if (feature := one(features)).categories:
            return Condition(feature.name, one(["is", "is not"]), one(feature.categories))
        return Condition(feature.name, one([">", "<="]), one(CUTS))

    def body():
        return (condition(0), *(condition() for _ in range(draws.integers(1, 3))))

    for name in AWKWARD[:3]:
        concepts.append(Concept(name, tuple(body() for _ in range(draws.integers(3)))))
    rules = tuple(Rule(one(AWKWARD), body(), one([0.5, 0.9]), one([1.0, 2.0])) for _ in range(8))
    return Policy(one(AWKWARD), tuple(AWKWARD), tuple(features), rules, one(AWKWARD), tuple(concepts), bool(seed % 2))


def random_rows(policy, count, respelt):
    draws = np.random.default_rng(0)
    numbers = [*CUTS, *(math.nextafter(cut, way) for cut in CUTS if cut for way in (-1e9, 1e9)), -3.0, 1e6, -0.0]
    numbers += {each.value for rule in policy.rules for each in rule.conditions if each.test in (">", "<=")} - {*CUTS}
    columns = {}
    for feature in policy.features:
        words = [*feature.categories, "other", *([" RAIN ", "FOG", "sun", ""] if respelt else [])]
        choices = [*(words if feature.categories else numbers), None]
        columns[feature.name] = [choices[n] for n in draws.integers(len(choices), size=count)]
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def run_python(path, policy, rows):
    return list(map(runpy.run_path(str(path))["decide"], rows))


def run_c(path, policy, rows):
    library = path.with_suffix(".so")
    flags = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["gcc", *flags, "-x", "c", path, "-o", library], check=True)
    kinds = [ctypes.c_char_p if feature.categories else ctypes.c_double for feature in policy.needs]
    row_type = type("Row", (ctypes.Structure,), {"_fields_": [(f"f{n}", kind) for n, kind in enumerate(kinds)]})
    decide = ctypes.CDLL(str(library)).shoal_decide
    decide.restype = ctypes.c_char_p

    def as_c(feature, value):
        return (value and value.encode()) or None if feature.categories else math.nan if value is None else value

    labels = [decide(ctypes.byref(row_type(*(as_c(each, row[each.name]) for each in policy.needs)))) for row in rows]
    return [label and label.decode() for label in labels]


def run_asp(path, policy, rows):
    def as_term(value, number):
        if isinstance(value, str):
            return clingo.String(value)
        whole, _, digits = f"{abs(Decimal(repr(value))):f}".partition(".")
        decimal = f'{"-" * (math.copysign(1, value) < 0)}decimal({whole}, "{digits}{"0" * (number % 3)}")'
        return int(value) if value.is_integer() and number % 2 else decimal

    facts = [
        f"value({number}, {clingo.String(name)}, {as_term(value, number)})."
        for number, row in enumerate(rows)
        for name, value in row.items()
        if value is not None
    ]
    complaints, answers = [], []
    control = clingo.Control(["0"], logger=lambda code, text: complaints.append(text))
    control.load(str(path))
    control.add(f"row(0..{len(rows) - 1}). {' '.join(facts)}")
    control.ground([("base", [])])
    control.solve(on_model=lambda model: answers.append(model.symbols(shown=True)))
    [decisions] = answers
    labels = {atom.arguments[0].number: atom.arguments[1].string for atom in decisions}
    assert (complaints, len(labels)) == ([], len(decisions))
    return [labels.get(number) for number in range(len(rows))]


def assert_export_agrees(folder, language, policy, count):
    (folder / "policy.json").write_text(policy.to_json(), "utf-8")
    done = shoal("export", folder / "policy.json", "--format", language, "--out", folder / "code")
    assert done.status == 0, done.err
    rows = random_rows(policy, count, respelt=language != "asp")
    expected = [policy.decide(row).label for row in rows]
    assert globals()[f"run_{language}"](folder / "code", policy, rows) == expected
    return set(expected)


@pytest.mark.parametrize("language", ["python", "c", "asp"])
@pytest.mark.parametrize(
    ("seed", "count"), [(0, 300), (1, 300), *(pytest.param(seed, 2500, marks=pytest.mark.slow) for seed in range(2, 6))]
)
def test_an_export_decides_as_the_policy_does(tmp_path, language, seed, count):
    assert len(assert_export_agrees(tmp_path, language, random_policy(seed), count)) > 2


@pytest.mark.parametrize("language", ["python", "c", "asp"])
@pytest.mark.parametrize("rules", [(), (Rule("int"),)])
def test_so_does_one_that_reads_nothing(tmp_path, language, rules):
    assert_export_agrees(tmp_path, language, replace(random_policy(0), rules=rules), 3)


@pytest.mark.parametrize("seed", range(6))
def test_so_do_many_rows_at_once(seed):
    policy = random_policy(seed)
    rows = random_rows(policy, 300, respelt=True)
    columns = {name: np.array([row[name] for row in rows], dtype=object) for name in rows[0]}
    labels = [(*policy.labels, None)[number] for number in Rows(columns, len(rows)).decisions(policy)]
    assert labels == [policy.decide(row).label for row in rows]


def test_an_export_replaces_only_an_export(tmp_path):
    (tmp_path / "policy.json").write_text(random_policy(0).to_json(), "utf-8")
    (tmp_path / "mine.c").write_text("int main(void) {}")

    def export(name):
        return shoal("export", tmp_path / "policy.json", "--format", "c", "--out", tmp_path / name).status

    os.mkfifo(tmp_path / "pipe")
    assert list(map(export, ["policy.c", "policy.c", "mine.c", "", "pipe"])) == [0, 0, 2, 2, 2]
    assert (tmp_path / "mine.c").read_text() == "int main(void) {}"


MILD = Concept("mild", ((Condition("t", "<=", 26.5), Condition("code", "is not", "3")),))
FEATURES = (Feature("t", unit="°C"), Feature("code", "category", categories=("3", "fog")))
SMALL = Policy("act", ("go", "stop"), FEATURES, (Rule("go", (Condition("mild", "holds"),)),), "stop", (MILD,))


def test_the_listed_rules_can_be_read_and_their_concepts_are_defined():
    assert "mild means: t ≤ 26.5 °C and code is not 3" in c.write(SMALL)


@pytest.mark.parametrize(
    ("feature", "value"),
    [
        *(("t", value) for value in ('"99"', "hot", "decimal(26, 9)", 'decimal(-1, "5")', 'decimal("1", "5")')),
        *(("code", value) for value in ("3", "fog", 'decimal(3, "0")', '-decimal(3, "0")')),
    ],
)
def test_asp_decides_nothing_from_a_value_of_the_wrong_form(feature, value):
    row, control = {"t": "1", "code": '"fog"'} | {feature: value}, clingo.Control()
    control.add(asp.write(SMALL) + "row(1)." + "".join(f'value(1, "{name}", {own}).' for name, own in row.items()))
    control.ground([("base", [])])
    with control.solve(yield_=True) as answers:
        assert list(map(str, answers)) == [f'unreadable(1,"{feature}")']
