"""Online kernel learning with KOMP, as scikit-learn estimators."""

import math
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from models.arrays import Floats
from models.kernel import defaults
from models.kernel.expansion import Expansion
from models.kernel.kernels import Kernel
from models.kernel.losses import Loss

_LEAST_UPDATES, _LEAST_PASSES, _MOST_PASSES = 4000, 5, 50
_CALIBRATION_ROWS = 256
_LAST_STEP = 0.2  # of the first, at the end of `fit`


class _KOMP(BaseEstimator):  # type: ignore[misc]
    """Stochastic gradient descent on a kernel expansion, pruned after each step."""

    _losses: ClassVar[tuple[str, ...]]
    _classifies: ClassVar[bool]

    def _loss(self) -> Loss:
        return Loss(self.loss)

    def _fit(self, inputs: Floats, targets: Floats, weights: Floats) -> Self:
        # Equal rows merge, and a weight sets how often its row is drawn. So a weight of 3 is three copies, the
        # order of the rows does not matter, and no weight can make a step unstable.
        rows, twin = np.unique(np.c_[inputs, targets, np.sign(weights)][weights != 0], axis=0, return_inverse=True)
        shares = np.cumsum(np.bincount(twin, np.abs(weights[weights != 0])))
        inputs, targets, signs = rows[:, : inputs.shape[1]], rows[:, inputs.shape[1] : -1], rows[:, -1]
        self._start(inputs, targets * signs[:, None])
        self._early: tuple[Floats, ...] | None = None
        random = check_random_state(self.random_state)
        passes = self.passes or min(_MOST_PASSES, max(_LEAST_PASSES, math.ceil(_LEAST_UPDATES / len(rows))))
        for share in np.linspace(1, _LAST_STEP, passes):
            marks = (np.arange(len(rows)) + random.random_sample()) / len(rows) * shares[-1]
            drawn = random.permutation(np.searchsorted(shares, marks))
            self._descend(inputs[drawn], targets[drawn], signs[drawn], share * self.step_)
        return self

    def _partial_fit(self, inputs: Floats, targets: Floats, weights: Floats) -> Self:
        rows = (inputs[weights != 0], targets[weights != 0], weights[weights != 0])
        if not hasattr(self, "expansion_"):
            self._early, self._calibrated_on = tuple(part[:0] for part in rows), 0
        if self._early is not None:
            # A few rows say little of the data's scale: choose again whenever they have doubled, and relearn them.
            early = tuple(np.concatenate(parts) for parts in zip(self._early, rows, strict=True))
            if len(early[2]) >= 2 * self._calibrated_on:
                self._start(early[0], early[1] * np.sign(early[2])[:, None])
                rows, self._calibrated_on = (early[0], early[1], early[2]), len(early[2])
            self._early = early if self._calibrated_on < _CALIBRATION_ROWS else None
        self._heaviest: float = float(np.abs(rows[2]).max(initial=self._heaviest))
        self._descend(rows[0], rows[1], rows[2] / self._heaviest, self.step_)
        return self

    def _start(self, inputs: Floats, targets: Floats) -> None:
        """Check the settings, choose those that were left open, and start from a constant function."""
        if self.loss not in self._losses:
            raise ValueError(f"loss must be one of {', '.join(self._losses)}, not {self.loss!r}")
        for name in ("step", "max_order", "passes", "threshold"):
            if (value := getattr(self, name, None)) is not None and not value > 0:
                raise ValueError(f"{name} must be positive, not {value!r}")
        if self.regularization < 0 or (self.parsimony or 0) < 0:
            raise ValueError("regularization and parsimony must not be negative")
        self._shift = inputs.mean(axis=0) if self.kernel == "polynomial" and self.bandwidth is None else 0.0
        if self.bandwidth is not None:
            bandwidth = tuple(np.atleast_1d(self.bandwidth).tolist())
        elif self.kernel == "polynomial":
            bandwidth = tuple(2 * np.sqrt(inputs.shape[1]) * defaults.spread(inputs))
        else:
            bandwidth = defaults.choose_bandwidth(inputs, targets)
        kernel = Kernel(self.kernel, bandwidth, self.smoothness, self.degree)
        self.step_ = self.step or (2.0 if self._classifies else 0.25) / defaults.largest_value(
            kernel, inputs - self._shift
        )
        if self.step_ * self.regularization >= 1:
            raise ValueError("step × regularization must be below 1, or each update wipes out the model")
        self.parsimony_ = self.parsimony
        if self.parsimony is None:
            self.parsimony_ = defaults.choose_parsimony(self._classifies, self.step_, targets)
        self.intercept_ = np.zeros(targets.shape[1]) if self._classifies else targets.mean(axis=0)
        self.expansion_ = Expansion(kernel, inputs.shape[1], targets.shape[1])
        self._heaviest = 1.0

    def _descend(self, inputs: Floats, targets: Floats, weights: Floats, step: float) -> None:
        function, loss = self.expansion_, self._loss()
        budget, shrink = self.parsimony_ * step**2, 1 - step * self.regularization
        inputs, targets = np.ascontiguousarray(inputs - self._shift), np.ascontiguousarray(targets - self.intercept_)
        for x, y, weight in zip(inputs, targets, weights.tolist(), strict=True):
            gradient = loss.gradient(function.predict(x)[0], y, weight)
            if not abs(gradient[0]) < 1e100:
                raise ValueError(f"learning diverged; try a smaller step than {self.step_:g}")
            function.add(x, -step * gradient, budget=budget, shrink=shrink, max_order=self.max_order)

    def _weights(self, sample_weight: ArrayLike | None, inputs: Floats, first: bool) -> Floats:
        if sample_weight is None:
            return np.ones(len(inputs))
        weights: Floats = check_array(sample_weight, ensure_2d=False, dtype=float, input_name="sample_weight")
        check_consistent_length(inputs, weights)
        if weights.ndim != 1:
            raise ValueError("sample_weight must hold one number for each row")
        if first and not weights.any():
            raise ValueError("sample_weight must not be all zero")
        if not self._classifies and weights.min() < 0:
            raise ValueError("a negative sample_weight has a meaning only for labels")
        return weights

    def _scores(self, X: ArrayLike) -> Floats:
        check_is_fitted(self, "expansion_")
        inputs = validate_data(self, X, reset=False, dtype=float)
        return np.asarray(self.expansion_.predict(inputs - self._shift) + self.intercept_)


class KOMPRegressor(RegressorMixin, _KOMP):  # type: ignore[misc]
    """Kernel regression, learned a row at a time in bounded memory. The defaults need no scaled inputs.

    `kernel`, `bandwidth`, `smoothness` and `degree` are as in `Kernel`; `loss` and `threshold` as in `Loss`. Each
    update takes a gradient step of size `step` on the loss plus `regularization` · ‖f‖²/2. It then prunes the
    dictionary within `parsimony` · step² in Hilbert norm, and further if it exceeds `max_order`. Settings left at None
    are chosen from the data. The model is `intercept_`, the mean target, plus `expansion_`. The dictionary is capped at
    200 elements unless you set `max_order`.

    >>> x = np.linspace(0, 600, 200)[:, None]
    >>> KOMPRegressor().fit(x, 35 + np.sin(x[:, 0] / 100)).predict([[157]]).round(1)
    array([36.])
    """

    _losses, _classifies = ("squared", "huber"), False

    def __init__(
        self,
        *,
        kernel: str = "gaussian",
        bandwidth: ArrayLike | None = None,
        smoothness: float = 1.5,
        degree: int = 2,
        loss: str = "squared",
        threshold: float = 1.0,
        regularization: float = 1e-5,
        step: float | None = None,
        parsimony: float | None = None,
        max_order: int | None = 200,
        passes: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.kernel, self.bandwidth, self.smoothness, self.degree = kernel, bandwidth, smoothness, degree
        self.loss, self.threshold, self.regularization = loss, threshold, regularization
        self.step, self.parsimony, self.max_order = step, parsimony, max_order
        self.passes, self.random_state = passes, random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn afresh, in `passes` shuffled passes over which the step falls to a fifth.

        Rows are drawn in proportion to `sample_weight`.
        """
        return self._fit(*self._rows(X, y, sample_weight, first=True))

    def partial_fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Take one step for each row, in order. Weights above 1 are divided by the largest so far.

        While it has seen fewer than 256 rows, it chooses its open settings again each time that their number has
        doubled, and relearns them.
        """
        return self._partial_fit(*self._rows(X, y, sample_weight, first=not hasattr(self, "expansion_")))

    def predict(self, X: ArrayLike) -> Floats:
        """The predicted targets, shaped as `y` was."""
        scores = self._scores(X)
        return scores[:, 0] if self._flat else scores

    def _loss(self) -> Loss:
        return Loss(self.loss, self.threshold)  # type: ignore[arg-type]

    def _rows(
        self, X: ArrayLike, y: ArrayLike, weights: ArrayLike | None, first: bool
    ) -> tuple[Floats, Floats, Floats]:
        inputs, given = validate_data(self, X, y, reset=first, dtype=float, y_numeric=True, multi_output=True)
        targets = np.asarray(given, dtype=float).reshape(len(inputs), -1)
        if first:
            self._flat = given.ndim == 1
        elif targets.shape[1] != len(self.intercept_):
            raise ValueError(f"y has {targets.shape[1]} columns, and had {len(self.intercept_)} before")
        return inputs, targets, self._weights(weights, inputs, first)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class KOMPClassifier(ClassifierMixin, _KOMP):  # type: ignore[misc]
    """Kernel classification, learned a row at a time in bounded memory. All classes share one dictionary.

    The settings are those of `KOMPRegressor`, with the `logistic` or the `hinge` loss. A negative `sample_weight`
    means "prefer not this label".

    >>> model = KOMPClassifier().fit([[4.0], [5.0], [24.0], [26.0]], ["deep", "deep", "surface", "surface"])
    >>> model.predict([[23.0]]).tolist()
    ['surface']
    """

    _losses, _classifies = ("logistic", "hinge"), True

    def __init__(
        self,
        *,
        kernel: str = "gaussian",
        bandwidth: ArrayLike | None = None,
        smoothness: float = 1.5,
        degree: int = 2,
        loss: str = "logistic",
        regularization: float = 1e-5,
        step: float | None = None,
        parsimony: float | None = None,
        max_order: int | None = 200,
        passes: int | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.kernel, self.bandwidth, self.smoothness, self.degree = kernel, bandwidth, smoothness, degree
        self.loss, self.regularization = loss, regularization
        self.step, self.parsimony, self.max_order = step, parsimony, max_order
        self.passes, self.random_state = passes, random_state

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn afresh, in `passes` shuffled passes over which the step falls to a fifth."""
        inputs, labels = validate_data(self, X, y, dtype=float)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        return self._fit(inputs, self._one_hot(labels), self._weights(sample_weight, inputs, True))

    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """As `KOMPRegressor.partial_fit`. The first call must list all the `classes` that will come."""
        first = not hasattr(self, "expansion_")
        inputs, labels = validate_data(self, X, y, reset=first, dtype=float)
        check_classification_targets(labels)
        if first:
            if classes is None:
                raise ValueError("classes must be passed on the first call to partial_fit")
            self.classes_ = np.unique(classes)
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes must stay as on the first call: {self.classes_.tolist()}")
        return self._partial_fit(inputs, self._one_hot(labels), self._weights(sample_weight, inputs, first))

    def decision_function(self, X: ArrayLike) -> Floats:
        """A score for each class; for two classes, the second's less the first's."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The class with the highest score."""
        best = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    @available_if(lambda self: self.loss == "logistic")  # type: ignore[untyped-decorator]
    def predict_proba(self, X: ArrayLike) -> Floats:
        """A probability for each of `classes_`. Only the logistic loss gives them."""
        return softmax(self._scores(X), axis=1)

    def _one_hot(self, labels: NDArray[Any]) -> Floats:
        if unknown := set(labels.tolist()) - set(self.classes_.tolist()):
            raise ValueError(f"the label {unknown.pop()!r} is not among the classes {self.classes_.tolist()}")
        return np.asarray(labels[:, None] == self.classes_, dtype=float)
