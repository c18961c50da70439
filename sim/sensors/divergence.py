"""What becomes of a run in which a sensor's model diverges."""

from collections.abc import Sequence

from sim.clock import seconds
from sim.sensors.plan import FleetPlan
from sim.settings.errors import Diverged


class Crashed(Exception):
    """These nodes' models diverged at this tick, and the run is to go on as if they had crashed then."""

    def __init__(self, nodes: Sequence[int], tick: int) -> None:
        self.nodes, self.tick = nodes, tick


def divergence(plan: FleetPlan, sensors: Sequence[int], now: int) -> Exception:
    """What to raise when these sensors' models have diverged."""
    if plan.settings.on_divergence == "crash":
        return Crashed([plan.nodes[sensor] for sensor in sensors], now)
    learner, key = plan.settings.learner, ".".join(map(str, plan.key))
    settings, cures = type(learner).model_fields, []
    if "step" in settings:
        step = getattr(learner, "step")  # noqa: B009 (not every learner has one)
        than = f" than {step:g}, such as {step / 5:.2g}" if isinstance(step, float) else ""
        cures.append(f"a smaller {key}.learner.step{than}")
    if plan.problem.squared_proximity and {"dual_regularization", "penalty"} & set(settings):
        cures.append(f"{key}.problem.proximity: absolute")
    if "dual_regularization" in settings:
        cures += [f"a larger {key}.learner.dual_regularization", f"a larger {key}.problem.tolerance"]
    if "consensus_step" in settings:
        cures.append(f"a smaller {key}.learner.consensus_step")
    if plan.cast.liars and learner._is_parametric and getattr(learner, "mixing", None) == "mean":
        cures.insert(0, f"{key}.learner.mixing: trimmed_mean, with a `trim` of at least the liars that a sensor hears")
    elif plan.cast.liars and learner._is_parametric and "mixing" not in settings:
        cures.insert(0, f"{key}.learner.kind: dsgd, with `mixing: trimmed_mean`, which withstands liars")
    if "penalty" in settings:
        cures.append(f"a smaller {key}.learner.penalty")
    if learner.kind_name == "conservative":
        cures.append(f"{key}.learner.kind: two_sided, if neighbours sample different inputs")
    advice = f"Try {'; or '.join(cures)}." if cures else f"Check how {learner.kind_name} updates and predicts."
    return Diverged(
        f"Sensor '{plan.stations.sites.names[sensors[0]]}' diverged at {seconds(now):g} s, in round "
        f"{now // plan.stream.period + 1}: its predictions ran far past any target. {advice} "
        f"To go on without such sensors, set {key}.on_divergence: crash."
    )
