"""The docstrings under attributes, which Python does not keep."""

import ast
import inspect
from functools import cache
from itertools import pairwise
from textwrap import dedent
from types import ModuleType


@cache
def attribute_docstrings(owner: type | ModuleType) -> dict[str, str]:
    """Those in a class's or a module's own source, by name, each on one line."""
    found, body = {}, ast.parse(dedent(inspect.getsource(owner))).body
    for statement, after in pairwise(getattr(body[0], "body", body)):
        match statement, after:
            case (
                ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]),
                ast.Expr(value=ast.Constant(value=str(text))),
            ):
                found[name] = " ".join(text.split())
    return found
