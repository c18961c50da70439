"""Predicates of a bias that are read and never defined, or defined in place of one that the learner reads."""

from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches
from typing import Generic

from clingo.ast import AST, ASTSequence, ASTType, parse_string

from .idle import Place

# The parts of each kind of node that lead to atoms. Terms are left out, as they look like atoms.
_PARTS = {
    ASTType.Aggregate: ("elements",),
    ASTType.BodyAggregate: ("elements",),
    ASTType.BodyAggregateElement: ("condition",),
    ASTType.ConditionalLiteral: ("literal", "condition"),
    ASTType.Disjunction: ("elements",),
    ASTType.HeadAggregate: ("elements",),
    ASTType.HeadAggregateElement: ("condition",),
    ASTType.Literal: ("atom",),
    ASTType.Pool: ("arguments",),
    ASTType.SymbolicAtom: ("symbol",),
    ASTType.UnaryOperation: ("argument",),
}


def loose_predicates(
    bias: Sequence[tuple[str, Place]], final_bias: Sequence[tuple[str, Place]]
) -> Iterator[tuple[Place, str]]:
    """For the first statement that each such predicate is in, where it stands and what is wrong."""
    first, final = _Program("#bias", bias), _Program("#final_bias", final_bias)
    yield from first.loose({"in_head/1", "in_body/1"}, {"penalty/2", "intermediate/1", "invert/1"})
    yield from final.loose(first.defined.keys() & {"intermediate/1"}, {"penalty/2"})


class _Program(Generic[Place]):
    """Where a valid program, whose pieces are a line each, first defines and first reads each `name/arity`."""

    def __init__(self, name: str, pieces: Sequence[tuple[str, Place]]) -> None:
        self.name, self.pieces = name, pieces
        self.defined: dict[str, AST] = {}
        self.read: dict[str, AST] = {}
        parse_string("\n".join(text for text, _ in pieces), self._statement, logger=lambda *_: None)

    def loose(self, inputs: Collection[str], outputs: Collection[str]) -> Iterator[tuple[Place, str]]:
        for predicate, atom in self.read.items():
            if predicate not in self.defined and predicate not in inputs:
                hint = _hint(predicate, [*inputs, *self.defined])
                yield self._place(atom), f"nothing defines {predicate} for {self.name}, so {atom} is never true.{hint}"
        for predicate, atom in self.defined.items():
            if predicate not in self.read and predicate not in outputs and (hint := _hint(predicate, outputs)):
                yield self._place(atom), f"nothing reads {predicate} from {self.name}, so {atom} is of no use.{hint}"

    def _place(self, atom: AST) -> Place:
        line: int = atom.location.begin.line
        return self.pieces[line - 1][1]

    def _statement(self, statement: AST) -> None:
        if statement.ast_type == ASTType.Rule:
            self._note(statement.head, self.defined)
            for literal in statement.body:
                self._note(literal, self.read)

    def _note(self, node: AST, found: dict[str, AST]) -> None:
        kind = node.ast_type
        if kind == ASTType.Function:
            found.setdefault(f"{node.name}/{len(node.arguments)}", node)
        for key in _PARTS.get(kind, ()):
            part = getattr(node, key)
            for child in part if isinstance(part, ASTSequence) else [part]:
                self._note(child, self.read if (kind, key) == (ASTType.ConditionalLiteral, "condition") else found)


def _hint(predicate: str, choices: Collection[str]) -> str:
    return "".join(f" Did you mean '{near}'?" for near in get_close_matches(predicate, choices, 1, 0.75))
