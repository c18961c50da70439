import random

import pytest
from ruamel.yaml import YAML

from sim.settings import limits
from sim.settings.document import parse_value, read_document, to_yaml
from sim.settings.errors import InputError
from sim.settings.yaml_size import check_expansion


def values_in(data):
    inner = data.values() if isinstance(data, dict) else data if isinstance(data, list) else []
    return 1 + sum(map(values_in, inner))


@pytest.mark.parametrize("seed", range(10))
def test_the_quick_count_is_exact(seed, monkeypatch):
    draws, made = random.Random(seed), [1, "a, b: [c]", None, "two\nlines"]
    for _ in range(7):
        items = draws.choices(made, k=draws.randrange(4))  # One that is chosen twice is written as an alias.
        made.append(draws.choice([items, dict(zip("abc", items, strict=False))]))
    text = to_yaml(made) + "- {flow: [1, {a: 2}]}\n"
    count = values_in(YAML(typ="safe").load(text))
    monkeypatch.setattr(limits, "SCENARIO_VALUES", count)
    check_expansion(text, "text")
    monkeypatch.setattr(limits, "SCENARIO_VALUES", count - 1)
    with pytest.raises(InputError, match="past the limit"):
        check_expansion(text, "text")


@pytest.mark.parametrize(
    "text", ["[" + "1, " * 5001 + "]", "- 1\n" * 5001, "[" * 20_000], ids=["flow", "block", "deep"]
)
def test_too_much_is_refused_before_it_is_read(text, monkeypatch):
    monkeypatch.setattr(limits, "SCENARIO_VALUES", 5000)
    monkeypatch.setattr(YAML, "compose", None)
    with pytest.raises(InputError, match="past the limit"):
        parse_value(text, "text")


def test_reading_a_file_again_gives_its_present_text_and_a_copy(tmp_path):
    (path := tmp_path / "s.yaml").write_text("data: {stations: 1}")
    read_document(path).data["data"]["stations"] = 5
    assert read_document(path).data["data"] == {"stations": 1}
    path.write_text("data: {stations: 2}")
    assert read_document(path).data["data"] == {"stations": 2}
