"""Formulas: the operator table, and how to read, print, evaluate and export them."""
