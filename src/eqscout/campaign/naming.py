"""A formula in the user's own terms: the names in a template, and the user's operators."""

from dataclasses import dataclass, field, replace

from eqscout.formula import Formula
from eqscout.formula.definitions import by_name, definition_of
from eqscout.formula.nodes import Call, Node, Real
from eqscout.formula.printer import to_text
from eqscout.search.estimate import Constant, Estimate
from eqscout.search.knowledge import Knowledge


@dataclass(frozen=True)
class Naming:
    constants: dict[str, Constant] = field(default_factory=dict)
    functions: dict[str, Formula] = field(default_factory=dict)
    lines: tuple[tuple[str, str], ...] = ()
    """Labelled text that says the same."""

    @classmethod
    def of(cls, estimate: Estimate, fitted: tuple[Constant, ...], knowledge: Knowledge) -> "Naming":
        root, own = estimate.formula.root, knowledge.operator_keys
        constants, functions, lines = {}, {}, []
        if (short := by_name(root, own)) != root:
            lines.append(("In short", to_text(short)))
        template = definition_of(knowledge.definitions(estimate.names)[-1]) if knowledge.template else None
        if template and (arguments := template.match(root)):
            lines.append(("Template", str(knowledge.template)))
            for name, part in zip(template.parameters, arguments, strict=True):
                if name in template.unknowns:
                    functions[name] = Formula(part)
                    heading = to_text(Call(name, template.unknowns[name]))
                    lines.append(("Template", f"{heading} = {to_text(by_name(part, own))}"))
                else:
                    constants[name] = _constant(name, part, fitted)
        return cls(constants, functions, tuple(lines))


def _constant(name: str, node: Node, fitted: tuple[Constant, ...]) -> Constant:
    assert isinstance(node, Real)
    found = next(each for each in fitted if abs(each.value) == abs(node.value))
    if found.value != node.value:
        found = replace(found, value=node.value, low=-found.high, high=-found.low)
    return replace(found, name=name)
