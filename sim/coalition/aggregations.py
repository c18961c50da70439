"""Aggregations: how the parties' confidences become a weight for each label."""

from collections.abc import Sequence
from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, PrivateAttr

from models.arrays import Floats
from models.policy import aggregation
from sim.settings.base import Name
from sim.settings.errors import InputError, suggest
from sim.settings.kinds import Kind
from sim.settings.units import NonNegative, Positive


class Aggregation(Kind):
    """The base of aggregations. A subclass declares its settings as fields, and writes `weights`."""

    family: ClassVar[str] = "aggregation"
    _methods: ClassVar[tuple[str, ...]] = ("weights",)
    home: ClassVar[str] = __name__
    default_kind: ClassVar[str | None] = "margin"

    def weights(self, confidences: Floats, parties: Sequence[str], labels: Sequence[str]) -> ArrayLike:
        """A weight for each label: positive to ask for it, negative to ask against it. The largest is the vote.

        `confidences` has a row for each of the `parties` that replied and a column for each of `labels`, with NaN
        where the party does not know the label. A weight of NaN says that the vote knows nothing of the label.
        """
        raise NotImplementedError

    def _check(self, parties: Sequence[str], labels: Sequence[str]) -> None:
        """Refuse settings that name a party or a label that is not there."""

    def _afresh(self) -> Self:
        """What an agent votes with, from its start. One that remembers earlier votes gives a copy with no memory."""
        return self

    def _trust(self, parties: Sequence[str]) -> list[float]:
        """The trust that it has learned in each party; nothing, if it learns none."""
        return []


class Margin(Aggregation):
    """The mean confidence of the parties that know the label, less the best other label's mean."""

    kind: ClassVar[str] = "margin"

    def weights(self, confidences: Floats, parties: Sequence[str], labels: Sequence[str]) -> ArrayLike:
        return aggregation.margins(aggregation.mean(confidences))


class Scored(Aggregation):
    """The base of aggregations that give each label a score of 0 or more."""

    signed: bool = True
    """Subtract the best other label's score. Without this no weight is negative, and the policy is trivial."""

    def scores(self, confidences: Floats, parties: Sequence[str], labels: Sequence[str]) -> Floats:
        """As `weights`, before they are given a sign."""
        raise NotImplementedError

    def weights(self, confidences: Floats, parties: Sequence[str], labels: Sequence[str]) -> ArrayLike:
        scores = self.scores(confidences, parties, labels)
        return aggregation.margins(scores) if self.signed else scores


class Sum(Scored):
    """The paper's sum of confidences. It favours the labels that many parties know."""

    kind: ClassVar[str] = "sum"
    signed: bool = False
    """Subtract the best other label's sum. Without this, as in the paper, the policy is every label, always. Shoal
    warns of that.
    """

    def scores(self, confidences: Floats, parties: Sequence[str], labels: Sequence[str]) -> Floats:
        return aggregation.total(confidences)


class Normalised(Scored):
    """The mean over the parties that know the label, once each party's confidences are on one scale."""

    kind: ClassVar[str] = "normalised"
    by: Literal["largest", "sum"] = "largest"
    """What each party's confidences are divided by. With `largest`, every party's favourite label gets 1."""

    def scores(self, confidences: Floats, parties: Sequence[str], labels: Sequence[str]) -> Floats:
        return aggregation.mean(aggregation.normalised(confidences, self.by))


class TrustWeighted(Scored):
    """The mean over the parties that know the label, weighted by how far each is trusted with it."""

    kind: ClassVar[str] = "trust_weighted"
    trust: dict[Name, NonNegative | dict[Name, NonNegative]] = {}
    """For a party, a number, or a number for each label. What is not named has 1."""

    def scores(self, confidences: Floats, parties: Sequence[str], labels: Sequence[str]) -> Floats:
        given = [self.trust.get(party, 1.0) for party in parties]
        trust = [[own.get(label, 1.0) if isinstance(own, dict) else own for label in labels] for own in given]
        return aggregation.mean(confidences, np.array(trust))

    def _check(self, parties: Sequence[str], labels: Sequence[str]) -> None:
        for party, own in self.trust.items():
            if party not in parties:
                raise InputError(f"There is no party '{party}'. {suggest(party, parties)}")
            for label in own if isinstance(own, dict) else []:
                if label not in labels:
                    raise InputError(f"There is no label '{label}'. {suggest(label, labels)}")


class LearnedTrust(Aggregation):
    """As `margin`, but a party that keeps disagreeing with the rest loses weight. It takes three to tell who errs.

    Its weight returns as it agrees again. It follows the majority, so it fails if most parties err alike.
    """

    kind: ClassVar[str] = "learned_trust"
    half_life: Annotated[Positive, Field(ge=1, le=1e9)] = 50.0
    """The votes after which an agreement or a disagreement counts half."""

    _reputations: aggregation.Reputations = PrivateAttr()

    def weights(self, confidences: Floats, parties: Sequence[str], labels: Sequence[str]) -> ArrayLike:
        return aggregation.margins(self._reputations.weigh(confidences, parties))

    def _afresh(self) -> Self:
        fresh = self.model_copy()
        fresh._reputations = aggregation.Reputations(self.half_life)
        return fresh

    def _trust(self, parties: Sequence[str]) -> list[float]:
        return [self._reputations.trust(party) for party in parties]
