"""Formulas: the operator table, and how to read, print, evaluate and export them."""

from eqscout.formula.formula import Formula

__all__ = ["Formula"]
