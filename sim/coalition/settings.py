"""The `coalition` section of a scenario."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from sim.coalition.classifiers import ClassifierName
from sim.coalition.drifts import Drift
from sim.coalition.own.settings import PartyData, TrainedName, Translation
from sim.coalition.policy_settings import PolicySettings
from sim.network.links import Link
from sim.network.topologies import Topology
from sim.sensors.settings import FleetSettings
from sim.settings import limits
from sim.settings.base import Name, Names, OneOrMore, Settings, wrong
from sim.settings.kinds import AnyKind
from sim.settings.span import Spanned
from sim.settings.units import Count, Distance, Interval, Number, Positive, Share

EXAMPLES = 200  # of a party that has no data of its own


class Position(Settings):
    """Where a node stands: at `lat` and `lon` in degrees, or at `x` and `y` in metres."""

    lat: Number | None = None
    """Degrees north."""
    lon: Number | None = None
    """Degrees east."""
    x: Number | None = None
    """Metres."""
    y: Number | None = None
    """Metres."""

    @model_validator(mode="after")
    def _is_one_pair(self) -> Self:
        if {name for name, value in self if value is not None} not in ({"lat", "lon"}, {"x", "y"}):
            raise wrong("lat", "Give `lat` and `lon`, or `x` and `y`.")
        return self


class Agent(Settings):
    """The policy agent's node."""

    name: Name = "agent"
    """What topologies and faults call it."""
    position: Position | None = None
    """Where it stands, unless the network's files say."""


class Requests(Settings):
    """The data points that are put to the policy agent."""

    every: Interval = 1.0
    """The time between them."""
    arrivals: Literal["regular", "poisson"] = "regular"
    """Whether that time is fixed, or exponential."""
    deadline: Interval = 2.0
    """How long the agent waits for the parties' confidences."""


class Updates(Settings):
    """A party goes on gathering labelled rows, each drawn from its own, and retrains on them.

    A row is labelled as it is at the time.
    """

    every: Interval
    """The time between new rows."""
    start_with: Count | None = None
    """How many of its rows it has at the start. By default, all."""
    retrain_after: Count = 50
    """How many new rows make it retrain."""
    keep: Count | None = None
    """Learn from only this many of the latest rows. By default, from all."""


class Unreliable(Spanned):
    """How a party's confidences are distorted: by `noise`, then `overconfidence`, then `wrong`."""

    noise: Share = 0.0
    """The share of each reply that is random."""
    overconfidence: Positive = 1.0
    """The power that confidences are raised to, before they are scaled to add to 1. Below 1, it is timid."""
    wrong: Share = 0.0
    """The share of replies in which every confidence goes to another label."""


class PartyFleet(FleetSettings):
    """Sensors that learn a party's classifier together. One of them, the gateway, answers from its own model.

    The sensors start with no model, and the gateway answers with the softmax of its own. The default step is 0.2, or 1
    ÷ the most neighbours if that is less: at 0.5, sensors that see different labels diverge.

    In a fault, a party `west` is the whole fleet, `west-gateway` the gateway, `west-sensors` the rest, and `west-1`,
    `west-2`, ... each of those. In a topology, `west` is the gateway.
    """

    sensors: Annotated[Count, Field(le=limits.NODES)] = 5
    """How many, with the gateway."""
    split_by: Name | None = None
    """Give each sensor a band of the party's rows in this column; the gateway has the middle one. Else at random."""
    radius: Distance = 1000.0
    """Where the party has a position, the gateway stands there, and the others in a circle of this radius."""
    topology: Annotated[Topology, AnyKind()] | None = None
    """How they are linked. By default, each to its 4 nearest; with no positions, all."""
    link: Link | None = None
    """Their own links. By default, `network.link`."""


def _calibration(value: object) -> object:
    return ("sigmoid" if value else None) if isinstance(value, bool) else value


class Party(Settings):
    """A member of the coalition, with its own rows and its own model."""

    name: Annotated[Name, Field(min_length=1)]
    """What topologies, faults and the report call it. In the names of metrics, characters other than letters, digits
    and `-` become `_`.
    """
    model: ClassifierName | None = None
    """`naive_bayes`, `random_forest`, `logistic`, `mlp`, `kernel`, or a classifier's import path. `kernel` is
    `KOMPClassifier` with the logistic loss. A model sees a column of 0 and 1 for each category.
    """
    trained: TrainedName | None = None
    """In place of a `model`: a joblib or ONNX file, or `file.py:object`. Loading it runs its code. It gets a DataFrame
    of raw values under its own column names, and is asked before the run about all requests that have no gap in its
    features. Its columns are its `feature_names_in_`, or the names of an ONNX model's inputs if each is one column;
    else `features`, in order. Its labels are its `classes_`, the columns of a DataFrame that it returns, or an ONNX
    model's ZipMap or output of labels; else `labels`, in order. With no `predict_proba`, its labels count as certain,
    with a warning.
    """
    data: PartyData | None = None
    """Its own table. By default, its rows come from the scenario's. Its gaps cost only its own rows. It reads those of
    its columns that requests have too.
    """
    translate: Translation = Translation.model_construct()
    """Its own names of columns and labels. Its other keys use the coalition's."""
    parameters: dict[str, Any] = {}
    """The classifier's own arguments."""
    calibrate: Annotated[
        Literal["sigmoid", "isotonic"] | None,
        BeforeValidator(_calibration, json_schema_input_type=Literal["sigmoid", "isotonic"] | bool | None),
    ] = None
    """Calibrate its confidences by cross-validation. `true` is `sigmoid`."""
    scale_inputs: bool | None = None
    """Scale its numeric features to mean 0 and variance 1, as is the default. False gives them as they stand."""
    fleet: PartyFleet | None = None
    """Sensors that learn together, in place of a `model`."""
    examples: Count | None = None
    """How many rows it has, which are no other party's and no request. By default 200, or all of its own `data`."""
    features: Names = []
    """The columns that it reads. By default, its own data's or model's; else the policy's; `data.inputs`; or all."""
    labels: Names = []
    """The labels that it knows. Its rows have only these. By default, those of its own data or model; else all."""
    where: dict[str, Any] = {}
    """Which rows it may have, chosen as in `data.where`."""
    updates: Updates | None = None
    """Go on learning. By default, its model never changes."""
    unreliable: Unreliable | None = None
    """Distort its confidences."""
    position: Position | None = None
    """Where it stands, unless the network's files say."""

    @model_validator(mode="after")
    def _learns_one_way(self) -> Self:
        if bool(self.model) + bool(self.fleet) + bool(self.trained) != 1:
            raise wrong("model", "Give a party either a `model`, such as logistic, or a `fleet`, or one `trained`.")
        for key in ("data", "examples", "where", "parameters", "calibrate", "updates", "scale_inputs"):
            if self.trained and getattr(self, key) not in (None, {}):
                raise wrong(key, "A `trained` model is used as it is, and learns from no rows. Remove this key.")
        if (self.translate.columns or self.translate.labels) and not (self.data or self.trained):
            raise wrong("translate", "This key is for a party with its own `data`, or a `trained` model.")
        for key in ("parameters", "calibrate", "updates", "scale_inputs"):
            if self.fleet and (getattr(self, key) or (key == "scale_inputs" and self.scale_inputs is False)):
                raise wrong(key, "This key is for a `model`. A fleet learns all the time, by its own settings.")
        if not self.data and (shortage := self.shortage()):
            raise wrong(*shortage)
        return self

    def shortage(self) -> tuple[str, str] | None:
        """The key and the message, if it has too few rows for its other settings."""
        examples = self.examples or EXAMPLES
        if self.fleet and examples < self.fleet.sensors:
            return "examples", f"Each of the {self.fleet.sensors} sensors needs a row. Raise this."
        if self.updates and (self.updates.start_with or 0) > examples:
            return "updates", f"The party cannot start with more than its {examples} `examples`."
        return None

    @property
    def key(self) -> str:
        """The name as it stands in the names of metrics and files."""
        return _key(self.name)


def _key(name: str) -> str:
    return re.sub(r"[^\w-]", "_", name)[:50]


class Decider(Settings):
    """A node that is sent each policy, and answers its own requests from the last copy that arrived.

    It is linked as a party is. While it is down or away, its requests count as offline and wrong, but not as stale.
    With rows in order, each request is the row that the agent gets next. `churn` strikes it only by name.
    """

    name: Annotated[Name, Field(min_length=1)]
    """What topologies, faults and the report call it."""
    requests: Requests = Requests.model_construct()
    """The data points that it decides. It asks nobody, so `deadline` has no effect."""
    poll: Interval = 60.0
    """How often it tells the agent its version, to be sent any policy that it has missed. It also does so when it
    restarts. Make this longer than a policy takes to arrive.
    """
    position: Position | None = None
    """Where it stands, unless the network's files say."""

    @property
    def key(self) -> str:
        """As a party's."""
        return _key(self.name)


class Coalition(Settings):
    """Parties that share only confidences, and an agent that learns a global policy from them."""

    parties: Annotated[list[Party], Field(min_length=1, max_length=limits.PARTIES)]
    """The members, whether they are there from the start or join later."""
    requests: Requests = Requests.model_construct()
    """The data points to decide."""
    deciders: Annotated[list[Decider], Field(max_length=limits.PARTIES)] = []
    """Nodes in the field that hold a copy of the policy."""
    policy: PolicySettings = PolicySettings.model_construct()
    """How the global policy is learned."""
    drift: OneOrMore[Annotated[Drift, AnyKind()]] = []
    """How the data change during the run."""
    categorical: Names = []
    """Columns of numbers that stand for categories. Columns of text always do."""
    agent: Agent = Agent.model_construct()
    """The policy agent's node."""

    @model_validator(mode="after")
    def _names_are_distinct(self) -> Self:
        seen: dict[str, str] = {}
        named: list[Party | Decider] = [*self.parties, *self.deciders]
        for party in named:
            section = "parties" if isinstance(party, Party) else "deciders"
            if party.name == self.agent.name:
                raise wrong(section, f"'{party.name}' is the policy agent's name. Rename one of them.")
            if (key := party.key.casefold()) in seen:
                raise wrong(section, f"The names '{seen[key]}' and '{party.name}' are too alike. Rename one.")
            seen[key] = party.name
        if self.policy.quorum > len(self.parties):
            raise wrong("policy", f"A quorum of {self.policy.quorum} is more than all {len(self.parties)} parties.")
        return self
