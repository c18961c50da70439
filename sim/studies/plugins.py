"""A study's plug-ins: whether a run can find them again, and whether stored runs came from the same code."""

import secrets
import sys

from sim.running.plugin_code import PluginCode, plugin_classes, plugins_in
from sim.running.scenario import Scenario
from sim.settings.errors import InputError
from sim.settings.kinds import Kind
from sim.settings.warning import warn


class Plugins:
    """The plug-in code of a study's runs, read before any of them can change its state."""

    def __init__(self) -> None:
        self._codes: dict[tuple[type, ...], PluginCode] = {}
        self._this_time = secrets.token_hex(16)

    def digest(self, scenario: Scenario) -> str:
        """A digest of a run's plug-ins. Where it would miss a change, it is one that no stored run has."""
        for plugin in plugins_in(scenario):
            if isinstance(plugin, Kind):
                _check_travels(plugin)
        if (classes := plugin_classes(scenario)) not in self._codes:
            code = self._codes[classes] = PluginCode(classes)
            if code.doubts:
                warn(
                    f"Shoal cannot tell whether {_listed(classes)} has changed, since {code.doubts[0]}. "
                    "So its runs are all done again each time."
                )
        code = self._codes[classes]
        return self._this_time if code.doubts else code.digest

    def caveats(self) -> list[str]:
        """What to say when stored runs are taken as they are."""
        return [
            f"{_listed(classes)} seems to read files or the environment itself, and Shoal cannot tell whether those "
            "have changed. If they have, use a new folder."
            for classes, code in self._codes.items()
            if code.reads and not code.doubts
        ]


def _listed(classes: tuple[type, ...]) -> str:
    return " or ".join(each.__name__ for each in classes)


def _check_travels(plugin: Kind) -> None:
    """A run makes each plug-in afresh from its name and settings, and must get the same one."""
    if plugin._named:
        return
    kind = type(plugin)
    if getattr(sys.modules.get(kind.__module__), kind.__name__, None) is not kind:
        raise InputError(
            f"A study finds {kind.__name__} by its name, which does not lead to this object's class. Define the class "
            "at the top level of a script, module or notebook, and make the object after the last change to it."
        )
    fresh = kind.model_validate(plugin.model_dump(mode="json"))
    if PluginCode.of_value(fresh.__pydantic_private__) != PluginCode.of_value(plugin.__pydantic_private__):
        raise InputError(
            f"A study passes on only the fields of {kind.__name__}, and this object has private attributes that its "
            "fields do not give. Make them fields."
        )
