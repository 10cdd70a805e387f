"""Definitions: the user's own operators, and templates. Each stands for a tree of built-in operators.

A definition travels through the search as its `key`, a text that it can be read from again, so there is no
registry, and a stored formula means the same in another process.
"""

import json
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice

from eqscout.errors import InputError, UnknownNameError
from eqscout.formula.nodes import Call, Integer, Node, Real, Variable, call, substituted, walk
from eqscout.formula.operators import FUNCTIONS, OPERATORS
from eqscout.formula.parser import FUNCTION_NAMES, parse
from eqscout.formula.printer import to_text

MOST_ARGUMENTS = 6
MOST_CONSTANTS = 20
MOST_PARTS = 64
"""Distinct variables, constants and operations in a definition or a guess. A program holds twice as many."""
MOST_PARTS_AROUND_A_SEARCH = 36
"""In an operator, or a template with an unknown function, which must leave room to grow."""
LARGEST_TREE = 1000

Bindings = dict[str, Node]


@dataclass(frozen=True, eq=False)
class Definition:
    key: str
    name: str
    """Empty for a template."""
    parameters: tuple[str, ...]
    """Of a template: its named constants, then its unknown functions."""
    body: Node
    variables: tuple[str, ...] = ()
    """Those of the table, which a template's body may use."""
    unknowns: Mapping[str, tuple[Node, ...]] = field(default_factory=dict)
    """The arguments of each unknown function. In the body, a variable of its name stands for the call."""

    @property
    def constants(self) -> tuple[str, ...]:
        return () if self.name else self.parameters[: len(self.parameters) - len(self.unknowns)]

    @property
    def tag(self) -> float:
        """What marks a call of it in a program. Smaller marks are the places of arguments."""
        return float(zlib.crc32(self.key.encode()) | 1 << 32)

    def applied(self, arguments: Sequence[Node]) -> Node:
        return substituted(self.body, dict(zip(map(Variable, self.parameters), arguments, strict=True)))

    def match(self, node: Node) -> tuple[Node, ...] | None:
        """The arguments with which it is `node`, if there are any."""
        found: Bindings = {}
        if not self._matches(self.body, node, found):
            return None
        arguments = tuple(found[name] for name in self.parameters)
        return arguments if all(isinstance(found[name], Real | Integer) for name in self.constants) else None

    def _matches(self, pattern: Node, node: Node, found: Bindings) -> bool:
        match pattern, node:
            case Variable(name), _ if name in self.parameters:
                return found.setdefault(name, node) == node
            case Call("neg", (inner,)), Real(value) | Integer(value):
                return self._matches(inner, Real(-float(value)), found)
            case Call(operator, parts), Call(same, others) if operator == same:
                return all(self._matches(*pair, found) for pair in zip(parts, others, strict=True))
            case Real(value) | Integer(value), Real(other) | Integer(other):
                return value == other
        return pattern == node


def is_defined(kind: str) -> bool:
    """Whether an operator's name, or a kind of base in the algebra, is the key of a definition."""
    return kind[0] == "["


def operator_key(text: str, earlier: Iterable[str]) -> str:
    """`text` is like `hill(x, K) = x/(K + x)`, and may use the operators whose keys are `earlier`."""
    return json.dumps([text, None, [key for key in earlier if definition_of(key).name in text]])


def template_key(text: str, variables: Iterable[str], operators: Iterable[str]) -> str:
    return json.dumps([text, list(variables), list(operators)])


@lru_cache(maxsize=256)
def definition_of(key: str) -> Definition:
    text, variables, operators = json.loads(key)
    if variables is None:
        return _operator(key, text, operators)
    return _template(key, text, tuple(variables), operators)


def read(text: str, operators: Iterable[str], variables: Iterable[str] = (), unknown: bool = False) -> Node:
    """Parse a text in which any name may occur, with the user's operators written out."""
    own = {definition.name: definition for definition in map(definition_of, operators)}
    declared = set(variables)

    def other_function(name: str, arguments: tuple[Node, ...]) -> Node:
        if name in own:
            if len(arguments) != (wanted := len(own[name].parameters)):
                raise InputError(f"{name} takes {wanted} argument{'s' * (wanted > 1)}, not {len(arguments)}.")
            return _within_limits(own[name].applied(arguments), text)
        if not unknown:
            raise UnknownNameError.among("function", name, [*FUNCTIONS, *own])
        if name.lower() in FUNCTION_NAMES:
            raise InputError(f"Write {name.lower()}, not {name}, which would be an unknown function.")
        return Call(name, arguments)

    def plainer(node: Node) -> Node:
        match node:
            case Call("pow", (Variable("e"), exponent)) if "e" not in declared:
                return call("exp", exponent)
            case Call("pow", (base, Integer(2))):
                return call("square", base)
        return node

    return _within_limits(mapped(parse(text, declared, other_function), plainer), text)


def mapped(node: Node, change: Callable[[Node], Node]) -> Node:
    """The tree with `change` applied to each node, arguments first."""
    if isinstance(node, Call):
        node = Call(node.operator, tuple(mapped(argument, change) for argument in node.arguments))
    return change(node)


def names_in(node: Node) -> tuple[str, ...]:
    return tuple(dict.fromkeys(part.name for part in walk(node) if isinstance(part, Variable)))


def written_out(node: Node) -> Node:
    """Each call of a definition, whose operator is its key, as built-in operators."""

    def expanded(part: Node) -> Node:
        if isinstance(part, Call) and is_defined(part.operator):
            return definition_of(part.operator).applied(part.arguments)
        return part

    return mapped(node, expanded)


def folded(node: Node, operators: Sequence[str]) -> Node:
    """The reverse, for the user's operators. A later one may be made of earlier ones, so it goes first."""
    if not (operators and isinstance(node, Call)):
        return node
    for key in reversed(operators):
        if arguments := definition_of(key).match(node):
            node = Call(key, arguments)
            break
    return Call(node.operator, tuple(folded(argument, operators) for argument in node.arguments))


def by_name(node: Node, operators: Sequence[str]) -> Node:
    """With the user's operators under their names. Such a tree can be printed, but not evaluated."""

    def named(part: Node) -> Node:
        if isinstance(part, Call) and is_defined(part.operator):
            return Call(definition_of(part.operator).name, part.arguments)
        return part

    return mapped(folded(node, operators), named)


def column_name(argument: Node) -> str:
    """An unknown function's argument is a variable, or else is given a column of its own."""
    return argument.name if isinstance(argument, Variable) else f"({to_text(argument)})"


def _within_limits(node: Node, text: str, most: int = MOST_PARTS) -> Node:
    parts = list(islice(walk(node), LARGEST_TREE + 1))
    if len(parts) > LARGEST_TREE or len(set(parts)) > most:
        raise InputError(f"{text[:60]!r} is too long: written out, it may have {most} distinct parts.")
    return node


def _with_given_numbers(node: Node) -> Node:
    return mapped(node, lambda part: Real(part.value, given=True) if isinstance(part, Real) else part)


def _operator(key: str, text: str, earlier: list[str]) -> Definition:
    heading, _, formula = text.partition("=")
    name, _, listing = (part.strip() for part in heading.partition("("))
    parameters = tuple(part.strip() for part in listing.removesuffix(")").split(","))
    if not (listing.endswith(")") and all(map(str.isidentifier, [name, *parameters])) and formula.strip()):
        raise InputError(f"An operator is written like 'hill(x, K) = x/(K + x)', not {text[:80]!r}.")
    if name in FUNCTION_NAMES or name == "pi":
        raise InputError(f"{name} is built in. Give your operator another name.")
    if len(set(parameters)) < len(parameters) or len(parameters) > MOST_ARGUMENTS:
        raise InputError(f"{name} needs at most {MOST_ARGUMENTS} arguments, each with a name of its own.")
    body = _within_limits(read(formula, earlier, parameters), text, MOST_PARTS_AROUND_A_SEARCH)
    for stray in sorted(set(names_in(body)) - set(parameters)):
        raise InputError(f"{name} uses {stray}, which is not an argument. Make it one, or write its value.")
    for unused in sorted(set(parameters) - set(names_in(body))):
        raise InputError(f"{name} does not use its argument {unused}.")
    if not isinstance(body, Call):
        raise InputError(f"{name} only gives back its argument.")
    return Definition(key, name, parameters, _with_given_numbers(body))


def _template(key: str, text: str, variables: tuple[str, ...], operators: list[str]) -> Definition:
    root, unknowns = (
        _with_given_numbers(read(text, operators, variables, unknown=True)),
        dict[str, tuple[Node, ...]](),
    )
    names = names_in(root)

    def as_parameter(node: Node) -> Node:
        if not isinstance(node, Call) or node.operator in OPERATORS:
            return node
        name = node.operator
        if name in names or name in variables:
            raise InputError(
                f"The template has {name}(...), and {name} is a variable or a constant. A product needs a *."
            )
        for inner in (inner for argument in node.arguments for inner in names_in(argument)):
            if inner not in variables:
                raise InputError(
                    f"The arguments of {name} must be made of variables, and {inner} is not one. "
                    f"Give {name} the variables themselves: the search finds the constants inside it."
                )
        if not all(map(names_in, node.arguments)):
            raise InputError(f"Each argument of {name} needs a variable in it.")
        if unknowns.setdefault(name, node.arguments) != node.arguments:
            raise InputError(
                f"The template gives {name} two sets of arguments. Use another name for the second."
            )
        return Variable(name)

    body = mapped(root, as_parameter)
    if unknowns:
        _within_limits(body, text, MOST_PARTS_AROUND_A_SEARCH)
    constants = tuple(name for name in names if name not in variables)
    if not (unknowns or constants):
        raise InputError(
            f"The template {text!r} leaves nothing to find. Name a constant in it, or a function."
        )
    if len(constants) > MOST_CONSTANTS:
        raise InputError(f"A template may have {MOST_CONSTANTS} named constants, not {len(constants)}.")
    return Definition(key, "", (*constants, *unknowns), body, variables, unknowns)
