"""The figures of real radios, and their sources."""

from typing import Any

_NO_LORA = {"spreading_factor": None, "channel_width": None}

PRESETS: dict[str, dict[str, Any]] = {
    "ieee802154": _NO_LORA
    | {
        "access": "csma",
        "retries": 3,
        "draw": {"send": 52.2e-3, "receive": 56.4e-3, "listen": 56.4e-3, "sleep": 60e-6},
        "send_level": 0,
        "loss_at_1m": 46.6777,
        "path_exponent": 3,
        "absorption": 0,
        "noise": -106.987,
        "floor": -127,
        "speed": None,
        "errors": "oqpsk",
        "min_snr": -5,
        "min_sir": -5,
        "busy_level": -96.58,
        "bit_rate": 250e3,
        "overhead": 17,
        "ack_size": 11,
        "max_payload": 116,
        "turnaround": 192e-6,
        "spacing": 640e-6,
        "backoff_period": 320e-6,
        "sense_time": 128e-6,
        "duty_cycle": 1,
    },
    "lora": {
        "access": "aloha",
        "retries": 0,
        "draw": {"send": 145.2e-3, "receive": 35.64e-3, "listen": 35.64e-3, "sleep": 0.66e-6},
        "send_level": 14,
        "loss_at_1m": 7.7,
        "path_exponent": 3.76,
        "absorption": 0,
        "noise": None,
        "floor": None,
        "speed": None,
        "errors": "threshold",
        "min_snr": None,
        "min_sir": 6,
        "busy_level": None,
        "bit_rate": None,
        "overhead": 0,
        "ack_size": 12,
        "max_payload": 255,
        "turnaround": 1e-3,
        "spacing": 0,
        "backoff_period": None,
        "sense_time": None,
        "spreading_factor": 7,
        "channel_width": 125e3,
        "duty_cycle": 0.01,
    },
    "acoustic": _NO_LORA
    | {
        "access": "aloha",
        "retries": 0,
        "draw": {"send": 50, "receive": 0.158, "listen": 0.158, "sleep": 5.8e-3},
        "send_level": 190,
        "loss_at_1m": 0,
        "path_exponent": 1.5,
        "absorption": 4.89,
        "noise": 66.4,
        "floor": None,
        "speed": 1500,
        "errors": "threshold",
        "min_snr": 10,
        "min_sir": 10,
        "busy_level": None,
        "bit_rate": 80,
        "overhead": 3,
        "ack_size": 3,
        "max_payload": 32,
        "turnaround": 0,
        "spacing": 0,
        "backoff_period": None,
        "sense_time": None,
        "duty_cycle": 1,
    },
}

# For each preset: some of its keys, and where their figures come from.
SOURCES = {
    "ieee802154": {
        "access retries bit_rate overhead max_payload ack_size turnaround spacing backoff_period sense_time": (
            "IEEE 802.15.4-2006 at 2.4 GHz, with short addresses. The default `backoff_exponents` are its too"
        ),
        "errors": "The standard's O-QPSK curve, annex E",
        "send_level loss_at_1m path_exponent noise min_snr min_sir busy_level": (
            "ns-3's `lr-wpan` and `LogDistancePropagationLossModel`"
        ),
        "draw": "Texas Instruments' CC2420 data sheet (17.4 mA, 18.8 mA, 20 µA), at our choice of 3 V",
        "floor": "Our choice",
    },
    "lora": {
        "spreading_factor channel_width max_payload": (
            "Semtech's SX1276 data sheet and LoRa designer's guide, AN1200.13. They also give the air time (at 4/5, "
            "with 8 symbols of preamble, header and CRC), an SNR of −7.5 dB at SF7 that falls 2.5 dB a step, and a "
            "noise figure of 6 dB"
        ),
        "send_level duty_cycle": "ETSI EN 300 220, at 868.0 to 868.6 MHz",
        "loss_at_1m path_exponent min_sir": (
            "The ns-3 `lorawan` module (Magrin et al., 2017), for a city and a raised gateway"
        ),
        "draw": "Semtech's LoRa calculator (44 mA at 14 dBm) and the SX1276 data sheet (10.8 mA, 0.2 µA), at 3.3 V",
        "overhead ack_size turnaround": "Our choices. For LoRaWAN, set `overhead: 13 B`",
    },
    "acoustic": {
        "bit_rate send_level min_snr min_sir speed": "The WHOI Micro-Modem's FH-FSK mode, as in ns-3's `UanPhyGen`",
        "path_exponent absorption noise": (
            "Thorp's absorption at 22 kHz, and the ambient noise, as ns-3's `UanPropModelThorp` and "
            "`UanNoiseModelDefault` give them for that mode"
        ),
        "draw": "ns-3's `AcousticModemEnergyModel`, which cites Freitag et al., OCEANS 2005",
        "max_payload overhead ack_size": "The Micro-Modem's frame in that mode; ns-3's `UanHeaderCommon`",
    },
}
