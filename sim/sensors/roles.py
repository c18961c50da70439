"""Sensors that differ from the rest: in their learner, their speed or their honesty."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import model_validator

from models.arrays import Bools, Floats, Ints
from models.draws import uniforms
from sim.clock import TICKS_PER_SECOND
from sim.network.layout import Layout
from sim.sensors.learner import Learner
from sim.settings.base import Names, OrShortForm, Settings, wrong
from sim.settings.errors import InputError, Key, blame
from sim.settings.kinds import AnyKind
from sim.settings.units import Duration, Number, Whole


class Falsehood(Settings):
    """What a sensor sends in place of its model."""

    kind: Literal["noise", "flipped", "constant"]
    """Fresh Gaussian noise of this `size`; its model times −`size`; or `size` for every number."""
    size: Number = 1.0
    """See `kind`."""

    @model_validator(mode="before")
    @classmethod
    def _short_form(cls, data: object) -> object:
        return {"kind": data.lower()} if isinstance(data, str) else data

    def instead_of(self, values: Floats, random: np.random.Generator) -> Floats:
        """The numbers to send."""
        if self.kind == "noise":
            return self.size * random.standard_normal(values.shape)
        return -self.size * values if self.kind == "flipped" else np.full(values.shape, self.size)


class Role(Settings):
    """Some sensors, and how they differ."""

    nodes: Names = []
    """The sensors, or groups of them."""
    count: Whole | None = None
    """Take so many, drawn anew for each replication: from `nodes`, or else from those with no role yet. A server or
    sink is given `sends` or a `learner` only if `nodes` has it."""
    learner: Annotated[Learner, AnyKind()] | None = None
    """Their learner. By default, that of the others."""
    sends: Annotated[Falsehood, OrShortForm()] | None = None
    """Have them send a wrong model."""
    compute_time: Duration | None = None
    """Their time for a step of computing. By default, that of the others."""
    honest: bool | None = None
    """Whether the honest sensors' scores count them. By default they do, unless these are `idle` or have `sends`."""

    @model_validator(mode="after")
    def _has_members(self) -> Self:
        if not self.nodes and self.count is None:
            raise wrong("nodes", "Say which sensors have this role, with `nodes` or `count`.")
        return self

    @property
    def is_honest(self) -> bool:
        """`honest`, or its default."""
        usual = not self.sends and (self.learner is None or not self.learner._is_idle)
        return usual if self.honest is None else self.honest


@dataclass(frozen=True)
class Cast:
    """Who has which role. Sensors go by their index, and times are ticks."""

    members: dict[str, Ints]  # by role
    compute_time: Floats
    compute_jitter: Floats
    honest: Bools
    liars: dict[int, Falsehood] = field(default_factory=dict)


def cast_roles(
    key: Key, roles: Mapping[str, Role], compute: tuple[float, float], layout: Layout, nodes: list[int], hub: str | None
) -> Cast:
    """Hand out the roles: first those that name all their sensors. `compute` is the others' time and jitter."""
    count = len(nodes)
    time, jitter = (np.full(count, float(round(value * TICKS_PER_SECOND))) for value in compute)
    cast, taken = Cast({}, time, jitter, np.ones(count, dtype=bool)), np.zeros(count, dtype=bool)
    is_hub = np.array([layout.nodes[node].name == hub for node in nodes])
    for name, role in sorted(roles.items(), key=lambda entry: (entry[1].count is not None, not entry[1].nodes)):
        with blame((*key, "roles", name)):
            spared = is_hub & bool((role.sends or role.learner) and not role.nodes)
            cast.members[name] = members = _members(name, role, layout, nodes, taken | spared)
        if role.learner and is_hub[members].any():
            raise InputError(
                f"The others learn through '{hub}', and this role would give it another learner. Name a sensor with "
                f"no such role in {'.'.join(map(str, key))}.learner.",
                (*key, "roles", name),
            )
        taken[members], cast.honest[members] = True, role.is_honest
        if role.compute_time is not None:
            time[members] = round(role.compute_time * TICKS_PER_SECOND)
        if role.sends:
            cast.liars.update(dict.fromkeys(members.tolist(), role.sends))
    return cast


def _members(name: str, role: Role, layout: Layout, nodes: list[int], taken: Bools) -> Ints:
    names = [layout.nodes[node].name for node in nodes]
    named = layout.select(role.nodes) if role.nodes else nodes
    if others := sorted(set(named) - set(nodes)):
        raise InputError(f"'{layout.nodes[others[0]].name}' is not one of these sensors, so it can have no role.")
    chosen = np.isin(nodes, named)
    if role.count is None:
        if (twice := np.flatnonzero(chosen & taken)).size:
            raise InputError(f"'{names[twice[0]]}' has another role already. Give each sensor at most one.")
        return np.flatnonzero(chosen)
    free = np.flatnonzero(chosen & ~taken)
    if role.count > len(free):
        raise InputError(f"This role takes {role.count:,} sensors, and only {len(free):,} are left to choose from.")
    # Each sensor has its own draw, so that a larger count keeps the sensors of a smaller one.
    draws = uniforms(layout.randomness.keys(f"role {name}", names)[free], 0)
    return np.sort(free[draws.argsort()[: role.count]])
