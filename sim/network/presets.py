"""The figures of real links. Their sources are in docs/network.md."""

from sim.settings.document import PRESET_KEYS

# A preset sets every one of its keys, so that nothing is left over from the link that it replaces.
_IDEAL: dict[str, float | None] = dict.fromkeys(PRESET_KEYS, 0) | {"speed": None, "bandwidth": None}

# Energy for each bit is power divided by bit rate.
PRESETS = {
    "acoustic": _IDEAL | {"bandwidth": 80, "speed": 1500, "send_energy": 50 / 80, "receive_energy": 0.158 / 80},
    "low_power_radio": _IDEAL
    | {
        "bandwidth": 250e3,
        "speed": 299_792_458,
        "send_energy": 3 * 17.4e-3 / 250e3,
        "receive_energy": 3 * 18.8e-3 / 250e3,
    },
    "satellite": _IDEAL | {"latency": 0.279},
}
