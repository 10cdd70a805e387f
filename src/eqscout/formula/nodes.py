"""The nodes of an expression tree."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias, TypeGuard

JUMPS = ("step", "sign")


@dataclass(frozen=True, slots=True)
class Variable:
    name: str


@dataclass(frozen=True, slots=True)
class Real:
    """A fitted constant. Those of one formula that have the same magnitude are one constant."""

    value: float
    given: bool = False
    """The user wrote it in a template or an operator, so it is not fitted."""


@dataclass(frozen=True, slots=True)
class Integer:
    """An exact number. Fractions and roots are calls on integers."""

    value: int


@dataclass(frozen=True, slots=True)
class Pi:
    pass


@dataclass(frozen=True, slots=True)
class Call:
    operator: str
    arguments: tuple["Node", ...]


Node: TypeAlias = Variable | Real | Integer | Pi | Call


def call(operator: str, *arguments: Node) -> Call:
    return Call(operator, arguments)


def substituted(node: Node, leaves: Mapping[Node, Node]) -> Node:
    """The tree with the given leaves replaced, all at once."""
    if isinstance(node, Call):
        return Call(node.operator, tuple(substituted(argument, leaves) for argument in node.arguments))
    return leaves.get(node, node)


def is_fitted(node: Node) -> TypeGuard[Real]:
    return isinstance(node, Real) and not node.given


def jump_arguments(root: Node) -> list[Node]:
    """The formula jumps where one of these passes through zero."""
    calls = (node for node in walk(root) if isinstance(node, Call))
    return [node.arguments[0] for node in calls if node.operator in JUMPS]


def walk(node: Node) -> Iterator[Node]:
    """Every node of the tree, arguments before their operator."""
    if isinstance(node, Call):
        for argument in node.arguments:
            yield from walk(argument)
    yield node
