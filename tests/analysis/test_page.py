import csv
import io
import math
import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis import words
from analysis.opening import Opening
from analysis.page import Page, Section, Table, render, write_page
from analysis.page.timeline import add_marks, thinned


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0.81105, "", "0.811"),
        (-0.02062, "°C", "−0.0206 °C"),
        (999.6, "", "1,000"),
        (10653120, "packets", "10,653,120 packets"),
        (1.5e-7, "", "1.5e-7"),
        (255674880, "bytes", "256 MB"),
        (999_999, "bytes", "1 MB"),
        (0.99996, "share", ">99.9%"),
        (0.00001, "share", "<0.1%"),
        (1, "share", "100%"),
        (math.nan, "J", "–"),
    ],
)
def test_quantities_read_well_and_never_round_to_all_or_nothing(value, unit, text):
    assert words.quantity(value, unit) == text


@given(st.floats(-1e15, 1e15, allow_subnormal=False))
def test_a_number_keeps_its_sign_and_three_digits(value):
    assert float(words.number(value).replace("−", "-").replace(",", "")) == pytest.approx(value, rel=5.01e-3, abs=0)


def test_csv_keeps_numbers_whole_and_formulas_as_text():
    frame = pd.DataFrame({"=name": ["=1+1", " @x", 'a,"b"\nc', None], "n": [-1.23456789012, np.nan, 3, 4]})
    assert list(csv.reader(io.StringIO(str(Table("T", frame).csv())))) == [
        ["'=name", "n"],
        ["'=1+1", "-1.23456789012"],
        ["' @x", ""],
        ['a,"b"\nc', "3.0"],
        ["", "4.0"],
    ]


def test_latex_escapes_text_and_aligns_numbers():
    table = Table("T", pd.DataFrame({"a_b%": [r"[\input{x}] & $"], "γ": [-0.5]}))
    assert str(table.latex()).splitlines() == [
        "% T.",
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"a\_b\% & $\gamma$ \\",
        r"\midrule",
        r"{[}\textbackslash{}input\{x\}{]} \& \$ & $-$0.5 \\",
        r"\bottomrule",
        r"\end{tabular}",
    ]


@given(st.text(r"\&%$#_{}~^<>|[]* a" + "\n"))
def test_no_text_adds_a_command_a_column_or_a_row_to_latex(text):
    row = Table("T", pd.DataFrame({"a": [text]})).latex().rows[0].removesuffix(" \\\\\n")
    assert set(re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[][*]\}", "", row)) <= set("a ")


def test_a_mark_at_the_end_of_a_run_is_not_cut_by_the_axis():
    add_marks(plot := go.Figure(), [200], ["3,984 samples"], "First failure")
    assert plot.data[0].cliponaxis is False


def test_thinning_keeps_the_ends_the_spikes_and_the_gaps():
    line = pd.Series(np.random.default_rng(0).random(100_000))
    line[[12_345, 54_321, 77_777]] = [9, -9, np.nan]
    assert {0, 12_345, 54_321, 77_777, 99_999} <= set(thinned(line).index)
    assert len(thinned(line)) <= 3000


def test_a_page_that_cannot_be_put_in_place_leaves_nothing_behind(tmp_path):
    (tmp_path / "report.html").mkdir()
    with pytest.raises(OSError, match=r"report\.html"):
        write_page(Page("T", Opening("Done.")), tmp_path / "report.html")
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


def test_a_number_in_a_table_costs_the_page_few_bytes():
    """A large study has tens of thousands. Each number is there to show, to sort by, and in both exports."""

    def size(rows):
        table = Table("T", pd.DataFrame(np.full((rows, 10), 0.125)))
        return len(render(Page("T", Opening("Done."), sections=[Section("S", [table])])))

    assert (size(200) - size(100)) / 1000 < 45
