"""Everything about a fleet that is settled before a run starts."""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from models.arrays import Floats, Ints
from models.draws import uniforms
from models.kernel import defaults
from models.kernel.problem import Problem, Rows
from sim.clock import seconds, ticks
from sim.data.stations import Stations
from sim.data.stream import Scaling, Stream
from sim.network.air_time import Load
from sim.network.layout import Layout
from sim.network.wiring import Wiring
from sim.sensors.learner import Calibration
from sim.sensors.learner_plan import check_row_formats, with_calibrated_learners
from sim.sensors.problem import Constant, Logistic, Polynomial, ProblemSettings, Squared
from sim.sensors.roles import Cast, cast_roles
from sim.sensors.settings import FleetSettings
from sim.settings import limits
from sim.settings.errors import InputError, Key, blame
from sim.settings.plugins import as_numbers, broken
from sim.settings.warning import warn


@dataclass(frozen=True)
class FleetPlan:
    """Sensors go by their index here; `nodes` gives their numbers in the network. Times are ticks."""

    key: Key  # where the fleet's settings stand in the scenario
    settings: FleetSettings  # with every default filled in
    nodes: list[int]
    stations: Stations
    scaling: Scaling
    train: Rows  # scaled, as learners see them
    problem: Problem
    stream: Stream
    deadline: int
    cast: Cast
    default_tolerance: bool = False  # whether Shoal chose it
    vacant: Stations | None = None  # the sites that have data and no sensor

    @cached_property
    def trivial_guess(self) -> Floats:
        """What to predict with no learning: the overall mean, whose largest entry is the commonest label."""
        return np.asarray(self.stations.train.targets.mean(axis=0))

    @cached_property
    def test(self) -> Rows:
        """The rows that sensors are scored on, scaled."""
        return self.scaling.rows(self.stations.test)

    @property
    def inputs(self) -> int:
        """The number of inputs."""
        return int(self.train.inputs.shape[1])

    @property
    def outputs(self) -> int:
        """The number of targets, or of labels."""
        return int(self.train.targets.shape[1])

    def check_links(self, wiring: Wiring) -> None:
        """Refuse one-way links that a learner cannot work over."""
        if wiring.missing.any():
            problem, nodes = self.problem, np.array(self.nodes)
            heard = ~wiring.missing[wiring.links_between(nodes[problem.neighbour], nodes[problem.owner])]
            roles = (role.learner for name, role in self.settings.roles.items() if len(self.cast.members[name]))
            for learner in filter(None, [self.settings.learner, *roles]):
                learner._check_links(self.stations.sites.names, problem, heard)

    def add_load(self, load: Load) -> None:
        """Add what the learner is known to send."""
        problem, nodes, period = self.problem, np.array(self.nodes), seconds(self.stream.period)
        if talk := self.settings.learner._talk(problem, self.inputs, self.outputs):
            out, back = (load.size(numbers) / (period * talk.every) for numbers in (talk.out, talk.back))
            load.period = load.period or period
            if talk.hub is not None:
                load.add_routed(nodes, self.nodes[self.stations.sites.names.index(talk.hub)], out, back)
                return
            asked = np.minimum(1, min(talk.neighbours or len(nodes), len(nodes)) / problem.degrees[problem.owner])
            load.add(
                load.wiring.links_between(nodes[problem.owner], nodes[problem.neighbour]), out * asked, back * asked
            )


def check_rounds(key: Key, settings: FleetSettings, end: int) -> None:
    """Refuse too many rounds."""
    if (rounds := end // ticks(settings.period)) > limits.ROUNDS:
        message = f"The run has {rounds:,} rounds, past the limit of {limits.ROUNDS:,}."
        raise InputError(f"{message} Lengthen the period, or shorten the duration.", (*key, "period"))


def plan_fleet(
    key: Key, settings: FleetSettings, stations: Stations, layout: Layout, nodes: list[int], neighbours: list[list[int]]
) -> FleetPlan:
    """Plan sensors that stand at `nodes` of the layout, one for each station."""
    period, names = ticks(settings.period), stations.sites.names
    check_rounds(key, settings, layout.end)
    deadline = ticks(settings.deadline) if settings.deadline else max(1, period // 2)
    phases: Ints = np.zeros(len(nodes), dtype=np.int64)
    if settings.clocks == "out_of_step":
        phases = (uniforms(layout.randomness.keys("clock", names), 0) * period).astype(np.int64)

    chosen, scaling = _fill_in(settings, stations, (*key, "problem"))
    assert chosen.loss is not None and chosen.tolerance is not None
    degrees = [len(own) for own in neighbours]
    neighbour = np.array([other for own in neighbours for other in own], dtype=np.int64)
    with blame((*key, "problem", "tolerance")):
        of_edges, owner = chosen.tolerance.of_edges, np.repeat(np.arange(len(nodes)), degrees)
        tolerance = as_numbers(of_edges, of_edges(stations.sites, owner, neighbour.copy()))
    if tolerance.shape != neighbour.shape or not (tolerance >= 0).all():
        raise broken(of_edges, f"must give a number from 0 for each of the {len(neighbour):,} edges")
    problem = Problem(
        chosen.kernel.build(),
        chosen.loss.build(),
        chosen.regularization,
        chosen.proximity == "squared",
        np.r_[0, np.cumsum(degrees)],
        neighbour,
        tolerance,
    )
    stream = Stream(stations, scaling, period, phases, layout.randomness)
    if unread := stream.unread_rows(layout.end):
        warn(
            f"{unread:,} of {len(stations.train.weights):,} rows are never sampled: a round takes only the newest "
            "row, and the run may end first. A shorter period or a longer duration reads more."
        )
    train = scaling.rows(stations.train)
    calibration = Calibration(tuple(names), stations.classifies, deepcopy(problem), train.read_only())
    settings = with_calibrated_learners(settings, calibration, key)
    compute = settings.compute_time, settings.compute_jitter
    cast = cast_roles(key, settings.roles, compute, layout, nodes, settings.learner._hub if settings.roles else None)
    check_row_formats(settings, cast.members, calibration, key)
    plan = FleetPlan(key, settings, nodes, stations, scaling, train, problem, stream, deadline, cast)
    filled = {"problem": chosen, "deadline": settings.deadline or settings.period / 2}
    if settings.measure_constraints is None:
        filled["measure_constraints"] = bool(settings.learner.has_constraints or settings.problem.tolerance)
    return replace(plan, settings=settings.model_copy(update=filled), default_tolerance=not settings.problem.tolerance)


def _fill_in(settings: FleetSettings, stations: Stations, key: Key) -> tuple[ProblemSettings, Scaling]:
    """The problem with its defaults chosen. They use all the training rows, as a prior calibration would."""
    given, learner = settings.problem, settings.learner
    train, kernel, classifies = stations.train, given.kernel, stations.classifies
    inputs, untuned, polynomial = (train.inputs.shape[1], kernel.bandwidth is None, isinstance(kernel, Polynomial))
    loss = given.loss or (Logistic() if classifies else Squared())
    if loss.classifies != classifies:
        choices = "a label, so choose logistic or hinge" if classifies else "a target, so choose squared or huber"
        raise InputError(f"The sensors predict {choices}.", (*key, "loss"))
    if kernel.bandwidth and len(kernel.bandwidth) not in (1, inputs):
        message = f"There are {len(kernel.bandwidth)} bandwidths for {inputs} inputs. Give one, or one for each."
        raise InputError(message, (*key, "kernel", "bandwidth"))
    if classifies and given.center_target:
        raise InputError("A label has no mean. Remove this key.", (*key, "center_target"))

    scale, center = [learner._wants_scaling] * 2 if learner._is_parametric else (untuned and polynomial, untuned)
    scale = scale if given.scale_inputs is None else given.scale_inputs
    center = center and not classifies if given.center_target is None else given.center_target
    scaling = Scaling(
        train.inputs.mean(axis=0) if scale else np.zeros(inputs),
        defaults.spread(train.inputs) if scale else np.ones(inputs),
        train.targets.mean(axis=0) if center else np.zeros(train.targets.shape[1]),
    )
    if untuned and not all(each._is_parametric for each in settings.learners):
        scaled = scaling.inputs(train.inputs)
        widths = (
            2 * np.sqrt(inputs) * defaults.spread(scaled)
            if polynomial
            else defaults.choose_bandwidth(scaled, train.targets)
        )
        kernel = kernel.model_copy(update={"bandwidth": [defaults.rounded(width) for width in widths]})
    gap = defaults.usual_distance(classifies, train.targets)
    tolerance = given.tolerance or Constant(value=defaults.rounded(gap**2 if given.proximity == "squared" else gap))
    chosen = {"kernel": kernel, "loss": loss, "tolerance": tolerance, "scale_inputs": scale, "center_target": center}
    return given.model_copy(update=chosen), scaling
