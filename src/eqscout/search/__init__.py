"""A problem in, a pool of formulas out."""
