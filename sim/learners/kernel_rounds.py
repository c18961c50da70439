"""A beat's round in two compiled calls: one at its samples, one at its deadline.

A neighbour answers from the model it holds when the query arrives. Each answer is computed when the query is sent,
which is also what the recorder must see, and again whenever that model changes before the query has arrived. So
it is right when it counts, and no packet needs an event.

Both calls return how many sensors of the beat they have done. If that is not all, `need` says what the next one needs.
"""

from typing import NamedTuple

import numpy as np

from models.agenda import NONE, Agenda, has_room, is_due, pop, push
from models.arrays import Bools, Floats, Ints, Keys
from models.channel.steps import NEVER
from models.compiled import Box, compiled, inlined, inner
from models.draws import subkey, uniform
from models.kernel.bank import Bank, Staging, evaluate
from models.kernel.komp import compress
from models.kernel.primal_dual import Rule, guard, neighbour_weight, own_weight, pull, step_size
from models.kernel.recurring import Recurring, look_up_each
from models.kernel.vectors import copy
from models.prefetch import prefetch
from sim.sensors.compiled_model import Graph, Roll, Wires, ask, can_ask, count, observe, prefetch_reply, was_answered

RUNAWAY, GUARDED = -1, -2
_FIT_IN_CACHE = 1000  # sensors
_USUAL_ROW = 16 * 8  # bytes of a dictionary that are worth loading ahead
UNDER_WAY = NEVER - 1  # the arrival of a query on a stepped medium, until it is known


class Asking(NamedTuple):
    """How the sensors talk."""

    two_sided: bool
    stepped: bool  # whether queries are left for `kernel_mail`
    neighbours: int
    every: int
    deadline: int
    query_size: int
    reply_size: int


class Exchanges(NamedTuple):
    """An entry for each directed edge."""

    dual: Floats
    answer: Floats  # the neighbour's prediction at the owner's sample
    arrival: Ints  # of this round's query; NEVER if it is lost, NONE if it was not sent
    heard: Bools


class Turns(NamedTuple):
    """An entry for each sensor: its round in progress."""

    x: Floats
    y: Floats
    trust: Floats  # NaN if it has no sample
    prediction: Floats
    asked: Ints  # the tick of its sample
    expects: Ints  # the last tick at which a query sent so far reaches it
    updates: Ints
    key: Keys
    guarded: Bools  # whether the safeguard has tripped
    need: Ints  # one entry: room for so many queries or elements, or news of the sensor: RUNAWAY or GUARDED


class KernelState(NamedTuple):
    """All of a fleet's models."""

    rule: Rule
    asking: Asking
    bank: Bank
    staging: Staging
    recurring: Recurring
    exchanges: Exchanges
    turns: Turns
    inbox: Agenda  # for each sensor, the two-sided queries that reach it: x, the asker's prediction, the dual
    graph: Graph
    roll: Roll


@compiled
def take_samples(transport: Box[Wires], models: Box[KernelState], beat: Ints, round: int, now: int) -> int:
    """Take samples, let the recorder see the constraints there, and ask the neighbours."""
    wires, state = transport.value, models.value
    asking, graph, exchanges, turns, roll = state.asking, state.graph, state.exchanges, state.turns, state.roll
    column, wanted = round % roll.block.weights.shape[1], asking.neighbours if round % asking.every == 0 else 0
    for place in range(len(beat)):
        sensor = beat[place]
        first, stop = graph.first[sensor], graph.first[sensor + 1]
        if len(turns.key) > _FIT_IN_CACHE and place + 1 < len(beat):
            _prefetch_neighbours(wires, state, beat[place + 1])
        if not roll.up[sensor]:
            continue
        if not (can_ask(wires, stop - first) and has_room(state.inbox, stop - first)):
            turns.need[0] = stop - first
            return place
        roll.in_round[sensor], turns.asked[sensor] = True, now
        turns.trust[sensor] = roll.block.weights[sensor, column]
        for number in range(first, stop):
            exchanges.arrival[np.uint64(number)] = NONE
        if np.isnan(turns.trust[sensor]):
            continue
        x, prediction = turns.x[sensor], turns.prediction[sensor]
        copy(x, roll.block.inputs[sensor, column])
        copy(turns.y[sensor], roll.block.targets[sensor, column])
        evaluate(state.bank, sensor, x, prediction)
        look_up_each(state.recurring, state.bank, graph.neighbour[first:stop], x, exchanges.answer[first:stop])

        left, key = wanted, subkey(turns.key[sensor], round)
        for number in range(first, stop):
            edge = np.uint64(number)
            neighbour = np.uint64(graph.neighbour[edge])
            if roll.up[neighbour]:
                squared = state.rule.squared_proximity
                observe(roll.tally, number, squared, prediction, exchanges.answer[edge], graph.tolerance[edge])
            # Selection sampling: each subset of the wanted size is equally likely.
            if left < stop - number and uniform(key, number - first) * (stop - number) >= left:
                continue
            left -= 1
            if asking.stepped:
                exchanges.arrival[edge], turns.expects[neighbour] = UNDER_WAY, now + asking.deadline
                continue
            arrival = ask(wires, graph.link[edge], now, now + asking.deadline, asking.query_size, asking.reply_size)
            exchanges.arrival[edge] = arrival
            if arrival == NEVER:
                continue
            turns.expects[neighbour] = max(turns.expects[neighbour], arrival)
            if asking.two_sided and exchanges.dual[edge] > 0:
                body = state.inbox.body[push(state.inbox, graph.neighbour[edge], arrival)]
                copy(body[: len(x)], x)
                copy(body[len(x) : -1], prediction)
                body[-1] = exchanges.dual[edge]
    return len(beat)


@compiled
def update(transport: Box[Wires], models: Box[KernelState], beat: Ints, now: int) -> int:
    """Collect the replies, step and prune."""
    wires, state = transport.value, models.value
    rule, bank, staging, inbox = state.rule, state.bank, state.staging, state.inbox
    graph, exchanges, turns, inputs = state.graph, state.exchanges, state.turns, staging.points.shape[1]
    for place in range(len(beat)):
        sensor = beat[place]
        if len(turns.key) > _FIT_IN_CACHE and place + 1 < len(beat):
            _prefetch_replies(wires, state, beat[place + 1])
        if not state.roll.in_round[sensor]:
            continue
        first, stop, (due, askers) = graph.first[sensor], graph.first[sensor + 1], _due(inbox, sensor, now)
        if bank.order[sensor] + 1 + due > len(staging.points):
            turns.need[0] = bank.order[sensor] + 1 + due
            return place
        step, staged, shrink = step_size(rule, turns.updates[sensor]), 0, 1.0
        strength = pull(step, exchanges.dual[first:stop], askers)
        if strength > rule.unsafe_pull and not turns.guarded[sensor]:
            turns.guarded[sensor], turns.need[0] = True, GUARDED
            return place
        share = guard(rule, strength, exchanges.dual[first:stop]) if turns.guarded[sensor] else 1.0

        if not np.isnan(turns.trust[sensor]):
            asked = completed = 0
            for number in range(first, stop):
                edge = np.uint64(number)
                sent = exchanges.arrival[edge] != NONE
                exchanges.heard[edge] = sent and was_answered(wires, graph.link[edge], turns.asked[sensor], now)
                asked += sent
                completed += exchanges.heard[edge]
            own_weight(
                rule,
                step,
                share,
                turns.prediction[sensor],
                turns.y[sensor],
                turns.trust[sensor],
                exchanges.answer[first:stop],
                exchanges.heard[first:stop],
                graph.tolerance[first:stop],
                exchanges.dual[first:stop],
                staging.weights[0],
            )
            copy(staging.points[0], turns.x[sensor])
            staged, shrink = 1, 1 - step * share * rule.regularization
            turns.updates[sensor] += 1
            count(state.roll.tally, asked, completed)

        while is_due(inbox, sensor, now):
            body = inbox.body[pop(inbox, sensor)]
            copy(staging.points[staged], body)
            evaluate(bank, sensor, staging.points[staged], staging.weights[staged])
            neighbour_weight(rule, step * share, body[inputs:-1], body[-1], staging.weights[staged])
            staged += 1
        if staged == 0:
            continue
        for output in range(staging.weights.shape[1]):
            if not abs(turns.prediction[sensor, output]) + abs(staging.weights[0, output]) <= state.roll.runaway:
                turns.need[0] = RUNAWAY
                return place
        compress(bank, staging, sensor, staged, shrink, rule.parsimony * step * step * share, rule.max_order)
        state.recurring.summed[sensor] = 0
        if turns.expects[sensor] > now:
            _answer_again(bank, graph, exchanges, turns.x, sensor, now)
    return len(beat)


@compiled
def replace_model(models: Box[KernelState], sensor: int, order: int, now: int) -> None:
    """Give a sensor the function of the first `order` staged elements."""
    state = models.value
    state.bank.order[sensor] = state.recurring.summed[sensor] = 0
    compress(state.bank, state.staging, sensor, order, 1.0, 0.0, state.rule.max_order)
    evaluate(state.bank, sensor, state.turns.x[sensor], state.turns.prediction[sensor])
    _answer_again(state.bank, state.graph, state.exchanges, state.turns.x, sensor, now)


@inlined
def _prefetch_neighbours(wires: Wires, state: KernelState, sensor: int) -> None:
    """In a large fleet a sensor's neighbours lie all over the memory, and half of a round would be waiting for them."""
    for edge in range(state.graph.first[sensor], state.graph.first[sensor + 1]):
        neighbour = state.graph.neighbour[edge]
        prefetch(state.bank.points, neighbour, _USUAL_ROW)
        prefetch(state.bank.weights, neighbour, _USUAL_ROW)
        prefetch(state.bank.order, neighbour, 8)
        prefetch(state.turns.expects, neighbour, 8)
        prefetch(state.inbox.head, neighbour, 8)
        prefetch_reply(wires, state.graph.link[edge])


@inlined
def _prefetch_replies(wires: Wires, state: KernelState, sensor: int) -> None:
    for edge in range(state.graph.first[sensor], state.graph.first[sensor + 1]):
        prefetch_reply(wires, state.graph.link[edge])


@inlined
def _due(inbox: Agenda, sensor: int, now: int) -> tuple[int, float]:
    """How many two-sided queries have reached a sensor, and the sum of their duals."""
    due, duals, entry = 0, 0.0, inbox.head[sensor]
    while entry != NONE and inbox.due[entry] <= now:
        due, duals, entry = due + 1, duals + inbox.body[entry, -1], inbox.next[entry]
    return due, duals


@inner
def _answer_again(bank: Bank, graph: Graph, exchanges: Exchanges, xs: Floats, sensor: int, now: int) -> None:
    """After a change of a sensor's model, recompute its answers to the queries that are still on their way."""
    for edge in range(graph.first[sensor], graph.first[sensor + 1]):
        inward = graph.reverse[edge]
        if now < exchanges.arrival[inward] < NEVER:
            evaluate(bank, sensor, xs[graph.neighbour[edge]], exchanges.answer[inward])
