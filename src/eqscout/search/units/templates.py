"""Whether a template can agree with the units."""

from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.formula.definitions import definition_of, mapped
from eqscout.formula.nodes import Node, Real, Variable
from eqscout.search.knowledge import Knowledge
from eqscout.search.units.analysis import needs_of
from eqscout.search.units.declared import Units
from eqscout.search.units.terms import factors_of, is_exact


def check_template(knowledge: Knowledge, units: Units | None) -> None:
    """Its named constants, its unknown functions and the numbers written in it may have any unit."""
    if not (units and knowledge.template):
        return
    template = definition_of(knowledge.definitions(units.names)[-1])
    values = {name: Real(0.37 + place) for place, name in enumerate(template.parameters)}
    names: dict[Node, Node] = {value: Variable(name) for name, value in values.items()}
    body = template.applied(list(values.values()))
    for term in needs_of(body, units).terms:
        if not any(is_exact(factor) for factor, _ in factors_of(term)):
            written = Formula(mapped(term, lambda node: names.get(node, node)))
            raise InputError(
                f"The template {knowledge.template!r} does not agree with the units: {written} has the "
                "wrong dimension for its place. Multiply it by a named constant, or correct the units."
            )
