"""The options that say what is known about the law, which `fit`, `discover` and `init` share."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eqscout.cli.output import stdout_to_stderr
from eqscout.errors import InputError

if TYPE_CHECKING:
    from eqscout.search.knowledge import Knowledge


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def read_knowledge(
    max_size: Annotated[int | None, _option("N", "The most symbols in a formula.")] = None,
    max_nesting: Annotated[int | None, _option("N", "The most functions one inside another.")] = None,
    never_inside: Annotated[
        list[str] | None, _option("F:G,H", "Keep the functions G and H out of F's arguments. Repeatable.")
    ] = None,
    unit: Annotated[
        list[str] | None, _option("NAME=UNIT", "The unit of a variable or the target: v=km/h. Repeatable.")
    ] = None,
    own_operator: Annotated[
        list[str] | None,
        _option(
            "TEXT", 'An operator of yours: "hill(x,K) = x/(K+x)", or a function as MODULE:NAME. Repeatable.'
        ),
    ] = None,
    guess: Annotated[list[str] | None, _option("TEXT", "A formula to start from. Repeatable.")] = None,
    template: Annotated[
        str | None, _option("TEXT", 'The shape of the law, as in "A*exp(-E/T)*f(c)". A, E and f are found.')
    ] = None,
    loss: Annotated[
        str | None, _option("NAME", "squared, absolute or relative. By default the noise is learned.")
    ] = None,
) -> "Knowledge":
    from eqscout.search.knowledge import Knowledge

    return Knowledge(
        max_size=max_size,
        max_nesting=max_nesting,
        never_inside=_nestings(never_inside or []),
        own_operators=list(map(_operator, own_operator or [])),
        guesses=guess or (),
        template=template,
        loss=loss,  # type: ignore[arg-type]
        units=_units(unit or []),
    )


def with_knowledge(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of `read_knowledge`, in the place of its parameter `knowledge`."""
    shared = inspect.signature(read_knowledge).parameters
    own = [each for each in inspect.signature(command).parameters.values() if each.name != "knowledge"]

    @wraps(command)
    def with_options(**given: Any) -> None:
        with stdout_to_stderr():  # An own operator's module may print.
            knowledge = read_knowledge(**{name: given.pop(name) for name in shared})
        command(knowledge=knowledge, **given)

    parameters = [*own, *shared.values()]
    with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options


def _units(texts: list[str]) -> dict[str, str]:
    units: dict[str, str] = {}
    for text in texts:
        name, _, unit = map(str.strip, text.rpartition("="))
        if not name:
            raise InputError(f"--unit takes a name, = and a unit, as in v=m/s, not {text!r}.")
        if units.setdefault(name, unit) != unit:
            raise InputError(f"--unit gives {name!r} two units, {units[name]!r} and {unit!r}.")
    return units


def _operator(text: str) -> str | Callable[..., Any]:
    if "=" in text or ":" not in text:
        return text
    from eqscout.cli.instruments import imported_instrument

    return imported_instrument(text, "--own-operator")


def _nestings(texts: list[str]) -> dict[str, list[str]]:
    nestings: dict[str, list[str]] = {}
    for text in texts:
        outer, _, inner = text.partition(":")
        if not (names := inner.replace(",", " ").split()):
            raise InputError(
                f"--never-inside takes a function, a colon and others, as in exp:exp,log, not {text!r}."
            )
        nestings.setdefault(outer.strip(), []).extend(names)
    return nestings
