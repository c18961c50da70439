"""Small scenarios that between them give every built-in metric."""

from typing import Any

SPECIMENS: dict[str, dict[str, Any]] = {
    "kernel learners": {
        "extends": "gulf-temperature",
        "duration": 20,
        "data": {"stations": 5, "test": 0.2, "units": {"temperature": "unit"}},
        "sensors": {"on_divergence": "crash", "roles": {"ROLE": {"count": 1}}},
    },
    "radio": {
        "duration": 20,
        "data": {"synthetic": {"nodes": 5, "spacing": 10}},
        "network": {"radio": {"access": "tdma"}, "battery": "0.1 J"},
        "sensors": {"learner": "dsgd"},
        "traffic": [{"to": 0, "every": 5, "size": 10}],
    },
    "labels": {
        "extends": "algorithms-under-loss",
        "sweep": None,
        "duration": 2,
        "data": {"split": None, "score_on": "own"},
        "sensors": {"roles": {"ROLE": {"count": 1}}},
    },
    "coalition": {
        "extends": "offline-fallback",
        "duration": 300,
        "faults": [],
        "coalition": {
            "parties": [{"name": "PARTY", "features": ["temperature", "salinity"], "fleet": {"sensors": 3}}],
            "deciders": [{"name": "DECIDER"}],
            "drift": [{"kind": "labels", "at": 200, "change": {"upper": "surface"}}],
            "policy": {"aggregation": "learned_trust", "retrain": {"batch": 80}},
        },
    },
}
