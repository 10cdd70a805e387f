"""The genetic operators (section 3.3.2): spawning, the six mutations and two-point crossover.

Each writes a child, and returns false if it would be too large.
"""

from eqscout.arrays import Record
from eqscout.kernels.jit import kernel, subroutine
from eqscout.kernels.program import ARITY
from eqscout.kernels.random import Generator, below, uniform
from eqscout.search.stackgp.genome import MAX_OPERATORS, MAX_TERMINALS, POP, random_terminal

MUTATIONS = 6
TERMINAL_POINT, OPERATOR_POINT, PUSH_TOP, TRIM_BOTTOM, PUSH_BOTTOM, INSERTION = range(MUTATIONS)

_POP_SHARE = 0.4
_LONGEST_SPAWN = 10
_LONGEST_PUSH = 3


@kernel
def spawn(child: Record, rules: Record, generator: Generator) -> bool:
    """A random model of ten operators or fewer."""
    _fill_at_random(child, 1 + below(generator, _LONGEST_SPAWN), rules, generator)
    return _fits(child, rules)


@kernel
def mutate(
    child: Record, parent: Record, kind: int, spare: Record, rules: Record, generator: Generator
) -> bool:
    """Every kind replaces the operators from `start` to `stop` with `new` random ones, drawn in `spare`."""
    count, few = parent.operator_count, 1 + below(generator, _LONGEST_PUSH)
    if kind == TERMINAL_POINT:
        start, stop, new = 0, 0, 0
    elif kind == OPERATOR_POINT:
        start = below(generator, count)
        stop, new = start + 1, 1
    elif kind == PUSH_TOP:
        start, stop, new = 0, 0, few
    elif kind == TRIM_BOTTOM:
        start, stop, new = 1 + below(generator, count - 1), count, 0
    elif kind == PUSH_BOTTOM:
        start, stop, new = count, count, few
    else:
        start = below(generator, count + 1)
        stop, new = start, few
    _fill_at_random(spare, new, rules, generator)
    if kind == TERMINAL_POINT:
        _copy(child, parent)
        child.terminals[below(generator, parent.terminal_count)] = spare.terminals[0]
        return True
    if kind == OPERATOR_POINT and ARITY[parent.operators[start]] == ARITY[spare.operators[0]]:
        _copy(child, parent)
        child.operators[start] = spare.operators[0]
        return True
    return _splice(child, parent, start, stop, spare, 0, new, rules)


@kernel
def two_point_crossover(
    child: Record, parent: Record, donor: Record, rules: Record, generator: Generator
) -> bool:
    """The parent, with the operators between two cuts replaced by those between two cuts of the donor."""
    start, stop = _two_cuts(parent.operator_count, generator)
    donor_start, donor_stop = _two_cuts(donor.operator_count, generator)
    return _splice(child, parent, start, stop, donor, donor_start, donor_stop, rules)


@subroutine
def _two_cuts(count: int, generator: Generator) -> tuple[int, int]:
    one, other = below(generator, count + 1), below(generator, count)
    other += other >= one
    return min(one, other), max(one, other)


@subroutine
def _fill_at_random(model: Record, count: int, rules: Record, generator: Generator) -> None:
    terminals = 1
    for position in range(count):
        code = rules.operators[below(generator, rules.operator_count)]
        model.operators[position] = POP if uniform(generator) < _POP_SHARE else code
        terminals += ARITY[model.operators[position]] == 2
    for position in range(terminals):
        model.terminals[position] = random_terminal(rules.variables, generator)
    model.operator_count, model.terminal_count = count, terminals


@subroutine
def _fits(model: Record, rules: Record) -> bool:
    complexity = model.terminal_count + model.operator_count
    if complexity > rules.max_complexity:
        for position in range(model.operator_count):
            complexity -= model.operators[position] == POP
    return bool(complexity <= rules.max_complexity)


@subroutine
def _copy(child: Record, parent: Record) -> None:
    """Whole stacks, as a copy of fixed length is the quickest."""
    child.operator_count, child.terminal_count = parent.operator_count, parent.terminal_count
    child.operators = parent.operators
    child.terminals = parent.terminals


@subroutine
def _carried(model: Record, start: int, stop: int) -> tuple[int, int]:
    """The terminals that go with the operators from `start` to `stop`: one for each that is binary."""
    first = last = 1
    for position in range(stop):
        binary = ARITY[model.operators[position]] == 2
        first += binary & (position < start)
        last += binary
    return first, last


@subroutine
def _splice(
    child: Record,
    parent: Record,
    start: int,
    stop: int,
    donor: Record,
    donor_start: int,
    donor_stop: int,
    rules: Record,
) -> bool:
    """Replace a section of the parent's operators, and the terminals they carry, with one of the donor's."""
    first, last = _carried(parent, start, stop)
    donor_first, donor_last = _carried(donor, donor_start, donor_stop)
    operators = parent.operator_count - (stop - start) + (donor_stop - donor_start)
    terminals = parent.terminal_count - (last - first) + (donor_last - donor_first)
    if operators > MAX_OPERATORS or terminals > MAX_TERMINALS:
        return False
    _copy(child, parent)
    child.operator_count, child.terminal_count = operators, terminals
    _overwrite(
        child.operators, start, operators, donor.operators, donor_start, donor_stop, parent.operators, stop
    )
    _overwrite(
        child.terminals, first, terminals, donor.terminals, donor_first, donor_last, parent.terminals, last
    )
    return _fits(child, rules)


@subroutine
def _overwrite(
    stack: Record, start: int, end: int, donor: Record, first: int, last: int, rest: Record, resume: int
) -> None:
    """Fill `stack[start:end]` with `donor[first:last]`, and then with `rest[resume:]`."""
    for step in range(end - start):
        stack[start + step] = (
            donor[first + step] if first + step < last else rest[resume + first + step - last]
        )
