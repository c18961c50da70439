"""A kernel learner's round in two compiled calls: one at its sample, one at its deadline.

A neighbour answers from the model it holds when the query arrives. Each answer is computed when the query is sent,
which is also what the recorder must see, and again whenever that model changes before the query has arrived. So
it is right when it counts, and no packet needs an event.
"""

from typing import NamedTuple

import numpy as np

from models.arrays import Bools, Floats, Ints, Keys
from models.channel.steps import NEVER
from models.compiled import Box, compiled, inlined, inner
from models.draws import subkey, uniform
from models.kernel.bank import Bank, Staging, evaluate, evaluate_each
from models.kernel.komp import compress
from models.kernel.losses import proximity
from models.kernel.primal_dual import Rule, neighbour_weight, own_weight, step_size
from models.kernel.vectors import copy
from sim.data.stream import Samples
from sim.network.agenda import NONE, Agenda, count_due, has_room, is_due, pop, push
from sim.network.transmission import Wires, ask, was_answered
from sim.sensors.team import Tally

# What a call returns. Only DONE has changed anything; for the others, Python makes room and calls again.
DONE, NO_ROOM, RUNAWAY = 0, -1, -2


class Habits(NamedTuple):
    """How the sensors talk."""

    asks: bool
    two_sided: bool
    ask_neighbours: int
    ask_every: int
    deadline: int
    query_size: int
    reply_size: int
    runaway: float


class Edges(NamedTuple):
    """An entry for each directed edge, in the problem's order."""

    first: Ints  # for each sensor
    neighbour: Ints
    reverse: Ints
    link: Ints
    tolerance: Floats
    dual: Floats
    answer: Floats  # the neighbour's prediction at the owner's sample
    arrival: Ints  # of this round's query; NEVER if it is lost, NONE if it was not sent
    heard: Bools


class Rounds(NamedTuple):
    """An entry for each sensor: its round in progress."""

    x: Floats
    y: Floats
    trust: Floats  # NaN if it has no sample
    prediction: Floats
    asked: Ints  # the tick of its sample
    expects: Ints  # the last tick at which a query sent so far reaches it
    updates: Ints
    key: Keys
    up: Bools


class KernelState(NamedTuple):
    """All of a team."""

    rule: Rule
    habits: Habits
    bank: Bank
    staging: Staging
    edges: Edges
    rounds: Rounds
    inbox: Agenda  # for each sensor, the two-sided queries that reach it: x, the asker's prediction, the dual
    samples: Samples
    tally: Tally


@compiled
def take_sample(transport: Box[Wires], team: Box[KernelState], sensor: int, round: int, now: int) -> int:
    """Take a sample, let the recorder see the constraints there, and ask the neighbours."""
    wires, state = transport.value, team.value
    degree = state.edges.first[sensor + 1] - state.edges.first[sensor]
    if not (has_room(wires.replies, degree) and has_room(state.inbox, degree)):
        return NO_ROOM
    _take_sample(wires, state, sensor, round, now)
    return DONE


@compiled
def update(transport: Box[Wires], team: Box[KernelState], sensor: int, now: int) -> int:
    """Collect the replies, step and prune. A positive result is the capacity that the bank must first have."""
    wires, state = transport.value, team.value
    needed: int = state.bank.order[sensor] + 1 + count_due(state.inbox, sensor, now)
    if needed > len(state.staging.points):
        return needed
    return _update(wires, state, sensor, now)


@compiled
def forget_inbox(team: Box[KernelState], sensor: int) -> None:
    """Drop the queries that a sensor has not yet learned from."""
    while is_due(team.value.inbox, sensor, NEVER):
        pop(team.value.inbox, sensor)


@compiled
def replace_model(team: Box[KernelState], sensor: int, points: Floats, weights: Floats, now: int) -> None:
    """Give a sensor another function, for which the bank must have room."""
    state = team.value
    state.bank.order[sensor] = 0
    for element in range(len(points)):
        copy(state.staging.points[element], points[element])
        copy(state.staging.weights[element], weights[element])
    compress(state.bank, state.staging, sensor, len(points), 1.0, 0.0, state.rule.max_order)
    evaluate(state.bank, sensor, state.rounds.x[sensor], state.rounds.prediction[sensor])
    _answer_again(state, sensor, now)


@inlined
def _take_sample(wires: Wires, state: KernelState, sensor: int, round: int, now: int) -> None:
    habits, edges, rounds, samples = state.habits, state.edges, state.rounds, state.samples
    first, stop, column = edges.first[sensor], edges.first[sensor + 1], round % samples.weights.shape[1]
    rounds.trust[sensor], rounds.asked[sensor] = samples.weights[sensor, column], now
    for edge in range(first, stop):
        edges.arrival[edge] = NONE
    if np.isnan(rounds.trust[sensor]):
        return
    x, prediction = rounds.x[sensor], rounds.prediction[sensor]
    copy(x, samples.inputs[sensor, column])
    copy(rounds.y[sensor], samples.targets[sensor, column])
    evaluate(state.bank, sensor, x, prediction)
    evaluate_each(state.bank, edges.neighbour[first:stop], x, edges.answer[first:stop])
    for edge in range(first, stop):
        if rounds.up[edges.neighbour[edge]]:
            distance, _ = proximity(state.rule.squared_proximity, prediction, edges.answer[edge])
            state.tally.excess[edge] += distance - edges.tolerance[edge]
            state.tally.samples[edge] += 1

    wanted = habits.ask_neighbours if habits.asks and round % habits.ask_every == 0 else 0
    key = subkey(rounds.key[sensor], round)
    for edge in range(first, stop):
        # Selection sampling: each subset of the wanted size is equally likely.
        if wanted < stop - edge and uniform(key, edge - first) * (stop - edge) >= wanted:
            continue
        wanted -= 1
        neighbour = edges.neighbour[edge]
        arrival = ask(wires, edges.link[edge], now, now + habits.deadline, habits.query_size, habits.reply_size)
        edges.arrival[edge] = arrival
        if arrival == NEVER:
            continue
        rounds.expects[neighbour] = max(rounds.expects[neighbour], arrival)
        if habits.two_sided and edges.dual[edge] > 0:
            body = state.inbox.body[push(state.inbox, neighbour, arrival)]
            copy(body[: len(x)], x)
            copy(body[len(x) : -1], prediction)
            body[-1] = edges.dual[edge]


@inlined
def _update(wires: Wires, state: KernelState, sensor: int, now: int) -> int:
    rule, edges, rounds, staging, tally = state.rule, state.edges, state.rounds, state.staging, state.tally
    first, stop = edges.first[sensor], edges.first[sensor + 1]
    step, staged, shrink = step_size(rule, rounds.updates[sensor]), 0, 1.0
    if not np.isnan(rounds.trust[sensor]):
        exchanges = completed = 0
        for edge in range(first, stop):
            asked = edges.arrival[edge] != NONE
            edges.heard[edge] = asked and was_answered(wires, edges.link[edge], rounds.asked[sensor], now)
            exchanges += asked
            completed += edges.heard[edge]
        own_weight(
            rule,
            step,
            rounds.prediction[sensor],
            rounds.y[sensor],
            rounds.trust[sensor],
            edges.answer[first:stop],
            edges.heard[first:stop],
            edges.tolerance[first:stop],
            edges.dual[first:stop],
            staging.weights[0],
        )
        copy(staging.points[0], rounds.x[sensor])
        staged, shrink = 1, 1 - step * rule.regularization
        rounds.updates[sensor] += 1
        tally.updates[sensor] += 1
        tally.exchanges[sensor] += exchanges
        tally.completed[sensor] += completed

    inputs = staging.points.shape[1]
    while is_due(state.inbox, sensor, now):
        body = state.inbox.body[pop(state.inbox, sensor)]
        copy(staging.points[staged], body)
        evaluate(state.bank, sensor, staging.points[staged], staging.weights[staged])
        neighbour_weight(rule, step, body[inputs:-1], body[-1], staging.weights[staged])
        staged += 1
    if staged == 0:
        return DONE
    for output in range(staging.weights.shape[1]):
        if not abs(rounds.prediction[sensor, output]) + abs(staging.weights[0, output]) <= state.habits.runaway:
            return RUNAWAY
    compress(state.bank, staging, sensor, staged, shrink, rule.parsimony * step * step, rule.max_order)
    if rounds.expects[sensor] > now:
        _answer_again(state, sensor, now)
    return DONE


@inner
def _answer_again(state: KernelState, sensor: int, now: int) -> None:
    """After a change of a sensor's model, recompute its answers to the queries that are still on their way."""
    edges = state.edges
    for edge in range(edges.first[sensor], edges.first[sensor + 1]):
        inward = edges.reverse[edge]
        if now < edges.arrival[inward] < NEVER:
            evaluate(state.bank, sensor, state.rounds.x[edges.neighbour[edge]], edges.answer[inward])
