"""An earlier policy, which the agent and the deciders hold from the start."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import PlainSerializer, PlainValidator, WithJsonSchema

from sim.settings.base import write_path
from sim.settings.errors import InputError, suggest
from sim.settings.warning import warn

if TYPE_CHECKING:
    from models.policy.conditions import Feature
    from models.policy.language import Language
    from models.policy.policy import Policy


def _find(value: object) -> Path:
    from models.policy.policy import find_policy

    if not isinstance(value, str | Path):
        raise ValueError("This should be the path of a result folder, or of a policy's JSON file.")
    return find_policy((getattr(value, "folder", Path()) / Path(value).expanduser()).resolve())


# A folder stands for the file of its last policy, so that fingerprints and workers get just that.
PolicyFile = Annotated[
    Path, PlainValidator(_find), PlainSerializer(write_path), WithJsonSchema({"type": "string", "x-unit": "file"})
]


def starting_policy(file: Path, language: "Language", abstains: bool, max_rules: int | None) -> "Policy":
    """The policy in `file`, as version 1 of a run in this language."""
    from models.policy.policy import Policy
    from sim.files.names import plain

    try:
        policy = Policy.load(file)
    except ValueError as error:
        raise InputError(str(error)) from None
    if plain(policy.decides) != plain(language.decides):
        raise InputError(f"This policy decides '{policy.decides}', and the coalition decides '{language.decides}'.")
    for label in sorted(policy._gives.difference(language.labels)):
        offer = suggest(label, language.labels)
        raise InputError(f"This policy gives '{label}', which is no label of the coalition. {offer}")
    if lacking := [f"'{label}'" for label in language.labels if label not in policy.labels]:
        warn(f"The starting policy does not know {', '.join(lacking[:5])}, and never gives that.")
    features = {feature.name: feature for feature in language.features}
    for feature in policy.needs:
        if feature.name not in features:
            message = f"This policy reads '{feature.name}', which is not among coalition.policy.features."
            raise InputError(f"{message} {suggest(feature.name, features)}")
        _check_alike(feature, features[feature.name])
    if max_rules and len(policy.rules) > max_rules:
        warn(f"The starting policy has {len(policy.rules):,} rules. Only those that are learned keep to `max_rules`.")
    return replace(policy, labels=language.labels, abstains=abstains, version=1)


def _check_alike(earlier: "Feature", now: "Feature") -> None:
    if earlier.kind != now.kind:
        raise InputError(f"This policy reads '{now.name}' as a {earlier.kind}, and here it is a {now.kind}.")
    if earlier.unit and now.unit and earlier.unit != now.unit:
        raise InputError(f"This policy reads '{now.name}' in {earlier.unit}, and here it is in {now.unit}.")
    if new := [category for category in now.categories if earlier.read(category) not in earlier.categories]:
        offer = suggest(new[0], earlier.categories)
        if len(new) == len(now.categories):
            raise InputError(f"This policy knows no value that '{now.name}' has here, such as '{new[0]}'. {offer}")
        warn(f"The starting policy has never met the '{now.name}' '{new[0]}'. {offer}")
