"""What the policy agent's work consists of, and the witness that is told of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from models.arrays import Floats, Ints
from models.policy.conditions import Value
from models.policy.dataset import Points
from models.policy.learning import Learned
from models.policy.policy import Policy


class Request(NamedTuple):
    """A data point to decide."""

    number: int
    tick: int
    features: Mapping[str, Value]


class Member(NamedTuple):
    """What the agent knows of a party."""

    name: str
    node: int
    features: Sequence[str]
    labels: Ints


@dataclass
class Case:
    """What became of a request. Labels and parties go by their index."""

    request: Request
    answer: int | None = None
    basis: str = "none"  # a decision's basis; "vote", before the first policy; or "down", if the agent was
    version: int = 0  # of the policy that answered
    replies: dict[int, Floats] = field(default_factory=dict)
    vote: int | None = None
    trust: Sequence[float] = ()  # in each member after this vote, if the agent learns it
    made_examples: bool = False
    unheard: Sequence[int] = ()  # the labels that it made examples without, since only silent members know them
    unweighed: Sequence[int] = ()  # the labels that a reply spoke of, and to which the aggregation gave NaN


@dataclass
class Retraining:
    """One attempt to learn a policy. It has no `end` while it runs; then it has been `learned`, or has an `error`."""

    cause: str
    start: int
    points: int
    end: int | None = None
    learned: Learned | None = None
    error: str = ""


class Witness(Protocol):
    """Is told what the agent does, and tells it nothing."""

    def settled(self, case: Case) -> None:
        """A request's vote has closed."""

    def retraining(self, attempt: Retraining) -> None:
        """A retrain starts. The agent fills in the rest of `attempt` when it ends."""

    def learned_from(self, points: Points) -> None:
        """The dataset behind the policy that is about to serve."""

    def serving(self, policy: Policy | None) -> None:
        """The policy in service has changed. With None, it has been lost together with the global dataset."""
