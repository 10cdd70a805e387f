"""Tidying: prune, snap, tie and rewrite a formula, keeping the form with the shortest description."""

import heapq
import math
from collections.abc import Callable, Hashable, Iterator
from functools import partial

from eqscout.formula.algebra import Sum, rebuild
from eqscout.formula.rewrites import attempt, rewrites
from eqscout.search.description import structure_of
from eqscout.search.editor import Editor
from eqscout.search.fitter import BUILDING_WORK, Candidate
from eqscout.search.pruning import coefficient_bits, pruning_edits, snapped
from eqscout.search.translation import Freedom, Layout

_DETOUR_BITS = 16.0  # how much longer a form may be, and still be a step on the way to a shorter one


class Tidier:
    def __init__(self, editor: Editor, hurry: Callable[[], bool] = bool) -> None:
        self._editor, self._fitter = editor, editor.fitter
        self._rules, self._hurry = editor.fitter.problem.rules, hurry
        self.work = 0.0

    def tidy(self, start: Candidate, detours: int, *, keep_error: bool = False) -> list[Candidate]:
        """The shortest form, then other forms that fit as well.

        The search goes best first, until `detours` forms in a row have led to nothing shorter. With
        `keep_error`, it gives up no accuracy for brevity.
        """
        in_use, reach = start.structure.operators, _DETOUR_BITS if detours else 0.0
        best, forms, queue, idle = start, [start], [(0.0, 0, start)], 0
        seen: set[Hashable] = {start.structure.key}
        while queue and idle <= detours and not self._hurry():
            current = heapq.heappop(queue)[-1]
            idle += 1
            for formula in self._neighbours(current):
                self.work += 2 * BUILDING_WORK
                if formula is None or self._hurry():
                    continue
                structure = structure_of(formula, self._fitter.columns.bits)
                saves_a_constant = structure.constants < best.structure.constants
                too_long = structure.length > best.structure.length + reach + 20 * saves_a_constant
                if structure.key in seen or too_long or not self._rules.admits(formula, structure, in_use):
                    continue
                seen.add(structure.key)
                found = self._fitter.settle(formula)
                if found is None or (keep_error and found.error > 1.02 * start.error):
                    continue
                forms.append(found)
                # Among exact forms a constant is a symbol like any other, and no longer a row's worth.
                place = found.structure.length - 1e6 if found.exact else found.bits
                heapq.heappush(queue, (place, len(seen), found))
                if (not found.allowed, found.bits) < (not best.allowed, best.bits - 0.01):
                    best, idle = found, 0
                    if found.structure.constants < current.structure.constants:
                        break  # the other neighbours of `current` still carry the constant that just went
        equals = [
            form for form in forms if form is not best and form.allowed and self._is_as_good(form, best)
        ]
        return [best, *sorted(equals, key=lambda form: form.structure.length)]

    def _is_as_good(self, form: Candidate, best: Candidate) -> bool:
        if form.unit_bits > best.unit_bits:
            return False
        if not self._fitter.noise.is_rounding(form.error):
            return form.structure.constants == best.structure.constants and form.error < 1.001 * best.error
        if not form.structure.constants:
            return form.error < 4 * best.error
        # 50*x + 100 has one constant more than 50*x*(1 + 2/x), and is the better form all the same.
        rounder = snapped(form.formula, 1e-7, math.inf)
        constants = rounder is not None and structure_of(rounder, self._fitter.columns.bits).constants
        return form.error < 4 * best.error and constants == form.structure.constants

    def _neighbours(self, candidate: Candidate) -> Iterator[Sum | None]:
        formula, fitter = candidate.formula, self._fitter
        if candidate.error < 1e-5:
            yield snapped(formula, min(1e4 * candidate.error, 1e-3), coefficient_bits(candidate.error))
        layout = Layout.of(formula, Freedom.NONE)
        if (error := fitter.fit(layout.instructions)) < math.inf:
            edits = list(pruning_edits(self._editor.open(formula, layout, candidate.error)))
            # No edit saves enough bits to pay for more than this rise in error.
            spare_rows = max(fitter.distinct_rows - candidate.structure.constants, 1)
            bar = max(error, candidate.error) * 2 ** ((30 - math.log2(min(candidate.error, 1))) / spare_rows)
            found = self._editor.improvements(edits, [bar] * len(edits))
            ranked = sorted(
                (max(error, candidate.error), edits[index].template[-2:], index, program.copy())
                for index, error, program in found
            )
            yield from (fitter.canonical(program) for *_, program in ranked)
        if fitter.columns.origins:
            for variable in fitter.columns.from_zero, fitter.columns.from_origin:
                yield attempt(partial(rebuild, formula, variable=variable))
        for rewrite in rewrites(formula):
            yield attempt(rewrite)
