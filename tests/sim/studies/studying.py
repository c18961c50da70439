"""Helpers for tests of studies."""

import json

import pandas as pd

from sim.settings.document import to_yaml

# A learner that leaves a line in `log` for each run that starts, and can misbehave in a chosen way.
PLUGIN = """
import os
import time
import warnings
from pathlib import Path

import sim


class Mean(sim.Model):
    def __init__(self, settings):
        self.settings, self.mean = settings, 0.0

    def predict(self, inputs):
        return [[self.mean]] * len(inputs)

    def update(self, sample, replies):
        self.mean += self.settings.step * (sample.y[0] - self.mean)
        if self.settings.trouble == "diverge":
            self.mean = 1e200


class Averager(sim.Learner):
    step: float = 0.1
    trouble: str = "none"
    log: str = ""
    pause: float = 0

    def create(self, sensor):
        if sensor.index == 0:
            if self.log:
                with Path(self.log).open("a") as log:
                    print(os.getpid(), file=log)
            time.sleep(self.pause)
        if self.trouble == "raise" and not Path(self.log + ".mended").exists():
            raise ValueError("out of luck")
        if self.trouble == "crash":
            os._exit(1)
        if self.trouble == "warn":
            warnings.warn("a library complains", stacklevel=1)
        return Mean(self)
"""


def write_study(folder, sweep, **sections):
    """A study of three stations with a data file and a plug-in beside it. Returns its path."""
    rows = [f"{station},{x},{x * station + 1}" for station in range(3) for x in range(6)]
    (folder / "rows.csv").write_text("\n".join(["site,x,y", *rows]))
    (folder / "models.py").write_text(PLUGIN)
    scenario = {
        "duration": 12,
        "data": {"source": "rows.csv", "station": "site", "inputs": "x", "target": "y"},
        "sensors": {"learner": {"kind": "models:Averager", "log": str(folder / "log")}},
        "sweep": sweep,
    }
    (folder / "study.yaml").write_text(to_yaml(scenario | sections))
    return folder / "study.yaml"


def started(folder):
    """The process id of each run that the plug-in has seen start."""
    return [int(line) for line in (folder / "log").read_text().split()] if (folder / "log").exists() else []


def runs_of(folder):
    return pd.read_csv(folder / "runs.csv")


def manifest_of(folder):
    return json.loads((folder / "study.json").read_text())
