"""The `coalition.policy` section: what the policy agent learns from, when, and how."""

from typing import Annotated

from pydantic import Field

from sim.coalition.aggregations import Aggregation, Margin
from sim.coalition.backends import Backend, Embedded
from sim.coalition.start_from import PolicyFile
from sim.settings.base import Name, Names, Settings
from sim.settings.kinds import AnyKind
from sim.settings.units import Count, Duration, Positive, Share, Whole
from sim.settings.warning import warn

MOST_RULES = 1000


class Disagreement(Settings):
    """Retrain when policy and vote differ on more than `above` of the last `window` voted points.

    It needs a full window. With no policy yet it always fires, and the report calls that cause `start`.
    """

    window: Count = 50
    """How many points. Only those that made examples, since the last retrain ended, count."""
    above: Share = 0.2
    """The share of them."""


class Retrain(Settings):
    """When the policy is learned again. With neither trigger, it is after each 100 voted points."""

    batch: Count | None = None
    """Retrain after this many new examples. A voted point makes one for each label."""
    disagreement: Disagreement | None = None
    """Retrain when the policy has fallen out of step with the vote."""
    cooldown: Duration = 0.0
    """The least time from the end of one retrain to the start of the next."""


class Dataset(Settings):
    """What the global dataset forgets. By default nothing, as in the paper."""

    window: Count | None = None
    """Keep only this many of the latest voted points."""
    half_life: Annotated[Positive, Field(le=1e9)] | None = None
    """Halve a point's weights for every so many points that come after it."""


class LearningTime(Settings):
    """The simulated time that a retrain takes, during which the old policy serves."""

    fixed: Duration = 1.0
    """The time for any retrain."""
    per_example: Duration = 0.001
    """The further time for each example in the global dataset."""


class Scoring(Settings):
    """What rules cost, beyond 1 for each head and each condition. Costs are on the scale of the weights."""

    prices: dict[Name, Annotated[Whole, Field(le=10**8)]] = {}
    """For a feature, the price that a policy pays once if any of its rules reads it."""
    max_conditions: Annotated[Count, Field(le=1000)] | None = None
    """The most conditions in a rule."""
    bias: str = ""
    """More of FastLAS's `#bias`, which scores one rule. It can read `uses("feature")` and `gives("label")`."""
    final_bias: str = ""
    """More of `#final_bias`, which scores a policy. It can read those two inside `intermediate(...)`."""


class PolicySettings(Settings):
    """How the global policy is learned."""

    features: Names = []
    """The columns that rules may read. By default, all that the parties read."""
    start_from: PolicyFile | None = None
    """A result folder, or a policy's JSON file. The agent and the deciders hold that policy from the start. It must
    decide the same column, give only the coalition's labels, and read only `features`, in the same units. This
    scenario's `abstain` applies. It is version 1, and no retrain. Its rows are unknown, so none counts as unseen.
    """
    aggregation: Annotated[Aggregation, AnyKind()] = Margin.model_construct()
    """How confidences become weighted examples."""
    quorum: Count = 1
    """The fewest replies that make examples. Those parties must also know every label that the members know."""
    silent_after: Count | None = 50
    """Go on without a member's labels once it has missed so many votes in a row that others answered; null is never."""
    dataset: Dataset = Dataset.model_construct()
    """What the global dataset forgets."""
    retrain: Retrain = Retrain.model_construct()
    """When the policy is learned again."""
    learning_time: LearningTime = LearningTime.model_construct()
    """How long that takes."""
    backend: Annotated[Backend, AnyKind()] = Embedded.model_construct()
    """Which FastLAS learns it."""
    max_rules: Annotated[Count, Field(le=MOST_RULES)] | None = None
    """The most rules in a policy, not counting the default label. They are then chosen by Shoal's own search."""
    scale: Annotated[Positive, Field(le=10_000)] = 10.0
    """What weights are multiplied by before they are rounded. A larger one buys more rules."""
    cuts: Annotated[Count, Field(le=64)] = 8
    """The most cut points for each numeric feature. They give conditions `>` and `≤`, and are chosen anew at each
    retrain, where the voted label changes most.
    """
    negation: bool = True
    """Whether a condition may say that a category is not some value. Without this, optimal rules are found sooner."""
    background: str = ""
    """Rules that define concepts for the policy to use, such as `warm :- above(temperature, 20).` A condition is
    `is(feature, value)`, `above(feature, number)`, `below(feature, number)` (that is, ≤) or another concept, each maybe
    after `not`. Quote a name that is not one lower-case word. Variables and recursion are refused.
    """
    scoring: Scoring = Scoring.model_construct()
    """What rules cost."""
    abstain: bool = False
    """Give no answer where no rule fires, or where rules of several labels do."""

    def check_backend(self) -> None:
        """Before the run, refuse a back end that cannot work, or say that it is not needed."""
        if self.max_rules is None:
            self.backend._check()
        elif not isinstance(self.backend, Embedded):
            warn("With coalition.policy.max_rules, Shoal's own search learns the rules, so the backend is not used.")

    @property
    def work_limit(self) -> int | None:
        """That of the search for short policies."""
        return (self.backend if isinstance(self.backend, Embedded) else Embedded.model_construct()).work_limit
