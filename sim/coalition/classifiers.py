"""The classifiers that a party can name: by a short name, or by import path."""

import inspect
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, SerializationInfo, WithJsonSchema

from sim.settings.base import write_path
from sim.settings.errors import suggest
from sim.settings.kinds import import_plugin, is_plugin

_SHORT_NAMES: dict[str, tuple[str, str, dict[str, Any]]] = {
    "naive_bayes": ("sklearn.naive_bayes", "GaussianNB", {}),
    "random_forest": ("sklearn.ensemble", "RandomForestClassifier", {"n_estimators": 50}),
    "logistic": ("sklearn.linear_model", "LogisticRegression", {"C": 10.0, "max_iter": 500}),
    "mlp": ("sklearn.neural_network", "MLPClassifier", {"hidden_layer_sizes": (32,), "solver": "lbfgs", "alpha": 0.1}),
    "kernel": ("models.kernel.estimators", "KOMPClassifier", {}),
}


@dataclass(frozen=True)
class Classifier:
    """A classifier's name as the scenario gives it. One with a short name is imported only when it is needed."""

    name: str
    imported: type | None = None

    def create(self, parameters: Mapping[str, Any], seed: int = 0, categories: float = 0.0) -> Any:
        """A fresh estimator, for features of which the share `categories` are categorical."""
        found, chosen = self.imported, dict[str, Any]()
        if found is None:
            module, name, chosen = _SHORT_NAMES[self.name]
            if self.name == "naive_bayes" and categories:
                # A Gaussian would give no width to a category that a label never has.
                name, chosen = ("MultinomialNB", {}) if categories == 1 else (name, {"var_smoothing": 0.01})
            found = getattr(import_module(module), name)
        if "random_state" in inspect.signature(found).parameters:
            chosen = chosen | {"random_state": seed % 2**32}
        return found(**(chosen | dict(parameters)))

    @property
    def title(self) -> str:
        """What to call it in messages and reports."""
        return self.imported.__name__ if self.imported else self.name

    @property
    def takes_negative_weights(self) -> bool:
        """Whether it reads a negative weight as "prefer not this label"."""
        if self.imported is None:
            return self.name == "kernel"
        from models.kernel.estimators import KOMPClassifier

        return issubclass(self.imported, KOMPClassifier)


def _read(value: object) -> Classifier:
    if isinstance(value, type):
        value = f"{value.__module__}:{value.__name__}"
    if not isinstance(value, str):
        raise ValueError("This should be a name, such as logistic. Its settings go beside it, in `parameters`.")
    if (short := value.lower().replace("-", "_").replace(" ", "_")) in _SHORT_NAMES:
        return Classifier(short)
    module, _, name = value.rpartition(":" if ":" in value else ".")
    if not module:
        offer = suggest(value, _SHORT_NAMES)
        raise ValueError(f"'{value}' is not a model. {offer} An import path, such as sklearn.svm.SVC, also works.")
    members = import_plugin(module, getattr(value, "folder", Path()))
    found = getattr(members, name, None)
    if not (isinstance(found, type) and hasattr(found, "fit")):
        classes = [key for key, member in vars(members).items() if isinstance(member, type) and hasattr(member, "fit")]
        raise ValueError(f"{module} has no classifier '{name}'. {suggest(name, classes)}")
    return Classifier(str(value), found)


def _write(classifier: Classifier, info: SerializationInfo) -> str:
    if (found := classifier.imported) and is_plugin(found.__module__):
        return f"{write_path(Path(str(sys.modules[found.__module__].__file__)), info)}:{found.__name__}"
    return classifier.name


ClassifierName = Annotated[
    Classifier,
    PlainValidator(_read),
    PlainSerializer(_write),
    WithJsonSchema({"type": "string", "examples": list(_SHORT_NAMES)}),
]
