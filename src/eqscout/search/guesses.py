"""The user's guesses and template as trees, checked against the variables before anything is measured."""

from collections.abc import Sequence

from eqscout.errors import InputError, UnknownNameError
from eqscout.formula.definitions import Definition, definition_of, folded, mapped, names_in, read
from eqscout.formula.nodes import Call, Node, Real, Variable, substituted, walk
from eqscout.formula.operators import OPERATORS
from eqscout.search.description import expressible
from eqscout.search.knowledge import Knowledge
from eqscout.search.limits import Limits
from eqscout.tables.names import match_name

_NEEDED = {"sub": "add", "inv": "div"}


def guess_trees(knowledge: Knowledge, variables: Sequence[str]) -> list[Node]:
    """A name that is not a variable is a constant with no value yet."""
    return [read(text, knowledge.operator_keys, variables) for text in knowledge.guesses]


def check_against(
    knowledge: Knowledge, variables: Sequence[str], others: Sequence[str], operators: tuple[str, ...]
) -> None:
    """`others` are the columns that are not inputs, the target among them."""
    template = definition_of(knowledge.definitions(variables)[-1]) if knowledge.template else None
    if template:
        _check_template(template, knowledge)
        whole = read(str(knowledge.template), knowledge.operator_keys, variables, unknown=True)
        _check_names(f"The template {knowledge.template!r}", names_in(whole), variables, others)
    for text, tree in zip(knowledge.guesses, guess_trees(knowledge, variables), strict=True):
        constants = [name for name in names_in(tree) if name not in variables]
        if len(constants) == len(names_in(tree)):
            raise InputError(f"The guess {text!r} has none of the variables, which are {_listed(variables)}.")
        _check_names(f"The guess {text!r}", names_in(tree), variables, others)
        valued = substituted(tree, {Variable(name): Real(0.1 + k) for k, name in enumerate(constants)})
        parts = _unknown_parts(text, valued, template) if template else [valued]
        for node in (node for part in parts for node in walk(folded(part, knowledge.operator_keys))):
            if isinstance(node, Call) and not _is_available(node, operators):
                raise InputError(
                    f"The guess {text!r} uses {node.operator}, which is not among the operators. Add it."
                )


def _check_names(subject: str, names: Sequence[str], variables: Sequence[str], others: Sequence[str]) -> None:
    """A name that was meant for a column must not be fitted as a constant."""
    unused = [name for name in variables if name not in names]
    for name in (name for name in names if name not in variables):
        if name in others:
            raise InputError(
                f"{subject} has {name!r}, which is a column but not an input. "
                "If it stands for a constant, give it another name."
            )
        # A single letter in the other case, such as V beside v, is a usual name for a constant.
        if len(name) > 1 and (meant := match_name(name, unused)):
            raise InputError(
                f"{subject} has {name!r}, and the variable is spelt {meant!r}. "
                "Spell it so, or give the constant another name."
            )
        if not name.isidentifier():
            raise UnknownNameError.among("variable", name, variables)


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
