"""Learners written as a user would write them, to compare with the reference transport."""

import numpy as np

import sim
from models.kernel import Expansion
from models.kernel.features import draw_features


class Pushing(sim.Learner):
    """Each sensor mixes a running mean with its neighbours', and also sends it hop by hop to sensor 0."""

    def create(self, sensor):
        return PushingModel(sensor)


class PushingModel(sim.Model):
    def __init__(self, sensor):
        self.sensor, self.value = sensor, 0.0

    def predict(self, inputs):
        return np.full(len(inputs), self.value)

    def update(self, sample, replies):
        self.value = 0.9 * self.value + 0.1 * sample.y[0]
        self.sensor.broadcast(np.array([self.value]))
        if self.sensor.index:
            self.sensor.send(0, np.full(3, self.value))

    def receive(self, sender, payload):
        self.value = 0.7 * self.value + 0.3 * payload[0]

    def state(self):
        return {"value": [self.value]}


class Asking(sim.Learner):
    """Algorithm 1 with squared proximity, through the interface for users."""

    two_sided: bool = False
    step: float
    margin: float
    dual_regularization: float
    parsimony: float
    max_order: int | None = None

    def create(self, sensor):
        return AskingModel(sensor, self)


class AskingModel(sim.Model):
    def __init__(self, sensor, settings):
        self.sensor, self.settings = sensor, settings
        self.f, self.duals = Expansion(sensor.kernel, sensor.inputs), dict.fromkeys(sensor.neighbours, 0.0)

    def predict(self, inputs):
        return self.f.predict(inputs)

    def query(self, sample):
        return sample.x

    def update(self, sample, replies):
        s, own = self.settings, self.f.predict(sample.x[None])[0, 0]
        gradient = 2 * (own - sample.y[0])
        for j, (theirs,) in replies.items():
            gradient += self.duals[j] * 2 * (own - theirs)
            excess = (own - theirs) ** 2 - self.sensor.neighbours[j] + s.margin
            self.duals[j] = max(0, self.duals[j] * (1 - s.dual_regularization * s.step**2) + s.step * excess)
        shrink = 1 - s.step * self.sensor.regularization
        self.f.add(sample.x, -s.step * gradient, budget=s.parsimony * s.step**2, shrink=shrink)

    def state(self):
        return {"points": self.f.points, "weights": self.f.weights}


class PlainGossip(sim.Learner):
    def create(self, sensor):
        return PlainGossipModel(sensor)


class PlainGossipModel(sim.Model):
    def __init__(self, sensor):
        self.sensor, self.heard = sensor, {}
        self.features = draw_features(sensor.kernel, sensor.inputs, 8, sensor.shared_random())
        self.weights = np.zeros(8)

    def predict(self, inputs):
        return self.features(inputs) @ self.weights

    def receive(self, sender, payload):
        self.heard[sender] = payload

    def update(self, sample, replies):
        degree, features = len(self.sensor.neighbours), self.features(sample.x)
        mixed = self.weights + sum((w - self.weights) / (1 + max(degree, d)) for w, d in self.heard.values())
        gradient = 2 * (features @ mixed - sample.y) * features + self.sensor.regularization * mixed
        self.weights, self.heard = mixed - 0.1 * gradient, {}
        self.sensor.broadcast((self.weights, degree))

    def order(self):
        return 8

    def state(self):
        return {"weights": self.weights}

    def adopt(self, state):
        self.weights = state["weights"]
