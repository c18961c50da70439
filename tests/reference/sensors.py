"""Sensors on the reference transport: Algorithm 1, its two-sided variant and a push protocol, written plainly."""

from collections import defaultdict
from functools import partial

import numpy as np

from models.kernel import Expansion
from tests.reference.network import DEADLINE, QUERY, RECOVERY, SAMPLE, PacketNetwork


class Sensors:
    """The timing that all learners share. The sensors are the network's first nodes."""

    def __init__(self, plan):
        self.net, self.fleet = PacketNetwork(plan), plan.parts[0].fleet
        self.problem, self.settings = self.fleet.problem, self.fleet.settings.learner
        self.count, self.period = len(self.fleet.nodes), self.fleet.stream.period
        self.neighbours = [self.problem.neighbour[self.problem.edges(i)].tolist() for i in range(self.count)]
        self.samples = self.fleet.stream.block(0, self.net.end // self.period + 1, plan.timetable.instruments())
        self.net.on_change = self.changed
        for i in range(self.count):
            self.reset(i)
            self.net.env.process(self.rounds(i))

    def rounds(self, i):
        for k, now in enumerate(range(int(self.fleet.stream.phases[i]), self.net.end, self.period)):
            yield self.net.at(now, SAMPLE, i)
            if self.net.up[i]:
                finish = self.sample(i, self.samples.inputs[i, k], self.samples.targets[i, k])
                yield self.net.at(now + self.fleet.deadline, DEADLINE, i)
                if self.net.went_down[i] <= now:
                    finish()

    def changed(self, i, outage):
        if not self.net.up[i] and outage.lose_state:
            self.reset(i)


class KernelSensors(Sensors):
    def __init__(self, plan):
        self.models, self.duals, self.inbox = {}, {}, defaultdict(list)
        self.excess, self.fetching = defaultdict(list), {}
        super().__init__(plan)
        edges = zip(self.problem.owner.tolist(), self.problem.neighbour.tolist(), strict=True)
        self.tolerance = dict(zip(edges, self.problem.tolerance, strict=True))

    def reset(self, i):
        self.models[i] = Expansion(self.problem.kernel, self.fleet.inputs, self.fleet.outputs)
        self.duals[i] = defaultdict(float)

    def f(self, i, x):
        return self.models[i].predict(x[None])[0]

    def h(self, a, b):
        """h, and its gradient in a."""
        distance = np.linalg.norm(a - b)
        if self.problem.squared_proximity:
            return distance**2, 2 * (a - b)
        return distance, 0 * a if distance <= 1e-10 * abs(a[0]) else (a - b) / distance

    def sample(self, i, x, y):
        net, replies, asked, two_sided = self.net, {}, self.net.now, self.settings.two_sided

        def answer(j, prediction, dual):
            if two_sided and dual > 0:
                self.inbox[j].append((x, prediction, dual))
            heard = partial(replies.__setitem__, j, self.f(j, x))
            deadline = asked + self.fleet.deadline
            net.transmit(j, i, len(y), heard, reply_to=asked, since=asked, deadline=deadline)

        for j in self.neighbours[i]:
            if net.up[j]:
                self.excess[i, j].append(self.h(self.f(i, x), self.f(j, x))[0] - self.tolerance[i, j])
            numbers = len(x) + (len(y) + 1) * two_sided
            net.transmit(i, j, numbers, partial(answer, j, self.f(i, x), self.duals[i][j]), phase=QUERY)
        return partial(self.update, i, x, y, replies)

    def update(self, i, x, y, replies):
        s, own, duals = self.settings, self.f(i, x), self.duals[i]
        gradient = 2 * (own - y)
        for j, theirs in sorted(replies.items()):
            distance, slope = self.h(own, theirs)
            gradient = gradient + duals[j] * slope
            excess = distance - self.tolerance[i, j] + s.margin
            duals[j] = max(0, duals[j] * (1 - s.dual_regularization * s.step**2) + s.step * excess)
        points, weights = [x], [-s.step * gradient]
        for there, theirs, dual in self.inbox.pop(i, []):
            points.append(there)
            weights.append(-s.step * dual * self.h(self.f(i, there), theirs)[1])
        shrink = 1 - s.step * self.problem.regularization
        self.models[i].add(points, weights, budget=s.parsimony * s.step**2, shrink=shrink, max_order=s.max_order)

    def changed(self, i, outage):
        super().changed(i, outage)
        self.inbox.pop(i, None)
        self.fetching.pop(i, None)
        if self.net.up[i] and outage.fetch_model:
            self.fetching[i] = outage
            self.net.env.process(self.fetch(i, outage))

    def fetch(self, i, outage):
        net = self.net
        nearest = sorted(self.neighbours[i], key=lambda j: net.length(net.wiring.link_between[i, j]))
        for attempt, j in enumerate((nearest * 8)[:8]):
            yield net.at(outage.end + attempt * self.period, RECOVERY)
            if self.fetching.get(i) is not outage:
                return
            net.transmit(i, j, 0, partial(self.give, j, i, net.now))

    def give(self, j, i, asked):
        points, weights = self.models[j].points, self.models[j].weights

        def take():
            if self.fetching.pop(i, None):
                self.models[i] = Expansion(self.problem.kernel, self.fleet.inputs, self.fleet.outputs)
                self.models[i].add(points, weights, budget=0)

        if j not in self.fetching:
            self.net.route(j, i, points.size + weights.size, take, since=asked)


class PushSensors(Sensors):
    """The twin of `tests.reference.learners.Pushing`."""

    def __init__(self, plan):
        self.value = {}
        super().__init__(plan)

    def reset(self, i):
        self.value[i] = 0.0

    def sample(self, i, x, y):
        def mix(j, value):
            self.value[j] = 0.7 * self.value[j] + 0.3 * value

        def update():
            self.value[i] = 0.9 * self.value[i] + 0.1 * y[0]
            for j in self.neighbours[i]:
                self.net.transmit(i, j, 1, partial(mix, j, self.value[i]))
            if i:
                self.net.route(i, 0, 3, partial(mix, 0, self.value[i]))

        return update
