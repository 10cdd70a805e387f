"""The user's guesses and template as trees, checked against the variables before anything is measured."""

from collections.abc import Sequence

from eqscout.errors import InputError
from eqscout.formula.definitions import Definition, definition_of, folded, mapped, names_in, read
from eqscout.formula.nodes import Call, Node, Real, Variable, substituted, walk
from eqscout.formula.operators import OPERATORS
from eqscout.search.description import expressible
from eqscout.search.knowledge import Knowledge
from eqscout.search.limits import Limits

_NEEDED = {"sub": "add", "inv": "div"}


def guess_trees(knowledge: Knowledge, variables: Sequence[str]) -> list[Node]:
    """A name that is not a variable is a constant with no value yet."""
    return [read(text, knowledge.operator_keys, variables) for text in knowledge.guesses]


def check_against(knowledge: Knowledge, variables: Sequence[str], operators: tuple[str, ...]) -> None:
    template = definition_of(knowledge.definitions(variables)[-1]) if knowledge.template else None
    if template:
        _check_template(template, knowledge)
    for text, tree in zip(knowledge.guesses, guess_trees(knowledge, variables), strict=True):
        constants = [name for name in names_in(tree) if name not in variables]
        if len(constants) == len(names_in(tree)):
            raise InputError(f"The guess {text!r} has none of the variables, which are {_listed(variables)}.")
        valued = substituted(tree, {Variable(name): Real(0.1 + k) for k, name in enumerate(constants)})
        parts = _unknown_parts(text, valued, template) if template else [valued]
        for node in (node for part in parts for node in walk(folded(part, knowledge.operator_keys))):
            if isinstance(node, Call) and not _is_available(node, operators):
                raise InputError(
                    f"The guess {text!r} uses {node.operator}, which is not among the operators. Add it."
                )


def _check_template(template: Definition, knowledge: Knowledge) -> None:
    if not template.unknowns and not set(names_in(template.body)) & set(template.variables):
        raise InputError(
            f"The template {knowledge.template!r} has none of the variables, "
            f"which are {_listed(template.variables)}."
        )
    if not Limits(knowledge).hold_for(template.body):
        raise InputError(f"The template {knowledge.template!r} is itself past the limits on size or nesting.")


def _unknown_parts(text: str, guess: Node, template: Definition) -> list[Node]:
    arguments = template.match(guess)
    if arguments is None:
        raise InputError(
            f"The guess {text!r} does not have the template's shape. Copy the template, and put in a number "
            "or a name for each constant, and a formula in parentheses for each unknown function."
        )
    parts = []
    for (name, own), part in zip(
        template.unknowns.items(), arguments[len(template.constants) :], strict=True
    ):
        parts.append(mapped(part, lambda node, own=own: Real(1.0) if node in own else node))  # type: ignore[misc]
        for stray in names_in(parts[-1]):
            raise InputError(f"In the guess {text!r}, {name} depends on {stray}, which is not its argument.")
    return parts


def _is_available(node: Call, operators: tuple[str, ...]) -> bool:
    name = _NEEDED.get(node.operator, node.operator)
    if name == "pow" and not any(isinstance(part, Real | Variable) for part in walk(node.arguments[1])):
        name = "square"
    return name not in OPERATORS or name in ("neg", "mul", *expressible(operators))


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:30]))
