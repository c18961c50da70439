from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from models.fastlas import (
    Embedded,
    Example,
    Task,
    TaskError,
    Term,
    format_las,
    las,
    parse_las,
    read_las,
    write_las,
)
from tests.models.fastlas.samples import LENGTH, ORACLE, SUPPORTED, WITH_NEG

SAMPLE = (ORACLE / "35_syntax_variants.las").read_text()


@pytest.mark.parametrize("name", SUPPORTED)
def test_a_written_task_reads_back_the_same(name, tmp_path):
    task = read_las(ORACLE / name)
    write_las(task, tmp_path / "task.las")
    assert read_las(tmp_path / "task.las") == task


@pytest.mark.parametrize("name", SUPPORTED[::4])
def test_the_quick_path_for_plain_examples_agrees_with_the_parser(name):
    text = (ORACLE / name).read_text()
    assert parse_las(text.replace("#pos(", "#pos (")) == parse_las(text)


@pytest.mark.parametrize(
    "saved",
    [
        SAMPLE.replace("\n", "\r\n"),
        SAMPLE.replace("\n", "\r"),
        "\ufeff" + SAMPLE,
        SAMPLE.replace(" ", "\t"),
        SAMPLE.replace(", ", ",\xa0"),
        SAMPLE.replace("\n", "  \n\n").rstrip() + " % no line end",
        SAMPLE.replace('"north"', "'north'"),
    ],
    ids=["crlf", "cr", "bom", "tabs", "no-break spaces", "blank lines", "single quotes"],
)
def test_files_as_people_save_them_read_the_same(saved, tmp_path):
    (tmp_path / "task.las").write_bytes(saved.encode())
    assert read_las(tmp_path / "task.las") == parse_las(saved) == parse_las(SAMPLE)


def test_several_files_make_one_task(tmp_path):
    language, mark, cases = SAMPLE.partition("#pos")
    (tmp_path / "a.las").write_text(language)
    (tmp_path / "b.las").write_text(mark + cases)
    assert read_las(tmp_path / "a.las", tmp_path / "b.las") == parse_las(SAMPLE)
    with pytest.raises(TaskError, match=r"b\.las, line 2: another example has the id obs\(1,a\)"):
        read_las(tmp_path / "b.las", tmp_path / "b.las")


@pytest.mark.parametrize("name", WITH_NEG)
def test_negative_examples_are_refused_by_name_and_line(name):
    with pytest.raises(TaskError, match=rf"{name}, line \d+: #neg is not supported"):
        read_las(ORACLE / name)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("#script (python) import os #end.", "#script"),
        ("#pos(a, {go}, {}, {#script (lua) x #end.}).", "#script"),
        ('#bias("#script (lua) os.exit() #end.").', "#script"),
        ('#final_bias("#scr"). #final_bias("ipt (lua) #end.").', "#scr"),
        ("#bias('#include \"other.lp\".').", "#include"),
        ('#bias("penalty(@f(), x).").', "@"),
        ('#bias(":~ in_body(X). [1]").', ":~"),
        ('#bias("penalty(1, head) :- in_head(X)").', "#bias is not valid"),
        ('#bias("penalty(1, X).").', "no positive body atom binds (X)"),
        ('#bias("pénalty(1, x).").', "é"),
        ("#bias(penalty).", "quotation marks"),
        ('#include "other.las".', "#include"),
        ("#show go/0.", "#show"),
        ("#predict(a, {go}, {}, {}).", "#predict"),
        ("#modeha(go).", "#modeha"),
        ("#modeb(1, a, (positive)).", "options"),
        ("#modeb(a(X)).", "has a variable"),
        ("#modeb(not a(num_var(t))).", "num_var"),
        ("#modeh(not a).", "not an atom"),
        ("#modeb(a(const(t(1)))).", "type"),
        ("#modeb(a(1..3)).", "range"),
        ("#modeb(go).", "--nopl"),
        ("safe :- not go.", "--nopl"),
        ("#pos(a, {}, {}, {:- go.}).", "--nopl"),
        ("1 {go; stop} 1.", "--nopl"),
        ("bad(X) :- not a.", "no positive body atom binds (X)"),
        ("t(1;2).", "pools"),
        ("{a}.", "bounds"),
        ("1 {a}.", "bounds"),
        ("a :- #count { X : t(X) } > 1.", "#count"),
        ("a :- t(X), X == 1.", "'=='"),
        ("-a.", "classical negation"),
        ("t(-1.5).", "negative decimals"),
        ("t(2147483648).", "largest integer"),
        ('t("open).', "not closed"),
        ("t(" * 2000 + "1" + ")" * 2000 + ".", "nested"),
        ("#pos(a@-3, {go}, {}, {}).", "whole number"),
        ("#pos(a@0.5, {go}, {}, {}).", "whole number"),
        ("#pos(a@2147483648, {go}, {}, {}).", "largest integer"),
        ("#pos(7, {go}, {}, {}).", "expected an atom"),
        ("#pos(a, {p(X)}, {}, {}).", "without variables"),
        ("#pos(a, {go}, {}, {fuel}).", "expected '.'"),
        ("#pos(a, {go,}, {}, {}).", "expected a term"),
        ("#pos(a, {go}, {}, {})", "the text ends"),
        ("#pos(a, {go}, {}, {})\n\n#pos(b, {go}, {}, {}).", "expected '.', but found '#pos'."),
        ("#pos(a, {go}, {}, {}). #pos(a, {}, {go}, {}).", "another example has the id a"),
    ],
    ids=lambda value: value[:40],
)
def test_what_is_unsupported_is_refused_by_name_and_line(line, message):
    with pytest.raises(TaskError, match="line 3: ") as caught:
        parse_las(f"% A comment\n#modeh(go).\n{line}\n")
    assert message in str(caught.value)


def test_a_block_comment_is_not_taken_for_a_line_comment():
    with pytest.raises(TaskError, match="line 3: block comments"):
        parse_las("%*\n#pos(a, {go}, {}, {}).\n*%\n")


def test_files_that_cannot_be_read_are_named(tmp_path, monkeypatch):
    with pytest.raises(TaskError, match=r"Cannot read .*absent\.las"):
        read_las(tmp_path / "absent.las")
    (tmp_path / "wide.las").write_text(SAMPLE, encoding="utf-16")
    with pytest.raises(TaskError, match="Save it as UTF-8"):
        read_las(tmp_path / "wide.las")
    monkeypatch.setattr(las, "LARGEST_FILE", 10)
    with pytest.raises(TaskError, match="past the limit"):
        read_las(tmp_path / "wide.las")


@given(st.data())
def test_a_damaged_file_is_refused_or_read_but_never_crashes(data):
    at = data.draw(st.integers(0, len(SAMPLE)))
    text = SAMPLE[:at] + data.draw(st.text("(){}.,:-\"'%#@\\ 1aX_é\0", max_size=3)) + SAMPLE[at + 1 :]
    try:
        task = parse_las(text)
    except TaskError as error:
        assert ", line " in str(error)
    else:
        assert parse_las(format_las(task)) == task


def test_a_comment_in_one_bias_does_not_swallow_the_next():
    task = parse_las('#bias("a. % first"). #bias("b :-"). #bias("a."). #bias("c(\\"50%\\").").')
    assert task.bias == ("a.", "b :-", "a.", 'c("50%").')
    assert parse_las(format_las(task)) == task


def test_constant_gives_a_type_values_without_making_them_true():
    text = f"""#modeh(go). #modeb(not role(const(role))). #modeb(site(const(place))). #bias("{LENGTH}").
        #constant(role, guest). #constant(place, north).
        #pos({{go}}, {{}}, {{site(north).}}).
        #pos({{}}, {{go}}, {{site(north). role(guest).}}). #pos({{}}, {{go}}, {{site(south).}})."""
    task = parse_las(text)
    assert "#constant" not in format_las(task)
    assert [str(rule) for rule in Embedded().learn(task).rules] == ["go :- not role(guest), site(north)."]


def test_a_task_built_in_python_equals_its_text():
    built = Task(
        modeh=["label( const(class) )"],
        modeb="not fog",
        examples=[Example([Term("label", (Term("3"),))], context=["speed( 007 )", "fog :- speed(X),X>5."], id="a")],
        background="class(0..3).",
    )
    text = """class(0..3). #modeh(label(const(class))). #modeb(not fog).
        #pos(a, {label(3)}, {}, {speed(7). fog :- speed(X), X > 5.})."""
    assert built == parse_las(text)


def test_weighted_examples_without_ids_get_unused_ones():
    task = Task("go", examples=[Example("go", weight=2), Example("go", id="e0"), Example("go")])
    named = (replace(task.examples[0], id="e1"), *task.examples[1:])
    assert parse_las(format_las(task)).examples == named


@pytest.mark.parametrize(
    "build",
    [
        lambda: Example("go", weight=0),
        lambda: Example("go", weight=-3),
        lambda: Example("go", weight=2.5),
        lambda: Example("go", id="a, {}, {}). #pos(b"),
        lambda: Example("go :- a"),
        lambda: Example("go", context=["a(x). b(y)"]),
        lambda: Example("go", context=[Term("a", (Term("New York"),))]),
        lambda: Task("go). #modeh(stop"),
        lambda: Task("go", "go"),
        lambda: Task("go", background="a :- go."),
        lambda: Task("go", bias="#script (python) #end."),
        lambda: Task("go", bias='a("'),
        lambda: Task("go", bias=r'a("\q #script (lua) #end. ").'),
        lambda: Task("go", examples=[Example("go", id="a")] * 2),
        lambda: Task("go", maxv=-1),
    ],
)
def test_python_values_are_checked_as_files_are(build):
    with pytest.raises(TaskError):
        build()


def test_in_a_task_for_fastlas_1_a_repeated_example_counts_once():
    once = "#modeh(go). #constant(t, 1). #pos(a@5, {go}, {}, {at(near(b,1),2).})."
    with pytest.warns(UserWarning, match="line 2: the example a is repeated.*in all: 2"):
        assert parse_las(once + "\n#pos(a@5, {go}, {}, {at(near(b, 1), 2).})." * 2) == parse_las(once)
    with pytest.raises(TaskError, match="another example has the id a"):
        parse_las(once + "#pos(a@6, {go}, {}, {at(near(b,1),2).}).")
