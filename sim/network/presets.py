"""The figures of real links, and their sources."""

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

# For each preset: some of its keys, and where their figures come from.
SOURCES = {
    "acoustic": {
        "bandwidth send_energy receive_energy": "The WHOI Micro-Modem's FH-FSK mode and power (50 W to send, 158 mW to "
        "receive), as in ns-3's `UanPhyGen` and `AcousticModemEnergyModel`, which cites Freitag et al., OCEANS 2005",
        "speed": "Aqua-Sim NG's speed of sound",
    },
    "low_power_radio": {
        "bandwidth send_energy receive_energy": "Texas Instruments' CC2420 data sheet (17.4 mA to send, 18.8 mA to "
        "receive). The 3 V supply is our choice, within its range of 2.1 to 3.6 V",
        "speed": "The speed of light",
    },
    "satellite": {"latency": "One geostationary hop at the edge of view: RFC 2488, section 2"},
}
