"""A long text goes to libyaml, and must read as a short one does."""

import random
import warnings

import pytest
from ruamel.yaml import YAML

from sim.settings.document import shipped_scenarios
from sim.settings.errors import InputError
from sim.settings.yaml_reading import read_yaml

PADDING = "\n#" + "-" * 10_000
PIECES = [
    *("a", "1", "no", "1e3", "007", "0o7", "1:30", "~", "=", "<<", "é", "😀", '"a"', "'a'", "\\", "%", "@", "---"),
    *(":", ": ", "a: ", "- ", "-", " ", "\n", "\n  ", "\r\n", "[", "]", "{", "}", ", ", "?", "? ", "#", " #c"),
    *("&x ", "&x", "*x", "!", "!!str ", "|", ">", "|-", "\t", "\x85", "\u2028", "\xa0", "\ufeff"),
]
FRAMES = ["k: %s", "k: [%s]", "k: {%s}", 'k: "%s"', "k:\n  - %s\nj: 1", "z: &x 1\nk: [%s]", "z: &x 1\n%s"]


def reading(text):
    """With repr, 1 is not True."""
    return repr(read_yaml(text, "text"))


@pytest.mark.parametrize("seed", range(4))
def test_whatever_reads_when_short_reads_the_same_when_long(seed):
    draws, compared = random.Random(seed), 0
    for _ in range(1200):
        text = draws.choice(FRAMES) % "".join(draws.choices(PIECES, k=draws.randint(1, 4))) + "\nend: 1"
        with warnings.catch_warnings(action="ignore"):
            try:
                short = reading(text)
            except InputError:
                continue
            assert reading(text + PADDING) == short, ascii(text)
        compared += 1
    assert compared > 300


@pytest.mark.parametrize(
    "text",
    ["%YAML 1.1\n---\nk: no", "k: [?a]", "k: [! :]", "k: [&x :a]", "k: &a:b c", "k:\x85- 1", "k: [a\u2028, b]"],
)
def test_where_the_versions_of_yaml_differ_length_decides_nothing(text):
    assert reading(text + PADDING) == reading(text)


@pytest.mark.parametrize(
    "text",
    [
        *(path.read_text(encoding="utf-8") for path in shipped_scenarios().values()),
        '{"links":[["a","b"],[1,2]], "up": true}',
        "base: &base {at: 1 s, node: no}\r\nfaults:\r\n- {<<: *base, at: 2e3}  # why?\r\n- *base\r\n",
    ],
    ids=[*shipped_scenarios(), "json", "aliases"],
)
def test_an_ordinary_long_text_is_spared_the_slow_reader(text, monkeypatch):
    short = reading(text)
    monkeypatch.setattr(YAML, "compose", None)
    assert reading(text + PADDING) == short


@pytest.mark.parametrize("padding", ["", PADDING], ids=["short", "long"])
@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a: 1\nb: [1\nc: 2", "text:3: this is not valid YAML: expected ','"),
        ("a:\n\tb: 1", "text:2: .* Indent with spaces"),
        ("a: 1\nb: 2\na: 3", "text:3: the key 'a' is repeated from text:1"),
        ("a: 1\nb: {{at: 1}}", "text:2: a key should be a word"),
        ("a: 1\nb: !my:int 3", "text:2: the tag !my:int"),
        ("a: 1\nb: =", "text:2: the tag"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, said, padding):
    with pytest.raises(InputError, match=said):
        read_yaml(text + padding, "text")


def test_a_mistake_that_the_library_gives_only_as_context_is_named():
    with pytest.raises(InputError, match="text:3: this is not valid YAML: more indented"):
        read_yaml("a: |\n  \n   b\n", "text")
