import errno
import logging

import numpy as np
import pytest
from numba.core.caching import IndexDataCacheFile

from models import compiled, compiler
from models.own_code import sources


@compiled.inner
def square(number):
    return number * number


def fourth(number):
    return square(square(number))


@pytest.fixture
def fresh(tmp_path, monkeypatch):
    """Calls `fourth` as a new process would. Gives its result, and whether it was compiled."""
    monkeypatch.setattr(compiled, "cache_folder", lambda: tmp_path)

    def call():
        function = compiled.compiled(fourth)
        return function(3), bool(function.stats.cache_misses)

    return call


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_truncated_file_costs_one_compilation(fresh, tmp_path, suffix, kept):
    assert fresh() == (81, True)
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(file.read_bytes()[: int(kept * file.stat().st_size)])
    assert [fresh(), fresh()] == [(81, True), (81, False)]


def test_a_full_disk_costs_a_compilation_each_time_and_the_wait_is_explained_once(fresh, monkeypatch, caplog):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(IndexDataCacheFile, "_open_for_write", full)
    compiler._explain_the_wait.cache_clear()
    with caplog.at_level(logging.WARNING):
        assert [fresh(), fresh()] == [(81, True), (81, True)]
    assert ["Compiling" in message for message in caplog.messages] == [True]


def test_one_compilation_of_an_inner_function_serves_every_constant_and_width(fresh):
    def sum_of_squares(narrow):
        return square(2) + square(3) + square(narrow)

    assert compiled.compiled(sum_of_squares)(np.int32(-100_000)) == 10**10 + 13
    assert len(square.signatures) == 1


@pytest.mark.parametrize(
    ("module", "counts"),
    [
        ("models.kernel.komp", True),
        ("models.compiler", True),
        ("sim.network.medium.state", True),  # it has no compiled code, but the numbers that such code uses
        ("sim.sensors.rounds", True),
        ("sim.coalition.voting", False),
    ],
)
def test_an_edit_to_anything_that_machine_code_holds_gives_it_a_new_folder(module, counts):
    edited = {**sources(), module: sources()[module] + b"MORE = 1\n"}
    assert (compiled.machine_code_digest(edited) != compiled.cache_folder().name) == counts
