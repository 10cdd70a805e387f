"""Our formulas as pyoperon's trees, for timing its evaluator and its constant fitter alone."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from eqscout.arrays import Floats
from eqscout.formula.operators import OPERATORS
from eqscout.kernels.program import FREE, MUL, VARIABLE, Instruction

_NAMES = list(OPERATORS)
# With one argument, its subtraction negates and its division inverts.
_TYPES = {"neg": "Sub", "inv": "Div"}


class OperonTable:
    """Rows in pyoperon's own layout, which is float32."""

    def __init__(self, inputs: Floats, target: Floats) -> None:
        import pyoperon

        self._operon = pyoperon
        self._numbers = np.asfortranarray(np.column_stack([inputs, target]), dtype=np.float32)
        self._dataset, self._range = pyoperon.Dataset(self._numbers), pyoperon.Range(0, len(target))
        *variables, last = sorted(self._dataset.Variables, key=lambda variable: variable.Index)
        self._hashes = [variable.Hash for variable in variables]
        self._dispatch, self._problem = pyoperon.DispatchTable(), pyoperon.Problem(self._dataset)
        self._problem.TrainingRange = self._problem.TestRange = self._range
        self._problem.Target, self._problem.InputHashes = last, self._hashes
        self._optimizers: list[Any] = []  # it keeps only pointers to them

    def tree(self, instructions: Sequence[Instruction]) -> Any:
        return self._operon.Tree(self._nodes(instructions, len(instructions) - 1)).UpdateNodes()

    def evaluator(self, trees: list[Any]) -> tuple[Callable[[], object], Any]:
        """A call of `EvaluateTrees` on one thread, and the array (trees, rows) that it fills."""
        values = np.zeros((len(trees), len(self._numbers)), np.float32)
        return partial(
            self._operon.EvaluateTrees, trees, self._dataset, self._range, values.ravel(), 1
        ), values

    def fitter(self, tree: Any, iterations: int) -> Callable[[], tuple[Any, Any]]:
        """A call of its Levenberg-Marquardt on all rows, which returns a fitted copy and a summary."""
        operon = self._operon
        self._optimizers.append(operon.LMOptimizer(self._dispatch, self._problem, iterations, 0))
        return partial(operon.CoefficientOptimizer(self._optimizers[-1]), operon.RandomGenerator(0), tree)

    def values(self, tree: Any) -> Floats:
        return np.array(self._operon.Evaluate(self._dispatch, tree, self._dataset, self._range), np.float64)

    def _nodes(self, instructions: Sequence[Instruction], index: int) -> list[Any]:
        """In postfix order, with the first argument last. A constant times a variable is a single node."""
        code, left, right, value = instructions[index]
        if code == MUL and (instructions[left][0], instructions[right][0]) == (FREE, VARIABLE):
            return [self._leaf(instructions[right], instructions[left][3], is_fitted=True)]
        if code >= VARIABLE:
            return [self._leaf(instructions[index], 1.0 if code == VARIABLE else value, code == FREE)]
        name = _NAMES[code]
        node = self._operon.Node(getattr(self._operon.NodeType, _TYPES.get(name, name.title())))
        node.Arity, node.Optimize = OPERATORS[name].arity, False
        arguments = (right, left)[-node.Arity :]
        return [*(each for argument in arguments for each in self._nodes(instructions, argument)), node]

    def _leaf(self, instruction: Instruction, value: float, is_fitted: bool) -> Any:
        code, column, _, _ = instruction
        kinds = self._operon.NodeType
        node = self._operon.Node(
            *((kinds.Variable, self._hashes[column]) if code == VARIABLE else (kinds.Constant,))
        )
        node.Value, node.Optimize = value, is_fitted
        return node
