"""Measure the claims of the kernel-learning paper, and write the figures and tables of docs/paper-claims.md.

    python benchmarks/paper_claims.py

It needs CVXPY and Matplotlib. The page's text stays as it is; each table stands between two comments with its name.
"""

import logging
import os
import re
import time
from functools import cache
from pathlib import Path
from typing import Any

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import matplotlib.pyplot as plt
import numpy as np

from sim.recording.record import Record
from sim.running.plan import plan_document
from sim.running.scenario import open_document
from sim.running.simulation import simulate

DOCS = Path(__file__).parents[1] / "docs"
FIELDS = ("temperature", "salinity")
HORIZONS = (1250, 2500, 5000, 10_000, 20_000, 40_000)
PARSIMONIES = (0.004, 0.04, 0.4, 4, 40, 400)
MARGINS = (0, 0.1, 0.2)
Table = list[list[str]]


def run(field: str, overrides: dict[str, Any]) -> Record:
    return simulate(plan_document(open_document(f"gulf-{field}", overrides)))


@cache
def paper(field: str = "temperature", parsimony: float = 0.4, margin: float = 0.2) -> Record:
    """The shipped scenario, with one of the paper's settings changed."""
    return run(field, {"sensors.learner.parsimony": parsimony, "sensors.learner.margin": margin})


def curve(record: Record, name: str) -> tuple[np.ndarray, np.ndarray]:
    times, values = record.series[f"sensors.{name}"]
    return np.array(times), np.array(values)


def final(record: Record, name: str, spec: str = ".3g") -> str:
    return format(record.summary[f"sensors.{name}"], spec).replace("-", "−")


def figure_one() -> Table:
    figure, axes = plt.subplots(2, 2, figsize=(9, 6), layout="constrained")
    table = [["Field", "Learner", "Mean squared error", "Model order", "Violation, whole run", "Violation, recent"]]
    for field, letters, (error, violation) in zip(FIELDS, ("ab", "cd"), axes, strict=True):
        runs = {f"P = {parsimony:g}": paper(field, parsimony) for parsimony in (0.4, 40)}
        runs["centralised"] = run(field, {"sensors.learner": {"kind": "central", "step": 0.01, "parsimony": 0.001}})
        for (name, record), style in zip(runs.items(), ("-", "--", "-"), strict=True):
            error.semilogy(*curve(record, "test_mse"), style, label=f"{name}, M = {final(record, 'model_order_mean')}")
            row = [field, name, final(record, "test_mse"), final(record, "model_order_mean"), "", ""]
            if name != "centralised":
                violation.plot(*curve(record, "violation_max"), style, label=name)
                row[-2:] = final(record, "violation_max", "+.2f"), final(record, "violation_recent", "+.2f")
            table.append(row)
        error.set(title=f"({letters[0]}) {field}", xlabel="round", ylabel="mean squared error")
        violation.set(title=f"({letters[1]}) {field}", xlabel="round", ylabel="worst edge's mean of h − γ so far")
        violation.axhline(0, color="grey", linewidth=0.8)
        error.legend()
        violation.legend()
    save(figure, "figure-1")
    return table


def margins() -> Table:
    table = [["ν", "Mean squared error", "Violation, whole run", "Violation, recent", "Edges violated"]]
    for margin in MARGINS:
        record = paper(margin=margin)
        edges = record.tables["sensors.edges"]["violation"]
        violations = [final(record, name, "+.3f") for name in ("violation_max", "violation_recent")]
        table.append([f"{margin:g}", final(record, "test_mse"), *violations, f"{(edges > 0).sum()} of {len(edges)}"])
    return table


def orders() -> Table:
    """On the table's 18 depths, and on inputs that never repeat."""
    table = [["P", "ε", "Gulf: order", "Gulf: error", "Continuous: order", "at half time", "Continuous: error"]]
    field = {"data": {"synthetic": {"nodes": 10, "rows": 5000}}, "network.topology": None}
    problem = {"sensors.problem": {"kernel": {"bandwidth": 0.05}, "tolerance": 0.5}}
    for parsimony in PARSIMONIES:
        gulf = paper(parsimony=parsimony)
        smooth = run("temperature", field | problem | {"sensors.learner.parsimony": parsimony})
        halfway = f"{np.interp(1215, *curve(smooth, 'model_order_mean')):.3g}"
        row = [final(record, name) for record in (gulf, smooth) for name in ("model_order_mean", "test_mse")]
        table.append([f"{parsimony:g}", f"{parsimony * 0.01**2:.0e}".replace("e-0", "e-"), *row[:3], halfway, row[3]])
    return table


def growth() -> Table:
    """Theorem 1, with the constants that give the shipped scenario's η and ν at T = 2,500."""
    figure, axes = plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
    table = [["Learner", "T", "Σ gap", "Σ gap ÷ √T", "Final gap", "Violation, whole run"]]
    for kind, style in (("conservative", "o-"), ("two_sided", "x--")):
        totals, violations = [], []
        for rounds in HORIZONS:
            step, margin = 0.5 / rounds**0.5, 10 / rounds**0.5
            learner = {"sensors.learner.kind": kind, "sensors.learner.step": step, "sensors.learner.margin": margin}
            settings = {
                "duration": rounds,
                "data.stations": 20,
                "sensors.reference": True,
                "record.every": rounds // 250,
            }
            record = run("temperature", settings | learner)
            times, gaps = curve(record, "optimality_gap")
            totals.append(np.trapezoid(gaps, times))
            violations.append(record.summary["sensors.violation_max"])
            sums = f"{totals[-1]:,.0f}", f"{totals[-1] / rounds**0.5:,.0f}"
            ends = final(record, "optimality_gap", "+.3f"), final(record, "violation_max", "+.3f")
            table.append([f"`{kind}`", f"{rounds:,}", *sums, *ends])
        slope = np.polyfit(np.log(HORIZONS), np.log(totals), 1)[0]
        axes[0].loglog(HORIZONS, totals, style, label=f"{kind}: slope {slope:.3f}")
        axes[1].semilogx(HORIZONS, violations, style, label=kind)
    for axis in axes:
        axis.set_xticks([], minor=True)
        axis.set(xlabel="T", xticks=HORIZONS, xticklabels=[f"{rounds:,}" for rounds in HORIZONS])
    axes[0].set(ylabel="cumulative optimality gap")
    axes[1].set(ylabel="worst edge's mean of h − γ")
    axes[1].axhline(0, color="grey", linewidth=0.8)
    axes[0].legend()
    save(figure, "growth")
    return table


def convergence() -> Table:
    """10,000 rounds with no margin."""
    table = [["Learner", "Objective", "Optimum", "Objective ÷ optimum", "Violation, whole run"]]
    kinds = [{"kind": kind, "margin": 0, "step": 0.01} for kind in ("conservative", "two_sided")]
    for learner in [*kinds, {"kind": "local", "step": 0.01}]:
        settings = {"duration": 10_000, "sensors.reference": True, "sensors.learner": learner | {"parsimony": 0.4}}
        record = run("temperature", settings)
        ratio = record.summary["sensors.objective"] / record.summary["sensors.optimum"]
        values = final(record, "objective", ".3f"), final(record, "optimum", ".3f"), f"{ratio:.2f}"
        table.append([f"`{learner['kind']}`", *values, final(record, "violation_max", "+.3f")])
    return table


def save(figure: Any, name: str) -> None:
    (DOCS / "images").mkdir(exist_ok=True)
    with plt.rc_context({"svg.fonttype": "none", "svg.hashsalt": name}):
        figure.savefig(DOCS / "images" / f"claims-{name}.svg", metadata={"Date": None, "Creator": None})


def main() -> None:
    logging.getLogger("sim").addHandler(logging.NullHandler())
    page = DOCS / "paper-claims.md"
    for measure in (figure_one, margins, convergence, growth, orders):
        header, *rows = measure()
        table = "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])
        name = measure.__name__
        between = rf"(?<=<!-- {name} -->\n).*?(?=<!-- end -->)"
        text = re.sub(between, f"\n{table}\n", page.read_text(encoding="utf-8"), count=1, flags=re.DOTALL)
        page.write_text(text, encoding="utf-8")
        print(table, flush=True)
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
