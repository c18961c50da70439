"""Stopping a piece of work at each of its file operations in turn."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest


@contextmanager
def at_each_operation(root, act):
    """Call `act(name)` before each change to the file system, and in the middle of each write under `root`."""
    busy = []

    def before(name):
        if not busy:
            busy.append(name)
            try:
                act(name)
            finally:
                busy.clear()

    def watched(name, operation):
        def call(*arguments, **options):
            before(name)
            return operation(*arguments, **options)

        return call

    def write_bytes(path, content, write=Path.write_bytes):
        if path.is_relative_to(root):
            write(path, content[: len(content) // 2])
            before("write")
        return write(path, content)

    with pytest.MonkeyPatch.context() as patch:
        for name in ("mkdir", "rename", "replace", "unlink", "rmdir"):
            patch.setattr(os, name, watched(name, getattr(os, name)))
        patch.setattr(Path, "write_bytes", write_bytes)
        yield


def killed_states(root, work):
    """Copies of `root` in each state in which a kill could leave it during `work(root)`."""
    states, last = [], [None]

    def keep(name):
        if (now := tree(root)) != last[0]:
            last[0] = now
            states.append(shutil.copytree(root, root.with_name(f"{root.name}-killed-{len(states)}"), symlinks=True))

    with at_each_operation(root, keep):
        work(root)
    return states


def failed_states(root, work, error, lasting=()):
    """For each operation of `work`, a copy of `root` in which it raised `error`, with what came out of the work.

    Once it has, operations named in `lasting` raise it too.
    """
    for number in range(10**6):
        copy, done, raised = shutil.copytree(root, root.with_name(f"{root.name}-failed-{number}")), [], None

        def fail(name, number=number, done=done):
            done.append(name)
            if len(done) == number + 1 or (len(done) > number and name in lasting):
                raise error

        try:
            with at_each_operation(copy, fail):
                work(copy)
        except BaseException as caught:
            raised = caught
        if len(done) <= number:
            assert number > 10 and raised is None
            return
        yield copy, raised


def tree(folder):
    """All that a folder holds, by relative path. A folder in it is None."""
    paths = Path(folder).rglob("*")
    return {path.relative_to(folder).as_posix(): path.read_bytes() if path.is_file() else None for path in paths}
