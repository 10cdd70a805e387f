"""Read a formula from text by precedence climbing. Nothing in the text is ever run."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from eqscout.errors import InputError, UnknownNameError
from eqscout.formula.nodes import Call, Integer, Node, Pi, Real, Variable, call
from eqscout.formula.operators import OPERATORS
from eqscout.formula.syntax import BINDINGS, INFIX_OPERATORS, Binding, unquoted_name
from eqscout.formula.tokens import Token, tokenize

MAX_LENGTH = 10_000
"""Characters in a formula's text."""

MAX_DEPTH = 100
"""Operators on the way from the root to a leaf. It keeps every recursion within Python's limit."""

_TOO_DEEP = f"it is more than {MAX_DEPTH} operations deep"
_LOGARITHM_BASES = {"log10": 10, "log2": 2}
_FUNCTIONS = {
    **{name: name for name in OPERATORS},
    **{"arc" + name[1:]: name for name in OPERATORS if name[0] == "a" and name[1:] in OPERATORS},
    **dict.fromkeys(["ln", *_LOGARITHM_BASES], "log"),
}
FUNCTION_NAMES = frozenset(_FUNCTIONS)

OtherFunction = Callable[[str, tuple[Node, ...]], Node]
"""Gives the tree for a call of a name that is not built in."""


class _Tree(NamedTuple):
    root: Node
    depth: int = 0


def parse(text: str, variables: Iterable[str] | None = None, other: OtherFunction | None = None) -> Node:
    """With `other`, a name that is not among the `variables` is not refused."""
    if not isinstance(text, str):
        raise InputError(f"A formula must be text, not {type(text).__name__}.")
    if isinstance(variables, str):
        raise InputError(f"variables must be a list of names, such as ['m', 'v'], not {variables!r}.")
    if not text.strip():
        raise InputError("The formula is empty.")
    if len(text) > MAX_LENGTH:
        raise InputError(f"The formula has {len(text):,} characters, and the limit is {MAX_LENGTH:,}.")
    return _Parser(tokenize(text), None if variables is None else list(variables), other).formula()


class _Parser:
    def __init__(self, tokens: list[Token], variables: list[str] | None, other: OtherFunction | None) -> None:
        self._other = other
        self._remaining = tokens[::-1]
        self._declared, self._variables = variables or [], None if other else variables
        self._pi_is_quoted = any(token.text == "`pi`" for token in tokens)

    @property
    def _next(self) -> Token:
        return self._remaining[-1]

    def formula(self) -> Node:
        tree = self._expression(Binding.SUM, nesting=0)
        if self._next.text == ")":
            raise self._next.error("this ')' closes nothing")
        if self._next.kind != "end":
            raise self._missing_operator()
        return tree.root

    def _expression(self, weakest: int, nesting: int) -> _Tree:
        """An operand, and every operator after it that binds at least as tightly as `weakest`."""
        if nesting > 2 * MAX_DEPTH:  # One operation can nest twice, as in `a*(`.
            raise self._next.error(_TOO_DEEP)
        left = self._operand(nesting + 1)
        while BINDINGS.get(symbol := self._next.text.replace("^", "**"), 0) >= weakest:
            token = self._remaining.pop()
            binding = BINDINGS[symbol]
            right = self._expression(binding if binding == Binding.POWER else binding + 1, nesting + 1)
            left = _apply(token, INFIX_OPERATORS[symbol].name, left, right)
        return left

    def _operand(self, nesting: int) -> _Tree:
        token = self._remaining.pop()
        if token.kind == "number":
            return _Tree(_number(token))
        if token.kind == "quoted":
            return _Tree(self._variable(unquoted_name(token.text), token))
        if token.kind == "name":
            return self._function(token, nesting) if self._next.text == "(" else _Tree(self._name(token))
        if token.text in ("+", "-"):
            operand = self._expression(Binding.SIGN, nesting)
            return operand if token.text == "+" else _negated(token, operand)
        if token.text == "(":
            inside = self._expression(Binding.SUM, nesting)
            self._close(token)
            return inside
        found = "the formula ends" if token.kind == "end" else f"found {token.text!r}"
        raise token.error(f"expected a number, a name or '(', but {found}")

    def _function(self, name: Token, nesting: int) -> _Tree:
        if name.text not in _FUNCTIONS and (self._other is None or name.text == "pi"):
            if name.text == "pi" or name.text in (self._variables or ()):
                raise self._missing_operator()
            raise UnknownNameError.among("function", name.text, _FUNCTIONS)
        opening = self._remaining.pop()
        arguments = [self._expression(Binding.SUM, nesting)]
        while self._next.text == ",":
            self._remaining.pop()
            arguments.append(self._expression(Binding.SUM, nesting))
        self._close(opening)
        if self._other and name.text not in _FUNCTIONS:
            root = self._other(name.text, tuple(argument.root for argument in arguments))
            return _apply(name, name.text, *arguments)._replace(root=root)
        operator = OPERATORS[_FUNCTIONS[name.text]]
        if len(arguments) != operator.arity:
            wanted = "one argument" if operator.arity == 1 else f"{operator.arity} arguments"
            raise name.error(f"{name.text} takes {wanted}, not {len(arguments)}")
        tree = _apply(name, operator.name, *arguments)
        if base := _LOGARITHM_BASES.get(name.text):
            return _apply(name, "div", tree, _Tree(call("log", Integer(base)), 1))
        return tree

    def _name(self, token: Token) -> Node:
        name = token.text
        is_declared = name in self._declared
        if name == "pi" and (self._pi_is_quoted or not is_declared):
            return Pi()
        if not is_declared and not name.isidentifier():
            raise token.error(f"{name!r} is not a plain name; write powers with **, or use backticks")
        if not is_declared and self._variables is not None:
            if name == "e":
                return call("exp", Integer(1))
            if name in _FUNCTIONS:
                raise token.error(f"{name} needs parentheses, as in {name}(x)")
        return self._variable(name, token)

    def _variable(self, name: str, token: Token) -> Variable:
        if self._variables is None or name in self._variables:
            return Variable(name)
        longer = [known for known in self._variables if known.startswith(name) and not known.isidentifier()]
        if longer and token.kind == "name":
            raise token.error(f"{name!r} is not a variable; write {longer[0]!r} in backticks")
        raise UnknownNameError.among("variable", name, self._variables)

    def _close(self, opening: Token) -> None:
        if self._next.kind == "end":
            raise opening.error("this '(' is never closed")
        if self._next.text != ")":
            raise self._missing_operator()
        self._remaining.pop()

    def _missing_operator(self) -> InputError:
        advice = "decimals are written with a point" if self._next.text == "," else "products need a *"
        return self._next.error(f"expected an operator before {self._next.text!r} ({advice})")


def _apply(token: Token, operator: str, *arguments: _Tree) -> _Tree:
    depth = 1 + max(argument.depth for argument in arguments)
    if depth > MAX_DEPTH:
        raise token.error(_TOO_DEEP)
    return _Tree(Call(operator, tuple(argument.root for argument in arguments)), depth)


def _negated(sign: Token, operand: _Tree) -> _Tree:
    match operand.root:
        case Real(value):
            return _Tree(Real(-value))
        case Integer(value) if value != 0:  # An integer cannot hold the sign of -0.
            return _Tree(Integer(-value))
    return _apply(sign, "neg", operand)


def _number(token: Token) -> Real | Integer:
    value = float(token.text)
    has_vanished = value == 0 and token.text.lower().partition("e")[0].strip("0.") != ""
    if math.isinf(value) or has_vanished:
        raise token.error("this number is outside the range of a 64-bit float")
    return Integer(int(token.text.lstrip("0") or "0")) if token.text.isdigit() else Real(value)
