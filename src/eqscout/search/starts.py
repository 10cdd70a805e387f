"""Where a search starts from: the user's guesses and template, with their constants fitted."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce

import numpy as np

from eqscout.errors import InputError
from eqscout.formula import Formula
from eqscout.formula.algebra import Sum
from eqscout.formula.definitions import Definition, mapped, names_in
from eqscout.formula.nodes import Integer, Node, Variable, call, is_fitted, substituted, walk
from eqscout.formula.parser import parse
from eqscout.kernels.rows import BLOCK
from eqscout.search.cold_start import fitted_from_cold
from eqscout.search.fitter import Candidate, Fitter
from eqscout.search.guesses import guess_trees
from eqscout.search.noise import noise_shapes
from eqscout.search.problem import Problem
from eqscout.search.translation import Freedom, sums_of

_BATCHES_FOR_A_CONSTANT = 4
_BATCHES_FOR_A_STAND_IN = 3
_BATCHES_FOR_A_TREND = 12
_GUESSES_WITH_A_TREND = 3
_SLOPES = 4
# What may stand in for an unknown function of x while the named constants are found, and what that needs.
_STAND_INS = {
    "1": "",
    "x**p": "pow",
    "1 + p*x": "add",
    "x": "",
    "exp(p*x)": "exp",
    "1 + p*x + q*x**2": "add square",
    "x/(p + x)": "add div",
}
_FIRST_STAND_INS = 4


def starting_formulas(problem: Problem, seed: np.random.SeedSequence, hurry: Callable[[], bool]) -> list[Sum]:
    """The best first."""
    template, guesses = problem.columns.template, guess_trees(problem.knowledge, problem.names)
    if not (template or guesses):
        return []
    _check_arguments(problem)
    sample, generator = problem.sample(BLOCK), np.random.default_rng(seed.generate_state(4))
    shapes, found = noise_shapes(sample), list[Candidate | None]()
    for shape in shapes[:: max(len(shapes) - 1, 1)]:  # Constant noise, and the most nearly proportional.
        fitter = Fitter(sample, shape)
        for tree, batches in _trials(fitter, guesses):
            if not (found and hurry()):
                formulas = _from_cold(tree, fitter, generator, batches, hurry)
                found += [fitter.settle(each, freedom) for each in formulas for freedom in Freedom]
    ranked = sorted(filter(None, found), key=lambda candidate: candidate.bits)
    if template and not ranked:
        cause = _undefined_part(template.body, problem)
        advice = "Look for a root or a logarithm of a negative number, or give a guess with values."
        raise InputError(
            f"No values were found for the constants of {problem.knowledge.template!r} at which it is finite "
            + (f"on every row: {cause}." if cause else f"on every row. {advice}")
        )
    return list({(each.structure.key, f"{each.error:.3g}"): each.formula for each in ranked}.values())


def dropped_guesses(problem: Problem) -> tuple[str, ...]:
    """A sentence for each guess that has no value on some row, whatever its constants are."""
    guesses, sentences = guess_trees(problem.knowledge, problem.names), []
    if not guesses:
        return ()
    sample, generator = replace(problem.sample(BLOCK), units=None), np.random.default_rng(0)
    fitter = Fitter(sample, noise_shapes(sample)[0])
    for text, guess in zip(problem.knowledge.guesses, guesses, strict=True):
        trials = _trials_of(guess, problem)
        fits = (fitted_from_cold(tree, fitter, generator, batches, lambda: True) for tree, batches in trials)
        if not any(fit and np.isfinite(Formula(fit).predict(problem.table)).all() for fit in fits):
            cause = _undefined_part(guess, problem) or "no constants were found that give every row a value"
            sentences.append(f"Left out the guess {text!r}: {cause}.")
    return tuple(sentences)


def another_start(fitter: Fitter, generator: np.random.Generator) -> list[Sum]:
    """The template fitted afresh, since its constants may have settled on a wrong frequency or peak."""
    template = fitter.columns.template
    assert template
    texts = [str(generator.choice(_stand_ins(fitter))) for _ in template.unknowns]
    return _from_cold(_filled(template, texts), fitter, generator, _BATCHES_FOR_A_STAND_IN, bool)


def _trials(fitter: Fitter, guesses: list[Node]) -> Iterator[tuple[Node, int]]:
    for guess in guesses:
        yield from _trials_of(guess, fitter.problem)
    if "add" in fitter.problem.rules.operators and not fitter.columns.template:
        for guess in guesses[:_GUESSES_WITH_A_TREND]:
            yield _with_a_trend(guess, fitter.problem), _BATCHES_FOR_A_TREND
    if (template := fitter.columns.template) and not template.unknowns:
        yield from _trials_of(template.body, fitter.problem)
    elif template:
        for text in _stand_ins(fitter)[:_FIRST_STAND_INS]:
            yield _filled(template, [text] * len(template.unknowns)), _BATCHES_FOR_A_STAND_IN


def _trials_of(tree: Node, problem: Problem) -> Iterator[tuple[Node, int]]:
    """As it is, and without its fitted numbers, which may be far off."""
    for each in dict.fromkeys([tree, _without_values(tree)]):
        yield each, _BATCHES_FOR_A_CONSTANT * len(set(names_in(each)) - set(problem.names))


def _with_a_trend(guess: Node, problem: Problem) -> Node:
    """A term that the guess lacks would otherwise pull its inner constants far from their values."""
    slopes = [call("mul", Variable(f" slope {name}"), Variable(name)) for name in problem.names[:_SLOPES]]
    return reduce(lambda a, b: call("add", a, b), [guess, Variable(" level"), *slopes])


def _undefined_part(tree: Node, problem: Problem) -> str | None:
    """Names the smallest part that has no constant to fit, and no value on some row."""
    fixed = (
        Formula(node)
        for node in walk(tree)
        if names_in(node)
        and set(names_in(node)) <= set(problem.names)
        and not any(map(is_fitted, walk(node)))
    )
    for part in sorted(fixed, key=lambda part: part.size):
        for row in np.flatnonzero(~np.isfinite(part.predict(problem.table)))[:1]:
            place = ", ".join(f"{name} = {problem.table[name][row]:.6g}" for name in part.variables)
            return f"{part} has no finite value at {place}"
    return None


def _without_values(guess: Node) -> Node:
    def named(node: Node) -> Node:
        if not is_fitted(node):
            return node
        return call("neg", Variable(f" {-node.value}")) if node.value < 0 else Variable(f" {node.value}")

    return mapped(guess, named)


def _from_cold(
    tree: Node, fitter: Fitter, generator: np.random.Generator, batches: int, hurry: Callable[[], bool]
) -> list[Sum]:
    fitted = fitted_from_cold(tree, fitter, generator, batches, hurry)
    return sums_of([Formula(fitted)], fitter.columns) if fitted else []


def _stand_ins(fitter: Fitter) -> list[str]:
    return [text for text, needs in _STAND_INS.items() if {*needs.split()} <= fitter.problem.rules.operators]


def _filled(template: Definition, texts: list[str]) -> Node:
    """Each unknown function as a constant times a stand-in for each of its arguments."""
    unknowns: list[Node] = []
    for (name, arguments), text in zip(template.unknowns.items(), texts, strict=True):
        product: list[Node] = [Variable(f" {name}")]
        for place, argument in enumerate(arguments):
            own: dict[Node, Node] = {Variable(c): Variable(f" {name} {c}{place}") for c in "pq"}
            product.append(substituted(parse(text), own | {Variable("x"): argument}))
        unknowns.append(reduce(lambda a, b: a if b == Integer(1) else call("mul", a, b), product))
    return template.applied([*map(Variable, template.constants), *unknowns])


def _check_arguments(problem: Problem) -> None:
    for name, expression in problem.columns.expressions.items():
        if not np.isfinite(Formula(expression).predict(problem.table)).all():
            raise InputError(f"The template's argument {name} is not a finite number on every row.")
