"""Which numbers a fleet gives, and what each means."""

from dataclasses import replace
from typing import Literal

from sim.recording.record import Metric
from sim.sensors.plan import FleetPlan

_LOSS = "Mean loss on the training rows plus λ/2 times the squared norm, averaged over sensors"
OPTIMUM_METRICS = {
    "sensors.objective": Metric("Objective", "", f"{_LOSS}."),
    "sensors.optimum": Metric("Optimum", "", "The least objective of any models that meet the constraints."),
    "sensors.optimality_gap": Metric(
        "Optimality gap",
        "",
        "The objective less the optimum. It is below 0 only for models that break a constraint, so read it "
        "beside the violation.",
    ),
}


def score_name(plan: FleetPlan) -> str:
    """How the names of a fleet's scores end."""
    return "accuracy" if plan.stations.classifies else "mse"


def fleet_metrics(plan: FleetPlan, prefix: str) -> dict[str, Metric]:
    """All that `FleetProbe` records for this fleet."""
    stations, score = plan.stations, score_name(plan)
    units = {stations.units.get(name, "") for name in stations.output_names}
    unit = units.pop() if len(units) == 1 and not stations.classifies else ""
    squared = unit and (f"{unit}²" if unit.isalpha() else f"({unit})²")
    gap = squared if plan.problem.squared_proximity else unit
    rows = "its test rows" if stations.held_out else "its own rows (fit, not held-out error)"
    if stations.pool:
        rows = "the shared test rows" if stations.held_out else "all sites' rows (fit, not held-out error)"

    def scored(label: str, meaning: str, leads: bool = True) -> Metric:
        role: Literal["error"] | None = "error" if leads else None
        if stations.classifies:
            return Metric(label.format("accuracy"), "share", meaning, "higher", role)
        return Metric(label.format("error"), squared, meaning, "lower", role)

    worst = "The worst edge's mean of h − γ over {}. At or below 0, every constraint holds."
    answered = "The share of queries whose reply came in time, over {}."
    metrics = {
        f"site_{score}": scored(
            "Sites' {}" if stations.classifies else "Mean squared {}",
            f"Each site's, on {rows}, averaged over all sites, with a running sensor or not.",
        ),
        f"worst_site_{score}": scored("Worst site's {}", "The worst of all sites' scores.", leads=False),
        f"test_{score}": scored("Running sensors' {}", f"Each running sensor's, on {rows}, averaged."),
        "unserved_sites": Metric(
            "Sites unserved", "sites", "Those with no running sensor, or one that cannot reach its model.", "lower"
        ),
        "updates": Metric("Updates", "samples", "Samples or mini-batches learned from, over all sensors.", total=True),
        "running": Metric("Sensors running", "sensors"),
        "model_order_mean": Metric(
            "Model order", "elements", "A model's size, averaged over running sensors.", "lower"
        ),
        "violation_max": Metric("Violation, whole run", gap, worst.format("the run"), "lower", "violation"),
        "violation_recent": Metric("Violation, recent", gap, worst.format("the recent window"), "lower", "violation"),
        "exchange_success": Metric("Exchanges completed", "share", answered.format("the run"), "higher"),
        "exchange_success_recent": Metric(
            "Exchanges completed, recent", "share", answered.format("the recent window"), "higher"
        ),
    }
    if plan.settings.learner._is_parametric:
        meaning = "The mean squared distance of the running, honest sensors' parameters from their mean."
        metrics["consensus_distance"] = Metric("Distance from consensus", "", meaning, "lower")
    if plan.cast.members:
        metrics[f"honest.site_{score}"] = scored("Honest sites' {}", "The mean over the honest sensors' sites.")
        metrics[f"honest.worst_site_{score}"] = scored(
            "Worst honest site's {}", "The worst of the honest ones.", leads=False
        )
    for role in plan.cast.members:
        of_role = scored("{} of the role", "The mean over the sites of the sensors that have it.", leads=False)
        metrics[f"roles.{role}.site_{score}"] = replace(of_role, label=f"{of_role.label.capitalize()} '{role}'")
    if not plan.settings.measure_constraints:
        del metrics["violation_max"], metrics["violation_recent"]
    if plan.settings.on_divergence == "crash":
        meaning = "Those stopped for good because their models diverged."
        metrics["diverged"] = Metric("Sensors diverged", "sensors", meaning, "lower", total=True)
    return {f"{prefix}.{name}": metric for name, metric in metrics.items()}
