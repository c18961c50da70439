import warnings
from contextlib import suppress

import pytest

from models.fastlas import TaskError, parse_las
from tests.models.fastlas.samples import ORACLE

SKY, TEMP = "#modeb(weather(const(sky))).", "#modeb(temp(num_var(t)))."


def warned(text):
    with warnings.catch_warnings(record=True, action="always") as found:
        parse_las(text)
    return [str(warning.message).removeprefix("The task, ") for warning in found]


def task(declarations, facts):
    return f"#modeh(go).\n{declarations}\n" + "".join(f"#pos({{go}}, {{}}, {{{fact}.}})." for fact in facts.split())


@pytest.mark.parametrize(
    ("declarations", "facts", "start", "end"),
    [
        (f"t(0..100). {TEMP}", "temp(100) temp(101) temp(102)", "101 in temp(101) is not of the type 't'", "2 of 3."),
        (f"t(-9..-1). {TEMP}", "temp(-9) temp(-10)", "-10 in temp(-10)", "as a bound. Such values in all: 1 of 2."),
        (f"t(0..9). {TEMP} #modeb(dew(num_var(t))).", "temp(0.5) dew(10)", '"0.5" in temp("0.5")', "1 of 1."),
        (f"#constant(t, 3). {TEMP}", "temp(3) temp(4)", "4 in temp(4)", "1 of 2."),
        (f"sky(fog). sky(clear). {SKY}", 'weather(clear) weather("Clear")', '"Clear" in', "The type has clear."),
        (f"sky(fog). sky(claer). {SKY}", "weather(fog) weather(clear)", "clear in", "use it. The type has claer."),
        (f"sky(1..2). {SKY}", "weather(fog) weather(clear)", "fog in weather(fog)", "2 of 2."),
        ("boat(a). #modeb(not fast(var(boat))).", "fast(car)", "car in fast(car)", "1 of 1."),
        ("t(1). #modeb(temp(num_var(t), const(t))).", "temp(1)", "'temp' never has 2 arguments", "has temp(1)."),
        (f"sky(fog, 1). {SKY}", "weather(fog)", "'sky' never has 1 argument,", "has sky(fog,1)."),
        ("wet(X) :- rain(X). #modeb(wet).", "rain(1)", "'wet' never has 0 arguments", "has wet(X)."),
    ],
)
def test_a_mode_that_misses_the_contexts_is_named_once_with_an_example(declarations, facts, start, end):
    (message,) = warned(task(declarations, facts))
    assert message.startswith(f"line 2: {start}")
    assert message.endswith(end)


def test_a_head_with_another_number_of_arguments_is_named():
    assert warned("#modeh(go). #pos({go(1)}, {}).") == [
        "line 1: 'go' never has 0 arguments, so #modeh(go) is of no use. The task has go(1)."
    ]


@pytest.mark.parametrize(
    ("declarations", "facts"),
    [
        (f"sky(fog). sky(hail). {SKY}", "weather(fog) weather(clear)"),
        (f"sky(north_east). {SKY}", "weather(north_east) weather(north_west)"),
        (f"sky(level1). sky(level2). {SKY}", "weather(level1) weather(level3)"),
        (f"sky(fog). fair(clear). {SKY} #modeb(weather(const(fair))).", "weather(clear)"),
        (f"sky(fog). weather(fog) :- damp. {SKY}", "weather(clear) damp"),
        (f"t(0). t(X) :- temp(X). {TEMP}", "temp(101)"),
        (f"t(0). t(1..2*100). {TEMP}", "temp(101)"),
        (f"t(0..2000000000). {TEMP}", "temp(101)"),
        (f"t(0). {TEMP}", "temp(101) t(101) temp(7,7)"),
        ("t(0..9). air(in). #modeb(temp(const(air), num_var(t))).", "temp(in,3) temp(oven,200)"),
    ],
)
def test_a_type_that_is_narrow_on_purpose_or_derived_is_left_alone(declarations, facts):
    assert warned(task(declarations, facts)) == []


@pytest.mark.parametrize(
    ("directive", "program", "start", "near"),
    [
        ("bias", "penalty(1, X) :- inbody(X).", "nothing defines inbody/1 for #bias, so inbody(X)", "in_body/1"),
        ("bias", ":- #count { X : in_body(X, 1) } > 3.", "nothing defines in_body/2", "in_body/1"),
        ("bias", "{ a(X) : inhead(X) }.", "nothing defines inhead/1", "in_head/1"),
        ("bias", ":- in_body(X), not sky(X).", "nothing defines sky/1", None),
        ("bias", "penalti(1, head).", "nothing reads penalti/2 from #bias, so penalti(1,head)", "penalty/2"),
        ("bias", "penalty(1).", "nothing reads penalty/1", "penalty/2"),
        ("bias", "intermedate(a).", "nothing reads intermedate/1", "intermediate/1"),
        ("bias", "invrt(9).", "nothing reads invrt/1", "invert/1"),
        ("final_bias", "penalty(1, X) :- in_body(X).", "nothing defines in_body/1 for #final_bias", None),
        ("final_bias", "penalty(1, X) :- intermediate(X).", "nothing defines intermediate/1", None),
        ("final_bias", "penality(1, a).", "nothing reads penality/2 from #final_bias", "penalty/2"),
    ],
)
def test_a_loose_predicate_of_a_bias_is_named_with_its_line(directive, program, start, near):
    (message,) = warned(f'sky(fog). #bias("penalty(1, X) :- in_head(X).").\n#{directive}("{program}").')
    assert message.startswith(f"line 2: {start}")
    assert message.partition(" Did you mean ")[2] == (f"'{near}'?" if near else "")


@pytest.mark.parametrize(
    "program",
    [
        "penalty(N, X) :- penalty_of(X, N), in_body(X). penalty_of(fog, 2).",
        "dear(fog; hail). -cheap(fog). :- in_body(X), dear(X), -cheap(X), X != rain(1).",
        "#const most = 2. :- #count { tag(X) : in_body(X) } > most.",
        "a; b. 1 { c } 1. #sum { 1 : d : a } 1. :- b, c, d : a.",
        "intermediate(radar). unread(1).",
    ],
)
def test_a_sound_bias_is_left_alone(program):
    assert warned(f'#bias("{program}").') == []


def test_of_the_oracle_only_the_tasks_about_a_faulty_type_are_warned_of():
    named = []
    for path in sorted(ORACLE.glob("*.las")):
        with suppress(TaskError):
            named += [path.stem for _ in warned(path.read_text())]
    assert named == ["41_unsat_missing_type", "45_quirk_value_outside_type"]
