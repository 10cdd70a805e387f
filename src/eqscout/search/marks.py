"""A definition in a program: its built-in operators, between marks by which it is recognised again.

It is therefore evaluated and differentiated by the same compiled code as everything else.
"""

from collections import Counter
from collections.abc import Collection
from functools import lru_cache
from math import pi

from eqscout.formula.definitions import definition_of, mapped
from eqscout.formula.nodes import Call, Integer, Node, Real, Variable, call, walk
from eqscout.kernels.program import CODES, FIXED, MARK, VARIABLE, Instruction

_UNREAD: Instruction = (FIXED, 0, 0, 0.0)


def emit_call(instructions: list[Instruction], key: str, arguments: list[int]) -> int:
    """Append a call on earlier instructions, and return where its result is."""
    definition = definition_of(key)
    known: dict[Node, int] = {}

    def append(code: int, left: int, right: int, value: float = 0.0) -> int:
        instructions.append((code, left, right, value))
        return len(instructions) - 1

    def emit(node: Node) -> int:
        if node not in known:
            match node:
                case Variable(name):
                    known[node] = append(VARIABLE, definition.variables.index(name), 0)
                case Call(operator, parts):
                    places = [emit(part) for part in parts]
                    known[node] = append(CODES[operator], places[0], places[-1])
                case _:
                    known[node] = append(
                        FIXED, 0, 0, float(node.value) if isinstance(node, Real | Integer) else pi
                    )
        return known[node]

    for place, (name, argument) in enumerate(zip(definition.parameters, arguments, strict=True)):
        known[Variable(name)] = append(MARK, argument, argument, place)
    result = emit(_fitted_body(key))
    return append(MARK, result, result, definition.tag)


def called(instructions: list[Instruction], end: int, definitions: tuple[str, ...]) -> tuple[str, list[int]]:
    """The key of the call whose result is marked at `end`, and where its arguments are."""
    key = _keys_by_tag(definitions)[instructions[end][3]]
    return key, _arguments(instructions, end)


def outside_definitions(instructions: list[Instruction]) -> list[Instruction]:
    """The program with a zero in the place of each instruction that only serves a definition's body."""
    kept = [_UNREAD] * len(instructions)
    wanted = {len(instructions) - 1}
    for place in reversed(range(len(instructions))):
        if place in wanted:
            code, left, right, _ = kept[place] = instructions[place]
            if code < VARIABLE:
                wanted.update(_arguments(instructions, place) if code == MARK else (left, right))
    return kept


def _arguments(instructions: list[Instruction], end: int) -> list[int]:
    found, waiting = {}, [instructions[end][1]]
    for place in waiting:
        code, left, right, value = instructions[place]
        if code == MARK:
            found[value] = left
        elif code < VARIABLE:
            waiting += [part for part in {left, right} if part not in waiting]
    return [found[place] for place in range(len(found))]


@lru_cache(maxsize=64)
def _keys_by_tag(definitions: tuple[str, ...]) -> dict[float, str]:
    return {definition_of(key).tag: key for key in definitions}


@lru_cache(maxsize=256)
def _fitted_body(key: str) -> Node:
    return linear_factors_first(definition_of(key).body, definition_of(key).parameters)


def linear_factors_first(root: Node, constants: Collection[str]) -> Node:
    """The fitter solves exactly for constants in left factors, so `exp(-k*t)*A` runs as `A*exp(-k*t)`."""
    uses = Counter(node.name for node in walk(root) if isinstance(node, Variable))

    def linear(node: Node) -> int:
        match node:
            case Variable(name):
                return name in constants and uses[name] == 1
            case Call("add" | "sub", parts):
                return sum(map(linear, parts))
            case Call("mul" | "div" | "neg", parts):
                return linear(parts[0])
        return 0

    def ordered(node: Node) -> Node:
        match node:
            case Call("mul", (left, right)) if linear(right) > linear(left):
                return call("mul", right, left)
        return node

    return mapped(root, ordered)
